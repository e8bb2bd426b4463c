"""Thompson sampling: run the arm with the highest draw from Beta(1 + successes, 1 + failures).

A reward r counts as a success with chance r.
"""

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import beta, is_warm, least_launched, top_scorer
from portfolio.allocators.tally import OWN, RESCALED, SCORE, TOLD, Tally, reward
from portfolio.kernels.jit import Flags, helper, inline, uniform

#: A column of the tally.
_SUCCESSES = OWN


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    for arm in range(len(available)):
        row = tally.arms[arm]
        failures = row[TOLD] - row[_SUCCESSES]
        row[SCORE] = beta(tally.rng, 1 + row[_SUCCESSES], 1 + failures)
    return top_scorer(tally, available)


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    arms = tally.arms
    costs = tally.history[0]
    costs[arm, int(arms[arm, TOLD]) - 1] = cost
    arms[arm, _SUCCESSES] += _draw_success(tally, cost)
    if tally.overall[RESCALED]:
        # A new best or worst cost has changed every reward.
        for each in range(len(arms)):
            arms[each, _SUCCESSES] = 0
            for run in range(int(arms[each, TOLD])):
                arms[each, _SUCCESSES] += _draw_success(tally, costs[each, run])


@inline
def _draw_success(tally: Tally, cost: float) -> bool:
    return uniform(tally.rng) < reward(tally, cost)


ALLOCATORS = {
    "thompson": Definition(
        "the best draw from each mean's posterior", compiled(_choose, _learn), layers=1
    )
}
