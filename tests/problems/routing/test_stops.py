import csv
import json
import math
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from raw_bounds import highest_bound
from support import EXAMPLES, workbook, write

import portfolio

RECTANGLE = [("A", 0, 0), ("C", 1.5, 2), ("B", 1.5, 0), ("D", 0, 2)]
INF = math.inf


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\nA,0,0\nC,1.5,2\nB,1.5,0\nD,0,2\n",
        "Round 3, Tuesday\n\nY (km);NAME;X (km)\n0;A;0\n2;C;1,5\n;;\n0;B;1,5\n2;D;0",
        "sep=|\n x | y | Stop \n0|0|A\n1.5|2|C\n1.5|0|B\n0|2|D\n",
        "Ort\tX_Coord\tY_Coord\t\nA\t0\t0\t\nC\t15e-1\t2\t\nB\t1.5\t0\nD\t0\t2\n",
        ',name,x,y\n0,A,0,0\n1,"C" ,"1,5",2\n2,B,"1,5",0\n3,D,0,2\n',
        '"name" "x" "y"\n"1" "A" 0 0\n"2" "C" 1.5 2\n"3" "B" 1.5 0\n"4" "D" 0 2\n',
        "# x y name\n0 0 A\n1.5 2 C\n# 9 9 E\n1.5 0 B\n0 2 D\n",
        "name,x,y\nA,0,0\nC,1.5,2\n# E,9,9\nB,1.5,0\nD,0,2\n" + ",,\n" * 100_000,
        "name x y\nA  0 0\nC 1.5 2\n B 1.5 0\nD 0 2\n",
        "Type,name,x,y\nshop,A,0,0\nshop,C,1.5,2\n,B,1.5,0\n,D,0,2\n,Total,3,4\n",
    ],
    ids=lambda text: text[:30],
)
def test_points_however_they_were_saved(tmp_path, text):
    result = portfolio.solve(write(tmp_path, "stops.csv", text))
    assert (result.cost, result.solution["tour"]) == (7, ["A", "B", "C", "D"])


def test_a_workbook_is_read_from_the_sheet_that_states_a_problem(tmp_path):
    stops = [["Round 3"], [], [None, "Name", "X", "Y"], *([None, *row] for row in RECTANGLE)]
    path = workbook(tmp_path / "a.xlsx", Notes=[["ask for the key"]], Monday=stops)
    assert portfolio.solve(path).cost == 7
    path = workbook(tmp_path / "b.xlsx", Monday=stops, Tuesday=[*stops[:-1], [None, "D", "?", 2]])
    with pytest.raises(portfolio.InputError, match="instance`: Monday, Tuesday"):
        portfolio.read(path)
    with pytest.raises(portfolio.InputError, match="line 7: X: expected a number"):
        portfolio.read(path, instance="tuesday")


def test_a_workbook_that_would_fill_the_memory_is_refused(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "wide.xlsx")
    with pytest.raises(portfolio.InputError, match="spans more cells"):
        portfolio.read(tmp_path / "wide.xlsx")


@pytest.mark.parametrize(
    ("rows", "degrees"),
    [
        ("0,0\n0,90\n90,0", 270),
        ("0,179.5\n0,-179.5", 2),
        ("10°30'N,20 W\n1.5 S,-20", 24),
        ("0,0\n0,180", 360),
    ],
)
def test_places_are_joined_by_great_circles(tmp_path, rows, degrees):
    cost = portfolio.solve(write(tmp_path, "p.csv", f"Latitude,Lng\n{rows}")).cost
    assert cost == pytest.approx(6371.0088 * math.radians(degrees), rel=1e-12)


