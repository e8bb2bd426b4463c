"""Matrices and lists of legs, alone and beside a table of stops."""

import math

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import damaged, workbook, write

import portfolio
from portfolio import InputError
from portfolio.problems.read_options import read_options
from portfolio.problems.reading import read_problem

INF = math.inf
COSTS = [[0, 5, 2], [5, 0, 7], [2, 7, 0]]
MATRIX = ",A,B,C\nA,0,5,2\nB,5,0,7\nC,2,7,0\n"
LIST = "from,to,km\nA,B,5\nA,C,2\nC,B,7\n"
STOPS = "name,lat,lon\nA,46.1,14.2\nB,46.2,14.3\nC,46.3,14.1\n"
WITH_TOTALS = ",A,B,C,{0}\nA,0,5,2,7\nB,5,0,7,12\nC,2,7,0,9\n{0},7,12,9,{1}\n"


@pytest.fixture
def read(tmp_path):
    def read(*sources, **options):
        sources = [
            write(tmp_path, f"t{number}.csv", each) if isinstance(each, str | bytes) else each
            for number, each in enumerate(sources)
        ]
        return read_problem(sources, read_options(options))

    return read


@pytest.mark.parametrize(
    "text",
    [
        WITH_TOTALS.format("Grand Total", 28),
        WITH_TOTALS.format("Sum", ""),
        WITH_TOTALS.format("Totale complessivo", 28),
        MATRIX + "Total,7,12,9\n",
        MATRIX + "\nSource: last year's survey\n",
        ",Total,A,B,C\nA,7,0,5,2\nB,12,5,0,7\nC,9,2,7,0\n",
        "Sum of km,Column Labels\nRow Labels,A,B,C\nA,,5,2\nB,5,,7\nC,2,7,\n",
        ",to A,to B,to C\nfrom A,M,5,2\nfrom B,5,M,7\nfrom C,2,7,M\n",
        "id,name,lat,lon,A,B,C\n1,A,4,4,0,5,2\n2,B,4,5,5,0,7\n3,C,5,4,2,7,0\n",
        ",A,B,C\n,km,km,km\nA,0,5,2\nB,5,0,7\nC,2,7,0\n",
        ",A,B,C\nA,0,5,2\nB,0,0,7\nC,0,0,0\n",
        ",A,B,C\nA,0:00,0:05,0:02\nB,5 mins,0,7 min\nC,0:02,0:07,-\n",
        LIST,
        "Origin;Target;Distance (m);Time\nA;B;5;1\nb;a;5;1\nA;C;2;1\nC;A;2;1\nB;C;7;1\nC;B;7;1",
        "from,to,time\nA,A,0\nA,B,0:05\nA,C,2 min\nB,C,7 min\nA,B,0:05\n",
    ],
    ids=lambda text: text[:40],
)
def test_legs_however_they_were_saved(read, text):
    data = read(text).data
    assert (list(data.stops), data.costs.tolist()) == (["A", "B", "C"], COSTS)


def test_a_stop_may_be_named_total(read):
    assert list(read(MATRIX.replace("C", "Total")).data.stops) == ["A", "B", "Total"]


@pytest.mark.parametrize(
    ("mark", "options", "cost"),
    [
        *((mark, {}, INF) for mark in ["", "inf", "null", "N/A", "None", "-1", "no route"]),
        ("-1", {"no_road": "none"}, -1),
        ("0", {"no_road": "none"}, 0),
        ("0", {"no_road": 0}, INF),
        ("999", {}, 999),
        ("999", {"no_road": 999}, INF),
    ],
)
def test_marks_for_a_missing_road(read, mark, options, cost):
    for text in MATRIX.replace("0,5", f"0,{mark}"), LIST.replace("5", mark):
        assert read(text, **options).data.costs[0].tolist() == [0, cost, 2]


def test_stops_at_one_spot_may_be_no_way_apart(read):
    assert read("0,0,20,9\n0,0,21,9\n20,21,0,15\n9,9,15,0\n").data.costs[0, 1] == 0


