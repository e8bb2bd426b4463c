"""EXP3 (Auer, Cesa-Bianchi, Freund and Schapire, 2002).

An arm is drawn with chance p = (1 - mix) w / Σw + mix / K, and a reward r adds mix r / (K p) to its
ln w. By default mix = min(1, sqrt(K ln K / ((e - 1) N))). A result that comes late is divided by
the chance of its arm's latest draw.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import is_warm, least_launched
from portfolio.allocators.tally import BUDGET, OWN, SCORE, Tally, reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper, inline, uniform

#: Columns of the tally: over an arm's feasible runs, the sums of 1 / p and of cost / p; and the p
#: of its latest draw. Costs are kept since each new best or worst cost changes all rewards.
_INVERSE_CHANCES, _WEIGHTED_COSTS, _CHANCE = range(OWN, OWN + 3)


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    arms = tally.arms
    count = 0
    for arm in range(len(arms)):
        count += available[arm]
    mix = tally.settings[0]
    if mix == 0:
        horizon = (math.e - 1) * tally.overall[BUDGET]
        mix = min(1.0, math.sqrt(count * math.log(count) / horizon))
    total_weight = _score_by_weight(tally, available, mix / count)

    left_to_pass = uniform(tally.rng)
    chosen = 0
    chance = 1.0
    for arm in range(len(arms)):
        if available[arm] and left_to_pass > 0:
            chosen = arm
            chance = (1 - mix) * arms[arm, SCORE] / total_weight + mix / count
            left_to_pass -= chance
    arms[chosen, _CHANCE] = chance
    return chosen


@inline
def _score_by_weight(tally: Tally, available: Flags, learning_rate: float) -> float:
    """Set each available arm's SCORE to its w, as a share of the largest, and return their sum."""
    arms = tally.arms
    highest_log = 0.0
    for arm in range(len(arms)):
        runs = arms[arm, _INVERSE_CHANCES]
        log_weight = 0.0
        if runs > 0:
            log_weight = learning_rate * runs * reward(tally, arms[arm, _WEIGHTED_COSTS] / runs)
        arms[arm, SCORE] = log_weight
        if available[arm]:
            highest_log = max(highest_log, log_weight)
    total = 0.0
    for arm in range(len(arms)):
        if available[arm]:
            arms[arm, SCORE] = math.exp(arms[arm, SCORE] - highest_log)
            total += arms[arm, SCORE]
    return total


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    row = tally.arms[arm]
    if cost < math.inf:
        # An arm's first runs are taken in turn, not drawn.
        chance = row[_CHANCE] or 1 / len(tally.arms)
        row[_INVERSE_CHANCES] += 1 / chance
        row[_WEIGHTED_COSTS] += cost / chance


ALLOCATORS = {
    "exp3": Definition(
        "exponential weights; a mix of 0 is set from the budget",
        compiled(_choose, _learn),
        {"mix": Parameter(0, 0, 1)},
    )
}
