"""Finds a stop that forbidden legs cut off, so that the user learns why there is no tour."""

import numpy as np

from portfolio.kernels.jit import Flags
from portfolio.problems.routing.data import RoutingData


def dead_end(instance: RoutingData) -> str | None:
    """Return why no tour exists, if a single stop or fixed edge shows it."""
    if instance.costs is None or not instance.forbidden_legs:
        return None
    if np.isinf(instance.legs(*instance.fixed_edges.T)).any():
        return "a fixed edge is forbidden"
    is_allowed = np.isfinite(instance.costs)
    np.fill_diagonal(is_allowed, False)
    return _stop_with_too_few_legs(instance, is_allowed) or _stop_out_of_reach(instance, is_allowed)


def _stop_with_too_few_legs(instance: RoutingData, is_allowed: Flags) -> str | None:
    """Every stop needs a leg in and another leg out, unless a path starts or ends there."""
    may_start = _may_be_an_end(instance, instance.start)
    may_end = _may_be_an_end(instance, instance.end)
    has_leg_in = is_allowed.any(axis=0)
    has_leg_out = is_allowed.any(axis=1)
    num_neighbours = (is_allowed | is_allowed.T).sum(axis=0)
    has_few_neighbours = num_neighbours < min(2, instance.size - 1)
    causes = {
        "no leg leads to": ~has_leg_in & ~(may_start & has_leg_out),
        "no leg leaves": ~has_leg_out & ~may_end,
        "only one leg meets": has_few_neighbours & ~(may_start | may_end),
    }
    for cause, is_cut_off in causes.items():
        if is_cut_off.any():
            return f"{cause} {instance.stops[is_cut_off.argmax()]!r}"
    return None


def _may_be_an_end(instance: RoutingData, given: int | None) -> Flags:
    """Mark the stops that can be at one end of a path, for which the user may have given one."""
    if instance.open and given is not None:
        return np.arange(instance.size) == given
    return np.full(instance.size, instance.open)


def _stop_out_of_reach(instance: RoutingData, is_allowed: Flags) -> str | None:
    """Every stop must be reached from the first, and on a round trip lead back to it."""
    names = instance.stops
    first = instance.start or 0
    if instance.open and instance.start is None:
        is_allowed = is_allowed | is_allowed.T  # the path may pass this stop at any point
    is_reached = _reached_from(first, is_allowed)
    if not is_reached.all():
        return f"{names[int(is_reached.argmin())]!r} cannot be reached from {names[first]!r}"
    if not instance.open:
        leads_back = _reached_from(first, is_allowed.T)
        if not leads_back.all():
            return f"{names[first]!r} cannot be reached from {names[int(leads_back.argmin())]!r}"
    return None


def _reached_from(stop: int, is_allowed: Flags) -> Flags:
    is_reached = np.arange(len(is_allowed)) == stop
    frontier = is_reached.copy()
    while frontier.any():
        frontier = is_allowed[frontier].any(axis=0) & ~is_reached
        is_reached |= frontier
    return is_reached
