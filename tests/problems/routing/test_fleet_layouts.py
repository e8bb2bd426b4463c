"""The benchmark layouts for vehicles: VRPLIB, Solomon's, and a matrix with windows."""

import numpy as np
import pytest
from hypothesis import given, settings
from support import SHARED, damaged, needs_shared, shared_rows, write

import portfolio
from portfolio.problems.routing.fleet.data import NO_DEPOT

VRPLIB = """NAME : t
TYPE : CVRP
DIMENSION : 3
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 10
NODE_COORD_SECTION
1 0 0
2 3 4
3 2 2
DEMAND_SECTION
1 0
3 7
2 6
DEPOT_SECTION
1
-1
EOF
"""
WINDOWS = "TIME_WINDOW_SECTION\n1 0 100\n3 30 40\n2 10 20\n"
SOLOMON = """T1

VEHICLE
NUMBER     CAPACITY
  2         10

CUSTOMER
CUST NO.  XCOORD.   YCOORD.    DEMAND   READY TIME  DUE DATE   SERVICE   TIME

    0      0   0   0    0   100    0
    1      3   4   6   10    20   15
    2      2   2   7   30    40   15
"""
TSPTW = "3\n0 0 0\n15 10 12.5\n13 12 10\n0 100\n10 20\n30 40\n# Sum of service times: 20\n"
LI_AND_LIM = "2 10 1\n0 0 0 0 0 99 0 0 0\n1 3 4 -5 0 50 9 2 0\n2 2 2 5 0 50 9 0 1\n"


def read(tmp_path, text, **options):
    return portfolio.read(write(tmp_path, "t.txt", text), **options).data


def vrplib(keys="", sections=""):
    text = VRPLIB.replace("NODE_COORD", f"{keys}NODE_COORD")
    return text.replace("\nDEPOT_SECTION", f"\n{sections}DEPOT_SECTION")


def stated(data):
    """Return all that an instance states, as plain values."""
    fleet = data.fleet
    vehicles = fleet.vehicles
    arrays = [data.matrix(), fleet.demand, vehicles.count, vehicles.capacity, vehicles.end]
    if fleet.timing:
        arrays += [fleet.timing.opens, fleet.timing.closes, fleet.timing.service]
    return [array.tolist() for array in arrays]


def test_vrplib_rounds_legs_and_has_a_vehicle_for_each_customer(tmp_path):
    legs = [[0, 5, 3], [5, 0, 2], [3, 2, 0]]
    assert stated(read(tmp_path, VRPLIB)) == [legs, [[0], [6], [7]], [2], [[10]], [0]]


def test_solomon_cuts_legs_down_to_tenths(tmp_path):
    legs = [[0, 5, 2.8], [5, 0, 2.2], [2.8, 2.2, 0]]
    fleet = [[[0], [6], [7]], [2], [[10]], [0]]
    times = [[0, 10, 30], [100, 20, 40], [0, 15, 15]]
    assert stated(read(tmp_path, SOLOMON)) == [legs, *fleet, *times]


@pytest.mark.parametrize(
    ("keys", "sections"),
    [("SERVICE_TIME : 15\n", ""), ("", "SERVICE_TIME_SECTION\n2 15\n1 0\n3 15\n")],
)
def test_an_instance_with_windows_is_the_same_in_both_layouts(tmp_path, keys, sections):
    text = vrplib(f"VEHICLES : 2\n{keys}", WINDOWS + sections)
    assert stated(read(tmp_path, text)) == stated(read(tmp_path, SOLOMON))


def test_tsptw_keeps_the_depots_row_and_ignores_the_diagonal(tmp_path):
    legs = [[0, 0, 0], [15, 0, 12.5], [13, 12, 0]]
    times = [[0, 10, 30], [100, 20, 40], [0, 0, 0]]
    assert stated(read(tmp_path, TSPTW)) == [legs, [[], [], []], [1], [[]], [0], *times]


