"""Weights of very different sizes: stand-ins for "no road", and large parts that all tours pay."""

import math
from fractions import Fraction

import numpy as np
import pytest
from raw_bounds import highest_bound
from support import matrix_file, points_file, write

import portfolio
from portfolio.problems.routing.picture import route_of

STAND_INS = [99999999, 999999999, 1e12, 1e15, 2**63 - 1, 1e18, 1e30, 1e308]
ENDS = [{}, {"open": True}, {"open": True, "start": 1}, {"open": True, "start": 1, "end": 3}]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def optimum(matrix, open=False, start=None, end=None):
    """Return the exact optimum, from the cheapest path through each set of stops to each stop."""
    size, unit = len(matrix), 2**60
    legs = [
        {b: int(Fraction(weight) * unit) for b, weight in enumerate(row) if weight < math.inf}
        for row in matrix.tolist()
    ]
    firsts = range(size) if open and start is None else [start or 0]
    paths = {(1 << stop, stop): 0 for stop in firsts}
    for _ in range(size - 1):
        longer = {}
        for (seen, a), cost in paths.items():
            for b, weight in legs[a].items():
                if not seen >> b & 1:
                    key = seen | 1 << b, b
                    longer[key] = min(longer.get(key, math.inf), cost + weight)
        paths = longer
    if open:
        costs = [cost for (_, last), cost in paths.items() if end in (None, last)]
    else:
        costs = [cost + legs[last][0] for (_, last), cost in paths.items() if 0 in legs[last]]
    return Fraction(min(costs), unit) if costs else math.inf


def mirrored(matrix):
    return np.triu(matrix, 1) + np.triu(matrix, 1).T


def assert_solved(matrix, **ends):
    problem, best = portfolio.matrix(matrix, **ends), optimum(matrix, **ends)
    result, bound = portfolio.solve(problem, 12), highest_bound(problem)
    assert not any(arm.error for arm in result.arms)
    if best == math.inf:
        assert result.solution is None
        return
    # A cost with fractions is rounded to 15 digits, or at most to a whole number.
    rounding = 0 if best.denominator == 1 else min(best / 10**14, Fraction(1, 2))
    assert abs(Fraction(result.cost) - best) <= rounding
    assert best / 2 <= bound <= best + rounding


def roads(size, directed, whole):
    rng = np.random.default_rng(size)
    points = rng.random((size, 2)) * 10_000
    matrix = np.linalg.norm(points[:, None] - points, axis=2)
    matrix *= 1 + 0.2 * directed * rng.random(matrix.shape)
    return matrix.round() if whole else matrix


@pytest.mark.slow
@pytest.mark.parametrize("share", [0, 0.8], ids=["one pair", "most"])
@pytest.mark.parametrize(
    ("directed", "whole", "ends"),
    [
        (False, False, ENDS[0]),
        (False, True, ENDS[3]),
        (True, True, ENDS[0]),
        (True, False, ENDS[1]),
    ],
)
def test_any_stand_in_gives_the_tour_and_bound_that_inf_gives(share, directed, whole, ends):
    rng, matrix = np.random.default_rng(0), roads(60, directed, whole)
    closed = mirrored(rng.random(matrix.shape)) > 1 - share
    closed[5, 9] = closed[9, 5] = True
    several = mirrored(rng.choice(np.array(STAND_INS, float), matrix.shape))

    def solved(stand_in):
        result = portfolio.solve(portfolio.matrix(np.where(closed, stand_in, matrix), **ends), 4)
        return result.solution, result.cost, result.lower_bound

    expected = solved(math.inf)
    assert 0.8 * expected[1] < expected[2]
    for stand_in in [*map(float, STAND_INS), several]:
        assert solved(stand_in) == expected


