"""A dispatcher's tables: loads, hours, depots and vehicles."""

import datetime
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import EXAMPLES, SHARED, damaged, needs_shared, points_file, workbook, write

import portfolio
from portfolio import InputError
from portfolio.core.account import account_lines
from portfolio.problems.read_options import read_options
from portfolio.problems.reading import is_one_instance, read_problem
from portfolio.problems.routing.fleet.data import NO_DEPOT
from portfolio.solving.arguments import problem_of

INF = math.inf
#: The mill is 11 km north of the depot, and the quay 22 km.
PLACES = ["name,lat,lon", "Depot,50,8", "Mill,50.1,8", "Quay,50.2,8"]
LEGS = ",Depot,Mill,Quay\nDepot,0,{0},{1}\nMill,{0},0,{0}\nQuay,{1},{0},0\n"
TIMES = LEGS.format(15, 30)


def stops(*columns, rows=PLACES):
    """Return the three stops with more columns, each a title and three cells between bars."""
    cells = [[f'"{cell}"' for cell in column.split("|")] for column in columns]
    return "".join(",".join(row) + "\n" for row in zip(rows, *cells, strict=True))


def named(*columns):
    return stops(*columns, rows=["name", "Depot", "Mill", "Quay"])


WEIGHED = stops("Weight (kg)||300|500")
TIMED = stops("Opens||8:00|9:00", "Closes||12:00|17:00")


@pytest.fixture
def read(tmp_path):
    def read(files, **options):
        files = {"stops": files} if isinstance(files, str) else files
        paths = [write(tmp_path, f"{name}.csv", text) for name, text in files.items()]
        return read_problem(paths, read_options(options))

    return read


def said(problem):
    return "\n".join(account_lines(problem.account))


def windows(problem):
    timing = problem.data.fleet.timing
    return list(zip(timing.opens.tolist(), timing.closes.tolist(), strict=True))


def minutes_to_the_mill(problem):
    data = problem.data
    time = data.travel_times(np.array([0]), np.array([1]))[0]
    return time / 60 if data.fleet.timing.unit == "second" else time


@needs_shared
def test_a_dispatchers_workbook_needs_no_option():
    problem = portfolio.read(SHARED / "cases/plans/deliveries.xlsx")
    data = problem.data
    vehicles = data.fleet.vehicles
    assert list(data.stops[:2]) == ["D000", "C001"] and data.extras["Customer"][1] == "Oak Garage"
    assert vehicles.capacity.ravel().tolist() == [1200, 1200, 900, 900]
    assert (vehicles.shift_start[0], vehicles.shift_end[0]) == (420, 1050)
    assert windows(problem)[:2] == [(390, 1080), (480, 1020)]
    assert (minutes_to_the_mill(problem), data.fleet.cost_unit) == (12, "min")
    assert "they are minutes" in said(problem)


def test_the_example_is_one_instance_with_two_loads():
    fleet = portfolio.read(EXAMPLES / "round").data.fleet
    assert fleet.loads == ["Weight (kg)", "Pallets"]
    assert fleet.vehicles.capacity.tolist() == [[800, 4], [1400, 6], [1000, 5]]
    assert fleet.vehicles.extras == {"Driver": ["Driver A", "Driver B", "Driver C"]}
    assert is_one_instance(EXAMPLES / "round")


@pytest.mark.parametrize(
    "column",
    [
        "Weight (kg)||3|4",
        "Pallets|1|2|3",
        "Type|Depot|Shop|Pickup",
        "Hours|9-5|a lot|",
        "Duration|1|2|3",
        "Service time|0|5|5",
        "Driver|A|B|A",
        "Priority|must|1|2",
        "Demand|||",
    ],
)
def test_a_harmless_column_leaves_a_tour_a_tour(read, column):
    data = read(stops(column)).data
    title, *cells = column.split("|")
    assert data.fleet is None
    assert data.extras == ({title: cells} if any(cells) else {})


@pytest.mark.parametrize(
    ("demand", "capacity", "amount"),
    [
        ("Weight (kg)||300|500", "Capacity (kg)\nA,900", 900),
        ("Weight (kg)||300|500", "Payload\nA,900", 900),
        ("Weight (kg)||300|500", "Capacity\nA,900", 900),
        ("Weight (kg)||300|500", "Max weight (t)\nA,0.9", 900),
        ("weight_kg||300|500", "Payload,Gross weight (kg)\nA,0.9 t,3500", 900),
        ("Load||300 kg|0.5 t", "Payload (lbs)\nA,1000", 453.59237),
        ("Demand||300|500", "Capacity (kg)\nA,900", 900),
        ("Volume (l)||300|500", "Capacity (m³)\nA,2", 2000),
        ("No. of pallets||300|500", "Pallet spaces\nA,900", 900),
        ("Kegs of ale||300|500", "Max kegs of ale\nA,900", 900),
        ("Boxes||300|500", "Box capacity,Shift end\nA,900,", 900),
    ],
)
def test_a_capacity_finds_its_demand_and_takes_its_unit(read, demand, capacity, amount):
    fleet = read({"stops": stops(demand), "vans": f"Van,{capacity}\n"}).data.fleet
    assert fleet.demand.tolist() == [[0], [300], [500]]
    assert fleet.vehicles.capacity.tolist() == [[pytest.approx(amount)]]


