"""Ruin and recreate for a fleet, against brute force and the checker."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from problems.routing.fleet_oracle import (
    as_solution,
    build,
    plan_cost,
    random_fleet,
    random_plan,
    truth,
)

from portfolio.core.arm import RunContext
from portfolio.kernels.jit import ints
from portfolio.problems.routing.building import from_coordinates, from_matrix
from portfolio.problems.routing.data import Coordinates
from portfolio.problems.routing.fleet import checker
from portfolio.problems.routing.fleet.building import make_timing, make_vehicles, with_fleet
from portfolio.problems.routing.fleet.data import NO_DEPOT
from portfolio.problems.routing.fleet.search import costs
from portfolio.problems.routing.fleet.search.annealing_arms import RUIN_AND_RECREATE
from portfolio.problems.routing.fleet.search.loading import load, route_costs, unload
from portfolio.problems.routing.fleet.search.model import build_model
from portfolio.problems.routing.fleet.search.routes import is_sound
from portfolio.problems.routing.fleet.search.runs import first_routes
from portfolio.problems.routing.fleet.search.searching import COLD, HOT, anneal
from portfolio.problems.routing.fleet.solution import routes_of, solution_of
from portfolio.problems.routing.metrics import METRICS

NEVER_HALT = ints(1)


def solved(data, arm=RUIN_AND_RECREATE[0], effort=2.0, parents=(), seed=1):
    """Return the number unserved and the cost after one run, both by the checker."""
    solution = arm.run(build_model(data), RunContext(seed, effort, NEVER_HALT, parents)).solution
    return checker.unserved_count(data, solution), checker.plan_cost(data, solution)


def on_matrix(legs, vehicles, **fleet):
    data = from_matrix("legs", list(range(len(legs))), np.array(legs, float))
    return with_fleet(data, vehicles, **fleet)


def with_everything(seed, size, metric="PLANE"):
    """Return an instance with two loads, windows, and three kinds of vehicle at two depots."""
    rng = np.random.default_rng(seed)
    points = rng.random((size, METRICS[metric].dimensions)) * 50
    data = from_coordinates("all", list(range(size)), Coordinates(points, metric))
    leg = data.legs(np.arange(size - 1), np.arange(1, size)).mean()
    opens = rng.random(size) * 6 * leg
    closes = opens + 3 * leg
    demand = rng.random((size, 2))
    opens[:2], closes[:2], demand[:2] = 0, math.inf, 0
    vehicles = make_vehicles(
        ["van", "truck", "hired"],
        start=[0, 1, 0],
        end=[0, 0, NO_DEPOT],
        count=[size // 20 + 1, size // 30 + 1, 1],
        capacity=[(4, 5), (9, 8), (3, math.inf)],
        shift_end=[8 * leg, math.inf, 5 * leg],
        fixed_cost=[round(leg), round(3 * leg), 0],
    )
    timing = make_timing(size, opens=opens, closes=closes, service=leg / 7, time_per_cost=0.7)
    return with_fleet(data, vehicles, loads=["kg", "m3"], demand=demand, timing=timing)


def test_a_loaded_plan_is_sound_and_costs_what_the_oracle_says():
    verdicts = set()
    for seed in range(150):
        sketch = random_fleet(seed)
        model = build_model(build(sketch))
        routes = random_plan(sketch, random.Random(seed))
        kinds = np.bincount([kind for kind, _ in routes], minlength=len(sketch.kinds))
        if (kinds > model.counts).any():
            continue
        plan = load(model, as_solution(routes))
        cost = plan_cost(sketch, routes)
        verdicts.add(cost < math.inf)
        assert is_sound(plan.totals) == (cost < math.inf), seed
        assert cost == math.inf or plan.totals.cost / model.cost_unit.scale == cost, seed
        assert np.array_equal(unload(plan), as_solution(routes))
    assert verdicts == {True, False}


@pytest.mark.slow
def test_small_instances_agree_with_brute_force():
    for seed in range(120):
        best = truth(seed)
        data = build(random_fleet(seed))
        # Where most roads are missing, one run in two may miss the only way to serve a stop.
        runs = (solved(data, effort=10, seed=run) for run in range(6))
        assert (best.unserved, best.cost) in runs, seed


@pytest.mark.parametrize("arm", RUIN_AND_RECREATE, ids=lambda arm: arm.name)
def test_every_arm_improves_on_a_first_plan_with_every_feature(arm):
    data = with_everything(0, 60)
    model = build_model(data)
    first = anneal(model, first_routes(model, 0), 0, HOT, COLD, 0, NEVER_HALT).best.solution
    before = (checker.unserved_count(data, first), checker.plan_cost(data, first))
    assert solved(data, arm, parents=(first,) * arm.parents) < before


@pytest.mark.parametrize("is_listed", [True, False])
@pytest.mark.parametrize("metric", sorted(METRICS))
def test_the_search_counts_as_the_checker_does(metric, is_listed, monkeypatch):
    monkeypatch.setattr(costs, "_TABLE_SIZE", 1000 if is_listed else 0)
    data = with_everything(1, 70, metric)
    model = build_model(data)
    for found in anneal(model, ints(0), 3_000_000, HOT, COLD, 0, NEVER_HALT):
        cost = checker.plan_cost(data, found.solution)
        assert found.cost / model.cost_unit.scale == pytest.approx(cost, rel=1e-3)
        assert found.cost == route_costs(model, found.solution).sum()
        assert found.unserved < model.size / 2
        assert np.array_equal(found.solution, solution_of(routes_of(found.solution)))


@pytest.mark.parametrize("demand", [0.1, 1 / 3, 1e-7, 7e10 / 3])
def test_a_vehicle_is_filled_to_the_brim_and_no_further(demand):
    vehicles = make_vehicles(["van"], start=0, capacity=[[3 * demand]])
    legs = 1 - np.eye(4)
    exact = on_matrix(legs, vehicles, loads=["kg"], demand=[[0], [demand], [demand], [demand]])
    over = on_matrix(
        legs, vehicles, loads=["kg"], demand=[[0], [demand], [demand], [demand * (1 + 1e-7)]]
    )
    assert solved(exact) == (0, 4)
    assert solved(over)[0] == 1 or demand < 1  # the checker's tolerance is never below 1e-9


@pytest.mark.parametrize("leg", [0.1, 1 / 3, math.sqrt(2)])
def test_a_stop_is_reached_just_as_it_closes(leg):
    timing = make_timing(4, closes=[math.inf, leg, 2 * leg, 3 * leg])
    data = on_matrix(leg * (1 - np.eye(4)), make_vehicles(["van"], start=0), timing=timing)
    assert solved(data) == (0, pytest.approx(4 * leg))


@pytest.mark.parametrize("no_road", [math.inf, 1e9, 1e15])
def test_the_only_cheap_round_is_found_among_missing_roads(no_road):
    size = 12
    legs = np.full((size, size), no_road)
    for stop in range(size):
        legs[stop, stop] = 0
        legs[stop, (stop + 1) % size] = 1.25
        legs[stop, (stop + 5) % size] = 1.5
    assert solved(on_matrix(legs, make_vehicles(["van"], start=0)), effort=50) == (0, 15)


def test_a_stop_that_is_only_in_time_by_a_detour_is_served():
    legs = [[0, 1, 9], [1, 0, 1], [1, 9, 0]]
    timing = make_timing(3, closes=[math.inf, 5, 5])
    data = on_matrix(legs, make_vehicles(["van"], start=0, count=2), timing=timing)
    assert solved(data) == (0, 3)


def test_one_large_vehicle_replaces_several_small_ones_if_that_is_cheaper():
    vehicles = make_vehicles(
        ["van", "truck"], start=0, count=[12, 1], capacity=[[3], [12]], fixed_cost=[100, 350]
    )
    data = on_matrix(1 - np.eye(13), vehicles, loads=["kg"], demand=[[0]] + [[1]] * 12)
    assert solved(data, effort=20) == (0, 350 + 13)


def test_a_fleet_with_no_room_to_spare_serves_everyone():
    rng = np.random.default_rng(0)
    # Eight vehicles' capacities of 100 are each cut into five demands.
    cuts = np.sort([rng.choice(np.arange(1, 100), 4, replace=False) for _ in range(8)])
    demand = np.append(0, np.diff(cuts, prepend=0, append=100))[:, None]
    data = from_coordinates("full", list(range(41)), Coordinates(rng.random((41, 2)), "PLANE"))
    vehicles = make_vehicles(["van"], start=0, count=8, capacity=[[100]])
    assert solved(with_fleet(data, vehicles, loads=["kg"], demand=demand), effort=10)[0] == 0


def test_a_short_fleet_serves_as_many_as_it_can():
    rng = np.random.default_rng(0)
    demand = np.array([0] + [1] * 20 + [4] * 20)[:, None]
    data = from_coordinates("short", list(range(41)), Coordinates(rng.random((41, 2)), "PLANE"))
    vehicles = make_vehicles(["van"], start=0, count=4, capacity=[[7]])
    # 28 units hold the twenty small demands and two large ones.
    assert solved(with_fleet(data, vehicles, loads=["kg"], demand=demand), effort=10)[0] == 18


def test_a_part_keeps_to_its_own_customers_and_vehicles():
    model = build_model(with_everything(2, 80))
    routes = routes_of(anneal(model, ints(0), 0, HOT, COLD, 0, NEVER_HALT).best.solution)[::2]
    customers = np.concatenate([route.stops for route in routes])
    counts = np.bincount([route.kind for route in routes], minlength=3)
    part = model.part(customers, counts)
    found = anneal(part, solution_of(routes), 3_000_000, HOT, COLD, 0, NEVER_HALT).best
    after = routes_of(found.solution)
    assert sorted(np.concatenate([route.stops for route in after])) == sorted(customers)
    assert (np.bincount([route.kind for route in after], minlength=3) <= counts).all()
    assert found.cost < route_costs(model, solution_of(routes)).sum()


def test_the_log_holds_feasible_routes_with_their_costs():
    data = with_everything(3, 40)
    model = build_model(data)
    log = ints(3000)
    anneal(model, ints(0), 2_000_000, HOT, COLD, 0, NEVER_HALT, log=log)
    entries = log[1 : 1 + log[0]].tolist()
    assert entries
    while entries:
        _, kind, cost, size = entries[:4]
        route = as_solution([(kind, entries[4 : 4 + size])])
        assert checker.plan_cost(data, route) == pytest.approx(cost / model.cost_unit.scale)
        del entries[: 4 + size]


def test_a_run_repeats_with_its_seed_and_a_halted_one_is_still_valid():
    data = with_everything(4, 50)
    model = build_model(data)
    arm = RUIN_AND_RECREATE[0]
    context = RunContext(7, 0.5, NEVER_HALT)
    assert np.array_equal(arm.run(model, context).solution, arm.run(model, context).solution)
    halted = arm.run(model, replace(context, effort=1e9, halt=ints(1, 1))).solution
    assert checker.plan_cost(data, halted) >= 0


def test_a_cost_that_all_legs_share_does_not_raise_the_temperature():
    legs = np.random.default_rng(0).integers(1000, 1010, (30, 30)) * (1 - np.eye(30))
    model = build_model(on_matrix(legs, make_vehicles(["van"], start=0)))
    assert 0 < model.short_leg <= 9
