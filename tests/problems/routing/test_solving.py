import math
import time
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from raw_bounds import highest_bound
from support import EXAMPLES, best_known, matrix_file, needs_shared, points_file, write

import portfolio
from portfolio.core.arm import RunContext
from portfolio.core.plan import PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.routing.tour import construct
from portfolio.problems.routing.tour.arms import ARMS
from portfolio.problems.routing.tour.sparse_graph import _cheapest_columns


def brute_force(matrix, directed, open, start, end, fixed):
    best = math.inf
    for tour in permutations(range(len(matrix))):
        if tour[0] != (start if start is not None else tour[0] if open else 0):
            continue
        legs = list(zip(tour, tour[1:] if open else tour[1:] + tour[:1], strict=False))
        kept = all(edge in legs or (not directed and edge[::-1] in legs) for edge in fixed)
        if kept and end in (None, tour[-1]):
            best = min(best, sum(matrix[a][b] for a, b in legs))
    return best


@st.composite
def small_problems(draw):
    size, directed, open = draw(st.integers(3, 7)), draw(st.booleans()), draw(st.booleans())
    size = draw(st.sampled_from([size, 6, 7]))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    low, high, unit = draw(
        st.sampled_from(
            [(0, 100, 1), (0, 3, 1), (-50, 50, 1), (0, 999, 0.01), (1, 99, 1 / 7), (0, 10**14, 1)]
        )
    )
    matrix = rng.integers(low, high, (size, size)) * float(unit)
    matrix = matrix.round(2) if unit == 0.01 else matrix
    matrix[rng.random((size, size)) < draw(st.sampled_from([0, 0, 0.3, 0.6]))] = math.inf
    if not directed:
        matrix = np.triu(matrix, 1) + np.triu(matrix, 1).T
    a, b, c = rng.permutation(size)[:3].tolist()
    fixed = draw(st.sampled_from([[], [], [(a, b)], [(a, b), (b, c)]]))
    start, end = rng.permutation(size)[:2].tolist()
    start, end = draw(st.sampled_from([None, start])), draw(st.sampled_from([None, end]))
    return matrix.tolist(), directed, open, start, end if open else None, fixed


@pytest.mark.slow
@settings(max_examples=250)
@given(
    small_problems(),
    st.sampled_from([None, "cp-sat", "branch-and-cut", "annealing,restarts-lk3,greedy-3opt"]),
)
def test_small_problems_of_every_shape_match_brute_force(tmp_path, case, arms):
    matrix, directed, open, start, end, fixed = case
    optimum = brute_force(*case)
    section = "".join(f"{a + 1} {b + 1}\n" for a, b in fixed)
    text = matrix_file(
        len(matrix),
        np.ravel(matrix),
        kind="ATSP" if directed else "TSP",
        extra=f"FIXED_EDGES_SECTION\n{section}-1\n",
    )
    ends = {"start": None if start is None else start + 1, "end": None if end is None else end + 1}
    try:
        problem = portfolio.read(write(tmp_path, "t.tsp", text), open=open, **ends)
        result = portfolio.solve(problem, 12, arms=arms)
    except portfolio.InputError:
        assert optimum == math.inf
        return
    assert not any(arm.error for arm in result.arms)
    if optimum == math.inf:
        assert result.solution is None
        assert result.status == "infeasible" or "annealing" in (arms or "")
        return
    assert result.cost == pytest.approx(optimum, rel=1e-12, abs=1e-9)
    assert highest_bound(problem) <= optimum + 1e-9
    assert start is None or result.solution["tour"][0] == start + 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("points", "cost"),
    [
        ([(1, 1)], 0),
        ([(0, 0), (3, 4)], 10),
        ([(0, 0), (3, 0), (3, 4)], 12),
        ([(5, 5)] * 40, 0),
        ([(x, 0) for x in range(0, 900, 10)], 2 * 890),
        ([(0, 0), (0, 1000), (1000, 1000), (1000, 0)] * 50, 4000),
        ([(x, y) for x in range(0, 200, 10) for y in range(0, 200, 10)] * 12, 4000),
    ],
)
def test_degenerate_layouts_are_solved(tmp_path, points, cost):
    points = np.random.default_rng(0).permutation(points)
    path = write(tmp_path, "t.tsp", points_file(points))
    result = portfolio.solve(path, 60, out=tmp_path / "out")
    assert highest_bound(portfolio.read(path), exact=False) <= cost == result.cost
    assert portfolio.solve(path, 2, start=len(points), initial=result.saved).cost == cost
    assert portfolio.solve(path, 60, start=1, open=True).cost <= cost


@pytest.mark.slow
@pytest.mark.parametrize("size", [80, 1200])
@pytest.mark.parametrize(
    ("ends", "factor"),
    [({}, 1), ({"end": 1}, 1), ({"start": 11}, None), ({"start": 2, "end": 3}, None)],
)
def test_paths_along_a_line(tmp_path, size, ends, factor):
    path = write(tmp_path, "t.tsp", points_file([(7 * i, 0) for i in range(size)]))
    steps = size - 1 if factor else size - 1 + 10 if "end" not in ends else 2 * (size - 1) - 1
    result = portfolio.solve(path, 20, open=True, **ends)
    assert result.cost == 7 * steps
    assert highest_bound(portfolio.read(path, open=True, **ends), exact=False) <= 7 * steps