def test_a_list_with_most_legs_both_ways_has_one_way_streets(read):
    costs = read(LIST + "B,A,6\nC,A,2\n").data.costs
    assert costs.tolist() == [[0, 5, 2], [6, 0, INF], [2, 7, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MATRIX.replace("7", "0"), "line 3: the leg from 'B' to 'C' is 0, .* --no-road 0"),
        (MATRIX.replace("7", "-99"), "line 3: .* the only negative value; pass --no-road -99"),
        (MATRIX.replace("7", "7 km"), "line 3: some values have a unit"),
        ("Job,1,2,3\n1,3,5,2\n2,6,1,7\n3,2,7,4\n", "--format"),
        ("A,3,5,2\nB,6,1,7\nC,2,7,4\n", "--format"),
        (",A,B,C,Load\nA,0,5,2,1\nB,5,0,7,1\nC,2,7,0,1\n", "no row is named 'Load'"),
        (LIST + "B,A,6\n", "line 3: this leg has no way back"),
        (LIST + "A,B,6\n", "line 5: this leg is listed above"),
        (LIST.replace("km", "Luftlinie"), "if it is 'Luftlinie', pass --column distance=TITLE"),
        ("from,to,km,km back\nA,B,5,7\n", "'km back' looks like a constraint"),
        ("from,to,km,one way\nA,B,5,yes\n", "'one way' looks like a constraint"),
    ],
)
def test_unclear_legs_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "legs",
    [",C,B,A\nC,0,7,2\nB,7,0,5\nA,2,5,0\n", "0,5,2\n5,0,7\n2,7,0\n", LIST],
)
def test_legs_give_the_cost_and_stops_the_map(read, legs):
    for sources in (STOPS, legs), (legs, STOPS):
        problem = read(*sources)
        assert (list(problem.data.stops), problem.data.costs.tolist()) == (["A", "B", "C"], COSTS)
        assert problem.data.points[0].tolist() == [46.1, 14.2] and problem.file is None


def test_stops_are_joined_to_legs_by_any_column(read):
    data = read("Ref,name\nC,Mill\nA,Quay\nB,Barn\n", MATRIX).data
    assert (list(data.stops), data.costs[0].tolist()) == (["Mill", "Quay", "Barn"], [0, 2, 7])


def test_the_start_may_be_given_by_its_id(read):
    assert read("id,name,x,y\nK7,Mill,0,0\nK2,Quay,1,1\n", start="k2").data.start == 1


def test_tables_that_differ_in_their_stops_are_asked_about(read):
    with pytest.raises(InputError, match="line 5: 't1' has no legs for the stop 'D'"):
        read(STOPS + "D,46,14\n", MATRIX)
    fewer = STOPS.partition("C")[0]
    with pytest.raises(InputError, match="has legs for 'C', which 't0' does not list"):
        read(fewer, MATRIX)
    assert [read(fewer, MATRIX, instance=name).data.size for name in ("t0", "t1")] == [2, 3]


def test_a_sheet_that_would_change_the_problem_is_refused(read, tmp_path):
    stops = [["x", "y"], [0, 0], [3, 4]]
    breaks = [["Who", "Earliest"], ["Red", 9]]
    path = workbook(tmp_path / "a.xlsx", About=[["By", "Al"]], Stops=stops, Ours=breaks)
    with pytest.raises(InputError, match='--ignore-sheets "Ours"'):
        read(path)
    assert read(path, ignore_sheets="ours").account["unused_sheets"] == ["About", "Ours"]


@pytest.mark.parametrize("instance", [None, "Tasks"])
def test_a_matrix_of_changeovers_is_no_tour_to_choose_from(read, tmp_path, instance):
    tasks = [["task", "duration", "predecessors"], ["A", 1, None], ["B", 2, "A"]]
    matrix = [[None, "A", "B"], ["A", 0, 1], ["B", 2, 0]]
    path = workbook(tmp_path / "a.xlsx", Changeovers=matrix, Tasks=tasks)
    with pytest.raises(InputError, match="'Changeovers' seems to be a part"):
        read(path, instance=instance)


def test_a_hidden_sheet_is_named_but_not_read(read, tmp_path):
    path = workbook(tmp_path / "a.xlsx", New=[["x", "y"], [0, 0]], Old=[["x", "y"], [1, 1]])
    book = openpyxl.load_workbook(path)
    book["Old"].sheet_state = "hidden"
    book.save(path)
    assert read(path).account["unused_sheets"] == ["Old"]


def test_the_user_says_whether_hidden_rows_count(read, tmp_path):
    book = openpyxl.Workbook()
    for row in ["x", "y"], [0, 0], [9, 9], [3, 4]:
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx", hidden_rows="keep").data.size == 3
    (table,) = read(tmp_path / "a.xlsx", hidden_rows="skip").account["tables"]
    assert (table["rows"], table["unused_rows"]) == (2, [{"reason": "hidden", "lines": [3]}])


@pytest.mark.parametrize("labels", [[0, 1, 2], [7, 8, 4], ["A", "B", "C"]])
def test_the_labels_of_frames_name_the_stops(read, labels):
    legs = pd.DataFrame(COSTS, labels, labels).iloc[:, ::-1]
    stops = pd.DataFrame({"x": [1, 2, 3], "y": [4, 5, 6]}, labels)
    for data in read(legs).data, read(stops, legs.iloc[::-1]).data:
        assert (list(data.stops), data.costs.tolist()) == (labels, COSTS)


