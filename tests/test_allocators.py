import math

import numpy as np
import pytest

from portfolio.allocators import ALLOCATORS, make_allocator
from portfolio.allocators.tally import gumbel_fit
from portfolio.errors import InputError

every_allocator = pytest.mark.parametrize("name", ALLOCATORS)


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


@every_allocator
@pytest.mark.parametrize("delay", [1, 16])
@pytest.mark.parametrize("cost", [7, None, math.nan])
def test_ties_and_failures_leave_no_arm_untried(name, delay, cost):
    assert set(play(name, lambda arm: cost, 4, 200, delay)) == {0, 1, 2, 3}


@every_allocator
def test_one_arm_and_a_budget_below_the_number_of_arms(name):
    assert play(name, lambda arm: 1, 1, 5) == [0] * 5
    assert len(set(play(name, lambda arm: 1, 8, 3))) == 3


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


def test_the_gumbel_fit_by_moments():
    allocator = make_allocator("round-robin", 1, 9)
    for cost in 8, 10, 12:
        allocator.tell(0, cost)
    # The standard deviation is 2, so the scale is 2 * sqrt(6) / pi.
    assert gumbel_fit(allocator.tally, 0) == pytest.approx((10.90011, 1.55939), abs=1e-5)


def test_the_draw_follows_the_formula():
    allocator = make_allocator("double-exponential", 2, 100)
    allocator.tell(0, 10)
    allocator.tell(1, 14)
    # g = 2 and a = 0.7797 * sqrt(4 / 3) = 0.9003, so the scores differ by 4 / a = 4.443.
    draws = []
    for _ in range(20_000):
        before = allocator.tally.arms.copy()
        draws.append(allocator.ask(progress=0.0))
        allocator.tally.arms[:] = before
    assert np.mean(draws) == pytest.approx(1 / (1 + math.exp(4.443)), rel=0.2)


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
    assert gumbel_fit(allocator.tally, 0)[0] == pytest.approx(10.46, abs=0.01)


@pytest.mark.parametrize(
    "spec", ["best", "round-robin:x=1", "double-exponential:cooling", "expected-best:cooling=-1"]
)
def test_bad_names_and_parameters_are_refused(spec):
    with pytest.raises(InputError):
        make_allocator(spec, 2, 10)
