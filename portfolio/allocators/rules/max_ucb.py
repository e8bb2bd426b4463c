"""MaxUCB (Balef, Vernade and Eggensperger, 2025).

It runs the arm with the highest best reward + (alpha ln t / n)², with rewards from 0.01 to 0.99.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import is_warm, least_launched, top_scorer
from portfolio.allocators.tally import BEST, LAUNCHED, RUNS, SCORE, Tally, reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    alpha = tally.settings[0]
    log_runs = math.log(tally.overall[RUNS])
    for arm in range(len(available)):
        row = tally.arms[arm]
        best_reward = 0.01 + 0.98 * reward(tally, row[BEST])
        bonus = (alpha * log_runs / row[LAUNCHED]) ** 2
        row[SCORE] = best_reward + bonus
    return top_scorer(tally, available)


ALLOCATORS = {
    "max-ucb": Definition(
        "the highest upper bound on the best result",
        compiled(_choose),
        {"alpha": Parameter(0.5, 0, 1e6)},
    )
}
