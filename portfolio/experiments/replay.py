"""Replays allocators on one case, all on the same draws, and sums up how each did."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from portfolio.allocators import Allocator, make_allocator
from portfolio.allocators.experience import Experience
from portfolio.engine.line_up import place_arms
from portfolio.experiments.cases import Case
from portfolio.jit import Floats

#: How many times a recording is resampled, and the repeats on each for every 40 on the original.
_RESAMPLES = 20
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
    for _ in range(trial.repeats):
        draws, seed = case.draw(rng, budget), int(rng.integers(2**63))
        singles.append(min(draws[best_arm].min(), ceiling))
        turns = np.arange(budget)
        evens.append(
            min(
                draws[turns % len(names), turns if case.drifts else turns // len(names)].min(),
                ceiling,
            )
        )
        for spec, allocator in allocators.items():
            arms, costs = allocator.replay(draws, seed, trial.window, case.drifts)
            share = np.count_nonzero(arms == best_arm) / budget
            played[spec].append(np.append(trace(costs, marks, ceiling, target), share))
    doubts = {} if case.sampler else _recording_variances(case, allocators, trial, rng)
    unit = _unit(case, rng, ceiling)
    common = {
        "best_arm": names[best_arm],
        "target": target if np.isfinite(target) else None,
        "unit": unit,
        "round_robin_regret": float(np.mean(evens) - np.mean(singles)),
    }
    rows = []
    for spec, repeats in played.items():
        table = np.array(repeats)
        row = figures(
            case.name, spec, budget, table[:, :-1], (lowest, worst), doubts.get(spec, 0.0)
        )
        extra = {
            "regret": row["mean_best"] - float(np.mean(singles)),
            "share_on_best_arm": float(table[:, -1].mean()),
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
    doubt: float = 0.0,
) -> dict[str, Any]:
    """Sum up repeats. ``doubt`` is the variance that stays however many repeats there are."""
    from scipy.special import stdtrit

    repeats, bests, needed = len(traces), traces[:, -3], np.sort(traces[:, -1])
    mean, median = float(bests.mean()), float(needed[(len(traces) - 1) // 2])
    low = high = None
    if repeats > 1:
        degrees = min(repeats, _RESAMPLES if doubt else repeats) - 1
        margin = float(stdtrit(degrees, 0.975) * np.sqrt(bests.var(ddof=1) / repeats + doubt))
        low, high = mean - margin, mean + margin
    reward = (span[1] - float(traces[:, -2].mean())) / (span[1] - span[0] or 1.0)
    return {
        "instance": instance,
        "allocator": allocator,
        "budget": budget,
        "mean_best": mean,
        "repeats": repeats,
        "low": low,
        "high": high,
        "mean_reward": reward,
        "cumulative_reward": reward * budget,
        "share_reaching_target": float(np.isfinite(needed).mean()),
        "runs_to_target": median if np.isfinite(median) else None,
        "curve": traces[:, :-2].mean(axis=0).tolist(),
        "curve_error": np.sqrt(traces[:, :-2].var(axis=0) / repeats + doubt).tolist(),
    }


def _recording_variances(
    case: Case, allocators: Mapping[str, Allocator], trial: Trial, rng: np.random.Generator
) -> dict[str, float]:
    """Return how much each mean best varies between bootstrap copies of the recording."""
    each, worst = max(2, trial.repeats // 40), case.cost_range[1]
    bests = np.empty((len(allocators), _RESAMPLES, each))
    for i in range(_RESAMPLES):
        other = case.resampled(rng)
        for j in range(each):
            draws, seed = other.draw(rng, trial.budget), int(rng.integers(2**63))
            for k, allocator in enumerate(allocators.values()):
                bests[k, i, j] = min(allocator.replay(draws, seed, trial.window)[1].min(), worst)
    between = bests.mean(axis=2).var(axis=1, ddof=1) - bests.var(axis=2, ddof=1).mean(axis=1) / each
    return dict(zip(allocators, np.maximum(between, 0.0).tolist(), strict=True))


def _unit(case: Case, rng: np.random.Generator, ceiling: float) -> float:
    """Return round robin's regret at a small budget, with a floor for instances that are easy."""
    count, samples = len(case.costs), 400
    turns = np.arange(max(_UNIT_BUDGET, count))
    draws = np.minimum([case.draw(rng, len(turns)) for _ in range(samples)], ceiling)
    evens = draws[:, turns % count, turns // count].min(axis=1)
    regret = evens.mean() - draws.min(axis=2).mean(axis=0).min()
    lowest, worst = np.percentile(draws, (1, 99))
    return float(max(regret, 0.1 * evens.std(), 0.002 * (worst - lowest)) or 1.0)
