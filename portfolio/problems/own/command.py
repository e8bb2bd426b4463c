"""Runs a user's command without a shell, and leaves none of its processes behind."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from portfolio.core.arm import Halt
from portfolio.core.problem import InstanceFile
from portfolio.io.text import Text, read_text
from portfolio.workers.janitor import scratch_folder, supervised

#: The placeholders that every command may use. Any other stands for a parameter.
RESERVED = frozenset({"instance", "seed", "seconds", "parent", "parents", "output", "python"})
_PLACEHOLDER = re.compile(r"\{([\w-]+)\}")
#: How a command, or a shell around it, ends on SIGHUP, SIGINT or SIGTERM.
_STOPPED_FROM_OUTSIDE = {-1, -2, -15, 129, 130, 143}
#: A cluster signals every process of a job. Ours gets its signal within so many seconds.
_SIGNAL_SECONDS = 1.0
_POLL_SECONDS = 0.02


class CommandFailed(Exception):
    """A command ended with an error, passed its timeout, or wrote no output."""


class _Stopped(CommandFailed):
    """A command was told to stop, and not by us."""


class Invocation(msgspec.Struct, frozen=True):
    """A command, with all that its placeholders stand for."""

    words: Sequence[str]
    folder: Path  #: in which it runs
    values: Mapping[str, Any]
    instance: Callable[[], InstanceFile]  #: called only if the command takes it
    parents: Sequence[InstanceFile]
    timeout: float


def placeholders_in(words: Sequence[str]) -> set[str]:
    """Return the names in braces."""
    return {name for word in words for name in _PLACEHOLDER.findall(word)}


def run_command(invocation: Invocation, halt: Halt) -> Text | None:
    """Run a command, and return its ``{output}`` file or else what it printed.

    Return None if it was halted or gave nothing. A command that was stopped from outside is not at
    fault, so it is run once more, unless the solve is stopped too.
    """
    with suppress(_Stopped):
        return _run_once(invocation, halt)
    deadline = time.monotonic() + _SIGNAL_SECONDS
    while not halt[0] and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return None if halt[0] else _run_once(invocation, halt)


def _run_once(invocation: Invocation, halt: Halt) -> Text | None:
    with scratch_folder() as scratch:
        output = scratch / "output"
        printed = scratch / "stdout"
        errors = scratch / "stderr"
        words = _filled_in(invocation, scratch, output)
        with printed.open("wb") as stdout, errors.open("wb") as stderr:
            process = subprocess.Popen(
                words,
                cwd=invocation.folder,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        with supervised(process):
            status = _wait(process, invocation.timeout, halt)
        if status is None:
            return None
        if status != 0:
            lines = errors.read_bytes()[-300:].decode(errors="replace").strip().splitlines()
            reason = ": ".join([f"it ended with status {status}", *lines[-1:]])
            raise _Stopped(reason) if status in _STOPPED_FROM_OUTSIDE else CommandFailed(reason)
        result = output if "output" in placeholders_in(invocation.words) else printed
        if not result.exists():
            raise CommandFailed("it wrote no {output}")
        if result.stat().st_size == 0:
            return None
        return replace(read_text(result), path=Path("its output"))


def _filled_in(invocation: Invocation, scratch: Path, output: Path) -> list[str]:
    """Write the files that the command takes, and return its words. Unknown braces stay."""
    values = {name: _as_word(value) for name, value in invocation.values.items()}
    values |= {"output": str(output), "python": sys.executable}
    if "instance" in placeholders_in(invocation.words):
        values["instance"] = _written(invocation.instance(), scratch / "instance")
    parents = [
        _written(parent, scratch / f"parent-{number}")
        for number, parent in enumerate(invocation.parents, 1)
    ]
    if parents:
        values |= {"parent": parents[0], "parents": " ".join(parents)}
    words = []
    for word in invocation.words:
        if word == "{parents}":
            words += parents
        else:
            words.append(_PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), word))
    return words


def _as_word(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _written(file: InstanceFile, stem: Path) -> str:
    """Write a copy. The user's own file name stays out of the command, which may run a shell."""
    name = file.path.name
    if isinstance(file.content, str):
        # Our text of a file is unzipped, and never a workbook.
        name = re.sub(r"(?i)\.xlsx$", ".csv", name.removesuffix(".gz"))
    ending = re.search(r"\.\w{1,20}(\.gz)?$", name, re.ASCII)
    path = stem.with_name(stem.name + (ending[0] if ending else ""))
    path.write_bytes(file.as_bytes())
    return str(path)


def _wait(process: "subprocess.Popen[bytes]", timeout: float, halt: Halt) -> int | None:
    """Return the process's exit status, or None if the solve is halted first."""
    deadline = time.monotonic() + timeout
    while not halt[0]:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(_POLL_SECONDS)
        if time.monotonic() > deadline:
            raise CommandFailed(f"it passed its timeout of {timeout:g} s")
    return None
