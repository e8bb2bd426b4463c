"""Checks and recounts a tour from the instance as read. It shares no code with the search."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InvalidSolution
from portfolio.problems.routing.data import RoutingData

#: From here on, 15 digits would hide whole differences between tours.
_ALL_DIGITS = 1e13


def tour_cost(instance: RoutingData, tour: NDArray[np.integer]) -> int | float:
    """Return the length of a valid tour: exact for whole legs, and else rounded by ``as_cost``."""
    legs = _checked_legs(instance, tour)
    is_whole = (np.rint(legs) == legs).all()
    if np.abs(legs).max(initial=0.0) < _ALL_DIGITS / instance.size:
        return int(legs.sum()) if is_whole else as_cost(math.fsum(legs))
    length = _exact_sum(legs)
    return int(length) if is_whole else as_cost(length)


def exact_length(instance: RoutingData, tour: NDArray[np.integer]) -> Fraction:
    """Return the length of a valid tour, without any rounding."""
    return _exact_sum(_checked_legs(instance, tour))


def as_cost(length: Fraction | float) -> int | float:
    """Round to 15 digits, so that 0.1 + 0.2 is 0.3. A huge length keeps at least its units."""
    if -_ALL_DIGITS < length < _ALL_DIGITS:
        return float(f"{float(length):.15g}")
    return float(length) if -(2**53) < length < 2**53 else round(length)


def _exact_sum(legs: NDArray[np.float64]) -> Fraction:
    # A float is a whole number over a power of two, so the largest denominator serves all.
    ratios = [leg.as_integer_ratio() for leg in legs.tolist()]
    common = max((below for _, below in ratios), default=1)
    return Fraction(sum(above * (common // below) for above, below in ratios), common)


def _checked_legs(instance: RoutingData, tour: NDArray[np.integer]) -> NDArray[np.float64]:
    _check_visits(instance, tour)
    origins, ends = tour, np.concatenate((tour[1:], tour[:1]))
    if instance.open or instance.size == 1:
        origins, ends = origins[:-1], ends[:-1]
    _check_fixed_edges(instance, origins, ends)
    legs = instance.legs(origins, ends)
    if np.isinf(legs).any():
        leg = int(legs.argmax())
        a, b = instance.stops[origins[leg]], instance.stops[ends[leg]]
        raise InvalidSolution(f"the leg from {a} to {b} is forbidden")
    return legs


def _check_visits(instance: RoutingData, tour: NDArray[np.integer]) -> None:
    if len(tour) and not 0 <= tour.min() <= tour.max() < instance.size:
        raise InvalidSolution("the tour visits a stop that does not exist")
    visits = np.bincount(tour, minlength=instance.size)
    if visits.max() > 1:
        raise InvalidSolution(
            f"stop {instance.stops[int(visits.argmax())]} is visited more than once"
        )
    if len(tour) < instance.size:
        raise InvalidSolution(f"stop {instance.stops[int(visits.argmin())]} is not visited")
    for verb, wanted, found in ("start", instance.start, tour[0]), ("end", instance.end, tour[-1]):
        if instance.open and wanted is not None and wanted != found:
            raise InvalidSolution(
                f"the path must {verb} at {instance.stops[wanted]}, not {instance.stops[found]}"
            )


def _check_fixed_edges(
    instance: RoutingData, origins: NDArray[np.integer], ends: NDArray[np.integer]
) -> None:
    if not len(instance.fixed_edges):
        return
    following = np.full(instance.size, -1)
    following[origins] = ends
    a, b = instance.fixed_edges.T
    kept = (following[a] == b) | ((following[b] == a) & (not instance.directed))
    if not kept.all():
        a, b = instance.fixed_edges[kept.argmin()]
        raise InvalidSolution(f"the fixed edge {instance.stops[a]} {instance.stops[b]} is missing")
