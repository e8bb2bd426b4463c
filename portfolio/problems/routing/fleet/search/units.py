"""Turns the user's costs, times and loads into whole numbers.

Decimals become whole exactly. Other numbers are rounded so that whatever is feasible in whole
numbers is feasible for the checker.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints

#: Floats count whole numbers exactly up to here, with some digits to spare.
_LARGEST_WHOLE = 2**46
#: No sum in a kernel gets larger.
_LARGEST_SUM = 2**58
_MOST_DECIMALS = 22
#: A decimal that went through a little arithmetic is off by less than this share.
_NOISE = 1e-15
#: A rounded limit is this share wider, so that three thirds fit a whole. The checker allows more.
_SLACK = 1e-10
#: Neither grows any further for numbers above this.
_LARGE = 1e6
#: So many numbers mostly settle whether all are whole.
_SAMPLE = 500


class Unit(NamedTuple):
    """How the user's numbers of one kind become whole."""

    scale: float  #: by which they are multiplied
    is_exact: bool  #: whether that makes them whole

    def nearest(self, values: Floats) -> Ints:
        """Convert finite costs."""
        return np.rint(values * self.scale).astype(np.int64)

    def amounts(self, values: Floats) -> Ints:
        """Convert finite amounts that count against a limit."""
        if self.is_exact:
            return self.nearest(values)
        return np.ceil(values * self.scale).astype(np.int64)

    def limits(self, values: Floats) -> Ints:
        """Convert finite limits."""
        if self.is_exact:
            return self.nearest(values)
        return np.floor((values + _SLACK * np.minimum(values, _LARGE)) * self.scale).astype(
            np.int64
        )


def largest_term(terms: int) -> int:
    """Return how large whole numbers may be if kernels add up so many."""
    return min(_LARGEST_WHOLE, _LARGEST_SUM // terms)


def find_unit(groups: Sequence[Floats], terms: int) -> Unit:
    """Return the least power of ten that makes all numbers whole, or else the finest unit.

    Args:
        groups: Arrays of finite numbers, none negative.
        terms: How many of them a sum may have.
    """
    largest = max(float(group.max(initial=0.0)) for group in groups)
    finest = largest_term(terms) / max(largest, 1e-280)
    for power in range(min(math.floor(math.log10(finest)), _MOST_DECIMALS) + 1):
        scale = 10.0**power
        samples = [group.ravel()[:_SAMPLE] for group in groups]
        if all(_is_whole(group, scale) for group in (*samples, *groups)):
            return Unit(scale, is_exact=True)
    return Unit(finest, is_exact=False)


def _is_whole(values: Floats, scale: float) -> bool:
    misses = np.abs(np.rint(values * scale) / scale - values)
    return not misses.any() or bool((misses <= _NOISE * np.minimum(values, _LARGE)).all())
