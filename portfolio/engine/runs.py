"""The stage of runs: ask, run, tell, record.

Decision i waits for the results of runs 0 to i - W and sees no others, however early they came.
So workers stay busy, and the outcome does not depend on their number or their speed.
"""

import hashlib
import heapq
import math
import random
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future
from itertools import pairwise, starmap
from statistics import fmean

import numpy as np

from portfolio.allocators import Allocator
from portfolio.allocators.tally import TOLD, add_result
from portfolio.core.arm import RunContext, Runner
from portfolio.core.plan import ExactSchedule, Plan
from portfolio.core.result import RunRecord, StopReason
from portfolio.core.settings import Settings
from portfolio.engine.clock import Clock
from portfolio.engine.executor import GRACE, Executor
from portfolio.engine.pool import admit
from portfolio.engine.state import BOUND, Pending, State
from portfolio.engine.worker import CheckedRun
from portfolio.problems.own.plugin import short_seed

#: An exact arm's attempts stop doubling here.
_LONGEST_SPAN = 2**20
#: Handing a run out takes about so many seconds, however quick it is.
_SHORTEST = 1e-3
#: The allocator hears of an arm's errors only after so many in a row.
_RETRIES = 2
_BOUND_RUNNER = "(bound)"


def run_seed(seed: int, number: int) -> int:
    """Return a run's own seed, of 63 bits."""
    digest = hashlib.blake2b(f"{seed}:{number}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def runners_of(plan: Plan) -> dict[str, Runner]:
    """Return all that a worker may be asked to run, by name."""
    runners = {arm.name: arm.run for arm in plan.arms}
    if plan.bound:
        runners[_BOUND_RUNNER] = plan.bound[0]
    return runners


def _is_in(future: Future[CheckedRun | None]) -> bool:
    return future.done() and future.exception() is None


class Runs:
    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        state: State,
        allocator: Allocator,
        executor: Executor,
        clock: Clock,
        on_run: Callable[[RunRecord], None],
        sense: int,
    ) -> None:
        self._plan, self._settings, self._state = plan, settings, state
        self._allocator, self._executor, self._clock = allocator, executor, clock
        self._on_run, self._sense = on_run, sense
        self._window = settings.window_for(executor.workers)
        #: The user's own solvers may differ widely in length. Where time is the limit, they are
        #: judged per second, and each result counts as soon as it is in.
        self._by_seconds = settings.time_limit is not None and plan.has_plugins
        self._futures: dict[int, Future[CheckedRun | None]] = {}
        #: Exact arms' attempts and the slow bound, while they run beside the window.
        self._beside: list[Pending] = []
        unfinished, state.pending = state.pending, []
        for run in unfinished:
            if run.arm != BOUND or plan.bound:
                self._start(run)
        if plan.bound and not state.launched and not unfinished and not self.ended():
            due = math.inf if settings.is_timed else self._window + 2 * plan.bound[1]
            self._start(Pending(due, BOUND, BOUND, 1.0, 0.0))

    def advance(self, until: float) -> StopReason:
        """Make runs until the solve ends, the runs are spent or the clock shows ``until``."""
        state, counted = self._state, time.perf_counter()
        while not (reason := self.ended() or self._spent()):
            self.collect_finished()
            pending = state.pending
            in_time = self._clock.elapsed() < until or state.best is None
            if self._must_wait():
                self._tell_next()
            elif in_time and (run := self._decide(until)):
                state.launched += 1
                self._start(run)
            elif pending and (pending[0].due < math.inf or in_time):
                self._tell_next()
            else:
                reason = "budget" if in_time else "time-limit"
                reason = "error" if self._have_all_arms_failed() else reason
                break
            if not in_time:
                self._drop_waiting()
            before, counted = counted, time.perf_counter()
            state.worker_seconds += self._executor.workers * (counted - before)
        if reason == "stall":
            for future in self._futures.values():
                future.cancel()
            state.pending.clear()
            state.dropped = state.launched - state.told
            self._futures, self._beside = {}, []
        return reason

    def ended(self) -> StopReason | None:
        """Return why the whole solve is over, if it is."""
        state, target = self._state, self._settings.target
        if self._clock.interrupted:
            return "interrupt"
        if target is not None and state.cost is not None and state.cost <= self._sense * target:
            return "target"
        if state.is_proved:
            return "proof"
        return "time-limit" if self._clock.is_up() else None

    def progress(self) -> float:
        if self._settings.is_timed:
            return min(self._clock.elapsed() / (self._clock.limit * self._plan.runs_share), 1.0)
        return min(self._state.made / self._settings.planned_runs, 1.0)

    def collect_finished(self) -> None:
        """Tell the long tasks that have no fixed turn, if they are done."""
        for run in [run for run in self._beside if run.due == math.inf]:
            if _is_in(self._futures[run.number]):
                self._tell(self._taken_out(run))

    def untold(self) -> dict[int, CheckedRun]:
        """Return the reports of runs that have finished in full and wait for their turn."""
        done = [
            (number, future.result()) for number, future in self._futures.items() if _is_in(future)
        ]
        return (
            {} if self._clock.halt[0] else {n: report for n, report in done if report is not None}
        )

    def collect_halted(self) -> None:
        """Tell whatever halted runs hand in, since a cut-off run may still hold the best result."""
        self._drop_waiting()
        self._executor.wait(self._futures.values(), GRACE)
        while self._state.pending:
            run = heapq.heappop(self._state.pending)
            if _is_in(self._futures[run.number]):
                self._tell(run)
        self._state.dropped = self._state.launched - self._state.told

    def _have_all_arms_failed(self) -> bool:
        state = self._state
        if state.made >= (self._settings.budget or math.inf):
            return state.told > 0 and sum(arm.failures for arm in state.arms) == state.told
        return bool(state.arms) and all(arm.error for arm in state.arms)

    def _must_wait(self) -> bool:
        pending = self._state.pending
        if self._by_seconds:
            return len(pending) >= min(self._window, self._executor.workers + 1)
        return bool(pending) and pending[0].due <= self._state.launched

    def _spent(self) -> StopReason | None:
        stall = self._settings.stall
        return "stall" if stall and self._state.stalled >= stall else None

    def _drop_waiting(self) -> None:
        pending = self._state.pending
        for run in pending:
            if self._futures[run.number].cancel():
                del self._futures[run.number]
                self._state.dropped += run.arm != BOUND
        pending[:] = sorted(run for run in pending if run.number in self._futures)
        self._beside = [run for run in self._beside if run.number in self._futures]

    def _decide(self, until: float) -> Pending | None:
        """Return the next run, or None if there can be none just now."""
        plan, state = self._plan, self._state
        number, progress = state.launched, self.progress()
        if state.made >= (self._settings.budget or math.inf):
            return None
        alive = [i for i, arm in enumerate(state.arms) if arm.error is None]
        heuristics = [i for i in alive if plan.arms[i].role != "exact"]
        exact = [i for i in alive if i not in heuristics]
        for arm in sorted(exact, key=lambda arm: state.arms[arm].spent):
            own, schedule = state.arms[arm], plan.exact.get(plan.arms[arm].name, ExactSchedule())
            span = min(schedule.span << min(own.attempts, 20), _LONGEST_SPAN)
            if self._settings.is_timed:
                # It must end in time, and leave a lone worker half of that time for the others.
                seconds = (until - self._clock.elapsed()) * min(self._executor.workers / 2, 1)
                span = max(1, min(span, int(seconds / plan.run_seconds)))
            if self._may_attempt(arm, schedule, span, alone=not heuristics):
                own.spent, own.attempts = own.spent + span, own.attempts + 1
                due = math.inf if self._settings.is_timed else number + max(span, self._window)
                hint = () if state.best is None else (state.best,)
                return Pending(due, number, arm, plan.effort * span, progress, hint)
        if not heuristics:
            return None
        # Seeded arms wait for enough fresh runs to fill the pool, which keeps it diverse.
        members = len(state.pool) if number >= plan.pool_size else 0
        ready = [i for i in heuristics if plan.arms[i].parents <= members]
        if self._by_seconds:  # an arm may turn out slow, so it begins with one run at a time
            busy = {run.arm for run in state.pending if not state.totals.arms[run.arm, TOLD]}
            if busy.issuperset(ready) and len(state.pending) >= self._executor.workers:
                return None
            ready = [i for i in ready if i not in busy] or ready
        available = np.zeros(len(plan.arms), np.bool_)
        available[ready or heuristics] = True
        owed = [i for i in ready if state.arms[i].retries]
        if owed:
            arm = owed[0]
            state.arms[arm].retries -= 1
        else:
            arm = self._allocator.ask(available, progress)
        parents = []
        if wanted := min(plan.arms[arm].parents, len(state.pool)):
            parents = random.Random(run_seed(self._settings.seed, number)).sample(
                state.pool, wanted
            )
        solutions = tuple(member.solution for member in parents)
        return Pending(number + self._window, number, arm, plan.effort, progress, solutions)

    def _may_attempt(self, arm: int, schedule: ExactSchedule, span: int, alone: bool) -> bool:
        state, own, budget = self._state, self._state.arms[arm], self._settings.budget
        if any(run.arm == arm for run in self._beside):
            return False
        if alone:
            return own.spent < (budget or math.inf)
        if not own.attempts:
            return state.told > schedule.first or 0 < state.made == (budget or 0) - 1
        share, runs_by_then = schedule.share * (3 if own.pays else 1), state.made + span
        share = 1.0 if state.best is None else share  # the others may be searching in vain
        return runs_by_then <= (budget or math.inf) and own.spent + span <= share * runs_by_then

    def _start(self, run: Pending) -> None:
        plan = self._plan
        runner = _BOUND_RUNNER if run.arm == BOUND else plan.arms[run.arm].name
        seed = run_seed(self._settings.seed, run.number)
        job = RunContext(seed, run.effort, self._clock.halt, run.parents)
        if run.number in self._state.finished:
            self._futures[run.number] = Future()
            self._futures[run.number].set_result(self._state.finished.pop(run.number))
        else:
            length = plan.bound[1] if plan.bound and run.arm == BOUND else run.effort / plan.effort
            timeout = None if run.arm == BOUND else plan.arms[run.arm].timeout
            self._futures[run.number] = self._executor.start(
                runner, job, length * plan.run_seconds, timeout
            )
        heapq.heappush(self._state.pending, run)
        if run.arm == BOUND or plan.arms[run.arm].role == "exact":
            self._beside.append(run)

    def _tell_next(self) -> None:
        pending = self._state.pending
        awaited = {
            self._futures[run.number]: run for run in pending[: None if self._by_seconds else 1]
        }
        if self._executor.wait(awaited, need=FIRST_COMPLETED) and not self._clock.halt[0]:
            future = next(future for future in awaited if future.done())
            future.result()  # if the workers are lost, the run stays pending
            self._tell(self._taken_out(awaited[future]))

    def _taken_out(self, run: Pending) -> Pending:
        pending = self._state.pending
        if run is pending[0]:
            return heapq.heappop(pending)
        pending.remove(run)
        heapq.heapify(pending)
        return run

    def _tell(self, run: Pending) -> None:
        plan, state = self._plan, self._state
        report = self._futures.pop(run.number).result()
        self._beside = [other for other in self._beside if other is not run]
        if report is None:
            return
        state.busy_seconds += report.seconds
        if run.arm == BOUND:
            state.learn("bound", report, self._clock.elapsed())
            return
        arm, own = plan.arms[run.arm], state.arms[run.arm]
        state.told += 1
        state.stalled += 1
        own.seconds += report.seconds
        seed = run_seed(self._settings.seed, run.number)
        if arm.is_plugin:
            seed = short_seed(seed)
        self._on_run(RunRecord(run.number, arm.name, arm.role, seed, report.cost, report.seconds))
        add_result(state.totals, run.arm, math.inf if report.cost is None else float(report.cost))
        own.count_run(report.error, int(state.totals.arms[run.arm, TOLD]))
        progressed = state.learn(arm.name, report, self._clock.elapsed())
        if arm.role == "exact":
            own.pays = progressed
        elif report.error and own.failures_in_a_row <= _RETRIES:
            # A stray error says nothing of the arm's costs, so another run takes this one's turn.
            own.retries += 1
        else:
            self._allocator.tell(
                run.arm, report.cost, max(report.seconds, _SHORTEST) if self._by_seconds else 1
            )
        if report.cost is None or report.solution is None:
            return
        own.best = report.cost if own.best is None else min(own.best, report.cost)
        if not run.parents and (
            state.best_fresh_cost is None or report.cost < state.best_fresh_cost
        ):
            state.best_fresh_cost = report.cost
        if plan.distance and not state.spread and len(state.pool) >= max(plan.pool_size, 2):
            solutions = [member.solution for member in state.pool]
            state.spread = fmean(starmap(plan.distance, pairwise(solutions)))
        radius = plan.radius * state.spread * (1.0 - run.progress)
        admit(state.pool, plan.pool_size, report.cost, report.solution, plan.distance, radius)
