"""The table of instances by arms, rival settings, and comparisons by seconds."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import EXAMPLES, write

import portfolio
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.selection import ArmMeans, arm_table, expected_means

SHOP = EXAMPLES / "jobshop15x15.txt"
HERE = {"backend": "threading", "plots": False}


class First:
    def __init__(self, arms, budget, seed):
        pass

    def ask(self, available):
        return list(available).index(True)

    def tell(self, arm, cost, work):
        pass


def load(path):
    return int(path.read_text())


def steady(number, seed):
    return 100


def swings(number, seed):
    return number + seed % 2


SCORES = {"problem": portfolio.own_problem(read=load, maximise=True), "arms": [swings, steady]}


@pytest.fixture
def numbers(tmp_path):
    return [write(tmp_path, f"n{number}.txt", str(number)) for number in (79, 109)]


def test_the_distance_that_is_closed_by_hand(cli, tmp_path):
    # Arm a is 0% and 20% behind, and b 10% and 0%. So b is the single best, with a gap of 5%.
    rows = "x,a,100\nx,b,110\nx,c,\ny,a,12\ny,b,10\ny,c,11\n" * 12
    write(tmp_path, "r.csv", "instance,arm,cost\n" + rows)
    found = portfolio.compare("r.csv", ["round-robin", First], 3, repeats=2, **HERE)
    assert found.single_best_gap == pytest.approx(5)
    assert [(row.gap, row.closed) for row in found.overall] == [(0, 1), (10, -1)]
    assert list(csv.reader((found.folder / "arms.csv").read_text().splitlines()))[1:] == [
        ["x", "a", "100.0", "b", "110.0", "100.0", "110.0", ""],
        ["y", "b", "10.0", "b", "10.0", "12.0", "10.0", "11.0"],
    ]
    printed = cli("compare", "r.csv", "--budget", 3, "--backend", "threading", "--no-plots")[1]
    lines = [line.split() for line in printed.splitlines()]
    assert ["x", "100", "a", "110", "*100", "none"] in lines
    assert "Friedman: 2 instances are too few; it takes at least 3" in printed


def test_an_arm_alone_gets_its_expected_best():
    case = Case("x", {"lucky": np.array([0.0, 8.0])})
    assert expected_means(case, 3, 1, 0).costs == {"lucky": 8 / 2**3}


def test_each_kind_of_problem_has_its_own_single_best_and_zero_is_a_cost_like_any():
    costs = {"p/1": {"a": 0, "b": 4}, "p/2": {"a": 3, "b": 2, "c": 1}, "q/1": {"d": -2, "b": -1}}
    means = {name: ArmMeans(by_arm, []) for name, by_arm in costs.items()}
    table = arm_table([Case(name, {}) for name in costs], means)
    assert [row.single_best_arm for row in table] == ["a", "a", "d"]
    assert [row.gaps["b"] for row in table] == [100, 100, 50]


def test_a_comparison_from_before_the_table_still_opens(tmp_path):
    found = portfolio.compare(["trap", "steady"], "ucb1", 9, repeats=2, out=tmp_path, **HERE)
    old = dict(list(found.to_json().items())[:10])
    old["overall"] = [dict(list(row.items())[:10]) for row in old["overall"]]
    old["results"] = [dict(list(row.items())[:-1]) for row in old["results"]]
    write(found.folder, "comparison.json", json.dumps(old))
    assert portfolio.plot(tmp_path, ax=Figure().subplots()).get_xlabel() == "runs"


@pytest.mark.slow
@pytest.mark.parametrize("live", [False, True])
def test_a_maximised_problem_shows_scores(numbers, tmp_path, live):
    options = SCORES | {"budget": 20, "repeats": 2, "live": live, "target": 100}
    options |= {"workers": 1, "out": tmp_path / "o"}
    found = portfolio.compare(numbers, ["round-robin", First], plots=False, **options)
    assert [row.mean_best for row in found.results] == pytest.approx([100, 80, 110, 110], abs=0.1)
    assert [row.share_reaching_target for row in found.results] == [1, 0, 1, 1]
    assert [row.virtual_best_arm for row in found.by_arm] == ["steady", "swings"]
    assert found.by_arm[0].costs == pytest.approx({"swings": 80, "steady": 100}, abs=0.1)
    # The single best, steady, is 1 / 11 behind on one instance. First is 1 / 5 on the other.
    assert [row.closed for row in found.overall] == pytest.approx([1, 1 - 11 / 5], abs=0.02)
    assert all(cost is None or cost >= 79 for row in found.results for cost in row.curve)


@pytest.mark.slow
def test_rivals_are_solves_with_their_own_options(cli):
    common = "compare", SHOP, "--budget", 8, "--repeats", 2, "--effort", 0.02, "--arms", "tabu"
    rivals = "--rival", "usual", "--rival", "more=--effort 0.1", "--rival", "--arms shortest-first"
    status, out, _ = cli(*common, *rivals, "--backend", "threading", "--no-plots", "--json")
    found = json.loads(out)
    options = {"usual": {}, "more": {"effort": 0.1}, rivals[-1]: {"arms": "shortest-first"}}
    assert status == 0 and list(found["rivals"]) == list(options) and not found["by_arm"]
    for row, own in zip(found["results"], options.values(), strict=True):
        own = {"effort": 0.02, "arms": "tabu"} | own
        costs = [portfolio.solve(SHOP, 8, seed=seed, **own).cost for seed in (0, 1)]
        assert row["mean_best"] == np.mean(costs)
    assert {row["rival"] for row in portfolio.load(found["folder"]).progress} == set(options)


@pytest.mark.slow
def test_curves_over_seconds_are_the_saved_progress_and_every_figure_draws(numbers, tmp_path):
    rivals = {"both": {}, "$one_": {"arms": [swings]}}
    options = SCORES | {"time_limit": 0.3, "repeats": 1, "arm_table": True, "out": tmp_path / "o"}
    found = portfolio.compare(numbers, rivals=rivals, workers=1, **options)
    assert found.budget is None and found.checkpoints[-1] == 0.3
    for row, solve in zip(found.results, portfolio.load(found.folder).results, strict=True):
        for seconds, score in zip(found.checkpoints[:-1], row.curve, strict=False):
            so_far = [each["cost"] for each in solve.progress() if each["seconds"] <= seconds]
            assert score == max(so_far, default=None)
    assert found.by_arm[0].virtual_best == 100
    page = portfolio.report(found.folder, figures="pdf").read_text(encoding="utf-8")
    assert "too few instances" in page and "Each arm alone, for 0.3 s" in page
    assert {"best-cost", "ranks", "best-where-1"} <= {x.stem for x in found.folder.glob("*.pdf")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rival", "a=--budget 3"], "the rival 'a': No such option"),
        (["--rival", "a=--effort 0"], "the rival 'a': --effort must be above 0"),
        (["--rival", "a=--arms 'tabu"], "No closing quotation"),
        (["--rival", "a=--arms nobody"], "there is no arm 'nobody'"),
        (["--rival", "a=--experience nowhere"], "nowhere"),
        (["--rival", "a --effort 2"], "NAME=OPTIONS"),
        (["--rival", "a", "--rival", "a=--effort 2"], "two rivals are named a"),
        (["trap", "--time-limit", 1], "--time-limit needs instance files"),
    ],
)
def test_a_bad_rival_is_refused_before_any_solve(cli, arguments, message):
    status, _, err = cli("compare", SHOP, *arguments, "--out", "o")
    assert status == 2 and message in err and err.count("\n") == 1 and not Path("o").exists()
