"""Finds the gaps between weights of very different sizes, without sorting them."""

import numpy as np

from portfolio.kernels.jit import Floats, Ints

_LOWEST_EXPONENT, _EXPONENTS = -1074, 2100
_BLOCK = 2**16


def octaves(weights: Floats) -> Ints:
    """Return, rising, each k for which a finite weight is at least 2**(k-1) and below 2**k."""
    is_present = np.zeros(_EXPONENTS, np.bool_)
    for block in np.array_split(weights.ravel(), 1 + weights.size // _BLOCK):
        exponents = np.frexp(block[(block > 0) & (block < np.inf)])[1]
        is_present[exponents - _LOWEST_EXPONENT] = True
    return np.flatnonzero(is_present) + _LOWEST_EXPONENT


def least_from(weights: Floats, octave: int) -> float:
    """Return the least weight in this octave or a higher one."""
    return float(weights.min(where=weights >= 2.0 ** (int(octave) - 1), initial=np.inf))


def largest_size(weights: Floats, below: float = np.inf) -> float:
    """Return the largest absolute value among the weights below a limit."""
    highest = weights.max(where=weights < below, initial=0.0)
    return max(float(highest), -float(weights.min(initial=0.0)))
