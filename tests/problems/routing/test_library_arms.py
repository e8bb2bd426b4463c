"""OR-Tools and PyVRP as arms for a fleet."""

import threading

import numpy as np
import pytest
from problems.routing.fleet_oracle import build, random_fleet, truth
from support import SHARED, needs_shared

import portfolio
from portfolio.core.arm import RunContext
from portfolio.core.plan import PlanRequest
from portfolio.problems.generating import generated_problem
from portfolio.problems.routing.fleet.checker import plan_cost, unserved_count
from portfolio.problems.routing.fleet.search import ortools_routing, pyvrp_search
from portfolio.problems.routing.fleet.search.library_arms import ARMS
from portfolio.problems.routing.fleet.search.model import build_model
from portfolio.problems.routing.fleet.solution import Route, solution_of

RUNNING = np.zeros(1, np.int64)
HALTED = np.ones(1, np.int64)
SEEDS = range(60)


def is_best(data, solution, seed):
    """Check a plan, and tell whether brute force finds none better."""
    best = truth(seed)
    cost = plan_cost(data, solution)
    return unserved_count(data, solution) == best.unserved and cost == pytest.approx(best.cost)


@pytest.mark.slow
def test_ortools_by_itself_keeps_every_limit_and_mostly_finds_the_best_plan():
    hits = 0
    for seed in SEEDS:
        data = build(random_fleet(seed))
        model = build_model(data)
        found = ortools_routing.improved(
            model, solution_of([]), "GUIDED_LOCAL_SEARCH", 0.03, RUNNING
        )
        hits += is_best(data, found, seed)
    assert hits >= 0.8 * len(SEEDS)


@needs_shared
@pytest.mark.slow
def test_ortools_nears_a_published_optimum_under_time_windows():
    problem = portfolio.read(SHARED / "instances" / "vrptw" / "R201.txt")
    model = build_model(problem.data)
    one_each = solution_of(Route(0, model.customers[[stop]]) for stop in range(10))
    found = ortools_routing.improved(model, one_each, "GUIDED_LOCAL_SEARCH", 1.5, RUNNING)
    assert unserved_count(problem.data, found) == 0
    assert plan_cost(problem.data, found) < 1.2 * 1143.2


@pytest.mark.slow
def test_pyvrp_by_itself_keeps_every_limit_and_mostly_finds_the_best_full_plan():
    hits = []
    for seed in SEEDS:
        data = build(random_fleet(seed))
        found = pyvrp_search.searched(build_model(data), None, seed, 0.05, RUNNING)
        hit = is_best(data, found, seed)
        if not truth(seed).unserved:
            hits.append(hit)
    assert sum(hits) >= 0.8 * len(hits) > 0


@pytest.mark.slow
def test_pyvrp_keeps_limits_that_are_not_decimals():
    model = portfolio.RoutingModel(speed=7)
    model.add_depot("yard", x=0, y=0)
    for stop in range(1, 9):
        when = stop * 2**0.5
        model.add_stop(stop, x=stop % 3, y=stop**0.5, demand=1 / 7, opens=when, closes=when)
    model.add_vehicle("van", count=3, capacity=0.5)
    data = model.problem().data
    found = pyvrp_search.searched(build_model(data), None, 0, 0.05, RUNNING)
    assert plan_cost(data, found) > 0
    assert unserved_count(data, found) == 0


@pytest.mark.slow
@pytest.mark.parametrize("arm", ARMS, ids=lambda arm: arm.name)
def test_a_run_repeats_differs_by_seed_and_stops_on_halt(arm):
    problem = generated_problem("vrp", 60, 0)
    plan = problem.plan(PlanRequest())
    parents = (plan.fallback().solution,)[: arm.parents]

    def run(seed, effort=0.01, halt=RUNNING):
        solution = arm.run(plan.model, RunContext(seed, effort, halt, parents)).solution
        plan_cost(problem.data, solution)
        return tuple(solution.tolist())

    assert run(0) == run(0)
    assert len({run(seed) for seed in range(4)}) > 1
    assert run(0, effort=1e9, halt=HALTED) == run(0, halt=HALTED)
    # Only the halt can end this run.
    halt = RUNNING.copy()
    threading.Timer(0.1, halt.fill, [1]).start()
    assert run(0, effort=1e6, halt=halt)


def test_pyvrp_is_asked_for_by_name_when_it_is_missing(monkeypatch):
    monkeypatch.setattr("portfolio.core.arm.find_spec", lambda name: None)
    problem = generated_problem("vrp", 5, 0)
    assert not [arm for arm in problem.admitted_arms() if arm.group == "pyvrp"]
    with pytest.raises(portfolio.InputError, match="pyvrp needs the package pyvrp, which is not"):
        portfolio.solve(problem, 1, arms="pyvrp")
