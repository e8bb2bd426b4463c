"""Checks and recounts a tour from the instance as read. It shares no code with the search."""

import math

import numpy as np
from numpy.typing import NDArray

from portfolio.errors import InvalidSolution
from portfolio.problems.tour.instance import TourInstance


def tour_cost(instance: TourInstance, tour: NDArray[np.integer]) -> int | float:
    """Return the length of a valid tour: exact for whole legs, and to 15 digits otherwise."""
    _check_visits(instance, tour)
    origins, ends = tour, np.concatenate((tour[1:], tour[:1]))
    if instance.open or instance.size == 1:
        origins, ends = origins[:-1], ends[:-1]
    _check_fixed_edges(instance, origins, ends)
    legs = instance.legs(origins, ends)
    magnitude = np.abs(legs).sum()
    if magnitude == math.inf:
        leg = int(legs.argmax())
        a, b = instance.stops[origins[leg]], instance.stops[ends[leg]]
        raise InvalidSolution(f"the leg from {a} to {b} is forbidden")
    whole = legs.astype(np.int64)
    if (whole != legs).any():
        return float(f"{math.fsum(legs):.15g}")
    return int(whole.sum()) if magnitude < 2**62 else sum(whole.tolist())


def _check_visits(instance: TourInstance, tour: NDArray[np.integer]) -> None:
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
    instance: TourInstance, origins: NDArray[np.integer], ends: NDArray[np.integer]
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
