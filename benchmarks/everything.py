"""Every command and reader, on random instances of sizes ten times apart, and first solves."""

import csv
import gzip
import os
import sys
from pathlib import Path

import numpy as np

import portfolio
from benchmarks.harness import (
    PORTFOLIO,
    ROOT,
    measure,
    publish,
    scratch_folder,
    solve,
    suites,
)
from portfolio.problems.generating import generate_text

SEED = 2027
#: The options of ``generate``, where there are any.
OPTIONS = {
    "jobshop": {"machines": 15},
    "flowshop": {"machines": 20},
    "tardiness, setups": {"setups": True},
    "vrp": {"layout": "vrplib"},
}
#: From the folder ``instances``.
EXAMPLES = (
    "clusters1000.tsp",
    "towns30.tsp",
    "round",
    "jobshop15x15.txt",
    "flowshop50x20.txt",
    "project60.sm",
    "tardiness50.txt",
    "plant",
)
#: Solves a file, and prints the seconds to its first result, importing included.
_TIME_FIRST_RESULT = """
import json, sys, time
started = time.perf_counter()
import portfolio

times = []

def note(progress):
    if progress.cost is not None:
        times.append(time.perf_counter() - started)

portfolio.solve(sys.argv[1], on_progress=note)
times.append(time.perf_counter() - started)
print(json.dumps({"first": times[0]}))
"""


def generated(label: str, size: int) -> Path:
    kind = label.partition(",")[0]
    return _saved(f"{kind}{size}.txt", generate_text(kind, size, SEED, **OPTIONS.get(label, {})))


def _saved(name: str, text: str) -> Path:
    path = scratch_folder() / name
    path.write_text(text, encoding="utf-8")
    return path


def _table(name: str, rows) -> Path:
    path = scratch_folder() / name
    if name.endswith(".xlsx"):
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    return path


def _call(statement: str, *arguments: object, setup: str = "") -> str:
    """Time a statement in a new process that has imported the package."""
    code = (
        "import json, sys, time, numpy as np, portfolio, portfolio.api; a = sys.argv[1:]\n"
        f"{setup}\nt = time.perf_counter()\n{statement}\n"
        "print(json.dumps({'seconds': time.perf_counter() - t}))"
    )
    measured = measure(sys.executable, "-c", code, *arguments)
    return f"{measured.output['seconds']:.2f} s, {measured.megabytes:.0f} MB"


def _command(*arguments: object) -> str:
    measured = measure(*PORTFOLIO, *arguments)
    return f"{measured.seconds:.2f} s, {measured.megabytes:.0f} MB"


def _stops(size: int, name: str, axes: tuple[str, str]) -> Path:
    points = np.random.default_rng(SEED).uniform(40, 50, (size, 2)).round(6).tolist()
    return _table(name, [("name", *axes), *((f"stop {i}", *xy) for i, xy in enumerate(points))])


def _matrix(legs: np.ndarray) -> Path:
    names = [f"stop {i}" for i in range(len(legs))]
    rows = ([name, *row] for name, row in zip(names, legs.tolist(), strict=True))
    return _table("matrix.csv", [["", *names], *rows])


def _patterson(size: int) -> Path:
    rows = (f"{i % 9} {i % 5} 2 {min(i + 2, size)} {min(i + 7, size)}\n" for i in range(size - 1))
    return _saved("a.rcp", f"{size} 1\n9\n{''.join(rows)}0 0 0\n")


def _gzipped(path: Path) -> Path:
    path.with_suffix(".gz").write_bytes(gzip.compress(path.read_bytes()))
    return path.with_suffix(".gz")


def readers() -> None:
    def tasks(size):
        rows = ((f"t{i}", i % 9, f"t{i // 2};t{i - 1}" if i else "", i % 4) for i in range(size))
        return [("task", "duration", "predecessors", "crew"), *rows, ("capacity", "", "", 5)]

    def operations(size):
        rows = ((f"job {i // 10}", f"machine {i * 7 % 23}", i % 90 / 4) for i in range(size))
        return [("job", "machine", "duration"), *rows]

    def due_dates(size):
        return [("job", "duration", "due"), *((f"j{i}", i % 9, 3 * i) for i in range(size))]

    rng = np.random.default_rng(SEED)
    makers = {
        "TSPLIB points": (20_000, lambda n: generated("tsp", n)),
        "the same, gzipped": (20_000, lambda n: _gzipped(generated("tsp", n))),
        "TSPLIB matrix": (632, lambda n: generated("atsp", n)),
        "`points`": (10_000, lambda n: _stops(n, "a.csv", ("x", "y"))),
        "`places`": (1000, lambda n: _stops(n, "a.csv", ("lat", "lon"))),
        "`places`, xlsx": (5000, lambda n: _stops(n, "a.xlsx", ("lat", "lon"))),
        "`matrix`": (632, lambda n: _matrix(rng.uniform(0, 999, (n, n)).round(2))),
        "`jobshop`": (1000, lambda n: generated("jobshop", n)),
        "`fjsp`": (1000, lambda n: generated("fjsp", n)),
        "`flowshop`": (1000, lambda n: generated("flowshop", n)),
        "`operations`": (10_000, lambda n: _table("a.csv", operations(n))),
        "`psplib`": (1500, lambda n: generated("rcpsp", n)),
        "`patterson`": (1500, _patterson),
        "`rcpspmax`": (1500, lambda n: generated("rcpspmax", n)),
        "`tasks`": (1500, lambda n: _table("a.csv", tasks(n))),
        "`tardiness`": (1000, lambda n: generated("tardiness", n)),
        "`wtsds`": (316, lambda n: generated("tardiness, setups", n)),
        "`due-dates`": (1000, lambda n: _table("a.csv", due_dates(n))),
    }
    rows = []
    for label, (size, make) in makers.items():
        larger = {632: 2000, 316: 1000}.get(size, 10 * size)  # a square grows by both its sides
        cells = ((f"{n:,}", _call("portfolio.read(a[0])", make(n))) for n in (size, larger))
        rows.append([label, *(cell for pair in cells for cell in pair)])
    publish(
        "everything-readers", ["format", "size", "`read`", "ten times the data", "`read`"], rows
    )


