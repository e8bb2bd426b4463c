"""How the annealed rules cool (White, Bandit Algorithms for Website Optimization)."""

import math

from portfolio.allocators.tally import RUNS, Tally
from portfolio.kernels.jit import inline


@inline
def annealed(tally: Tally, value: float) -> float:
    """Return a parameter divided by ln(t + 1), which a small term keeps above 0."""
    return value / math.log(tally.overall[RUNS] + 1 + 1e-7)
