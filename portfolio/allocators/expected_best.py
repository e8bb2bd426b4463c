import math

from portfolio.allocators.base import Allocator, Parameter
from portfolio.allocators.tally import (
    FITTED,
    MEAN,
    SCALE_PER_DEVIATION,
    SCORE,
    SQUARES,
    Tally,
    boltzmann_draw,
    cost_spread,
    is_warm,
    least_launched,
)
from portfolio.jit import Flags, kernel


class ExpectedBest(Allocator):
    """The textbook form: favours the lowest expected best of the budget, mean - scale * ln N.

    Real costs are bounded below, so this index tends to chase wide, bad arms.
    """

    PARAMETERS = {"cooling": Parameter(10.0, 0.0, 500.0)}  # noqa: RUF012

    def _choose(self, available: Flags, progress: float) -> int:
        temperature = math.exp(-self.parameters["cooling"] * progress)
        return _choose(self.tally, available, temperature, math.log(self.budget))


@kernel
def _choose(tally: Tally, available: Flags, temperature: float, log_budget: float) -> int:
    if not is_warm(tally, available, 2):
        return least_launched(tally, available)
    spread = cost_spread(tally)
    for arm in range(len(available)):
        row = tally.arms[arm]
        scale = SCALE_PER_DEVIATION * math.sqrt(row[SQUARES] / max(row[FITTED] - 1, 1.0))
        row[SCORE] = (tally.best[0] - (row[MEAN] - scale * log_budget)) / spread
    return boltzmann_draw(tally, available, temperature)
