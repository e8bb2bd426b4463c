"""The stage of runs: ask, run, tell, record.

Decision i waits for the results of runs 0 to i - W and sees no others, however early they came.
So workers stay busy, and the outcome does not depend on their number or their speed.
"""

import hashlib
import heapq
import math
import random
import time
from concurrent.futures import Future

import numpy as np

from portfolio.allocators import Allocator
from portfolio.allocators.tally import record
from portfolio.engine.clock import Clock
from portfolio.engine.executor import GRACE, Executor
from portfolio.engine.pool import admit
from portfolio.engine.result import StopReason
from portfolio.engine.settings import Settings
from portfolio.engine.state import BOUND, Pending, State
from portfolio.engine.worker import Report
from portfolio.protocols import Job, Plan

#: When it runs alone, the exact arm's attempts stop doubling here.
_LONGEST_SPAN = 2**20


def run_seed(seed: int, number: int) -> int:
    """Return a run's own seed, of 63 bits."""
    digest = hashlib.blake2b(f"{seed}:{number}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


class Runs:
    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        state: State,
        allocator: Allocator,
        executor: Executor,
        clock: Clock,
    ) -> None:
        self._plan, self._settings, self._state = plan, settings, state
        self._allocator, self._executor, self._clock = allocator, executor, clock
        self._window = settings.window_for(executor.workers)
        self._futures: dict[int, Future[Report | None]] = {}
        #: The exact arm's attempt and the slow bound, while they run beside the window.
        self._beside: list[Pending] = []
        if plan.bound and not self.ended():
            due = math.inf if settings.is_timed else self._window + 2 * plan.bound[1]
            self._start(Pending(due, BOUND, BOUND, 1.0, 0.0))

    def advance(self, until: float) -> StopReason:
        """Make runs until the solve ends, the runs are spent or the clock shows ``until``."""
        state, started = self._state, time.perf_counter()
        while not (reason := self.ended() or self._spent()):
            self.collect_finished()
            pending = state.pending
            in_time = self._clock.elapsed() < until or state.best is None
            if pending and pending[0].due <= state.launched:
                self._tell_next()
            elif in_time and (run := self._decide()):
                state.launched += 1
                self._start(run)
            elif pending and (pending[0].due < math.inf or in_time):
                self._tell_next()
            else:
                reason = "budget" if in_time else "time-limit"
                break
            if not in_time:
                self._drop_waiting()
        if reason == "stall":
            self._drop_waiting()
        state.run_stage_seconds += time.perf_counter() - started
        return reason

    def ended(self) -> StopReason | None:
        """Return why the whole solve is over, if it is."""
        state, target = self._state, self._settings.target
        if self._clock.interrupted:
            return "interrupt"
        if target is not None and state.cost is not None and state.cost <= target:
            return "target"
        if state.is_proved:
            return "proof"
        return "time-limit" if self._clock.is_up() else None

    def progress(self) -> float:
        if self._settings.is_timed:
            return min(self._clock.elapsed() / (self._clock.limit * self._plan.runs_share), 1.0)
        return min(self._state.launched / self._settings.planned_runs, 1.0)

    def collect_finished(self) -> None:
        """Tell the long tasks that have no fixed turn, if they are done."""
        for run in [run for run in self._beside if run.due == math.inf]:
            if self._futures[run.number].done():
                self._state.pending.remove(run)
                heapq.heapify(self._state.pending)
                self._tell(run)

    def collect_halted(self) -> None:
        """Tell whatever halted runs hand in, since a cut-off run may still hold the best result."""
        self._drop_waiting()
        self._executor.wait(self._futures.values(), GRACE)
        while self._state.pending:
            run = heapq.heappop(self._state.pending)
            if self._futures[run.number].done():
                self._tell(run)

    def _spent(self) -> StopReason | None:
        stall = self._settings.stall
        return "stall" if stall and self._state.stalled >= stall else None

    def _drop_waiting(self) -> None:
        pending = self._state.pending
        for run in pending:
            if self._futures[run.number].cancel():
                del self._futures[run.number]
        pending[:] = sorted(run for run in pending if run.number in self._futures)
        self._beside = [run for run in self._beside if run.number in self._futures]

    def _decide(self) -> Pending | None:
        """Return the next run, or None if there can be none just now."""
        plan, state = self._plan, self._state
        number, progress = state.launched, self.progress()
        if number == self._settings.budget:
            return None
        alive = [i for i, arm in enumerate(state.arms) if arm.error is None]
        heuristics = [i for i in alive if plan.arms[i].role != "exact"]
        exact = [i for i in alive if i not in heuristics]
        if exact and self._exact_may_start(alone=not heuristics):
            span = state.exact.span
            state.exact.spent += span
            state.exact.span = min(2 * span, _LONGEST_SPAN)
            due = math.inf if self._settings.is_timed else number + max(span, self._window)
            hint = () if state.best is None else (state.best,)
            return Pending(due, number, exact[0], plan.effort * span, progress, hint)
        if not heuristics:
            return None
        ready = [i for i in heuristics if plan.arms[i].parents <= len(state.pool)]
        available = np.zeros(len(plan.arms), np.bool_)
        available[ready or heuristics] = True
        arm = self._allocator.ask(available, progress)
        parents = []
        if wanted := min(plan.arms[arm].parents, len(state.pool)):
            parents = random.Random(run_seed(self._settings.seed, number)).sample(
                state.pool, wanted
            )
        solutions = tuple(member.solution for member in parents)
        return Pending(number + self._window, number, arm, plan.effort, progress, solutions)

    def _exact_may_start(self, alone: bool) -> bool:
        state, schedule = self._state, self._plan.exact
        if any(run.arm != BOUND for run in self._beside):
            return False
        if alone:
            return True
        if not state.exact.spent:
            last_chance = 0 < state.launched == (self._settings.budget or 0) - 1
            return state.told > schedule.first or last_chance
        share = schedule.share * (3 if state.exact.pays else 1)
        runs_by_then = state.launched + state.exact.span
        fits = runs_by_then <= (self._settings.budget or math.inf)
        return fits and state.exact.spent + state.exact.span <= share * runs_by_then

    def _start(self, run: Pending) -> None:
        plan = self._plan
        runner = plan.bound[0] if plan.bound and run.arm == BOUND else plan.arms[run.arm].run
        seed = run_seed(self._settings.seed, run.number)
        job = Job(seed, run.effort, self._clock.halt, run.parents, run.progress)
        self._futures[run.number] = self._executor.start(runner, job)
        heapq.heappush(self._state.pending, run)
        if run.arm == BOUND or plan.arms[run.arm].role == "exact":
            self._beside.append(run)

    def _tell_next(self) -> None:
        if self._executor.wait([self._futures[self._state.pending[0].number]]):
            self._tell(heapq.heappop(self._state.pending))

    def _tell(self, run: Pending) -> None:
        plan, state = self._plan, self._state
        report = self._futures.pop(run.number).result()
        self._beside = [other for other in self._beside if other is not run]
        if report is None:
            return
        state.busy_seconds += report.seconds
        if run.arm == BOUND:
            state.learn("bound", report)
            return
        arm, own = plan.arms[run.arm], state.arms[run.arm]
        state.told += 1
        state.stalled += 1
        own.error = own.error or report.error
        record(state.totals, run.arm, math.inf if report.cost is None else float(report.cost), 1.0)
        progressed = state.learn(arm.name, report)
        if arm.role == "exact":
            state.exact.pays = progressed
        else:
            self._allocator.tell(run.arm, report.cost)
        if report.cost is None or report.solution is None:
            return
        own.best = report.cost if own.best is None else min(own.best, report.cost)
        if not run.parents and (
            state.best_fresh_cost is None or report.cost < state.best_fresh_cost
        ):
            state.best_fresh_cost = report.cost
        radius = plan.radius * (1.0 - run.progress)
        admit(state.pool, plan.pool_size, report.cost, report.solution, plan.distance, radius)
