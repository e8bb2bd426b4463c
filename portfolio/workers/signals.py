"""Ctrl-C, SIGTERM and SIGHUP. The first asks work to stop, and a second Ctrl-C ends the process."""

import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from portfolio.core.errors import Terminated

#: Wrappers such as ``timeout`` deliver one signal twice, within this many seconds.
_ECHO_SECONDS = 0.05
_SHOW_CURSOR = b"\x1b[?25h\n"
#: When the first signal came, of those that the handlers now in place have seen.
_first_signal_at: float | None = None


@contextmanager
def on_stop_signal(stop: Callable[[int], None]) -> Iterator[None]:
    """Call ``stop`` with the number of a signal that comes meanwhile. Only the main thread can."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            if not _is_ours(signal.getsignal(signal.SIGINT)):
                stack.callback(_forget_signals)
            for number in _stop_signals():
                previous = signal.signal(number, partial(_handle, stop, os.getpid()))
                stack.callback(signal.signal, number, previous or signal.SIG_DFL)
        yield


def raise_for(number: int) -> None:
    """Stop by an exception, for work that keeps no state of its own."""
    if number == signal.SIGINT:
        raise KeyboardInterrupt
    raise Terminated(number)


def leave_second_ctrl_c_to_the_system() -> None:
    """Have the system itself end the process at a second Ctrl-C, until the handler is replaced.

    Python runs no handler while a library call holds the GIL. A System V handler is reset to the
    default as soon as the signal arrives, which needs no Python.
    """
    if threading.current_thread() is not threading.main_thread() or _is_interactive():
        return
    with suppress(AttributeError, TypeError, OSError):  # only glibc has the function
        install = ctypes.CDLL(None).sysv_signal
        current_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(
            ("PyOS_getsig", ctypes.pythonapi)
        )
        install(int(signal.SIGINT), ctypes.c_void_p(current_handler(signal.SIGINT)))


def _stop_signals() -> list[int]:
    numbers: list[int] = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP"):
        handler = signal.getsignal(signal.SIGHUP)
        # Under nohup it is ignored, and a server may use it to reload.
        if handler == signal.SIG_DFL or _is_ours(handler):
            numbers.append(signal.SIGHUP)
    return numbers


def _is_ours(handler: object) -> bool:
    return isinstance(handler, partial) and handler.func is _handle


def _is_interactive() -> bool:
    return hasattr(sys, "ps1") or "ipykernel" in sys.modules


def _forget_signals() -> None:
    global _first_signal_at
    _first_signal_at = None


def _handle(stop: Callable[[int], None], process: int, number: int, _frame: object) -> None:
    global _first_signal_at
    if os.getpid() != process:
        os._exit(128 + number)  # a forked worker has inherited this handler
    if _first_signal_at is None:
        _first_signal_at = time.monotonic()
        stop(number)
    elif number == signal.SIGINT and time.monotonic() - _first_signal_at > _ECHO_SECONDS:
        if _is_interactive():
            raise KeyboardInterrupt  # ending a notebook would lose its variables
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
        os._exit(128 + number)
