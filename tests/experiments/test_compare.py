import json
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from support import EXAMPLES, ROOT, damaged, launch, outcome, wait_until, write

import portfolio
from portfolio.allocators import NAMES
from portfolio.experiments.compare.cases import Case, read_recording
from portfolio.experiments.compare.statistics import paired_tests
from portfolio.io.text import read_text
from portfolio.problems.generating import generate_text

SHOP, TOUR = EXAMPLES / "jobshop15x15.txt", EXAMPLES / "clusters1000.tsp"
PAIR = "--allocators", "double-exponential,round-robin"
HERE = "--backend", "threading", "--no-plots"


def recording(instances=8, runs=200):
    rng = np.random.default_rng(0)
    rows = [
        f"i{i},{arm},{rng.normal(mean, 3):.2f}\n"
        for i in range(instances)
        for arm, mean in zip("abcdef", (100, 110, 111, 112, 113, 114), strict=True)
        for _ in range(runs)
    ]
    return "instance,arm,cost\n" + "".join(rows)


def compare(cli, *arguments):
    status, out, err = cli("compare", *arguments, "--json")
    assert (status, err) == (0, "")
    return json.loads(out)


def test_figures_worked_out_by_hand(cli, tmp_path):
    write(
        tmp_path, "r.csv", "My runs\n\nCost;Instance;ARM\n" + "5;x;slow\n;x;none\n2,5;x;fast\n" * 12
    )
    found = compare(
        cli, "r.csv", "--budget", 3, "--allocators", "round-robin", "--repeats", 4, *HERE
    )
    (row,) = found["results"]
    assert (row["instance"], row["allocator"], row["budget"], row["repeats"]) == (
        "x",
        "round-robin",
        3,
        4,
    )
    assert (row["mean_best"], row["low"], row["regret"], row["best_arm"]) == (2.5, None, 0, "fast")
    assert (row["runs_to_target"], row["curve"]) == (3, [5, 5, 2.5])
    assert row["share_on_best_arm"] == pytest.approx(1 / 3)
    assert row["mean_reward"] == pytest.approx((1 + 0.025 / 2.525) / 3)  # failure counts as 5.025


@pytest.mark.slow
def test_a_recording_gives_tables_tests_and_plots(cli, tmp_path):
    write(tmp_path, "r.csv", recording())
    found = compare(cli, "r.csv", "--budget", 50, *PAIR)
    first, second = found["overall"]
    assert (first["allocator"], first["mean_rank"], second["regret"]) == (
        "double-exponential",
        1,
        pytest.approx(1),
    )
    assert (second["regret_low"], second["regret_high"]) == (1, 1)
    assert first["regret_low"] < first["regret"] < first["regret_high"] < 0.6
    assert found["tests"][0]["p_holm"] == pytest.approx(2 / 2**8)
    assert all(0 < fit["ks_distance"] < 0.2 for fit in found["fits"])
    files = {path.name for path in Path(found["folder"]).iterdir()}
    assert {"results.csv", "overall.csv", "tests.csv", "best-cost.svg", "arms-8-i7.svg"} <= files
    printed = cli("compare", "r.csv", "--budget", 50, *PAIR, *HERE)[1]
    heading, _, header, _, loser, *_ = printed.splitlines()
    assert heading.startswith("Replay of fresh runs")
    assert (header.split()[-1], loser.split()[-1]) == ("p", "0.0078")  # eight wins: 2 / 2**8


@pytest.mark.slow
def test_more_repeats_neither_make_one_instance_significant_nor_close_its_interval(cli, tmp_path):
    write(tmp_path, "r.csv", recording(1))
    few, many = (
        compare(cli, "r.csv", "--budget", 50, *PAIR, "--repeats", n, *HERE) for n in (200, 3200)
    )
    widths = [found["results"][0]["high"] - found["results"][0]["low"] for found in (few, many)]
    assert many["tests"][0]["p_holm"] == 1 and widths[1] > 0.5 * widths[0]


@pytest.mark.parametrize("option", [{"stall": 9}, {"allocator": "ucb1"}])
@pytest.mark.parametrize("live", [False, True])
def test_options_that_only_a_solve_can_honour_are_refused(tmp_path, option, live):
    with pytest.raises(portfolio.InputError, match=f"takes no {next(iter(option))}"):
        portfolio.compare(SHOP, live=live, out=tmp_path / "o", **option)
    assert not (tmp_path / "o").exists()


@pytest.mark.slow
def test_a_heavy_tail_gets_no_interval_but_still_its_table_and_page(cli, tmp_path):
    status, out, _ = cli("compare", "xp1", "--budget", 20, *PAIR, "--out", "o", *HERE)
    assert status == 0 and "no interval: " in out and "(-" not in out
    assert "no interval" in portfolio.report(tmp_path / "o").read_text(encoding="utf-8")


def test_holms_correction():
    bests = np.outer(1 + np.arange(6) / 10, [1, 2, 3])
    assert [test.p_holm for test in paired_tests(bests, "abc")] == pytest.approx([3 / 32] * 3)


def test_rows_are_typed_and_read_like_their_json(tmp_path):
    found = portfolio.compare(
        "trap", "ucb1,round-robin", 9, repeats=2, plots=False, backend="threading", out=tmp_path
    )
    saved = json.loads((found.folder / "comparison.json").read_text())
    for name in "results", "overall", "tests", "fits":
        assert [dict(row) for row in getattr(found, name)] == saved[name]
    assert found.results[0].regret == found.results[0]["regret"] == saved["results"][0]["regret"]


@pytest.mark.parametrize("text", ["", "[]", '{"mode": "replay"}'])
def test_a_damaged_comparison_is_refused(tmp_path, text):
    write(tmp_path, "comparison.json", text)
    with pytest.raises(portfolio.InputError, match="is damaged"):
        portfolio.report(tmp_path)


