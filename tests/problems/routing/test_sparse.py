"""Tours on networks in which most legs are forbidden."""

import math
from itertools import combinations, pairwise, permutations

import numpy as np
import pytest

import portfolio
from portfolio.core.plan import PlanRequest
from portfolio.problems.routing.tour.dead_ends import dead_end


def network(roads, one_way="", **ends):
    """Return the problem of roads such as "AB BC", each of length 1."""
    names = sorted(set(roads + one_way) - {" "})
    costs = np.full((len(names), len(names)), math.inf)
    for a, b in (roads + " " + roads[::-1] + " " + one_way).split():
        costs[names.index(a), names.index(b)] = 1
    return portfolio.matrix(costs, names, **ends)


TWO_GROUPS = "AB BC CA CD DE EF FD"


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (network(TWO_GROUPS), "only the road between 'C' and 'D' joins two groups of stops"),
        (network("AB BC CA CD DE EC"), "'D' lies behind 'C', which a round trip would have to"),
        (network(TWO_GROUPS, start="A", end="B"), "dead ends ('E' lies behind 'D')"),
        (network(TWO_GROUPS, open=True, start="C"), "too many dead ends"),
        (network("AB BC CA AD BE CF", open=True), "too many dead ends"),
        (network("AB CD EF GH", "BC BE DG FG", open=True), "neither 'C' nor 'E' can be reached"),
        (network("AB BC CA DE EF FD", "CD", end="A"), "'A' cannot be reached from 'D'"),
    ],
)
def test_a_network_without_a_tour_is_infeasible_with_its_cause(problem, cause):
    result = portfolio.solve(problem)
    assert (result.status, result.runs) == ("infeasible", 0)
    assert cause in result.notes[0]


@pytest.mark.parametrize("ends", [{"open": True}, {"start": "A", "end": "F"}])
def test_one_road_between_two_groups_is_enough_for_a_path(ends):
    assert portfolio.solve(network(TWO_GROUPS, **ends)).cost == 5


def test_a_cause_is_given_only_where_brute_force_finds_no_tour():
    rng = np.random.default_rng(0)
    causes = set()
    orders = np.array(list(permutations(range(7))))
    for _ in range(1000):
        is_allowed = rng.random((7, 7)) < rng.choice([0.2, 0.3, 0.4])
        if rng.random() < 0.5:
            is_allowed |= is_allowed.T
        is_open = rng.random() < 0.7
        start, end = (stop if is_open and rng.random() < 0.4 else None for stop in (2, 5))
        costs = np.where(is_allowed, 1, math.inf)
        cause = dead_end(portfolio.matrix(costs, open=is_open, start=start, end=end).data)
        if cause is None:
            continue
        causes.update(cause.split())
        is_tour = is_allowed[orders[:, :-1], orders[:, 1:]].all(axis=1)
        is_tour &= is_open | is_allowed[orders[:, -1], orders[:, 0]]
        is_tour &= (start is None) | (orders[:, 0] == start)
        is_tour &= (end is None) | (orders[:, -1] == end)
        assert not is_tour.any(), cause
    assert {"neither", "dead", "twice", "reached"} <= causes


def three_roads_each(size, rng):
    """Return the costs of a hidden ring, and of one more road at each stop."""
    costs = np.full((size, size), math.inf)
    ring = rng.permutation(size)
    pairs = rng.permutation(size).reshape(-1, 2)
    for a, b in [*pairwise([*ring, ring[0]]), *pairs]:
        costs[a, b] = costs[b, a] = rng.integers(1, 1000)
    return costs, ring


@pytest.mark.slow
@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("legs", ["symmetric", "dearer one way", "one-way"])
def test_a_thousand_stops_with_three_roads_each_get_their_tour(legs, is_open):
    rng = np.random.default_rng(0)
    costs, ring = three_roads_each(1000, rng)
    if legs == "dearer one way":
        costs += rng.integers(100, size=costs.shape)
    if legs == "one-way":
        costs[:] = math.inf
        for ends in np.roll(ring, -1), rng.permutation(ring), rng.permutation(ring):
            costs[ring, ends] = rng.integers(1, 1000, 1000)
    result = portfolio.solve(portfolio.matrix(costs, open=is_open), 12)
    assert result.status == "feasible"


@pytest.mark.slow
def test_cp_sat_shows_that_the_petersen_graph_has_a_path_but_no_round_trip():
    pairs = list(combinations(range(5), 2))
    costs = [[math.inf if set(a) & set(b) else 1 for a in pairs] for b in pairs]
    assert portfolio.solve(portfolio.matrix(costs), 1, arms="cp-sat-any").status == "infeasible"
    assert portfolio.solve(portfolio.matrix(costs, open=True), 1, arms="cp-sat-any").cost == 9


@pytest.mark.slow
def test_an_arm_that_the_shipped_experience_has_not_seen_gets_runs():
    rng = np.random.default_rng(0)
    costs, _ = three_roads_each(400, rng)
    result = portfolio.solve(portfolio.matrix(costs + rng.integers(100, size=costs.shape)), 40)
    runs = {arm.name: arm.runs for arm in result.arms}
    assert runs["two-way-lk3"] == max(runs.values())


@pytest.mark.parametrize("seed", range(3))
def test_a_solve_with_no_time_for_a_run_beats_nearest_neighbour(seed):
    rng = np.random.default_rng(seed)
    legs = rng.integers(1, 1000, (400, 400))
    walk = [0]
    while len(walk) < len(legs):
        walk.append(min(set(range(len(legs))) - set(walk), key=legs[walk[-1]].__getitem__))
    problem = portfolio.matrix(legs)
    plan = problem.plan(PlanRequest(budget=None, time_left=lambda: 0.0, halt=np.ones(1, np.int64)))
    assert problem.cost(plan.fallback().solution) < legs[walk, np.roll(walk, -1)].sum()
