"""Crosses two lists of activities so that the child follows the links that both do."""

import numpy as np

from portfolio.kernels.jit import Ints
from portfolio.problems.search.crossover import order_crossover

#: A share of the list in this range comes from the second parent.
_CROSSED_SHARE = (0.3, 0.6)
#: That stretch may hang over either end by this share, so ends are crossed as often as the middle.
_OVERHANG = 0.4


def cross_lists(first: Ints, second: Ints, rng: np.random.Generator) -> tuple[Ints, slice]:
    """Begin as one list does, go on in the order of another, and end as the first.

    Return the child, and the stretch of it that comes from the second list.
    """
    length = int(len(first) * rng.uniform(*_CROSSED_SHARE))
    start = rng.uniform(-_OVERHANG * length, len(first) - (1 - _OVERHANG) * length)
    cut = max(int(start), 0)
    child = order_crossover(first, second, 0, cut)
    return order_crossover(child, first, 0, cut + length), slice(cut, cut + length)
