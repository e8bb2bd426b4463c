import json
import math
import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from problems.contract.oracles import project_with_modes, psplib_with_modes
from raw_bounds import raw_bounds
from support import best_known, damaged, needs_shared, write

import portfolio
from portfolio.core.arm import RunContext
from portfolio.core.plan import PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.scheduling.multi_mode.model import build_model
from portfolio.problems.scheduling.multi_mode.prices import priced

#: The stock lets only one of activities 2 and 3 be quick. If that is 3, they can overlap, and the
#: project takes 5. If it is 2, they cannot, and it takes 2 + 4.
PSPLIB = """\
************************************************************************
jobs (incl. supersource/sink ):  4
RESOURCES
  - renewable                 :  1   R
  - nonrenewable              :  1   N
  - doubly constrained        :  0   D
************************************************************************
PRECEDENCE RELATIONS:
jobnr.    #modes  #successors   successors
   1        1          2           2   3
   2        2          1           4
   3        2          1           4
   4        1          0
************************************************************************
REQUESTS/DURATIONS:
jobnr. mode duration  R 1  N 1
------------------------------------------------------------------------
  1      1     0       0    0
  2      1     2       4    6
         2     5       1    2
  3      1     1       3    7
         2     4       2    3
  4      1     0       0    0
************************************************************************
RESOURCEAVAILABILITIES:
  R 1  N 1
    4    9
************************************************************************
"""
MMLIB = (
    PSPLIB.replace("DURATIONS:", "DURATIONS")
    .replace("duration  R 1  N 1", "dur\tR1\tN1\t")
    .replace("RESOURCEAVAILABILITIES:", "\n RESOURCE AVAILABILITIES ")
    .replace("   ", "\t")
)


def read(tmp_path, text, name="a.mm"):
    return portfolio.read(write(tmp_path, name, text))


def project(tmp_path, modes, pairs=(), capacity=(), stock=()):
    return read(tmp_path, psplib_with_modes(modes, pairs, capacity, stock))


def run_arm(problem, name, seed=0, effort=0.02, halted=False):
    (arm,) = (arm for arm in problem.arms() if arm.name == name)
    model = problem.plan(PlanRequest()).model
    return arm.run(model, RunContext(seed, effort, ints(1, halted))).solution


@pytest.mark.parametrize(
    "text",
    [
        PSPLIB,
        MMLIB,
        "\ufeff" + MMLIB.lower().replace("\n", " \r\n\r\n"),
        PSPLIB.replace("         2     5", "  2      2     5"),
        PSPLIB.replace("nonrenewable", "non-renewable"),
    ],
)
def test_modes_and_stocks_are_read_however_they_were_saved(tmp_path, text):
    data = read(tmp_path, text, "a.txt").data
    assert data.first_mode.tolist() == [0, 1, 3, 5, 6]
    assert data.duration.tolist() == [0, 2, 5, 1, 4, 0]
    assert data.resources.demand.ravel().tolist() == [0, 4, 1, 3, 2, 0]
    assert data.stocks.demand.ravel().tolist() == [0, 6, 2, 7, 3, 0]
    assert (data.resources.capacity.tolist(), data.stocks.capacity.tolist()) == ([4], [9])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("   2        2  ", "   2        0  ", "line 11: the number of modes must be from 1 to"),
        ("         2     5       1    2\n", "", "line 20: expected 2 modes of activity 2, found 1"),
        ("         2     5", "         3     5", "line 20: the next mode of activity 2 must be 2"),
        ("5       1    2", "5       1", "line 20: the line ends early"),
        ("5       1    2", "5       1   -2", "line 20: the demands cannot be -2"),
        ("  4      1     0       0    0\n", "", "line 22: expected 6 lines of demands, found 5"),
        ("    4    9", "    4", "line 27: the line ends early: expected 2 for the capacities"),
        ("0   D", "1   D", "line 6: .*doubly constrained resources, which we do not schedule"),
    ],
)
def test_bad_files_are_refused_with_their_line(tmp_path, old, new, message):
    with pytest.raises(portfolio.InputError, match=message):
        read(tmp_path, PSPLIB.replace(old, new))