def test_fixed_edges_that_make_the_whole_tour_leave_no_choice(tmp_path):
    ring = "1 3\n3 5\n5 7\n7 2\n2 4\n4 6\n6 1\n"
    text = points_file([(i, 0) for i in range(7)], extra=f"FIXED_EDGES_SECTION\n{ring}-1\n")
    result = portfolio.solve(write(tmp_path, "t.tsp", text))
    assert (result.cost, result.status) == (2 + 2 + 2 + 5 + 2 + 2 + 5, "optimal")


@pytest.mark.parametrize("name", ["towns30.tsp", "oneway20.atsp"])
@pytest.mark.parametrize("budget", [5, 500])
def test_small_instances_are_proved_optimal(name, budget):
    result = portfolio.solve(EXAMPLES / name, budget)
    assert (result.status, result.stopped_by) == ("optimal", "proof")
    assert highest_bound(portfolio.read(EXAMPLES / name)) == result.cost


def test_routing_arms_keep_the_ends_of_a_path():
    options = {"arms": "ortools", "start": 4, "end": 9, "effort": 0.05, "backend": "threading"}
    for name in "towns30.tsp", "oneway20.atsp":
        result = portfolio.solve(EXAMPLES / name, 4, **options)
        assert not result.notes
        assert (result.solution["tour"][0], result.solution["tour"][-1]) == (4, 9)


class Suspending:
    """A halt flag that is never set, and holds the run up when the solver first looks at it."""

    looks = 0

    def __getitem__(self, index):
        self.looks += 1
        if self.looks == 3:
            time.sleep(2.2)
        return 0


@pytest.mark.slow
def test_a_suspended_routing_run_ends_like_any_other():
    problem = portfolio.matrix(np.random.default_rng(0).integers(1000, size=(19, 19)))
    search = problem.plan(PlanRequest()).model
    arm = next(arm for arm in ARMS if arm.name == "ortools-gls")
    plain, suspended = (arm.run(search, RunContext(1, 5, halt)) for halt in (ints(1), Suspending()))
    assert suspended.solution.tolist() == plain.solution.tolist()
    start = arm.run(search, RunContext(1, 5, ints(1, 1)))
    assert problem.cost(plain.solution) < problem.cost(start.solution)


@pytest.mark.parametrize("stand_in", [3, math.inf])
def test_no_tour_depends_on_how_an_unstable_sort_orders_ties(monkeypatch, stand_in):
    rng = np.random.default_rng(0)
    matrix = np.where(rng.random((60, 60)) < 0.3, stand_in, rng.integers(3, size=(60, 60)))
    problem, stable = portfolio.matrix(matrix), np.argsort

    def first_tours():
        search = problem.plan(PlanRequest()).model
        constructions = construct.greedy, construct.savings
        rng = np.random.default_rng(0)
        return [build(search.model, search.candidates, rng).tolist() for build in constructions]

    def ties_backward(values, axis=-1, kind=None):
        if kind == "stable":
            return stable(values, axis, kind)
        return values.shape[axis] - 1 - stable(np.flip(values, axis), axis, "stable")

    expected = first_tours()
    monkeypatch.setattr(np, "argsort", ties_backward)
    assert first_tours() == expected


def test_the_cheapest_legs_become_candidates_and_ties_are_spread():
    rng = np.random.default_rng(0)
    table = rng.integers(5, size=(60, 60))
    penalties = rng.integers(2, size=60).astype(float)
    columns = _cheapest_columns(table, penalties, 4).reshape(60, 4)
    costs = table + penalties
    np.fill_diagonal(costs, np.inf)
    assert (np.take_along_axis(costs, columns, axis=1) == np.sort(costs)[:, :4]).all()
    among_equals = _cheapest_columns(0 * table, 0 * penalties, 4)
    assert np.bincount(among_equals).max() < 15


@pytest.mark.slow
def test_combining_beats_the_runs_and_an_initial_tour_is_never_worsened(tmp_path):
    path = EXAMPLES / "clusters1000.tsp"
    alone, combined = (
        portfolio.solve(path, 40, combine=False),
        portfolio.solve(path, 40, out=tmp_path),
    )
    assert alone.cost == alone.best_fresh_cost == combined.best_fresh_cost > combined.cost
    again = portfolio.solve(path, 1, arms="annealing", effort=0.01, initial=combined.saved)
    assert again.cost <= combined.cost < again.best_fresh_cost


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    "name", ["linhp318", "gr666", "att532", "si175", "pa561", "p654", "ftv170", "rbg323"]
)
def test_published_optima_are_reached_and_never_undercut_by_the_bound(name):
    path, optimum = (best_known("tsp") | best_known("atsp"))[name]
    result = portfolio.solve(path, 200)
    assert 0.95 * optimum < result.lower_bound
    assert highest_bound(portfolio.read(path), exact=False) <= optimum == result.cost


@pytest.mark.slow
@needs_shared
def test_a_large_instance_gets_its_bound_beside_the_runs():
    path, optimum = best_known("tsp")["pcb3038"]
    result = portfolio.solve(path, 30)
    assert 0.98 * optimum < result.lower_bound
    assert highest_bound(portfolio.read(path), exact=False) <= optimum
    assert optimum <= result.cost < 1.003 * optimum
