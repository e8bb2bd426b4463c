"""The time of a solve, and the flag that halts its work."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.compiling_events import watch_compiling
from portfolio.workers.signals import on_stop_signal

#: The least time for runs, in seconds, if start-up has used the limit.
_MOMENT = 0.25
#: To get that time, the limit is passed by at most so many seconds.
_MOST_OVERRUN = 0.3


class Clock:
    """Counts the seconds of a solve, less those spent compiling.

    Args:
        limit: The seconds allowed, if there is a limit.
        started: The ``time.perf_counter`` reading from which they count.
    """

    def __init__(self, limit: float | None, started: float) -> None:
        self.limit = math.inf if limit is None else limit
        self.halt: Halt = np.zeros(1, np.int64)
        self.interrupted = False
        self.signal: int | None = None  #: the one that interrupted the solve
        self.was_paused = False  #: whether any kernel has had to be compiled
        self._started = started
        self._paused_at: float | None = None

    @property
    def is_paused(self) -> bool:
        """Whether a kernel is being compiled."""
        return self._paused_at is not None

    @property
    def is_halted(self) -> bool:
        return bool(self.halt[0])

    def elapsed(self) -> float:
        return (self._paused_at or time.perf_counter()) - self._started

    def left(self) -> float:
        return self.limit - self.elapsed()

    def is_up(self) -> bool:
        """Tell whether time has run out or the user has had enough, and if so halt all work."""
        is_up = self.interrupted or self.left() <= 0
        if is_up:
            self.halt_all()
        return is_up

    def halt_all(self) -> None:
        """Ask all running work to return what it has."""
        self.halt[0] = 1

    def interrupt(self, number: int | None = None) -> None:
        """End the solve early, for the signal of that number or for another cause."""
        self.interrupted = True
        self.signal = number
        self.halt_all()

    def keep_back(self, seconds: float) -> None:
        """Shorten the limit, by at most half, to leave time for writing the solution out."""
        self.limit -= min(seconds, self.limit / 2)

    def leave_a_moment(self) -> None:
        """Where start-up has used the time, overrun a little.

        A quarter of a second of runs beats the quick construction by about 19% on a tour of 1,000
        stops, and by 15% on a job shop of 15 jobs and 15 machines.
        """
        moment = min(_MOMENT, self.limit / 4)
        if self.left() < moment and not self.interrupted:
            self.limit = min(self.elapsed() + moment, self.limit + _MOST_OVERRUN)
            self.halt[0] = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Pause for compiling, and turn Ctrl-C and SIGTERM into a flag, to keep the state whole."""
        with watch_compiling(self._pause, self._go_on), on_stop_signal(self.interrupt):
            try:
                yield
            finally:
                self.halt_all()

    def _pause(self) -> None:
        self._paused_at = time.perf_counter()
        self.was_paused = True

    def _go_on(self) -> None:
        assert self._paused_at is not None
        self._started += time.perf_counter() - self._paused_at
        self._paused_at = None
