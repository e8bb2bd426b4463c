"""Demands and capacities as whole numbers of parts, so that three thirds make one."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.ticks import MAX_TOTAL, Indices, Refuse

#: A number with so many decimals may be a spreadsheet's way to write a simple fraction.
_LONG_DECIMALS = 8
_MAX_DENOMINATOR = 100
#: A part is no finer than this digit of the capacity. Spreadsheets leave noise in later ones.
_DIGITS = 12
_MIN_DECIMALS = 4
_MAX_DECIMALS = 18


def in_parts(amounts: NDArray[np.float64], refuse: Refuse) -> tuple[Indices, int]:
    """Return one resource's demands and, last, its capacity in parts, and the parts per unit.

    They are exact where they have a common denominator. Otherwise demands are rounded down and
    the capacity up, so that whatever fits still does, and no proof rests on rounding.
    """
    finest = _finest_parts(amounts)
    values, places = np.unique(amounts, return_inverse=True)
    exact = _exactly(values, finest)
    if exact is None:
        per_unit = finest
        # The margin is for the error of the product: 0.29 * 100 is just below 29.
        scaled = np.floor(amounts * per_unit * (1 + 1e-15))
        scaled[-1] = np.ceil(amounts[-1] * per_unit * (1 - 1e-15))
    else:
        numerators, per_unit = exact
        scaled = numerators[places]
    refuse(scaled.cumsum() >= MAX_TOTAL, "with {}, the demands pass 15 digits")
    return scaled.astype(np.int64), per_unit


def _finest_parts(amounts: NDArray[np.float64]) -> int:
    """Return the most parts per unit that the digits allow."""
    size = amounts[-1] or amounts.max() or 1.0
    decimals = min(_DIGITS - math.ceil(math.log10(size)), _MAX_DECIMALS)
    while decimals > _MIN_DECIMALS and amounts.sum() * 10**decimals >= MAX_TOTAL:
        decimals -= 1
    return int(10 ** max(decimals, _MIN_DECIMALS))


def _exactly(values: NDArray[np.float64], most: int) -> tuple[NDArray[np.float64], int] | None:
    """Return numerators over the least common denominator, or None if that is above ``most``."""
    for decimals in range(_MIN_DECIMALS + 1):
        # Nearly all files have such short numbers, and need no fraction per value.
        if (values.round(decimals) == values).all():
            return np.rint(values * 10**decimals), 10**decimals
    fractions = []
    common = 1
    for value in values.tolist():
        fractions.append(_meant(value))
        common = math.lcm(common, fractions[-1].denominator)
        if common > most:
            return None
    return np.array([float(fraction * common) for fraction in fractions]), common


def _meant(value: float) -> Fraction:
    """Return 2/3 for 0.666666667 or 0.6666666666666666, and else the number as it is written."""
    written = Decimal(f"{value:.15g}")
    decimals = -int(written.as_tuple().exponent)
    exact = Fraction(written)
    if decimals < _LONG_DECIMALS:
        return exact
    simple = exact.limit_denominator(_MAX_DENOMINATOR)
    # Rounding moves a number by half of its last digit, and rounding twice by a little more.
    return simple if abs(simple - exact) * 10**decimals <= 0.6 else exact
