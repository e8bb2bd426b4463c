"""The generalised extreme value distribution of rewards, fitted by maximum likelihood."""

import math

from portfolio.kernels.jit import Floats, helper


@helper
def refit(costs: Floats, count: int, fit: Floats) -> None:
    """Improve ``fit`` (location, scale and shape of -cost) by a compass search."""
    best, step = _log_likelihood(costs, count, fit), 0.25
    for _ in range(40):
        before = best
        for i in range(3):
            for sign in 1.0, -1.0:
                old = fit[i]
                fit[i] += sign * step * (fit[1] if i < 2 else 1.0)
                value = _log_likelihood(costs, count, fit)
                if value > best + 1e-9:
                    best = value
                    break
                fit[i] = old
        step /= 1 if best > before else 2
        if step < 0.01:
            return


@helper
def _log_likelihood(costs: Floats, count: int, fit: Floats) -> float:
    # Below a shape of -1 the likelihood has no maximum.
    if not -1 < fit[2] < 1:
        return -math.inf
    total = -count * math.log(fit[1])
    for i in range(count):
        reduced = _reduced(costs[i], fit)
        if abs(reduced) == math.inf:
            return -math.inf
        total -= (1 + fit[2]) * reduced + math.exp(-reduced)
    return total


@helper
def _reduced(cost: float, fit: Floats) -> float:
    """Return the standard Gumbel value of the same rank."""
    z, shape = (-cost - fit[0]) / fit[1], fit[2]
    if abs(shape) < 1e-9:
        return z
    return math.log1p(shape * z) / shape if shape * z > -1 else math.copysign(math.inf, z)


@helper
def chance_below(cost: float, fit: Floats) -> float:
    return -math.expm1(-math.exp(-_reduced(cost, fit)))