def test_a_load_without_a_partner_is_accounted_for(read):
    files = {"stops": stops("kg||3|5", "Crates||1|1"), "vans": "Van,Capacity (kg)\nA,9\n"}
    assert "'Crates' limits nothing" in said(read(files))
    files = {"stops": WEIGHED, "vans": "Van,Capacity (kg),Capacity (m3)\nA,900,8\n"}
    assert "'Capacity (m3)' limits nothing" in said(read(files))


@pytest.mark.parametrize(
    ("columns", "vans", "message"),
    [
        (["Weight||3|5", "Pallets||1|1"], "Capacity\nA,9", "'Weight' or 'Pallets', pass --column"),
        (["Weight||3|5", "Qty||1|1"], "Capacity\nA,9", "unclear what 'Capacity' limits"),
        (["Pallets||1|1"], "Payload\nA,9", "unclear what 'Payload' limits"),
        (["Weight||3|5"], "Room\nA,9", "if it is 'Room', pass --column capacity="),
        (["Weight||3|5"], "Payload\nA,9\nB,", "line 3: Payload is missing"),
        (["Note|||"], "Shift\nA,8:00-12:00\nB,", "line 3: this vehicle has no shift"),
        (["Note|||"], "Payload\nA,9", "no stop has a demand for 'Payload'"),
        (["Demand||3|5"], "Shift end\nA,17:00", "no vehicle has a capacity for 'Demand'"),
        (["kg||3|5", "Ice (kg)||1|1"], "Payload\nA,9", "'Ice .kg.' may take up room"),
        (["Weight (kg)||300|500"], "Payload\nA,1.2", "do not seem both to be in kg"),
        (["Weight (t)||0.3|0.5"], "Payload\nA,1200", "do not seem both to be in t"),
        (["Weight||0.3|0.5"], "Payload (kg)\nA,1200", "do not seem both to be in kg"),
        (["Weight||tbc|5"], "Payload\nA,9", "line 3: Weight: expected a number"),
        (["Qty||3|5", "Unit||boxes|pallets"], "Capacity\nA,9", "counts 'boxes' and 'pallets'"),
        (["Weight||3|-5"], "Payload\nA,9", "line 4: .* negative demands"),
        (["Weight||3|5"], "Payload\nA,9\nB,lots\nC,9", "line 3: Payload: expected a number"),
    ],
)
def test_unclear_loads_are_refused(read, columns, vans, message):
    with pytest.raises(InputError, match=message):
        read({"stops": stops(*columns), "vans": f"Van,{vans}\n"})


def test_the_user_names_columns_that_we_do_not_know(read):
    files = {
        "stops": stops("Bulk||3|5", "Ab||8:00|", "Spätestens||9:00|", "Halt (min)||4|"),
        "vans": "Van,Room,Los,Heim,Yard,Fee,Stück\nA,9,7:00,16:00,Quay,50,2\n",
    }
    column = {"demand": "Bulk", "opens": "Ab", "closes": "Spätestens", "service": "Halt"}
    column |= {"capacity": "Room", "shift_start": "Los", "shift_end": "Heim", "depot": "Yard"}
    column |= {"fixed_cost": "Fee", "count": "Stück"}
    problem = read(files, column=column, speed=40)
    fleet = problem.data.fleet
    vans = fleet.vehicles
    assert (fleet.demand[1, 0], windows(problem)[1], fleet.timing.service[1]) == (3, (480, 540), 4)
    assert (vans.capacity, vans.shift_start, vans.shift_end) == (9, 420, 960)
    assert (vans.start, vans.fixed_cost, vans.count) == (2, 50, 2)


def test_an_empty_demand_is_accounted_for(read):
    assert "'Demand' is empty, and so 0, on line 4" in said(read(stops("Demand||3|"), capacity=5))


def test_a_limit_on_stops_is_a_load(read):
    fleet = read({"stops": WEIGHED, "vans": "Van,Payload,Max stops\nA,900,1\nB,900,\n"}).data.fleet
    assert fleet.demand.tolist() == [[0, 0], [300, 1], [500, 1]]
    assert fleet.vehicles.capacity.tolist() == [[900, 1], [900, INF]]


@pytest.mark.parametrize(
    ("cell", "window"),
    [
        *((cell, (480, 720)) for cell in ["08:00-12:00", "8 – 12", "8am to noon", "0800-1200"]),
        *((cell, (510, 1020)) for cell in ["8:30-5pm", "8h30 - 17h", "8.30am-5 PM", "830-1700"]),
        ("1-5pm", (780, 1020)),
        ("from 8:00 to 9:00", (480, 540)),
        ("before 10:00", (0, 600)),
        ("after 2pm", (840, INF)),
        ("22:00-02:00", (1320, 1560)),
        ("06:00-00:00", (360, 1440)),
        *((cell, (0, INF)) for cell in ["", "any time", "24/7", "-"]),
    ],
)
def test_a_window_in_one_cell(read, cell, window):
    assert windows(read(stops(f"Time window||{cell}|9:00-17:00"), speed=40))[1] == window


