"""Earlier solves as a contextual allocator's starting point."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import EXAMPLES, outcome, write

import portfolio
from portfolio.experiments.compare.cases import read_recording
from portfolio.io.text import read_text
from portfolio.storage.past_solves import read_experience

SHOP, PROJECT = EXAMPLES / "jobshop15x15.txt", EXAMPLES / "project60.sm"
QUICK = {"budget": 12, "effort": 0.02, "allocator": "lin-ucb"}


@pytest.fixture
def past(tmp_path):
    for seed in range(3):
        portfolio.solve(SHOP, seed=seed, out=tmp_path / f"past/{seed}", **QUICK)
    return tmp_path / "past"


def test_an_instance_counts_once_however_often_it_was_solved(past):
    assert len(read_experience([past, past / "0"])["jobshop"].instances) == 1


def test_experience_of_another_problem_or_other_arms_is_refused(past):
    with pytest.raises(portfolio.InputError, match="no solve of a rcpsp, only of jobshop"):
        portfolio.solve(PROJECT, experience=past, **QUICK)
    with pytest.raises(portfolio.InputError, match="nothing of these arms"):
        portfolio.solve(SHOP, experience=past, arms="tabu:tenure=3", **QUICK)
    result = portfolio.batch(PROJECT, experience=past, out=past / "b", backend="threading", **QUICK)
    assert "none of the arms for rcpsp" in result.notes[0]


def test_a_solve_killed_before_its_first_save_resumes_with_its_experience(past, tmp_path):
    informed = portfolio.solve(SHOP, experience=past, out=tmp_path / "o", **QUICK)
    assert outcome(informed) != outcome(portfolio.solve(SHOP, **QUICK))
    with closing(sqlite3.connect(tmp_path / "o/record.sqlite")) as record, record:
        record.execute("DELETE FROM documents WHERE name = 'state'")
        record.execute("DELETE FROM runs")
    assert outcome(portfolio.resume(tmp_path / "o")) == outcome(informed)


def test_a_batch_that_writes_into_its_experience_stays_the_same_batch(cli, past):
    past.rename("runs")
    options = "--budget", 12, "--effort", 0.02, "--allocator", "lin-ucb", "--backend", "threading"
    command = "batch", SHOP, *options, "--experience", "runs", "--json"
    first, again = (json.loads(cli(*command)[1]) for _ in range(2))
    assert (again["solved_now"], again["folder"]) == (0, first["folder"])
    second = json.loads(cli(*command, "--seeds", 2)[1])["results"][1]
    Path(first["folder"]).rename("elsewhere")
    assert second["cost"] == portfolio.solve(SHOP, seed=1, experience="runs", **QUICK).cost


def test_two_instances_of_one_name_stay_apart_in_a_comparison(tmp_path):
    for folder, far in ("a", 5), ("b", 9), ("c", 9):
        (tmp_path / folder).mkdir()
        file = write(tmp_path / folder, "shop.txt", f"2 2\n0 1 1 {far}\n1 2 0 3\n")
        portfolio.solve(file, 1, arms="tabu", out=tmp_path / folder / "o")
        write(tmp_path / folder / "o", "runs.csv", "instance,arm,cost\nshop,tabu,7\n")
    cases = read_recording([read_text(path) for path in sorted(tmp_path.glob("*/o/runs.csv"))])
    assert [len(case.costs["tabu"]) for case in cases] == [1, 2]
