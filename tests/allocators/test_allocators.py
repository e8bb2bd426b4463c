import math

import numpy as np
import pytest
from scipy import stats

from portfolio.allocators import NAMES, make_allocator
from portfolio.allocators.experience import Experience
from portfolio.allocators.rules import gev
from portfolio.allocators.tally import MEAN, ORIGIN
from portfolio.core.errors import InputError
from portfolio.core.moments import Gumbel, Moments
from portfolio.experiments.compare.synthetic import SYNTHETIC
from portfolio.kernels.jit import kernel

every_allocator = pytest.mark.parametrize("name", NAMES)


def play(name, draw, arms, budget, delay=1, seed=0, **options):
    allocator, chosen = make_allocator(name, arms, budget, seed, **options), []
    for run in range(budget):
        if run >= delay:
            allocator.tell(chosen[run - delay], draw(chosen[run - delay]))
        chosen.append(allocator.ask())
    return chosen


def normal(arms, seed=0, scale=1, shift=0):
    rng = np.random.default_rng(seed)
    return lambda arm: round(rng.normal(*arms[arm]) * 64) * scale + shift


@pytest.mark.slow
@every_allocator
@pytest.mark.parametrize("delay", [1, 16])
@pytest.mark.parametrize("cost", [7, None, math.nan])
def test_ties_and_failures_leave_no_arm_untried(name, delay, cost):
    assert set(play(name, lambda arm: cost, 4, 200, delay)) == {0, 1, 2, 3}


@every_allocator
def test_one_arm_and_a_budget_below_the_number_of_arms(name):
    assert play(name, lambda arm: 1, 1, 5) == [0] * 5
    assert len(play(name, lambda arm: 1, 8, 3)) == 3


@every_allocator
def test_only_available_arms_are_chosen(name):
    allocator, rng = make_allocator(name, 5, 300), np.random.default_rng(0)
    for _ in range(300):
        available = rng.random(5) < 0.4
        available[rng.integers(5)] = True
        arm = allocator.ask(available)
        assert available[arm]
        allocator.tell(arm, rng.normal(arm) if arm != 2 else None)


@every_allocator
def test_the_unit_and_origin_of_costs_do_not_matter(name):
    arms = [(100, 1), (103, 6), (105, 2)]
    plain = play(name, normal(arms), 3, 200, 4)
    assert plain == play(name, normal(arms, scale=1024, shift=-(2**25)), 3, 200, 4)


def runs_by_seconds(name, means, seconds, runs=400, seed=0):
    allocator, rng = make_allocator(name, len(means), runs, seed), np.random.default_rng(seed)
    counts = np.zeros(len(means))
    for _ in range(runs):
        arm = allocator.ask()
        allocator.tell(arm, rng.normal(means[arm]), seconds[arm])
        counts[arm] += 1
    return counts


@pytest.mark.slow
@every_allocator
def test_of_two_equal_arms_the_slow_one_gets_few_runs(name):
    slow = [runs_by_seconds(name, (0, 0), (2.0, 0.1), seed=seed)[0] for seed in range(5)]
    # An equal share of the time would be 19 runs, and an equal share of the runs 200.
    assert np.median(slow) < 60


@pytest.mark.slow
@every_allocator
def test_a_slow_arm_that_is_far_better_keeps_its_runs(name):
    assert runs_by_seconds(name, (0, 20), (2.0, 0.1))[0] > 170


@every_allocator
def test_a_restored_allocator_still_judges_per_second(name):
    original, copy = make_allocator(name, 2, 99), make_allocator(name, 2, 99)
    for cost in 1, 2, 3:
        original.tell(0, cost, 50.0)
        original.tell(1, cost, 0.5)
    copy.restore({key: array.copy() for key, array in original.snapshot().items()})
    assert [copy.ask() for _ in range(20)] == [original.ask() for _ in range(20)]