def test_the_best_single_arm_depends_on_the_budget():
    case = Case("x", {"steady": np.array([5.0] * 10), "lucky": np.array([0.0] + [9.0] * 9)})
    # The lucky arm's expected best is 9 * 0.9 ** n, which is below 5 from n = 6 on.
    assert [case.best_single_arm(budget) for budget in (5, 6)] == [0, 1]


def test_a_small_recording_is_refused_unless_forced(cli, tmp_path):
    write(tmp_path, "r.csv", recording(1))
    status, _, err = cli("compare", "r.csv", "--budget", 51)
    assert status == 2 and "needs 204" in err and "--force" in err
    assert compare(cli, "r.csv", "--budget", 51, "--force", *PAIR, *HERE)["budget"] == 51


@pytest.mark.slow
def test_instances_are_recorded_once_and_the_recording_replays_alike_anywhere(cli):
    options = "--budget", 25, "--effort", 0.02, "--repeats", 20, "--no-plots"
    first = compare(cli, SHOP, TOUR, *options, *PAIR)
    recorded = Path(first["folder"]).with_name("recorded.csv")
    assert len(recorded.read_text().splitlines()) == 1 + 100 * len(first["fits"])
    pieces = {path: path.stat().st_mtime_ns for path in recorded.parent.glob("pieces/*")}
    compare(cli, SHOP, TOUR, *options, "--allocators", "ucb1:c=0.5")
    assert all(path.stat().st_mtime_ns == time for path, time in pieces.items())
    for backend in "threading", "dask":
        again = compare(cli, recorded, *options, *PAIR, "--backend", backend, "--out", backend)
        assert again["results"] == first["results"]


@pytest.mark.slow
def test_an_interrupted_comparison_goes_on_where_it_was(cli, tmp_path):
    options = SHOP, "--budget", 100, "--effort", 0.1, "--repeats", 20, *PAIR, "--no-plots"
    process = launch("compare", *options, "--out", "o", cwd=tmp_path)
    wait_until(lambda: list(tmp_path.glob("o/pieces/*.json")))
    process.send_signal(signal.SIGTERM)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 143
    assert compare(cli, *options, "--out", "o")["results"] == compare(cli, *options)["results"]


@pytest.mark.slow
def test_live_results_are_those_of_solves(cli):
    options = "--budget", 12, "--effort", 0.05, "--repeats", 2, "--workers", 1, "--no-arm-table"
    found = compare(
        cli, SHOP, EXAMPLES / "flexible15x8.fjs", "--live", *options, "--allocators", "ucb1,lin-ucb"
    )
    costs = [
        portfolio.solve(SHOP, 12, effort=0.05, seed=seed, allocator="ucb1").cost for seed in (0, 1)
    ]
    assert (found["mode"], len(found["results"]), found["results"][0]["mean_best"]) == (
        "live",
        4,
        np.mean(costs),
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["lin-ucb", "glm-ucb", "logistic-thompson"])
def test_contextual_allocators_get_better_on_instances_that_they_have_not_seen(cli, name):
    found = compare(cli, "contextual", "--budget", 12, "--allocators", name, "--repeats", 30, *HERE)
    shares = [row["share_on_best_arm"] for row in found["results"]]
    assert np.mean(shares[20:]) > shares[0] + 0.05


def test_a_solve_starts_from_experience(tmp_path):
    options = {
        "arms": "shortest-first,least-work-done,tabu",
        "effort": 0.05,
        "allocator": "lin-ucb:alpha=0.1",
    }
    portfolio.solve(SHOP, 15, out=tmp_path / "earlier", **options | {"allocator": "round-robin"})
    another = tmp_path / "another.txt"
    another.write_text(generate_text("jobshop", 15, 0))
    result = portfolio.solve(another, 5, experience=tmp_path, **options)
    assert [arm.runs for arm in result.arms] == [0, 0, 5]
    with pytest.raises(portfolio.InputError, match="`experience` needs"):
        portfolio.solve(SHOP, experience=tmp_path, allocator="ucb1")


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_allocator_solves_and_resumes(tmp_path, name):
    options = {"arms": "tabu,shortest-first,relink", "effort": 0.01, "allocator": name}
    result = portfolio.solve(SHOP, 40, out=tmp_path, **options)
    assert outcome(result) == outcome(portfolio.solve(SHOP, 40, workers=1, **options))
    assert portfolio.resume(tmp_path, 60).runs == 60


def test_a_range_in_a_line_up_file_becomes_arms():
    options = {
        "arms": ROOT / "solvers/tabu-tenure.toml",
        "allocator": "gp-thompson",
        "effort": 0.02,
    }
    result = portfolio.solve(SHOP, 40, **options)
    assert [arm.name for arm in result.arms] == [
        *(f"tabu:tenure={x}" for x in range(1, 18, 2)),
        "relink",
    ]
    assert not result.notes
    for arms, message in ("tabu:tenure=-1", "must be from"), ("tabu:heat=1", "no parameter 'heat'"):
        with pytest.raises(portfolio.InputError, match=message):
            portfolio.solve(SHOP, arms=arms)


@settings(max_examples=300)
@given(damaged([recording(1, 2)]))
def test_a_damaged_recording_is_read_or_refused_in_one_line(tmp_path, data):
    try:
        cases = read_recording([read_text(write(tmp_path, "r.csv", data))])
    except portfolio.InputError as error:
        assert "r.csv" in str(error) and "\n" not in str(error)
    else:
        assert all(case.best_single_arm(3) >= 0 for case in cases if case.has_solutions)
