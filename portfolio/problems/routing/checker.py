"""Checks and recounts a tour from the instance as read. It shares no code with the search."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InvalidSolution
from portfolio.problems.routing.data import RoutingData

#: Below this, a cost is rounded to 15 digits. Above it, that could hide whole differences.
SMALL_COST = 1e13
#: From here on, a float lacks some whole numbers.
_FLOAT_LIMIT = 2**53

Stops = NDArray[np.integer]


def tour_cost(instance: RoutingData, tour: Stops) -> int | float:
    """Return the length of a tour: exact for whole legs, and else rounded by ``as_cost``.

    Raise ``InvalidSolution`` if it breaks a rule.
    """
    return total_cost(_checked_legs(instance, tour))


def total_cost(legs: NDArray[np.float64]) -> int | float:
    """Return a sum of costs: exact if all are whole, and else rounded by ``as_cost``."""
    is_whole = (np.rint(legs) == legs).all()
    if np.abs(legs).max(initial=0.0) < SMALL_COST / (len(legs) + 1):
        return int(legs.sum()) if is_whole else as_cost(math.fsum(legs))
    length = exact_sum(legs)
    return int(length) if is_whole else as_cost(length)


def exact_length(instance: RoutingData, tour: Stops) -> Fraction:
    """Return the length of a valid tour, without any rounding."""
    return exact_sum(_checked_legs(instance, tour))


def as_cost(length: Fraction | float) -> int | float:
    """Round to 15 digits, so that 0.1 + 0.2 is 0.3. A huge length keeps at least its units."""
    if -SMALL_COST < length < SMALL_COST:
        return float(f"{float(length):.15g}")
    if -_FLOAT_LIMIT < length < _FLOAT_LIMIT:
        return float(length)
    return round(length)


def exact_sum(legs: NDArray[np.float64]) -> Fraction:
    """Return the sum of finite costs, without any rounding."""
    # A float is a whole number over a power of two, so the largest denominator serves all.
    ratios = [leg.as_integer_ratio() for leg in legs.tolist()]
    common = max((denominator for _, denominator in ratios), default=1)
    total = sum(numerator * (common // denominator) for numerator, denominator in ratios)
    return Fraction(total, common)


def _checked_legs(instance: RoutingData, tour: Stops) -> NDArray[np.float64]:
    """Check every rule, and return the cost of each leg that the tour travels."""
    _check_visits(instance, tour)
    if instance.open:
        _check_ends(instance, tour)
    if instance.open or instance.size == 1:
        origins = tour[:-1]
        ends = tour[1:]
    else:
        origins = tour
        ends = np.concatenate((tour[1:], tour[:1]))
    _check_fixed_edges(instance, origins, ends)
    legs = instance.legs(origins, ends)
    if np.isinf(legs).any():
        leg = int(legs.argmax())
        origin = instance.stops[origins[leg]]
        end = instance.stops[ends[leg]]
        raise InvalidSolution(f"the leg from {origin} to {end} is forbidden")
    return legs


def _check_visits(instance: RoutingData, tour: Stops) -> None:
    if len(tour) and not 0 <= tour.min() <= tour.max() < instance.size:
        raise InvalidSolution("the tour visits a stop that does not exist")
    visits = np.bincount(tour, minlength=instance.size)
    if visits.max() > 1:
        repeated = instance.stops[int(visits.argmax())]
        raise InvalidSolution(f"stop {repeated} is visited more than once")
    if len(tour) < instance.size:
        missing = instance.stops[int(visits.argmin())]
        raise InvalidSolution(f"stop {missing} is not visited")


def _check_ends(instance: RoutingData, path: Stops) -> None:
    names = instance.stops
    start = instance.start
    if start is not None and path[0] != start:
        raise InvalidSolution(f"the path must start at {names[start]}, not {names[path[0]]}")
    end = instance.end
    if end is not None and path[-1] != end:
        raise InvalidSolution(f"the path must end at {names[end]}, not {names[path[-1]]}")


def _check_fixed_edges(instance: RoutingData, origins: Stops, ends: Stops) -> None:
    if not len(instance.fixed_edges):
        return
    successor = np.full(instance.size, -1)
    successor[origins] = ends
    firsts, seconds = instance.fixed_edges.T
    is_used = successor[firsts] == seconds
    if not instance.directed:
        is_used |= successor[seconds] == firsts
    if not is_used.all():
        first, second = (instance.stops[stop] for stop in instance.fixed_edges[is_used.argmin()])
        raise InvalidSolution(f"the fixed edge {first} {second} is missing")
