"""Puts a second core to work when a solve has to compile. Threads cannot share that work."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from numba.core import event


class _Starter(event.Listener):  # type: ignore[misc]
    def __init__(self, command: list[str]) -> None:
        self.commands, self.processes = [command], list[subprocess.Popen[bytes]]()

    def on_start(self, _: event.Event) -> None:
        with suppress(IndexError, OSError):
            quiet = subprocess.DEVNULL
            command = self.commands.pop()
            self.processes.append(
                subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
            )

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def second_compiler(kind: str, allocator: str) -> Iterator[None]:
    starter = _Starter([sys.executable, "-P", "-m", "portfolio.solving.compiling", kind, allocator])
    try:
        with event.install_listener("numba:compile", starter):
            yield
    finally:
        starter.commands.clear()
        for process in starter.processes:
            process.kill()
            process.wait()
