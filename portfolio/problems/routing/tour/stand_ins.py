"""Forbids the legs whose weight stands in for "no road", once a tour shows that none is needed.

The search then sees just what it would see had the user written ``inf``.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.routing.checker import exact_length, exact_sum
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.tour.construct import greedy
from portfolio.problems.routing.tour.dead_ends import dead_end
from portfolio.problems.routing.tour.local_search import LIN_KERNIGHAN, improve
from portfolio.problems.routing.tour.magnitudes import least_from, octaves
from portfolio.problems.routing.tour.search import quick_search

#: In octaves: a gap that sets weights apart, and a range that is too wide even without a gap.
_WIDE_GAP = 4
_WIDE_RANGE = 24
#: The lengths of the attempts at a tour, in standard runs. The first is a plain descent.
_EFFORTS = (0, 1, 4)


def without_stand_ins(instance: RoutingData, halt: Ints) -> tuple[RoutingData, Ints | None]:
    """Return an instance with the same optimum and, if it has fewer legs, one of its tours."""
    costs = instance.costs
    if costs is None:
        return instance, None
    num_legs = instance.size - 1 if instance.open else instance.size
    # All legs of a tour but one cost at least this much, since each leaves another stop.
    other_legs = np.sort(_cheapest_exits(costs))[: num_legs - 1]
    for stand_in in _suspects(costs, needed=float(other_legs[-1])):
        if halt[0]:
            break
        narrowed = replace(instance, costs=np.where(costs < stand_in, costs, np.inf))
        if dead_end(narrowed):
            continue
        bound_with_stand_in = Fraction(stand_in) + exact_sum(other_legs)
        for tour in _quick_tours(narrowed, halt):
            if exact_length(narrowed, tour) <= bound_with_stand_in:
                return narrowed, tour
    return instance, None


def _cheapest_exits(costs: Floats) -> Floats:
    """Return the least cost in each row, but for the diagonal."""
    size = len(costs)
    stops = np.arange(size)
    # Each row falls into the part before the diagonal, the diagonal, and the part after it.
    diagonal = stops * (size + 1)
    starts = np.column_stack((stops * size, diagonal, diagonal + 1)).ravel()
    least = np.full(3 * size, np.inf)
    least[1:-1] = np.minimum.reduceat(costs.ravel(), starts[1:-1])
    return np.minimum(least[::3], least[2::3])


def _suspects(weights: Floats, needed: float) -> Iterator[float]:
    """Yield, rising, the weights above ``needed`` at which the stand-ins may begin."""
    range_start = None
    for previous, octave in pairwise(octaves(weights).tolist()):
        if 2.0 ** (octave - 1) <= needed:
            continue
        if range_start is None:
            range_start = previous
        if octave - previous >= _WIDE_GAP or octave - range_start >= _WIDE_RANGE:
            range_start = octave
            yield least_from(weights, octave)


def _quick_tours(instance: RoutingData, halt: Ints) -> Iterator[Ints]:
    """Yield ever better tours. The seeds are fixed, so that a resumed solve has the same plan."""
    search = quick_search(instance, halt)
    order = greedy(search.model, search.candidates, np.random.default_rng(0))
    for seed, effort in enumerate(_EFFORTS):
        order, _ = improve(search, order, LIN_KERNIGHAN, search.work(effort), seed, halt)
        tour = search.output(order).solution
        if tour is not None:
            yield tour
