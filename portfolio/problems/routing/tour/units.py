"""How the whole lengths that the search works with relate to the user's costs."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from portfolio.problems.routing.checker import as_cost

#: No tour without forbidden legs is longer, so that one full of them still fits 63 bits.
LONGEST_TOUR = 2**48


class Change(Protocol):
    """Something that was done to the weights before they were rounded."""

    def restore(self, bound: Fraction) -> Fraction:
        """Turn a lower bound on tours after the change into one on tours before it."""


@dataclass(frozen=True, eq=False)
class Units:
    """The way back from model lengths to costs, for bounds. Tours are simply recounted."""

    scale: float = 1.0  #: by which the changed weights were multiplied before rounding
    offset: int = 0  #: added to a model length, gives the scaled cost
    error: float = 0.0  #: the most that rounding can have added to a scaled cost
    least: int | Fraction | None = None  #: no cost is lower
    penalty: int | None = None  #: the length of a forbidden leg
    changes: Sequence[Change] = ()  #: in the order in which they were made
    is_whole: bool = True  #: whether every cost is a whole number

    def cost_bound(self, length: int) -> int | float:
        """Return a cost that no tour of at least this model length undercuts."""
        bound = (length + self.offset - Fraction(self.error)) / Fraction(self.scale)
        for change in reversed(self.changes):
            bound = change.restore(bound)
        if self.least is not None:
            bound = max(bound, Fraction(self.least))
        return math.ceil(bound) if self.is_whole else as_cost(bound)

    def length_limit(self, cost: float) -> int:
        """Return the most that a tour of this cost, or a lower one, can measure in the model."""
        lengths = range(-LONGEST_TOUR, 4 * LONGEST_TOUR)
        return lengths.start + bisect_right(lengths, cost, key=self.cost_bound) - 1
