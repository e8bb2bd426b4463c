"""The textbook form: favour the lowest expected best of the budget, mean - scale * ln N.

Real costs are bounded below, so this index tends to chase wide, bad arms.
"""

import math

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import boltzmann_draw, count_failures, is_warm, least_launched
from portfolio.allocators.tally import (
    BUDGET,
    FITTED,
    LOWEST,
    MEAN,
    SCORE,
    SQUARES,
    Tally,
    cost_spread,
)
from portfolio.core.moments import SCALE_PER_DEVIATION
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if not is_warm(tally, available, 2):
        return least_launched(tally, available)
    best, log_budget = tally.overall[LOWEST], math.log(tally.overall[BUDGET])
    spread = cost_spread(tally, best, MEAN)
    for arm in range(len(available)):
        row = tally.arms[arm]
        scale = SCALE_PER_DEVIATION * math.sqrt(row[SQUARES] / max(row[FITTED] - 1, 1.0))
        row[SCORE] = (best - (row[MEAN] - scale * log_budget)) / spread
    count_failures(tally)
    return boltzmann_draw(tally, available, math.exp(-tally.settings[0] * progress))


ALLOCATORS = {
    "expected-best": Definition(
        "the lowest Gumbel expectation of the best of the budget",
        compiled(_choose),
        {"cooling": Parameter(10, 0, 500)},
    )
}
