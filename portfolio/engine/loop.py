"""The main loop of a solve: ask, run, tell, record."""

import math
import time
from collections.abc import Callable, Iterable

import msgspec

from portfolio.core.plan import Plan
from portfolio.core.result import RunRecord, StopReason
from portfolio.core.spaces import PlainValue
from portfolio.engine.chooser import Chooser
from portfolio.engine.clock import Clock
from portfolio.engine.in_flight import Finished, InFlight
from portfolio.engine.pacing import Pacing
from portfolio.engine.state import State
from portfolio.engine.stopping import Stopping
from portfolio.engine.tasks import PendingBound, PendingRun, Task
from portfolio.engine.turns import Turns
from portfolio.engine.worker import CheckedRun

_SLOW_BOUND_SOURCE = "slow bound"
#: The slow bound is told after so many times its span, so that it seldom holds the runs up.
_SLOW_BOUND_ALLOWANCE = 2


class Loop(msgspec.Struct, frozen=True):
    """Makes runs, several at a time, and keeps what they find."""

    plan: Plan
    state: State
    clock: Clock
    stopping: Stopping
    pacing: Pacing
    turns: Turns
    chooser: Chooser
    in_flight: InFlight
    on_run: Callable[[RunRecord], None]

    def run(self, until: float) -> StopReason:
        """Make runs until a stopping rule is met, or the clock shows ``until``."""
        while (reason := self.stopping.of_the_runs()) is None:
            began = time.perf_counter()
            self.tell_background()
            # Without any solution there is nothing to combine, so the runs may take all the time.
            is_in_time = self.clock.elapsed() < until or self.state.incumbent.solution is None
            run = self._ask(until) if is_in_time else None
            if run is not None:
                self.state.launched += 1
                self.in_flight.start(run)
            elif self._awaits_result(is_in_time):
                finished = self.in_flight.wait_for_one(self.turns.awaited(self.state))
                if finished is not None:
                    self._tell(*finished)
            else:
                return self.stopping.when_nothing_runs(is_in_time)
            if not is_in_time:
                self.in_flight.drop_waiting()
            self.state.worker_seconds += self.in_flight.workers * (time.perf_counter() - began)
        if reason == "stall":
            self.in_flight.drop_all()
        return reason

    def _ask(self, until: float) -> PendingRun | None:
        """Return the next run, or None if none may begin just now."""
        if self.turns.must_wait(self.state) or self.stopping.is_budget_spent():
            return None
        return self.chooser.ask(until, self.in_flight.attempting)

    def _tell(self, task: Task, result: CheckedRun | None) -> None:
        """Learn from a finished task. It has no result if the solve was over before it began."""
        if result is None:
            return
        self.state.busy_seconds += result.seconds
        if isinstance(task, PendingBound):
            self.state.learn(_SLOW_BOUND_SOURCE, result, self.clock.elapsed())
            return
        arm = self.plan.arms[task.arm]
        parameters = arm.space.plain_values(task.position)
        self.state.count_run(task.arm, result, not task.parents, parameters)
        has_improved = self.state.learn(arm.name, result, self.clock.elapsed(), parameters)
        self.chooser.tell(task, result, has_improved)
        self._record(task, result, parameters)

    def _record(
        self, run: PendingRun, result: CheckedRun, parameters: dict[str, PlainValue]
    ) -> None:
        arm = self.plan.arms[run.arm]
        seed = self.in_flight.seed_of(run)
        record = RunRecord(
            run.number,
            arm.name,
            arm.role,
            seed,
            result.cost,
            result.seconds,
            parameters,
            result.unserved,
        )
        self.on_run(record)
        if result.cost is not None and result.solution is not None:
            self.state.pool.offer(
                self.plan,
                result.cost,
                result.solution,
                run.progress,
                result.tie_break,
                result.unserved,
            )

    def _awaits_result(self, is_in_time: bool) -> bool:
        """Tell whether to wait. Once their time is over, the runs do not wait for a long task."""
        pending = self.state.pending
        if not pending:
            return False
        has_fixed_turn = pending[0].due < math.inf
        return is_in_time or has_fixed_turn or self.turns.must_wait(self.state)

    def begin(self) -> None:
        """Start the tasks that a resumed solve left unfinished, and the slow bound."""
        unfinished = self.state.pending
        self.state.pending = []
        for task in unfinished:
            if isinstance(task, PendingRun) or self.plan.bound:
                self.in_flight.start(task)
        if self.plan.bound and self._lacks_slow_bound() and not self.stopping.of_the_solve():
            allowance = self.turns.window + _SLOW_BOUND_ALLOWANCE * self.plan.bound.span
            due = self.pacing.due(self.state.launched + allowance)
            self.in_flight.start(PendingBound(due=due))

    def _lacks_slow_bound(self) -> bool:
        is_pending = any(isinstance(task, PendingBound) for task in self.state.pending)
        return not is_pending and _SLOW_BOUND_SOURCE not in self.state.incumbent.bounds

    def tell_background(self) -> None:
        """Tell the long tasks that have no fixed turn, if they are done."""
        self._tell_all(self.in_flight.take_finished_background())

    def tell_halted(self) -> None:
        """Tell whatever halted tasks hand in, since a cut-off run may hold the best result."""
        self._tell_all(self.in_flight.take_halted())

    def _tell_all(self, finished: Iterable[Finished]) -> None:
        for task, result in finished:
            self._tell(task, result)
