"""Result folders: a failure to save is never a success, and a user's edits are never lost."""

import json
import resource
from pathlib import Path

import pytest
from support import EXAMPLES, launch, write

import portfolio

TOUR, SHOP = EXAMPLES / "clusters1000.tsp", EXAMPLES / "jobshop15x15.txt"
QUICK = "--budget", 4, "--effort", 0.05


def fill_disk_at(monkeypatch, name):
    replace = Path.replace

    def full(draft, target):
        if Path(target).name == name:
            raise OSError(28, "No space left on device")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", full)


@pytest.mark.slow
@pytest.mark.parametrize(("room", "status"), [(0, 2), (100_000, 1)])
def test_a_record_that_cannot_be_kept_is_a_failure(tmp_path, room, status):
    portfolio.solve(TOUR, 12)  # the compiled kernels could not be saved either

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    options = "--budget", 60, "--out", "o", "--json"
    process = launch("solve", TOUR, *options, cwd=tmp_path, preexec_fn=limit)
    out, err = process.communicate(timeout=120)
    lines = [line for line in err.splitlines() if "joblib" not in line and ".warn" not in line]
    assert (process.returncode, len(lines)) == (status, 1)
    if room:
        assert len(json.loads(out)["solution"]["tour"]) == 1000


@pytest.mark.parametrize("name", ["schedule.csv", "runs.csv", "result.json"])
def test_a_file_that_cannot_be_saved_is_a_failure_which_resume_makes_good(cli, monkeypatch, name):
    with monkeypatch.context() as disk:
        fill_disk_at(disk, name)
        status, out, err = cli("solve", SHOP, *QUICK, "--out", "o")
    assert status == 1 and "No space left" in err
    assert ('{"schedule": [{"job": 1' in out) == (name == "schedule.csv")
    assert cli("resume", "o")[0] == 0 and Path("o", name).exists()


@pytest.mark.parametrize("name", ["schedule.csv", "result.json", "summary.csv", "summary.json"])
def test_a_batch_that_cannot_save_fails_and_a_rerun_makes_it_good(cli, monkeypatch, name):
    command = "batch", SHOP, *QUICK, "--backend", "threading"
    with monkeypatch.context() as disk:
        fill_disk_at(disk, name)
        status, out, err = cli(*command)
    assert status == 1 and "No space left" in out + err
    assert cli(*command)[0] == 0 and list(Path("runs").rglob(name))


@pytest.mark.parametrize("stem", ["a" * 251, "東" * 83], ids=["latin", "cjk"])
@pytest.mark.parametrize("command", ["solve", "batch"])
def test_the_longest_file_names_are_solved_and_saved(cli, tmp_path, stem, command):
    file = write(tmp_path, f"{stem}.tsp", (EXAMPLES / "towns30.tsp").read_bytes())
    assert cli(command, file, *QUICK, "--backend", "threading")[0] == 0
    (tour,) = Path("runs").rglob("*.tour")
    assert cli("check", file, tour)[0] == 0


def test_resuming_a_finished_solve_changes_no_file_and_repeats_its_notes(cli, tmp_path):
    file = write(tmp_path, "flow", "2 4\n0 1 1 2 2 3 3 4\n0 4 1 3 2 2 3 1\n")
    notes = cli("solve", file, "--out", "o")[2]
    write(tmp_path / "o", "schedule.csv", "my edits")
    before = {path: path.read_bytes() for path in Path("o").iterdir()}
    assert cli("resume", "o")[::2] == (0, notes) and "--format flowshop" in notes
    assert before == {path: path.read_bytes() for path in Path("o").iterdir()}


def test_extending_a_solve_keeps_an_edited_file_and_only_that(cli, tmp_path):
    cli("solve", SHOP, *QUICK, "--out", "o")
    write(tmp_path / "o", "schedule.csv", "my edits")
    assert "kept as schedule-edited.csv" in cli("resume", "o", "--budget", 8)[2]
    cli("resume", "o", "--budget", 30)
    assert [path.read_text() for path in Path("o").glob("*edited*")] == ["my edits"]
    assert cli("check", SHOP, "o/schedule.csv")[0] == 0


@pytest.mark.slow
def test_figures_replace_only_figures_of_ours(cli, tmp_path):
    cli("solve", EXAMPLES / "minutes.csv", "--out", "o")
    mine = write(tmp_path / "o", "solution.svg", "my drawing")
    for _ in range(2):
        assert cli("report", "o", "--figures", "svg")[0] == 0
    assert mine.read_text() == "my drawing"
    assert {path.name for path in Path("o").glob("*-*.svg")} == {"solution-2.svg"}


@pytest.mark.parametrize(("name", "start"), [("Besançon", b"\xef\xbb\xbford"), ("Lyon", b"ord")])
def test_a_csv_has_a_byte_order_mark_where_excel_needs_one(tmp_path, name, start):
    file = write(tmp_path, "s.csv", f"name,x,y\n{name},0,0\nB,3,0\nC,3,4\n")
    result = portfolio.solve(file, out=tmp_path / "o")
    assert result.saved.read_bytes().startswith(start)
    assert portfolio.check(file, result.saved) == 12
