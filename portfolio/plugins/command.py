"""Runs a user's command without a shell, and leaves none of its processes behind."""

import atexit
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from portfolio.protocols import Halt, Source
from portfolio.text import Text, read_text

_PLACEHOLDER = re.compile(r"\{(instance|seed|output|python)\}")
_running: set["subprocess.Popen[bytes]"] = set()


class CommandFailed(Exception):
    pass


def run_command(
    command: Sequence[str], folder: Path, source: Source, seed: int, timeout: float, halt: Halt
) -> Text | None:
    """Return the ``{output}`` file, or without that placeholder what the command printed."""
    used = {name for part in command for name in _PLACEHOLDER.findall(part)}
    with tempfile.TemporaryDirectory(prefix="portfolio-", ignore_cleanup_errors=True) as name:
        # The user's own file name stays out of the command, which may hand it to a shell.
        ending = re.search(
            r"\.\w+$",
            re.sub(r"(?i)\.xlsx$", ".csv", source.file_name.removesuffix(".gz")),
            re.ASCII,
        )
        instance, output, printed, errors = (
            Path(name, file)
            for file in (f"instance{ending[0] if ending else ''}", "output", "stdout", "stderr")
        )
        if "instance" in used:
            instance.write_text(source.content, encoding="utf-8")
        values = {"instance": instance, "seed": seed, "output": output, "python": sys.executable}
        arguments = [
            _PLACEHOLDER.sub(lambda found: str(values[found[1]]), part) for part in command
        ]
        with printed.open("wb") as stdout, errors.open("wb") as stderr:
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        status = _wait(process, timeout, halt)
        if status is None:
            return None
        if status:
            last = errors.read_bytes()[-300:].decode(errors="replace").strip().splitlines()[-1:]
            raise CommandFailed(": ".join([f"it ended with status {status}", *last]))
        result = output if "output" in used else printed
        if not result.exists():
            raise CommandFailed("it wrote no {output}")
        return (
            replace(read_text(result), path=Path("its output")) if result.stat().st_size else None
        )


def _wait(process: "subprocess.Popen[bytes]", timeout: float, halt: Halt) -> int | None:
    _running.add(process)
    deadline = time.monotonic() + timeout
    try:
        while not halt[0]:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(0.02)
            if time.monotonic() > deadline:
                raise CommandFailed(f"it passed its timeout of {timeout:g} s")
        return None
    finally:
        _end(process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Kill its descendants, which may have left its group, and its group, which may be orphans."""
    import psutil

    _running.discard(process)
    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(True) if process.poll() is None else ():
            with suppress(psutil.Error):
                child.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


@atexit.register
def end_commands() -> None:
    for process in list(_running):
        _end(process)