@pytest.mark.slow
@settings(max_examples=30)
@given(st.integers(0, 999), st.sampled_from([1e-6, 1, 80]), st.booleans(), st.booleans())
def test_unrounded_stops_agree_with_brute_force(seed, scale, on_sphere, is_open):
    points = np.random.default_rng(seed).uniform(-scale, scale, (7, 2)) + 5
    make = portfolio.places if on_sphere else portfolio.points
    problem = make(points, start=3, open=is_open)
    tours = ([3, *rest] for rest in permutations([0, 1, 2, 4, 5, 6]))
    best = min(problem.cost(np.array(tour)) for tour in tours)
    result = portfolio.solve(problem, 10)
    assert highest_bound(problem) <= best == pytest.approx(result.cost, rel=1e-9)
    assert result.status == "optimal" or scale != 1


def test_many_places_on_a_small_circle_are_visited_round_it():
    angles = np.random.default_rng(0).permutation(2600) * 2 * np.pi / 2600
    places = np.column_stack((48 + 0.05 * np.sin(angles), 2 + 0.07 * np.cos(angles)))
    problem = portfolio.places(places)
    result = portfolio.solve(problem, 4)
    assert result.cost == pytest.approx(problem.cost(angles.argsort()), rel=1e-12)


def test_results_come_back_in_the_users_names_with_their_columns(cli):
    file = EXAMPLES / "deliveries.csv"
    result = json.loads(cli("solve", file, "--start", "school", "--budget", 10, "--json")[1])
    rows = list(csv.DictReader(Path(result["saved"]).read_text().splitlines()))
    assert [row["name"] for row in rows] == [*result["solution"]["tour"], "School"]
    assert (rows[0]["parcel"], rows[0]["lat"], rows[0]["leg"]) == ("books", "52.1934", "0")
    for total in float(rows[-1]["total"]), sum(float(row["leg"]) for row in rows):
        assert total == pytest.approx(result["cost"])
    line, *points = json.loads(Path(result["saved"]).with_suffix(".geojson").read_text())[
        "features"
    ]
    assert len(points) == 12 and line["geometry"]["coordinates"][0] == [0.1372, 52.1934]
    assert f"cost: {result['cost']}" in cli("check", file, result["saved"])[1]


def test_names_stay_text_and_are_found_again(cli, tmp_path):
    text = 'name,x,y,@note\n=SUM(1),0,0,+1\nShop,-1,0,\nShop,0,1,\n"a,""b""",-1,1,\n007,2,2,\n'
    file = write(tmp_path, "s.csv", text)
    result = json.loads(cli("solve", file, "--json")[1])
    assert set(result["solution"]["tour"]) == {"=SUM(1)", "Shop (1)", "Shop (2)", 'a,"b"', "007"}
    saved = Path(result["saved"]).read_text()
    assert ",'@note\n1,'=SUM(1),0,0,0,0,'+1\n" in saved
    assert cli("check", file, result["saved"])[0] == 0


@pytest.mark.parametrize(
    "title",
    ["Time window", "demand (kg)", "readyTime", "TW_end", "Due", "Deliver by", "Must follow"],
)
def test_a_tour_passes_over_a_constraint_only_if_it_is_told_to(cli, tmp_path, title):
    cell = "8-12" if title == "Time window" else 1
    file = write(tmp_path, "s.csv", f"x,y,{title},Delivery note\n0,0,{cell},a\n3,4,{cell},b\n")
    status, _, err = cli("solve", file)
    assert status == 2 and f'--ignore-columns "{title}"' in err
    result = json.loads(cli("solve", file, "--ignore-columns", title.upper(), "--json")[1])
    assert result["cost"] == 10 and title in Path(result["saved"]).read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lat,lon\n1,2\n95,3\n", "line 3: lat must be from -90 to 90, not 95"),
        ("x,y\n1,2\n\nnan,3\n", "line 4: x must be"),
        ("x,y\n1,2\n1,5,3\n", "line 3: expected 2 values, found 3"),
        ('x,y,note\n1,2,"a\n3,4,b\n', "line 2: .* quotes do not match"),
        ("x;y\n1.250;980\n2;3\n", "line 2: x: the point in '1.250' is ambiguous"),
        ('x,y\n"1,250",980\n2,3\n', "line 2: x: the comma in '1,250' is ambiguous"),
        ("x,y,X\n1,2,3\n", "'x' and 'X' could each be the x"),
        ("x,y,lat,lon\n1,2,3,4\n", "points or as places"),
        ("x,y\n", "no row under the header"),
        ("1,2\n3,4\n5,6\n7,8\n9,1\n", "add a header with x,y or lat,lon"),
        (",A,B,C\nA,0,1,2\nB,1,0,3\n", "line 3: a matrix of 3 columns needs 3 rows, found 2"),
        (",A,B,C\nA,0,1,2\nB,1,0\nC,2,3,0\n", "line 3: this row has fewer than 3 values"),
        (",A,B,C\nA,0,1,2\nB,1,0,3\nD,2,3,0\n", "line 4: no column on line 1 is named 'D'"),
        (",A,B,C\nA,0,1,2\nB,1,0,-\nC,2,3,0\n", "line 3: off the diagonal"),
        (",A,B,C\nA,0,1,2\nB,1,0,far\nC,2,3,0\n", "line 3: expected a number, found 'far'"),
        ("0,1,2,3\n1,0,4,5\n2,4,0,6\n", "4 columns needs 4 rows, found 3"),
    ],
)
def test_bad_tables_are_refused_with_their_line(tmp_path, text, message):
    with pytest.raises(portfolio.InputError, match=message):
        portfolio.read(write(tmp_path, "t.csv", text))


