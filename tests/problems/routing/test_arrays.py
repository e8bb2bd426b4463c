"""Tours from arrays and frames, and the data that they build."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from support import write

import portfolio
from portfolio import InputError
from portfolio.problems.routing.building import from_coordinates, from_matrix
from portfolio.problems.routing.data import Coordinates
from portfolio.problems.routing.metrics import PLANE, SPHERE
from portfolio.problems.routing.picture import route_of
from portfolio.problems.routing.problem import TourProblem

RECTANGLE = [[0, 0], [3, 0], [3, 4], [0, 4]]
#: Round a, b, c costs 1 + 2 + 3, and the other way 10 + 20 + 30.
ONE_WAY = pd.DataFrame([[0, 1, 10], [30, 0, 2], [3, 20, 0]], index=[*"abc"], columns=[*"abc"])


@pytest.mark.parametrize(
    "names", [["a", "b", "# depot", "Total"], ["A", "a", "1", "01"], [4, "=x", "a,b", "x;y"]]
)
@pytest.mark.parametrize("make", [portfolio.points, portfolio.places])
def test_every_name_is_a_stop_and_comes_back_as_given(make, names, tmp_path):
    problem = make(RECTANGLE, names, start=names[0], end=names[3])
    result = portfolio.solve(problem, out=tmp_path)
    assert result.solution["tour"] == names
    assert portfolio.check(problem, result.saved) == result.cost
    assert portfolio.resume(tmp_path).solution["tour"] == names


@pytest.mark.parametrize(
    "frame",
    [
        ONE_WAY,
        ONE_WAY.loc[[*"cab"]],
        ONE_WAY[[*"bac"]],
        ONE_WAY.reset_index(drop=True),
        ONE_WAY.set_axis(range(3), axis="columns"),
    ],
)
def test_a_matrix_is_read_by_its_labels(frame):
    result = portfolio.solve(portfolio.matrix(frame, start="a"))
    assert (result.cost, result.solution["tour"]) == (6, ["a", "b", "c"])


@pytest.mark.parametrize(
    ("rows", "columns"), [([2, 0, 1], [0, 1, 2]), ([0, 1, 2], [2, 0, 1]), ([1, 2, 0], [2, 0, 1])]
)
def test_a_matrix_with_numbers_for_labels_is_read_by_them(rows, columns):
    frame = pd.DataFrame(ONE_WAY.to_numpy()).iloc[rows, columns]
    for labelled in frame, frame.rename(columns=str):
        result = portfolio.solve(portfolio.matrix(labelled, start=0))
        assert (result.cost, result.solution["tour"]) == (6, [0, 1, 2])


@pytest.mark.parametrize(
    "titles",
    [
        ("lon", "lat"),
        ("Longitude", "Latitude"),
        ("stopLng", "stopLat"),
        ("X", "Y"),
        ("Längengrad", "Breitengrad"),
    ],
)
def test_longitude_may_come_first(titles):
    # Over the pole, 60 degrees lie between these two.
    frame = pd.DataFrame([[-90, 60], [90, 60]], index=["Hudson Bay", "Siberia"], columns=titles)
    result = portfolio.solve(portfolio.places(frame, end="Siberia"))
    assert result.cost == pytest.approx(6371.0088 * math.pi / 3)
    assert result.solution["tour"] == ["Hudson Bay", "Siberia"]


def test_names_take_the_place_of_an_index_that_repeats_itself():
    frame = pd.DataFrame(RECTANGLE, index=[0, 1, 0, 1], columns=["y", "x"])
    instance = portfolio.points(frame, "abcd").instance
    assert instance.stops == ["a", "b", "c", "d"]
    assert instance.data[1].tolist() == [0, 3]


@pytest.mark.parametrize(
    ("make", "given", "keywords", "message"),
    [
        ("points", [[0, 0], [1, np.nan]], {}, "xy[1, 1] is nan"),
        ("points", [[0, 0, 0, 0]], {}, "xy must have 2 or 3 columns"),
        ("points", pd.DataFrame({"id": [1], "x": [2], "y": [3]}), {}, "its columns ['x', 'y']"),
        ("points", RECTANGLE, {"names": "abca"}, "names[3] is 'a', like names[0]"),
        ("points", RECTANGLE, {"start": 4}, "start 4 names no stop"),
        ("places", [[0, 0], [91, 0]], {}, "lat_lon[1, 0] is 91; expected at most 90"),
        ("places", pd.DataFrame({"a": [1], "b": [2]}), {}, "one column named lat"),
        ("matrix", ONE_WAY.rename(columns={"c": "d"}), {}, "costs.columns lacks the label 'c'"),
        ("matrix", ONE_WAY, {"names": "cba"}, "in another order"),
        ("matrix", ONE_WAY.astype("timedelta64[s]"), {}, "costs[0, 0] is a timedelta"),
        ("matrix", [[0, np.nan], [1, 0]], {}, "costs[0, 1] is nan"),
        ("matrix", np.ones((2, 3)), {}, "costs must be square"),
    ],
)
def test_what_is_unclear_is_refused_by_its_parameter(make, given, keywords, message):
    with pytest.raises(InputError) as caught:
        getattr(portfolio, make)(given, **keywords)
    assert message in str(caught.value)
    assert "--" not in str(caught.value)


@pytest.mark.parametrize(
    ("make", "given"), [("points", RECTANGLE), ("places", RECTANGLE), ("matrix", ONE_WAY)]
)
def test_a_command_is_given_a_file_with_the_same_costs(make, given, tmp_path):
    problem = getattr(portfolio, make)(given)
    file = problem.as_file()
    read = portfolio.read(write(tmp_path, file.path.name, file.content)).instance
    assert list(read.stops) == list(problem.instance.stops)
    assert read.matrix().tolist() == problem.instance.matrix().tolist()


def test_beside_a_matrix_coordinates_only_give_the_map(tmp_path):
    coordinates = Coordinates(np.array([[50.0, 8], [51, 9], [52, 7]]), SPHERE, ["lat", "lon"])
    data = from_matrix("roads", [*"abc"], ONE_WAY.to_numpy(float, True), coordinates=coordinates)
    result = portfolio.solve(TourProblem(data), out=tmp_path)
    assert result.cost == portfolio.resume(tmp_path).cost == 6
    assert result.saved.read_text().splitlines()[2] == "2,b,1,1,51,9"
    line = json.loads(result.saved.with_suffix(".geojson").read_text())["features"][0]
    assert line["geometry"]["coordinates"] == [[8, 50], [9, 51], [7, 52], [8, 50]]
    assert line["properties"] == {"name": "roads", "cost": 6}
    assert route_of(data, np.arange(3)).points.tolist() == [[8, 50], [9, 51], [7, 52]]


@pytest.mark.parametrize(
    ("stops", "points", "metric", "message"),
    [
        ("aa", [[0, 0], [1, 1]], PLANE, "'a' is used twice"),
        ("ab", [[0, 0]], PLANE, "1 points for 2 stops"),
        ("ab", [[0, 0], [np.nan, 1]], PLANE, "stop b cannot have the coordinate nan"),
        ("ab", [[0, -181], [0, 1]], SPHERE, "stop a cannot have the coordinate -181"),
    ],
)
def test_no_reader_can_build_invalid_data(stops, points, metric, message):
    with pytest.raises(InputError, match=message):
        from_coordinates("made", list(stops), Coordinates(np.array(points, float), metric))


def test_arms_are_offered_only_what_they_honour():
    one_way = portfolio.matrix(ONE_WAY.replace(30, np.inf), open=True)
    assert one_way.features == {"one-way legs", "forbidden legs", "open path"}
    plain = portfolio.points(RECTANGLE)
    assert plain.features == set()
    names = [{arm.name for arm in problem.admitted_arms()} for problem in (plain, one_way)]
    assert names[0] - names[1] == {"savings-lk2", "savings-or-opt", "nearest-2opt"}
    assert names[1] - names[0] == {"assignment-lk3", "two-way-lk3", "cp-sat-any"}
