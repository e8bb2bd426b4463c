"""Finds the gaps between weights of very different sizes, without sorting them.

Octave k holds the weights that are at least 2**(k-1) and below 2**k.
"""

import math

import numpy as np

from portfolio.kernels.jit import Flags, Floats, Ints, kernel

#: These cover every positive float.
_LOWEST_EXPONENT = -1074
_EXPONENTS = 2100
#: Read as an integer, a float has its sign, then its octave plus a bias, then so many digits.
#: Without the sign, those integers are in the order of the floats, and far quicker to compare.
_DIGIT_BITS = 52
_BIAS = 1022
_WITHOUT_SIGN = 2**63 - 1
#: The octave of a float below this one cannot be read from its bits.
_LEAST_NORMAL = 2.0**-_BIAS


def octaves(weights: Floats) -> Ints:
    """Return, rising, the octaves that hold a finite weight."""
    is_present = np.zeros(_EXPONENTS, np.bool_)
    flat = weights.ravel()
    _mark_octaves(flat, flat.view(np.int64), is_present)
    return np.flatnonzero(is_present) + _LOWEST_EXPONENT


@kernel
def _mark_octaves(weights: Floats, bits: Ints, is_present: Flags) -> None:
    for i in range(len(weights)):
        if _LEAST_NORMAL <= weights[i] < math.inf:
            is_present[(bits[i] >> _DIGIT_BITS) - _BIAS - _LOWEST_EXPONENT] = True
        elif 0 < weights[i] < _LEAST_NORMAL:
            is_present[math.frexp(weights[i])[1] - _LOWEST_EXPONENT] = True


def least_from(weights: Floats, octave: int) -> float:
    """Return the least weight in this octave or a higher one."""
    return float(weights.min(where=weights >= 2.0 ** (int(octave) - 1), initial=np.inf))


def largest_magnitude(weights: Floats, below: float = np.inf) -> float:
    """Return the largest absolute value among the weights below a limit."""
    flat = weights.ravel()
    return float(np.int64(_largest_bits(flat, flat.view(np.int64), below)).view(np.float64))


@kernel
def _largest_bits(weights: Floats, bits: Ints, below: float) -> int:
    largest = 0
    for i in range(len(weights)):
        largest = max(largest, bits[i] & (_WITHOUT_SIGN if weights[i] < below else 0))
    return largest
