"""Thompson sampling on Beta posteriors. A reward r counts as a success with chance r."""

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import beta, is_warm, least_launched, top_scorer
from portfolio.allocators.tally import OWN, RESCALED, SCORE, TOLD, Tally, reward
from portfolio.kernels.jit import Flags, helper, uniform

_SUCCESSES = OWN


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    for arm in range(len(available)):
        row = tally.arms[arm]
        row[SCORE] = beta(tally.rng, 1 + row[_SUCCESSES], 1 + row[TOLD] - row[_SUCCESSES])
    return top_scorer(tally, available)


@helper
def _learn(tally: Tally, arm: int, cost: float) -> None:
    arms = tally.arms
    tally.history[0, arm, int(arms[arm, TOLD]) - 1] = cost
    arms[arm, _SUCCESSES] += uniform(tally.rng) < reward(tally, cost)
    if tally.overall[RESCALED]:
        for each in range(len(arms)):
            arms[each, _SUCCESSES] = 0
            for i in range(int(arms[each, TOLD])):
                chance = reward(tally, tally.history[0, each, i])
                arms[each, _SUCCESSES] += uniform(tally.rng) < chance


ALLOCATORS = {
    "thompson": Definition(
        "the best draw from each mean's posterior", compiled(_choose, _learn), layers=1
    )
}