@pytest.mark.slow
def test_faster_cooling_settles_on_one_arm_sooner():
    (case,), favoured = SYNTHETIC["xp3"](), []
    for name in "qd-beacon-slower", "qd-beacon", "qd-beacon-faster":
        allocator, rng = make_allocator(name, len(case.costs), 200), np.random.default_rng(0)
        plays = (allocator.replay(case.draw(rng, 200), seed, 8)[0] for seed in range(100))
        favoured.append(np.mean([np.bincount(arms).max() for arms in plays]))
    assert np.diff(favoured).min() > 10


def test_the_gumbel_fit_by_moments():
    costs = Moments()
    for cost in 8, 10, 12:
        costs.add(cost)
    # The standard deviation is 2, so the scale is 2 * sqrt(6) / pi.
    fit = Gumbel.by_moments(costs.mean, costs.deviation)
    assert fit == pytest.approx((10.90011, 1.55939), abs=1e-5)


def test_the_draw_follows_the_formula():
    allocator = make_allocator("double-exponential", 2, 100)
    allocator.tell(0, 10)
    allocator.tell(1, 14)
    # The tamed costs are 0 and some y, so g = y / 2 and a = 0.7797 * g / sqrt(5). The scores
    # differ by y / a = 5.736.
    draws = []
    for _ in range(20_000):
        before = allocator.tally.arms.copy()
        draws.append(allocator.ask(progress=0.0))
        allocator.tally.arms[:] = before
    assert np.mean(draws) == pytest.approx(1 / (1 + math.exp(5.736)), rel=0.3)


def test_the_default_prefers_a_wide_arm_to_a_better_mean():
    trap = [(100, 1), (103, 6), (105, 2), (108, 3), (112, 2)]
    plays = [
        play("double-exponential", normal(trap, seed), 5, 1000, seed=seed) for seed in range(20)
    ]
    assert np.mean(np.array(plays) == 1) > 0.8


def test_runs_that_fail_count_against_their_arm():
    rng = np.random.default_rng(0)
    chosen = play(
        "double-exponential", lambda arm: None if rng.random() < 0.9 * arm else rng.normal(), 2, 500
    )
    assert np.mean(chosen) < 0.25


def test_a_drifting_arm_is_judged_by_its_recent_costs():
    allocator = make_allocator("double-exponential", 1, 99, drifting=[0])
    for cost in [1000] * 50 + [9, 11] * 10:
        allocator.tell(0, cost)
    assert allocator.tally.overall[ORIGIN] + allocator.tally.arms[0, MEAN] == pytest.approx(10)


@pytest.mark.parametrize(
    "spec", ["best", "round-robin:x=1", "double-exponential:cooling", "expected-best:cooling=-1"]
)
def test_bad_names_and_parameters_are_refused(spec):
    with pytest.raises(InputError):
        make_allocator(spec, 2, 10)


@pytest.mark.slow
@every_allocator
@pytest.mark.parametrize("window", [1, 9])
def test_replay_makes_the_decisions_that_ask_and_tell_make(name, window):
    draws = np.random.default_rng(0).normal([[0], [1], [2]], 2, (3, 150))
    draws[2, ::3] = math.inf
    columns = [iter(row) for row in draws.tolist()]
    played = play(name, lambda arm: next(columns[arm]), 3, 150, window, seed=4)
    assert make_allocator(name, 3, 150).replay(draws, 4, window)[0].tolist() == played


@every_allocator
def test_a_restored_allocator_goes_on_as_the_original(name):
    original, copy, draw = (
        make_allocator(name, 3, 99),
        make_allocator(name, 3, 99, 7),
        normal([(9, 2)] * 3),
    )
    for run in range(99):
        if run == 40:
            copy.restore({key: array.copy() for key, array in original.snapshot().items()})
        arm, cost = original.ask(), draw(0)
        original.tell(arm, cost)
        if run >= 40:
            assert copy.ask() == arm
            copy.tell(arm, cost)


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"round-robin", "ab-test"}))
def test_a_plainly_better_arm_gets_the_most_runs(name):
    arms = [(110, 2), (100, 3), (112, 2)]
    chosen = [play(name, normal(arms, seed), 3, 600, 4, seed) for seed in range(5)]
    assert np.bincount(np.ravel(chosen)).argmax() == 1


