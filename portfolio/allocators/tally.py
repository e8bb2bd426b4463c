"""What is known of each arm, as arrays that compiled allocators read and update."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.jit import Flags, Floats, Rng, helper, inline, kernel, new_rng, uniform

#: Columns of ``Tally.arms``. FEASIBLE counts the runs that gave a cost. The next five describe
#: the costs in the fit: how many, their mean, squared deviations, best, and ties for that best.
LAUNCHED, TOLD, FEASIBLE, FITTED, MEAN, SQUARES, BEST, TIES, WORK, DRIFTS, SCORE = range(11)
#: An arm that drifts is fitted to this many of its latest costs.
MEMORY = 20
#: The Gumbel scale per standard deviation.
SCALE_PER_DEVIATION = math.sqrt(6) / math.pi


class Tally(NamedTuple):
    arms: Floats  # (arms, 11)
    recent: Floats  # (arms, MEMORY)
    best: Floats  # one cell: the best cost of all
    rng: Rng


def new_tally(arms: int, seed: int = 0, drifting: Sequence[int] = ()) -> Tally:
    table = np.zeros((arms, SCORE + 1))
    table[:, BEST] = math.inf
    table[list(drifting), DRIFTS] = 1
    return Tally(table, np.zeros((arms, MEMORY)), np.full(1, math.inf), new_rng(seed % 2**64))


def gumbel_fit(tally: Tally, arm: int) -> tuple[float, float] | None:
    """Fit P(cost <= c) = 1 - exp(-exp((c - location) / scale)) by moments."""
    count, mean, squares = tally.arms[arm, FITTED : SQUARES + 1].tolist()
    if count < 2:
        return None
    scale = SCALE_PER_DEVIATION * math.sqrt(squares / (count - 1))
    return mean + np.euler_gamma * scale, scale


@kernel
def record(tally: Tally, arm: int, cost: float, work: float) -> None:
    """Add a finished run. An infinite cost is a failed run."""
    row = tally.arms[arm]
    row[TOLD] += 1
    row[LAUNCHED] = max(row[LAUNCHED], row[TOLD])
    row[WORK] += work
    if cost == math.inf:
        return
    tally.best[0] = min(tally.best[0], cost)
    tally.recent[arm, int(row[FEASIBLE]) % MEMORY] = cost
    row[FEASIBLE] += 1
    if row[DRIFTS]:
        row[FITTED], row[MEAN], row[SQUARES], row[BEST] = 0.0, 0.0, 0.0, math.inf
        for i in range(min(int(row[FEASIBLE]), MEMORY)):
            _fit(row, tally.recent[arm, i])
    else:
        _fit(row, cost)


@inline
def _fit(row: Floats, cost: float) -> None:
    row[FITTED] += 1
    step = cost - row[MEAN]
    row[MEAN] += step / row[FITTED]
    row[SQUARES] += step * (cost - row[MEAN])
    row[TIES] = 1.0 if cost < row[BEST] else row[TIES] + (cost == row[BEST])
    row[BEST] = min(row[BEST], cost)


@helper
def least_launched(tally: Tally, available: Flags) -> int:
    pick = -1
    for arm in range(len(available)):
        if available[arm] and (pick < 0 or tally.arms[arm, LAUNCHED] < tally.arms[pick, LAUNCHED]):
            pick = arm
    return pick


@helper
def is_warm(tally: Tally, available: Flags, results: int) -> bool:
    """Tell whether every available arm has so many results, and some arm a cost."""
    for arm in range(len(available)):
        if available[arm] and tally.arms[arm, TOLD] < results:
            return False
    return tally.best[0] < math.inf


@helper
def cost_spread(tally: Tally) -> float:
    """Return the unit of cost: how far the median arm's mean lies above the best cost."""
    arms, lower, upper, highest, count = tally.arms, 0.0, 0.0, -math.inf, 0
    for arm in range(len(arms)):
        count += arms[arm, FITTED] > 0
    for arm in range(len(arms)):
        if arms[arm, FITTED]:
            mean, rank = arms[arm, MEAN], 0
            for other in range(len(arms)):
                before = arms[other, MEAN] < mean or (arms[other, MEAN] == mean and other < arm)
                rank += before and arms[other, FITTED] > 0
            lower = mean if rank == (count - 1) // 2 else lower
            upper = mean if rank == count // 2 else upper
            highest = max(highest, mean)
    for level in (lower + upper) / 2, highest:
        if level > tally.best[0]:
            return level - tally.best[0]
    return 1.0


@helper
def boltzmann_draw(tally: Tally, available: Flags, temperature: float) -> int:
    """Draw an arm with a chance in proportion to exp(SCORE / temperature). Overwrites SCORE.

    An arm's score gains the log of its share of feasible runs. One that has had none is scored
    as the worst of the others, so that it is still tried now and then.
    """
    arms, worst, top, total = tally.arms, math.inf, -math.inf, 0.0
    for arm in range(len(arms)):
        if arms[arm, FITTED]:
            worst = min(worst, arms[arm, SCORE])
    for arm in range(len(arms)):
        if available[arm]:
            if not arms[arm, FITTED]:
                arms[arm, SCORE] = worst
            if arms[arm, FEASIBLE] < arms[arm, TOLD]:
                arms[arm, SCORE] += math.log((arms[arm, FEASIBLE] + 0.5) / (arms[arm, TOLD] + 0.5))
            top = max(top, arms[arm, SCORE])
    for arm in range(len(arms)):
        if available[arm]:
            total += math.exp((arms[arm, SCORE] - top) / temperature)
            arms[arm, SCORE] = total
    drawn = uniform(tally.rng) * total
    for arm in range(len(arms)):
        if available[arm] and drawn <= arms[arm, SCORE]:
            return arm
    return least_launched(tally, available)
