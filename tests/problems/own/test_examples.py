"""The examples in ``solvers/`` that a researcher would copy."""

import importlib
import math
from itertools import product
from pathlib import Path

import pytest
from ortools.sat.python import cp_model

import portfolio

SOLVERS = Path(__file__).parents[3] / "solvers"
HERE = {"workers": 1, "backend": "threading"}


@pytest.fixture
def max_cut(monkeypatch):
    monkeypatch.syspath_prepend(SOLVERS)
    return importlib.import_module("max_cut")


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(SOLVERS)
    return importlib.import_module("cp_sat_search")


def test_max_cut_finds_the_optimum_of_a_small_graph(max_cut, tmp_path):
    file = tmp_path / "graph.txt"
    file.write_text(max_cut.random_graph(10, 5, seed=0))
    edges = [list(map(int, line.split())) for line in file.read_text().splitlines()[1:]]
    optimum = max(
        sum(weight for one, other, weight in edges if sides[one - 1] != sides[other - 1])
        for sides in product((0, 1), repeat=10)
    )

    result = portfolio.solve(file, 30, problem=max_cut.MAX_CUT, arms=max_cut.ARMS, **HERE)

    assert result.cost == optimum


@pytest.mark.slow
def test_the_line_up_of_max_cut_says_the_same_as_its_python_and_learns(max_cut, tmp_path):
    line_up = SOLVERS / "max-cut.toml"
    graph = SOLVERS / "graphs" / "sparse150.txt"
    portfolio.batch(SOLVERS / "graphs", 30, problem=line_up, out=tmp_path / "cuts", **HERE)
    options = {"experience": tmp_path / "cuts", **HERE}

    by_file = portfolio.solve(graph, 20, problem=line_up, **options)
    by_python = portfolio.solve(graph, 20, problem=max_cut.MAX_CUT, arms=max_cut.ARMS, **options)
    greedy = portfolio.solve(graph, 20, problem=line_up, arms="greedy", **HERE)

    assert by_file.solution == by_python.solution
    assert by_file.cost > greedy.cost


@pytest.mark.parametrize(
    ("goal", "factor", "optimum"),
    [("maximize", 1, 19), ("minimize", -1, -19), ("maximize", 0.25, 4.75), (None, 1, 0)],
)
def test_a_small_model_is_proved_optimal(example, goal, factor, optimum):
    model = cp_model.CpModel()
    x = model.new_int_var(0, 4, "x")
    y = model.new_int_var(0, 9, "y")
    model.add(x + 2 * y == 10)
    if goal:
        # The best is x = 4 and y = 3.
        getattr(model, goal)(factor * (3 * x + 2 * y + 1))

    result = example.search(model, 5, **HERE)
    values = result.solution["payload"]

    assert (result.status, result.cost) == ("optimal", optimum)
    assert values[x.index] + 2 * values[y.index] == 10


@pytest.mark.parametrize("goal", ["minimize", "maximize"])
def test_an_impossible_model_is_infeasible(example, goal):
    model = cp_model.CpModel()
    x = model.new_int_var(0, 4, "x")
    model.add(x >= 5)
    getattr(model, goal)(x)

    assert example.search(model, 5, **HERE).status == "infeasible"


def test_a_solution_that_breaks_the_model_has_no_objective(example):
    model, taken = example.knapsacks(20)
    instance = example.Instance(str(model.proto), (), maximises=True)

    assert example.objective(instance, [0] * len(taken)) == 0
    for values in [1] * 20, [-1] + [0] * 19, [0]:
        assert example.objective(instance, values) is None


@pytest.mark.parametrize("kind", ["scattered", "consecutive", "close in value"])
def test_a_neighbourhood_changes_only_its_share_and_claims_no_bound(example, kind):
    model, _ = example.knapsacks(40)
    instance = example.Instance(str(model.proto), tuple(range(40)), maximises=True)

    _, values, bound = example.neighbourhood(instance, 1, [[0] * 40], math.inf, 0.1, kind)

    assert (sum(values), bound) == (4, None)


@pytest.mark.slow
def test_neighbourhoods_improve_on_the_whole_model_and_repeat_on_any_workers(example):
    model, _ = example.knapsacks(120)

    here = example.search(model, 24, work=0.005, window=2, **HERE)
    apart = example.search(model, 24, work=0.005, window=2, workers=2)

    assert here.winner == "neighbourhood"
    assert here.cost < here.lower_bound
    assert (apart.cost, apart.solution) == (here.cost, here.solution)
