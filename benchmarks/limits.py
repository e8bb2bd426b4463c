"""Whether a time limit is used in full and kept to, on small and large instances of each kind."""

import sys
from pathlib import Path

from benchmarks.harness import measure, publish, scratch_folder, solve, suites
from portfolio.problems.generating import generate_files

SECONDS = 3
#: A solve may end so much before or after its limit: in seconds, plus a share of the limit.
_SLACK = 0.5
_SLACK_SHARE = 0.05
#: The kind, size and options of each generated instance, and any further options of its solve.
_CASES = (
    ("tsp", 1000, {}, ()),
    ("tsp", 1000, {}, ("--budget", 100_000)),
    ("tsp", 100_000, {}, ()),
    ("atsp", 500, {}, ()),
    ("jobshop", 30, {}, ()),
    ("jobshop", 2000, {}, ()),
    ("fjsp", 500, {}, ()),
    ("flowshop", 50, {}, ()),
    ("flowshop", 2000, {}, ()),
    ("rcpsp", 120, {}, ()),
    ("rcpsp", 19_998, {}, ()),
    ("rcpspmax", 5000, {}, ()),
    ("multimode", 2000, {}, ()),
    ("tardiness", 100, {}, ()),
    ("tardiness", 10_000, {}, ()),
    ("tardiness", 1000, {"setups": True}, ()),
    ("plant", 50, {}, ()),
    ("plant", 500, {}, ()),
)
#: Prints the seconds from the import of the package until a file has been read.
_READING = """
import json, sys, time
started = time.perf_counter()
import portfolio
portfolio.read(sys.argv[1:])
print(json.dumps({"seconds": time.perf_counter() - started}))
"""


def kept() -> None:
    """Time the whole process. Where reading outlasts the limit, lateness counts from its end."""
    slack = _SLACK + _SLACK_SHARE * SECONDS
    rows = []
    unproved_seconds = []
    for kind, size, shape, options in _CASES:
        files = _generated(kind, size, **shape)
        solved = solve(*files, "--time-limit", SECONDS, *options)
        stopped_by = solved.output["stopped_by"]
        if stopped_by != "proof":
            unproved_seconds.append(solved.seconds)
        verdict = "kept"
        if solved.seconds < SECONDS - slack and stopped_by != "proof":
            verdict = "early"
        elif solved.seconds > SECONDS + slack:
            read_by = measure(sys.executable, "-c", _READING, *files).output["seconds"]
            verdict = "late" if solved.seconds > read_by + slack else "kept, once read"
        name = " ".join(map(str, (kind, size, *shape, *options)))
        rows.append([name, f"{solved.seconds:.2f}", solved.output["runs"], stopped_by, verdict])
    header = ["instance", f"seconds of {SECONDS}", "runs", "stopped by", "limit"]
    publish("each solve", header, rows)
    kept_count = sum(row[-1].startswith("kept") for row in rows)
    extremes = f"{min(unproved_seconds):.2f} to {max(unproved_seconds):.2f}"
    summary = SECONDS, f"{kept_count} of {len(rows)}", extremes
    publish("limits-kept", ["limit, s", "kept", "took without a proof, s"], [summary])


def proofs() -> None:
    """Time the whole process for 20 jobs with due dates, which should end at once with a proof."""
    rows = []
    for setups in False, True:
        solves = [
            solve(*_generated("tardiness", 20, tightness=tightness, setups=setups))
            for tightness in (0.3, 0.5, 0.7, 0.9)
        ]
        proved = sum(each.output["status"] == "optimal" for each in solves)
        slowest = max(each.seconds for each in solves)
        rows.append(["with" if setups else "without", len(solves), proved, f"{slowest:.2f}"])
    publish("limits-proofs", ["setups", "instances", "proved", "most seconds"], rows)


def _generated(kind: str, size: int, **options: object) -> list[Path]:
    """Write a random instance, and return its files."""
    generated = generate_files(kind, size, 0, **options)
    texts = {kind: generated} if isinstance(generated, str) else generated
    folder = scratch_folder()
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [folder / name for name in texts]


SUITES = suites("limits", kept, proofs)
