"""A comparison's intervals and p-values, by hand and by small seeded simulations."""

import math

import numpy as np
import pytest

from benchmarks import coverage
from portfolio.core.comparison import PairedTest
from portfolio.experiments.compare import statistics
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.intervals import mean_interval, ratio_interval
from portfolio.experiments.compare.live import live_band
from portfolio.reports.leader import against_leader

BUDGET = 25


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["normal", "gamma", "ties", "failures"])
def test_intervals_hold_the_truth(shape):
    samplers = [coverage.instance(shape, seed) for seed in range(15)]
    known = [(sampler, coverage.solves(sampler, BUDGET, 600)) for sampler in samplers]
    pool = [coverage.replayed(*each, BUDGET, 100, seed) for seed, each in enumerate(known * 2)]
    alone = coverage.on_one_instance(pool)
    live = np.array([coverage.live(*each, BUDGET, 5, 10) for each in known])
    for held in alone, alone[..., -1], live, *coverage.over_instances(pool, 5, 60):
        assert np.nanmean(held) >= 0.9 and np.isfinite(held).mean() > 0.3


@pytest.mark.slow
def test_intervals_on_new_draws_hold_the_truth_and_are_no_wider_than_they_need_be():
    sampler = coverage.instance("normal", 0)
    truth = coverage.solves(sampler, BUDGET, 3000)
    pool = [coverage.replayed(sampler, truth, BUDGET, 100, seed, False) for seed in range(30)]
    assert coverage.on_one_instance(pool).mean() >= 0.9
    width = np.mean([each.rows[0].high - each.rows[0].low for each in pool])
    assert width < 1.25 * 2 * 1.96 * truth.bests[0, :, -1].std() / 10


def test_few_repeats_on_few_instances_give_regret_no_interval_but_round_robins():
    sampler = coverage.instance("normal", 0)
    truth = coverage.solves(sampler, BUDGET, 1)
    rows = [r for seed in range(3) for r in coverage.replayed(sampler, truth, BUDGET, 9, seed).rows]
    overall = statistics.overall(statistics.ResultGrid(rows, coverage.ALLOCATORS))
    limits = {row.allocator: (row.regret_low, row.regret_high) for row in overall}
    assert limits == dict.fromkeys(coverage.ALLOCATORS, (None, None)) | {"round-robin": (1, 1)}


def test_a_tail_without_variance_gets_no_interval():
    sampler = coverage.instance("pareto-1.5", 0)
    rows = coverage.replayed(sampler, coverage.solves(sampler, 100, 1), 100, 20, 0).rows
    assert [(row.low, row.high) for row in rows] == [(None, None)] * 3


def test_live_intervals_are_left_out_only_for_heavy_tails():
    rng = np.random.default_rng(0)
    curves = rng.normal(size=(5, 1))
    heavy = live_band(Case("a", {"x": -rng.pareto(1.2, 999)}), curves)
    light = live_band(Case("b", {"x": rng.normal(size=999)}), curves)
    assert np.isnan(heavy.low) and light.low < curves.mean() < light.high


def test_the_interval_of_a_mean_by_hand():
    # The standard error is sqrt(5 / 3) / 2, t is 3.1824, and skew widens it by 0.74 * 2 / 2.
    margin = math.sqrt(5 / 3) / 2 * 3.1824 * 1.74
    limits = mean_interval(np.array([1.0, 2, 3, 4]))
    assert limits == pytest.approx((2.5 - margin, 2.5 + margin), abs=1e-3)


@pytest.mark.parametrize("values", [[3.0], [0.1] * 7])
def test_one_value_or_equal_values_give_no_interval(values):
    assert np.isnan(mean_interval(np.array(values))).all()


def test_the_interval_of_a_ratio():
    above = np.array([1.0, 2, 3, 4])
    assert np.isnan(ratio_interval(above, above)).all()  # a tie so far proves no equality
    assert ratio_interval(above, np.full(4, 2.0)) == pytest.approx(
        np.divide(mean_interval(above), 2)
    )
    assert np.isnan(ratio_interval(above, np.array([-3.0, 5, 1, 0]))).all()


def test_a_clear_leaders_p_is_corrected_over_the_seven_tests_shown():
    names = list("abcdefgh")
    tests = statistics.paired_tests(np.outer(1 + np.arange(10) / 10, range(8)), names)
    # Ten wins in ten have p = 2 / 1024.
    assert against_leader(tests, "a") == pytest.approx(dict.fromkeys(names[1:], 7 * 2 / 1024))
    assert [test.p_holm for test in tests] == pytest.approx([28 * 2 / 1024] * 28)


def test_a_leader_among_equals_pays_for_having_been_picked():
    tests = [
        PairedTest("a", name, wins=3, losses=1, p=p, p_holm=1)
        for name, p in (("b", 0.6), ("c", 0.4), ("d", 0.005))
    ]
    # Holm's factor for d is 3, and any of the four could have led.
    assert against_leader(tests, "a") == pytest.approx({"d": 0.005 * 3 * 2, "c": 0.8, "b": 0.8})


@pytest.mark.slow
def test_equal_allocators_are_seldom_told_apart():
    assert coverage.false_alarms(tied=5, worse=0, instances=20, trials=200) <= 0.07
