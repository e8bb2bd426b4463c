import json
import os
import pty
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, EXAMPLES, SHARED, needs_shared, points_file, shared_rows, write

TOWNS = EXAMPLES / "towns30.tsp"
CASES = shared_rows("cases/expected.csv")


def test_a_solve_is_saved_under_runs_and_passes_check(cli):
    status, out, err = cli("solve", TOWNS, "--json")
    result = json.loads(out)
    assert (status, err, result["problem"], result["status"]) == (0, "", "tsp", "optimal")
    assert sorted(result["solution"]["tour"]) == list(range(1, 31))
    assert {"name", "runs", "best", "mean"} <= result["arms"][0].keys()
    saved = Path(result["saved"])
    assert saved.parts[0] == "runs"
    for solution in saved, saved.with_name("result.json"):
        assert cli("check", TOWNS, solution)[:2] == (
            0,
            f"valid: round trip of 30 stops\ncost: {result['cost']}\n",
        )
    status, out, _ = cli("solve", TOWNS)
    assert "found by: " in out and "saved: runs/towns30-" in out
    assert len(list(Path("runs").iterdir())) == 2


@pytest.mark.parametrize(
    ("tour", "status", "message"),
    [
        ("1 2 3 4", 0, "cost: 14"),
        ("1,2,3,4,1", 0, "cost: 14"),
        ("TOUR_SECTION\n1\n3\n2\n4\n-1\nEOF", 0, "cost: 18"),
        ("1 2 3", 1, "stop 4 is not visited"),
        ("1 2 3 3", 1, "stop 3 is visited more than once"),
        ("1 2 3 5", 1, "has no stop 5"),
        ("1 2\n3 x", 2, "line 2: expected a number"),
    ],
)
def test_check(cli, tmp_path, tour, status, message):
    path = write(tmp_path, "r.tsp", points_file([(0, 0), (3, 0), (3, 4), (0, 4)]))
    found, out, err = cli("check", path, write(tmp_path, "r.tour", tour))
    assert found == status and message in out + err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--budget 0", "--budget must be"),
        ("--budget many", "--budget"),
        ("--time-limit nan", "--time-limit must be"),
        ("--effort -1", "--effort must be"),
        ("--workers 0", "--workers must be"),
        ("--backend mpi", "--backend must be"),
        ("--arms greedy", "there is no arm 'greedy'"),
        ("--allocator best", "there is no allocator 'best'"),
        ("--start 31", "--start 31 names no stop"),
        ("--open --start 2 --end 2", "both start and end"),
        ("--instance a", "--instance does not apply"),
        ("--format xml", "there is no format"),
        ("--initial missing.tour", "missing.tour: cannot be read"),
        (f"--out {shlex.quote(str(TOWNS))}/folder", "cannot be written to"),
        ("--no-such-option", "No such option"),
    ],
)
def test_a_bad_option_gets_one_line_and_leaves_nothing_behind(cli, tmp_path, options, message):
    status, out, err = cli("solve", TOWNS, *shlex.split(options))
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
    assert not list(tmp_path.iterdir())


def test_a_result_is_never_overwritten(cli):
    assert cli("solve", TOWNS, "--out", "mine")[0] == 0
    before = Path("mine/result.json").read_text()
    status, _, err = cli("solve", TOWNS, "--out", "mine", "--seed", "1")
    assert status == 2 and "already holds a result" in err
    assert Path("mine/result.json").read_text() == before


def test_generate_and_list(cli):
    assert cli("generate", "atsp", "--size", 9, "--out", "a.atsp")[0] == 0
    assert cli("generate", "atsp", "--size", 9)[1] == Path("a.atsp").read_text()
    assert cli("generate", "tsp", "--out", "a.atsp")[0] == 2
    assert json.loads(cli("solve", "a.atsp", "--json")[1])["problem"] == "atsp"
    listed = cli("list")[1]
    assert all(name in listed for name in ("greedy-lk3", "double-exponential", "tsplib"))


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_shared_cases(cli, case):
    file = SHARED / "cases" / case["file"]
    status, out, err = cli("solve", file, "--json", *shlex.split(case["options"]))
    if case["expect"] == "refuse":
        assert status == 2 and case["value"] in err.removeprefix(f"portfolio: {file}")
    else:
        assert json.loads(out)["cost"] == pytest.approx(float(case["value"]), rel=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_ctrl_c_on_a_terminal_saves_the_best_so_far(tmp_path, backend):
    screen, terminal = pty.openpty()
    options = ["--budget", "100000", "--window", "8", "--json", "--backend", backend]
    process = subprocess.Popen(
        [*COMMAND, "solve", EXAMPLES / "clusters1000.tsp", *options],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=terminal,
        start_new_session=True,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "100", "TTY_INTERACTIVE": "1"},
    )
    os.close(terminal)
    shown = b""
    while b"Gumbel" not in shown:
        shown += os.read(screen, 65536)
    os.killpg(process.pid, signal.SIGINT)
    result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["stopped_by"]) == (130, "interrupt")
    assert (tmp_path / result["saved"]).is_file()


def test_help_and_reading_import_nothing_slow():
    code = (
        "import sys, portfolio.cli; assert 'numpy' not in sys.modules;"
        f"import portfolio; portfolio.read({str(TOWNS)!r}); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_likely_misunderstandings_get_a_note(cli, tmp_path):
    cli("solve", TOWNS, "--open", "--out", "path")
    assert "Pass --open" in cli("check", TOWNS, "path/towns30.tour")[2]
    unit = write(tmp_path, "u.tsp", points_file([(0.1, 0.2), (0.3, 0.1), (0.2, 0.4)]))
    assert "Scale the coordinates up" in cli("solve", unit)[2]
    flow = write(tmp_path, "flow", "2 4\n0 1 1 2 2 3 3 4\n0 4 1 3 2 2 3 1\n")
    assert "--format flowshop" in cli("solve", flow, "--budget", 3)[2]
    assert "--format" in cli("solve", write(tmp_path, "bare", "3 2\n1 2 3\n4 5 6\n"))[2]
    assert cli("batch", TOWNS, "--out", "path")[0] == 2
