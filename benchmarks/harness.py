"""Runs whole processes, times them, and puts tables into the docs."""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
INSTANCES = Path(os.environ.get("PORTFOLIO_INSTANCES", ROOT.parent / "shared" / "instances"))
PORTFOLIO = (sys.executable, "-m", "portfolio")
SCRATCH = tempfile.TemporaryDirectory()
#: Runs a command, and prints its seconds and peak megabytes after a NUL. It is a process of its
#: own because a child's peak memory starts from the size of its parent.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2]
print(end=f"\\0{time.perf_counter() - started} {usage.ru_maxrss / 1024}")
"""


@dataclass(frozen=True)
class Instance:
    """A public instance, as its folder's ``best-known.csv`` lists it."""

    name: str
    path: Path
    size: str
    best: float | None  #: the best known cost; None if there is no solution
    is_open: bool  #: whether that cost is not known to be optimal


@dataclass(frozen=True)
class Measured:
    """What a process printed, and what it took."""

    output: dict[str, Any]
    seconds: float
    megabytes: float

    def gap(self, instance: Instance, key: str = "cost") -> float:
        """Return the percentage above the best known cost; infinite without a solution."""
        cost = self.output.get(key)
        return float("inf") if cost is None else 100 * (cost / instance.best - 1)


def instances(folder: str) -> dict[str, Instance]:
    """Return the public instances of one family, by name."""
    with (INSTANCES / folder / "best-known.csv").open(encoding="utf-8") as file:
        return {
            row["name"]: Instance(
                row["name"],
                INSTANCES / folder / row["file"],
                row["size"],
                json.loads(row["upper"]) if row["upper"] else None,
                row["optimal"] != "true",
            )
            for row in csv.DictReader(file)
        }


def measure(*command: object) -> Measured:
    """Run a command, and read what it prints if that is JSON."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    output, _, usage = subprocess.check_output(launcher, cwd=ROOT).rpartition(b"\0")
    seconds, megabytes = map(float, usage.split())
    measured = Measured(json.loads(output) if output.startswith(b"{") else {}, seconds, megabytes)
    shown = [Path(str(part)).name[-30:] for part in command[2:]]
    print(*shown, "->", measured.output.get("cost"), f"{measured.seconds:.2f} s", file=sys.stderr)
    return measured


def scratch_folder() -> Path:
    """Return a new folder, which is removed when the benchmarks end."""
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


def solve(path: Path, *options: object) -> Measured:
    """Measure ``portfolio solve``."""
    return measure(*PORTFOLIO, "solve", path, *options, "--json", "--out", scratch_folder())


def peer(
    name: str, path: Path, seconds: float, seed: int = 0, objective: str | None = None
) -> Measured:
    """Measure another solver, by its name in ``peers.PEERS``."""
    arguments = [name, path, seconds, seed, *([objective] if objective else [])]
    return measure(sys.executable, "-m", "benchmarks.peers", *arguments)


def publish(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, and put it between the two marks of that name, if the docs have them."""
    alignment = ["---", *("--:" for _ in header[1:])]
    table = "\n".join(map(_line, (header, alignment, *rows)))
    print(f"{name}\n{table}\n", flush=True)
    mark = f"<!-- {name} -->"
    _rewrite(f"(?s){mark}.*?{mark}", f"{mark}\n{table}\n{mark}")


def publish_row(name: str, cells: Sequence[object]) -> None:
    """Print one row of a table that several suites share, and put it into the docs.

    It replaces the row whose last cell is that name.
    """
    row = _line([*cells, f"`{name}`"])
    print(f"{row}\n", flush=True)
    _rewrite(rf"(?m)^\|.*\| `{name}` \|$", row)


def _line(cells: Iterable[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _rewrite(pattern: str, replacement: str) -> None:
    for page in DOCS.glob("*benchmarks.md"):
        text = page.read_text(encoding="utf-8")
        page.write_text(re.sub(pattern, replacement, text), encoding="utf-8")


def suites(group: str, *functions: Callable[[], None]) -> dict[str, Callable[[], None]]:
    """Return benchmarks by the names that the command knows them by, such as ``tours-race``."""
    return {f"{group}-{function.__name__}": function for function in functions}