@pytest.mark.parametrize(
    ("opens", "closes"),
    [
        (datetime.time(8, 30), datetime.time(18)),
        (datetime.timedelta(hours=8.5), datetime.timedelta(hours=18)),
        (datetime.datetime(2027, 3, 1, 8, 30), datetime.datetime(2027, 3, 1, 18)),
        ("1 Mar 2027 8:30", "6pm"),
        (8.5, 18),
        (830, 1800),
        (8.5 / 24, 0.75),
    ],
    ids=str,
)
def test_hours_as_a_workbook_or_a_frame_holds_them(tmp_path, opens, closes):
    titles = ["Name", "Lat", "Lon", "Opens", "Closes"]
    rows = [["Depot", 50, 8, None, None], ["Mill", 50.1, 8, opens, closes]]
    for source in (
        workbook(tmp_path / "a.xlsx", Stops=[titles, *rows]),
        pd.DataFrame(rows, columns=titles),
    ):
        problem = portfolio.read(source, speed=40)
        assert windows(problem) == [(0, INF), (510, 1080)]
        assert problem.data.fleet.timing.on_clock


def test_dates_count_from_the_first_midnight(read):
    problem = read(stops("Opens||01/03/2027 8:00|", "Closes||13/03/2027 9:00|02/03/2027"), speed=40)
    assert problem.data.fleet.timing.midnight == datetime.datetime(2027, 3, 1)
    assert windows(problem)[1:] == [(480, 12 * 1440 + 540), (0, 2 * 1440)]


@pytest.mark.parametrize(
    ("shift", "expected"),
    [("21:00-06:00", [(1500, 1620), (1320, 1800)]), ("00:30-12:00", [(60, 180), (0, 360)])],
)
def test_windows_fall_on_the_day_of_the_shift(read, shift, expected):
    files = {"stops": stops("Window||1:00-3:00|22:00-6:00"), "vans": f"Van,Shift\nA,{shift}\n"}
    assert windows(read(files, speed=40))[1:] == expected


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["Window||9:00-5:00|"], "line 3: .* before the start; write an afternoon"),
        (["Window||14:00-12:00|"], "line 3: .* before the start"),
        (["Window|||8-12, 14-18"], "line 4: .* second time window"),
        (["Window||10:00|"], "line 3: .* is no period"),
        (["Opens||8:00|", "Cut-off||9:00|"], "'Cut-off' holds times; pass --column"),
        (["Opens||8:00|", "Halt (min)||9|"], "'Halt .min.' holds times"),
        (["Opens||8:00|", "When||morning|PM"], "'When' holds times"),
        (["Opens||soon|"], "line 3: Opens: 'soon' is no time of day"),
        (["Opens||8.30|9", "Closes||12|17"], "could be times of day"),
        (["Opens (h)||8.30|9"], "could be 08:30 or 8.3 hours"),
        (["Opens||600|900", "Closes||1000|1200"], "could be times of day"),
        (["Closes||28800|61200"], "could be times of day"),
        (["Closes||9:00|", "Service||0.25|1"], "may not be in minutes"),
        (["Closes||9:00|", "Service||300|600"], "may not be in minutes"),
        (["Opens||8:00|", "Closes||2027-03-01|2027-03-02"], "repeat daily"),
        (["Closes||01/02/2027|01/03/2027"], "--date-order"),
    ],
)
def test_unclear_times_are_refused(read, columns, message):
    with pytest.raises(InputError, match=message):
        read(stops(*columns), speed=40)


def test_plain_numbers_need_no_unit_if_nothing_has_one(read):
    text = "CUST NO.,XCOORD.,YCOORD.,DEMAND,READY TIME,DUE DATE,SERVICE TIME\n"
    text += "0,0,0,0,0,900,0\n1,3,4,10,5,20,2\n2,6,8,10,0,800,2\n"
    problem = read(text, capacity=15, speed=1)
    timing = problem.data.fleet.timing
    assert (timing.unit, timing.on_clock, timing.service.tolist()) == (None, False, [0, 2, 2])
    assert (windows(problem)[1], minutes_to_the_mill(problem)) == ((5, 20), 5)


