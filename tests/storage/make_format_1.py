"""Makes format-1.tar.xz: result folders that a released commit wrote, and what it said of each.

    python tests/records/make_format_1.py e2afcf5

The archive stands for what users have on their disks. Never make it again with newer code.
This script runs on the commit's own package, so it follows that commit's interfaces.
"""

import json
import math
import os
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
#: Records of line-ups hold absolute paths, so all is made in a folder that tells nothing.
STAGE = Path("/tmp/portfolio-fixtures")
BRIEF = {"budget": 16, "effort": 0.02, "window": 4, "seed": 7, "workers": 1}
HOT_JOURNAL = bytes.fromhex("d9d505f920a163d7")

SOLVERS = """import random


def draw(seed, count=3):
    rng = random.Random(seed)
    numbers = [rng.randint(1, 1000) for _ in range(count)]
    return sum(numbers), numbers


def draw_four(seed):
    return draw(seed, 4)


def shuffle(problem, seed, api_key):
    assert api_key == "an-invented-key"
    stops = list(problem.instance.stops)
    random.Random(seed).shuffle(stops)
    return stops
"""
OWN_PROBLEM = """[problem]
name = "lottery"
goal = "maximise"

[[arms]]
name = "three"
function = "solvers.py:draw"

[[arms]]
name = "five"
function = "solvers.py:draw"
count = 5
"""
OWN_ARMS = """[[arms]]
name = "nearest-2opt"

[[arms]]
name = "shuffle"
function = "solvers.py:shuffle"
api_key = "an-invented-key"

[[arms]]
name = "in-order"
command = ["{python}", "-c", "print(*range(1, 201), sep=chr(10))"]
timeout = 60
"""
TASKS = """id,task,duration,predecessors,crew,note
1,Dig,2,,1,"wet, in März"
2,Pour,1.5,1,2,=mix
3,Order,1,,1,by phone
4,Build,3,2;3,2,last
,capacity,,,2,
"""
ORDERS = """job,duration,due,weight,customer
Posters,3,4,2,Café Zoë
Menus,2,5,3,Inn
Flyers,4,9,1,Club
Tickets,1,3,2,Hall
Labels,2.5,6,1,Farm
"""
TEXTS = {
    "solvers.py": SOLVERS,
    "lottery.toml": OWN_PROBLEM,
    "own-arms.toml": OWN_ARMS,
    "tasks.csv": TASKS,
    "jobs.csv": ORDERS,
    "cycle.csv": "task,duration,predecessors,crew\nA,1,B,1\nB,2,A,1\ncapacity,,,1\n",
    "holes.csv": "name;x;y;drill;demand\n"
    + "".join(f"H{i};{i * 37 % 101},5;{i * i % 89};Ø {i % 3 + 1};{i}\n" for i in range(60)),
    "in-order.txt": "".join(f"{stop}\n" for stop in range(1, 201)),
}
GENERATED = {
    "towns200.tsp": ["tsp", "--size", "200"],
    "oneway60.atsp": ["atsp", "--size", "60"],
    "flexible.fjs": ["fjsp", "--size", "20", "--machines", "10"],
    "project.sm": ["rcpsp", "--size", "90"],
    "lags.sch": ["rcpspmax", "--size", "60"],
}
COPIED = [
    "changeovers.csv",
    "deliveries.csv",
    "flowshop50x20.txt",
    "jobshop15x15.txt",
    "minutes.csv",
    "setups15.txt",
    "tardiness50.txt",
    "workshop.csv",
]
PROBLEMS = {
    "tsp": "towns200.tsp",
    "atsp": "oneway60.atsp",
    "jobshop": "jobshop15x15.txt",
    "fjsp": "flexible.fjs",
    "flowshop": "flowshop50x20.txt",
    "rcpsp": "project.sm",
    "rcpspmax": "lags.sch",
    "tardiness": "tardiness50.txt",
    "own": "lottery.toml",
}
ARRAYS = {
    "points": [[[i * 7 % 11, i * i % 13] for i in range(9)]],
    "places": [[[50 + i * 7 % 11 / 10, i * i % 13 / 10] for i in range(7)], list("ABCDEFG")],
    "matrix": [[[(3 * i + 5 * j) % 11 or math.inf for j in range(7)] for i in range(7)]],
    "job_shop": [[[["saw", 2], ["lathe", 1.5]], [["lathe", 3], [["saw", 1], ["mill", 2]]]]],
    "flow_shop": [[[3, 1, 4], [1, 5, 9], [2, 6, 5], [3, 5, 8]]],
    "project": [[2, 3, 1, 2], [[], [0], [0], [1, 2]], [[1], [2], [1], [1]], [2]],
    "tardiness": [[3, 2, 4], [4, 3, 5], [1, 2, 3], [[0, 1, 2], [2, 0, 1], [1, 3, 0], [1, 1, 2]]],
}


