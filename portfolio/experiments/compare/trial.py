"""The terms of a comparison, and the summing up of one allocator's solves of one instance."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.core.comparison import InstanceResult, LiveSolve
from portfolio.core.plain_data import digest
from portfolio.core.specs import AllocatorSpec, OwnAllocator, Spec
from portfolio.experiments.compare.cases import Case, CostRange
from portfolio.experiments.compare.intervals import Band, finite_or_none, listed
from portfolio.experiments.compare.selection import ArmMeans
from portfolio.kernels.jit import Floats, Ints

#: Takes the number of steps done, and of all steps.
OnProgress = Callable[[int, int], None]
_MOST_CHECKPOINTS = 16
#: Curves over seconds start at this share of the time limit.
_FIRST_SHARE = 0.01


@dataclass(frozen=True)
class Trial:
    """The terms on which every rival meets every instance."""

    allocators: Sequence[str]  #: the names of the rivals
    budget: int
    repeats: int
    window: int
    seed: int
    target: float | None  #: None leaves each instance to set its own
    experience: str | None = None  #: a digest of what the user gave to learn from
    time_limit: float | None = None
    own: Mapping[str, OwnAllocator] = field(default_factory=dict)  #: users' classes, by name

    @property
    def checkpoints(self) -> NDArray[Any]:
        """The runs at which curves are read, or under a time limit the seconds."""
        if self.time_limit is None:
            return checkpoints(self.budget)
        return self.time_limit * np.geomspace(_FIRST_SHARE, 1, _MOST_CHECKPOINTS)

    def spec(self, name: str) -> AllocatorSpec:
        """Return the allocator that is replayed under a name."""
        return self.own.get(name) or Spec.parse(name)

    def key(self) -> str:
        """Return a digest of the terms, and of the code of users' classes."""
        return digest(vars(self) | {"own": {name: own.version for name, own in self.own.items()}})


@dataclass
class Findings:
    """What replays or live solves have found on each instance, before instances are compared."""

    cases: list[Case] = field(default_factory=list)
    results: list[InstanceResult] = field(default_factory=list)
    arms: dict[str, ArmMeans] = field(default_factory=dict)  #: by instance
    solves: list[LiveSolve] = field(default_factory=list)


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
        costs: Each run's cost. It is infinite if the run failed.
        checkpoints: The numbers of runs at which to read the best cost.
        ceiling: What a failed run counts as.
        target: The cost to reach.
    """
    best_so_far = np.minimum.accumulate(costs)
    # A failed run must not reach even an infinite target.
    reached = costs <= min(target, sys.float_info.max)
    first = int(reached.argmax())
    return Trace(
        curve=np.minimum(best_so_far[checkpoints - 1], ceiling),
        mean_cost=np.minimum(costs, ceiling).sum() / len(costs),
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
        curve=listed(curves.mean(axis=0)),
        curve_low=curve_low,
        curve_high=curve_high,
        curve_bias=listed(band.bias),
        target=finite_or_none(target),
        unit=unit,
    )


def low_median(values: Floats) -> Floats:
    """Return the median down the first axis. Of two middle values, that is the lower."""
    return np.sort(values, axis=0)[(len(values) - 1) // 2]