@pytest.mark.parametrize(
    ("legs", "options", "cost", "unit"),
    [
        ({"times": TIMES}, {}, 15, "min"),
        ({"hours": LEGS.format(0.25, 0.5)}, {}, 0.25, "h"),
        ({"times": LEGS.format("0:15", "0:30")}, {}, 15, "min"),
        ({"times": LEGS.format(900, 1800)}, {"time_unit": "s"}, 900, "s"),
        ({"legs": TIMES}, {"time_unit": "min"}, 15, "min"),
        ({"times": TIMES, "km": LEGS.format(12, 24)}, {}, 12, "km"),
        ({"distances": LEGS.format(12, 24), "seconds": LEGS.format(900, 1800)}, {}, 12, None),
        ({"distances": LEGS.format(12, 24)}, {"speed": 48}, 12, None),
        ({"metres": LEGS.format(12000, 24000)}, {"speed": 48}, 12000, "m"),
        ({"miles": LEGS.format(8, 16)}, {"speed": "32 mph"}, 8, "mi"),
        ({"legs": "from,to,km,min\nDepot,Mill,12,15\nQuay,Mill,12,15\n"}, {}, 12, "km"),
        (
            {"km": LEGS.format(12, 24), "legs": "from,to,min\nMill,Quay,9\nMill,Depot,15\n"},
            {},
            12,
            "km",
        ),
    ],
)
@pytest.mark.parametrize("table", [TIMED, named("Closes||12:00|17:00")], ids=["places", "names"])
def test_legs_give_the_cost_and_the_time(read, table, legs, options, cost, unit):
    if len(legs) == 2 and "legs" in legs and table is not TIMED:
        legs = {"km": legs["km"], "times": TIMES}
    problem = read({"stops": table, **legs}, **options)
    assert (problem.data.costs[0, 1], problem.data.fleet.cost_unit) == (cost, unit)
    assert minutes_to_the_mill(problem) == pytest.approx(15)


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({}, {}, "need travel times.* --speed 40"),
        ({"km": TIMES}, {}, "need travel times"),
        ({"legs": TIMES}, {}, "whether these legs are times or distances"),
        ({"times": LEGS.format(0.25, 0.5)}, {}, "as minutes they would mean 2668.7 km/h"),
        ({"times": LEGS.format(900, 1800)}, {}, "as minutes they would mean 0.7 km/h"),
        ({"stops": named("Closes||9:00|"), "times": LEGS.format(1, 2)}, {}, "to be hours"),
        ({"distances": LEGS.format(8, 16)}, {"speed": 40}, "do not seem to be in km"),
        ({"miles": TIMES}, {"speed": 40}, "--speed 40mph or 40km/h"),
        ({"times": TIMES}, {"speed": 40}, "--speed does not apply"),
        ({}, {"speed": "fast"}, "--speed takes a number"),
        ({"stops": WEIGHED}, {"speed": 40}, "--speed does not apply to a tour"),
    ],
)
def test_travel_times_are_never_guessed(read, files, options, message):
    with pytest.raises(InputError, match=message):
        read({"stops": TIMED, **files}, **options)


def test_a_tour_takes_the_distances_of_two_matrices_unless_one_is_picked(read):
    files = {"times": TIMES, "km": LEGS.format(12, 24)}
    assert read(files).data.costs[0, 1] == 12
    assert read(files, instance="times").data.costs[0, 1] == 15
    with pytest.raises(InputError, match="pick a sheet"):
        read({"monday_times": TIMES, "tuesday_times": TIMES})


@pytest.mark.parametrize(
    ("text", "options", "depot"),
    [
        ("name,x,y,demand\nHome Depot,0,0,1\nMain depot,1,1,\nB,2,2,1\n", {}, 1),
        ("name,x,y,demand\nHome Depot,0,0,1\nLeeds Warehouse,1,1,\nB,2,2,1\n", {}, 1),
        ("name,x,y,demand,type\nA,0,0,1,shop\nB,1,1,1,shop\nC,2,2,0,Depot\n", {}, 2),
        ("name,x,y,demand,depot\nA,0,0,1,no\nB,1,1,0,yes\nC,2,2,1,no\n", {}, 1),
        ("id,name,x,y,demand\n7,A,0,0,1\n8,B,1,1,1\n9,C,2,2,1\n", {"start": "c"}, 2),
        ("id,x,y,demand\n0,0,0,0\n1,1,1,2\n2,2,1,0\n", {}, 0),
        ("x,y,demand\n0,0,0\n1,1,1\n2,2,1\n", {}, 0),
    ],
)
def test_the_depot_is_found(read, text, options, depot):
    fleet = read(text, capacity=5, **options).data.fleet
    assert (fleet.depots.tolist(), fleet.demand.sum()) == ([depot], 2)


@pytest.mark.parametrize(
    ("names", "types"),
    [
        ("Yard|The Hub|Inn", "||"),
        ("Leeds depot|Base|Inn", "||"),
        ("Warehouse|Hub 1|Hub 2", "||"),
        ("Depot|Mill|Inn", "|Warehouse|Shop"),
        ("Yard|Mill|Inn", "Depot|Warehouse|Shop"),
    ],
)
def test_a_customer_that_sounds_like_a_depot_is_served(read, names, types):
    rows = ["x,y", "0,0", "1,1", "2,2"]
    fleet = read(stops(f"Name|{names}", f"Type|{types}", "Demand||3|4", rows=rows), capacity=9)
    assert fleet.data.fleet.depots.tolist() == [0]
    assert fleet.data.fleet.demand.ravel().tolist() == [0, 3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,x,y,demand\nA,0,0,1\nThe Hub,1,1,2\n", "'The Hub' has a demand, and so may be"),
        ("name,x,y\nOffice,0,0\nHome Depot,1,1\n", "'Office' and 'Home Depot' could each be"),
    ],
)
def test_a_doubtful_depot_is_asked_about(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, capacity=9)


def test_a_depots_own_demand_is_accounted_for(read):
    problem = read("name,x,y,demand\nA,0,0,1\nDepot,1,1,2\n", capacity=9)
    assert "no vehicle carries the demand of a depot: 'Depot'" in said(problem)