@pytest.mark.slow
@settings(max_examples=300)
@given(damaged([PSPLIB, MMLIB]))
def test_a_damaged_file_is_solved_or_refused_in_one_line(tmp_path, data):
    try:
        problem = read(tmp_path, data)
    except portfolio.InputError as error:
        assert "a.mm" in str(error) and "\n" not in str(error)
    else:
        result = portfolio.solve(problem, 2, effort=0.01)
        assert not any(arm.error for arm in result.arms)


@pytest.mark.parametrize(("stock", "makespan"), [(13, 3), (9, 5)])
def test_the_stock_decides_how_many_can_be_quick(tmp_path, stock, makespan):
    result = portfolio.solve(read(tmp_path, PSPLIB.replace("4    9", f"4 {stock}")), effort=0.02)
    assert (result.cost, result.status) == (makespan, "optimal")


def test_rows_name_their_modes_and_check_holds_them_to_the_stock(cli, tmp_path):
    file = write(tmp_path, "a.mm", PSPLIB)
    solved = json.loads(cli("solve", file, "--effort", 0.02, "--json")[1])
    assert [row["mode"] for row in solved["solution"]["schedule"]] == [1, 2, 1, 1]
    assert "cost: 5" in cli("check", file, solved["saved"])[1]
    both_quick = write(tmp_path, "s.csv", "job,mode,start\n1,1,0\n2,1,0\n3,1,2\n4,1,3\n")
    status, out, _ = cli("check", file, both_quick)
    assert status == 1 and "13 of stock 1" in out


def test_no_activity_starts_before_the_release_date(tmp_path):
    header = "pronr. #jobs rel.date\n1 2 10\n***\nPRECEDENCE"
    result = portfolio.solve(read(tmp_path, PSPLIB.replace("PRECEDENCE", header)), effort=0.02)
    assert (result.cost, result.status) == (10 + 5, "optimal")


#: Each of three activities takes 2 of one stock or of the other, and there are 3 of each.
EITHER_STOCK = psplib_with_modes([[[1, 2, 0], [1, 0, 2]]] * 3, [], [], [3, 3])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PSPLIB.replace("4    9", "1 9"), "activity 3 needs 3 of resource 1, and there are 1"),
        (PSPLIB.replace("4    9", "4 4"), "use up at least 5 of stock 1, and there are 4"),
        (PSPLIB.replace("1          0\n", "1 1 2\n"), "2 -> 4 -> 2 form a cycle"),
        (EITHER_STOCK, "the limits on what is used up"),
    ],
)
def test_infeasible_projects_say_why(cli, tmp_path, text, cause):
    status, out, err = cli("solve", write(tmp_path, "a.mm", text), "--effort", 0.02, "--json")
    assert (status, json.loads(out)["status"]) == (1, "infeasible") and cause in err


def test_a_cycle_of_links_leaves_only_the_modes_that_take_no_time(tmp_path):
    # Activities 2 and 3 must take the stock, which leaves 1 and 4 their slow modes.
    modes = [[[1, 1], [3, 0]], [[0, 1], [2, 0]], [[0, 1], [2, 0]], [[1, 1], [4, 0]]]
    problem = project(tmp_path, modes, [(0, 1), (1, 2), (2, 1), (2, 3)], stock=[2])
    assert problem.cost(run_arm(problem, "squeezing")) == 3 + 4


