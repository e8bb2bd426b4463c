"""Building a fleet, checking its plans, their timetables, and why stops go unserved."""

import math
import random
from datetime import datetime

import numpy as np
import pytest
from problems.routing import fleet_oracle as oracle

from portfolio import InputError, InvalidSolution
from portfolio.problems.routing.building import from_matrix
from portfolio.problems.routing.fleet.building import make_timing, make_vehicles, with_fleet
from portfolio.problems.routing.fleet.checker import plan_cost
from portfolio.problems.routing.fleet.data import NO_DEPOT
from portfolio.problems.routing.fleet.problem import FleetProblem
from portfolio.problems.routing.fleet.timetable import times_from, timetables
from portfolio.problems.routing.fleet.unservable import least_unserved, unservable
from portfolio.problems.routing.fleet.unserved import unserved_stops
from portfolio.problems.routing.fleet.wording import vehicle_name

INF = math.inf
SEEDS = range(120)


def village(costs=None, demand=(0, 4, 5, 2), times=None, names=("Van",), **vehicles):
    """Return a depot and three stops, all 10 apart. ``times`` are minutes on the clock."""
    costs = np.full((4, 4), 10.0) if costs is None else np.array(costs, float)
    data = from_matrix("village", ["Depot", "Mill", "Inn", "Farm"], costs)
    timing = None
    if times is not None:
        timing = make_timing(4, **{"unit": "minute", "on_clock": True, **times})
    fleet = make_vehicles(names, **{"start": 0, "capacity": 20, **vehicles})
    return with_fleet(data, fleet, loads=["kg"], demand=demand, timing=timing)


def plan(*routes):
    return oracle.as_solution((0, stops) for stops in routes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"demand": (0, -1, 0, 0)}, "the kg of stop Mill must be from 0 to 1e15, not -1"),
        ({"demand": (3, 1, 0, 0)}, "Depot is a depot, so its kg must be 0, not 3"),
        ({"demand": (0, 1)}, "a row for each stop"),
        ({"capacity": math.nan}, "the capacity for kg of Van must be"),
        ({"capacity": (1, 2)}, "a capacity for each kind of load"),
        ({"count": 0}, "there is no vehicle"),
        ({"start": 4}, "the depot of Van is not one of the stops"),
        ({"fixed_cost": -1}, "the fixed cost of Van"),
        ({"names": ("Van", "Van")}, "the vehicle 'Van' is listed twice"),
        ({"shift_end": 60}, "shifts need travel times"),
        ({"costs": np.full((4, 4), -1)}, "the leg from Depot to Mill is -1"),
        ({"times": {"opens": 600, "closes": 540}}, "ends at 09:00, before it starts at 10:00"),
        ({"times": {"closes": 1e12}}, "more than ten years away"),
        ({"times": {"travel": np.full((4, 4), INF)}}, "has a distance but no travel time"),
    ],
)
def test_a_wrong_value_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        village(**changes)


def test_the_checker_agrees_with_the_oracle_on_random_plans():
    verdicts = []
    for seed in SEEDS:
        sketch = oracle.random_fleet(seed)
        data = oracle.build(sketch)
        rng = random.Random(seed)
        for _ in range(12):
            routes = oracle.random_plan(sketch, rng)
            try:
                cost = plan_cost(data, oracle.as_solution(routes))
            except InvalidSolution:
                cost = INF
            assert cost == oracle.plan_cost(sketch, routes), (seed, routes)
            verdicts.append(cost < INF)
    assert 0.2 < np.mean(verdicts) < 0.8


@pytest.mark.parametrize(
    ("changes", "routes", "message"),
    [
        ({"capacity": 8.5}, [(1, 2)], "Van carries 9 of kg, which is 0.5 over its capacity of 8.5"),
        ({}, [(1,), (2,)], "there are 2 routes, but the fleet has only 1"),
        ({"count": 2}, [(1, 2), (3, 2)], "stop Inn is served by both Van 1 and Van 2"),
        ({}, [(1, 0, 2)], "Van calls at the depot Depot along its route"),
        (
            {"costs": np.triu(np.full((4, 4), INF))},
            [(1,)],
            "from Depot to Mill, which is forbidden",
        ),
        (
            {"times": {"opens": 480, "closes": [INF, INF, 500, INF], "service": 3}},
            [(1, 2)],
            "Van reaches Inn at 08:23, which is 3 min after it closes at 08:20",
        ),
        (
            {"times": {"service": 3}, "shift_end": 12, "end": NO_DEPOT},
            [(1,)],
            "Van finishes at Mill at 00:13, which is 1 min after its shift ends at 00:12",
        ),
    ],
)
def test_a_broken_rule_is_named_with_its_amount(changes, routes, message):
    with pytest.raises(InvalidSolution, match=message):
        plan_cost(village(**changes), plan(*routes))


def test_rounding_is_forgiven_but_a_whole_unit_never():
    tenths = village(np.full((4, 4), 0.1), demand=(0, 0.1, 0.2, 0), capacity=0.3)
    assert plan_cost(tenths, plan((1, 2))) == 0.3
    with pytest.raises(InvalidSolution, match="1 over"):
        plan_cost(village(demand=(0, 1e12, 1, 0), capacity=1e12), plan((1, 2)))


