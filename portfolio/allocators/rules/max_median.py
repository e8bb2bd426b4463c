"""MaxMedian (Bhatt, Li and Samorodnitsky, 2021).

With m results for the least tried arm, one with n is judged by its ceil(n / m)-th best.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import (
    any_arm,
    insert_sorted,
    is_warm,
    least_launched,
    top_scorer,
)
from portfolio.allocators.tally import RUNS, SCORE, TOLD, Tally
from portfolio.kernels.jit import Flags, helper, uniform


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    if uniform(tally.rng) * (tally.overall[RUNS] + 1) < 1:
        return any_arm(tally, available)
    arms, fewest = tally.arms, math.inf
    for arm in range(len(arms)):
        fewest = min(fewest, arms[arm, TOLD]) if available[arm] else fewest
    for arm in range(len(arms)):
        if available[arm]:
            arms[arm, SCORE] = -tally.history[0, arm, math.ceil(arms[arm, TOLD] / fewest) - 1]
    return top_scorer(tally, available)


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    insert_sorted(tally.history[0, arm], int(tally.arms[arm, TOLD]) - 1, cost)


ALLOCATORS = {
    "max-median": Definition("the best median of maxima", compiled(_choose, _learn), layers=1)
}
