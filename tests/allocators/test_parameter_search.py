import math
import random
from collections import deque
from statistics import fmean, median

import numpy as np
import pytest

from portfolio.allocators import make_allocator
from portfolio.allocators.experience import Experience
from portfolio.allocators.parameter_search.gaussian_process import Points, Posterior, Prior
from portfolio.allocators.parameter_search.past_runs import PastRun, in_space, scored
from portfolio.allocators.parameter_search.scores import (
    cost_from_parent,
    scores_by_rank,
    scores_by_size,
)
from portfolio.allocators.parameter_search.search import ParameterSearch
from portfolio.core.spaces import Space, between, one_of

SHARE = between(0.0, 1.0)
LINE = Space({"x": SHARE})
PLANE = Space({"x": SHARE, "y": SHARE})
MIXED = Space(
    {"heat": between(0.01, 100.0, log=True), "steps": between(1, 9), "rule": one_of("a", "b", "c")}
)


def searched(space, cost, runs=60, window=8, seed=0, work=None, search=None):
    """Return the values of each run. Results are told late, as in a solve."""
    search = search or ParameterSearch(space)
    rng = random.Random(seed)
    pending = deque()
    tried = []
    for run in range(runs):
        if len(pending) == window:
            search.tell(*pending.popleft())
        position = search.ask(1000 * seed + run, run / runs)
        values = space.values(position)
        tried.append(values)
        pending.append((position, cost(rng, **values), work(**values) if work else 1.0))
    return tried


def bowl(rng, heat, steps, rule):
    return math.log10(heat / 3) ** 2 + (steps - 7) ** 2 / 9 + (rule != "b") + rng.gauss(0, 0.05)


def test_the_posterior_agrees_with_the_textbook_formulas():
    rng = np.random.default_rng(0)
    positions = np.column_stack([rng.random(9), rng.integers(3, size=9)])
    prior = Prior(np.array([False, True]), 1.5, np.array([4.0, 0.5]), 0.25)
    by_range = 1 / (1 + 4 * (positions[:, :1] - positions[:, 0]) ** 2)
    by_choice = 1 / (1 + 0.5 * (positions[:, 1:] != positions[:, 1]))
    full = 2 + 1.5 * (0.75 * by_range * by_choice + 0.25 * (by_range + by_choice) / 2)
    values = rng.normal(size=6)
    inverse = np.linalg.inv(full[:6, :6] + 0.1 * np.eye(6))

    fitted = Posterior(prior, Points(positions[:6]), values, np.full(6, 0.1))
    means, deviations = fitted.means_and_deviations(Points(positions[6:]))
    errors, _ = fitted.leaving_each_out()

    assert means == pytest.approx(full[6:, :6] @ inverse @ values)
    assert deviations**2 == pytest.approx(
        (full[6:, 6:] - full[6:, :6] @ inverse @ full[:6, 6:]).diagonal()
    )
    assert errors == pytest.approx(inverse @ values / inverse.diagonal())


@pytest.mark.parametrize("scores_of", [scores_by_rank, scores_by_size])
def test_scores_keep_the_order_of_costs_and_ignore_their_unit(scores_of):
    costs = np.array([3.0, 1.0, math.inf, 2.0, 2.0, 900.0])
    scores = scores_of(costs)

    assert scores[1] > scores[3] == scores[4] > scores[0] > scores[5]
    assert scores[2] <= scores[3]
    assert scores_of(1e-6 * costs + 5) == pytest.approx(scores)


def test_a_seeded_run_is_judged_by_its_change_and_none_is_a_failure():
    assert [cost_from_parent(cost, 10) for cost in (7, 12, 10, None)] == [-3, 2, None, None]


def test_it_closes_in_on_a_range_a_whole_number_and_a_choice():
    late = searched(MIXED, bowl)[-10:]

    assert 1.5 < median(values["heat"] for values in late) < 6
    assert 6 <= median(values["steps"] for values in late) <= 8
    assert sum(values["rule"] == "b" for values in late) >= 8


def test_it_keeps_away_from_values_that_fail():
    late = searched(PLANE, lambda rng, x, y: None if x > 0.6 else rng.gauss(y, 0.1))[-20:]

    assert sum(values["x"] > 0.6 for values in late) <= 2


@pytest.mark.slow
def test_it_prefers_a_wide_spread_to_a_better_mean():
    # The best of 50 draws is about 2.2 deviations out: -0.2 at x = 0, and -3.5 at x = 1.
    def cost(rng, x):
        return rng.gauss(x, 0.1 + 2 * x)

    late = [each["x"] for seed in range(6) for each in searched(LINE, cost, 100, seed=seed)[-30:]]

    assert median(late) > 0.6


