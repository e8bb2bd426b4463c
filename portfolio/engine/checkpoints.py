"""Saves a solve as it goes, without slowing it."""

import time
from collections.abc import Sequence
from typing import Protocol

from portfolio.core.result import RunRecord
from portfolio.engine.state import State

#: The pause after a save is this many times as long as the save, so saving costs about 2%.
_PAUSE_PER_SAVE = 50
_SHORTEST_PAUSE = 0.5
#: While runs come in, no pause is longer than this, so that a kill loses at most a second.
_LONGEST_PAUSE = 0.9


class Store(Protocol):
    """Where checkpoints go."""

    def save(self, state: State, runs: Sequence[RunRecord]) -> None:
        """Replace the state and add the runs, all or nothing. Raise ``OSError``."""


class Checkpoints:
    """Decides when to save. Once saving has failed, the solve goes on without it."""

    def __init__(self, store: Store | None) -> None:
        self.failure: str | None = None  #: why saving was given up
        self._store = store
        self._unsaved_runs: list[RunRecord] = []
        self._saved_at = time.perf_counter()
        self._pause = 0.0

    def add(self, run: RunRecord) -> None:
        """Keep a run for the next save."""
        if self._store is not None:
            self._unsaved_runs.append(run)

    def is_due(self, is_combining: bool) -> bool:
        """Tell whether to save now. A combiner's state is large, so its pause has no limit."""
        if self._store is None:
            return False
        pause = max(self._pause, _SHORTEST_PAUSE)
        if not is_combining:
            pause = min(pause, _LONGEST_PAUSE)
        return time.perf_counter() - self._saved_at >= pause

    def save(self, state: State) -> None:
        """Save the state, with the runs since the last save."""
        if self._store is None:
            return
        began = time.perf_counter()
        try:
            self._store.save(state, self._unsaved_runs)
        except OSError as error:
            self._store = None
            self.failure = str(error)
        self._unsaved_runs = []
        self._saved_at = time.perf_counter()
        self._pause = _PAUSE_PER_SAVE * (self._saved_at - began)
