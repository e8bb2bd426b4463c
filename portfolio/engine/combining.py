"""The second stage of a solve, in which a problem's combiner improves the pool as a whole."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from portfolio.core.arm import ArmOutput
from portfolio.core.errors import InvalidSolution
from portfolio.core.plan import Combiner
from portfolio.core.problem import Problem
from portfolio.core.result import StopReason
from portfolio.engine.checkpoints import Checkpoints
from portfolio.engine.executor import Executor
from portfolio.engine.loop import Loop
from portfolio.engine.worker import checked


@dataclass
class Combining:
    """Steps the combiner until it is done, or the solve is."""

    problem: Problem
    loop: Loop
    executor: Executor
    checkpoints: Checkpoints
    save: Callable[[], None]
    notes: list[str]
    _halted: Combiner | None = field(default=None, init=False)

    def run(self, runs_ended_by: StopReason) -> bool:
        """Combine, if the plan does. Return whether the time limit changed its course."""
        plan = self.loop.plan
        state = self.loop.state
        clock = self.loop.clock
        if plan.combiner is None or len(state.pool) < 2:
            return False
        began = clock.elapsed()
        state.runs_ended_by = runs_ended_by
        self.save()
        make = partial(plan.combiner, state.pool.solutions(), state.combining)
        making = self.executor.threads.submit(make)
        if not self.executor.wait([making]):
            return True
        combiner = making.result()
        with suppress(TimeoutError):
            self._step_until_done(combiner, began)
        if not clock.interrupted:
            state.combining = {}
            state.runs_ended_by = None
            best = state.incumbent
            if best.solution is not None and best.cost is not None:
                state.pool.admit(
                    plan.pool_size,
                    best.cost,
                    best.solution,
                    tie_break=best.tie_break,
                    unserved=best.unserved,
                )
        return combiner.cut_short

    def take_halted(self) -> None:
        """Take what a combiner had found when it was halted in the middle of a step."""
        if self._halted is not None:
            self._take_improvement(self._halted)

    def _step_until_done(self, combiner: Combiner, began: float) -> None:
        clock = self.loop.clock
        while not self.loop.stopping.of_the_solve():
            time_used = (clock.elapsed() - began) / (clock.limit - began)
            has_more_to_do = combiner.step(self.executor.on_every_thread, time_used)
            if clock.is_halted:
                self._halted = combiner
                return
            self.loop.tell_background()
            is_valid = self._take_improvement(combiner)
            if not (is_valid and has_more_to_do):
                return
            if self.checkpoints.is_due(is_combining=True):
                self.loop.state.combining = combiner.snapshot()
                self.save()

    def _take_improvement(self, combiner: Combiner) -> bool:
        """Offer the combiner's best to the incumbent. Return False if it is invalid."""
        try:
            found = checked(self.problem, ArmOutput(combiner.take_improvement()))
        except InvalidSolution as error:
            self.notes.append(f"Combining gave an invalid solution and was stopped: {error}")
            return False
        self.loop.state.learn("combining", found, self.loop.clock.elapsed())
        return True