def test_one_message_asks_for_the_depot_and_the_speed(read):
    with pytest.raises(InputError, match=r"as the depot.* Also, .* travel times.* For a tour"):
        read(TIMED.replace("Depot", "Barn"))
    with pytest.raises(InputError, match="could each be the depot"):
        read("name,x,y\nDepot 1,0,0\nDepot 2,1,1\nB,2,2\n", capacity=5)


def test_vehicles_have_their_own_depots_counts_and_costs(read):
    vans = "Type,Count,Payload,Depot,End depot,Fixed cost,Colour\n"
    vans += "A,2,900,,,10,red\nB,0,unlimited,,,,\nC,,900,Quay,none,,\nD,1,900,quay,Depot,5,blue\n"
    fleet = read({"stops": WEIGHED, "fleet": vans}).data.fleet
    kinds = fleet.vehicles
    assert (list(kinds.names), kinds.count.tolist()) == (["A", "C", "D"], [2, 1, 1])
    assert (kinds.start.tolist(), kinds.end.tolist()) == ([0, 2, 2], [0, NO_DEPOT, 0])
    assert (kinds.fixed_cost.tolist(), kinds.extras) == (
        [10, 0, 5],
        {"Colour": ["red", "", "blue"]},
    )
    with pytest.raises(InputError, match="line 4: Depot: no stop is named 'Quai'"):
        read({"stops": WEIGHED, "fleet": vans.replace("Quay", "Quai")})


def test_depots_may_have_a_table_of_their_own(read):
    files = {
        "stops": "ID,Name,Lat,Lon,Weight\nC1,Mill,50.1,8,3\nC2,Quay,50.2,8,4\n",
        "depots": "Depot,Lat,Lon,Opens,Closes\nNorth,50.3,8,6:00,18:00\nSouth,50,8,,\n",
        "vans": "Van,Payload,Depot\nA,9,South\n",
    }
    problem = read(files, speed=40)
    fleet = problem.data.fleet
    assert list(problem.data.stops) == ["North", "South", "C1", "C2"]
    assert (fleet.depots.tolist(), fleet.vehicles.start) == ([0, 1], 1)
    assert (windows(problem)[0], fleet.demand.ravel().tolist()) == ((360, 1080), [0, 0, 3, 4])
    assert [table["rows"] for table in problem.account["tables"]] == [2, 1, 2]
    with pytest.raises(InputError, match=r"depots\.csv, line 2: Opens: 'dawn'"):
        read(files | {"depots": files["depots"].replace("6:00", "dawn")}, speed=40)
    with pytest.raises(InputError, match="must name every stop and depot"):
        read(files | {"times": "0,9,8,7\n9,0,6,5\n8,6,0,4\n7,5,4,0\n"})


@pytest.mark.parametrize(
    "rows", [[["Customer", "Pallets"], ["Mill", 3]], [["Setting", "Value"], ["Max hours", 8]]]
)
def test_limits_in_another_sheet_are_not_passed_over(tmp_path, rows):
    table = [["Name", "X", "Y"], ["Depot", 0, 0], ["Mill", 1, 1]]
    path = workbook(tmp_path / "a.xlsx", Stops=table, More=rows)
    with pytest.raises(InputError, match="limits in 'More' are not honoured"):
        portfolio.read(path, capacity=5)
    assert portfolio.read(path).data.fleet is None


def test_loading_at_the_depot_delays_the_shift(read):
    table = stops("Service (min)|30|5|5", "Opens|7:00||")
    vans = "Van,Shift start,Shift end\nA,6:00,12:00\nB,8:00,12:00\n"
    fleet = read({"stops": table, "vans": vans}, speed=40).data.fleet
    assert fleet.vehicles.shift_start.tolist() == [450, 510]


def test_orders_for_one_address_are_stops_of_their_own(read):
    table = "Order,Customer,Demand\n,Depot,\nK1,Mill,3\nK2,Quay,4\nK3,Mill,5\n"
    data = read({"orders": table, "times": TIMES}, capacity=6).data
    assert list(data.stops) == ["Depot", "Mill (1)", "Quay", "Mill (2)"]
    assert data.costs[1].tolist() == [15, 0, 15, 0]


@pytest.mark.parametrize(
    ("options", "count", "capacity", "end"),
    [
        ({"capacity": 600}, 3, [600], 0),
        ({"capacity": "0.6t", "vehicles": 2, "open": True}, 2, [600], NO_DEPOT),
        ({"capacity": "600,stops=1", "end": "Quay"}, 3, [600, 1], 2),
        ({"capacity": "weight=600, stops=1"}, 3, [600, 1], 0),
        ({"capacity": {"weight": 600, "stops": 1}}, 3, [600, 1], 0),
    ],
)
def test_options_state_a_fleet(read, options, count, capacity, end):
    kinds = read(stops("Weight (kg)||300|"), **options).data.fleet.vehicles
    assert (kinds.count, kinds.capacity[0].tolist(), kinds.end) == (count, capacity, end)


