"""Finds a stop that forbidden legs cut off, so that the user learns why there is no tour."""

import numpy as np

from portfolio.problems.routing.data import RoutingData


def dead_end(instance: RoutingData) -> str | None:
    """Return why no tour exists, if a single stop shows it."""
    if np.isinf(instance.legs(*instance.fixed_edges.T)).any():
        return "a fixed edge is forbidden"
    if instance.costs is None or not instance.forbidden_legs:
        return None
    names, allowed = instance.stops, np.isfinite(instance.costs)
    np.fill_diagonal(allowed, False)
    loose = np.arange(instance.size)
    may_start, may_end = (
        instance.open & ((loose == stop) | (stop is None))
        for stop in (instance.start, instance.end)
    )
    into, out = allowed.sum(axis=0), allowed.sum(axis=1)
    faults = {
        "no leg leads to {}": (into == 0) & ~(may_start & (out > 0)),
        "no leg leaves {}": (out == 0) & ~may_end,
        "only one leg meets {}": ((allowed | allowed.T).sum(axis=0) < min(2, instance.size - 1))
        & ~(may_start | may_end),
    }
    for message, wrong in faults.items():
        if wrong.any():
            return message.format(repr(names[wrong.argmax()]))
    first = instance.start or 0
    if instance.open:
        ways = [(allowed if instance.start is not None else allowed | allowed.T, 1)]
    else:
        ways = [(allowed, 1), (allowed.T, -1)]
    for legs, side in ways:
        reached = frontier = loose == first
        while frontier.any():
            frontier = legs[frontier].any(axis=0) & ~reached
            reached = reached | frontier
        if not reached.all():
            origin, end = (names[first], names[reached.argmin()])[::side]
            return f"{end!r} cannot be reached from {origin!r}"
    return None
