"""Prints text that may hold the user's names, which must not steer the terminal."""

import io
import os
import re
import sys
from contextlib import suppress
from typing import Any, TextIO

_reserved: list[TextIO] = []


class PrintFailed(Exception):
    """Standard output is closed or full."""


def reserve_stdout() -> None:
    """Keep it for ``show``. What the user's solvers print, here or in workers, goes to stderr."""
    _reserved.append(os.fdopen(os.dup(1), "w", encoding="utf-8"))
    os.dup2(2, 1)


def open_closed_streams() -> None:
    """Put the null device in place of closed streams, whose numbers our files would else get.

    It is opened for reading, so printing to it still fails.
    """
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdout = sys.stdout or os.fdopen(1, "w")


def ignore_failures_of_stderr() -> None:
    """Make what is written to stderr vanish if it cannot be shown, as when the terminal closes."""
    sys.stderr = io.TextIOWrapper(
        _BestEffort(2, "w", closefd=False),
        getattr(sys.stderr, "encoding", None),
        errors="backslashreplace",
        write_through=True,
    )


class _BestEffort(io.FileIO):
    def write(self, data: Any) -> int:
        with suppress(OSError):
            return super().write(data)
        return len(data)


def show(text: str) -> None:
    """Print a result. Raise ``PrintFailed``."""
    write(_harmless(text) + "\n")


def write(text: str) -> None:
    """Print text of our own making, as it is. Raise ``PrintFailed``."""
    stream = _reserved[0] if _reserved else sys.stdout
    try:
        print(text, end="", file=stream, flush=True)
    except OSError as error:
        _discard(stream)
        raise PrintFailed(f"cannot print the result: {error.strerror}") from None


def tell(line: str) -> None:
    """Print one line to stderr."""
    print(_harmless(" ".join(line.splitlines())), file=sys.stderr)


def _discard(stream: TextIO) -> None:
    """Drop what a broken stream holds. Python would try to write it again at exit."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _harmless(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)
