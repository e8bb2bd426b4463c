"""The textbook Gumbel rule: favour the arm whose best of N runs is expected to be lowest.

With a Gumbel fit, that is mean - scale × ln N. Arms are drawn in proportion to exp(score / T).
The score is how far that lies below the best cost, and T = exp(-cooling × progress). Real costs
are bounded below, which the fit ignores, so this rule tends to chase wide, bad arms.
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
    best = tally.overall[LOWEST]
    log_budget = math.log(tally.overall[BUDGET])
    unit = cost_spread(tally, best, MEAN)
    for arm in range(len(available)):
        row = tally.arms[arm]
        deviation = math.sqrt(row[SQUARES] / max(row[FITTED] - 1, 1.0))
        scale = SCALE_PER_DEVIATION * deviation
        expected_best = row[MEAN] - scale * log_budget
        row[SCORE] = (best - expected_best) / unit
    count_failures(tally)
    cooling = tally.settings[0]
    return boltzmann_draw(tally, available, math.exp(-cooling * progress))


ALLOCATORS = {
    "expected-best": Definition(
        "the lowest Gumbel expectation of the best of the budget",
        compiled(_choose),
        {"cooling": Parameter(10, 0, 500)},
    )
}
