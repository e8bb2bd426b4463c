"""The best mean, but with chance epsilon a random arm. Annealed, epsilon is divided by ln t."""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import any_arm, is_warm, least_launched, top_scorer
from portfolio.allocators.tally import RUNS, SCORE, Tally, mean_reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper, uniform


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    epsilon = tally.settings[0]
    if tally.settings[1]:
        epsilon /= math.log(tally.overall[RUNS] + 1 + 1e-7)
    if uniform(tally.rng) < epsilon:
        return any_arm(tally, available)
    for arm in range(len(available)):
        tally.arms[arm, SCORE] = mean_reward(tally, arm)
    return top_scorer(tally, available)


_RULE = compiled(_choose)
ALLOCATORS = {
    "epsilon-greedy": Definition(
        "the best mean, and sometimes a random arm", _RULE, {"epsilon": Parameter(0.1, 0, 1)}, [0]
    ),
    "annealed-epsilon-greedy": Definition(
        "the same, with epsilon / ln t", _RULE, {"epsilon": Parameter(1, 0, 100)}, [1]
    ),
    "ab-test": Definition("a random arm", _RULE, {}, [1, 0]),
}