def case(file, ending="finished", reading=None, **options):
    """Describe a solve. ``line_up`` is the file that names its own solvers, if it has any."""
    file = f"inputs/{file}"
    return {
        "file": file,
        "ending": ending,
        "reading": reading or {},
        "options": BRIEF | options,
        "line_up": file if file.endswith(".toml") else None,
    }


def all_cases():
    cases = {
        f"{kind}-{ending}": case(file, ending)
        for kind, file in PROBLEMS.items()
        for ending in ("finished", "interrupted", "killed")
    }
    own_arms = "inputs/own-arms.toml"
    cases |= {
        "tsp-interrupted-combining": case("towns200.tsp", "interrupted-combining"),
        "tsp-killed-saving": case("towns200.tsp", "killed-saving"),
        "points": case("holes.csv", reading={"ignore_columns": "demand"}),
        "places": case("deliveries.csv", reading={"start": "School"}),
        "matrix-path": case("minutes.csv", reading={"start": "Harbour", "end": "Stadium"}),
        "operations": case("workshop.csv"),
        "tasks": case("tasks.csv"),
        "due-dates": case("jobs.csv", reading={"setups": "inputs/changeovers.csv"}),
        "wtsds": case("setups15.txt", allocator="threshold-ascent:s=5", combine=False),
        "workbook": case("book.xlsx"),
        "infeasible": case("cycle.csv"),
        "initial": case("towns200.tsp", initial="inputs/in-order.txt"),
        "timed": case("jobshop15x15.txt", budget=None, time_limit=0.5, effort=1, window=None),
        "contextual": case(
            "tardiness50.txt", allocator="lin-ucb", experience="solves/tardiness-finished"
        ),
        "arm-range": case("jobshop15x15.txt", allocator="gp-thompson", arms="tabu:tenure=2..10"),
        "own-arms": case("towns200.tsp", arms=own_arms) | {"line_up": own_arms},
        "optimise": {"functions": ["draw", "draw_four"], "ending": "finished"},
    }
    for function, arguments in ARRAYS.items():
        cases[f"array-{function}"] = {
            "array": [function, arguments],
            "ending": "finished",
            "options": BRIEF,
        }
    return cases


def write_inputs():
    import openpyxl

    import portfolio
    from portfolio.cli import run

    inputs = Path("inputs")
    inputs.mkdir()
    for name in COPIED:
        shutil.copy(Path(portfolio.__file__).parents[1] / "instances" / name, inputs)
    for name, text in TEXTS.items():
        (inputs / name).write_text(text, encoding="utf-8")
    for name, arguments in GENERATED.items():
        assert run(["generate", *arguments, "--seed", "1", "--out", str(inputs / name)]) == 0
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, name in {"Jobs": "jobs.csv", "Setups": "changeovers.csv"}.items():
        sheet = book.create_sheet(title)
        for line in (inputs / name).read_text(encoding="utf-8").splitlines():
            sheet.append([float(x) if x[:1].isdigit() else x for x in line.split(",")])
    book.save(inputs / "book.xlsx")


def ender(ending, record):
    """Return an ``on_progress`` that ends the solve. It dawdles, so that it is called often."""
    saves = []

    def on_progress(progress):
        if ending == "interrupted-combining":
            if has_combining_snapshot(record):
                signal.raise_signal(signal.SIGTERM)
            elif progress.stage == "combining":
                time.sleep(0.5)
        elif progress.runs >= 5:
            if ending == "interrupted":
                signal.raise_signal(signal.SIGINT)
            elif saves and ending == "killed":
                signal.raise_signal(signal.SIGKILL)
            elif saves:
                die_when_it_grows(record)
            saves.append(progress)
            time.sleep(1)  # a save is due after this
        time.sleep(0.1)

    return None if ending == "finished" else on_progress


def has_combining_snapshot(record):
    return b'"combining": {"' in record.read_bytes()


