"""Folders with records of format 1 open whole and go on. See make_format_1.py for their making."""

import csv
import html
import json
import re
import runpy
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import portfolio
from portfolio.problems.reading import read_problem

ARCHIVE = Path(__file__).with_name("format-1.tar.xz")
with tarfile.open(ARCHIVE) as archive:
    FILES = {entry.name: archive.extractfile(entry).read() for entry in archive}
REPORTED = json.loads(FILES["reported.json"])
SOLVES = REPORTED["solves"]
BATCHES = REPORTED["batches"]
PLACING = ("job", "machine", "start", "end")
#: Worker processes would only add their start-up to each test.
IN_THIS_PROCESS = {"workers": 1, "backend": "threading"}


def unpack(*folders):
    for name, content in FILES.items():
        if name.startswith(tuple(f"{folder}/" for folder in folders)):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)


def solves(is_wanted):
    return pytest.mark.parametrize(
        "name",
        [name for name, solve in SOLVES.items() if is_wanted(solve) and "functions" not in solve],
    )


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def folder(name):
    """A solve's folder without its inputs, since a record stands alone."""
    unpack(f"solves/{name}")
    return Path("solves", name)


def resume(folder, budget=None):
    """Own solvers are named again, from another folder than the one they were in."""
    if line_up := SOLVES[folder.name].get("line_up"):
        unpack("inputs")
        return portfolio.resume(folder, budget, arms=line_up, **IN_THIS_PROCESS)
    return portfolio.resume(folder, budget, **IN_THIS_PROCESS)


def assert_holds(now, then, where="result"):
    """All that was there is there still. Keys may have been added."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, value in enumerate(then):
            assert_holds(now[index], value, f"{where}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-12), where
    else:
        assert now == then, where


def assert_same_result(now, then):
    keys = ["problem", "instance", "maximises", "status", "cost", "lower_bound", "solution"]
    keys += ["best_fresh_cost", "winner", "runs", "stopped_by"]
    keys += ["seed", "allocator", "budget", "time_limit"]
    # The fits are worked out on opening, so they may improve.
    arms = [{key: arm[key] for key in ("name", "runs", "best", "mean")} for arm in then["arms"]]
    assert_holds(now, {key: then[key] for key in keys} | {"arms": arms})


def assert_keeps_the_runs(folder, runs):
    with (folder / "runs.csv").open(encoding="utf-8-sig") as file:
        costs = {(row["arm"], int(row["seed"])): row["cost"] for row in csv.DictReader(file)}
    for arm, seed, cost in runs:
        written = costs[arm, seed]
        assert (float(written) if written else None) == cost


def assert_valid_and_no_worse(result, solve):
    then = solve["result"]
    assert not any(arm.error for arm in result.arms)
    assert {arm["name"] for arm in then["arms"]} <= {arm.name for arm in result.arms}
    if then["status"] == "infeasible":
        assert (result.status, result.solution) == ("infeasible", None)
    elif then["maximises"]:
        assert sum(result.solution["payload"]) == result.cost >= then["cost"]
    else:
        assert portfolio.check(problem_of(solve), result.saved) == result.cost <= then["cost"]


def problem_of(solve):
    if "array" in solve:
        function, arguments = solve["array"]
        return getattr(portfolio, function)(*arguments)
    unpack("inputs")
    # Format 1 read only one sheet of a workbook.
    return portfolio.read(solve["file"], ignore_sheets="Setups", **solve["reading"])


def table_rows(page):
    """Return the cells of each row of a page's tables."""
    return [
        [
            html.unescape(cell).strip()
            for cell in re.findall(r"(?s)<t[dh]\b[^>]*>(.*?)</t[dh]>", row)
        ]
        for row in re.findall(r"(?s)<tr\b.*?</tr>", page)
    ]


def shown(value):
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def assert_shows_in_order(page, wanted_rows):
    rows = iter(table_rows(page))
    for wanted in wanted_rows:
        cells = {shown(value) for value in wanted if value is not None}
        assert any(cells <= set(row) for row in rows), f"no row shows {wanted}"


@pytest.mark.slow
@pytest.mark.parametrize("name", SOLVES)
def test_the_report_shows_all_that_the_record_held(cli, folder, name, monkeypatch):
    """For a solve that was cut off, this is the only way to look without going on."""
    then = SOLVES[name]["result"]
    if not name.endswith("-killed"):  # drawing takes most of the time, so once per problem will do
        monkeypatch.setattr("portfolio.reports.page.rendered", lambda *_: b"<svg ></svg>")
    assert cli("report", folder)[0] == 0
    page = (folder / "report.html").read_text(encoding="utf-8")
    text = " ".join(re.sub(r"(?s)<svg.*?</svg>|<[^>]*>", " ", page).split())
    assert f"status {then['status']}" in text
    assert f" {then['runs']} run" in text
    if then["cost"] is not None:
        assert f"{'score' if then['maximises'] else 'cost'} {shown(then['cost'])} " in text
    if then["runs"]:
        assert_shows_in_order(page, [(x["name"], x["runs"], x["best"]) for x in then["arms"]])
    solution = then["solution"] or {}
    assert_shows_in_order(page, enumerate(solution.get("tour", []), 1))
    rows = [set(row) for row in table_rows(page)]
    for task in solution.get("schedule", []):
        placed = {shown(task[key]) for key in PLACING if task[key] is not None}
        assert any(placed <= row for row in rows), f"no row shows {task}"
        texts = {value for value in task.values() if isinstance(value, str) and value}
        assert texts <= set().union(*rows)