@pytest.mark.parametrize(
    ("text", "xs"),
    [
        ("x;y\n1.250,5;0\n1.250;0\n", [1250.5, 1250]),
        ('x,y\n"1,250.5",0\n"1,250",0\n', [1250.5, 1250]),
        ("x;y\n1,250;0,5\n3;0\n", [1.25, 3]),
        ("x;y\n1 250,5;0\n−2;0\n", [1250.5, -2]),
        ("x;y\n1.250;0.5\n3;0\n", [1.25, 3]),
    ],
)
def test_the_other_cells_decide_what_a_mark_means(tmp_path, text, xs):
    assert portfolio.read(write(tmp_path, "t.csv", text)).instance.data[:, 0].tolist() == xs


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",A,B,C\nA,0,5,2.5\nB,5,0,7\nC,2.5,7,0", "ABC"),
        ("Minutes\n\nfrom/to;A;B;C;\nA;-;5;2,5;\nB;5;-;7;\nC;2,5;7;-;\n;;;;", "ABC"),
        (",C,A,B\nA,2.5,0,5\nB,7,5,0\nC,0,2.5,7", "ABC"),
        ("A,B,C\nA,0,5,2.5\nB,5,0,7\nC,2.5,7,0", "ABC"),
        ("A,B,from,C,note\n0,5,A,2.5,new\n5,0,B,7,\n2.5,7,C,0,old", "ABC"),
        (",A,B,C\n0,0,5,2.5\n1,5,0,7\n2,2.5,7,0", "ABC"),
        ("A,B,C\n0,5,2.5\n5,0,7\n2.5,7,0", "ABC"),
        ("A,0,5,2.5\nB,5,0,7\nC,2.5,7,0", "ABC"),
        (",,A,B,C\n,A,,5,2.5\n,B,,,7\n,C,,,", "ABC"),
        (",A,B,C\nA\nB,5\nC,2.5,7", "ABC"),
        (",x,y,z\nx,0,5,2.5\ny,5,0,7\nz,2.5,7,0", "xyz"),
        (",7,8,4\n7,0,5,2.5\n8,5,0,7\n4,2.5,7,0", [7, 8, 4]),
        ("id,7,8,4\n7,0,5,2.5\n8,5,0,7\n4,2.5,7,0", [7, 8, 4]),
        (",0,1,2\n0,,5,2.5\n1,5,,7\n2,2.5,7,", [0, 1, 2]),
        ("0,1,2\n0,5,2.5\n5,0,7\n2.5,7,0", [0, 1, 2]),
        ("0,5,2.5\n5,0,7\n2.5,7,0", [1, 2, 3]),
        ("0 5 2.5\n5 0 7\n2.5 7 0", [1, 2, 3]),
        (",5,2.5\n5,,7\n2.5,7,", [1, 2, 3]),
        ("inf,5,2.5\n5,inf,7\n2.5,7,inf", [1, 2, 3]),
        ("0\n5,0\n2.5,7,0", [1, 2, 3]),
        ("0,5,2.5\n,0,7\n,,0", [1, 2, 3]),
        (",,\n5,,\n2.5,7,", [1, 2, 3]),
        (",5,2.5\n,,7\n,,", [1, 2, 3]),
    ],
)
def test_matrices_however_they_were_saved(tmp_path, text, names):
    instance = portfolio.read(write(tmp_path, "m.csv", text)).instance
    assert list(instance.stops) == list(names)
    assert instance.data.tolist() == [[0, 5, 2.5], [5, 0, 7], [2.5, 7, 0]]


