"""Finds stops that forbidden legs cut off, so that the user learns why there is no tour."""

import numpy as np

from portfolio.kernels.jit import Flags
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.tour.blocks import blocks_of


def dead_end(instance: RoutingData) -> str | None:
    """Return why no tour exists, if the way in which the stops are connected shows it."""
    if instance.costs is None or not instance.forbidden_legs:
        return None
    if np.isinf(instance.legs(*instance.fixed_edges.T)).any():
        return "a fixed edge is forbidden"
    is_allowed = np.isfinite(instance.costs)
    np.fill_diagonal(is_allowed, False)
    return (
        _stop_with_too_few_legs(instance, is_allowed)
        or _stop_out_of_reach(instance, is_allowed)
        or _fork_without_return(instance, is_allowed)
        or _bottleneck(instance, is_allowed | is_allowed.T)
    )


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
    """Every stop must be reached from the first, and lead to the last."""
    names = instance.stops
    first = instance.start or 0
    # Without a given start, a path may pass this stop at any point.
    may_come_later = instance.open and instance.start is None
    is_reached = _reached_from(first, is_allowed | is_allowed.T if may_come_later else is_allowed)
    if not is_reached.all():
        return f"{names[int(is_reached.argmin())]!r} cannot be reached from {names[first]!r}"
    last = instance.end if instance.open else first
    if last is not None:
        leads_on = _reached_from(last, is_allowed.T)
        if not leads_on.all():
            return f"{names[last]!r} cannot be reached from {names[int(leads_on.argmin())]!r}"
    return None


def _fork_without_return(instance: RoutingData, is_allowed: Flags) -> str | None:
    """Of any two stops on a one-way path, one must be reached from the other."""
    if not (instance.open and instance.directed):
        return None
    if _reached_from(0, is_allowed).all() and _reached_from(0, is_allowed.T).all():
        return None
    from scipy.sparse.csgraph import connected_components

    # Within a group, every stop is reached from every other. A path takes the groups one by one.
    num_groups, group_of = connected_components(is_allowed, connection="strong")
    leads_to = np.zeros((num_groups, num_groups), np.bool_)
    for stop, group in enumerate(group_of):
        leads_to[group, group_of[is_allowed[stop]]] = True
    np.fill_diagonal(leads_to, False)
    ways_in = leads_to.sum(axis=0)
    for _ in range(num_groups):
        next_groups = np.flatnonzero(ways_in == 0)
        if len(next_groups) > 1:
            stops = sorted(int(np.argmax(group_of == group)) for group in next_groups)
            one, other = (instance.stops[stop] for stop in stops[:2])
            return f"neither {one!r} nor {other!r} can be reached from the other"
        ways_in -= leads_to[next_groups[0]]
        ways_in[next_groups[0]] = -1
    return None


def _bottleneck(instance: RoutingData, is_joined: Flags) -> str | None:
    """A part of the network that hangs on a single stop must hold an end of a path."""
    if 2 * is_joined.sum(axis=1).min() >= instance.size:
        return None  # any two stops are joined, or share two neighbours
    names = instance.stops
    blocks = blocks_of(is_joined)
    is_cut_stop = np.bincount(np.concatenate(blocks)) > 1
    given_ends = [end for end in (instance.start, instance.end) if end is not None]
    pockets = []
    for block in blocks:
        gates = block[is_cut_stop[block]]
        inside = block[~is_cut_stop[block]]
        holds_an_end = instance.open and np.isin(given_ends, inside).any()
        if len(gates) == 1 and not holds_an_end:
            pockets.append(f"{names[inside.min()]!r} lies behind {names[gates[0]]!r}")
    free_ends = 2 - len(given_ends) if instance.open else 0
    if len(pockets) <= free_ends:
        return None
    if instance.open:
        listed = ", ".join(pockets[: free_ends + 1])
        return f"the path would have to start or end in too many dead ends ({listed})"
    for block in blocks:
        if len(block) == 2:
            one, other = (names[stop] for stop in sorted(block))
            return f"only the road between {one!r} and {other!r} joins two groups of stops"
    return f"{pockets[0]}, which a round trip would have to pass twice"


def _reached_from(stop: int, is_allowed: Flags) -> Flags:
    is_reached = np.arange(len(is_allowed)) == stop
    frontier = is_reached.copy()
    while frontier.any():
        frontier = is_allowed[frontier].any(axis=0) & ~is_reached
        is_reached |= frontier
    return is_reached
