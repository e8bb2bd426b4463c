"""The small parts of the loop, each on its own."""

import math
import time

import numpy as np
import pytest
from toy.problem import Toy

from portfolio.core.plan import ExactSchedule
from portfolio.core.settings import Settings
from portfolio.engine.arm_record import ArmRecord
from portfolio.engine.clock import Clock
from portfolio.engine.exact_timing import may_attempt, next_span
from portfolio.engine.incumbent import Incumbent
from portfolio.engine.pacing import Counted, Timed
from portfolio.engine.policy import Policy
from portfolio.engine.solve import Solve
from portfolio.engine.state import State
from portfolio.engine.stopping import Stopping
from portfolio.engine.tasks import PendingBound, PendingRun
from portfolio.engine.turns import AsFinished, FixedWindow

SOLUTION = np.array([0])


class StoppedClock(Clock):
    def __init__(self, limit=None, seconds=0.0):
        super().__init__(limit, 0.0)
        self.seconds = seconds

    def elapsed(self):
        return self.seconds


def state_with(cost=None, bound=None, **counts):
    solution = None if cost is None else SOLUTION
    bounds = {} if bound is None else {"bound": bound}
    return State(Incumbent(solution, cost, bounds=bounds), **counts)


def run(number, due, arm=0):
    return PendingRun(due=due, number=number, arm=arm, effort=1.0, progress=0.0)


@pytest.mark.parametrize(
    ("options", "state", "of_the_solve", "of_the_runs"),
    [
        ({}, state_with(10, 9), None, None),
        ({}, state_with(10, 10), "proof", "proof"),
        ({}, state_with(None, 10), None, None),
        ({}, state_with(None, math.inf), "proof", "proof"),
        ({"target": 10}, state_with(11), None, None),
        ({"target": 10}, state_with(10, 10), "target", "target"),
        ({"stall": 5}, state_with(10, stalled=4), None, None),
        ({"stall": 5}, state_with(10, stalled=5), None, "stall"),
        ({"time_limit": 3.5}, state_with(10), None, None),
        ({"time_limit": 3}, state_with(10), "time-limit", "time-limit"),
        ({"time_limit": 3}, state_with(10, 10), "proof", "proof"),
    ],
)
def test_the_reason_to_stop_after_three_seconds(options, state, of_the_solve, of_the_runs):
    settings = Settings(**options)
    stopping = Stopping(settings, state, StoppedClock(settings.time_limit, 3.0), sense=1)
    assert (stopping.of_the_solve(), stopping.of_the_runs()) == (of_the_solve, of_the_runs)


def test_a_target_is_a_score_when_maximising():
    reasons = [
        Stopping(Settings(target=10), state_with(-score), StoppedClock(), sense=-1).of_the_solve()
        for score in (9, 10)
    ]
    assert reasons == [None, "target"]


def test_an_interrupt_comes_before_any_other_reason_and_halts_the_work():
    clock = StoppedClock()
    clock.interrupt()
    assert Stopping(Settings(), state_with(1, 1), clock, sense=1).of_the_solve() == "interrupt"
    assert clock.is_halted


def test_dropped_runs_do_not_spend_the_budget():
    state = state_with(launched=10, dropped=1)
    stopping = Stopping(Settings(10), state, StoppedClock(), sense=1)
    assert not stopping.is_budget_spent()
    state.launched += 1
    assert stopping.is_budget_spent()


def test_counted_pacing_goes_by_runs_alone():
    pacing = Counted(runs=200)
    assert pacing.progress(state_with(launched=60, dropped=10)) == 0.25
    assert (pacing.fitted_span(1000, until=0.0), pacing.due(77)) == (1000, 77)


@pytest.mark.parametrize(("workers", "span"), [(1, 6), (2, 12), (8, 12)])
def test_timed_pacing_fits_a_long_task_into_the_time_that_is_left(workers, span):
    pacing = Timed(StoppedClock(10, 2.0), runs_share=0.8, run_seconds=0.5, workers=workers)
    assert pacing.progress(state_with()) == 0.25
    assert pacing.fitted_span(1000, until=8.0) == span
    assert pacing.fitted_span(3, until=8.0) == 3
    assert pacing.fitted_span(3, until=1.0) == 1
    assert pacing.due(77) == math.inf


def test_a_fixed_window_waits_for_the_oldest_run_when_it_is_due():
    turns = FixedWindow(window=2)
    pending = [run(0, due=2), run(1, due=3)]
    assert not turns.must_wait(state_with(launched=1, pending=pending[:1]))
    assert turns.must_wait(state_with(launched=2, pending=pending))
    assert turns.awaited(state_with(pending=pending)) == pending[:1]


def test_the_slow_bound_is_told_before_a_run_that_is_due_with_it():
    tasks = [run(5, due=9), PendingBound(due=9), run(4, due=8)]
    assert [task.number for task in sorted(tasks)] == [4, -1, 5]


def test_per_second_an_untried_arm_gets_one_run_at_a_time_unless_a_worker_would_idle():
    turns = AsFinished(window=9, workers=2)
    arms = [ArmRecord("untried"), ArmRecord("tried", runs=1)]
    state = state_with(arms=arms, pending=[run(1, 9, arm=0)])
    assert turns.offered(state, [0, 1]) == [1]
    assert turns.offered(state, [0]) == [0]
    state.pending.append(run(2, 9, arm=1))
    assert turns.offered(state, [0]) is None
    assert turns.work(0.25) == 0.25


def test_the_spans_of_an_exact_arm_double_up_to_a_limit():
    spans = [next_span(ExactSchedule(span=8), ArmRecord("", attempts=n)) for n in (0, 1, 2, 999)]
    assert spans == [8, 16, 32, 2**20]


@pytest.mark.parametrize(
    ("arm", "state", "budget", "may"),
    [
        # The first attempt waits for more than 5 results, or for the budget's last run.
        ({}, state_with(1, told=5, launched=9), 500, False),
        ({}, state_with(1, told=6, launched=9), 500, True),
        ({}, state_with(1, told=0, launched=3), 4, True),
        # After 10, a span of 20 makes 30, which is a tenth of 280 + 20 runs.
        ({"attempts": 1}, state_with(1, launched=279), 500, False),
        ({"attempts": 1}, state_with(1, launched=280), 500, True),
        ({"attempts": 1}, state_with(1, launched=280), 299, False),
        ({"attempts": 1, "last_attempt_improved": True}, state_with(1, launched=79), 500, False),
        ({"attempts": 1, "last_attempt_improved": True}, state_with(1, launched=80), 500, True),
        ({"attempts": 1}, state_with(None, launched=10), 500, True),
    ],
)
def test_an_exact_arm_keeps_to_its_share(arm, state, budget, may):
    record = ArmRecord("exact", total_span=10 * arm.get("attempts", 0), **arm)
    assert may_attempt(ExactSchedule(first=5, share=0.1), record, 20, state, budget) is may


def test_any_object_with_the_protocol_can_steer_a_solve():
    class LastArm:
        def __init__(self):
            self.costs = []

        def ask(self, available=None, progress=None):
            return int(np.flatnonzero(available)[-1])

        def tell(self, arm, cost, work=1.0):
            self.costs.append(cost)

        def snapshot(self):
            return {}

    allocator = LastArm()
    result = Solve(Toy(), Settings(7), lambda *_: Policy(allocator, {}), time.perf_counter()).run()
    assert [arm.runs for arm in result.arms] == [0, 7]
    assert allocator.costs == [1500] * 7
