"""EXP3: exponential weights on rewards divided by the chance of their draw, mixed with uniform.

A late result is divided by the chance of its arm's latest draw.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import is_warm, least_launched
from portfolio.allocators.tally import BUDGET, OWN, SCORE, Tally, reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper, uniform

#: Over an arm's feasible runs, the sums of 1 / chance and of cost / chance; its latest chance.
_WEIGHT, _SUM, _CHANCE = range(OWN, OWN + 3)


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    arms, count, top, total = tally.arms, 0, 0.0, 0.0
    for arm in range(len(arms)):
        count += available[arm]
    horizon = (math.e - 1) * tally.overall[BUDGET]
    mix = tally.settings[0] or min(1.0, math.sqrt(count * math.log(count) / horizon))
    for arm in range(len(arms)):
        weight = arms[arm, _WEIGHT]
        arms[arm, SCORE] = (
            mix / count * weight * reward(tally, arms[arm, _SUM] / weight) if weight else 0.0
        )
        top = max(top, arms[arm, SCORE]) if available[arm] else top
    for arm in range(len(arms)):
        arms[arm, SCORE] = math.exp(arms[arm, SCORE] - top) if available[arm] else 0.0
        total += arms[arm, SCORE]
    drawn, pick, chance = uniform(tally.rng), 0, 1.0
    for arm in range(len(arms)):
        if available[arm] and drawn > 0:
            pick, chance = arm, (1 - mix) * arms[arm, SCORE] / total + mix / count
            drawn -= chance
    arms[pick, _CHANCE] = chance
    return pick


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    row = tally.arms[arm]
    if cost < math.inf:
        chance = row[_CHANCE] or 1 / len(tally.arms)
        row[_WEIGHT] += 1 / chance
        row[_SUM] += cost / chance


ALLOCATORS = {
    "exp3": Definition(
        "exponential weights; a mix of 0 is set from the budget",
        compiled(_choose, _learn),
        {"mix": Parameter(0, 0, 1)},
    )
}
