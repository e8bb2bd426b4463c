"""The workbook, the overview, the report and the GeoJSON of a fleet's plan."""

import io
import json
import re
from datetime import datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from problems.routing import fleet_oracle
from scipy.spatial.distance import cdist, pdist

from portfolio.io.text import read_text
from portfolio.problems.routing.building import from_coordinates, from_matrix
from portfolio.problems.routing.data import Coordinates
from portfolio.problems.routing.flat_map import flat_map
from portfolio.problems.routing.fleet.building import make_timing, make_vehicles, with_fleet
from portfolio.problems.routing.fleet.data import NO_DEPOT
from portfolio.problems.routing.fleet.handout.day import Day
from portfolio.problems.routing.fleet.handout.dispatch import Dispatch
from portfolio.problems.routing.fleet.handout.route_layout import DISC, RouteLayout
from portfolio.problems.routing.fleet.problem import FleetProblem
from portfolio.problems.routing.fleet.solution import Route, solution_of
from portfolio.problems.routing.fleet.timetable import timetables
from portfolio.problems.routing.metrics import PLANE, SPHERE
from portfolio.reports.figures import rendered
from portfolio.reports.page import Section, render_page

STOPS = ["Yard", "007", "=1+1", "<b>$C$", "Far"]
PLACES = [[60, 10], [60.1, 10], [60.1, 10.2], [59.9, 10], [61, 11]]
MONDAY = datetime(2027, 1, 11)


def at(hours, minutes=0):
    return timedelta(hours=hours, minutes=minutes)


def planned(data, routes):
    """Return a problem and a solution of it, which is checked. Routes are listed by kind."""
    solution = solution_of(Route(kind, np.array(stops, int)) for kind, stops in routes)
    problem = FleetProblem(data)
    problem.cost(solution)
    return problem, solution


def morning(names=("Van", "Bike", "Spare"), end=0, midnight=None, routes=None, places=PLACES):
    """Every leg takes 10 minutes, and every stop 5. Far weighs more than any vehicle carries.

    The van must be at 007 by 8:10, and then waits from 8:25 until its next stop opens at 9.
    """
    data = from_matrix(
        "morning",
        STOPS,
        np.full((5, 5), 10.0),
        coordinates=places and Coordinates(np.array(places, float), SPHERE, ("Lat", "Lon")),
        extras={"Order": ["", "A1", "A2", "A3", "A4"], "Address": ["", "1 Elm St", "", "", ""]},
    )
    vehicles = make_vehicles(
        names,
        start=0,
        end=end,
        capacity=np.array([[100.0], [20], [50]]),
        shift_start=480,
        extras={"Driver": ["=A1", "B", ""]},
    )
    timing = make_timing(
        5,
        opens=np.array([0.0, 0, 540, 0, 0]),
        closes=np.array([np.inf, 490, 600, np.inf, np.inf]),
        service=5,
        unit="minute",
        on_clock=True,
        midnight=midnight,
    )
    demand = np.array([[0.0], [30], [40], [10], [500]])
    data = with_fleet(data, vehicles, loads=["kg"], demand=demand, timing=timing, cost_unit="min")
    return planned(data, [(0, [1, 2]), (1, [3])] if routes is None else routes)


def in_the_plane(points, routes):
    """The first point is the depot, and vehicles have no limits."""
    points = np.array(points, float)
    data = from_coordinates("plane", range(len(points)), Coordinates(points, PLANE))
    vehicles = make_vehicles(["vehicle"], start=0, end=0, count=len(points))
    return planned(with_fleet(data, vehicles), [(0, stops) for stops in routes])


def book_of(problem, solution):
    return openpyxl.load_workbook(io.BytesIO(problem.render_handouts(solution)["plan.xlsx"]))


def columns_of(sheet):
    """Return the columns of a sheet that has a caption above its header."""
    return {title: cells for title, *cells in sheet.iter_cols(min_row=2, values_only=True)}


def layout_of(problem, solution):
    return RouteLayout(flat_map(problem.data), timetables(problem.data, solution)[0])


def test_a_drivers_sheet_has_times_loads_and_the_users_columns():
    sheet = book_of(*morning())["Van"]

    assert columns_of(sheet) == {
        "Order": ["start", 1, 2, "end"],
        "Stop": ["Yard", "007", "=1+1", "Yard"],
        "Address": [None, "1 Elm St", None, None],
        "Arrive": [None, at(8, 10), at(8, 25), at(9, 15)],
        "Wait (min)": [None, None, 35, None],
        "Service (min)": [None, 5, 5, None],
        "Leave": [at(8), at(8, 15), at(9, 5), None],
        "Opens": [None, at(0), at(9), None],
        "Closes": [None, at(8, 10), at(10), None],
        "Unload: kg": [None, 30, 40, None],
        "On board: kg": [70, 40, 0, 0],
        "Leg (min)": [None, 10, 10, 10],
        "input Order": [None, "A1", "A2", None],
        "Lat": [60, 60.1, 60.1, 60],
        "Lon": [10, 10, 10.2, 10],
    }
    assert "Driver: =A1" in sheet["A1"].value
    assert "kg: 70 of 100" in sheet["A1"].value
    assert sheet.print_title_rows == "$1:$2"
    assert sheet.row_dimensions[2].height >= 45  # titles of two lines, and the filter's buttons
    sides = {cell.value: cell.alignment.horizontal for cell in sheet[2]}
    assert (sides["Stop"], sides["Arrive"]) == ("left", "right")


