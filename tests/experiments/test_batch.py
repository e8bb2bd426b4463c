import csv
import json
import os
import signal
from pathlib import Path

import pytest
from support import EXAMPLES, group_of, has_saved, launch, wait_until, write

import portfolio
from portfolio.experiments.batch.best_known import BestKnown
from portfolio.experiments.inputs import instance_files

QUICK = "--budget", 12, "--effort", 0.1


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/more").mkdir(parents=True)
    for name, place in (
        ("clusters1000.tsp", "in"),
        ("jobshop15x15.txt", "in"),
        ("flexible15x8.fjs", "in/more"),
    ):
        write(tmp_path / place, name, (EXAMPLES / name).read_bytes())
    write(tmp_path / "in", "README.md", "Not an instance.")
    return Path("in")


def batch(cli, *arguments):
    status, out, _ = cli("batch", *arguments, "--json")
    return status, json.loads(out)


@pytest.mark.slow
def test_each_row_equals_solve_and_a_bad_file_stops_nothing(cli, folder, tmp_path):
    write(tmp_path, "=bad.tsp", "TYPE: HCP\n")
    write(tmp_path, "best.csv", "Name;Upper\nclusters1000;100000\njobshop15x15;0\n")
    status, result = batch(
        cli, folder, "=bad.tsp", *QUICK, "--seeds", 2, "--seed", 5, "--best-known", "best.csv"
    )
    rows = result["results"]
    assert status == 1 and [row["seed"] for row in rows] == [5, 6] * 4
    for row in rows[:6]:
        assert row["cost"] == portfolio.solve(row["file"], 12, effort=0.1, seed=row["seed"]).cost
    assert rows[0]["gap"] == pytest.approx((rows[0]["cost"] - 100_000) / 1000)
    assert rows[2]["gap"] is rows[4]["gap"] is None
    assert rows[6]["error"].startswith("=bad.tsp, line 1: TYPE 'HCP'")
    with Path(result["folder"], "summary.csv").open() as file:
        saved = list(csv.DictReader(file))
    assert [row["cost"] for row in saved] == [str(row["cost"] or "") for row in rows]
    assert saved[6]["file"] == "'=bad.tsp"


def test_a_bad_line_up_fails_for_every_seed(tmp_path):
    text = '[problem]\ngoal = "sideways"\n[[arms]]\nname = "one"\ncommand = ["echo", "1"]\n'
    path = write(tmp_path, "bad.toml", text)
    rows = portfolio.batch(path, 2, seeds=2, workers=1, out=tmp_path / "out").results
    assert ["the goal must be" in row.error for row in rows] == [True, True]


@pytest.mark.slow
def test_running_again_does_only_what_is_missing_or_changed(cli, folder):
    options = *QUICK, "--workers", 1
    first = batch(cli, folder, *options)[1]
    again = batch(cli, folder, *options)[1]
    assert (first["solved_now"], again["solved_now"]) == (3, 0) and again["results"] == first[
        "results"
    ]
    assert batch(cli, folder, *options, "--seeds", 2)[1]["solved_now"] == 3
    write(folder, "jobshop15x15.txt", "1 1\n0 5\n")
    changed = batch(cli, folder, *options)[1]
    assert (changed["solved_now"], changed["results"][1]["cost"]) == (1, 5)
    assert batch(cli, folder, *options, "--no-combine")[1]["folder"] != first["folder"]
    status, _, err = cli("batch", folder, "--budget", 13, "--out", first["folder"])
    assert status == 2 and "other settings" in err
    assert "solves: 3, of which 0 new and 0 failed" in cli("batch", folder, *options)[1]


@pytest.mark.slow
def test_shards_share_a_folder_and_a_plain_batch_sums_them_up(cli, folder, tmp_path):
    options = *QUICK, "--seeds", 2, "--workers", 1, "--json"
    shards = [launch("batch", folder, *options, "--shard", f"{i}/2", cwd=tmp_path) for i in (1, 2)]
    parts = [json.loads(shard.communicate(timeout=200)[0]) for shard in shards]
    assert [len(part["results"]) for part in parts] == [3, 3]
    assert not Path(parts[0]["folder"], "summary.csv").exists()
    status, whole = batch(cli, folder, *options[:-1])
    assert (status, whole["solved_now"], len(whole["results"])) == (0, 0, 6)
    assert Path(parts[0]["folder"], "summary.csv").exists()
    assert cli("batch", folder, "--shard", "3/2")[0] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_stopped_batch_leaves_no_worker_and_goes_on_where_it_was(cli, tmp_path, number, status):
    path = EXAMPLES / "clusters1000.tsp"
    options = path, "--budget", 200, "--seeds", 2, "--out", "o"
    process = launch("batch", *options, cwd=tmp_path)
    wait_until(lambda: any(map(has_saved, tmp_path.glob("o/solves/*/record.sqlite"))))
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == status
    wait_until(lambda: not group_of(process), 30)
    costs = [row["cost"] for row in batch(cli, *options)[1]["results"]]
    assert costs == [portfolio.solve(path, 200, seed=seed).cost for seed in (0, 1)]


def test_best_known_costs_are_matched_by_path_and_never_guessed(tmp_path):
    table = "file,name,best\na/la01.fjs,la01,5\nb/la01.fjs,la01,7\n,ft06,55\n"
    known = BestKnown(write(tmp_path, "best.csv", table))
    files = "x/b/la01.fjs", "c/la01.fjs", "FT06.txt.gz"
    assert [known.of(Path(file)) for file in files] == [7, None, 55]


@pytest.mark.slow
def test_a_solve_that_was_extended_is_not_passed_off_as_the_batchs_own(cli):
    options = EXAMPLES / "jobshop15x15.txt", *QUICK
    portfolio.resume(batch(cli, *options)[1]["results"][0]["folder"], 20)
    status, result = batch(cli, *options)
    assert status == 1 and "extended" in result["results"][0]["error"]


@pytest.mark.slow
def test_two_equal_batches_on_one_folder_share_the_work(folder, tmp_path):
    options = folder, *QUICK, "--seeds", 3, "--workers", 1, "--json"
    twins = [launch("batch", *options, cwd=tmp_path) for _ in range(2)]
    results = [json.loads(twin.communicate(timeout=200)[0]) for twin in twins]
    assert [twin.returncode for twin in twins] == [0, 0]
    assert results[0]["results"] == results[1]["results"]
    assert results[0]["solved_now"] + results[1]["solved_now"] == 9


def test_results_of_other_code_are_kept_and_not_reused(cli, monkeypatch):
    options = EXAMPLES / "minutes.csv", *QUICK, "--backend", "threading"
    (old,) = batch(cli, *options)[1]["results"]
    monkeypatch.setattr("portfolio.experiments.batch.batch.code_digest", lambda: "newer")
    assert batch(cli, *options)[1]["solved_now"] == 1
    assert Path(old["folder"], "result.json").exists()


def test_logs_of_a_cluster_are_no_instances_and_wildcards_expand(folder, tmp_path):
    before = instance_files([tmp_path / folder])
    for name in "slurm-7_1.out", "job.err", "night.log", "job.sbatch", "job.o123", "job.e123.4":
        write(tmp_path / folder, name, "1 1\n0 5\n")
    assert instance_files([tmp_path / folder]) == before
    assert instance_files([tmp_path / "in/*.tsp"]) == [tmp_path / "in/clusters1000.tsp"]
