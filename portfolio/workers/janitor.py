"""Ends the commands and removes the scratch folders of a process that was killed.

The process tells a janitor, which is this file run as a program, what is to be cleaned up. When
the pipe between them closes, the process has ended, and the janitor cleans up what is left.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

_lock = threading.Lock()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a private temporary folder, which is removed even if this process is killed."""
    name = tempfile.mkdtemp(prefix="portfolio-")
    with _left_to_janitor(name):
        try:
            yield Path(name)
        finally:
            shutil.rmtree(name, ignore_errors=True)


@contextmanager
def supervised(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """End a process and all that it started, at the end of the block or of this process."""
    with _left_to_janitor(process.pid):
        try:
            yield
        finally:
            if process.poll() is None:
                _kill_descendants(process.pid)
            _kill_group(process.pid)
            process.kill()
            process.wait()


@contextmanager
def _left_to_janitor(item: str | int) -> Iterator[None]:
    """Put a folder's name or a process's id on the janitor's list, for the time of the block."""
    _tell("add", item)
    try:
        yield
    finally:
        _tell("remove", item)


def _tell(verb: str, item: str | int) -> None:
    with _lock, suppress(OSError):  # without a janitor, only a kill leaves anything behind
        _janitor_of(os.getpid()).write(json.dumps([verb, item]).encode() + b"\n")


@cache
def _janitor_of(process: int) -> IO[bytes]:
    """Start a janitor and return the pipe to it. A forked process needs one of its own."""
    janitor = subprocess.Popen(
        [sys.executable, "-P", __file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    threading.Thread(target=janitor.wait, daemon=True).start()
    assert janitor.stdin is not None
    return janitor.stdin


def _kill_descendants(pid: int) -> None:
    """Kill a process and its descendants, which may have left its group."""
    import psutil

    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (*parent.children(recursive=True), parent):
            with suppress(psutil.Error):
                process.kill()


def _kill_group(pid: int) -> None:
    """Kill the group that a process led, which holds its orphans too."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def _serve() -> None:
    # A cluster signals every process of a job, and loky kills all descendants of a worker.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform != "win32" and os.fork():
        return
    items: set[str | int] = set()
    for verb, item in map(json.loads, sys.stdin.buffer):
        if verb == "add":
            items.add(item)
        else:
            items.discard(item)
    for item in items:
        if isinstance(item, int):
            _kill_descendants(item)
            _kill_group(item)
    for item in items:
        if isinstance(item, str):
            shutil.rmtree(item, ignore_errors=True)


if __name__ == "__main__":
    _serve()