def test_the_sheet_of_vehicles_lists_those_that_stay_behind_too():
    book = book_of(*morning())

    assert columns_of(book["Vehicles"]) == {
        "Vehicle": ["Van", "Bike", "Spare"],
        "Driver": ["=A1", "B", None],
        "Stops": [2, 1, 0],
        "Cost (min)": [30, 20, None],
        "Start": [at(8), at(8), None],
        "End": [at(9, 15), at(8, 25), None],
        "Waiting (min)": [35, 0, None],
        "Load: kg": [70, 10, None],
        "Capacity: kg": [100, 20, 50],
    }
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)


def test_the_workbook_opens_on_the_unserved_stops():
    problem, solution = morning()
    book = book_of(problem, solution)

    assert book.sheetnames == ["Unserved", "Vehicles", "Routes", "Van", "Bike"]
    columns = columns_of(book.active)
    assert columns["Stop"] == ["Far"]
    assert columns["Reason"] == [problem.describe(solution)["unserved"][0]["reason"]]


@pytest.mark.parametrize(
    "names",
    [
        ("Van", "Bike", "Spare"),
        ("Routes", "a/b:[c]", "x"),
        ("x" * 40, "x" * 41, "007"),
        ("# spare", "Unserved", "x"),
    ],
)
@pytest.mark.parametrize("end", [0, NO_DEPOT])
def test_the_workbook_is_read_back_whatever_the_vehicles_are_called(tmp_path, names, end):
    problem, solution = morning(names, end)
    path = tmp_path / "plan.xlsx"
    path.write_bytes(problem.render_handouts(solution)["plan.xlsx"])

    assert problem.read_solution(read_text(path)).tolist() == solution.tolist()
    sheets = openpyxl.load_workbook(path).sheetnames
    assert len(set(sheets)) == 5
    assert max(map(len, sheets)) <= 31


@pytest.mark.parametrize("seed", range(25))
def test_the_workbook_of_any_fleet_adds_up_and_is_read_back(tmp_path, seed):
    problem = FleetProblem(fleet_oracle.build(fleet_oracle.random_fleet(seed)))
    truth = fleet_oracle.truth(seed)
    solution = fleet_oracle.as_solution(truth.routes)
    path = tmp_path / "plan.xlsx"
    path.write_bytes(problem.render_handouts(solution)["plan.xlsx"])
    vehicles = columns_of(openpyxl.load_workbook(path)["Vehicles"])

    assert problem.read_solution(read_text(path)).tolist() == solution.tolist()
    assert sum(vehicles["Stops"]) == len(problem.fleet.customers) - truth.unserved
    assert sum(filter(None, vehicles["Cost"])) == pytest.approx(truth.cost, abs=0.05)


def test_an_open_route_ends_at_its_last_stop():
    book = book_of(*morning(end=NO_DEPOT))

    assert columns_of(book["Van"])["Order"] == ["start", 1, 2]
    assert columns_of(book["Vehicles"])["End"][0] == at(9, 5)


def test_dates_are_in_the_workbook_and_only_above_a_table_of_the_report():
    problem, solution = morning(midnight=MONDAY)
    page = problem.topics(solution)[2]

    assert columns_of(book_of(problem, solution)["Van"])["Arrive"][1] == MONDAY + at(8, 10)
    assert page.facts["on the road"].startswith("Mon 2027-01-11 08:00")
    assert page.tables["Stops"][2][:5] == ["1", "007", "A1", "1 Elm St", "08:10"]


def test_a_limit_on_stops_is_nothing_to_unload():
    data = in_the_plane([[0, 0], [1, 0], [2, 0]], [[1, 2]])[0].data
    vehicles = make_vehicles(["Van"], start=0, end=0, capacity=np.array([[5.0]]))
    data = with_fleet(data, vehicles, loads=["stops"], demand=np.array([[0.0], [1], [1]]))
    problem, solution = planned(data, [(0, [1, 2])])
    page = problem.topics(solution)[-1]

    assert page.facts["stops"] == "2 of 5"
    assert page.tables["Stops"][0] == ["Order", "Stop", "Leg"]


