"""Epsilon-greedy: with chance epsilon a random arm, and otherwise the best mean reward.

Annealed, epsilon is divided by ln(t + 1). The A/B test has an epsilon of 1.
"""

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import any_arm, is_warm, least_launched, top_scorer
from portfolio.allocators.rules.annealing import annealed
from portfolio.allocators.tally import SCORE, Tally, mean_reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper, uniform

#: The settings.
_EPSILON, _SCHEDULE = range(2)
#: The schedules.
_FIXED, _ANNEALED = range(2)


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    epsilon = tally.settings[_EPSILON]
    if tally.settings[_SCHEDULE] == _ANNEALED:
        epsilon = annealed(tally, epsilon)
    if uniform(tally.rng) < epsilon:
        return any_arm(tally, available)
    for arm in range(len(available)):
        tally.arms[arm, SCORE] = mean_reward(tally, arm)
    return top_scorer(tally, available)


_RULE = compiled(_choose)
ALLOCATORS = {
    "epsilon-greedy": Definition(
        "the best mean, and sometimes a random arm",
        _RULE,
        {"epsilon": Parameter(0.1, 0, 1)},
        constants=[_FIXED],
    ),
    "annealed-epsilon-greedy": Definition(
        "the same, with epsilon / ln t",
        _RULE,
        {"epsilon": Parameter(1, 0, 100)},
        constants=[_ANNEALED],
    ),
    "ab-test": Definition("a random arm", _RULE, constants=[1, _FIXED]),
}
