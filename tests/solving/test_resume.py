import csv
import json
import os
import signal
import sqlite3
from contextlib import closing

import pytest
from support import EXAMPLES, group_of, has_saved, launch, outcome, wait_until, write

import portfolio

TOUR, SHOP = EXAMPLES / "clusters1000.tsp", EXAMPLES / "jobshop15x15.txt"


def interrupt_when(condition):
    def on_progress(progress):
        if condition(progress):
            os.kill(os.getpid(), signal.SIGINT)

    return on_progress


@pytest.fixture
def eager(monkeypatch):
    """Report progress and save at every chance."""
    monkeypatch.setattr("portfolio.engine.progress._INTERVAL", 0)
    monkeypatch.setattr("portfolio.engine.checkpoints._SHORTEST_PAUSE", 0.03)
    monkeypatch.setattr("portfolio.engine.checkpoints._PAUSE_PER_SAVE", 1)


@pytest.mark.slow
def test_a_solve_interrupted_again_and_again_ends_as_an_unbroken_one(tmp_path, eager):
    path = TOUR
    options = {"budget": 80, "effort": 0.3, "seed": 3}
    expected, stops = outcome(portfolio.solve(path, **options)), []

    def now(progress):
        ticks.append(progress.stage)
        return ticks.count("running") + ticks.count("combining") > 4 + len(stops)

    for attempt in range(100):
        ticks = []
        try:
            if attempt:
                result = portfolio.resume(
                    tmp_path, workers=1 + attempt % 2, on_progress=interrupt_when(now)
                )
            else:
                result = portfolio.solve(
                    path, out=tmp_path, on_progress=interrupt_when(now), **options
                )
            break
        except portfolio.Interrupted:
            stops.append(ticks[-1])
    assert stops and outcome(result) == expected
    with (tmp_path / "runs.csv").open() as file:
        assert len(list(csv.DictReader(file))) == result.runs


@pytest.mark.slow
def test_combining_goes_on_from_its_snapshot(tmp_path, eager):
    seen = []

    def late(progress):
        seen.append(progress.stage)
        return seen.count("combining") > 8

    with pytest.raises(portfolio.Interrupted):
        portfolio.solve(TOUR, 200, effort=0.1, out=tmp_path, on_progress=interrupt_when(late))
    assert b'"generation"' in (tmp_path / "record.sqlite").read_bytes()
    assert outcome(portfolio.resume(tmp_path)) == outcome(portfolio.solve(TOUR, 200, effort=0.1))


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_kills_while_runs_are_on_change_nothing_and_leave_no_worker(tmp_path, backend):
    """Some runs of one arm wait at a gate, so that each kill meets the solve at work."""
    gate = """
import os, time
def run(problem, seed):
    while os.path.exists("closed") and seed % 4 == 0 and not os.path.exists(f"met-{seed}"):
        open(f"waiting-{seed}", "w").close()
        time.sleep(0.05)
    return range(1, 1001)
"""
    write(tmp_path, "gate.py", gate)
    arms = '[[arms]]\nname = "greedy-lk3"\n[[arms]]\nname = "gate"\nfunction = "gate.py:run"'
    where = "--arms", write(tmp_path, "l.toml", arms), "--backend", backend, "--json"
    options = "--budget", 80, "--effort", 0.1, "--allocator", "round-robin", *where
    unbroken = json.loads(launch("solve", TOUR, *options, cwd=tmp_path).communicate(timeout=200)[0])

    write(tmp_path, "closed", "")
    process = launch("solve", TOUR, *options, "--out", "o", cwd=tmp_path)
    for number in signal.SIGKILL, signal.SIGTERM, signal.SIGKILL:
        wait_until(lambda: any(tmp_path.glob("waiting-*")))
        wait_until(lambda: has_saved(tmp_path / "o/record.sqlite"))
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode == (143 if number == signal.SIGTERM else -9)
        wait_until(lambda process=process: not group_of(process), 30)
        for waiting in tmp_path.glob("waiting-*"):
            waiting.rename(tmp_path / waiting.name.replace("waiting", "met"))
        process = launch("resume", "o", *where, cwd=tmp_path)
    (tmp_path / "closed").unlink()
    assert outcome(json.loads(process.communicate(timeout=120)[0])) == outcome(unbroken)


@pytest.mark.slow
def test_sigterm_saves_and_a_second_process_is_refused_meanwhile(tmp_path, cli):
    process = launch("solve", SHOP, "--budget", 10**5, "--out", "o", "--json", cwd=tmp_path)
    wait_until(lambda: has_saved(tmp_path / "o/record.sqlite"))
    for arguments in ("resume", "o"), ("solve", SHOP, "--out", "o"):
        assert cli(*arguments) == (2, "", "portfolio: o: is in use by another process\n")
    process.terminate()
    result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["stopped_by"]) == (143, "interrupt")
    assert portfolio.check(SHOP, tmp_path / result["saved"]) == result["cost"]


@pytest.mark.slow
def test_a_finished_solve_is_extended_from_its_folder_alone(tmp_path):
    copy = tmp_path / "gone.tsp"
    copy.write_bytes(TOUR.read_bytes())
    first = portfolio.solve(copy, 10, start=7, open=True, out=tmp_path / "a")
    copy.unlink()
    folder = (tmp_path / "a").rename(tmp_path / "b")
    assert outcome(portfolio.resume(folder)) == outcome(first)
    longer = portfolio.resume(folder, 40)
    assert (longer.runs, longer.solution["tour"][0]) == (40, 7)
    assert longer.cost <= first.cost and longer.seconds > first.seconds
    timed = portfolio.resume(folder, time_limit=0.5)
    assert timed.stopped_by == "time-limit" and timed.cost <= longer.cost
    with pytest.raises(portfolio.InputError, match="`budget` is the total"):
        portfolio.resume(folder, 5)


@pytest.mark.slow
def test_a_time_limited_solve_resumes_with_the_time_that_is_left(tmp_path):
    with pytest.raises(portfolio.Interrupted) as caught:
        portfolio.solve(
            TOUR, time_limit=3, out=tmp_path, on_progress=interrupt_when(lambda p: p.runs)
        )
    before, seen = caught.value.result, []
    result = portfolio.resume(tmp_path, on_progress=seen.append)
    assert seen[0].seconds >= before.seconds - 0.1 and result.seconds >= 3
    assert result.stopped_by == "time-limit" and result.cost <= before.cost


def execute(statement):
    def change(path):
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(statement)

    return change


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged"),
        (lambda path: path.write_bytes(b"hello" * 999), "is damaged"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.unlink(), "is not the folder of a solve"),
        (execute("PRAGMA user_version = 3"), "has format 3, .* upgrade it"),
        (execute("UPDATE documents SET json = replace(json, '1', '2')"), "checksum"),
        (execute("UPDATE blobs SET data = zeroblob(length(data))"), "checksum"),
        (execute("DELETE FROM blobs"), "is damaged"),
        (execute("DELETE FROM documents WHERE name = 'state'"), "is damaged"),
    ],
)
def test_a_damaged_or_newer_record_is_refused_and_left_alone(tmp_path, damage, message):
    portfolio.solve(TOUR, 4, out=tmp_path)
    damage(tmp_path / "record.sqlite")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(portfolio.InputError, match=message):
        portfolio.resume(tmp_path, 9)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.slow
def test_runs_that_a_time_limit_cut_away_are_still_owed(tmp_path):
    first = portfolio.solve(SHOP, 100_000, time_limit=0.5, effort=0.1, out=tmp_path)
    assert portfolio.resume(tmp_path, first.runs + 10).runs == first.runs + 10