def test_the_overview_names_who_is_left_out():
    problem, solution = morning()
    overview = problem.overview(solution)

    assert overview.facts == {
        "unserved": "1 of 4 stops (Far)",
        "vehicles": "2 of 3 used",
        "on the road": "08:00 to 09:15, with 35 min of waiting",
    }
    assert overview.cost_meaning == "driving time, in min"


def test_geojson_has_a_line_for_each_vehicle_and_a_point_for_each_stop():
    problem, solution = morning()
    features = json.loads(problem.render(solution)["routes.geojson"])["features"]
    properties = [feature["properties"] for feature in features]

    kinds = ["route", "route", "depot", "stop", "stop", "stop", "unserved"]
    assert [each["kind"] for each in properties] == kinds
    assert features[0]["geometry"]["coordinates"] == [[10, 60], [10, 60.1], [10.2, 60.1], [10, 60]]
    assert [each["Stop"] for each in properties[2:]] == STOPS
    assert properties[4].items() >= {"Vehicle": "Van", "Order": 2, "Arrive": "08:25"}.items()
    assert "routes.geojson" not in morning(places=None)[0].files


def test_the_day_shows_when_a_vehicle_waits():
    problem, solution = morning()
    day = Day(Dispatch(problem.data, solution), problem.fleet.timing)

    waits = day.waits.only(day.waits.end > day.waits.start)
    assert waits.owner.tolist() == [0]
    assert [1440 * waits.start[0], 1440 * waits.end[0]] == pytest.approx([505, 540])


def test_a_degree_of_longitude_is_half_as_long_at_sixty_degrees_north():
    places = layout_of(*morning()).places

    # The first leg goes 0.1 degrees north, and the second 0.2 degrees east.
    north, east, _ = np.hypot(*np.diff(places, axis=0).T)
    assert east == pytest.approx(north, rel=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_no_number_covers_another_or_the_depot(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(2, 400))
    # Clusters of very different sizes, in which many stops share a spot.
    centres = rng.uniform(0, 1000, (4, 2)) * (1, seed % 4)
    points = centres[rng.integers(4, size=count)] + rng.normal(0, 3 ** (seed % 5), (count, 2))
    layout = layout_of(*in_the_plane(points.round(), [range(1, count)]))

    assert pdist(layout.discs).min(initial=DISC) >= DISC
    assert cdist(layout.discs, layout.depots).min() >= DISC
    assert layout.frame.shows(layout.discs).all()
    assert layout.numbered[[0, -1]].tolist() == [1, count - 1]


def test_a_far_depot_is_left_off_the_map_of_a_cluster():
    layout = layout_of(*in_the_plane([[0, 0], [900, 0], [901, 1], [902, 0]], [[1, 2, 3]]))

    assert layout.frame.shows(layout.places).tolist() == [False, True, True, True, False]
    assert layout.discs.tolist() == layout.places[1:4].tolist()


def test_a_large_plan_has_pages_for_its_first_routes_only():
    points = np.random.default_rng(0).uniform(0, 100, (151, 2))
    problem, solution = in_the_plane(points, [[stop] for stop in range(1, 151)])
    vehicles, *pages = problem.topics(solution)

    assert len(pages) == 10
    assert vehicles.facts["below"] == "the first 10 of 150 routes; plan.xlsx has all"
    assert len(vehicles.tables["Vehicles"]) == 1 + 150


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "changes",
    [
        {"names": ("$a$", "<i>&", "x"), "midnight": MONDAY},
        {"places": None, "end": NO_DEPOT},
        {"places": [[50, 8]] * 5},
        {"routes": []},
    ],
    ids=["odd names", "matrix only", "one spot", "no routes"],
)
def test_every_figure_is_drawn(changes):
    problem, solution = morning(**changes)
    charts = [chart for topic in problem.topics(solution) for chart in topic.charts]

    routes = [] if "routes" in changes else ["timeline", "route-1", "route-2"]
    assert [chart.name for chart in charts] == ["solution", *routes]
    for chart in charts:
        text = "".join(ElementTree.fromstring(rendered(chart, "svg")).itertext())
        is_estimated = changes.get("places", PLACES) is None and chart.name != "timeline"
        assert ("estimated from the matrix" in text) == is_estimated
    assert book_of(problem, solution).sheetnames[0] == "Unserved"


def test_a_vehicle_has_a_page_with_its_table_open_and_a_link_to_it():
    rows = [["Address", "Arrive"], *[["1 Elm St", "08:10"]] * 50]
    parts = [Section(name, tables={"Stops": rows}, is_page=True) for name in ("<Van>", "Bike")]
    page = render_page([Section("plan", parts=parts)])

    links = re.findall(r'<a href="#(.*?)">(.*?)</a>', page)
    assert [title for _, title in links] == ["&lt;Van&gt;", "Bike"]
    assert re.findall(r'<article id="(.*?)"', page) == [target for target, _ in links]
    assert page.count(" open>") == 2
    # Times are aligned right, and addresses are not, though they begin with a number.
    assert '<table class="r2 ">' in page
