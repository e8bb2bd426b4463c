"""Replays allocators on one case, all on the same draws, and sums up how each did."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from portfolio.allocators import make_allocator
from portfolio.allocators.experience import Experience
from portfolio.engine.line_up import place_arms
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.intervals import Band, listed, mean_interval
from portfolio.experiments.compare.recording_variance import replay_band
from portfolio.kernels.jit import Floats

#: The spread of results is measured on at least so many replays, however few the repeats.
_FEWEST_REPLAYS = 100
#: Regrets are compared across instances in units of round robin's at this budget.
_UNIT_BUDGET = 50


@dataclass(frozen=True)
class Trial:
    allocators: Sequence[str]
    budget: int
    repeats: int
    window: int
    seed: int
    target: float | None


def checkpoints(budget: int) -> list[int]:
    return np.unique(np.geomspace(1, budget, 16).round().astype(int)).tolist()


def replay_case(case: Case, trial: Trial, experience: Experience) -> list[dict[str, Any]]:
    """Return a row of figures per allocator. Finding nothing counts as the case's worst cost."""
    budget, names = trial.budget, list(case.costs)
    rng = np.random.default_rng((trial.seed % 2**64, zlib.crc32(case.name.encode())))
    allocators = {spec: make_allocator(spec, len(names), budget) for spec in trial.allocators}
    for allocator in allocators.values():
        experience.inform(allocator, names, case.features)
        place_arms(allocator, names)
    best_arm, (lowest, worst) = case.best_single_arm(budget), case.cost_range
    ceiling = np.inf if case.sampler else worst
    marks, singles, evens = np.array(checkpoints(budget)) - 1, [], []
    if trial.target is None:
        target = float(np.median([case.draw(rng, budget)[best_arm].min() for _ in range(25)]))
    else:
        target = trial.target
    played: dict[str, list[Floats]] = {spec: [] for spec in allocators}
    runs_by_mark = {spec: np.zeros((len(marks), len(names))) for spec in allocators}
    on_best_arm = dict.fromkeys(allocators, 0)
    turns = np.arange(budget)
    # The runs between two marks are counted together, with a cell for each arm.
    cells = np.searchsorted(marks, turns) * len(names)
    round_robin = turns % len(names), turns if case.drifts else turns // len(names)
    replays = max(trial.repeats, _FEWEST_REPLAYS)
    for number in range(replays):
        draws, seed = case.draw(rng, budget), int(rng.integers(2**63))
        singles.append(min(draws[best_arm].min(), ceiling))
        evens.append(min(draws[round_robin].min(), ceiling))
        for spec, allocator in allocators.items():
            arms, costs = allocator.replay(draws, seed, trial.window, case.drifts)
            played[spec].append(trace(costs, marks, ceiling, target))
            runs = np.bincount(cells + arms, minlength=runs_by_mark[spec].size)
            runs_by_mark[spec] += runs.reshape(len(marks), len(names))
            if number < trial.repeats:
                on_best_arm[spec] += int(np.count_nonzero(arms == best_arm))
    single = float(np.mean(singles[: trial.repeats]))
    common = {
        "best_arm": names[best_arm],
        "target": target if np.isfinite(target) else None,
        "unit": _unit(case, rng, ceiling),
        "round_robin_regret": float(np.mean(evens[: trial.repeats])) - single,
    }
    rows = []
    for spec in allocators:
        traces = np.array(played[spec])
        mean_runs = runs_by_mark[spec].cumsum(axis=0) / replays
        band = replay_band(case, traces[:, :-2], trial.repeats, mean_runs)
        row = figures(case.name, spec, budget, traces[: trial.repeats], (lowest, worst), band)
        extra = {
            "regret": row["mean_best"] - single,
            "share_on_best_arm": on_best_arm[spec] / (budget * trial.repeats),
        }
        rows.append(row | common | extra)
    return rows


def trace(costs: Floats, marks: Any, ceiling: float, target: float) -> Floats:
    """Return a solve's best cost at each mark, its mean cost, and the runs to reach the target.

    Runs that a proof has spared are NaN.
    """
    made = costs[~np.isnan(costs)]
    reached = costs <= min(target, np.finfo(float).max)
    first = int(reached.argmax())
    tail = np.minimum(made, ceiling).sum() / len(made), first + 1 if reached[first] else np.inf
    return np.append(np.minimum(np.fmin.accumulate(costs)[marks], ceiling), tail)


def figures(
    instance: str,
    allocator: str,
    budget: int,
    traces: Floats,
    span: tuple[float, float],
    band: Band | None = None,
) -> dict[str, Any]:
    """Sum up repeats. Without a ``band``, the intervals rest on these repeats alone."""
    repeats, bests, needed = len(traces), traces[:, -3], np.sort(traces[:, -1])
    mean, median = float(bests.mean()), float(needed[(len(traces) - 1) // 2])
    curves = traces[:, :-2]
    band = band or Band(*mean_interval(curves), np.zeros(curves.shape[1]))
    low, high = listed(band.low), listed(band.high)
    reward = (span[1] - float(traces[:, -2].mean())) / (span[1] - span[0] or 1.0)
    return {
        "instance": instance,
        "allocator": allocator,
        "budget": budget,
        "mean_best": mean,
        "repeats": repeats,
        "low": low[-1],
        "high": high[-1],
        "mean_reward": reward,
        "cumulative_reward": reward * budget,
        "share_reaching_target": float(np.isfinite(needed).mean()),
        "runs_to_target": median if np.isfinite(median) else None,
        "curve": curves.mean(axis=0).tolist(),
        "curve_low": low,
        "curve_high": high,
        "curve_bias": listed(band.bias),
    }


def _unit(case: Case, rng: np.random.Generator, ceiling: float) -> float:
    """Return round robin's regret at a small budget, with a floor for instances that are easy."""
    count, samples = len(case.costs), 400
    turns = np.arange(max(_UNIT_BUDGET, count))
    draws = np.minimum([case.draw(rng, len(turns)) for _ in range(samples)], ceiling)
    evens = draws[:, turns % count, turns // count].min(axis=1)
    regret = evens.mean() - draws.min(axis=2).mean(axis=0).min()
    lowest, worst = np.percentile(draws, (1, 99))
    return float(max(regret, 0.1 * evens.std(), 0.002 * (worst - lowest)) or 1.0)
