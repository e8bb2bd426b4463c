import math
import os
import signal
import threading

import numpy as np
import pytest
from support import EXAMPLES, outcome
from toy.arms import answer
from toy.problem import Toy

import portfolio
from portfolio.core.arm import Arm, ArmOutput
from portfolio.engine.pool import Pool


def test_workers_and_back_ends_do_not_change_the_result():
    options = {"budget": 150, "arms": "draw,constant,descend", "seed": 5}
    expected = outcome(portfolio.solve(Toy(), workers=1, **options))
    for workers in 2, 5:
        assert outcome(portfolio.solve(Toy(), workers=workers, **options)) == expected
    assert outcome(portfolio.solve(Toy(), time_limit=600, **options)) == expected
    assert outcome(portfolio.solve(Toy(), **options | {"seed": 6})) != expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"workers": 2},
        {"workers": 3},
        {"backend": "loky"},
        {"backend": "loky", "workers": 1},
        {"time_limit": 9000},
    ],
)
def test_a_tour_is_the_same_on_threads_and_processes(options):
    path = EXAMPLES / "clusters1000.tsp"
    assert outcome(portfolio.solve(path, 30, **options)) == outcome(
        portfolio.solve(path, 30, workers=1)
    )


def test_a_decision_sees_only_the_runs_a_window_back():
    seen = []

    def follow(model, context):
        seen.append(len(context.parents))
        return answer(1)

    toy = Toy(more_arms=(Arm("follow", "", follow, "seeded", parents=1),))
    portfolio.solve(toy, 9, arms="follow", window=4, workers=1)
    assert seen == [0, 0, 0, 0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(("budget", "runs"), [(None, 500), (1, 1), (37, 37)])
def test_the_budget_is_spent_exactly(budget, runs):
    result = portfolio.solve(Toy(), budget)
    assert (result.stopped_by, result.runs, sum(arm.runs for arm in result.arms)) == (
        "budget",
        runs,
        runs,
    )


def test_target_and_stall():
    reached = portfolio.solve(Toy(), target=1100)
    assert reached.stopped_by == "target" and reached.cost <= 1100 and reached.runs < 500
    stalled = portfolio.solve(Toy(), stall=600, arms="constant")
    assert (stalled.stopped_by, stalled.runs) == ("stall", 601)


def test_a_time_limit_keeps_what_cut_off_runs_hand_in():
    result = portfolio.solve(Toy(), time_limit=0.3, arms="until_halted")
    assert (result.stopped_by, result.cost) == ("time-limit", 42)


def test_ctrl_c_raises_with_the_best_so_far():
    def interrupt(model, context):
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        return answer(5)

    toy = Toy(more_arms=(Arm("interrupt", "", interrupt),))
    with pytest.raises(portfolio.Interrupted) as caught:
        portfolio.solve(toy, 2, arms="interrupt,until_halted")
    assert (caught.value.result.stopped_by, caught.value.result.cost) == ("interrupt", 5)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_arms_that_crash_or_cheat_are_dropped_and_the_solve_goes_on():
    result = portfolio.solve(Toy(), 100, arms="crash,cheat,constant")
    assert (result.cost, result.runs) == (1500, 100)
    assert result.notes == (
        "crash was dropped: RuntimeError: out of ideas",
        "cheat was dropped: it returned an invalid solution: it is negative",
    )
    assert result.arms[2].runs > 85


@pytest.mark.parametrize("arms", ["find_nothing", "crash"])
def test_finding_nothing_is_not_called_infeasible(arms):
    result = portfolio.solve(Toy(), 20, arms=arms)
    assert (result.status, result.cost, result.solution) == ("unknown", None, None)


@pytest.mark.parametrize("arms", ["prove", "draw,prove"])
def test_the_exact_arm_doubles_until_it_has_a_proof(arms):
    result = portfolio.solve(Toy(), 2000, arms=arms)
    assert (result.status, result.stopped_by, result.cost) == ("optimal", "proof", 7)
    assert result.arms[-1].runs == 2


def test_without_combining_seeded_arms_are_left_out():
    assert portfolio.solve(Toy(), 200, arms="constant,descend").cost < 1500
    assert portfolio.solve(Toy(), 200, arms="constant,descend", combine=False).cost == 1500


def test_a_window_below_the_workers_is_pointed_out():
    assert "--window 16" in portfolio.solve(Toy(), 20, window=2, workers=4).notes[0]


def test_the_pool_keeps_the_best_distinct_solutions_and_close_ones_compete():
    pool = Pool()
    for value in 50, 30, 30, 70, 10:
        pool.admit(3, value, np.array([value]))
    assert [member.cost for member in pool.members] == [10, 30, 50]
    for value in 32, 28:
        pool.admit(3, value, np.array([value]), lambda a, b: abs(a[0] - b[0]), radius=5)
    assert [member.cost for member in pool.members] == [10, 28, 50]


def test_the_api_writes_nothing_unless_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert portfolio.solve(EXAMPLES / "towns30.tsp").saved is None
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("bound", [1501, math.inf])
def test_a_bound_above_a_checked_solution_is_the_arms_error_and_no_proof(bound):
    def boast(model, context):
        return ArmOutput(None, bound)

    result = portfolio.solve(Toy(more_arms=(Arm("boast", "", boast),)), 20, arms="constant,boast")
    assert (result.status, result.cost, result.lower_bound) == ("feasible", 1500, None)
    assert "is better than the bound" in result.arms[1].error