def test_listed_weights_give_the_cost_and_coordinates_the_map(tmp_path):
    weights = "EDGE_WEIGHT_FORMAT : FULL_MATRIX\nEDGE_WEIGHT_SECTION\n9 1 2\n3 9 4\n5 6 9\n"
    data = read(tmp_path, vrplib(weights).replace("EUC_2D", "EXPLICIT"))
    assert data.matrix().tolist() == [[0, 1, 2], [3, 0, 4], [5, 6, 0]]
    assert data.points[1].tolist() == [3, 4]


def test_exact_legs_are_not_rounded(tmp_path):
    assert read(tmp_path, VRPLIB.replace("EUC", "EXACT")).matrix()[0, 2] == 8**0.5


def two_depots(keys="", sections=""):
    return vrplib(keys, sections).replace("3 7\n", "3 0\n").replace("1\n-1", "1\n3\n-1")


def test_each_depot_of_an_unlimited_fleet_has_vehicles(tmp_path):
    assert read(tmp_path, two_depots()).fleet.vehicles.start.tolist() == [0, 2]


def test_listed_vehicles_that_are_alike_become_one_kind(tmp_path):
    sections = (
        "CAPACITY_SECTION\n1 9\n2 8\n3 9\nVEHICLES_DEPOT_SECTION\n1 3\n2 1\n3 3\n"
        "VEHICLES_FIXED_COST_SECTION\n2 50\n1 70\n3 70\n"
    )
    text = two_depots("VEHICLES : 3\n", sections).replace("CAPACITY : 10\n", "")
    vehicles = read(tmp_path, text).fleet.vehicles
    assert vehicles.count.tolist() == [2, 1]
    assert vehicles.start.tolist() == [2, 0]
    assert vehicles.capacity.tolist() == [[9], [8]]
    assert vehicles.fixed_cost.tolist() == [70, 50]


def test_routes_are_open_by_type_or_by_option(tmp_path):
    instances = [read(tmp_path, text, open=True) for text in (VRPLIB, SOLOMON, TSPTW)]
    instances.append(read(tmp_path, VRPLIB.replace("CVRP", "OVRP")))
    assert [data.fleet.vehicles.end.tolist() for data in instances] == [[NO_DEPOT]] * 4


