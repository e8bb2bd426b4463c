import gzip

import numpy as np
import pytest
import tsplib95
from hypothesis import given, settings
from support import best_known, damaged, matrix_file, needs_shared, points_file, write

import portfolio
from portfolio.problems.routing.metrics import TSPLIB_METRICS as METRICS
from portfolio.problems.routing.tour.model import build_model

RECTANGLE = points_file([(0, 0), (30, 0), (30, 40.5), (0, 40.5)])
MATRIX = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


def read(tmp_path, text, name="t.tsp"):
    return portfolio.read(write(tmp_path, name, text))


@pytest.mark.parametrize(
    ("metric", "point", "length"),
    [
        ("EUC_2D", (1.5, 2), 3),  # 2.5 rounds up
        ("EUC_3D", (2, 3, 6), 7),
        ("MAN_2D", (1.3, -2.3), 4),
        ("MAN_3D", (1, 2, 3), 6),
        ("MAX_2D", (1, -7.4), 7),
        ("MAX_3D", (1, 2, 9), 9),
        ("CEIL_2D", (3, 4.1), 6),
        ("ATT", (30, 40), 16),  # sqrt(250) = 15.8
        ("GEO", (0, 0.30), 56),  # half a degree of the equator is 55.66 km
        ("XRAY1", (350, 4, 2), 1000),  # ten degrees the short way round
        ("XRAY2", (5, 9, 2.3), 600),  # 4, 6 and 2 seconds
    ],
)
def test_each_metric_gives_the_length_worked_out_by_hand(tmp_path, metric, point, length):
    problem = read(tmp_path, points_file([(0,) * len(point), point], metric))
    assert problem.cost(np.array([0, 1])) == 2 * length


@pytest.mark.parametrize("metric", METRICS)
def test_checker_and_kernel_agree_with_another_reader(tmp_path, metric):
    points = np.random.default_rng(1).uniform(-80, 80, (25, METRICS[metric].dimensions)).round(2)
    instance = read(tmp_path, points_file(points, metric)).instance
    model = build_model(instance)
    a, b = np.triu_indices(25, 1)
    ours = instance.legs(model.stop_at[a], model.stop_at[b])
    assert ours.tolist() == model.lengths(a, b).tolist()
    other = tsplib95.load(tmp_path / "t.tsp")
    theirs = [
        other.get_weight(i + 1, j + 1)
        for i, j in zip(model.stop_at[a], model.stop_at[b], strict=True)
    ]
    # That reader takes pi in full, which moves a few distances on the globe by a kilometre.
    assert np.abs(ours - theirs).max() <= (metric == "GEO")


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("FULL_MATRIX", np.ravel(MATRIX)),
        ("UPPER_ROW", [1, 2, 3, 4, 5, 6]),
        ("LOWER_ROW", [1, 2, 4, 3, 5, 6]),
        ("UPPER_COL", [1, 2, 4, 3, 5, 6]),
        ("LOWER_COL", [1, 2, 3, 4, 5, 6]),
        ("UPPER_DIAG_ROW", [0, 1, 2, 3, 0, 4, 5, 0, 6, 0]),
        ("LOWER_DIAG_ROW", [0, 1, 0, 2, 4, 0, 3, 5, 6, 0]),
        ("UPPER_DIAG_COL", [0, 1, 0, 2, 4, 0, 3, 5, 6, 0]),
        ("LOWER_DIAG_COL", [9, 1, 2, 3, 9, 4, 5, 9, 6, 9]),
    ],
)
def test_every_matrix_layout(tmp_path, layout, weights):
    assert read(tmp_path, matrix_file(4, weights, layout)).instance.data.tolist() == MATRIX


@pytest.mark.parametrize(
    "edges",
    [
        "EDGE_LIST\nEDGE_DATA_SECTION\n1 3\n3 2\n2 4\n4 1\n-1",
        "ADJ_LIST\nEDGE_DATA_SECTION\n1 3 4 -1\n2 3 4 -1\n-1",
    ],
)
def test_edges_that_are_not_listed_are_forbidden(tmp_path, edges):
    text = points_file([(0, 0), (30, 0), (30, 40), (0, 40)], extra=f"EDGE_DATA_FORMAT: {edges}\n")
    assert portfolio.solve(read(tmp_path, text)).cost == 50 + 40 + 50 + 40


