"""Tells a listener when compiling begins and ends, so that its time is not counted as search."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from numba.core import event  # numba's documented Event API

_COMPILING = "numba:compile"
_WAITING = "portfolio:wait"


@contextmanager
def watch_compiling(on_begin: Callable[[], None], on_end: Callable[[], None]) -> Iterator[None]:
    """Report compiling on any thread of this process, a user's own numba functions included.

    Waiting for another process to compile a kernel counts too. Loading from the cache does not.

    Args:
        on_begin: Called on the compiling thread, before it starts.
        on_end: Called on that thread when it has finished or failed. Pairs of calls never nest.
    """
    listener = _OutermostListener(on_begin, on_end)
    with event.install_listener(_COMPILING, listener), event.install_listener(_WAITING, listener):
        yield


def waiting_for_compiler() -> AbstractContextManager[None]:
    """Return a context whose time is reported as compiling."""
    return event.trigger_event(_WAITING)


class _OutermostListener(event.Listener):  # type: ignore[misc]
    """Passes on a kernel's events, but not those of the helpers that are compiled within it.

    It needs no lock, since numba compiles on one thread at a time.
    """

    def __init__(self, on_begin: Callable[[], None], on_end: Callable[[], None]) -> None:
        self._on_begin = on_begin
        self._on_end = on_end
        self._depth = 0

    def on_start(self, _: event.Event) -> None:
        self._depth += 1
        if self._depth == 1:
            self._on_begin()

    def on_end(self, _: event.Event) -> None:
        if self._depth == 0:  # another thread had begun before we listened
            return
        self._depth -= 1
        if self._depth == 0:
            self._on_end()