@pytest.mark.parametrize("text", [VRPLIB, SOLOMON, TSPTW], ids=["vrplib", "solomon", "tsptw"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    clean = stated(read(tmp_path, text))
    rows = [line.split() for line in text.split("\n")]
    for changed in [
        text.lower(),
        text.rstrip(),
        text.replace("\n", " \r\n\r\n"),
        "Tuesday's round\n\n" + text,
        *("\n".join(map(separator.join, rows)) for separator in ("\t", ";", ",")),
    ]:
        assert stated(read(tmp_path, changed)) == clean


LONG = SOLOMON + "".join(f"{stop} 1 1 1 0 90 15\n" for stop in range(3, 12))
REFUSED = [
    (vrplib("DISTANCE : 50\n"), "line 6: DISTANCE states limits on the length of a route"),
    (vrplib("VEHICLES_MAX_DURATION : 5\n"), "line 6: .* limits on the duration"),
    ("MAX_STOPS : 5\n" + VRPLIB, "line 1: MAX_STOPS is not supported"),
    (vrplib("", "BACKHAUL_SECTION\n2 -1\n"), "line 14: BACKHAUL_SECTION states backhauls"),
    (vrplib("", "PICKUP_AND_DELIVERY_SECTION\n"), "line 14: .* pickups and deliveries"),
    (vrplib("", "PRIZE_SECTION\n1 0\n"), "line 14: .* prizes"),
    (vrplib("", "RELEASE_TIME_SECTION\n1 0\n"), "line 14: .* release times"),
    (vrplib("", "MUTUALLY_EXCLUSIVE_GROUP_SECTION\n1 2 3\n"), "line 14: .* groups"),
    (VRPLIB.replace("CVRP", "VRPB"), "line 2: TYPE VRPB states backhauls"),
    (VRPLIB.replace("CVRP", "CCVRP"), "line 2: TYPE 'CCVRP' is not supported"),
    (VRPLIB.replace("CVRP", "VRPTW"), "TIME_WINDOW_SECTION is missing"),
    (VRPLIB.replace("3 7", "3 -7"), "line 12: the demand must be from 0 to 1e15, not -7"),
    (VRPLIB.replace("3 7", "4 7"), "line 12: there is no stop 4"),
    (VRPLIB.replace("3 7", "2 7"), "line 13: stop 2 is listed twice"),
    (VRPLIB.replace("3 7\n", ""), "line 12: DIMENSION is 3, but DEMAND_SECTION lists 2"),
    (VRPLIB.replace("1\n-1", "2\n-1"), "line 13: the demand of a depot must be 0, not 6"),
    (VRPLIB.replace(": 10", ": 10 20"), "line 5: the line goes on"),
    (VRPLIB.replace(": 3", ": 100001"), "line 3: DIMENSION must be .* to 100000"),
    (two_depots("VEHICLES : 2\n"), "line 15: with several depots and a limited fleet"),
    (vrplib("VEHICLES : 1\n", "VEHICLES_DEPOT_SECTION\n1 2\n"), "at 2, which is no depot"),
    (SOLOMON.replace("30    40", "50    40"), "line 12: the due time 40 is before"),
    (SOLOMON.replace("40   15", "40"), "line 12: expected 7 values"),
    (SOLOMON.replace("  2         10", "0 10"), "line 5: the number of vehicles must be"),
    (SOLOMON.replace("0   0   0", "0   0   4"), "line 10: the first stop is the depot"),
    (SOLOMON.replace("READY TIME  DUE DATE", "DUE DATE READY TIME"), "line 8: the captions must"),
    (LONG[:-2], "line 21: the file seems cut off"),
    (LI_AND_LIM, "line 1: pickups paired with deliveries"),
    (TSPTW.replace("30 40\n", ""), "line 6: 3 stops need .* 15 numbers; found 13"),
    (TSPTW[:15], "line 3: 3 stops need .* 15 numbers; found 6"),
    (TSPTW.replace("13 12", "13 -12"), "line 4: a time must be from 0"),
    (TSPTW.replace("10 20", "20 10"), "line 6: the due time 10 is before"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=range(len(REFUSED)))
def test_bad_input_is_refused_with_its_place_and_cause(tmp_path, text, message):
    with pytest.raises(portfolio.InputError, match=f"t.txt.*{message}"):
        read(tmp_path, text)


def test_a_vrplib_file_that_is_cut_anywhere_is_refused(tmp_path):
    text = vrplib("", WINDOWS)
    for length in range(1, text.index("-1") + 2, 2):
        with pytest.raises(portfolio.InputError):
            read(tmp_path, text[:length])


@pytest.mark.slow
@settings(max_examples=400)
@given(damaged([VRPLIB, two_depots("SERVICE_TIME : 1\n", WINDOWS), SOLOMON, TSPTW]))
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path, content):
    try:
        data = read(tmp_path, content)
    except portfolio.InputError as error:
        assert "t.txt" in str(error) and "\n" not in str(error)
    else:
        if getattr(data, "fleet", None):
            assert (data.matrix() >= 0).all()
            assert np.isfinite(data.fleet.demand).all()


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("folder", ["cvrp", "vrptw", "tsptw"])
def test_public_instances_are_recognised(folder):
    for row in shared_rows(f"instances/{folder}/best-known.csv"):
        data = portfolio.read(SHARED / "instances" / folder / row["file"]).data
        assert (data.fleet.timing is None) == (folder == "cvrp")
        # The list misstates the size of one matrix, whose name has it right.
        size = 80 if row["name"] == "n80w100.003.txt" else int(row["size"])
        assert len(data.fleet.customers) == size
