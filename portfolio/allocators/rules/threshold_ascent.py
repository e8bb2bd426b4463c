"""Threshold Ascent (Streeter and Smith, 2006).

With S of the s best results being an arm's, and alpha = ln(2 N K / delta), it runs the arm with the
highest (S + alpha + sqrt(2 S alpha + alpha²)) / n: an upper bound on its share of top results.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import is_warm, least_launched, top_scorer
from portfolio.allocators.tally import BUDGET, LAUNCHED, OWN, SCORE, Tally
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper

#: The settings.
_S, _DELTA = range(2)
#: A column of the tally: how many of the top results are the arm's.
_TOP_COUNT = OWN
#: The scratch holds the number of top results, and then each one's cost and arm, best first.
_KEPT, _FIRST_COST, _FIRST_ARM = range(3)


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    alpha = math.log(2 * tally.overall[BUDGET] * len(available) / tally.settings[_DELTA])
    for arm in range(len(available)):
        row = tally.arms[arm]
        bound = row[_TOP_COUNT] + alpha + math.sqrt(2 * alpha * row[_TOP_COUNT] + alpha * alpha)
        row[SCORE] = bound / row[LAUNCHED]
    return top_scorer(tally, available)


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    """Put a result among the top ones, if it is good enough."""
    if cost == math.inf:
        return
    costs = tally.scratch[_FIRST_COST::2]
    owners = tally.scratch[_FIRST_ARM::2]
    place = int(tally.scratch[_KEPT])
    if place == tally.settings[_S]:
        # There is no room, so the worst must make way.
        place -= 1
        if cost >= costs[place]:
            return
        tally.arms[int(owners[place]), _TOP_COUNT] -= 1
    else:
        tally.scratch[_KEPT] += 1
    while place > 0 and costs[place - 1] > cost:
        costs[place] = costs[place - 1]
        owners[place] = owners[place - 1]
        place -= 1
    costs[place] = cost
    owners[place] = arm
    tally.arms[arm, _TOP_COUNT] += 1


ALLOCATORS = {
    "threshold-ascent": Definition(
        "the highest upper bound on the share of the s best results",
        compiled(_choose, _learn),
        {"s": Parameter(100, 1, 1e6, whole=True), "delta": Parameter(0.1, 1e-12, 1)},
        scratch=lambda arms, parameters: 2 * int(parameters["s"]) + 1,
    )
}