def commands() -> None:
    columns = []
    for size in 100, 2000, 20_000:
        path = generated("tsp", size)
        out = scratch_folder()
        by_command = out / "a"
        by_api = out / "b"
        tour = by_command / f"tsp{size}.tour"
        runs = "--budget", 20
        comparing = "--budget", 5, "--repeats", 20, "--effort", 0.1, "--no-plots"
        cells = {}
        cells["`generate`"] = _command("generate", "tsp", "--size", size, "--out", out / "g")
        cells["`solve --budget 20`"] = _command("solve", path, *runs, "--out", by_command)
        cells["`solve()`"] = _call("portfolio.solve(a[0], 20, out=a[1])", path, by_api)
        cells["`resume --budget 40`"] = _command("resume", by_command, "--budget", 40)
        cells["`resume()`"] = _call("portfolio.resume(a[0], 40)", by_api)
        cells["`check`"] = _command("check", path, tour)
        cells["`check()`"] = _call("portfolio.check(*a)", path, tour)
        cells["`report`"] = _command("report", by_command)
        cells["`report()`"] = _call("portfolio.report(a[0])", by_api)
        cells["`plot()`"] = _call("portfolio.plot(a[0])", by_api)
        cells["`batch --seeds 2`"] = _command(
            "batch", path, *runs, "--seeds", 2, "--out", out / "c"
        )
        cells["`batch()`"] = _call("portfolio.batch(a[0], 20, seeds=2, out=a[1])", path, out / "d")
        cells["`compare`"] = _command(
            "compare", path, *comparing, "--arms", "greedy-lk3,nearest-lk3", "--out", out / "e"
        )
        cells["`points()`"] = _call(f"portfolio.points(np.random.rand({size}, 2))")
        cells["`matrix()`, a tenth as wide"] = _call(
            f"portfolio.matrix(np.random.rand({size // 10}, {size // 10}))"
        )
        cells["`job_shop()`, so many operations"] = _call(
            f"portfolio.job_shop([[(0, 1.5)] * 10] * {size // 10})"
        )
        cells["`optimise()`, so many empty runs"] = _call(f"portfolio.optimise([float], {size})")
        cells["`list`"] = _command("list")
        columns.append(cells)
    rows = ([label, *(cells[label] for cells in columns)] for label in columns[0])
    publish("everything-commands", ["cities", "100", "2,000", "20,000"], rows)


def tables() -> None:
    """Solve the same stops from TSPLIB and from a table, and count both tours by TSPLIB's rule."""
    rows = []
    for size, label in (
        (1000, "1,000 stops in latitude and longitude"),
        (2000, "a 2,000 × 2,000 matrix"),
    ):
        path = generated("tsp", size)
        problem = portfolio.read(path)
        if size == 2000:
            table = _matrix(problem.instance.matrix().astype(int))
        else:
            places = enumerate((problem.instance.data / 1e4).tolist())
            table = _table(
                "a.csv", [("name", "lat", "lon"), *((f"stop {i}", *xy) for i, xy in places)]
            )
        cells = []
        for file in path, table:
            measured = solve(file)
            stops = measured.output["solution"]["tour"]
            # A table's stops are named "stop 0" and so on, and TSPLIB's count from 1.
            order = [int(stop.split()[1]) if file == table else stop - 1 for stop in stops]
            cells.append(f"{problem.cost(np.array(order))} in {measured.seconds:.1f} s")
        rows.append([label, _call("portfolio.read(a[0])", table), *cells])
    publish("everything-tables", ["", "`read`", "solved from TSPLIB", "from the table"], rows)


def cold() -> None:
    """Each first solve has an empty cache of its own."""
    rows = []
    usual = dict(os.environ)
    paths = {f"`{name}`": ROOT / "instances" / name for name in EXAMPLES}
    # The example of a fleet is so small that it needs no search.
    paths["a generated fleet, with 100 stops"] = generated("vrp", 100)
    for label, path in paths.items():
        os.environ["NUMBA_CACHE_DIR"] = str(scratch_folder())
        first = measure(sys.executable, "-c", _TIME_FIRST_RESULT, path)
        seconds = first.output["first"], first.seconds, solve(path).seconds
        rows.append([label, *(f"{each:.1f}" for each in seconds)])
    os.environ["NUMBA_CACHE_DIR"] = str(scratch_folder())
    rows.append(["`portfolio compile`", "", f"{measure(*PORTFOLIO, 'compile').seconds:.1f}", ""])
    os.environ.clear()
    os.environ.update(usual)
    header = ["example", "first result, s", "first solve, s", "second solve, s"]
    publish("everything-cold", header, rows)


SUITES = suites("everything", readers, commands, tables, cold)
