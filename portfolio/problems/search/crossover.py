"""Crosses two orders of the same items."""

import numpy as np

from portfolio.kernels.jit import Ints


def order_crossover(first: Ints, second: Ints, start: int, stop: int) -> Ints:
    """Keep ``first[start:stop]`` in its place, and put the other items in the order of ``second``.

    This is linear order crossover. With a ``start`` of 0, an item that comes before another in
    both parents does so in the child too.
    """
    kept = first[start:stop]
    others = second[~np.isin(second, kept)]
    return np.insert(others, start, kept)
