"""Turns a matrix of weights, of any size, into a table of whole lengths that tours can add up."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.tour.lowering import lower_even, lower_uneven
from portfolio.problems.routing.tour.magnitudes import largest_size
from portfolio.problems.routing.tour.space import FIXED
from portfolio.problems.routing.tour.tolls import Tolls, take_tolls
from portfolio.problems.routing.tour.units import LONGEST_TOUR, Change, Units


@dataclass(frozen=True)
class _Scaling:
    factor: float

    def restore(self, bound: Fraction) -> Fraction:
        return bound / Fraction(self.factor)


def whole_lengths(instance: RoutingData, required: Ints) -> tuple[Ints, Units]:
    """Return the table, with a path's dummy stop and the ``required`` edges, and its units."""
    assert instance.costs is not None
    weights = np.pad(instance.costs, (0, int(instance.open)))
    size = len(weights)
    changes: list[Change] = []
    is_whole = _is_whole(weights, 1.0)
    # Decimals become whole first, while they can still be told from rounding errors.
    scale, is_exact = _scale(weights)
    if is_exact and scale != 1:
        np.rint(weights * scale, out=weights)
        changes.append(_Scaling(scale))
    # Only legs that a tour is free to choose take part from here on.
    changes.append(Tolls(sum(map(Fraction, weights[tuple(required.T)].tolist()), Fraction())))
    fixed = required if instance.directed else np.concatenate((required, required[:, ::-1]))
    weights[tuple(fixed.T)] = np.inf
    np.fill_diagonal(weights, np.inf)
    least = _least_cost(weights, len(required), changes)

    shrinking = _shrink(weights, instance, is_exact)
    scale, error = 1.0, 0.0
    if shrinking or not is_exact:
        scale, is_exact = _scale(weights, finest=bool(shrinking))
        error = 0.0 if is_exact else size / 2 + bool(shrinking)

    np.fill_diagonal(weights, 0.0)
    weights[tuple(fixed.T)] = 0.0
    forbidden = np.isinf(weights)
    weights[forbidden] = 0.0
    table = np.rint(weights * scale, out=weights).astype(np.int64)
    shift = int(table.min())
    table -= shift
    penalty = (int(table.max()) + 2) * 2 * size + 1 if forbidden.any() else None
    if penalty:
        table[forbidden] = penalty
    table[tuple(fixed.T)] = FIXED
    # A directed tour also takes the fixed edge from each stop's entrance to its exit.
    fixed_count = len(required) + (size if instance.directed else 0)
    offset = shift * (size - len(required)) - FIXED * fixed_count
    return table, Units(scale, offset, error, least, penalty, changes + shrinking, is_whole)


def _shrink(weights: Floats, instance: RoutingData, fits: bool) -> list[Change]:
    """Take out, in place, whatever dwarfs the differences between tours."""
    changes: list[Change | None] = [lower_even(weights), take_tolls(weights, instance)]
    if not fits and not _scale(weights)[1]:
        changes.append(lower_even(weights) or lower_uneven(weights))
    return [change for change in changes if change]


def _least_cost(weights: Floats, fixed_count: int, changes: list[Change]) -> Fraction:
    """Return a plain bound, which rounding cannot weaken: each free leg leaves another stop."""
    cheapest = np.sort(weights.min(axis=1))[: len(weights) - fixed_count]
    bound = sum(map(Fraction, cheapest[cheapest < np.inf].tolist()), Fraction())
    for change in reversed(changes):
        bound = change.restore(bound)
    return bound


def _scale(weights: Floats, finest: bool = False) -> tuple[float, bool]:
    """Return the least power of ten that makes the weights whole, or else the most that fits.

    With ``finest``, fractions are not taken for decimals, and always get the most that fits.
    """
    largest = max(largest_size(weights), 1e-280)
    most = math.floor(math.log10(LONGEST_TOUR / (4 * len(weights)) / largest))
    for power in range(min(most, 0 if finest else 22) + 1):
        if _is_whole(weights, 10.0**power):
            return 10.0**power, True
    return 10.0**most, False


def _is_whole(weights: Floats, scale: float) -> bool:
    # The first rows mostly settle it.
    return all((np.rint(rows * scale) / scale == rows).all() for rows in (weights[:2], weights))
