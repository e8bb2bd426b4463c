"""Finds the gaps between weights of very different sizes, without sorting them.

Octave k holds the weights that are at least 2**(k-1) and below 2**k.
"""

import numpy as np

from portfolio.kernels.jit import Floats, Ints

#: These cover every positive float.
_LOWEST_EXPONENT = -1074
_EXPONENTS = 2100
#: A matrix is read in blocks of so many weights, which saves copying all of it.
_BLOCK = 2**16


def octaves(weights: Floats) -> Ints:
    """Return, rising, the octaves that hold a finite weight."""
    is_present = np.zeros(_EXPONENTS, np.bool_)
    for block in np.array_split(weights.ravel(), 1 + weights.size // _BLOCK):
        _, exponents = np.frexp(block[(block > 0) & (block < np.inf)])
        is_present[exponents - _LOWEST_EXPONENT] = True
    return np.flatnonzero(is_present) + _LOWEST_EXPONENT


def least_from(weights: Floats, octave: int) -> float:
    """Return the least weight in this octave or a higher one."""
    return float(weights.min(where=weights >= 2.0 ** (int(octave) - 1), initial=np.inf))


def largest_magnitude(weights: Floats, below: float = np.inf) -> float:
    """Return the largest absolute value among the weights below a limit."""
    highest = weights.max(where=weights < below, initial=0.0)
    return max(float(highest), -float(weights.min(initial=0.0)))
