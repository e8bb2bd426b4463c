"""UCB1 (Auer, Cesa-Bianchi and Fischer, 2002).

It runs the arm with the highest upper confidence bound, mean reward + sqrt(c ln t / n).
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import is_warm, least_launched, top_scorer
from portfolio.allocators.tally import LAUNCHED, RUNS, SCORE, Tally, mean_reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    c = tally.settings[0]
    log_runs = math.log(tally.overall[RUNS])
    for arm in range(len(available)):
        bonus = math.sqrt(c * log_runs / tally.arms[arm, LAUNCHED])
        tally.arms[arm, SCORE] = mean_reward(tally, arm) + bonus
    return top_scorer(tally, available)


ALLOCATORS = {
    "ucb1": Definition(
        "the highest upper bound on the mean", compiled(_choose), {"c": Parameter(2, 0, 1e6)}
    )
}
