"""Several tables as one problem, data frames in and out, and loading what solves have saved."""

import csv
import json
import subprocess
import sys

import pandas as pd
import pytest
from support import EXAMPLES, write

import portfolio

JOBS = "job,duration,due\nA,2,2\nB,3,5\n"
SETUPS = "from,to,setup\nA,B,4\nB,A,1\n"
#: A then B ends at 2 and 9, which is 4 late. B then A ends at 3 and 6, which is 4 late too.
LATENESS = 4
SQUARE = pd.DataFrame(
    {"y": [0, 3, 0, 3], "x": [0, 4, 4, 0]}, index=pd.Index([*"acbd"], name="name")
)


def test_the_command_solves_and_checks_several_files_and_says_what_it_read(cli, tmp_path):
    files = write(tmp_path, "jobs.csv", JOBS), write(tmp_path, "setups.csv", SETUPS)
    status, out, _ = cli("solve", *files, "--budget", 5, "--out", "o")
    assert status == 0
    assert f"cost: {LATENESS}" in out
    assert "read: jobs.csv: 2 rows of jobs" in out
    assert "setups.csv: 2 rows of setups" in out
    assert json.loads((tmp_path / "o/result.json").read_text())["read"]["files"] == [
        "jobs.csv",
        "setups.csv",
    ]
    assert f"cost: {LATENESS}" in cli("check", *files, "o/schedule.csv")[1]
    assert portfolio.resume("o").read == portfolio.read(files).account


def test_frames_go_in_and_come_out():
    result = portfolio.solve(SQUARE, 3)
    frame = result.to_frame()
    assert result.cost == frame["leg"].sum() == 14
    assert frame["name"].tolist() in (list("abcda"), list("adcba"))
    assert portfolio.check(SQUARE, frame) == portfolio.check(SQUARE, result) == 14


def test_a_result_is_a_solution_to_start_from():
    path = EXAMPLES / "clusters1000.tsp"
    good = portfolio.solve(path, 4)
    again = portfolio.solve(path, 1, arms="nearest-2opt", effort=0.01, combine=False, initial=good)
    assert again.progress()[0]["cost"] == good.cost >= again.cost


@pytest.mark.slow
def test_pandas_is_not_imported_unless_the_user_has():
    script = (
        "import sys, portfolio; portfolio.solve(sys.argv[1], 2, arms='savings-lk2').rows(); "
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, EXAMPLES / "deliveries.csv"], check=True)


def test_errors_name_keywords_in_python_and_flags_in_the_command(cli):
    path = EXAMPLES / "towns30.tsp"
    with pytest.raises(portfolio.InputError, match=r"^`time_limit` must be"):
        portfolio.solve(path, time_limit=-1)
    with pytest.raises(portfolio.InputError, match="no format '--mine'"):
        portfolio.read(path, format="--mine")
    assert "--time-limit must be" in cli("solve", path, "--time-limit", -1)[2]


def test_the_best_cost_over_time_is_saved_and_loaded(tmp_path):
    result = portfolio.solve(EXAMPLES / "clusters1000.tsp", 12, effort=0.02, seed=4, out=tmp_path)
    loaded = portfolio.load(tmp_path)
    progress = pd.DataFrame(loaded.progress)
    assert progress["seconds"].is_monotonic_increasing
    assert (progress["cost"].diff().dropna() < 0).all()
    assert progress.iloc[-1][["cost", "source", "runs"]].tolist() == [result.cost, "combining", 12]
    with (tmp_path / "progress.csv").open() as file:
        assert [int(row["cost"]) for row in csv.DictReader(file)] == progress["cost"].tolist()
    runs = pd.DataFrame(loaded.runs)
    assert runs["number"].tolist() == list(range(12))
    assert runs["cost"].min() == result.best_fresh_cost
    assert pd.DataFrame(loaded.settings)[["budget", "seed"]].values.tolist() == [[12, 4]]


def test_a_batch_loads_as_one_table_and_scores_keep_their_sign(tmp_path):
    def score(seed):
        return 1 + seed % 100

    for seed in 1, 2:
        options = {"seed": seed, "backend": "threading", "out": tmp_path / str(seed)}
        portfolio.optimise([score], 5, maximise=True, **options)
    loaded = portfolio.load(tmp_path)
    best = pd.DataFrame(loaded.runs).groupby("solve")["cost"].max()
    assert best.to_dict() == {"1": loaded.results[0].cost, "2": loaded.results[1].cost}
    assert loaded.progress[-1]["cost"] == loaded.results[1].cost
    assert loaded.settings[0]["arms"] == ["score"]
    with pytest.raises(portfolio.InputError, match="holds no solve"):
        portfolio.load(tmp_path / "nothing")
