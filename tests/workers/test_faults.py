import json
import signal

import joblib
import pytest
from support import EXAMPLES, complaints, group_of, has_saved, launch, outcome, wait_until
from toy.problem import Toy

import portfolio
from portfolio.workers.backends import usable_cores

TOUR = EXAMPLES / "clusters1000.tsp"


@pytest.mark.slow
def test_an_arm_that_crashes_its_process_is_dropped_and_no_other():
    result = portfolio.solve(Toy(), 30, arms="draw,die,constant", backend="loky", window=3)
    assert result.notes[0] == "die was dropped: it crashed its worker process"
    assert (result.runs, [arm.error for arm in result.arms].count(None)) == (30, 2)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_an_arm_that_hangs_is_dropped(monkeypatch, backend):
    monkeypatch.setattr("portfolio.engine.executor.PATIENCE", 1 if backend == "threading" else 4)
    result = portfolio.solve(Toy(), 20, arms="draw,hang", backend=backend, window=2, workers=2)
    assert result.runs == 20 and result.arms[0].error is None
    assert result.arms[1].error.startswith("it hung")


@pytest.mark.slow
def test_a_killed_worker_does_not_change_the_result(tmp_path):
    expected = outcome(portfolio.solve(TOUR, 500))  # first, so that the command need not compile
    options = "--budget", 500, "--backend", "loky", "--out", "o", "--json"
    process = launch("solve", TOUR, *options, cwd=tmp_path)
    wait_until(lambda: has_saved(tmp_path / "o/record.sqlite"))
    # The solve is held still, so that it cannot finish before the kill.
    process.send_signal(signal.SIGSTOP)
    assert not (tmp_path / "o/result.json").exists()
    next(each for each in group_of(process) if "popen_loky" in " ".join(each.cmdline())).kill()
    process.send_signal(signal.SIGCONT)
    out, err = process.communicate(timeout=120)
    assert outcome(json.loads(out)) == expected and not complaints(err)
    wait_until(lambda: not group_of(process), 30)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["loky", "multiprocessing", "sequential", "threading"])
def test_the_callers_joblib_back_end_is_used(backend):
    with joblib.parallel_config(backend=backend, n_jobs=3):
        result = portfolio.solve(Toy(), 30)
    assert result.workers == (1 if backend == "sequential" else 3)
    assert outcome(result) == outcome(portfolio.solve(Toy(), 30))


def test_slurm_limits_the_workers(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert usable_cores() == portfolio.solve(Toy(), 3).workers == 1
