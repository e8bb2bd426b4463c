"""A draw in proportion to exp(mean reward / temperature). Annealed, that is divided by ln t."""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import boltzmann_draw, is_warm, least_launched
from portfolio.allocators.tally import RUNS, SCORE, Tally, mean_reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    temperature = tally.settings[0]
    if tally.settings[1]:
        temperature /= math.log(tally.overall[RUNS] + 1 + 1e-7)
    for arm in range(len(available)):
        tally.arms[arm, SCORE] = mean_reward(tally, arm)
    return boltzmann_draw(tally, available, temperature)


_RULE, _PARAMETERS = compiled(_choose), {"temperature": Parameter(1, 1e-9, 1e9)}
ALLOCATORS = {
    "softmax": Definition("a Boltzmann draw on the means", _RULE, _PARAMETERS, [0]),
    "annealed-softmax": Definition("the same, with temperature / ln t", _RULE, _PARAMETERS, [1]),
}