def test_windows_alone_are_for_one_vehicle(read):
    assert read(TIMED, speed=40).data.fleet.vehicles.count == 1
    assert read(TIMED, speed=40, vehicles=2).data.fleet.vehicles.count == 2
    assert read(WEIGHED, vehicles=1).data.fleet is None


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (WEIGHED, {"vehicles": 2}, "nothing limits a vehicle"),
        (WEIGHED, {"vehicles": 0}, "--vehicles takes a whole number"),
        (WEIGHED, {"capacity": "1,200"}, "--capacity takes a number"),
        (WEIGHED, {"capacity": "8m3"}, "no column gives the m3"),
        (stops("Demand||1|2"), {}, "no vehicle has a capacity for 'Demand'; pass --capacity"),
        ({"stops": WEIGHED, "vans": "Van,Payload\nA,900\n"}, {"vehicles": 2}, "does not apply"),
        ({"stops": WEIGHED, "vans": "Van,Payload\nA,900\n"}, {"capacity": 2}, "does not apply"),
    ],
)
def test_options_that_make_no_sense_are_refused(read, files, options, message):
    with pytest.raises(InputError, match=message):
        read(files, **options)


def test_a_capacity_counts_stops_that_have_no_demand(read, tmp_path):
    corners = [(0, 0), (0, 3), (4, 3), (4, 0)]
    sources = [portfolio.points(corners), write(tmp_path, "a.tsp", points_file(corners))]
    sources.append(pd.DataFrame(corners, ["Depot", "A", "B", "C"], ["x", "y"]))
    for source in sources:
        fleet = problem_of(source, {"vehicles": 2, "capacity": 3}).data.fleet
        assert (fleet.loads, fleet.demand.ravel().tolist()) == (["stops"], [0, 1, 1, 1])
        assert (fleet.vehicles.count, fleet.vehicles.capacity) == (2, 3)


@needs_shared
def test_options_replace_the_fleet_of_a_benchmark_file():
    file = min((SHARED / "instances/cvrp").glob("*.vrp*"), key=lambda path: path.stat().st_size)
    kinds = portfolio.read(file, vehicles=7, capacity=321).data.fleet.vehicles
    assert (kinds.count, kinds.capacity) == (7, 321)


@pytest.mark.parametrize(
    ("column", "what"),
    [
        ("Pickup ID||Quay|", "pickups paired with deliveries"),
        ("Type|Depot|Pickup|Delivery", "pickups paired with deliveries"),
        ("Drop off at||Quay|", "pickups paired with deliveries"),
        ("Deliver to||Quay|", "pickups paired with deliveries"),
        ("Days||Mon, Wed|Tuesday", "several days"),
        ("Visits per week||2|1", "repeated visits"),
        ("Opens 2||14:00|", "a second time window"),
        ("Required skills||crane|", "skills"),
        ("Driver||A|B", "vehicles assigned to stops"),
        ("Depot||North|South", "depots assigned to stops"),
        ("Priority||must be first|", "priorities that bind"),
        ("Delivery date||2027-03-01|2027-03-02", "several days"),
        ("Status||open|cancelled", "rows that are not to be planned"),
    ],
)
def test_what_we_do_not_honour_of_stops_is_refused_by_name(read, column, what):
    table = stops("Demand||1|1", column)
    title = column.partition("|")[0]
    with pytest.raises(InputError, match=f"'{title}' seems to state {what},"):
        read(table, capacity=5)
    assert title in read(table, capacity=5, ignore_columns=[title]).data.extras


@pytest.mark.parametrize(
    ("title", "what"),
    [
        ("Break (min)", "drivers' breaks"),
        ("Lunch start", "drivers' breaks"),
        ("Max distance (km)", "a maximum distance"),
        ("Battery (km)", "a maximum distance"),
        ("Max km", "a maximum distance"),
        ("Max driving hours", "a maximum duration"),
        ("Cost per km", "a cost per distance"),
        ("Cost (p/mile)", "a cost per distance"),
        ("Cost/km", "a cost per distance"),
        ("Max trips", "reloading"),
        ("Speed", "a speed per vehicle"),
        ("Skills", "skills"),
    ],
)
def test_what_we_do_not_honour_of_vehicles_is_refused_by_name(read, title, what):
    files = {"stops": WEIGHED, "vans": f"Van,Payload,{title}\nA,900,30\n"}
    with pytest.raises(InputError, match=f"seems to state {what}"):
        read(files)
    assert read(files, ignore_columns=[title]).data.fleet.vehicles.extras == {title: ["30"]}


@pytest.mark.parametrize(
    ("title", "cells", "message"),
    [
        ("Yard", ("Depot", "Quay"), "'Yard' names stops; pass --column \"depot=Yard"),
        ("Hire (£/day)", (50, 90), "may be what it costs to use a vehicle"),
        ("One way", ("yes", "no"), "may say which vehicles do not return"),
        ("Crane", ("yes", "no"), "'Needs crane' seems to state skills"),
    ],
)
def test_a_column_that_may_set_vehicles_apart_is_asked_about(read, title, cells, message):
    files = {"stops": stops("Weight||3|", "Needs crane||yes|")}
    files["vans"] = "Van,Payload,{}\nA,9,{}\nB,9,{}\n".format(title, *cells)
    with pytest.raises(InputError, match=message):
        read(files)
    assert title in read(files, ignore_columns=[title]).data.fleet.vehicles.extras


