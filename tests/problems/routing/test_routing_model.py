"""The typed API for vehicles."""

import math
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio.problems.routing.fleet.data import NO_DEPOT

MATRIX = [[0, 1, 2], [3, 0, 4], [5, 6, 0]]


def triangle(**options):
    """Return a depot and two stops, whose legs are 3, 4 and 5 long."""
    model = portfolio.RoutingModel(**options)
    model.add_depot("yard", x=0, y=0)
    model.add_stop("a", x=0, y=3, demand=6)
    model.add_stop("b", x=4, y=3, demand=7)
    return model


def data_of(model):
    model.add_vehicle("last")
    return model.problem().data


@pytest.mark.parametrize(
    ("vehicle", "cost"),
    [
        ({}, 3 + 4 + 5),
        ({"capacity": 10}, 2 * 3 + 2 * 5),
        ({"capacity": 10, "fixed_cost": 100}, 216),
        ({"returns": False}, 3 + 4),
        ({"shift_end": 11}, 2 * 3 + 2 * 5),
    ],
)
def test_a_model_is_solved_under_its_vehicles_limits(vehicle, cost):
    model = triangle(speed=1)
    model.add_vehicle("van", count=2, **vehicle)
    assert portfolio.solve(model.problem(), 3, workers=1).cost == cost


@pytest.mark.parametrize(
    "opens",
    [
        510,
        "8:30",
        "08:30:00",
        time(8, 30),
        timedelta(hours=8.5),
        np.timedelta64(510, "m"),
        datetime(2030, 1, 7, 8, 30),
        pd.Timestamp("2030-01-07 08:30"),
    ],
    ids=str,
)
def test_a_time_may_be_given_in_any_form(opens):
    model = triangle(day=date(2030, 1, 7), speed=30)
    model.add_stop("c", x=1, y=1, opens=opens, closes="26:00", service=timedelta(seconds=90))
    timing = data_of(model).fleet.timing
    assert (timing.opens[3], timing.closes[3], timing.service[3]) == (510, 26 * 60, 1.5)
    assert (timing.time_per_cost, timing.midnight) == (2, datetime(2030, 1, 7))


def test_times_are_on_the_clock_only_if_one_was_given_so():
    for opens, on_clock in (5, False), ("5:00", True), (pd.NaT, False):
        model = triangle(unit="hours", speed=30)
        model.add_stop("c", x=1, y=1, opens=opens)
        assert data_of(model).fleet.timing.on_clock == on_clock


def test_loads_go_by_name_and_vehicles_keep_their_depots():
    model = portfolio.RoutingModel()
    north = model.add_depot("north", lat=1, lon=0)
    model.add_stop("a", lat=0, lon=0, demand={"kg": 5, "crates": 2})
    model.add_stop("b", lat=0, lon=1, demand={"crates": 1})
    model.add_depot("south", lat=-1, lon=0)
    model.add_vehicle("van", north, end="south", capacity={"crates": 3, "kg": math.inf})
    model.add_vehicle("bike", "south", returns=False)
    fleet = model.problem().data.fleet
    assert (fleet.loads, fleet.cost_unit) == (["kg", "crates"], "km")
    assert fleet.demand.tolist() == [[0, 0], [5, 2], [0, 1], [0, 0]]
    assert fleet.vehicles.capacity.tolist() == [[math.inf, 3], [math.inf, math.inf]]
    assert (fleet.vehicles.start.tolist(), fleet.vehicles.end.tolist()) == ([0, 3], [3, NO_DEPOT])


def test_a_matrix_is_matched_by_order_names_or_labels():
    wider = np.pad(MATRIX, (0, 1))[::-1, ::-1]
    names = ["other", "b", "a", "yard"]
    frame = pd.DataFrame(wider, names, names)[sorted(names)]
    for given in (MATRIX,), (wider, names), (frame,):
        model = triangle()
        model.set_distances(*given)
        assert data_of(model).matrix().tolist() == MATRIX


def test_a_frame_that_counts_from_0_names_stops_that_do():
    model = portfolio.RoutingModel()
    model.add_depot(2)
    model.add_stop(0)
    model.add_stop(1)
    model.set_distances(pd.DataFrame(MATRIX))
    assert data_of(model).matrix()[0].tolist() == [0, 5, 6]


