"""A real scheduler and real worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import joblib
import psutil
import pytest
from distributed import Client
from support import (
    EXAMPLES,
    ROOT,
    complaints,
    group_of,
    has_saved,
    launch,
    outcome,
    wait_until,
    write,
)
from toy.problem import Toy

import portfolio
from portfolio.solving.resuming import recall

TOUR, SHOP = EXAMPLES / "clusters1000.tsp", EXAMPLES / "jobshop15x15.txt"


@dataclass
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: subprocess.Popen


@contextmanager
def running_cluster(folder):
    def dask(*arguments):
        return subprocess.Popen(
            [
                sys.executable,
                "-m",
                "dask",
                *map(str, arguments),
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'tests'}"},
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    file = folder / "scheduler.json"
    processes = [dask("scheduler", "--port", 0, "--scheduler-file", file)]
    try:
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        processes.append(dask("worker", address, "--nworkers", 2, "--nthreads", 1))
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield Cluster(address, *processes)
    finally:
        for process in processes:
            if group_of(process):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.mark.slow
@pytest.mark.parametrize("path", [TOUR, SHOP], ids=lambda path: path.stem)
def test_a_solve_on_a_cluster_equals_one_at_home(cluster, path):
    result = portfolio.solve(path, 40, effort=0.2, backend="dask", scheduler=cluster.address)
    assert result.workers == 2
    assert outcome(result) == outcome(portfolio.solve(path, 40, effort=0.2))


def test_the_callers_dask_client_is_used(cluster):
    with Client(cluster.address) as client, joblib.parallel_config(backend="dask"):
        before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
        assert portfolio.solve(Toy(), 20).runs == 20
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) >= before + 20


@pytest.mark.slow
def test_a_batch_needs_no_shared_files_and_brings_its_records_home(cluster, cli, tmp_path):
    (tmp_path / "here.tsp").write_bytes(TOUR.read_bytes())  # the workers have another folder
    options = "--budget", 12, "--seeds", 2, "--scheduler", cluster.address, "--json"
    status, out, _ = cli("batch", "here.tsp", "missing.tsp", "--backend", "dask", *options)
    rows = json.loads(out)["results"]
    assert status == 1 and [row["status"] for row in rows] == ["feasible"] * 2 + ["error"] * 2
    assert rows[1]["cost"] == portfolio.solve(TOUR, 12, seed=1).cost
    assert portfolio.resume(rows[1]["folder"], 14).runs == 14


@pytest.mark.slow
def test_a_killed_batch_keeps_the_runs_of_its_solves_under_way(cluster, cli, tmp_path):
    command = "batch", TOUR, "--budget", 300, "--scheduler", cluster.address, "--out", "b", "--json"
    process = launch(*command, cwd=tmp_path)
    wait_until(lambda: any(map(has_saved, tmp_path.glob("b/solves/*/record.sqlite"))))
    process.kill()
    process.communicate()
    (folder,) = tmp_path.glob("b/solves/*")
    assert not (folder / "result.json").exists()
    before = recall(folder)
    (row,) = json.loads(cli(*command)[1])["results"]
    assert outcome(recall(folder)) == outcome(portfolio.solve(TOUR, 300)) and row["runs"] == 300
    assert recall(folder).history.improvements[0] == before.history.improvements[0]


@pytest.mark.slow
def test_a_killed_worker_does_not_change_the_result(cluster):
    victims = [
        p
        for p in psutil.Process(cluster.workers.pid).children()
        if "spawn_main" in " ".join(p.cmdline())
    ][:1]

    def kill_once(progress):
        if progress.runs and victims:
            victims.pop().kill()

    result = portfolio.solve(TOUR, 150, scheduler=cluster.address, on_progress=kill_once)
    assert not victims and outcome(result) == outcome(portfolio.solve(TOUR, 150))


@pytest.mark.slow
def test_an_arm_that_keeps_killing_workers_is_dropped(cluster):
    result = portfolio.solve(Toy(), 6, arms="draw,die", scheduler=cluster.address, window=1)
    assert result.runs == 6 and result.notes[0] == "die was dropped: it crashed its workers"


@pytest.mark.slow
def test_when_the_scheduler_goes_the_best_so_far_is_kept_and_can_be_resumed(tmp_path):
    with running_cluster(tmp_path) as cluster:
        options = "--budget", 600, "--scheduler", cluster.address, "--out", "o", "--json"
        process = launch("solve", TOUR, *options, cwd=tmp_path)
        record = tmp_path / "o/record.sqlite"
        wait_until(lambda: has_saved(record) and b"greedy-lk3fresh" in record.read_bytes())
        cluster.scheduler.kill()
        out, err = process.communicate(timeout=90)
    assert (process.returncode, complaints(err)) == (
        1,
        ["The solve ended early: the dask scheduler is gone. It can be resumed."],
    )
    assert json.loads(out)["cost"] > 0
    assert outcome(portfolio.resume(tmp_path / "o")) == outcome(portfolio.solve(TOUR, 600))


@pytest.mark.slow
def test_a_scheduler_that_was_never_there(cli, monkeypatch, tmp_path):
    import socket

    monkeypatch.setattr("portfolio.workers.backends._CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        for command in "solve", "batch":
            found = cli(command, TOUR, "--backend", "dask", "--scheduler", address)
            assert found == (2, "", f"portfolio: no dask scheduler answers at {address}\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_without_an_address_a_local_cluster_listens_on_loopback_only_and_ends_with_us(tmp_path):
    process = launch(
        "solve", TOUR, "--budget", 300, "--backend", "dask", "--out", "o", cwd=tmp_path
    )
    wait_until(lambda: has_saved(tmp_path / "o/record.sqlite"))
    sockets = [c for p in group_of(process) for c in p.net_connections() if c.status == "LISTEN"]
    assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}
    assert (complaints(process.communicate(timeout=120)[1]), process.returncode) == ([], 0)
    wait_until(lambda: not group_of(process), 30)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["solve", "batch"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_runs_on_a_cluster_end_with_their_solve(cluster, tmp_path, command, number):
    write(tmp_path, "s.sh", "echo $$ >draft; mv draft pid; exec sleep 99")
    write(tmp_path, "l.toml", '[[arms]]\nname = "mine"\ncommand = ["sh", "s.sh"]')
    options = "--arms", "l.toml", "--budget", 1, "--scheduler", cluster.address
    process = launch(command, SHOP, *options, cwd=tmp_path)
    wait_until((tmp_path / "pid").exists)
    process.send_signal(number)
    process.communicate(timeout=60)
    wait_until(lambda: not psutil.pid_exists(int((tmp_path / "pid").read_text())), 30)
