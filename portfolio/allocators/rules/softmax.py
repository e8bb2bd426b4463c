"""Softmax: an arm is drawn with a chance in proportion to exp(mean reward / temperature).

Annealed, the temperature is divided by ln(t + 1).
"""

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import boltzmann_draw, is_warm, least_launched
from portfolio.allocators.rules.annealing import annealed
from portfolio.allocators.tally import SCORE, Tally, mean_reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper

#: The settings.
_TEMPERATURE, _SCHEDULE = range(2)
#: The schedules.
_FIXED, _ANNEALED = range(2)


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available):
        return least_launched(tally, available)
    temperature = tally.settings[_TEMPERATURE]
    if tally.settings[_SCHEDULE] == _ANNEALED:
        temperature = annealed(tally, temperature)
    for arm in range(len(available)):
        tally.arms[arm, SCORE] = mean_reward(tally, arm)
    return boltzmann_draw(tally, available, temperature)


_RULE = compiled(_choose)
_PARAMETERS = {"temperature": Parameter(1, 1e-9, 1e9)}
ALLOCATORS = {
    "softmax": Definition("a Boltzmann draw on the means", _RULE, _PARAMETERS, constants=[_FIXED]),
    "annealed-softmax": Definition(
        "the same, with temperature / ln t", _RULE, _PARAMETERS, constants=[_ANNEALED]
    ),
}