@pytest.mark.parametrize(("gain", "wants_long_runs"), [(0.0, False), (30.0, True)])
def test_per_second_long_runs_must_be_worth_their_time(gain, wants_long_runs):
    def cost(rng, x):
        return rng.gauss(-gain * x, 1)

    late = searched(LINE, cost, window=2, work=lambda x: 0.001 * 300**x)[-15:]

    assert (median(values["x"] for values in late) > 0.5) == wants_long_runs


@pytest.mark.parametrize("cost", [None, 5, math.nan, 1e99])
def test_costs_that_never_differ_leave_it_exploring(cost):
    tried = searched(PLANE, lambda rng, x, y: cost, runs=25)

    assert len({tuple(values.values()) for values in tried}) > 15


@pytest.mark.slow
@pytest.mark.parametrize("is_seeded", [False, True])
@pytest.mark.parametrize("choices", [2, 500])
def test_a_long_search_resumes_exactly_from_a_small_snapshot(is_seeded, choices):
    space = Space({"x": SHARE, "k": one_of(*range(choices))})

    def cost(rng, x, k):
        return rng.gauss(x + k % 7, 1)

    first = ParameterSearch(space, is_seeded)
    searched(space, cost, 560, search=first, work=lambda x, k: 1 + x)
    snapshot = first.snapshot()
    expected = searched(space, cost, 20, seed=1, search=first)
    second = ParameterSearch(space, is_seeded)
    second.restore(snapshot)

    assert searched(space, cost, 20, seed=1, search=second) == expected
    assert sum(array.nbytes for array in snapshot.values()) < 30_000


def experience_of(optima):
    """Return experience of instances whose best x is given by their one feature."""
    experience = Experience()
    xs = np.linspace(0, 1, 21)
    for feature, optimum in optima.items():
        costs = (xs - optimum) ** 2
        runs = scored([{"x": str(x)} for x in xs], list(costs))
        experience.add([feature], {"arm": costs}, ["arm"], searched={"arm": runs})
    return Experience.from_data(experience.to_data())


@pytest.mark.parametrize(("feature", "optimum"), [(1.5, 0.2), (8.5, 0.8)])
def test_experience_starts_where_instances_with_like_features_did_best(feature, optimum):
    experience = experience_of({1: 0.2, 2: 0.2, 3: 0.2, 7: 0.8, 8: 0.8, 9: 0.8})
    search = ParameterSearch(LINE, guide=experience.guide("arm", LINE, [feature]))

    assert search.ask(0, 0.0)[0] == pytest.approx(optimum, abs=0.07)


def test_the_new_instance_overrules_experience():
    search = ParameterSearch(LINE, guide=experience_of({1: 0.1, 2: 0.1}).guide("arm", LINE, [1]))
    late = searched(LINE, lambda rng, x: rng.gauss((x - 0.8) ** 2, 0.01), search=search)[-10:]

    assert fmean(values["x"] for values in late) == pytest.approx(0.8, abs=0.1)


def test_experience_outside_the_space_is_left_out():
    runs = [
        PastRun(1.0, {"heat": "1.0", "steps": "5", "rule": "c"}),
        PastRun(2.0, {"heat": "500", "steps": "5", "rule": "c"}),
        PastRun(3.0, {"heat": "1.0", "steps": "5", "rule": "gone"}),
        PastRun(4.0, {"heat": "warm", "rule": "a"}),
    ]

    assert in_space(MIXED, runs, ()).positions == pytest.approx(np.array([[0.5, 0.5, 2.0]]))
    assert experience_of({1: 0.5}).guide("arm", MIXED, [1]) is None


@pytest.mark.parametrize(("seconds", "fewest", "most"), [(1.0, 18, 22), (1000.0, 1, 2)])
def test_an_arm_with_a_bad_start_gets_runs_to_tune_unless_they_are_slow(seconds, fewest, most):
    allocator = make_allocator("double-exponential", 2, 100, drifting=[1])
    allocator.allow_for_tuning([0, 3])
    rng = random.Random(0)
    arms = []
    for _ in range(100):
        arms.append(allocator.ask())
        allocator.tell(arms[-1], rng.gauss(100 * arms[-1], 1), seconds if arms[-1] else 1.0)

    assert fewest <= sum(arms) <= most
