"""Thompson sampling that forgets, for arms that drift.

Both rules run the arm with the highest draw from Beta(prior + successes, prior + failures), where a
reward r adds r to the successes and 1 - r to the failures.

Discounted (Raj and Kalyani, 2017) has a prior of 1. At each result it multiplies every arm's counts
by the discount. Dynamic (Gupta, Granmo and Agrawala, 2011) has a prior of 2. Once an arm's two
parameters add up to the cap, each of its runs multiplies them by cap / (cap + 1), prior included.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import beta, is_warm, least_launched, top_scorer
from portfolio.allocators.tally import OWN, SCORE, Tally, reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, Floats, helper, inline

#: The settings. The first is the discount, or the cap.
_FORGETTING, _PRIOR = range(2)
#: The priors, which also tell the two rules apart.
_DISCOUNTED_PRIOR = 1
_DYNAMIC_PRIOR = 2
#: Columns of the tally: the faded count of an arm's results and of the feasible ones, the faded sum
#: of their costs, and how much of the prior has faded.
_RESULTS, _FEASIBLE, _COSTS, _PRIOR_LOST = range(OWN, OWN + 4)


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    for arm in range(len(available)):
        row = tally.arms[arm]
        successes = 0.0
        if row[_FEASIBLE] > 1e-99:
            successes = row[_FEASIBLE] * reward(tally, row[_COSTS] / row[_FEASIBLE])
        failures = row[_RESULTS] - successes
        # Fading and rounding must not take a parameter down to 0.
        prior = max(tally.settings[_PRIOR] - row[_PRIOR_LOST], 1e-3)
        row[SCORE] = beta(tally.rng, prior + max(successes, 0.0), prior + max(failures, 0.0))
    return top_scorer(tally, available)


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    row = tally.arms[arm]
    if tally.settings[_PRIOR] == _DISCOUNTED_PRIOR:
        discount = tally.settings[_FORGETTING]
        for each in range(len(tally.arms)):
            _fade(tally.arms[each], discount)
        _add_result(row, cost)
    else:
        cap = tally.settings[_FORGETTING]
        prior = _DYNAMIC_PRIOR - row[_PRIOR_LOST]
        was_full = row[_RESULTS] + 2 * prior >= cap - 1e-9
        _add_result(row, cost)
        if was_full:
            _fade(row, cap / (cap + 1))
            row[_PRIOR_LOST] += prior / (cap + 1)


@inline
def _add_result(row: Floats, cost: float) -> None:
    row[_RESULTS] += 1
    if cost < math.inf:
        row[_FEASIBLE] += 1
        row[_COSTS] += cost


@inline
def _fade(row: Floats, factor: float) -> None:
    row[_RESULTS] *= factor
    row[_FEASIBLE] *= factor
    row[_COSTS] *= factor


_RULE = compiled(_choose, _learn)
ALLOCATORS = {
    "discounted-thompson": Definition(
        "Thompson sampling on a fading past",
        _RULE,
        {"discount": Parameter(0.95, 0, 1)},
        constants=[_DISCOUNTED_PRIOR],
    ),
    "dynamic-thompson": Definition(
        "Thompson sampling with a cap on each arm's evidence",
        _RULE,
        {"cap": Parameter(50, 4, 1e12)},
        constants=[_DYNAMIC_PRIOR],
    ),
}
