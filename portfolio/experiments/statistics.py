"""Figures across instances. The instance is the unit: repeats only sharpen its one number."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

from portfolio.experiments.cases import Case
from portfolio.jit import Floats
from portfolio.reports.fits import fitted

Rows = Sequence[dict[str, Any]]
_BOOTSTRAPS = 2000


def grid(rows: Rows, allocators: Sequence[str], key: str) -> Floats:
    """Return one figure as an array of instances by allocators. The rows come in that order."""
    values = np.array([row.get(key) for row in rows], np.float64)
    return values.reshape(len(rows) // len(allocators), len(allocators), *values.shape[1:])


def resampled_means(values: Floats) -> Floats:
    """Return the mean over instances, for each of many bootstrap sets of instances."""
    count = len(values)
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _BOOTSTRAPS)
    return np.tensordot(weights / count, values, 1)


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
    limits = np.percentile(resampled_means(regret), (2.5, 97.5), axis=0) / scale
    columns["regret_low"], columns["regret_high"] = limits * (1 if len(regret) > 1 else np.nan)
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


def curves(rows: Rows, allocators: Sequence[str]) -> dict[str, Any]:
    """Return each allocator's best cost at the checkpoints, and its 95% interval."""
    costs = grid(rows, allocators, "curve")
    if len(costs) > 1:
        units = grid(rows, allocators, "unit")[..., None]
        costs = (costs - costs[..., -1:].min(axis=1, keepdims=True)) / units
    low, high = np.percentile(resampled_means(costs), (2.5, 97.5), axis=0)
    if len(costs) == 1:
        margin = 1.96 * grid(rows, allocators, "curve_error")[0]
        low, high = low - margin, high + margin
    bands = np.stack((costs.mean(axis=0), low, high), axis=1).tolist()
    return {
        name: dict(zip(("mean", "low", "high"), band, strict=True))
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
