"""Branch and cut, against dynamic programming and published optima."""

import math

import numpy as np
import pytest
from support import best_known, needs_shared

import portfolio
from portfolio.core.arm import RunContext
from portfolio.core.plan import PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.routing.tour.proof import branching


def shortest_round_trip(costs):
    """Held and Karp's dynamic program over the sets of stops visited."""
    size = len(costs)
    bits = 1 << np.arange(size)
    shortest = np.full((1 << size, size), math.inf)
    shortest[1, 0] = 0
    for visited in range(3, 1 << size, 2):
        last = np.flatnonzero(visited & bits)[1:]
        shortest[visited, last] = (shortest[visited ^ bits[last]] + costs.T[last]).min(axis=1)
    return (shortest[-1] + costs[:, 0])[1:].min()


def random_costs(seed, size=11):
    rng = np.random.default_rng(seed)
    costs = [
        rng.integers(100, size=(size, size)),
        rng.integers(3, size=(size, size)),
        rng.integers(10**12, size=(size, size)),
        rng.random((size, size)) - 0.5,
        # The best tours differ by less than the model's rounding.
        rng.integers(1, 4, size=(size, size)) / 3 + 1e-13 * rng.random((size, size)),
    ][seed % 5].astype(float)
    costs[rng.random((size, size)) < rng.choice([0, 0.3, 0.55])] = math.inf
    return costs if seed % 2 else np.triu(costs, 1) + np.triu(costs, 1).T


@pytest.mark.slow
@pytest.mark.parametrize("has_cuts", [True, False])
def test_the_tree_alone_finds_and_proves_the_optimum(monkeypatch, has_cuts):
    monkeypatch.setattr(branching._Tree, "_round", lambda tree, relaxation: False)
    if not has_cuts:
        monkeypatch.setattr(branching, "violated_cuts", lambda *_, **__: None)
    for seed in range(40):
        costs = random_costs(seed, 11 if has_cuts else 8)
        problem = portfolio.matrix(costs)
        optimum = shortest_round_trip(costs)
        search = problem.plan(PlanRequest()).model
        if search is None:
            assert optimum == math.inf
            continue
        output = branching.run(search, RunContext(seed, 1, ints(1)))
        assert output.lower_bound == pytest.approx(optimum, rel=1e-14, abs=1e-14)
        assert optimum == math.inf or problem.cost(output.solution) == output.lower_bound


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
