"""Tells the user how a solve is getting on."""

import math
import time
from collections.abc import Callable

from portfolio.core.result import Progress, Stage, signed
from portfolio.core.settings import Settings
from portfolio.engine.clock import Clock
from portfolio.engine.forecast import Forecast
from portfolio.engine.state import State
from portfolio.engine.summing_up import arm_results
from portfolio.engine.worker import CheckedRun

OnProgress = Callable[[Progress], None]
_INTERVAL = 0.1


class ProgressReporter:
    """Calls the user's function, at most ten times a second."""

    def __init__(self, on_progress: OnProgress | None, settings: Settings, sense: int) -> None:
        #: A quick construction, which is shown until a run has ended.
        self.first = CheckedRun(0.0)
        self.forecast: Forecast | None = None  #: once the runs have begun
        self._on_progress = on_progress
        self._settings = settings
        self._budget = settings.budget or math.inf
        self._sense = sense
        self._shown_at = -math.inf

    def show(self, stage: Stage, state: State, clock: Clock) -> None:
        """Report, unless the last report was a moment ago."""
        now = time.perf_counter()
        if self._on_progress is None or now - self._shown_at < _INTERVAL:
            return
        self._shown_at = now
        best = state.incumbent
        shown = self.first if best.cost is None else best
        bound = best.lower_bound if shown.unserved == best.unserved else None
        share = max(clock.elapsed() / clock.limit, state.told / self._budget)
        progress = Progress(
            stage="compiling" if clock.is_paused else stage,
            seconds=clock.elapsed(),
            share=min(share, 1.0),
            runs=state.told,
            cost=signed(shown.cost, self._sense),
            lower_bound=signed(bound, self._sense),
            unserved=shown.unserved,
            arms=arm_results(state, self._sense),
            seconds_left=self._seconds_left(clock),
            may_take_longer=self._may_take_longer(),
            time_limit=self._settings.time_limit,
        )
        self._on_progress(progress)

    def _seconds_left(self, clock: Clock) -> float | None:
        until_limit = max(clock.left(), 0.0)
        if self._settings.is_timed:
            return until_limit
        if self.forecast is None:
            return None
        return min(self.forecast.seconds_left(clock.elapsed()), until_limit)

    def _may_take_longer(self) -> bool:
        return not self._settings.is_timed and self.forecast is not None and self.forecast.is_floor