def test_travel_times_are_the_cost_until_there_are_distances():
    seconds = 60 * np.array(MATRIX, "timedelta64[s]")
    for times in seconds, pd.DataFrame(seconds):
        model = triangle(unit="minutes")
        model.set_travel_times(times)
        first = data_of(model)
        model.set_distances(np.ones((3, 3)))
        model.add_leg("a", "b", time=math.inf, one_way=True)
        second = model.problem().data
        assert (first.matrix().tolist(), first.fleet.cost_unit) == (MATRIX, "min")
        assert second.matrix().tolist() == [[0, 1, 1], [1, 0, math.inf], [1, 1, 0]]
        assert second.fleet.timing.travel[2].tolist() == [5, 6, 0]


def test_a_leg_gives_the_way_back_unless_that_is_added_too():
    model = triangle()
    model.add_leg("yard", "a", distance=1)
    model.add_leg("a", "yard", distance=2)
    model.add_leg("a", "b", distance=3)
    assert data_of(model).matrix().tolist() == [[0, 1, math.inf], [2, 0, 3], [math.inf, 3, 0]]


BAD_CALLS = [
    (lambda m: m.add_stop("a"), "name is 'a', which a stop or a depot has already"),
    (lambda m: m.add_stop("c", x=1), "give either x and y, or lat and lon"),
    (lambda m: m.add_stop("c", lat=91, lon=0), "lat is 91; expected from -90 to 90"),
    (lambda m: m.add_stop("c", demand={"kg": -1}), r"demand\['kg'\] is -1"),
    (lambda m: m.add_stop("c", demand=math.nan), "demand is nan"),
    (lambda m: m.add_stop("c", opens="8.30"), "opens is '8.30'; expected a time such as"),
    (lambda m: m.add_stop("c", opens="22:00", closes="2:00"), "before opens; past midnight"),
    (lambda m: m.add_stop("c", closes=date(2030, 1, 7)), "so give the model a day"),
    (lambda m: m.add_vehicle("v", "a"), "depot is 'a', which is a stop"),
    (lambda m: m.add_vehicle("v", triangle().add_depot("x")), "of another kind or another model"),
    (lambda m: m.add_vehicle("v", count=1.5), "count is 1.5"),
    (lambda m: m.add_vehicle("v", end="yard", returns=False), "end is given"),
    (lambda m: m.add_leg("a", "z", distance=1), "end is 'z', which has not been added"),
    (lambda m: m.add_leg("a", "b"), "give the leg a distance"),
    (lambda m: m.add_leg("a", "b", distance=1, time=-1), "time is -1"),
    (lambda m: m.set_distances([[0, -1], [1, 0]]), r"distances\[0, 1\] is -1"),
    (lambda m: m.set_travel_times([[0, 1, 2]]), "times must be square"),
    (lambda m: m.problem(), "the model has no vehicle"),
    (lambda m: triangle().add_stop("c", opens="8:00"), "so give the model a unit"),
    (lambda m: triangle(unit="days"), "unit is 'days'"),
    (lambda m: triangle(day=datetime(2030, 1, 7, 6)), "a date without a time of day"),
    (lambda m: triangle(speed=0), "speed is 0"),
]


@pytest.mark.parametrize(("call", "message"), BAD_CALLS, ids=range(len(BAD_CALLS)))
def test_a_bad_argument_is_named_and_adds_nothing(call, message):
    model = triangle(unit="minutes")
    with pytest.raises(portfolio.InputError, match=message):
        call(model)
    data = data_of(model)
    assert (data.size, data.costs, len(data.fleet.vehicles)) == (3, None, 1)


BAD_MODELS = [
    (lambda m: m.add_stop("c"), "'c' has no coordinates"),
    (lambda m: m.add_stop("c", lat=0, lon=0), "x and y, the other lat and lon"),
    (lambda m: m.add_stop("c", x=0, y=0, closes=5), "need travel times"),
    (lambda m: m.add_vehicle("v", capacity={"kg": 5}), "but none for 'demand'"),
    (lambda m: m.set_distances(np.ones((2, 2))), "2 rows, but the model has 3"),
    (lambda m: m.set_distances(MATRIX, ["yard", "a", "B"]), "no row for 'b'"),
    (lambda m: (m.set_distances(MATRIX), m.add_leg("a", "b", time=1)), "but no travel time"),
    (lambda m: (m.set_travel_times(MATRIX), m.add_leg("a", "b", distance=1)), "but no distance"),
]


@pytest.mark.parametrize(("change", "message"), BAD_MODELS, ids=range(len(BAD_MODELS)))
def test_parts_that_do_not_fit_together_are_refused(change, message):
    model = triangle()
    change(model)
    with pytest.raises(portfolio.InputError, match=message):
        data_of(model)
