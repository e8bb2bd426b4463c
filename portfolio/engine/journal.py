"""Saves a solve as it goes, without slowing it."""

import time
from collections.abc import Sequence
from typing import Any, Protocol

from portfolio.core.result import RunRecord
from portfolio.engine.state import State

#: Saving waits so many times as long as the last save took, within these seconds.
_RESTRAINT, _SOONEST, _LATEST = 50, 0.5, 0.9


class Store(Protocol):
    def save(self, state: dict[str, Any], runs: Sequence[RunRecord]) -> None:
        """Replace the state and add the runs, all or nothing. Raise ``OSError``."""


class Journal:
    """Once saving has failed, the solve goes on without it and ``failure`` says why."""

    def __init__(self, store: Store | None) -> None:
        self.failure: str | None = None
        self._store = store
        self._runs: list[RunRecord] = []
        self._saved_at, self._took = time.perf_counter(), 0.0

    def add(self, run: RunRecord) -> None:
        if self._store:
            self._runs.append(run)

    def is_due(self, bulky: bool = False) -> bool:
        """A ``bulky`` state holds no new runs, so it may wait as long as its size calls for."""
        wait = max(_RESTRAINT * self._took, _SOONEST)
        passed = time.perf_counter() - self._saved_at
        return self._store is not None and passed >= (wait if bulky else min(wait, _LATEST))

    def save(self, state: State) -> None:
        if self._store is None:
            return
        started = time.perf_counter()
        try:
            self._store.save(state.to_data(), self._runs)
        except OSError as error:
            self._store, self.failure = None, str(error)
        self._runs, self._saved_at = [], time.perf_counter()
        self._took = self._saved_at - started