def rows_changed(change):
    head, rows = RECTANGLE.split("SECTION\n")
    return f"{head}SECTION\n{change(rows)}"


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(RECTANGLE.encode(), mtime=0),
        RECTANGLE.encode("utf-8-sig"),
        RECTANGLE.encode("utf-16"),
        ("COMMENT : Grötschel's Städte\n" + RECTANGLE).encode("cp1252"),
        RECTANGLE.replace("\n", "\r\n"),
        RECTANGLE.replace("\n", "\r"),
        RECTANGLE.replace("\n", "  \n\n"),
        RECTANGLE.replace(" : ", ":").lower(),
        RECTANGLE.replace(" : ", " ").replace(" ", "\t"),
        RECTANGLE.replace("EOF\n", "").rstrip(),
        RECTANGLE.replace("TSP", "TSP (by someone)"),
        "Tuesday's round\n\n" + RECTANGLE,
        "Name of the round\nType of vehicle: van\n" + RECTANGLE,
        rows_changed(lambda rows: "# id x y\n" + rows),
        rows_changed(lambda rows: rows.replace(" ", ",")),
        rows_changed(lambda rows: rows.replace(" ", ", ")),
        rows_changed(lambda rows: rows.replace(" ", ";").replace(".", ",")),
        rows_changed(lambda rows: rows.replace("30", "3.0e+01").replace("1 0", "001 0")),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, data):
    assert read(tmp_path, data).cost(np.arange(4)) == 30 + 41 + 30 + 41


def with_fixed(edges):
    return RECTANGLE.replace("EOF", f"FIXED_EDGES_SECTION\n{edges}\nEOF")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (b"\x1f\x8b\x08 cut", "cannot be read"),
        ("hello\n", "line 1: this is in no format"),
        (RECTANGLE.replace("4 0 40.5\n", ""), "line 8: DIMENSION is 4, but 3 cities"),
        (RECTANGLE.replace(": 4", ": 3"), "line 9: DIMENSION is 3, but 4 cities"),
        (RECTANGLE.replace("2 30 0", "2 30"), "line 7: expected an id and 2 coordinates"),
        (RECTANGLE.replace("2 30 0", "2 3O 0"), "line 7: expected a number, found '3O'"),
        (RECTANGLE.replace("2 30 0", "2 30-1 0"), "line 7: expected a number, found '30-1'"),
        (RECTANGLE.replace("2 30 0", "2 nan 0"), "line 7: expected a number"),
        (RECTANGLE.replace("2 30 0", "2 1e99 0"), "line 7: 1e\\+99 is too large"),
        (RECTANGLE.replace("40.5", "1,405"), "line 8: the comma in '1,405' is ambiguous"),
        (RECTANGLE.replace("3 30", "2 30"), "line 8: city 2 is listed twice"),
        (RECTANGLE.replace("TSP", "SOP"), "line 2: TYPE 'SOP' is not supported"),
        (RECTANGLE.replace("EOF", "DEMAND_SECTION\n1 0"), "line 10: DEMAND_SECTION belongs"),
        (RECTANGLE.replace(": 4", ": 99999999999"), "line 3: DIMENSION must be"),
        (RECTANGLE.replace("EUC_2D", "SPECIAL"), "line 4: EDGE_WEIGHT_TYPE 'SPECIAL'"),
        (RECTANGLE.replace("EDGE_WEIGHT_TYPE : EUC_2D\n", ""), "EDGE_WEIGHT_TYPE is missing"),
        (RECTANGLE.replace("NODE", "SALESMEN : 3\nNODE"), "line 5: 'SALESMEN : 3' is no TSPLIB"),
        (RECTANGLE + RECTANGLE, "line 11: NAME comes after EOF"),
        (with_fixed("1 9\n-1"), "line 11: there is no city 9"),
        (with_fixed("1 2\n1 3\n1 4\n-1"), "line 13: stop 1 has too many fixed edges"),
        (with_fixed("1 2\n2 3\n3 1\n-1"), "line 13: fixed edges close a loop"),
        (with_fixed("1 2"), "line 11: the list of edges must end with -1"),
        (matrix_file(4, [1, 2, 3], "UPPER_ROW"), "line 7: .* needs 6 weights, found 3"),
        (matrix_file(2, [0, 1, 2, 0]), "line 7: .* write TYPE: ATSP"),
        (matrix_file(10_001, [1]), "DIMENSION must be a whole number from 1 to 10000"),
    ],
)
def test_bad_input_is_refused_with_its_place_and_cause(tmp_path, text, message):
    with pytest.raises(portfolio.InputError, match=f"t.tsp.*{message}"):
        read(tmp_path, text)


SAMPLES = [
    RECTANGLE,
    with_fixed("1 3\n-1"),
    points_file([(i, i * i % 7) for i in range(8)], "GEO"),
    matrix_file(7, range(21), "UPPER_ROW"),
    matrix_file(6, range(36), kind="ATSP"),
]


@pytest.mark.slow
@settings(max_examples=500)
@given(damaged(SAMPLES))
def test_a_damaged_file_is_solved_or_refused_in_one_line(tmp_path, data):
    try:
        problem = read(tmp_path, data)
    except portfolio.InputError as error:
        assert "t.tsp" in str(error) and "\n" not in str(error)
    else:
        result = portfolio.solve(problem, 2, arms="greedy-lk3", effort=0.01)
        assert result.arms[0].error is None


@needs_shared
@pytest.mark.parametrize("name", best_known("tsp"))
def test_public_instances_are_read_and_their_optimal_tours_recount(name):
    path, optimum = best_known("tsp")[name]
    problem = portfolio.read(path)
    assert problem.name == name
    if (tour := path.with_suffix(".opt.tour")).exists():
        assert portfolio.check(problem, tour) == optimum
