"""A fleet's plans as files: written, edited as people edit them, and read back."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from problems.routing import fleet_oracle as oracle
from support import SHARED, damaged, needs_shared, shared_rows, workbook, write

import portfolio
from portfolio.io.text import Text
from portfolio.problems.routing.building import from_matrix
from portfolio.problems.routing.fleet.building import make_vehicles, with_fleet
from portfolio.problems.routing.fleet.problem import FleetProblem

CVRP = """NAME : line
TYPE : CVRP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 10
NODE_COORD_SECTION
1 0 0
2 1 0
3 3 0
4 7 0
DEMAND_SECTION
1 0
2 5
3 5
4 5
DEPOT_SECTION
1
-1
EOF
"""


def street(stops=("Depot", "A", "B", "C", "D"), vehicles=("Van", "Truck"), count=(2, 1)):
    """Return stops at 0, 1, 3, 7 and 15 along a street, each of which wants 1 kg."""
    places = np.array([0.0, 1, 3, 7, 15])
    data = from_matrix("street", list(stops), np.abs(places - places[:, None]))
    fleet = make_vehicles(vehicles, start=0, count=count, capacity=3)
    return FleetProblem(with_fleet(data, fleet, loads=["kg"], demand=[0, 1, 1, 1, 1]))


def read(problem, content, name="plan.csv"):
    return problem.read_solution(Text(content, Path(name))).tolist()


#: A van serves B, A and C, and the truck D.
PLAN = [-1, 2, 1, 3, -2, 4]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["table", "tsplib"])
def test_every_plan_is_read_back_from_its_file_its_rows_and_its_json(form):
    for seed in range(60):
        problem = FleetProblem(
            replace(oracle.build(oracle.random_fleet(seed)), solution_format=form)
        )
        solution = oracle.as_solution(oracle.truth(seed).routes)
        name = problem.files[0]
        assert read(problem, problem.render(solution)[name], name) == solution.tolist()
        for document in {"solution": problem.describe(solution)}, problem.rows(solution):
            assert read(problem, json.dumps(document, allow_nan=False)) == solution.tolist()


@pytest.mark.parametrize(
    "content",
    [
        "vehicle,stop\nVan 1,B\nVan 1,A\nTruck,D\nVan 1,C\n",
        "Stop;Order;Vehicle\nA;2;van 1\nB;1;Van 1\n\nC;3;VAN  1\nd;1;truck\n",
        "order,vehicle,stop\n3,Van2,C\n1,Van2,B\n1.5,Van2,A\n1,Truck,D\n",
        # A row that was put in, one that was moved to another vehicle, and one added at the end.
        "order,vehicle,stop\n1,Van,B\n,Van,A\n2,Van,C\n1,Truck,D\n",
        "order,vehicle,stop\n0,Van,Depot\n1,Van,B\n1,Van,A\n2,Van,C\n3,Van,Depot\n4,Truck,D\n",
        "order,vehicle,stop\n3,Van,Depot\n3,Van,C\n0,Van,Depot\n1,Van,B\n2,Van,A\n1,Truck,D\n",
        "Monday\n\nVehicle,Stop,kg\nVan 1,B,1\nVan 1,A,1\nVan 1,C,1\nTruck,D,1\nTotal,,4\n",
        "Route #1: B A C\nRoute #2:\nRoute #3: D\n",
        '{"Van 1": ["B", "A", "C"], "Truck": ["D"]}',
        '[{"vehicle": "Truck", "stops": ["Depot", "D", "Depot"]},'
        ' {"vehicle": "Van", "stops": ["B", "A", "C"]}, {"vehicle": "Van", "stops": []}]',
    ],
)
def test_a_plan_is_read_as_people_write_it(content):
    assert read(street(), content) == PLAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("vehicle,stop\nVan 1,B\n,A\n", "line 3: stop A has no vehicle"),
        ("order,vehicle,stop\n2,Van,B\n1,Van,C\n1,Van,A\n", "line 4: Van has two stops with the"),
        ("order,vehicle,stop\n2,Van,B\n,Van,C\n1,Van,A\n", "line 3: this stop of Van has no order"),
        ("order,vehicle,stop\n1,Van,\n", "line 2: the stop is missing"),
        ("Route #1: A\nRoute #1: B\n", "line 2: route 1 is listed twice"),
        ("Route #1: A\nRoute B\n", "line 2: expected a line such as"),
        ("A\nB\n", "holds no routes"),
        ('[["A"]]', "route 1 needs a vehicle"),
        ('{"solution": null}', "is not the JSON of a solve that found routes"),
    ],
)
def test_an_unclear_plan_is_refused_with_its_line(content, message):
    with pytest.raises(portfolio.InputError, match=message):
        read(street(), content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("vehicle,stop\nBus,A\n", "the fleet has no vehicle Bus; it has Van, Truck"),
        ("vehicle,stop\nTruck 2,A\n", "the fleet has no vehicle Truck 2"),
        ("vehicle,stop\nVan,Z\n", "street has no stop Z"),
        ("vehicle,stop\nVan 2,A\nVan 2,B\nVan 2,C\nVan 2,D\n", "Van 2 carries 4 of kg"),
        ("vehicle,stop\nVan 1,A\nVan 2,B\nVan 3,C\n", "there are 3 routes for Van"),
        ("vehicle,stop\nVan,A\nVan,Depot\nVan,B\n", "Van calls at the depot"),
        (json.dumps([{"vehicle": "Van 1", "stops": [x]} for x in "AB"]), "Van 1 has two routes"),
    ],
)
def test_a_wrong_plan_is_named_as_its_file_names_it(content, message):
    with pytest.raises(portfolio.InvalidSolution, match=message):
        read(street(), content)


def test_odd_names_stay_text_and_come_back(tmp_path):
    stops = ["Depot", "=1+1", "Total", "Route 5: north", "007"]
    problem = street(stops, vehicles=("#1", "#2"))
    text = problem.render(np.array(PLAN))["routes.csv"]
    assert "'=1+1" in text
    assert read(problem, text) == PLAN
    rows = [["#1 1", 1, stops[2]], ["#1 1", 2, stops[1]], ["#1 1", 3, stops[3]], ["#2", 1, 7]]
    book = workbook(
        tmp_path / "plan.xlsx",
        Vehicles=[["Vehicle", "Stop"], ["#1 1", "Depot"]],
        Routes=[["Vehicle", "Order", "Stop"], *rows],
    )
    assert portfolio.check(problem, book) == 18 + 30


def test_one_vehicle_needs_only_its_stops():
    problem = street(range(5), vehicles=("Van",), count=1)
    for content in "0 2 1 3 0", "[2, 1, 3]", "order,stop\n1,2\n2,1\n3,3\n":
        assert read(problem, content) == [-1, 2, 1, 3]


def test_an_initial_plan_may_have_stops_that_were_cancelled_since():
    old = Text("vehicle,stop\nVan,B\nVan,Z\nVan,A\n", Path("old.csv"))
    with pytest.warns(UserWarning, match="1 stop that street lacks, such as Z"):
        assert street().read_initial(old).tolist() == [-1, 2, 1]
    with pytest.raises(portfolio.InvalidSolution, match="no stop Z"):
        street().read_initial(Text("vehicle,stop\nVan,Depot\nVan,Z\n", Path("other.csv")))


def test_a_sol_file_counts_the_depot_as_0(tmp_path):
    problem = portfolio.read(write(tmp_path, "line.vrp", CVRP))
    solution = oracle.as_solution([(0, (3, 2)), (0, (1,))])
    assert problem.render(solution) == {"line.sol": "Route #1: 1\nRoute #2: 3 2\nCost 16\n"}
    assert [route["stops"] for route in problem.describe(solution)["routes"]] == [[2], [4, 3]]
    with pytest.raises(portfolio.InvalidSolution, match="counts the depot as 0"):
        read(problem, "Route #1: 2\nRoute #2: 4 3\n", "ids.sol")


def test_check_says_what_a_plan_leaves_out(cli, tmp_path):
    write(tmp_path, "line.vrp", CVRP)
    write(tmp_path, "some.sol", "Route #1: 1 2\r\nCost 6\r\n")
    status, out, _ = cli("check", "line.vrp", "some.sol")
    assert status == 1
    assert "partial: the plan leaves out 1 of 3 stops (4)" in out
    verdict = json.loads(cli("check", "line.vrp", "some.sol", "--json")[1])
    assert (verdict["valid"], verdict["cost"], verdict["unserved"]) == (False, 6, 1)
    with pytest.raises(portfolio.PartialSolution) as caught:
        portfolio.check("line.vrp", [[2, 3]])
    assert (caught.value.cost, caught.value.unserved) == (6, 1)


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("folder", ["cvrp", "vrptw"])
def test_the_public_solutions_recount_to_their_listed_costs(folder):
    files = {row["name"]: row["file"] for row in shared_rows(f"instances/{folder}/best-known.csv")}
    solutions = sorted((SHARED / "instances" / folder).glob("*.sol"))
    assert solutions
    for path in solutions:
        listed = float(path.read_text().split()[-1])
        assert portfolio.check(path.with_name(files[path.stem]), path) == listed


def samples():
    problem = street()
    solution = np.array(PLAN[:-2])
    as_benchmark = FleetProblem(replace(problem.data, solution_format="tsplib"))
    return [
        problem.render(solution)["routes.csv"],
        as_benchmark.render(np.array(PLAN))["street.sol"],
        json.dumps({"solution": {"routes": [{"vehicle": "Van 1", "stops": ["B", "A"]}]}}),
        json.dumps([{"order": 1, "vehicle": "Truck", "stop": "A"}]),
    ]


@pytest.mark.slow
@settings(max_examples=400)
@given(data=damaged(samples()))
def test_a_damaged_plan_is_read_or_refused_in_one_line(tmp_path_factory, data):
    path = write(tmp_path_factory.getbasetemp(), "damaged-plan.txt", data)
    several = street()
    for problem in (
        several,
        FleetProblem(replace(several.data, solution_format="tsplib")),
        street(vehicles=("Van",), count=1),
    ):
        with suppress(portfolio.InvalidSolution):
            try:
                assert portfolio.check(problem, path) >= 30
            except portfolio.InputError as error:
                assert "\n" not in str(error)
