"""Figures across instances. The instance is the unit: repeats only sharpen its one number."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.intervals import listed, mean_interval, ratio_interval
from portfolio.experiments.compare.replay import checkpoints
from portfolio.experiments.compare.tails import best_arm_is_heavy
from portfolio.kernels.jit import Floats
from portfolio.reports.fits import fitted

Rows = Sequence[dict[str, Any]]
#: The largest share of instances with heavy tails that still leaves an interval over them all.
_MOST_HEAVY = 0.25
#: Curves over several instances have no band before this run.
_FIRST_BAND = 10
#: With few instances and few repeats, round robin's regret looks clear only by luck, and an
#: interval would then mislead. It takes 100 repeats on two instances, 25 on three, or 7 on five.
_LEAST_EVIDENCE = 100


def without_heavy_tails(rows: Rows, cases: Sequence[Case]) -> list[dict[str, Any]]:
    """Take the intervals out of live results where fresh runs show a tail that few solves miss."""
    heavy = {case.name for case in cases if best_arm_is_heavy(case)}
    blank = [None] * len(rows[0]["curve"])
    unknown = {"low": None, "high": None} | dict.fromkeys(
        ("curve_low", "curve_high", "curve_bias"), blank
    )
    return [row | unknown if row["instance"] in heavy else row for row in rows]


def grid(rows: Rows, allocators: Sequence[str], key: str) -> Floats:
    """Return one figure as an array of instances by allocators. The rows come in that order."""
    values = np.array([row.get(key) for row in rows], np.float64)
    return values.reshape(len(rows) // len(allocators), len(allocators), *values.shape[1:])


def _mean_bias(rows: Rows, allocators: Sequence[str]) -> Floats:
    """Return how far recordings may overstate costs, in units, by allocator and checkpoint.

    An instance with a heavy tail has no such figure, and counts as the worst of the others. Where
    those instances are many, the answer is NaN.
    """
    bias = grid(rows, allocators, "curve_bias") / grid(rows, allocators, "unit")[..., None]
    is_heavy = np.isnan(bias)
    mean = np.where(is_heavy, np.fmax.reduce(bias, axis=0), bias).mean(axis=0)
    return np.where(is_heavy.mean(axis=0) <= _MOST_HEAVY, mean, np.nan)


def overall(rows: Rows, allocators: Sequence[str]) -> list[dict[str, Any]]:
    """Sum up each allocator, best rank first. Regret is a share of round robin's."""
    regret, baseline = (
        grid(rows, allocators, key) / grid(rows, allocators, "unit")
        for key in ("regret", "round_robin_regret")
    )
    scale = np.where(baseline.mean(axis=0) > 0, baseline.mean(axis=0), np.nan)
    columns = {
        "mean_rank": stats.rankdata(grid(rows, allocators, "mean_best"), axis=1).mean(axis=0),
        "regret": regret.mean(axis=0) / scale,
    }
    # Regret is the difference of two overstated costs, so much of the bias cancels.
    bias = float(_mean_bias(rows, allocators)[:, -1].max()) / 2
    if (len(regret) - 1) ** 2 * rows[0]["repeats"] < _LEAST_EVIDENCE:
        bias = np.nan
    limits = [ratio_interval(regret[:, i], baseline[:, i], bias) for i in range(len(allocators))]
    if "round-robin" in allocators and len(regret) > 1:
        # Its share of its own regret is certain. Another allocator may only have tied with it.
        own = allocators.index("round-robin")
        limits[own] = (columns["regret"][own],) * 2
    columns["regret_low"], columns["regret_high"] = np.transpose(limits)
    for key in "share_on_best_arm", "share_reaching_target", "mean_reward", "cumulative_reward":
        columns[key] = grid(rows, allocators, key).mean(axis=0)
    needed = np.nan_to_num(grid(rows, allocators, "runs_to_target"), nan=np.inf)
    columns["runs_to_target"] = np.sort(needed, axis=0)[(len(needed) - 1) // 2]
    summary = [
        {"allocator": name}
        | {key: float(x[i]) if np.isfinite(x[i]) else None for key, x in columns.items()}
        for i, name in enumerate(allocators)
    ]
    return sorted(summary, key=lambda row: row["mean_rank"])


def paired_tests(rows: Rows, allocators: Sequence[str]) -> list[dict[str, Any]]:
    """Wilcoxon's signed-rank test on every pair, with Holm's correction."""
    bests = grid(rows, allocators, "mean_best") / grid(rows, allocators, "unit")
    tests: list[dict[str, Any]] = []
    for a, b in combinations(range(len(allocators)), 2):
        lead = bests[:, b] - bests[:, a]
        lead = lead[lead != 0]
        a, b, lead = (
            (a, b, lead) if np.sign(lead) @ stats.rankdata(np.abs(lead)) >= 0 else (b, a, -lead)
        )
        p = float(stats.wilcoxon(lead).pvalue) if len(lead) > 1 else 1.0
        counts = {"wins": int((lead > 0).sum()), "losses": int((lead < 0).sum())}
        tests.append({"better": allocators[a], "worse": allocators[b], **counts, "p": p})
    tests.sort(key=lambda test: test["p"])
    floor = 0.0
    for rank, test in enumerate(tests):
        floor = test["p_holm"] = min(max(floor, test["p"] * (len(tests) - rank)), 1.0)
    return tests


def curves(rows: Rows, allocators: Sequence[str], leader: str, arms: int) -> dict[str, Any]:
    """Return each allocator's best cost at the checkpoints, and its 95% interval or None.

    Over several instances, costs are measured from the leader's final one, in each instance's unit.
    ``arms`` is the most that an instance has.
    """
    costs = grid(rows, allocators, "curve")
    if len(costs) == 1:
        low, high = (grid(rows, allocators, key)[0] for key in ("curve_low", "curve_high"))
    else:
        units, first = grid(rows, allocators, "unit")[..., None], allocators.index(leader)
        costs = (costs - costs[:, first, -1, None, None]) / units
        low, high = mean_interval(costs)
        bias = _mean_bias(rows, allocators)
        # A recording overstates both costs, which pulls their difference opposite ways.
        low, high = low - bias, high + bias[first, -1]
        # Until the arms have been tried, one instance with a dreadful arm can outweigh all others.
        is_settled = np.array(checkpoints(rows[0]["budget"])) >= max(arms, _FIRST_BAND)
        is_known = is_settled & np.isfinite(low + high)
        low, high = np.where(is_known, (low, high), np.nan)
    bands = np.stack((costs.mean(axis=0), low, high), axis=1)
    return {
        name: dict(zip(("mean", "low", "high"), map(listed, band), strict=True))
        for name, band in zip(allocators, bands, strict=True)
    }


def arm_fits(case: Case) -> list[dict[str, Any]]:
    """Fit each arm by moments, with Kolmogorov and Smirnov's distance from the fit."""
    fits = []
    for arm, costs in case.costs.items():
        fit = {"instance": case.name} | fitted(arm, costs) | {"ks_distance": None}
        if fit["scale"]:
            law = fit["location"], fit["scale"]
            test = stats.ks_1samp(
                costs[np.isfinite(costs)], stats.gumbel_l.cdf, law, method="asymp"
            )
            fit["ks_distance"] = float(test.statistic)
        fits.append(fit)
    return fits