def test_reduction_drops_modes_and_stocks_that_cannot_matter(tmp_path):
    too_large = [1, 5, 0, 0]
    too_wasteful = [1, 1, 7, 0]  # the other activity needs at least 2 of the 8
    dominated = [4, 2, 3, 0]  # once the second stock is seen to be enough
    first = [too_large, too_wasteful, dominated, [3, 2, 3, 1], [2, 2, 6, 1]]
    problem = project(tmp_path, [first, [[5, 1, 2, 1], [1, 1, 5, 1]]], [], [4], [8, 2])
    reduction = build_model(problem.data).reduction
    assert (reduction.modes.tolist(), reduction.stocks.tolist()) == ([3, 4, 5, 6], [0])
    # A schedule with the dominated mode can still be started from.
    assert problem.polished(np.array([2, 5, 9, 9])).tolist() == [3, 5, 0, 0]


def test_the_bound_sees_that_the_stock_allows_few_thrifty_modes(tmp_path):
    # Ten activities in a row on one resource, of which four can take 1 in place of 3.
    problem = project(tmp_path, [[[1, 1, 1], [3, 1, 0]]] * 10, [], [1], [4])
    assert raw_bounds(problem, arms=[]) == [4 * 1 + 6 * 3]


@pytest.mark.parametrize("seed", range(20))
def test_prices_bound_the_load_of_every_choice_of_modes(seed):
    rng = np.random.default_rng(seed)
    load = rng.integers(0, 50, (15, 2)) / 2
    share = rng.integers(0, 6, (15, 2)) / 16
    choices = np.array(list(product(*np.arange(15).reshape(5, 3))))
    allowed = choices[(share[choices].sum(axis=1) <= 1).all(axis=1)]
    least = math.ceil(load[allowed].sum(axis=1).max(axis=1).min())
    assert 0.6 * least < priced(np.arange(0, 16, 3), load, share, rounds=50).bound <= least


@pytest.mark.slow
@pytest.mark.parametrize("arm", ["mode-annealing", "squeezing"])
def test_each_search_by_itself_agrees_with_brute_force(tmp_path, arm):
    for seed in range(100, 140):
        case = project_with_modes(random.Random(seed))
        result = portfolio.solve(read(tmp_path, case.text), 5, arms=arm, effort=0.05, workers=1)
        assert result.cost == (None if case.optimum == math.inf else case.optimum), case.text


def tight_project(tmp_path, scale=1):
    """Return 40 activities whose stocks are just what one choice of modes uses, a thrifty one."""
    rng = np.random.default_rng(0)
    modes = rng.integers(1, 11, (40, 3, 5))
    modes[:, :, 0] = modes[:, :, 0] * scale + rng.integers(scale, size=(40, 3))
    thrifty = modes[:, :, 2:].sum(axis=2).argmin(axis=1)
    stock = modes[np.arange(40), thrifty, 2:].sum(axis=0)
    return project(tmp_path, modes.tolist(), [(i, i + 7) for i in range(33)], [20], stock)


@pytest.mark.parametrize("scale", [1, 10**9])
@pytest.mark.parametrize("arm", ["mode-annealing", "squeezing"])
def test_modes_are_found_for_stocks_with_nothing_to_spare(tmp_path, arm, scale):
    problem = tight_project(tmp_path, scale)
    assert problem.cost(run_arm(problem, arm)) > 0


@pytest.mark.parametrize("arm", ["mode-annealing", "squeezing"])
def test_a_halted_run_returns_at_once(tmp_path, arm):
    problem = project(tmp_path, [[[3, 2, 1], [4, 2, 0]]] * 5, [], [3], [2])
    assert problem.cost(run_arm(problem, arm, effort=1e9, halted=True)) >= 2 * 3 + 3 * 4


@needs_shared
@pytest.mark.slow
def test_public_instances_are_read_and_no_bound_passes_a_known_schedule():
    for name, (path, best) in best_known("multimode").items():
        assert 0.7 * best < max(raw_bounds(portfolio.read(path), arms=[])) <= best, name


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("name", ["mm-j3039_5", "J5019_2", "J10019_2"])
def test_published_optima_are_reached_and_proved(name):
    file, best = best_known("multimode")[name]
    result = portfolio.solve(file)
    assert (result.cost, result.status) == (best, "optimal")
