"""Runs whole processes, times them, and puts tables into the docs."""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
INSTANCES = Path(os.environ.get("PORTFOLIO_INSTANCES", ROOT.parent / "shared" / "instances"))
PORTFOLIO = (sys.executable, "-m", "portfolio")
SCRATCH = tempfile.TemporaryDirectory()
#: A child's peak memory starts from its parent's, so the parent must be small.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2]
print(end=f"\\0{time.perf_counter() - started} {usage.ru_maxrss / 1024}")
"""


@dataclass(frozen=True)
class Instance:
    name: str
    path: Path
    size: str
    best: int | None
    is_open: bool


@dataclass(frozen=True)
class Measured:
    output: dict
    seconds: float
    megabytes: float

    def gap(self, instance: Instance, key: str = "cost") -> float:
        """Return the percentage above the best known cost; infinite without a solution."""
        cost = self.output.get(key)
        return float("inf") if cost is None else 100 * (cost / instance.best - 1)


def instances(folder: str) -> dict[str, Instance]:
    with (INSTANCES / folder / "best-known.csv").open(encoding="utf-8") as file:
        return {
            row["name"]: Instance(
                row["name"],
                INSTANCES / folder / row["file"],
                row["size"],
                int(row["upper"]) if row["upper"] else None,
                row["optimal"] != "true",
            )
            for row in csv.DictReader(file)
        }


def measure(*command: object) -> Measured:
    """Run a command, and read what it prints if that is JSON."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    output, _, usage = subprocess.check_output(launcher, cwd=ROOT).rpartition(b"\0")
    measured = Measured(
        json.loads(output) if output[:1] == b"{" else {}, *map(float, usage.split())
    )
    shown = [Path(str(part)).name[-30:] for part in command[2:]]
    print(*shown, "->", measured.output.get("cost"), f"{measured.seconds:.2f} s", file=sys.stderr)
    return measured


def scratch_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


def solve(path: Path, *options: object) -> Measured:
    return measure(*PORTFOLIO, "solve", path, *options, "--json", "--out", scratch_folder())


def peer(name: str, path: Path, seconds: float, seed: int = 0) -> Measured:
    return measure(sys.executable, "-m", "benchmarks.peers", name, path, seconds, seed)


def publish(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, and put it between the two marks of that name in the docs."""
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    print(f"{name}\n{table}\n", flush=True)
    page, mark = DOCS / "benchmarks.md", f"<!-- {name} -->"
    text = page.read_text(encoding="utf-8")
    page.write_text(
        re.sub(f"{mark}.*?{mark}", f"{mark}\n{table}\n{mark}", text, flags=re.DOTALL),
        encoding="utf-8",
    )