def test_an_even_triangle_keeps_all_its_stops(tmp_path):
    assert portfolio.solve(write(tmp_path, "m.csv", ",1,2,3\n,,1,2\n,,,1\n,,,")).cost == 6


def test_an_error_in_a_workbook_is_no_empty_cell(tmp_path):
    path = workbook(tmp_path / "m.xlsx", Legs=[[None, "A", "B"], ["A", 0, "#REF!"], ["B", 1, 0]])
    with pytest.raises(portfolio.InputError, match="line 2: expected a number, found '#REF!'"):
        portfolio.read(path)


def test_forbidden_legs_are_counted_and_not_used(cli, tmp_path):
    # Only A, C, B and back is allowed.
    file = write(tmp_path, "m.csv", ",A,B,C\nA,0,,9\nB,9,0,1\nC,Inf,9,0\n")
    out = cli("solve", file)[1]
    assert "with 2 forbidden legs" in out and "cost: 27" in out


@pytest.mark.parametrize(
    ("cut", "options", "cause"),
    [
        (np.s_[:, 4], {}, "no leg leads to 'E'"),
        (np.s_[4], {}, "no leg leaves 'E'"),
        (np.s_[:, 4], {"open": True, "start": "A"}, "no leg leads to 'E'"),
        (np.s_[:4, 4:], {}, "'E' cannot be reached from 'A'"),
        (np.s_[:, 4], {"open": True}, None),
        (np.s_[4], {"end": "E"}, None),
    ],
)
def test_a_stop_that_cannot_be_reached_is_named(cut, options, cause):
    legs = np.ones((8, 8))
    legs[cut] = INF
    result = portfolio.solve(portfolio.matrix(legs, "ABCDEFGH", **options), 10)
    if cause:
        assert result.status == "infeasible" and cause in result.notes[0]
    else:
        assert result.cost == 7


def test_a_solve_of_an_array_can_be_resumed(tmp_path):
    problem = portfolio.matrix(np.random.default_rng(0).random((70, 70)), start=5, open=True)
    first = portfolio.solve(problem, 4, out=tmp_path)
    longer = portfolio.resume(tmp_path, 8)
    assert longer.cost <= first.cost and longer.solution["tour"][0] == 5
    assert portfolio.check(problem, longer.saved) == longer.cost


@pytest.mark.parametrize(
    ("last", "count"),
    [("Total,9,1", 4), ("Total,3,3", 3), ("Total,1,1", 3), ("Average,1,", 3)],
)
def test_a_stop_named_total_is_not_lost_to_one_coordinate_at_the_mean(tmp_path, last, count):
    path = write(tmp_path, "stops.csv", f"name,x,y\nA,0,0\nB,3,0\nC,0,3\n{last}\n")
    assert len(portfolio.solve(path).solution["tour"]) == count


def test_a_frame_whose_index_has_lost_its_leading_zeros(tmp_path):
    import pandas as pd

    path = write(tmp_path, "m.csv", ",007,010,011\n007,0,1,9\n010,9,0,1\n011,1,9,0\n")
    for index_column in 0, None:
        assert portfolio.solve(pd.read_csv(path, index_col=index_column)).cost == 3