def test_a_vehicle_saves_waiting_with_half_of_its_time_to_spare():
    times = {"opens": [0, 0, 100, 0], "closes": [INF, 50, INF, INF], "service": 5}
    (table,) = timetables(village(times=times), plan((1, 2, 3)))
    assert table.times.arrival.tolist() == [20, 30, 45, 115, 130]
    assert table.times.wait.tolist() == [0, 0, 55, 0, 0]
    assert table.on_board[:, 0].tolist() == [11, 7, 2, 0, 0]
    assert table.totals.tolist() == [0, 10, 20, 30, 40]


@pytest.mark.slow
def test_a_timetable_keeps_every_window_and_half_of_the_time_to_spare():
    for seed in SEEDS:
        sketch = oracle.random_fleet(seed)
        solution = oracle.as_solution(oracle.truth(seed).routes)
        data = oracle.build(sketch)
        for table in timetables(data, solution) if sketch.travel else ():
            opens, closes = np.array(sketch.windows)[table.visits].T
            times = table.times
            begins, ends = sketch.kinds[table.route.kind].shift
            assert ((opens <= times.start) & (times.start <= closes)).all()
            assert begins <= times.departure[0] <= times.departure[-1] <= ends
            earliest = times_from(data, data.fleet.timing, table.visits, begins)
            latest = earliest.start + np.floor((closes - earliest.start) / 2)
            assert times.departure[-1] == earliest.departure[-1]
            assert (times.start <= latest).all()
            if times.wait.any():
                first_wait = times.wait.astype(bool).argmax()
                assert (times.start == latest)[:first_wait].any()


def test_times_are_written_as_the_user_gave_them():
    def first_route(**times):
        data = village(times={"opens": [1435, 0, 0, 0], "service": 0.5, **times})
        return FleetProblem(data).describe(plan((1,)))["routes"][0]

    assert first_route()["departure"] == "23:55:00"
    assert first_route()["finish"] == "24:15:30"
    assert first_route(midnight=datetime(2026, 3, 31))["finish"] == "2026-04-01T00:15:30"
    assert first_route(on_clock=False)["finish"] == 1455.5


def test_vehicles_of_a_kind_have_names_that_no_other_has():
    vehicles = village(names=("Van", "van 2"), count=[2, 1]).fleet.vehicles
    assert vehicle_name(vehicles, 0, 2) == "Van #2"
    assert vehicle_name(vehicles, 1, 1) == "van 2"


def without_road(origins, ends):
    costs = np.full((4, 4), 10.0)
    costs[origins, ends] = INF
    return costs


@pytest.mark.parametrize(
    ("changes", "reason", "proved"),
    [
        ({"demand": (0, 4, 5, 22.5)}, "its kg of 22.5 is 2.5 more than any vehicle carries", True),
        (
            {"times": {"opens": [480, 0, 0, 0], "closes": [INF, INF, INF, 485]}},
            "it closes at 08:05, at least 5 min before any vehicle can arrive",
            True,
        ),
        (
            {"times": {"opens": [0, 0, 0, 95]}, "shift_end": 100},
            "would finish at least 5 min after its shift ends",
            True,
        ),
        ({"costs": without_road(slice(None), 3)}, "no vehicle has a road to it", True),
        ({"costs": without_road(3, slice(None))}, "has a road from there to its depot", True),
        ({"costs": without_road([0, 1, 2], [3, 3, 1]), "capacity": 9, "count": 2}, "direct", False),
        ({"capacity": 10}, "they need 11 of kg and the fleet carries 10", True),
        ({"times": {}, "shift_end": 35}, "the fleet is out of time", False),
        ({"costs": without_road(0, 3)}, "it is in no route, though Van could serve it", False),
    ],
)
def test_an_unserved_stop_has_its_reason(changes, reason, proved):
    (unserved,) = unserved_stops(village(**changes), plan((1, 2)))
    assert unserved.stop == 3
    assert reason in unserved.reason
    assert unserved.proved == proved


def test_each_plan_of_an_instance_has_its_own_reasons():
    data = village(capacity=10)
    for route, stop in ((1, 2), 3), ((1, 3), 2), ((1, 2), 3):
        assert [each.stop for each in unserved_stops(data, plan(route))] == [stop]


@pytest.mark.slow
def test_what_is_called_proved_holds_for_every_plan():
    tight = 0
    for seed in SEEDS:
        data = oracle.build(oracle.random_fleet(seed))
        truth = oracle.truth(seed)
        assert truth.servable.isdisjoint(unservable(data)), seed
        assert least_unserved(data) <= truth.unserved, seed
        tight += 0 < least_unserved(data) == truth.unserved
    assert tight > 10


@pytest.mark.slow
def test_a_stop_is_said_to_fit_exactly_if_it_does():
    for seed in SEEDS:
        sketch = oracle.random_fleet(seed)
        routes = [(kind, stops[1:]) for kind, stops in oracle.truth(seed).routes if stops[1:]]
        if oracle.plan_cost(sketch, routes) == INF:
            continue
        for each in unserved_stops(oracle.build(sketch), oracle.as_solution(routes)):
            plans = [[*routes, (kind, (each.stop,))] for kind in range(len(sketch.kinds))]
            for index, (kind, stops) in enumerate(routes):
                others = routes[:index] + routes[index + 1 :]
                for place in range(len(stops) + 1):
                    plans.append([*others, (kind, (*stops[:place], each.stop, *stops[place:]))])
            fits = any(oracle.plan_cost(sketch, plan) < INF for plan in plans)
            assert ("could serve it" in each.reason) == fits, (seed, each)
