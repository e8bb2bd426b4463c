import math

import numpy as np

from portfolio.allocators.base import Allocator, Parameter
from portfolio.allocators.tally import (
    FITTED,
    LAUNCHED,
    MEAN,
    SCALE_PER_DEVIATION,
    SCORE,
    SQUARES,
    TIES,
    TOLD,
    Tally,
    boltzmann_draw,
    cost_spread,
    is_warm,
    least_launched,
)
from portfolio.jit import Flags, kernel


class DoubleExponential(Allocator):
    """Favours the arm whose Gumbel fit is most likely to beat the best cost, ever more strictly.

    After Cicirello and Smith (2005). The scale is shrunk toward the spread between arms, so one
    result per arm is enough to start.
    """

    PARAMETERS = {"cooling": Parameter(10.0, 0.0, 500.0)}  # noqa: RUF012

    def _choose(self, available: Flags, progress: float) -> int:
        return _choose(self.tally, available, math.exp(-self.parameters["cooling"] * progress))


@kernel
def _choose(tally: Tally, available: Flags, temperature: float) -> int:
    if not is_warm(tally, available, 1):
        return least_launched(tally, available)
    spread = cost_spread(tally)
    for arm in range(len(available)):
        row = tally.arms[arm]
        count = row[FITTED]
        if count:
            # Runs under way count as launched, so that a burst does not all go to one arm.
            launched = count + row[LAUNCHED] - row[TOLD]
            variance = (row[SQUARES] * launched / count + spread * spread) / (launched + 2)
            scale = SCALE_PER_DEVIATION * math.sqrt(variance)
            log_chance = (tally.best[0] - row[MEAN]) / scale - np.euler_gamma
            # An arm that repeats itself cannot hog the budget.
            row[SCORE] = min(log_chance, -math.log(max(row[TIES], math.sqrt(count))))
    return boltzmann_draw(tally, available, temperature)