@pytest.mark.parametrize(
    "text",
    [
        'Name,Where\nA,"46.125, 14.25"\nB,"(-3.500, -70.125)"\n',
        "Name;GPS\nA;46,125 14,25\nB;-3,5 -70,125\n",
        "Name,WKT\nA,POINT (14.250 46.125)\nB,POINT(-70.125 -3.500)\n",
        'Name,"Position (lon, lat)"\nA,"14.25,46.125"\nB,"-70.125,-3.5"\n',
        "Name\tWhere\nA\t46°7'30\"N 14°15'E\nB\t3°30'S 70°7'30\"W\n",
        'A,"46.125, 14.250"\nB,"-3.500, -70.125"\n',
        "Name,X (longitude),Y (latitude)\nA,14.25,46.125\nB,-70.125,-3.5\n",
    ],
)
def test_places_however_they_were_written(read, text):
    data = read(text).data
    assert (list(data.stops), data.metric) == (["A", "B"], "SPHERE")
    np.testing.assert_allclose(data.points, [[46.125, 14.25], [-3.5, -70.125]])


@pytest.mark.parametrize(
    "text", ["1.5 2\n3 4\n", "2\n1.5 2\n3 4\n", "1,1.5,2\n2,3,4\n", "1.5;2;A\n3;4;B\n"]
)
def test_points_need_no_header_if_the_format_is_named(read, text):
    assert read(text, format="points").data.points.tolist() == [[1.5, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STOPS + "D,0,0\n", "line 5: .* failed look-up"),
        (STOPS + "D,46.2,0\n", "line 5: .* failed look-up"),
        (STOPS + "D,14.2,46.2\n", "line 5: .* swapped"),
        ("x,y\n500100,9000\n0,0\n500200,9100\n500300,9000\n", "line 3: .* failed look-up"),
        ('name,coordinates\nA,"3, 4"\nB,"5, 6"\n', "--format points or --format places"),
        ('name,coordinates\nA,"[14.250, 46.125]"\n', "GeoJSON"),
    ],
)
def test_doubtful_coordinates_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


SAMPLES = [
    MATRIX,
    LIST,
    STOPS,
    WITH_TOTALS.format("Total", 28),
    "0;5 km;2,5 km\n5 km;0;7 m\n2 km;7 km;0\n",
    'Name,Where\n,deg\nA,"46.125, 14.25"\nB,"3°30\'S, 70.1 W"\n',
    "3\n1 1.5 2\n2 3 4\n3 5 6\n",
]


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.lists(damaged(SAMPLES), min_size=1, max_size=2),
    st.sampled_from([None, None, "points", "places", "matrix", "legs"]),
)
def test_damaged_tables_are_read_or_refused_in_one_line(read, texts, format):
    try:
        problem = read(*texts, format=format)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert problem.account["format"] == (format or problem.account["format"])
        assert problem.description


def test_a_column_of_units_converts_each_leg(read):
    legs = "from,to,distance,unit\nA,B,900,m\nB,C,1,km\nC,A,1,{}\n"
    assert portfolio.check(read(legs.format("km")), ["A", "B", "C"]) == 2900
    with pytest.raises(InputError, match="line 4: leagues is no unit of distance"):
        read(legs.format("leagues"))


@pytest.mark.parametrize("corner", ["To \\ From", "destination"])
@pytest.mark.parametrize("beside", [[], [STOPS]])
def test_a_corner_that_begins_with_to_puts_the_direction_in_doubt(read, corner, beside):
    one_way = f"{corner},A,B,C\nA,0,1,9\nB,9,0,1\nC,1,9,0\n"
    with pytest.raises(InputError, match="a row is where its legs end"):
        read(*beside, one_way)
    assert portfolio.check(read(*beside, one_way, format="matrix"), ["A", "B", "C"]) == 3
    assert portfolio.check(read(*beside, corner + MATRIX), {"tour": ["A", "B", "C"]}) == 14


def test_stops_are_joined_by_their_id_and_not_by_another_count(read):
    stops = "seq,{},name,lat,lon\n3,1,A,1,1\n2,2,B,1,2\n1,3,C,2,2\n"
    legs = ",1,2,3\n1,0,1,9\n2,9,0,1\n3,1,9,0\n"
    assert portfolio.check(read(stops.format("id"), legs), ["A", "B", "C"]) == 3
    with pytest.raises(InputError, match="'seq' and 'ref' could each hold the stops"):
        read(stops.format("ref"), legs)
    chosen = read(stops.format("ref"), legs, column={"id": "ref"})
    assert portfolio.check(chosen, ["A", "B", "C"]) == 3


def test_what_is_neither_a_solution_nor_a_path_gets_one_line(read):
    with pytest.raises(InputError, match="a solution is a file"):
        portfolio.check(read(MATRIX), 14)
    with pytest.raises(InputError, match="expected the path of a file or a folder, not DataFrame"):
        portfolio.batch(pd.DataFrame(COSTS))
