"""Signals, kills and nested use: a solve always ends, and leaves nothing running."""

import json
import os
import pty
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from support import COMMAND, EXAMPLES, has_saved, launch, wait_until, write

import portfolio

TOUR = EXAMPLES / "clusters1000.tsp"


def python(code, folder, **options):
    write(folder, "script.py", code)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "script.py"], cwd=folder, **pipes, **options)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def own_command(folder, script, *arguments):
    write(folder, "s.py", script)
    command = json.dumps(["{python}", "s.py", *arguments])
    return write(folder, "p.toml", f'[problem]\n[[arms]]\nname = "mine"\ncommand = {command}\n')


NESTED = """
import random, threading, time
import joblib, numpy as np, portfolio

def solve(workers):
    large = np.zeros(300_000)

    def seeds_the_global_generator(seed):
        random.seed(seed)
        time.sleep(0.002)
        large[0] += 1
        return random.random() + large[0]

    return portfolio.optimise([seeds_the_global_generator], 20, workers=workers).arms[0].mean

means = [solve(1)]
outer = joblib.Parallel(n_jobs=2, return_as="generator")
for _ in outer(joblib.delayed(time.sleep)(0.05) for _ in range(8)):
    means.append(solve(3))
threads = [threading.Thread(target=lambda n=n: means.append(solve(n))) for n in (2, 3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
means += joblib.Parallel(n_jobs=2)([joblib.delayed(solve)(2)])
print(len(means), len(set(means)), int(means[0]))
"""


@pytest.mark.slow
def test_solves_inside_joblib_and_side_by_side_end_and_repeat(tmp_path):
    assert python(NESTED, tmp_path).communicate(timeout=250)[0].split() == ["12", "1", "1"]


STUCK_CALLBACK = """
import pathlib, threading, portfolio

def stuck(progress):
    pathlib.Path("stuck").touch()
    threading.Event().wait()

portfolio.optimise([lambda seed: 1], 10**6, backend="threading", on_progress=stuck)
"""
HELD_GIL = """
import pathlib, portfolio

def holds_the_gil(seed):
    pathlib.Path("stuck").touch()
    return sum(range(10**13))

portfolio.optimise([holds_the_gil], 1, backend="threading")
"""


@pytest.mark.slow
@pytest.mark.parametrize("code", [STUCK_CALLBACK, HELD_GIL], ids=["callback", "gil"])
def test_a_second_ctrl_c_ends_a_process_that_is_stuck(tmp_path, code):
    process = python(code, tmp_path)
    try:
        wait_until((tmp_path / "stuck").exists)
        for _ in range(2):
            time.sleep(0.5)
            assert process.poll() is None
            process.send_signal(signal.SIGINT)
        assert process.wait(30) in (130, -signal.SIGINT)
    finally:
        process.kill()
        process.communicate()


def test_a_function_that_cannot_be_sent_is_refused_and_is_no_interrupt(tmp_path):
    lock = threading.Lock()

    def locked(seed):
        with lock:
            return 1

    with pytest.raises(portfolio.InputError, match=r"locked cannot be sent .*threading"):
        portfolio.optimise([locked], 2)
    assert portfolio.optimise([locked], 2, backend="threading").cost == 1


@pytest.mark.slow
def test_a_closed_terminal_saves_the_solution_and_exits_as_for_sighup(tmp_path):
    screen, terminal = pty.openpty()
    command = [*COMMAND, "solve", TOUR, "--budget", "100000", "--window", "8", "--out", "o"]
    environment = os.environ | {"TERM": "xterm", "TTY_INTERACTIVE": "1"}
    process = subprocess.Popen(
        command, cwd=tmp_path, stdout=terminal, stderr=terminal, env=environment
    )
    os.close(terminal)
    shown = b""
    while b"Gumbel" not in shown:
        shown += os.read(screen, 65536)
    os.close(screen)
    process.send_signal(signal.SIGHUP)
    assert process.wait(60) == 129
    assert portfolio.check(TOUR, tmp_path / "o/clusters1000.tour") > 0


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_a_killed_solve_leaves_no_command_and_no_copy_of_the_instance(tmp_path, backend):
    script = """
import os, subprocess, sys, time
child = subprocess.Popen(["sleep", "99"], start_new_session=True)
open("draft", "w").write(f"{os.getpid()} {child.pid} {sys.argv[1]}")
os.rename("draft", "seen")
time.sleep(99)
"""
    file = own_command(tmp_path, script, "{instance}")
    process = launch("solve", file, "--budget", 1, "--backend", backend, cwd=tmp_path)
    wait_until((tmp_path / "seen").exists)
    command, child, instance = (tmp_path / "seen").read_text().split(maxsplit=2)
    assert is_alive(int(command)) and Path(instance).exists()
    process.kill()
    process.communicate()
    wait_until(lambda: not is_alive(int(command)) and not is_alive(int(child)), 20)
    wait_until(lambda: not Path(instance).parent.exists(), 20)


@pytest.mark.slow
def test_a_batch_whose_every_process_is_signalled_goes_on_as_if_unbroken(cli, tmp_path):
    """Slurm pre-empts so. The command is signalled first, which is the worst order."""
    script = """
import os, sys, time
if len(os.listdir("ran")) == 3 and not os.path.exists("go"):
    open("waiting", "w").close()
    time.sleep(99)
open(f"ran/{sys.argv[1]}", "w").close()
print(int(sys.argv[1]) % 1000)
"""
    (tmp_path / "ran").mkdir()
    file = own_command(tmp_path, script, "{seed}")
    options = file, "--budget", 8, "--time-limit", 200, "--workers", 1, "--out", "b", "--json"
    process = launch("batch", *options, cwd=tmp_path)
    wait_until((tmp_path / "waiting").exists)
    wait_until(lambda: any(map(has_saved, tmp_path.glob("b/solves/*/record.sqlite"))))
    job = psutil.Process(process.pid)
    for each in [*reversed(job.children(recursive=True)), job]:
        each.terminate()
        time.sleep(0.05)
    process.communicate(timeout=60)
    assert process.returncode == 143
    write(tmp_path, "go", "")
    status, out, _ = cli("batch", *options)
    (row,) = json.loads(out)["results"]
    seeds = [int(path.name) for path in (tmp_path / "ran").iterdir()]
    assert (status, row["runs"], len(seeds)) == (0, 8, 8)
    assert row["cost"] == min(seed % 1000 for seed in seeds)


@pytest.mark.slow
@pytest.mark.parametrize("redirect", [">&-", ">/dev/full"])
@pytest.mark.parametrize("words", ["list formats --json", "generate tsp"])
def test_output_that_cannot_be_printed_gets_one_line(words, redirect):
    command = ["sh", "-c", f'"$@" {words} {redirect}', "sh", *COMMAND]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("portfolio: cannot print") and done.stderr.count("\n") == 1
