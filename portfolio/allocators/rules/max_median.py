"""MaxMedian (Bhatt, Li and Samorodnitsky, 2021).

With chance 1 / (t + 1) it runs a random arm. Otherwise, with m results for the least tried arm, it
runs the arm whose ceil(n / m)-th best cost is lowest. That stands for a typical best of m runs.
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
    arms = tally.arms
    fewest = math.inf
    for arm in range(len(arms)):
        if available[arm]:
            fewest = min(fewest, arms[arm, TOLD])
    for arm in range(len(arms)):
        if available[arm]:
            rank = math.ceil(arms[arm, TOLD] / fewest)
            arms[arm, SCORE] = -tally.history[0, arm, rank - 1]
    return top_scorer(tally, available)


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    """Keep the arm's costs in the history, best first."""
    earlier = int(tally.arms[arm, TOLD]) - 1
    insert_sorted(tally.history[0, arm], earlier, cost)


ALLOCATORS = {
    "max-median": Definition("the best median of maxima", compiled(_choose, _learn), layers=1)
}