def test_numbers_may_name_a_vehicles_depots(read):
    table = "id,x,y,demand\n0,0,0,0\n1,1,1,0\n2,2,2,3\n"
    vans = "vehicle,capacity,start_node,end_node\nA,9,1,0\n"
    kinds = read({"stops": table, "vans": vans}).data.fleet.vehicles
    assert (kinds.start, kinds.end) == (1, 0)
    with pytest.raises(InputError, match=r'"depot=start_index.*"end_depot=end_index'):
        read({"stops": table, "vans": vans.replace("node", "index")})


@pytest.mark.parametrize(
    "columns",
    [
        ("Weight||3|5", "Service (min per pallet)||2|2"),
        ("Weight||3|5", "Unloading (min/pallet)||2|2"),
        ("Weight (kg/pallet)||3|5",),
    ],
)
def test_amounts_per_piece_are_not_taken_for_a_stops_total(read, columns):
    with pytest.raises(InputError, match="one piece"):
        read(stops("Pallets||1|2", *columns), capacity="900kg", speed=40)


def test_other_titles_give_costs_counts_and_open_routes(read):
    vans = "Type,Payload,Vehicle cost,Max vehicles,Must return\nA,900,50,2,no\n"
    kinds = read({"stops": WEIGHED, "vans": vans}).data.fleet.vehicles
    assert (kinds.fixed_cost, kinds.count, kinds.end) == (50, 2, NO_DEPOT)


def test_stops_and_drivers_are_not_taken_for_vehicles(read):
    files = {"list": named("Driver|A|B|A", "Weight||3|5"), "times": TIMES}
    for mill in "Van Dyke", "Car park":
        renamed = {name: text.replace("Mill", mill) for name, text in files.items()}
        assert read(renamed).data.extras["Weight"] == ["", "3", "5"]


def test_hours_may_be_four_digits(read):
    assert windows(read(stops("Opening hours||800-1200|"), speed=40))[1] == (480, 720)


def test_a_sheet_of_breaks_is_refused_by_name(read):
    files = {"stops": WEIGHED, "vans": "Van,Payload\nA,900\n", "breaks": "Van,Start\nA,12:00\n"}
    with pytest.raises(InputError, match="'breaks' seems to be a part"):
        read(files)


def test_a_column_may_give_each_rows_unit(read):
    table = stops("Weight||0.3|500", "Unit||t|kg", "Service||0.5|10", "Time unit||h|min")
    files = {"stops": table, "vans": "Van,Capacity,UoM,Shift\nA,0.9,t,8:00-12:00\n"}
    fleet = read(files, speed=40).data.fleet
    assert (fleet.demand.ravel() / fleet.vehicles.capacity[0] * 900).tolist() == pytest.approx(
        [0, 300, 500]
    )
    assert fleet.timing.service.tolist() == [0, 30, 10]


def test_jobs_with_latitudes_are_no_schedule(read):
    table = stops("Weight||3|5", "Duration||10|20", "Ready||8:00|", "Due||9:00|")
    assert windows(read(table.replace("name", "Job"), speed=40))[1] == (480, 540)


def test_loads_and_windows_may_be_numbered(read):
    table = stops("demand1||3|5", "demand2||1|2", "TimeWindowEnd1||9:00|", "TimeWindowEnd2|||")
    problem = read({"stops": table, "vans": "Van,capacity2,capacity1\nA,4,9\n"}, speed=40)
    assert problem.data.fleet.vehicles.capacity.tolist() == [[9, 4]]
    assert windows(problem)[1] == (0, 540)


@pytest.mark.parametrize(
    ("vans", "counts"),
    [
        ("Type,Number,Payload\nVan,3,900\nTruck,1,2000\n", [3, 1]),
        ("Type,No.,Payload\nVan,3,900\nTruck,1,2000\n", [3, 1]),
        ("No.,Type,Payload\n1,Van,900\n2,Truck,2000\n", [1, 1]),
        ("Van,No. of vans,Payload,MOT due\nA,2,900,2027-05-01\n", [2]),
        ("Van,Active,Payload\nA,FALSE,900\nB,TRUE,900\n", [1]),
    ],
)
def test_vehicles_are_counted(read, vans, counts):
    assert read({"stops": WEIGHED, "vans": vans}).data.fleet.vehicles.count.tolist() == counts


@pytest.mark.parametrize(
    ("legs", "minutes"),
    [
        ({"times": LEGS.format(4, 7)}, 4),
        ({"legs": "from,to,time,distance\nDepot,Mill,1.5,1\nMill,Quay,3,2\n"}, 1.5),
    ],
)
def test_short_legs_are_minutes_if_hours_do_not_fit(read, legs, minutes):
    problem = read({"stops": named("Window|8:00-18:00|9:00-12:00|"), **legs})
    assert minutes_to_the_mill(problem) == minutes


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("Order status||Open|Cancelled", "not to be planned"),
        ("Cancelled|||yes", "not to be planned"),
        ("Deliver today||Y|N", "not to be planned"),
        ("Include||x|", "not to be planned"),
        ("Del/Col||Del|Col", "pickups paired with deliveries"),
        ("Ship date||2027-03-01|2027-03-02", "several days"),
        ("Closed for lunch||12:00-13:00|", "a second time window"),
        ("Turnaround||5|10", "holds times"),
        ("Service (min)||0:05|0:15", "line 3: .* would be seconds"),
        ("Churns||1|2", "title it 'Max Churns'"),
    ],
)
def test_a_column_of_the_stops_that_matters_is_not_passed_over(read, column, message):
    table = stops("Weight (kg)||300|500", "Closes||12:00|", column)
    with pytest.raises(InputError, match=message):
        read({"stops": table, "vans": "Van,Payload,Churns\nA,900,4\n"}, speed=40)


