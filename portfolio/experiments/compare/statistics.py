"""Statistics across instances. The instance is the unit: repeats only sharpen its one number.

Results come by instance, and within that in the order of the allocators.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats

from portfolio.core.comparison import ArmFit, Curve, InstanceResult, OverallResult, PairedTest
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.intervals import (
    listed,
    mean_interval,
    ratio_interval,
)
from portfolio.experiments.compare.trial import Trial, low_median
from portfolio.kernels.jit import Floats
from portfolio.reports.fits import fit_arm
from portfolio.reports.leader import holm_corrected

#: The largest share of instances with heavy tails that still leaves an interval over them all.
_MOST_HEAVY = 0.25
#: Curves over several instances have no band before this run.
_FIRST_BAND = 10
#: Regret has no interval unless (instances - 1)² × repeats is at least this: 100 repeats on two
#: instances, 25 on three, or 7 on five. With less, round robin's regret looks clear only by luck.
_LEAST_EVIDENCE = 100


class ResultGrid:
    """Gives the fields of results as arrays, by instance and allocator. None becomes NaN."""

    def __init__(self, results: Sequence[InstanceResult], allocators: Sequence[str]) -> None:
        self.results = results
        self.allocators = allocators
        self.instance_count = len(results) // len(allocators)

    def values(self, field: str) -> Floats:
        """Return a field's values. A curve has a third axis, for the checkpoints."""
        values = np.array([getattr(result, field) for result in self.results], np.float64)
        return values.reshape(self.instance_count, len(self.allocators), *values.shape[1:])

    def in_units(self, field: str) -> Floats:
        """Return a cost in each instance's unit, so that instances weigh alike."""
        return self.values(field) / self.values("unit")

    def mean(self, field: str) -> list[float | None]:
        """Return each allocator's mean over the instances."""
        return listed(self.values(field).mean(axis=0))

    def median_needed(self, field: str) -> list[float | None]:
        """Return each allocator's median runs or seconds to a target. None stands for never."""
        return listed(low_median(np.nan_to_num(self.values(field), nan=np.inf)))


def overall(grid: ResultGrid) -> list[OverallResult]:
    """Sum up each allocator, best rank first."""
    mean_ranks = stats.rankdata(grid.values("mean_best"), axis=1).mean(axis=0)
    regrets = _regret_shares(grid)
    on_best_arm = grid.mean("share_on_best_arm")
    reaching_target = grid.mean("share_reaching_target")
    mean_rewards = grid.mean("mean_reward")
    cumulative_rewards = grid.mean("cumulative_reward")
    runs_to_target = grid.median_needed("runs_to_target")
    seconds_to_target = grid.median_needed("seconds_to_target")
    seconds = grid.mean("seconds")
    rows = [
        OverallResult(
            allocator=name,
            mean_rank=float(mean_ranks[i]),
            regret=regrets.mean[i],
            regret_low=regrets.low[i],
            regret_high=regrets.high[i],
            share_on_best_arm=on_best_arm[i],
            share_reaching_target=reaching_target[i],
            mean_reward=mean_rewards[i],
            cumulative_reward=cumulative_rewards[i],
            runs_to_target=runs_to_target[i],
            seconds_to_target=seconds_to_target[i],
            seconds=seconds[i],
        )
        for i, name in enumerate(grid.allocators)
    ]
    return sorted(rows, key=lambda row: row.mean_rank)


class _Shares(NamedTuple):
    """An estimate and its interval for each allocator."""

    mean: list[float | None]
    low: list[float | None]
    high: list[float | None]


def _regret_shares(grid: ResultGrid) -> _Shares:
    """Return each allocator's regret as a share of round robin's."""
    regrets = grid.in_units("regret")
    baselines = grid.in_units("round_robin_regret")
    mean_baseline = baselines.mean(axis=0)
    shares = regrets.mean(axis=0) / np.where(mean_baseline > 0, mean_baseline, np.nan)

    # Regret is the difference of two overstated costs, so much of the bias cancels.
    bias = float(_mean_bias(grid)[:, -1].max()) / 2
    evidence = (grid.instance_count - 1) ** 2 * grid.results[0].repeats
    limits = []
    for i, name in enumerate(grid.allocators):
        if name == "round-robin" and grid.instance_count > 1:
            # Its share of its own regret is certain. Another allocator may only have tied with it.
            limits.append((shares[i], shares[i]))
        elif evidence < _LEAST_EVIDENCE:
            limits.append((math.nan, math.nan))
        else:
            limits.append(ratio_interval(regrets[:, i], baselines[:, i], bias))
    low, high = np.transpose(limits)
    return _Shares(listed(shares), listed(low), listed(high))


