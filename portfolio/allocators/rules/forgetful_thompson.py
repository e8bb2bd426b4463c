"""Thompson sampling that forgets, for arms that drift.

Discounted (Raj and Kalyani, 2017) fades every arm's past at each result. Dynamic (Gupta, Granmo
and Agrawala, 2011) fades only the arm that was run, prior included, once its weight reaches a cap.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import beta, is_warm, least_launched, top_scorer
from portfolio.allocators.tally import OWN, SCORE, Tally, reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, Floats, helper, inline

#: The weight of an arm's results, of the feasible ones, their weighted sum, and the prior lost.
_WEIGHT, _FEASIBLE, _SUM, _FADED = range(OWN, OWN + 4)


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    for arm in range(len(available)):
        row = tally.arms[arm]
        won = (
            row[_FEASIBLE] * reward(tally, row[_SUM] / row[_FEASIBLE])
            if row[_FEASIBLE] > 1e-99
            else 0.0
        )
        prior = max(tally.settings[1] - row[_FADED], 1e-3)
        row[SCORE] = beta(tally.rng, prior + max(won, 0.0), prior + max(row[_WEIGHT] - won, 0.0))
    return top_scorer(tally, available)


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    row, is_dynamic = tally.arms[arm], tally.settings[1] == 2
    if not is_dynamic:
        for each in range(len(tally.arms)):
            _fade(tally.arms[each], tally.settings[0])
    cap, prior = tally.settings[0], 2 - row[_FADED]
    was_full = row[_WEIGHT] + 2 * prior >= cap - 1e-9
    row[_WEIGHT] += 1
    if cost < math.inf:
        row[_FEASIBLE] += 1
        row[_SUM] += cost
    if is_dynamic and was_full:
        _fade(row, cap / (cap + 1))
        row[_FADED] += prior / (cap + 1)


@inline
def _fade(row: Floats, factor: float) -> None:
    for column in range(_WEIGHT, _SUM + 1):
        row[column] *= factor


_RULE = compiled(_choose, _learn)
ALLOCATORS = {
    "discounted-thompson": Definition(
        "Thompson sampling on a fading past", _RULE, {"discount": Parameter(0.95, 0, 1)}, [1]
    ),
    "dynamic-thompson": Definition(
        "Thompson sampling with a cap on each arm's evidence",
        _RULE,
        {"cap": Parameter(50, 4, 1e12)},
        [2],
    ),
}
