"""Turns a matrix of weights, of any size, into a table of whole lengths that tours can add up."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import HUGE, Floats, Ints, kernel
from portfolio.problems.routing.checker import exact_sum
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.tour.lowering import lower_even, lower_uneven
from portfolio.problems.routing.tour.magnitudes import largest_magnitude
from portfolio.problems.routing.tour.space import FIXED
from portfolio.problems.routing.tour.tolls import Tolls, take_tolls
from portfolio.problems.routing.tour.units import LONGEST_TOUR, Change, Units

#: Higher powers of ten are not exact as floats.
_MOST_DECIMALS = 22


class _Scale(NamedTuple):
    """A power of ten to multiply weights by. As a ``Change``, it has been applied."""

    factor: float
    is_exact: bool  #: whether it makes them whole

    def restore(self, bound: Fraction) -> Fraction:
        return bound / Fraction(self.factor)


def whole_lengths(instance: RoutingData, required: Ints) -> tuple[Ints, Units]:
    """Return the table, with a path's dummy stop and the ``required`` edges, and its units."""
    assert instance.costs is not None
    weights = np.pad(instance.costs, (0, 1 if instance.open else 0))
    size = len(weights)
    changes: list[Change] = []

    # Decimals become whole first, while they can still be told from rounding errors.
    scale = _find_scale(weights)
    is_whole = scale == _Scale(1.0, is_exact=True) or _is_whole(weights, 1.0)
    if scale.is_exact and scale.factor != 1:
        np.rint(weights * scale.factor, out=weights)
        changes.append(scale)

    # Every tour pays for the required edges. Only legs that it is free to choose take part below.
    changes.append(Tolls(exact_sum(weights[tuple(required.T)])))
    both_ways = np.concatenate((required, required[:, ::-1]))
    fixed_cells = tuple((required if instance.directed else both_ways).T)
    weights[fixed_cells] = np.inf
    np.fill_diagonal(weights, np.inf)
    num_free_legs = size - len(required)
    least = _least_cost(weights, num_free_legs, changes)

    shrinking = _shrink(weights, instance, scale.is_exact)
    if shrinking:
        scale = _find_scale(weights, most_decimals=0)
    elif scale.is_exact:
        scale = _Scale(1.0, is_exact=True)
    else:
        scale = _find_scale(weights)
    # Rounding adds up to half a unit to each leg, and shrinking up to one to a tour.
    error = 0.0 if scale.is_exact else size / 2 + (1 if shrinking else 0)

    np.fill_diagonal(weights, 0.0)
    weights[fixed_cells] = 0.0
    table, shift, penalty = _rounded(weights, scale.factor)
    table[fixed_cells] = FIXED
    # A directed tour also takes the fixed edge from each stop's entrance to its exit.
    num_fixed = len(required) + (size if instance.directed else 0)
    offset = shift * num_free_legs - FIXED * num_fixed
    return table, Units(scale.factor, offset, error, least, penalty, changes + shrinking, is_whole)


def _rounded(weights: Floats, factor: float) -> tuple[Ints, int, int | None]:
    """Return whole lengths from 0 up, what was subtracted for that, and a forbidden leg's length.

    That is longer than any tour without one, or None if there is none. ``weights`` is used up.
    """
    table = weights.view(np.int64)
    shift, highest, num_forbidden = _round_in_place(weights.ravel(), factor, table.ravel())
    if shift:
        table -= shift
    if not num_forbidden:
        return table, shift, None
    penalty = (highest - shift + 2) * 2 * len(table) + 1
    return np.minimum(table, penalty, out=table), shift, penalty


@kernel
def _round_in_place(weights: Floats, factor: float, lengths: Ints) -> tuple[int, int, int]:
    """Return the least and the highest length, counting 0, and how many are ``HUGE`` instead."""
    lowest = 0
    highest = 0
    num_forbidden = 0
    for i in range(len(weights)):
        if weights[i] == math.inf:
            lengths[i] = HUGE
            num_forbidden += 1
        else:
            lengths[i] = int(np.rint(weights[i] * factor))
            lowest = min(lowest, lengths[i])
            highest = max(highest, lengths[i])
    return lowest, highest, num_forbidden


def _shrink(weights: Floats, instance: RoutingData, is_exact: bool) -> list[Change]:
    """Take out, in place, whatever dwarfs the differences between tours.

    Lowering uneven weights can change which tour is best, so it is the last resort, for weights
    that no scale makes whole.
    """
    changes: list[Change | None] = [lower_even(weights), take_tolls(weights, instance)]
    if not is_exact and not _find_scale(weights).is_exact:
        changes.append(lower_even(weights) or lower_uneven(weights))
    return [change for change in changes if change is not None]


def _least_cost(weights: Floats, num_free_legs: int, changes: list[Change]) -> Fraction:
    """Return a plain bound, which rounding cannot weaken: each free leg leaves another stop."""
    cheapest = np.sort(weights.min(axis=1))[:num_free_legs]
    bound = exact_sum(cheapest[cheapest < np.inf])
    for change in reversed(changes):
        bound = change.restore(bound)
    return bound


def _find_scale(weights: Floats, most_decimals: int = _MOST_DECIMALS) -> _Scale:
    """Return the least power of ten that makes the weights whole, or else the most that fits."""
    largest = max(largest_magnitude(weights), 1e-280)
    highest_power = math.floor(math.log10(LONGEST_TOUR / (4 * len(weights)) / largest))
    for power in range(min(highest_power, most_decimals) + 1):
        if _is_whole(weights, 10.0**power):
            return _Scale(10.0**power, is_exact=True)
    return _Scale(10.0**highest_power, is_exact=False)


def _is_whole(weights: Floats, factor: float) -> bool:
    # The first rows mostly settle it.
    return not any(_count_fractions(rows.ravel(), factor) for rows in (weights[:2], weights))


@kernel
def _count_fractions(weights: Floats, factor: float) -> int:
    """Count the weights that the factor does not make whole."""
    count = 0
    for i in range(len(weights)):
        count += np.rint(weights[i] * factor) / factor != weights[i]
    return count