def die_when_it_grows(record):
    """Have the system end this process halfway through a commit, which leaves a hot journal."""
    size = record.stat().st_size
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def solve(name, case):
    import portfolio

    out = Path("solves", name)
    if "functions" in case:
        sys.path.append("inputs")
        functions = [getattr(__import__("solvers"), each) for each in case["functions"]]
        portfolio.optimise(functions, 16, out=out, backend="threading", workers=1)
        return
    if "array" in case:
        function, arguments = case["array"]
        problem = getattr(portfolio, function)(*arguments)
    else:
        problem = portfolio.read(case["file"], **case["reading"])
    on_progress = ender(case["ending"], out / "record.sqlite")
    with suppress(portfolio.Interrupted):
        portfolio.solve(
            problem, out=out, on_progress=on_progress, backend="threading", **case["options"]
        )


def reported(folder):
    """Return the result and the runs that a folder's record holds, read from a copy of it."""
    from portfolio.solving import recall

    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "copy"))
        result = recall(copy).to_json()
        with closing(sqlite3.connect(copy / "record.sqlite")) as record:
            runs = record.execute("SELECT arm, seed, cost FROM runs ORDER BY number").fetchall()
    return {"result": result, "runs": runs}


def make_solve(name, case):
    folder = Path("solves", name)
    if case["ending"].startswith("killed"):
        child = subprocess.run([sys.executable, __file__, "--solve", name], capture_output=True)
        assert child.returncode < 0, (name, child.stderr)
    else:
        solve(name, case)
    found = reported(folder)
    result = found["result"]
    print(name, result["status"], result["cost"], result["runs"], result["stopped_by"], flush=True)
    assert (result["stopped_by"] == "interrupt") == (case["ending"] != "finished")
    if case["ending"] == "killed-saving":
        assert (folder / "record.sqlite-journal").read_bytes().startswith(HOT_JOURNAL)
    if case["ending"] == "interrupted-combining":
        assert has_combining_snapshot(folder / "record.sqlite")
    return case | found


def make_batch(name, is_cut_off):
    """Solve two files in turn. If it is cut off, that is by a kill during the second."""
    folder = Path("batches", name)
    arguments = ["batch", "inputs/jobs.csv", "inputs/tardiness50.txt", "--out", str(folder)]
    arguments += ["--budget", "40", "--effort", "0.3", "--workers", "1"]
    batch = subprocess.Popen(
        [sys.executable, "-m", "portfolio", *arguments], start_new_session=True
    )
    while is_cut_off and batch.poll() is None:
        time.sleep(0.005)
        for record in folder.glob("solves/tardiness50-*/record.sqlite"):
            os.killpg(batch.pid, signal.SIGSTOP)  # so that a save falls due within a short solve
            time.sleep(0.1)
            has_runs = re.search(rb'"told": [1-9]', record.read_bytes())
            os.killpg(batch.pid, signal.SIGKILL if has_runs else signal.SIGCONT)
            if has_runs:
                batch.wait()
    batch.wait()
    solves = {each.name: reported(each) for each in sorted(folder.glob("solves/*"))}
    endings = [each["result"]["stopped_by"] for each in solves.values()]
    assert endings == ["budget", "interrupt" if is_cut_off else "budget"], endings
    return {"arguments": arguments, "solves": solves}


def make_all():
    write_inputs()
    everything = {
        "solves": {name: make_solve(name, case) for name, case in all_cases().items()},
        "batches": {name: make_batch(name, name == "cut-off") for name in ("finished", "cut-off")},
    }
    Path("reported.json").write_text(json.dumps(everything), encoding="utf-8")


def pack(private_paths):
    with tarfile.open(HERE / "format-1.tar.xz", "w:xz") as archive:
        for file in sorted(path for path in STAGE.rglob("*") if path.is_file()):
            for path in private_paths:
                assert os.fsencode(path) not in file.read_bytes(), f"{file} names {path}"
            entry = tarfile.TarInfo(str(file.relative_to(STAGE)))
            entry.size = file.stat().st_size
            with file.open("rb") as content:
                archive.addfile(entry, content)


def main(commit):
    root = HERE.parents[1]
    STAGE.mkdir()
    try:
        with tempfile.TemporaryDirectory() as release:
            code = subprocess.check_output(["git", "archive", commit], cwd=root)
            subprocess.run(["tar", "-x", "-C", release], input=code, check=True)
            environment = os.environ | {"PYTHONPATH": release, "PYTHONDONTWRITEBYTECODE": "1"}
            command = [sys.executable, Path(__file__).resolve(), "--all"]
            subprocess.run(command, cwd=STAGE, env=environment, check=True)
            pack([release, root, sys.prefix, Path.home()])
    finally:
        shutil.rmtree(STAGE)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--all"]:
            make_all()
        case ["--solve", name]:
            solve(name, all_cases()[name])
        case [commit]:
            main(commit)
        case _:
            sys.exit(__doc__)