@pytest.mark.parametrize(
    ("vans", "message"),
    [
        ("Van,Payload,Available\nA,900,x\nB,900,\n", "line 3: Available is empty"),
        ("Van,Payload,Vehicle status\nA,900,OK\nB,900,VOR\n", "not to be planned"),
        ("Van,Payload,In workshop\nA,900,\nB,900,x\n", "not to be planned"),
        ("Van,Payload,Shift\nA,900,7:00-15:00\nB,900,0:00-0:00\n", "line 3: .* a day off"),
        ("Van,Payload,Hours\nA,900,8\n", "a maximum duration"),
        ("Van,Payload (kg)\nA,1.200\nB,900\n", "line 2: .* is 1.200, beside 900"),
        ("Van,A,B\nPayload,900,700\n", "line 2: 'Payload' begins a row"),
        ("Van,Payload,End point\nA,900,Mill\n", "no vehicle would carry its demand"),
    ],
)
def test_vehicles_that_could_be_misread_are_refused(read, vans, message):
    with pytest.raises(InputError, match=message):
        read({"stops": WEIGHED, "vans": vans}, speed=40)


def test_a_weight_per_piece_is_not_offered_as_the_demand(read):
    with pytest.raises(InputError, match="add a column with each stop's total"):
        read(stops("Unit weight (kg)||3|5", "Qty||10|20"), capacity="900kg")


@pytest.mark.parametrize("name", ["", "Fleet capacity"])
def test_a_row_of_totals_is_no_vehicle(read, name):
    vans = f"Van,Payload,Daily rate\nA,900,£80\nB,700,£0\n{name},1600,\n"
    vehicles = read({"stops": WEIGHED, "vans": vans}).data.fleet.vehicles
    assert (list(vehicles.names), vehicles.fixed_cost.tolist()) == (["A", "B"], [80, 0])


@pytest.mark.parametrize("titles", ["Start,End", "Starts from,Finish at"])
def test_a_start_that_names_a_stop_is_a_depot(read, titles):
    files = {"stops": stops("Weight||3|"), "vans": f"Van,Payload,{titles}\nA,9,Quay,Depot\n"}
    vehicles = read(files).data.fleet.vehicles
    assert (vehicles.start.tolist(), vehicles.end.tolist()) == ([2], [0])


def test_a_fleet_is_not_named_after_its_legs(read, tmp_path):
    assert read({"minutes": TIMES, "stops": TIMED}).name == tmp_path.name
    assert read({"minutes": TIMES, "monday": TIMED}).name == "monday"


def test_weights_may_have_exponents(read):
    problem = read(stops("Weight (kg)||7.7E+01|2.8E+01"), capacity=100)
    assert problem.data.fleet.demand.ravel().tolist() == [0, 77, 28]


def test_loads_pair_though_their_titles_differ(read):
    table = stops("Volume||3|5", "Plts||1|2")
    fleet = read({"stops": table, "vans": "Van,Cargo volume,Max pallets\nA,9,4\n"}).data.fleet
    assert fleet.vehicles.capacity.tolist() == [[9, 4]]


STOP_SAMPLES = [
    stops("Weight (kg)||300|0.5 t", "Service|0|5|10", "Window|6-18|8am-noon|22:00-02:00"),
    stops("Demand|0|3|4", "Opens||2027-03-01 8:00|", "Closes||2027-03-01 9:00|17:00"),
    named("Type|Depot||", "Weight||3|5", "Ready|0|10|20", "Due|900|50|70"),
    stops("Weight||3|", "Deliver to||Mill|Quay", "Needs crane||no|x", "Days||Mon|Mon"),
]
VAN_SAMPLES = [
    "Van,Payload (kg),Shift start,Shift end,Count\nA,900,7:00,17:00,2\nB,1.2 t,22:00,6:00,\n",
    "Van,Capacity,Depot,End depot,Returns,Fixed cost,Max stops\nA,900,Depot,Quay,yes,10,5\n",
    "Van,Payload,Crane,Start no,One way\nA,900,yes,7,no\nB,900,yes,8,\n",
]
LEG_SAMPLES = [TIMES, "from,to,km,time\nDepot,Mill,12,15\nQuay,Mill,12,15\n"]


@pytest.mark.slow
@settings(max_examples=120)
@given(st.data())
def test_damaged_tables_are_read_or_refused_in_one_line(read, data):
    samples = {"stops": STOP_SAMPLES, "vans": VAN_SAMPLES, "times": LEG_SAMPLES}
    faulty = data.draw(st.sampled_from(list(samples)))
    files = {
        name: data.draw(damaged(texts) if name == faulty else st.sampled_from(texts))
        for name, texts in samples.items()
    }
    try:
        problem = read(files)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert problem.description
