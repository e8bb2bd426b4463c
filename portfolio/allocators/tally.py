"""What is known of each arm, as arrays that compiled allocators read and update.

Costs are stored less the first one seen, so that a large common part costs no precision.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Rng, helper, inline, kernel, new_rng

#: Columns of ``Tally.arms``. FEASIBLE counts the runs that gave a cost. The next five describe
#: the costs in the fit: how many, their mean, squared deviations, best, and ties for that best.
#: SCORE is scratch, and the five columns from OWN on are the allocator's.
LAUNCHED, TOLD, FEASIBLE, FITTED, MEAN, SQUARES, BEST, TIES, WORK, DRIFTS, SCORE, OWN = range(12)
#: Cells of ``Tally.overall``. RESCALED tells whether the last cost was a new LOWEST or HIGHEST.
LOWEST, HIGHEST, ORIGIN, RESCALED, RUNS, RESULTS, BUDGET = range(7)
#: Columns of ``Tally.context``: the mean and variance that experience gives an arm's reward, and
#: for an arm that is one value of a parameter, which parameter and where in its range (0 to 1).
PRIOR_MEAN, PRIOR_VARIANCE, GROUP, PLACE = range(4)
#: An arm that drifts is fitted to this many of its latest costs.
MEMORY = 20
#: The Gumbel scale per standard deviation.
SCALE_PER_DEVIATION = math.sqrt(6) / math.pi


class Tally(NamedTuple):
    arms: Floats
    overall: Floats
    recent: Floats  # (arms, MEMORY)
    context: Floats
    settings: Floats
    history: Floats  # (layers, arms, room)
    scratch: Floats
    rng: Rng


def new_tally(arms: int, seed: int = 0, drifting: Sequence[int] = ()) -> Tally:
    table, overall, context = np.zeros((arms, OWN + 5)), np.zeros(BUDGET + 1), np.zeros((arms, 4))
    table[:, BEST], overall[LOWEST], overall[HIGHEST] = math.inf, math.inf, -math.inf
    table[list(drifting), DRIFTS] = 1
    context[:, PRIOR_VARIANCE], context[:, GROUP] = 1.0, np.arange(arms)
    empty = np.zeros(0), np.zeros((0, arms, 0)), np.zeros(0)
    return Tally(table, overall, np.zeros((arms, MEMORY)), context, *empty, new_rng(seed % 2**64))


def mean_cost(tally: Tally, arm: int) -> float | None:
    return float(tally.overall[ORIGIN] + tally.arms[arm, MEAN]) if tally.arms[arm, FITTED] else None


def gumbel_fit(tally: Tally, arm: int) -> tuple[float, float] | None:
    """Fit P(cost <= c) = 1 - exp(-exp((c - location) / scale)) by moments."""
    count, mean, squares = tally.arms[arm, FITTED : SQUARES + 1].tolist()
    if count < 2:
        return None
    scale = SCALE_PER_DEVIATION * math.sqrt(squares / (count - 1))
    return float(tally.overall[ORIGIN] + mean + np.euler_gamma * scale), scale


@kernel
def add_result(tally: Tally, arm: int, cost: float) -> None:
    record(tally, arm, cost, 1.0)


@helper
def record(tally: Tally, arm: int, cost: float, work: float) -> float:
    """Add a finished run, and return its cost as stored. An infinite cost is a failed run."""
    row, overall = tally.arms[arm], tally.overall
    row[TOLD] += 1
    row[WORK] += work
    overall[RESULTS] += 1
    row[LAUNCHED] = max(row[LAUNCHED], row[TOLD])
    overall[RUNS], overall[RESCALED] = max(overall[RUNS], overall[RESULTS]), 0.0
    if cost == math.inf:
        return cost
    if overall[LOWEST] == math.inf:
        overall[ORIGIN] = cost
    cost -= overall[ORIGIN]
    overall[RESCALED] = cost < overall[LOWEST] or cost > overall[HIGHEST]
    overall[LOWEST], overall[HIGHEST] = min(overall[LOWEST], cost), max(overall[HIGHEST], cost)
    row[FEASIBLE] += 1
    if row[DRIFTS]:
        tally.recent[arm, int(row[FEASIBLE] - 1) % MEMORY] = cost
        row[FITTED], row[MEAN], row[SQUARES], row[BEST] = 0.0, 0.0, 0.0, math.inf
        for i in range(min(int(row[FEASIBLE]), MEMORY)):
            _fit(row, tally.recent[arm, i])
    else:
        _fit(row, cost)
    return cost


@inline
def _fit(row: Floats, cost: float) -> None:
    row[FITTED] += 1
    step = cost - row[MEAN]
    row[MEAN] += step / row[FITTED]
    row[SQUARES] += step * (cost - row[MEAN])
    row[TIES] = 1.0 if cost < row[BEST] else row[TIES] + (cost == row[BEST])
    row[BEST] = min(row[BEST], cost)


@inline
def reward(tally: Tally, cost: float) -> float:
    """Rescale a cost so that the worst so far is 0 and the best 1. A failed run is 0."""
    if cost == math.inf:
        return 0.0
    lowest, highest = tally.overall[LOWEST], tally.overall[HIGHEST]
    return (highest - cost) / (highest - lowest) if highest > lowest else 0.5


@inline
def mean_reward(tally: Tally, arm: int) -> float:
    arms = tally.arms
    if not arms[arm, FEASIBLE]:
        return 0.0
    return reward(tally, arms[arm, MEAN]) * arms[arm, FEASIBLE] / arms[arm, TOLD]


@helper
def cost_spread(tally: Tally, best: float, means: int) -> float:
    """Return the unit of cost: how far the median of the column ``means`` lies above the best."""
    arms, count = tally.arms, 0
    for arm in range(len(arms)):
        if arms[arm, FITTED]:
            i = count
            while i and arms[i - 1, SCORE] > arms[arm, means]:
                arms[i, SCORE] = arms[i - 1, SCORE]
                i -= 1
            arms[i, SCORE] = arms[arm, means]
            count += 1
    median = (arms[(count - 1) // 2, SCORE] + arms[count // 2, SCORE]) / 2
    for level in median, arms[count - 1, SCORE]:
        if level > best:
            return level - best
    return 1.0
