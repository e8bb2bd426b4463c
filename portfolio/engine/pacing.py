"""What a solve measures its course by: a count of runs, or the clock."""

import math
from typing import Protocol

import msgspec

from portfolio.core.plan import Plan
from portfolio.core.settings import Settings
from portfolio.engine.clock import Clock
from portfolio.engine.state import State


class Pacing(Protocol):
    """The decisions that differ between a counted solve and a timed one."""

    def progress(self, state: State) -> float:
        """Return the share of the runs that has passed, from 0 to 1."""

    def fitted_span(self, span: int, until: float) -> int:
        """Return the length, in runs, to give a long task that would like ``span``."""

    def due(self, number: int) -> float:
        """Return when a long task is due, if by counting it would end at the run of this number."""


class Counted(msgspec.Struct, frozen=True):
    """Nothing depends on the clock, so the result can be repeated."""

    runs: int

    def progress(self, state: State) -> float:
        return min(state.made / self.runs, 1.0)

    def fitted_span(self, span: int, until: float) -> int:
        return span

    def due(self, number: int) -> float:
        return number


class Timed(msgspec.Struct, frozen=True):
    """There is only a time limit. No worker waits for a long task."""

    clock: Clock
    runs_share: float  #: of the time limit
    run_seconds: float
    workers: int

    def progress(self, state: State) -> float:
        return min(self.clock.elapsed() / (self.clock.limit * self.runs_share), 1.0)

    def fitted_span(self, span: int, until: float) -> int:
        seconds = until - self.clock.elapsed()
        if self.workers == 1:
            # Leave the only worker half of the time for the other arms.
            seconds /= 2
        return max(1, min(span, int(seconds / self.run_seconds)))

    def due(self, number: int) -> float:
        return math.inf


def pacing_for(settings: Settings, plan: Plan, clock: Clock, workers: int) -> Pacing:
    """Return the pacing that the settings call for."""
    if settings.is_timed:
        return Timed(clock, plan.runs_share, plan.run_seconds, workers)
    return Counted(settings.planned_runs)
