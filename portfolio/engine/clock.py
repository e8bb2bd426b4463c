"""The time and the Ctrl-C of a solve."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from numba.core import event

from portfolio.kernels.jit import ints
from portfolio.workers.signals import on_stop_signal

_MOMENT, _MOST_OVERRUN = 0.25, 0.3


class Clock(event.Listener):  # type: ignore[misc]
    """Counts the seconds of a solve, less those spent compiling, and raises the halt flag."""

    def __init__(self, limit: float | None, started: float) -> None:
        self.limit = math.inf if limit is None else limit
        self.halt = ints(1)
        self.signal: int | None = None  #: the one that interrupted the solve
        self.interrupted = False
        self.has_compiled = False
        self._started = started
        self._paused_at: float | None = None
        self._depth = 0

    @property
    def compiling(self) -> bool:
        return self._paused_at is not None

    def elapsed(self) -> float:
        return (self._paused_at or time.perf_counter()) - self._started

    def left(self) -> float:
        return self.limit - self.elapsed()

    def is_up(self) -> bool:
        """Tell whether time has run out or the user has had enough, and if so halt all work."""
        if up := self.interrupted or self.left() <= 0:
            self.halt[0] = 1
        return up

    def leave_a_moment(self) -> None:
        """Where start-up has used the time, overrun a little: it buys a far better result."""
        moment = min(_MOMENT, self.limit / 4)
        if self.left() < moment and not self.interrupted:
            self.limit = min(self.elapsed() + moment, self.limit + _MOST_OVERRUN)
            self.halt[0] = 0

    def on_start(self, _: event.Event) -> None:
        if not self._depth:
            self._paused_at = time.perf_counter()
        self._depth, self.has_compiled = self._depth + 1, True

    def on_end(self, _: event.Event) -> None:
        self._depth = max(self._depth - 1, 0)
        if not self._depth and self._paused_at:
            self._started += time.perf_counter() - self._paused_at
            self._paused_at = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Listen for compiling, and turn Ctrl-C and SIGTERM into a flag, to keep state whole."""
        with ExitStack() as stack:
            for kind in "numba:compile", "portfolio:wait":
                stack.enter_context(event.install_listener(kind, self))
            stack.callback(self.halt.fill, 1)
            stack.enter_context(on_stop_signal(self.interrupt))
            yield

    def interrupt(self, number: int | None = None) -> None:
        """End the solve early, for the signal of that number or for another cause."""
        self.interrupted = True
        self.signal = number
        self.halt[0] = 1