def _mean_bias(grid: ResultGrid) -> Floats:
    """Return how far recordings may overstate costs, in units, by allocator and checkpoint.

    An instance with a heavy tail has no such figure, and counts as the worst of the others. Where
    those instances are many, the answer is NaN.
    """
    bias = grid.values("curve_bias") / grid.values("unit")[..., None]
    is_heavy = np.isnan(bias)
    worst_known = np.fmax.reduce(bias, axis=0)
    mean = np.where(is_heavy, worst_known, bias).mean(axis=0)
    return np.where(is_heavy.mean(axis=0) <= _MOST_HEAVY, mean, np.nan)


def paired_tests(bests: Floats, allocators: Sequence[str]) -> list[PairedTest]:
    """Test every pair of allocators, on their costs by instance and allocator. Lowest p first."""
    tests = [
        _paired_test(allocators[a], allocators[b], leads=bests[:, b] - bests[:, a])
        for a, b in combinations(range(len(allocators)), 2)
    ]
    tests.sort(key=lambda test: test.p)
    corrected = holm_corrected([test.p for test in tests]).tolist()
    return [replace(test, p_holm=min(p, 1.0)) for test, p in zip(tests, corrected, strict=True)]


def _paired_test(first: str, second: str, leads: Floats) -> PairedTest:
    """Return Wilcoxon's test, uncorrected. ``leads`` is by how much the first won each instance."""
    leads = leads[leads != 0]
    signed_rank_sum = np.sign(leads) @ stats.rankdata(np.abs(leads))
    if signed_rank_sum < 0:
        return _paired_test(second, first, -leads)
    p = float(stats.wilcoxon(leads).pvalue) if len(leads) > 1 else 1.0
    wins = int((leads > 0).sum())
    return PairedTest(first, second, wins, losses=len(leads) - wins, p=p, p_holm=p)


def curves(grid: ResultGrid, leader: str, most_arms: int, trial: Trial) -> dict[str, Curve]:
    """Return each allocator's curve. ``most_arms`` is the most that an instance has.

    Over several instances, costs are measured from the leader's final one, in each instance's unit.
    """
    costs = grid.values("curve")
    if grid.instance_count == 1:
        low = grid.values("curve_low")[0]
        high = grid.values("curve_high")[0]
    else:
        leader_index = grid.allocators.index(leader)
        leaders_final = costs[:, leader_index, -1]
        costs = (costs - leaders_final[:, None, None]) / grid.values("unit")[..., None]
        low, high = mean_interval(costs)
        # A recording overstates both costs, which pulls their difference opposite ways.
        bias = _mean_bias(grid)
        low -= bias
        high += bias[leader_index, -1]
        # Until the arms have been tried, one instance with a dreadful arm can outweigh all others.
        is_settled = _runs_made(grid, trial) >= max(most_arms, _FIRST_BAND)
        is_known = is_settled & np.isfinite(low) & np.isfinite(high)
        low, high = np.where(is_known, (low, high), np.nan)
    mean = costs.mean(axis=0)
    return {
        name: Curve(listed(mean[i]), listed(low[i]), listed(high[i]))
        for i, name in enumerate(grid.allocators)
    }


def _runs_made(grid: ResultGrid, trial: Trial) -> Floats:
    """Return the runs by each checkpoint. Over seconds they are estimated for the slowest."""
    if trial.time_limit is None:
        return trial.checkpoints
    pace = (grid.values("runs") / np.maximum(grid.values("seconds"), 1e-3)).min()
    # The last checkpoint is the final result, however few runs led to it.
    return np.append(pace * trial.checkpoints[:-1], np.inf)


def arm_fits(case: Case) -> list[ArmFit]:
    """Fit each arm by moments, with Kolmogorov and Smirnov's distance from the fit."""
    fits = []
    for arm, costs in case.costs.items():
        fit = fit_arm(case.name, arm, costs)
        if fit.scale:
            feasible = costs[np.isfinite(costs)]
            parameters = fit.location, fit.scale
            test = stats.ks_1samp(feasible, stats.gumbel_l.cdf, parameters, method="asymp")
            fit = replace(fit, ks_distance=float(test.statistic))
        fits.append(fit)
    return fits
