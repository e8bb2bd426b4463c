"""Orders, hours and drivers on sheets of their own, and vehicles with their own coordinates."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import damaged, workbook, write

import portfolio
from portfolio import InputError
from portfolio.core.account import account_lines
from portfolio.problems.reading import is_one_instance

CUSTOMERS = "ID,Name,X,Y\nD,Depot,0,0\nC1,Mill,3,4\nC2,Quay,6,8\nC3,Inn,0,5\n"
ORDERS = "Order,Customer,Weight (kg)\nK1,Inn,30\nK2,Mill,20\nK3,Inn,10\n"
HOURS = "Customer ID,Opens,Closes\nC3,9:00,10:00\nC2,8:00,9:00\n"
VANS = "Van,Payload (kg)\nA,50\nB,40\n"
TIMES = "Minutes,D,C1,C2,C3\nD,0,1,2,3\nC1,1,0,4,5\nC2,2,4,0,6\nC3,3,5,6,0\n"


@pytest.fixture
def read(tmp_path):
    def read(files, **options):
        paths = [write(tmp_path, f"{name}.csv", text) for name, text in files.items()]
        return portfolio.read(paths, **options)

    return read


def test_each_order_is_a_stop_and_customers_without_one_are_not_visited(read, tmp_path):
    files = {"orders": ORDERS, "hours": HOURS, "customers": CUSTOMERS, "vans": VANS}
    problem = read(files, speed=30)
    data = problem.data
    assert list(data.stops) == ["D", "C1", "C3 (1)", "C3 (2)"]
    assert data.fleet.demand.ravel().tolist() == [0, 20, 30, 10]
    assert data.fleet.timing.closes.tolist() == [math.inf, math.inf, 600, 600]
    assert data.extras["Order"] == ["", "K2", "K1", "K3"]
    assert "no order" in "".join(account_lines(problem.account))
    assert is_one_instance(tmp_path)


@pytest.mark.parametrize("customers", [CUSTOMERS, "ID,Name\nD,Depot\nC1,Mill\nC2,Quay\nC3,Inn\n"])
def test_the_legs_may_have_customers_without_orders(read, customers):
    data = read({"orders": ORDERS, "customers": customers, "times": TIMES}, capacity=50).data
    assert data.costs[2].tolist() == [3, 5, 0, 0]
    assert data.fleet.demand.ravel().tolist() == [0, 20, 30, 10]


def test_the_number_of_an_order_is_not_taken_for_that_of_a_customer(tmp_path):
    path = workbook(
        tmp_path / "day.xlsx",
        Orders=[
            ["ID", "Customer", "Weight", "Duration", "Due"],
            [1, 2, 7, 5, 90],
            [2, 2, 8, 5, 80],
        ],
        Customers=[["ID", "X", "Y"], [0, 0, 0], [1, 1, 1], [2, 2, 2]],
    )
    data = portfolio.read(path, capacity=10, speed=1).data
    assert list(data.stops) == ["0", "2 (1)", "2 (2)"]
    assert data.fleet.timing.closes.tolist() == [math.inf, 90, 80]


def test_hours_apart_are_for_one_vehicle(read):
    fleet = read({"customers": CUSTOMERS, "opening hours": HOURS, "times": TIMES}).data.fleet
    assert (fleet.vehicles.count, fleet.timing.opens.tolist()) == (1, [0, 0, 480, 540])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"orders": ORDERS.replace("Mill", "Mil")}, "orders.csv, line 3: .* no row for 'Mil'"),
        ({"orders": ORDERS.replace("20", "lots")}, "orders.csv, line 3: Weight"),
        ({"hours": HOURS + "C3,14:00,15:00\n"}, "hours.csv, line 4: .* second time window"),
        ({"hours": HOURS.replace("10:00", "soon")}, "hours.csv, line 2: Closes"),
        ({"hours": HOURS, "orders": "Customer,kg,Due\nInn,3,9:30\n"}, "keep one of them"),
        ({"orders": "Customer,kg,Pickup\nInn,3,Mill\n"}, "pickups paired with deliveries"),
        ({"trips": "Pickup,Delivery,kg\nInn,Mill,3\n"}, "pickups paired with deliveries"),
        ({"orders": "Customer,kg,Status\nInn,3,Cancelled\n"}, "'Status' in 'orders' seems"),
        ({"customers": CUSTOMERS.replace("Depot", "Yard")}, "no stop is named as the depot"),
        (
            {"customers": "Name,X,Y,Crates\nDepot,0,0,\nMill,1,1,2\nQuay,2,2,3\nInn,0,5,1\n"},
            "line 4: .* but no order",
        ),
        ({"staff": "Driver,Lunch\nAnn,12:00-12:30\n"}, "limits in 'staff' are not honoured"),
        ({"deliveries": ORDERS}, "list orders; set one aside"),
        (
            {"old orders": ORDERS},
            "limits in 'old orders' are not honoured.* name the sheet 'Orders'",
        ),
        ({"km": "0,1,2,3\n1,0,4,5\n2,4,0,6\n3,5,6,0\n"}, "must name every stop"),
    ],
)
def test_what_cannot_be_joined_is_refused(read, files, message):
    with pytest.raises(InputError, match=message):
        read({"customers": CUSTOMERS, "orders": ORDERS, "vans": VANS} | files, speed=30)


@pytest.mark.parametrize("name", ["Orders 5 Jan", "orders_2027-01-05", "Order lines"])
def test_the_orders_may_have_a_date_and_any_title_for_their_stops(read, name):
    orders = ORDERS.replace("Customer", "Ship to") + "K4,Quay,5\n"
    customers = CUSTOMERS.replace("Depot", "Yard")
    data = read({name: orders, "customers": customers, "vans": VANS}).data
    assert data.fleet.demand.ravel().tolist() == [0, 20, 5, 30, 10]


def test_orders_under_another_name_are_not_passed_over(read):
    files = {"customers": CUSTOMERS, "tuesday": ORDERS, "times": TIMES, "vans": VANS}
    with pytest.raises(InputError, match="name the sheet 'Orders'"):
        read(files)


def test_a_tour_does_not_pass_over_orders(tmp_path):
    customers = [line.split(",") for line in CUSTOMERS.splitlines()]
    path = workbook(
        tmp_path / "day.xlsx", Customers=customers, Orders=[["No", "Name"], ["K", "Inn"]]
    )
    with pytest.raises(InputError, match="orders, but there are no vehicles"):
        portfolio.read(path)
    assert portfolio.read(path, ignore_sheets="Orders").data.size == 4


def test_the_workbooks_of_two_days_are_two_instances(tmp_path):
    texts = {"Stops": CUSTOMERS, "Times": TIMES, "Vans": "Van,Max stops\nA,5\n"}
    sheets = {name: [line.split(",") for line in text.splitlines()] for name, text in texts.items()}
    for day in "monday", "tuesday":
        workbook(tmp_path / f"{day}.xlsx", **sheets)
    assert not is_one_instance(tmp_path)
    with pytest.raises(InputError, match=r"each state a problem; .* use batch"):
        portfolio.read(tmp_path)


def test_a_hub_that_has_orders_is_a_customer(read):
    customers = "Name,X,Y\nYard,0,0\nThe Hub,1,1\nInn,2,2\n"
    orders = "Customer,Demand\nThe Hub,3\nInn,4\n"
    fleet = read({"customers": customers, "orders": orders}, capacity=9).data.fleet
    assert (fleet.depots.tolist(), fleet.demand.ravel().tolist()) == ([0], [0, 3, 4])


def test_the_orders_may_list_the_depot(read):
    data = read({"customers": CUSTOMERS, "demands": ORDERS + ",Depot,0\n", "vans": VANS}).data
    assert list(data.stops) == ["D", "C1", "C3 (1)", "C3 (2)"]


@pytest.mark.parametrize(
    "drivers",
    [
        "Driver,Van,Shift\nAnn,B,7:00-12:00\nBo,A,8:00-16:00\n",
        "Driver,Van,Start,Finish\nAnn,B,7:00,12:00\nBo,A,8:00,16:00\n",
    ],
)
def test_drivers_give_their_vehicles_shifts(read, drivers):
    files = {"customers": CUSTOMERS, "orders": ORDERS, "vans": VANS, "drivers": drivers}
    vans = read(files, speed=30).data.fleet.vehicles
    assert (list(vans.names), vans.shift_end.tolist()) == (["A", "B"], [960, 720])
    assert vans.extras == {"Driver": ["Bo", "Ann"]}


@pytest.mark.parametrize("separator", ",;")
def test_a_vehicles_coordinates_are_its_depot(read, separator):
    stops = "Name,Lat,Lon,Load\nDepot,50,8,\nMill,50.1,8,3\nQuay,50.2,8,4\n"
    vans = "Van,Capacity,Start address,Start lat,Start lng,End lat,End lng\n"
    vans += "A,9,Yard,50,8,,\nB,9,Home,50.125,8,50,8\n"
    files = {"stops": stops, "vans": vans}
    if separator == ";":
        files = {name: text.replace(",", ";").replace(".", ",") for name, text in files.items()}
    data = read(files).data
    assert list(data.stops) == ["start of B", "Depot", "Mill", "Quay"]
    assert data.points[:, 0].tolist() == [50.125, 50, 50.1, 50.2]
    assert (data.fleet.vehicles.start.tolist(), data.fleet.vehicles.end.tolist()) == (
        [1, 0],
        [1, 1],
    )


def test_beside_legs_a_vehicles_coordinates_are_refused(read):
    vans = "Van,Payload (kg),Start x,Start y\nA,50,9,9\n"
    with pytest.raises(InputError, match="a start that is no row of the stops"):
        read({"customers": CUSTOMERS, "orders": ORDERS, "vans": vans, "times": TIMES})


SAMPLES = {
    "customers": [CUSTOMERS],
    "orders": [ORDERS, "ID,Customer,Weight,Unit,Service\n1,C1,0.02,t,5\n2,C3,9,kg,10\n"],
    "hours": [HOURS, "Name,Opening hours\nInn,9-17\nMill,\nDepot,6:00-18:00\n"],
    "vans": [VANS, "Van,Payload (kg),Start x,Start y,End x,End y\nA,50,1,1,0,0\nB,40,,,,\n"],
    "drivers": ["Driver,Van,Shift\nAnn,B,7:00-12:00\nBo,A,8:00-16:00\n"],
    "depots": ["Name,X,Y\nNorth,0,9\n"],
}


@pytest.mark.slow
@settings(max_examples=80)
@given(st.data())
def test_damaged_sheets_are_joined_or_refused_in_one_line(read, data):
    faulty = data.draw(st.sampled_from(list(SAMPLES)))
    files = {
        name: data.draw(damaged(texts) if name == faulty else st.sampled_from(texts))
        for name, texts in SAMPLES.items()
        if name != "depots" or faulty == name
    }
    try:
        problem = read(files, speed=30)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert problem.description
