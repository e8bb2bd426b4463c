"""Runs a user's command without a shell, and leaves none of its processes behind."""

import re
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from portfolio.core.arm import Halt
from portfolio.core.problem import InstanceFile
from portfolio.io.text import Text, read_text
from portfolio.workers.janitor import scratch_folder, supervised

_PLACEHOLDER = re.compile(r"\{(instance|seed|output|python)\}")
#: How a command, or a shell around it, ends on SIGHUP, SIGINT or SIGTERM.
_STOPPED_FROM_OUTSIDE = {-1, -2, -15, 129, 130, 143}
#: A cluster signals every process of a job. Ours gets its signal within so many seconds.
_SIGNAL_SECONDS = 1.0
_POLL_SECONDS = 0.02


class CommandFailed(Exception):
    """A command ended with an error, passed its timeout, or wrote no output."""


class _Stopped(CommandFailed):
    """A command was told to stop, and not by us."""


def run_command(
    command: Sequence[str], folder: Path, file: InstanceFile, seed: int, timeout: float, halt: Halt
) -> Text | None:
    """Run a command in a folder, and return its ``{output}`` file or else what it printed.

    Return None if it was halted or gave nothing. A command that was stopped from outside is not at
    fault, so it is run once more, unless the solve is stopped too.
    """
    with suppress(_Stopped):
        return _run_once(command, folder, file, seed, timeout, halt)
    deadline = time.monotonic() + _SIGNAL_SECONDS
    while not halt[0] and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return None if halt[0] else _run_once(command, folder, file, seed, timeout, halt)


def _run_once(
    command: Sequence[str], folder: Path, file: InstanceFile, seed: int, timeout: float, halt: Halt
) -> Text | None:
    used = {name for word in command for name in _PLACEHOLDER.findall(word)}
    with scratch_folder() as scratch:
        # The user's own file name stays out of the command, which may hand it to a shell.
        instance = scratch / f"instance{_ending(file.path.name)}"
        output = scratch / "output"
        printed = scratch / "stdout"
        errors = scratch / "stderr"
        if "instance" in used:
            instance.write_text(file.content, encoding="utf-8")
        values = {"instance": instance, "seed": seed, "output": output, "python": sys.executable}
        words = [_PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in command]
        with printed.open("wb") as stdout, errors.open("wb") as stderr:
            process = subprocess.Popen(
                words,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        with supervised(process):
            status = _wait(process, timeout, halt)
        if status is None:
            return None
        if status != 0:
            lines = errors.read_bytes()[-300:].decode(errors="replace").strip().splitlines()
            reason = ": ".join([f"it ended with status {status}", *lines[-1:]])
            raise _Stopped(reason) if status in _STOPPED_FROM_OUTSIDE else CommandFailed(reason)
        result = output if "output" in used else printed
        if not result.exists():
            raise CommandFailed("it wrote no {output}")
        if result.stat().st_size == 0:
            return None
        return replace(read_text(result), path=Path("its output"))


def _ending(file_name: str) -> str:
    """Return the ending for a copy of the instance, which is unzipped and never a workbook."""
    plain = re.sub(r"(?i)\.xlsx$", ".csv", file_name.removesuffix(".gz"))
    ending = re.search(r"\.\w{1,20}$", plain, re.ASCII)
    return ending[0] if ending else ""


def _wait(process: "subprocess.Popen[bytes]", timeout: float, halt: Halt) -> int | None:
    """Return the process's exit status, or None if the solve is halted first."""
    deadline = time.monotonic() + timeout
    while not halt[0]:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(_POLL_SECONDS)
        if time.monotonic() > deadline:
            raise CommandFailed(f"it passed its timeout of {timeout:g} s")
    return None
