"""Estimates how long a solve will still take, from the pace of its runs so far."""

from portfolio.core.plan import Plan
from portfolio.core.settings import Settings
from portfolio.engine.state import State


class Forecast:
    """The forecast for the runs that begin when the clock shows ``began``, and their combining."""

    def __init__(self, plan: Plan, settings: Settings, state: State, began: float) -> None:
        self._settings = settings
        self._state = state
        self._began = began
        self._told_before = state.told
        self._at_once = min(state.workers, settings.window_for(state.workers))
        self._combining_runs = _combining_runs(plan, settings.planned_runs)
        #: Only our own arms have runs of a known length.
        self._planned_run = 0.0 if plan.has_plugins else plan.run_seconds
        self._runs_ended: float | None = None

    @property
    def is_floor(self) -> bool:
        """Whether the estimate is only the least to expect.

        That is so until a run has ended, and where only a stall ends the runs.
        """
        return self._state.told == self._told_before or self._settings.budget is None

    def seconds_left(self, now: float) -> float:
        """Return how long the solve will go on, unless a time limit, proof or target ends it."""
        if not self._state.runs_ended_by:
            self._runs_ended = None
            return (self._runs_left() + self._combining_runs) * self._seconds_per_run(now)
        if self._runs_ended is None:
            self._runs_ended = now
        combining = self._combining_runs * self._seconds_per_run(self._runs_ended)
        return max(combining - (now - self._runs_ended), 0.0)

    def _runs_left(self) -> int:
        settings = self._settings
        if settings.budget is not None:
            return max(settings.budget - self._state.told, 0)
        return max((settings.stall or 0) - self._state.stalled, 0)

    def _seconds_per_run(self, now: float) -> float:
        """Return the time from the end of one run to that of the next, with all workers at it."""
        seconds = now - self._began
        ended = self._state.told - self._told_before
        if not ended:
            return max(seconds, self._planned_run) / self._at_once
        # On average, the runs under way are half done.
        under_way = min(self._at_once, len(self._state.pending))
        return seconds / (ended + under_way / 2)


def _combining_runs(plan: Plan, runs: int) -> float:
    """Return how many runs take as long as the combining that follows so many."""
    if plan.combiner is None:
        return 0.0
    if plan.combining_runs is not None:
        return plan.combining_runs
    return runs * (1 - plan.runs_share) / plan.runs_share