@pytest.mark.parametrize("stand_in", [*STAND_INS, "1E+30"])
@pytest.mark.parametrize("kind", ["csv", "TSP", "ATSP"])
def test_files_take_any_stand_in(tmp_path, kind, stand_in):
    size = 8
    rows = [[stand_in] * size for _ in range(size)]
    for stop in range(size):
        rows[stop][stop - 1] = rows[stop - 1][stop] = 2.5
    if kind == "csv":
        path = write(tmp_path, "t.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))
    else:
        weights = [weight for row in rows for weight in row]
        path = write(tmp_path, "t.tsp", matrix_file(size, weights, kind=kind))
    result = portfolio.solve(path, 4, out=tmp_path / "out")
    assert (result.cost, result.status) == (20, "optimal")


@pytest.mark.parametrize("stand_in", [*STAND_INS[:-1], 8e307])
@pytest.mark.parametrize("size", [4, 30])
def test_a_stop_that_only_stand_ins_reach_costs_their_true_sum(tmp_path, stand_in, size):
    line = np.arange(size, dtype=float)
    matrix = np.abs(line[:, None] - line)
    matrix[0] = matrix[:, 0] = stand_in
    problem, best = portfolio.matrix(matrix), 2 * int(float(stand_in)) + size - 2
    result = portfolio.solve(problem, 12, out=tmp_path)
    assert (result.cost, result.status) == (best, "optimal")
    assert highest_bound(problem) == best
    assert problem.render(np.arange(size))["tour.csv"].split()[-1].endswith(f",{best}")


@pytest.mark.parametrize("size", [4, 30])
def test_tours_that_all_cost_more_than_a_float_holds_are_refused(size):
    matrix = np.ones((size, size))
    matrix[0] = matrix[:, 0] = 1e308
    with pytest.raises(portfolio.InputError, match="every tour needs legs that add up to more"):
        portfolio.solve(portfolio.matrix(matrix), 4)
    assert portfolio.solve(portfolio.matrix(matrix, open=True), 4).cost == int(1e308) + size - 2


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(48))
def test_stand_ins_that_tours_may_need_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(6, 10),) * 2
    matrix = rng.integers(51, size=shape) / rng.choice([1, 1, 7])
    stand_ins = rng.choice(np.array([*STAND_INS[:-1], math.inf], float), rng.integers(1, 3))
    matrix = np.where(rng.random(shape) < 0.7, rng.choice(stand_ins, shape), matrix)
    assert_solved(matrix if seed % 2 else mirrored(matrix), **ENDS[seed // 2 % 4])


@pytest.mark.slow
@pytest.mark.parametrize("ends", ENDS)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("part", ["common", "with stand-ins", "fractions", "per row", "per stop"])
def test_a_large_part_that_every_tour_pays_hides_nothing(part, directed, ends):
    rng = np.random.default_rng(1)
    matrix = rng.integers(51, size=(11, 11)) / (4 if part == "fractions" else 1)
    matrix = matrix if directed else mirrored(matrix)
    tolls = rng.integers(10**14, size=(11, 1))
    matrix += {"per row": tolls, "per stop": tolls + tolls.T}.get(part, 1e14)
    if part == "with stand-ins":
        matrix[2, 5] = matrix[5, 2] = 1e15
        matrix[4, 7] = matrix[7, 4] = 1e30
    assert_solved(matrix, **ends)


def test_a_large_matrix_with_a_toll_per_stop_is_solved_as_well_as_without():
    matrix = roads(600, False, True)
    tolls = np.random.default_rng(0).integers(10**13, size=600)
    plain = portfolio.solve(portfolio.matrix(matrix), 12)
    problem, paid = portfolio.matrix(matrix + tolls + tolls[:, None]), 2 * int(tolls.sum())
    assert portfolio.solve(problem, 12).cost - paid < 1.01 * plain.cost
    assert 0.97 * plain.cost < highest_bound(problem) - paid <= plain.cost


@pytest.mark.slow
@pytest.mark.parametrize("far", [11, 5, 1], ids=["all", "half", "one"])
@pytest.mark.parametrize("rounded", [False, True])
def test_far_away_coordinates_reach_the_optimum(tmp_path, far, rounded):
    points = np.random.default_rng(far).integers(51, size=(11, 2))
    points[:far] += 9 * 10**9
    if rounded:
        problem = portfolio.read(write(tmp_path, "t.tsp", points_file(points)))
    else:
        problem = portfolio.points(points)
    best = float(optimum(problem.instance.matrix()))
    assert portfolio.solve(problem, 12).cost == pytest.approx(best, rel=1e-14)
    assert highest_bound(problem) <= best * (1 + 1e-14)


def test_a_fixed_edge_keeps_its_huge_weight(tmp_path):
    line = np.arange(9.0)
    matrix = np.abs(line[:, None] - line)
    matrix[0, 8] = matrix[8, 0] = matrix[2, 4] = matrix[4, 2] = 1e18
    text = matrix_file(9, matrix.ravel(), extra="FIXED_EDGES_SECTION\n1 9\n-1\n")
    problem = portfolio.read(write(tmp_path, "t.tsp", text))
    assert portfolio.solve(problem, 12).cost == highest_bound(problem) == 10**18 + 8


def test_a_stand_in_does_not_change_the_picture():
    matrix, pictures = roads(30, False, True), []
    for stand_in in math.inf, 999999999, 1e308:
        matrix[5, 9] = matrix[9, 5] = stand_in
        pictures.append(route_of(portfolio.matrix(matrix).data, np.arange(30)).points.tolist())
    assert pictures[0] == pictures[1] == pictures[2]


def test_weights_below_the_limit_are_refused(tmp_path):
    for name, text in ("t.csv", "0,-1e16\n1,0\n"), ("t.tsp", matrix_file(2, [-1e16], "UPPER_ROW")):
        with pytest.raises(portfolio.InputError, match=r"line \d: .*the limit is -1e15"):
            portfolio.read(write(tmp_path, name, text))
    with pytest.raises(
        portfolio.InputError, match=r"costs\[0, 1\] is -1e\+16; expected at least -1e\+15"
    ):
        portfolio.matrix([[0, -1e16], [1, 0]])
