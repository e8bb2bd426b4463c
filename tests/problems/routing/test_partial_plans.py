"""A plan that leaves stops out is ranked, stored and shown as that, however little it costs."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from problems.routing import fleet_oracle as oracle
from problems.routing.test_fleet_files import CVRP, street
from support import outcome, write

import portfolio
from portfolio.core.arm import ArmOutput
from portfolio.engine.pool import Pool
from portfolio.engine.run_scale import RunScale
from portfolio.engine.state import State
from portfolio.engine.worker import CheckedRun, checked
from portfolio.io.text import read_text
from portfolio.problems.routing.fleet.problem import FleetProblem
from portfolio.reports.summary import summary
from portfolio.storage.past_solves import read_experience
from portfolio.storage.recordings import recorded_costs

QUICK = {"effort": 0.02, "workers": 1}
#: For the arms below, which then take their turns in the order in which they are listed.
IN_TURN = {"allocator": "round-robin", "workers": 1, "backend": "threading"}
#: The stop with the id 4 is heavier than any vehicle.
OVERWEIGHT = CVRP.replace("4 5\n", "4 12\n")


def found(unserved, cost):
    return CheckedRun(0.0, np.array([unserved, cost]), cost, unserved=unserved)


def bound(floor, cost):
    return CheckedRun(0.0, lower_bound=cost, least_unserved=floor)


def incumbent_after(**runs):
    state = State()
    for source, run in runs.items():
        state.learn(source, run, 0.0)
    return state.incumbent


def test_serving_more_beats_costing_less():
    best = incumbent_after(a=found(2, 10), b=found(1, 50), c=found(2, 5), d=found(1, 40))
    assert [(x.unserved, x.cost) for x in best.improvements] == [(2, 10), (1, 50), (1, 40)]
    pool = Pool()
    for unserved, cost in (2, 10), (0, 70), (1, 50), (2, 5):
        pool.admit(2, cost, np.array([cost]), unserved=unserved)
    assert [member.cost for member in pool.members] == [70, 50]


def test_a_bound_counts_only_for_plans_that_leave_out_as_many():
    best = incumbent_after(full=bound(0, 100), arm=found(1, 40))
    assert (best.lower_bound, best.is_proved, best.refuted) == (None, False, {})
    best = incumbent_after(full=bound(0, 100), exact=bound(1, 40), arm=found(1, 40))
    assert (best.lower_bound, best.least_unserved, best.is_proved) == (40, 1, True)


def test_a_plan_that_serves_more_refutes_a_bound():
    best = incumbent_after(exact=bound(1, 40), arm=found(0, 90))
    assert (best.lower_bound, best.least_unserved, list(best.refuted)) == (None, 0, ["exact"])


def test_that_no_full_plan_exists_does_not_make_a_fleet_infeasible():
    best = incumbent_after(exact=checked(street(), ArmOutput(None, math.inf)))
    assert (best.least_unserved, best.is_proved) == (1, False)


def test_the_allocator_hears_runs_in_their_true_order():
    scale = RunScale()
    runs = [(2, 100), (3, 20), (2, 90), (1, 200), (2, 80), (1, 210), (1, 150)]
    assert [scale.add(*run) for run in runs] == [100, None, 90, 88, None, 98, 38]


def lazy(problem, seed):
    return [[2]]


def thorough(problem, seed):
    return [[2], [3, 4]]


def wasteful(problem, seed):
    return [[2], [3], [4]]


@pytest.fixture
def line(tmp_path):
    """Three stops. The arms above give the costs 2, 16 and 22."""
    return write(tmp_path, "line.vrp", CVRP)


@pytest.mark.slow
def test_a_cheap_partial_run_misleads_nothing(tmp_path, line):
    out = tmp_path / "out"
    arms = [lazy, wasteful]
    result = portfolio.solve(line, 6, arms=arms, combine=False, target=5, out=out, **IN_TURN)
    assert (result.status, result.cost, result.stopped_by) == ("feasible", 22, "budget")
    assert result.best_fresh_cost == 22
    assert [(arm.unserved, arm.best, arm.mean) for arm in result.arms] == [(2, 2, 2), (0, 22, 22)]
    assert "runs  unserved  best" in summary(result)

    loaded = portfolio.load(out)
    assert {(run["unserved"], run["cost"]) for run in loaded.runs} == {(2, 2), (0, 22)}
    assert loaded.progress[-1]["cost"] == 22
    (recorded,) = recorded_costs([read_text(out / "runs.csv")]).values()
    assert recorded["lazy"].tolist() == [math.inf] * 3
    assert read_experience([out])["vrp"].instances
    assert portfolio.plot(out, "progress").lines[0].get_ydata().min() == 22


@pytest.mark.slow
def test_a_partial_plan_is_not_said_to_be_all_there_is(line):
    result = portfolio.solve(line, 2, arms=[lazy], **IN_TURN)
    assert (result.status, result.unserved, result.least_unserved) == ("partial", 2, 0)
    assert result.lower_bound is None
    assert "not proved" in result.notes[-1]


@pytest.mark.slow
def test_the_command_lists_the_unserved_and_exits_with_1(cli, tmp_path):
    write(tmp_path, "heavy.vrp", OVERWEIGHT)
    status, out, err = cli("solve", "heavy.vrp", "--budget", 4, "--out", "out", "--workers", 1)
    assert status == 1
    assert "status: partial (1 unserved; no plan serves more)\ncost: 6" in out
    assert "left out:\n  4: its demand of 12 is 2 more than any vehicle carries\n" in out
    assert "leaves out 1 of 3 stops (4)" in err
    (unserved,) = json.loads(Path("out/result.json").read_text())["solution"]["unserved"]
    assert unserved["stop"] == 4
    assert "2 more than any vehicle carries" in unserved["reason"]
    assert cli("resume", "out")[0] == 1
    assert cli("check", "heavy.vrp", "out/heavy.sol")[0] == 1
    assert "partial" in portfolio.report("out").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_target_counts_once_no_plan_can_serve_more(tmp_path):
    result = portfolio.solve(write(tmp_path, "a.vrp", OVERWEIGHT), 9, target=6, **QUICK)
    assert result.stopped_by in ("target", "proof")
    assert (result.status, result.cost) == ("partial", 6)


@pytest.mark.slow
def test_a_fleet_that_can_serve_nobody_has_an_empty_plan(tmp_path):
    path = write(tmp_path, "a.vrp", CVRP.replace("CAPACITY : 10", "CAPACITY : 1"))
    result = portfolio.solve(path, out=tmp_path / "out")
    assert (result.status, result.cost, result.runs) == ("partial", 0, 0)
    assert [row["stop"] for row in result.rows()] == [2, 3, 4]
    assert portfolio.solve(path, initial=result.saved).unserved == 3
    assert portfolio.report(tmp_path / "out").exists()


@pytest.mark.slow
def test_a_batch_gives_a_partial_plan_no_gap(cli, tmp_path):
    write(tmp_path, "full.vrp", CVRP)
    write(tmp_path, "heavy.vrp", OVERWEIGHT)
    write(tmp_path, "known.csv", "file,upper\nfull.vrp,16\nheavy.vrp,16\n")
    options = ["--budget", 4, "--best-known", "known.csv", "--workers", 1, "--out", "out"]
    status, out, _ = cli("batch", "full.vrp", "heavy.vrp", *options)
    assert status == 1
    assert "partial (1 unserved)" in out
    assert "mean gap: 0.000%" in out


@pytest.mark.slow
def test_a_comparison_ranks_by_who_serves_most(tmp_path, line):
    options = {"plots": False, "workers": 1, "backend": "threading", "repeats": 2}
    rivals = {"lazy": {"arms": [lazy]}, "wasteful": {"arms": [wasteful]}}
    live = portfolio.compare(line, budget=2, rivals=rivals, out=tmp_path / "live", **options)
    assert [row.allocator for row in live.overall] == ["wasteful", "lazy"]
    arms = [lazy, wasteful, thorough]
    replay = portfolio.compare(line, "round-robin", 6, arms=arms, out=tmp_path / "re", **options)
    (row,) = replay.by_arm
    assert (row.virtual_best_arm, row.costs["lazy"]) == ("thorough", None)


@pytest.mark.slow
def test_stops_that_are_new_join_the_routes_of_the_initial_plan(line):
    result = portfolio.solve(line, 1, arms=[lazy], initial=[[2], [3]], **IN_TURN)
    assert (result.winner, result.cost) == ("initial", 16)


def reverse(problem, seed, parents):
    return [route | {"stops": route["stops"][::-1]} for route in parents[0]]


@pytest.mark.slow
def test_own_arms_get_the_instance_and_their_parents(tmp_path):
    script = write(
        tmp_path,
        "alone.py",
        "import json, sys\n"
        "instance = json.load(open(sys.argv[1]))\n"
        "stops = [x for x in instance['stops'] if x not in instance['depots']]\n"
        "van, truck = (x['vehicle'] for x in instance['vehicles'])\n"
        "print(json.dumps([{'vehicle': van, 'stops': stops[:1]},"
        " {'vehicle': truck, 'stops': stops[1:]}]))\n",
    )
    arms = {
        "alone": ["{python}", str(script), "{instance}"],
        "reverse": portfolio.arm(reverse, parents=1),
    }
    result = portfolio.solve(street(), 12, arms=arms, window=1, **IN_TURN)
    assert [(arm.best, arm.failures) for arm in result.arms] == [(2 + 30, 0), (2 + 30, 0)]


@pytest.mark.slow
def test_solves_agree_with_brute_force_on_what_is_served_and_the_cost():
    for seed in range(60):
        truth = oracle.truth(seed)
        problem = FleetProblem(oracle.build(oracle.random_fleet(seed)))
        result = portfolio.solve(problem, 8, effort=0.1, workers=1)
        assert (result.unserved, result.cost) == (truth.unserved, truth.cost), seed
        assert (result.status == "partial") == (truth.unserved > 0)
        assert len(result.solution["unserved"]) == truth.unserved
        assert not any(arm.failures or arm.error for arm in result.arms), seed
        assert not any("discarded" in note for note in result.notes), seed


@pytest.mark.slow
def test_a_partial_solve_is_the_same_on_other_workers_and_in_its_record(tmp_path):
    seed = next(x for x in range(60) if 0 < oracle.truth(x).unserved < 3)
    problem = FleetProblem(oracle.build(oracle.random_fleet(seed)))
    result = portfolio.solve(problem, 8, out=tmp_path, **QUICK)
    assert outcome(portfolio.resume(tmp_path)) == outcome(result)
    assert outcome(portfolio.solve(problem, 8, effort=0.02, workers=2)) == outcome(result)
