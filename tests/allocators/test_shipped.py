"""The experience that comes with the package."""

import json
import sqlite3
from contextlib import closing

import pytest
from support import EXAMPLES, outcome

import portfolio
from portfolio.allocators.shipped import FILE
from portfolio.problems.generating import generate_text
from portfolio.solving import allocation

SHIPPED = json.loads(FILE.read_bytes())
JOBS = EXAMPLES / "tardiness50.txt"
QUICK = {"budget": 10, "effort": 0.02, "combine": False}


def tried(result):
    return {arm.name for arm in result.arms if arm.runs}


@pytest.mark.parametrize("generator", [name for name, kinds in SHIPPED.items() if kinds])
def test_it_is_of_arms_that_exist_and_of_today_s_features(tmp_path, generator):
    """If this fails, run ``python -m benchmarks.make_experience KIND``."""
    (tmp_path / "new.txt").write_text(generate_text(generator, 30, 0))
    problem = portfolio.read(tmp_path / "new.txt")
    fresh = {arm.name for arm in problem.arms() if arm.role == "fresh"}
    for past in SHIPPED[generator][problem.kind]:
        assert set(past) == {"features", "arms"}
        assert set(past["arms"]) <= fresh
        assert len(past["features"]) == len(problem.descriptors())


def test_it_spares_a_small_budget_the_weak_arms_unless_it_is_turned_off():
    cold = tried(portfolio.solve(JOBS, experience="none", **QUICK))
    assert tried(portfolio.solve(JOBS, **QUICK)) < cold
    assert tried(portfolio.solve(JOBS, arms=sorted(cold), **QUICK)) == cold


@pytest.mark.parametrize("experience", [None, "none"])
def test_a_batch_uses_it_as_a_solve_does(tmp_path, experience):
    options = {"experience": experience, **QUICK}
    portfolio.batch(JOBS, out=tmp_path, backend="threading", **options)
    [path] = tmp_path.rglob("result.json")
    alone = portfolio.solve(JOBS, **options)
    runs = [arm["runs"] for arm in json.loads(path.read_bytes())["arms"]]
    assert runs == [arm.runs for arm in alone.arms]


def test_a_solve_resumes_with_the_experience_that_it_began_with(tmp_path, monkeypatch):
    whole = portfolio.solve(JOBS, out=tmp_path, **QUICK)
    with closing(sqlite3.connect(tmp_path / "record.sqlite")) as record, record:
        record.execute("DELETE FROM documents WHERE name = 'state'")
        record.execute("DELETE FROM runs")
    monkeypatch.setattr(allocation, "shipped_experience", lambda kind: None)
    assert outcome(portfolio.resume(tmp_path)) == outcome(whole)
