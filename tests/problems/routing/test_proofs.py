"""Branch and cut, against dynamic programming and published optima."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from support import best_known, needs_shared

import portfolio
from portfolio.core.arm import RunContext
from portfolio.core.plan import PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.routing.checker import as_cost
from portfolio.problems.routing.problem import TourProblem
from portfolio.problems.routing.tour.proof import branching


def lowest_cost(data):
    """Held and Karp's dynamic program, in whole numbers. It takes at most one fixed edge."""
    unit = max(cost.as_integer_ratio()[1] for cost in data.costs[data.costs < math.inf].tolist())
    legs = {
        pair: int(Fraction(cost) * unit)
        for pair, cost in np.ndenumerate(data.costs)
        if cost < math.inf
    }
    stops = range(data.size)
    if data.open:
        legs |= {(data.size, stop): 0 for stop in stops if data.start in (None, stop)}
        legs |= {(stop, data.size): 0 for stop in stops if data.end in (None, stop)}
    size = data.size + data.open
    fixed = data.fixed_edges.tolist()
    fixed += [] if data.directed else data.fixed_edges[:, ::-1].tolist()
    # A round trip may begin anywhere, so let it end with the fixed edge, if there is one.
    totals = []
    for last, first in fixed or [(None, 0)]:
        shortest = {(1 << first, first): 0}
        for _ in range(size - 1):
            longer = {}
            for (visited, stop), total in shortest.items():
                for end in range(size):
                    if not visited >> end & 1 and (stop, end) in legs:
                        key = visited | 1 << end, end
                        length = total + legs[stop, end]
                        longer[key] = min(longer.get(key, length), length)
            shortest = longer
        for (_, stop), total in shortest.items():
            if last in (None, stop) and (stop, first) in legs:
                totals.append(total + legs[stop, first])
    return as_cost(Fraction(min(totals), unit)) if totals else math.inf


def random_problem(seed, size):
    rng = np.random.default_rng(seed)
    shape = size, size
    small = rng.integers(100, size=shape)
    costs = [
        small,
        small % 3,
        rng.integers(-(10**11), 10**11, size=shape),
        rng.random(shape) - 0.5,
        # From here on, the model's rounding may hide too much for a proof.
        small % 3 / 3 + 1e-13 * rng.random(shape),
        rng.integers(-(10**15), 10**15, size=shape),
        np.where(rng.random(shape) < 0.6, rng.choice([1e9, 1e15, 1e300], shape), small / 10),
        10 ** rng.uniform(-30, 30, shape),
    ][seed % 8].astype(float)
    costs[rng.random(shape) < rng.choice([0, 0.3, 0.55])] = math.inf
    if rng.random() < 0.5:
        costs = np.triu(costs, 1) + np.triu(costs, 1).T
    ends = rng.choice([{}, {}, {"open": True}, {"open": True, "start": 1}, {"start": 2, "end": 0}])
    data = portfolio.matrix(costs, **ends).data
    if rng.random() < 0.3:
        data = replace(data, fixed_edges=np.array([[3, 4]]))
    return TourProblem(data)


def is_proved_by_the_tree(problem, seed):
    """Run the tree from a poor tour, and check that it claims nothing false."""
    optimum = lowest_cost(problem.data)
    search = problem.plan(PlanRequest()).model
    if search is None:
        assert optimum == math.inf
        return True
    output = branching.run(search, RunContext(seed, 1, ints(1)))
    assert output.lower_bound <= optimum
    cost = math.inf if output.solution is None else problem.cost(output.solution)
    return output.lower_bound == cost


@pytest.fixture
def no_local_search(monkeypatch):
    """Local search would find the optimum, and so hide a tree that passes it over."""
    monkeypatch.setattr(branching._Tree, "_round", lambda tree, relaxation: False)


@pytest.mark.slow
@pytest.mark.parametrize("has_cuts", [True, False])
def test_the_tree_alone_finds_and_proves_the_optimum(monkeypatch, no_local_search, has_cuts):
    monkeypatch.setattr(branching, "LEAST_SECONDS", 0.2)
    if not has_cuts:
        monkeypatch.setattr(branching, "violated_cuts", lambda *_, **__: None)
    size = 9 if has_cuts else 7
    proofs = [is_proved_by_the_tree(random_problem(seed, size), seed) for seed in range(48)]
    by_kind = np.reshape(proofs, (6, 8))
    assert by_kind[:, :4].all()
    assert by_kind.any(axis=0).all()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("error", [1e-3, 1.0, 1e300, math.nan])
def test_no_error_of_the_simplex_method_gives_a_false_claim(monkeypatch, no_local_search, error):
    rng = np.random.default_rng(0)
    optimise = branching.optimise

    def faulty(tableau, *arguments):
        outcome = optimise(tableau, *arguments)
        for array in tableau.entries, tableau.reduced_costs, tableau.values:
            is_hit = rng.random(array.shape) < 0.05
            array[is_hit] += error * rng.normal(size=is_hit.sum())
        return outcome

    monkeypatch.setattr(branching, "optimise", faulty)
    monkeypatch.setattr(branching, "LEAST_SECONDS", 0.03)
    proofs = [is_proved_by_the_tree(random_problem(seed, 7), seed) for seed in range(24)]
    assert any(proofs)


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("name", ["kroA100", "rat99", "ftv64", "ry48p", "p43"])
def test_published_optima_are_proved(name):
    path, optimum = (best_known("tsp") | best_known("atsp"))[name]
    result = portfolio.solve(path)
    assert (result.cost, result.status) == (optimum, "optimal")


@pytest.mark.slow
@needs_shared
def test_every_cut_holds_for_the_published_best_tour(monkeypatch):
    path, optimum = best_known("tsp")["pr76"]
    problem = portfolio.read(path)
    search = problem.plan(PlanRequest()).model
    words = path.with_suffix(".opt.tour").read_text().split("TOUR_SECTION")[1].split()
    place = np.argsort(search.model.encode(np.array(words[:76], int) - 1))
    find = branching.violated_cuts
    slacks = []

    def checked(relaxation, rng, with_combs):
        cuts = find(relaxation, rng, with_combs)
        apart = np.abs(place[relaxation.edges.origins] - place[relaxation.edges.ends])
        if cuts is not None:
            slacks.extend(cuts.limits - cuts.weights[:, np.isin(apart, (1, 75))].sum(axis=1))
        return cuts

    monkeypatch.setattr(branching, "violated_cuts", checked)
    monkeypatch.setattr(branching, "LEAST_SECONDS", 0.2)
    output = branching.run(search, RunContext(0, 1, ints(1)))
    assert len(slacks) > 100
    assert min(slacks) == 0
    assert 0.97 * optimum < output.lower_bound < optimum


@pytest.mark.slow
def test_unrounded_distances_are_proved_although_two_stops_share_a_spot():
    points = np.random.default_rng(0).random((60, 2))
    points[1] = points[0]
    assert portfolio.solve(portfolio.points(points)).status == "optimal"
