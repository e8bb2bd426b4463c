"""The generalised extreme value distribution of rewards, fitted by maximum likelihood.

A reward here is -cost. With z = (x - location) / scale, its distribution function is
exp(-(1 + shape z) ** (-1 / shape)). A shape of 0 gives the Gumbel distribution.
"""

import math

from portfolio.kernels.jit import Floats, helper

#: The cells of a fit.
LOCATION, SCALE, SHAPE = range(3)
#: The search's steps are in scales, but for those of the shape.
_FIRST_STEP = 0.25
_SMALLEST_STEP = 0.01
_MOST_ROUNDS = 40


@helper
def refit(costs: Floats, count: int, fit: Floats) -> None:
    """Improve ``fit`` to the first ``count`` costs, in place, by a compass search."""
    best = _log_likelihood(costs, count, fit)
    step = _FIRST_STEP
    for _ in range(_MOST_ROUNDS):
        has_improved = False
        for cell in range(len(fit)):
            unit = 1.0 if cell == SHAPE else fit[SCALE]
            before = fit[cell]
            for sign in 1.0, -1.0:
                fit[cell] = before + sign * step * unit
                likelihood = _log_likelihood(costs, count, fit)
                if likelihood > best + 1e-9:
                    best = likelihood
                    has_improved = True
                    break
                fit[cell] = before
        if not has_improved:
            step /= 2
        if step < _SMALLEST_STEP:
            return


@helper
def chance_below(cost: float, fit: Floats) -> float:
    """Return the chance that a run costs less than this."""
    return -math.expm1(-math.exp(-_reduced(cost, fit)))


@helper
def _log_likelihood(costs: Floats, count: int, fit: Floats) -> float:
    # Below a shape of -1 the likelihood has no maximum, and from 1 on there is no mean.
    if not -1 < fit[SHAPE] < 1:
        return -math.inf
    total = -count * math.log(fit[SCALE])
    for i in range(count):
        reduced = _reduced(costs[i], fit)
        if abs(reduced) == math.inf:
            return -math.inf
        total -= (1 + fit[SHAPE]) * reduced + math.exp(-reduced)
    return total


@helper
def _reduced(cost: float, fit: Floats) -> float:
    """Return the standard Gumbel value of the same rank: infinite where the fit allows no cost."""
    z = (-cost - fit[LOCATION]) / fit[SCALE]
    shape = fit[SHAPE]
    if abs(shape) < 1e-9:
        return z
    if shape * z > -1:
        return math.log1p(shape * z) / shape
    return math.copysign(math.inf, z)