def table_of(content):
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines()))


@solves(lambda solve: solve["ending"] == "finished")
def test_a_finished_solve_is_given_again_from_its_record_alone(folder, name):
    for file in folder.iterdir():
        if not file.name.startswith("record.sqlite"):
            file.unlink()
    result = resume(folder)
    assert_same_result(result.to_json(), SOLVES[name]["result"])
    assert_keeps_the_runs(folder, SOLVES[name]["runs"])
    if result.saved and result.saved.suffix == ".csv":  # this has the user's own columns
        then = FILES[f"solves/{name}/{result.saved.name}"]
        assert_holds(table_of(result.saved.read_bytes()), table_of(then))


@pytest.mark.slow
@solves(lambda solve: solve["ending"] != "finished")
def test_a_solve_that_was_cut_off_is_finished(folder, name):
    solve = SOLVES[name]
    result = resume(folder)
    assert (result.runs, result.stopped_by) == (16, "budget") or result.stopped_by == "proof"
    assert_valid_and_no_worse(result, solve)
    assert_keeps_the_runs(folder, solve["runs"])
    assert_same_result(resume(folder).to_json(), result.to_json())


@pytest.mark.slow
@solves(lambda solve: True)
def test_a_solve_goes_on_to_a_larger_budget(folder, name):
    solve = SOLVES[name]
    budget = max(solve["result"]["runs"], 16) + 4
    result = resume(folder, budget)
    assert (result.runs, result.stopped_by) == (budget, "budget") or result.stopped_by == "proof"
    assert_valid_and_no_worse(result, solve)
    assert_keeps_the_runs(folder, solve["runs"])


@pytest.mark.parametrize("name", ["tsp-killed", "own-killed", "own-arms"])
def test_the_command_goes_on_too(cli, folder, name):
    solve = SOLVES[name]
    unpack("inputs")
    arms = ["--arms", solve["line_up"]] if solve["line_up"] else []
    status, out, err = cli("resume", folder, *arms, "--budget", 20, "--backend=threading", "--json")
    assert status == 0, err
    assert json.loads(out)["runs"] == 20
    assert_same_result(resume(folder).to_json(), json.loads(out))


@pytest.mark.parametrize("name", ["optimise"])
def test_a_solve_of_functions_goes_on_when_given_them_again(folder, name):
    unpack("inputs")
    solvers = runpy.run_path("inputs/solvers.py")
    arms = [solvers[function] for function in SOLVES[name]["functions"]]
    again = portfolio.resume(folder, arms=arms, **IN_THIS_PROCESS)
    assert_same_result(again.to_json(), SOLVES[name]["result"])
    longer = portfolio.resume(folder, 20, arms=arms, **IN_THIS_PROCESS)
    assert longer.runs == 20
    assert sum(longer.solution["payload"]) == longer.cost <= again.cost


@pytest.mark.slow
def test_a_finished_batch_reports_its_solves(cli):
    unpack("batches/finished")
    assert cli("report", "batches/finished")[0] == 0
    page = Path("batches/finished/report.html").read_text(encoding="utf-8")
    results = [solve["result"] for solve in BATCHES["finished"]["solves"].values()]
    assert_shows_in_order(page, [(result["status"], result["cost"]) for result in results])


@pytest.mark.slow
@pytest.mark.parametrize("name", BATCHES)
def test_a_batch_goes_on_when_run_again(cli, name):
    unpack("inputs", f"batches/{name}")
    status, out, err = cli(*BATCHES[name]["arguments"], "--json")
    assert status == 0, err
    solves_then = BATCHES[name]["solves"].items()
    for row, (old_folder, then) in zip(json.loads(out)["results"], solves_then, strict=True):
        solution = Path(row["folder"], "result.json")
        assert portfolio.check(row["file"], solution) == row["cost"] <= then["result"]["cost"]
        assert Path("batches", name, "solves", old_folder, "record.sqlite").is_file()
    assert cli("report", f"batches/{name}")[0] == 0


def version_of(folder):
    with closing(sqlite3.connect(folder / "record.sqlite")) as record:
        return record.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("name", ["tasks"])
def test_a_record_is_upgraded_only_when_it_goes_on(folder, name):
    resume(folder)
    assert version_of(folder) == 1


@pytest.mark.parametrize("name", ["jobshop-finished"])
def test_once_upgraded_a_record_no_longer_depends_on_reading(folder, name, monkeypatch):
    longer = resume(folder, 20)
    assert version_of(folder) == 2
    monkeypatch.delattr("portfolio.storage.format_1.read_problem")
    assert_same_result(resume(folder).to_json(), longer.to_json())


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("Menus,2,5", "Menus,3,5"),
        lambda text: text.replace("Menus,2,5,3,Inn\n", ""),
        lambda text: text.replace("Menus,2,5", "Menus,soon,5"),
    ],
)
@pytest.mark.parametrize("name", ["due-dates"])
def test_newer_rules_of_reading_never_change_a_stored_result(cli, folder, monkeypatch, change):
    def read_differently(text, options):
        return read_problem(replace(text, content=change(text.content)), options)

    monkeypatch.setattr("portfolio.storage.format_1.read_problem", read_differently)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    result = resume(folder)
    assert_same_result(result.to_json(), SOLVES["due-dates"]["result"])
    assert "read the file differently" in result.notes[-1]
    with pytest.raises(portfolio.InputError, match="read the file differently"):
        resume(folder, 100)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    assert cli("report", folder)[0] == 0