def shares(name, problem, budget, repeats):
    (case,), rng = SYNTHETIC[problem](), np.random.default_rng(1)
    allocator = make_allocator(name, len(case.costs), budget)
    plays = (
        allocator.replay(case.draw(rng, budget), seed, 1, case.drifts)[0] for seed in range(repeats)
    )
    return np.array([np.mean(arms == case.best_arm) for arms in plays])


REFERENCE = {
    ("xp1", 1000): [(0.432, 5), (0.715, 39), (0.622, 17), (0.571, 17)],
    ("xp1", 2500): [(0.491, 5), (0.630, 46), (0.747, 15), (0.680, 19)],
    ("xp3", 1000): [(0.179, 3), (0.396, 40), (0.292, 13), (0.270, 13)],
    ("xp3", 2500): [(0.209, 3), (0.460, 45), (0.468, 16), (0.383, 18)],
    ("xp4", 1000): [(0.084, 1), (0.002, 0), (0.162, 8), (0.184, 8)],
    ("xp4", 2500): [(0.117, 2), (0.001, 0), (0.324, 11), (0.332, 12)],
    ("xp5", 1000): [(0.752, 2), (0.889, 28), (0.851, 2), (0.842, 5)],
    ("xp5", 2500): [(0.762, 1), (0.906, 27), (0.914, 1), (0.909, 2)],
}


@pytest.mark.slow
@pytest.mark.parametrize(("problem", "budget"), REFERENCE)
@pytest.mark.parametrize("column", range(4))
def test_shares_match_those_measured_with_the_qomax_authors_code(problem, budget, column):
    name = ("threshold-ascent", "max-median", "qomax-sda", "qomax-sda:q=0.9")[column]
    expected, error = REFERENCE[problem, budget][column]
    ours = shares(name, problem, budget, 100)
    assert abs(ours.mean() - expected) <= 3 * math.hypot(error / 1000, ours.std() / 10) + 0.005


@pytest.mark.parametrize("name", ["discounted-thompson", "dynamic-thompson"])
def test_forgetting_follows_an_arm_that_improves(name):
    assert (
        shares(name, "drifting", 2000, 20).mean()
        > shares("thompson", "drifting", 2000, 20).mean() + 0.1
    )


@pytest.mark.parametrize("problem", ["steady", "xp1", "xp7"])
def test_the_default_is_not_fooled_by_a_steady_arm_or_heavy_tails(problem):
    assert shares("double-exponential", problem, 1000, 100).mean() > 0.6


def test_the_gev_fit_agrees_with_scipy():
    rewards = stats.genextreme.rvs(0.2, 5, 2, 2000, random_state=0)
    fit = np.array([5.5, 2.5, 0.0])
    kernel(gev.refit)(-rewards, len(rewards), fit)
    shape, location, scale = stats.genextreme.fit(rewards)
    assert fit == pytest.approx([location, scale, -shape], abs=0.05)


def test_a_gaussian_process_finds_the_best_value_sooner_than_independent_arms():
    names, means = [f"tabu:tenure={x}" for x in range(15)], (np.arange(15) - 10) ** 2 / 10
    regrets = []
    for linked in True, False:
        allocator, rng = make_allocator("gp-thompson", 15, 40), np.random.default_rng(0)
        allocator.relate_arms(names if linked else [])
        plays = [
            allocator.replay(rng.normal(means[:, None], 1, (15, 40)), seed)[0]
            for seed in range(100)
        ]
        regrets.append(means[np.array(plays)].mean())
    assert regrets[0] < 0.8 * regrets[1]


def test_experience_is_ridge_regression_on_the_features():
    experience = Experience()
    experience.add([2.0], {"a": np.array([0.0]), "b": np.array([1.0])})
    # For a, A = I + zz' with z = (1, 2), so both the mean and the variance at z are 5 / 6.
    expected = [[5 / 6, 5 / 6], [0, 5 / 6], [0, 5]]
    assert np.allclose(experience.priors("linear", ["a", "b", "new"], [2.0]), expected)
