"""The terms of a comparison, and the summing up of one allocator's solves of one instance."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portfolio.core.comparison import InstanceResult
from portfolio.experiments.compare.intervals import Band, finite_or_none, listed
from portfolio.kernels.jit import Floats, Ints

#: Takes the number of steps done, and of all steps.
OnProgress = Callable[[int, int], None]
_MOST_CHECKPOINTS = 16


@dataclass(frozen=True)
class Trial:
    """The terms on which every allocator meets every instance."""

    allocators: Sequence[str]
    budget: int
    repeats: int
    window: int
    seed: int
    target: float | None  #: None leaves each instance to set its own
    experience: str | None = None  #: a digest of what the user gave to learn from


class CostRange(NamedTuple):
    """The lowest and the highest cost that were seen on an instance."""

    best: float
    worst: float


class Trace(NamedTuple):
    """What a comparison keeps of one solve."""

    curve: Floats  #: the best cost at each checkpoint
    mean_cost: float
    runs_to_target: float  #: infinite if the solve never reached it


def checkpoints(budget: int) -> Ints:
    """Return the numbers of runs at which curves are read, evenly spaced on a log scale."""
    return np.unique(np.geomspace(1, budget, _MOST_CHECKPOINTS).round().astype(np.int64))


def trace(costs: Floats, checkpoints: Ints, ceiling: float, target: float) -> Trace:
    """Return the trace of a solve.

    Args:
        costs: Each run's cost. It is infinite if the run failed, and NaN if a proof spared it.
        checkpoints: The numbers of runs at which to read the best cost.
        ceiling: What a failed run counts as.
        target: The cost to reach.
    """
    best_so_far = np.fmin.accumulate(costs)
    made = costs[~np.isnan(costs)]
    # A failed run must not reach even an infinite target.
    reached = costs <= min(target, sys.float_info.max)
    first = int(reached.argmax())
    return Trace(
        curve=np.minimum(best_so_far[checkpoints - 1], ceiling),
        mean_cost=np.minimum(made, ceiling).sum() / len(made),
        runs_to_target=first + 1 if reached[first] else np.inf,
    )


def curves_of(traces: Sequence[Trace]) -> Floats:
    """Return the best costs of solves, by solve and checkpoint."""
    return np.array([each.curve for each in traces])


def sum_up_solves(
    traces: Sequence[Trace],
    band: Band,
    *,
    instance: str,
    allocator: str,
    budget: int,
    cost_range: CostRange,
    target: float,
    unit: float,
) -> InstanceResult:
    """Return what the repeats of a solve come to. ``band`` is the interval of their mean curve."""
    curves = curves_of(traces)
    runs_needed = np.array([each.runs_to_target for each in traces], np.float64)
    median_runs = float(low_median(runs_needed))
    mean_cost = float(np.mean([each.mean_cost for each in traces]))
    mean_reward = (cost_range.worst - mean_cost) / (cost_range.worst - cost_range.best or 1.0)
    curve_low = listed(band.low)
    curve_high = listed(band.high)
    return InstanceResult(
        instance=instance,
        allocator=allocator,
        budget=budget,
        mean_best=float(curves[:, -1].mean()),
        repeats=len(traces),
        low=curve_low[-1],
        high=curve_high[-1],
        mean_reward=mean_reward,
        cumulative_reward=mean_reward * budget,
        share_reaching_target=float(np.isfinite(runs_needed).mean()),
        runs_to_target=finite_or_none(median_runs),
        curve=curves.mean(axis=0).tolist(),
        curve_low=curve_low,
        curve_high=curve_high,
        curve_bias=listed(band.bias),
        target=finite_or_none(target),
        unit=unit,
    )


def low_median(values: Floats) -> Floats:
    """Return the median down the first axis. Of two middle values, that is the lower."""
    return np.sort(values, axis=0)[(len(values) - 1) // 2]
