"""Lowers huge weights that tours may need, so that the others are not rounded to nothing.

Each stays dearer than any tour without one. A bound on the lowered weights shows how many a tour
must use, so it can be raised again by what they have lost.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.routing.tour.magnitudes import largest_magnitude, least_from, octaves

#: A lowered weight is at least so many times what the small weights of a tour can add up to.
_MARGIN = 4
#: Huge weights that differ get this many times the largest small one, so that they stay apart.
_ROOM_FOR_DIFFERENCES = 2**16
#: In octaves: wider gaps between huge weights shrink to this.
_WIDEST_GAP = 7
#: No lowered weight is higher, so that sums of them stay finite.
_HIGHEST = 2.0**1000


@dataclass(frozen=True)
class Lowering:
    """A huge weight counts as a multiple of ``before``, at least 1, plus a small rest."""

    before: Fraction  #: the least huge weight
    after: Fraction  #: what takes the place of ``before``
    small_total: Fraction  #: the most that a tour's small weights and rests add up to
    is_even: bool  #: whether every multiple is 1

    def restore(self, bound: Fraction) -> Fraction:
        """Turn a lower bound on tours after the lowering into one on tours before it."""
        multiples = (bound - self.small_total) / self.after
        if multiples <= 0:
            return bound
        needed = math.ceil(multiples) if self.is_even else max(multiples, Fraction(1))
        return bound + needed * (self.before - self.after)


def lower_even(weights: Floats) -> Lowering | None:
    """Lower the highest weights in place if they are huge and nearly equal. Tours keep rank."""
    size = len(weights)
    largest = largest_magnitude(weights)
    # The first rows mostly show that there is no gap below the highest weights.
    if 4 * _MARGIN * size * largest_magnitude(weights[:2], below=largest / 2) > largest:
        return None
    highest = float(weights.max(where=weights < np.inf, initial=0.0))
    if highest == 0:
        return None
    before = float(weights.min(where=weights > highest / 2, initial=np.inf))
    small = max(largest_magnitude(weights, below=before), highest - before)
    if not 0 < 4 * _MARGIN * size * small < before:
        return None
    after = _power_of_two_above(_MARGIN * size * small)
    is_huge = weights >= before
    weights[is_huge] = weights[is_huge] - before + after
    return Lowering(Fraction(before), Fraction(after), size * Fraction(small), is_even=True)


def lower_uneven(weights: Floats) -> Lowering | None:
    """Lower all weights above the first wide gap in place. They keep their order."""
    size = len(weights)
    present = octaves(weights)
    room = max(_MARGIN * size, _ROOM_FOR_DIFFERENCES)
    first_huge = _octave_above_gap(weights, present, room)
    if first_huge is None:
        return None
    before = least_from(weights, first_huge)
    small = largest_magnitude(weights, below=before)
    after = _power_of_two_above(room * small)

    is_huge = (weights >= before) & (weights < np.inf)
    huge = weights[is_huge]
    rests = np.minimum(huge - before, small)
    # A weight drops by as many octaves as the gaps below it are too wide.
    huge_octaves = present[present >= first_huge]
    gaps = np.diff(huge_octaves, prepend=first_huge)
    drop_of_octave = np.maximum(gaps - _WIDEST_GAP, 0).cumsum()
    _, exponents = np.frexp(huge)
    drops = drop_of_octave[np.searchsorted(huge_octaves, exponents)]
    # Rounding must not raise a weight, or the bound would no longer hold.
    multiples = np.ldexp(huge - rests, -drops) / before * (1 - 2.0**-50)
    weights[is_huge] = after * np.clip(multiples, 1, _HIGHEST / max(after, 1)) + rests
    return Lowering(Fraction(before), Fraction(after), size * Fraction(small), is_even=False)


def _octave_above_gap(weights: Floats, present: Ints, room: int) -> int | None:
    """Return the first octave that is far more than ``room`` times all weights below it.

    Those must be enough for a tour.
    """
    for previous, octave in pairwise(present.tolist()):
        if octave - previous <= math.log2(room):
            continue
        least = least_from(weights, octave)
        is_far_above = 2 * room * largest_magnitude(weights, below=least) < least
        if is_far_above and np.count_nonzero(weights < least) >= len(weights):
            return int(octave)
    return None


def _power_of_two_above(value: float) -> float:
    _, exponent = math.frexp(value)
    return math.ldexp(1.0, exponent)
