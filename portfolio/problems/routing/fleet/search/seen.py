"""The routes that searches have passed, each set of customers once for each kind of vehicle."""

from collections.abc import Sequence

import numpy as np

from portfolio.kernels.jit import Ints, inline, ints, kernel
from portfolio.problems.routing.fleet.search.route_sets import RouteSet, joined

#: The cells of a log's entry before its customers: the plan's cost, and the route's kind, cost
#: and size.
_HEAD = 4


def logged_routes(log: Ints) -> RouteSet:
    """Return the distinct routes of a search's log."""
    most = int(log[0]) // (_HEAD + 1)
    routes = RouteSet(ints(most), ints(most), ints(most + 1), np.empty(log[0], np.int64))
    count = _read_log(log, routes)
    starts = routes.starts[: count + 1]
    read = RouteSet(routes.kinds[:count], routes.costs[:count], starts, routes.stops[: starts[-1]])
    return distinct(read)


def newest(sets: Sequence[RouteSet], most_stops: int) -> RouteSet:
    """Return the first distinct routes of some sets, with at most so many stops in all."""
    routes = distinct(joined(sets))
    return routes.take(routes.starts[1:] <= most_stops)


def distinct(routes: RouteSet) -> RouteSet:
    """Keep the cheapest order of each set of customers on each kind of vehicle."""
    slots = 1 << (2 * routes.size).bit_length()
    holders = ints(slots, -1)
    _hash_routes(routes, ints(slots), holders)
    return routes.take(np.sort(holders[holders >= 0]))


@kernel
def _read_log(log: Ints, routes: RouteSet) -> int:
    count = 0
    entry = 1
    while entry <= log[0]:
        size = log[entry + 3]
        start = routes.starts[count]
        routes.kinds[count] = log[entry + 1]
        routes.costs[count] = log[entry + 2]
        for i in range(size):
            routes.stops[start + i] = log[entry + _HEAD + i]
        count += 1
        routes.starts[count] = start + size
        entry += _HEAD + size
    return count


@kernel
def _hash_routes(routes: RouteSet, keys: Ints, holders: Ints) -> None:
    """Give each key's slot its cheapest route. If two sets share a key, one is merely lost."""
    mask = len(keys) - 1
    for route in range(len(routes.kinds)):
        key = _scrambled(-1 - routes.kinds[route])
        for i in range(routes.starts[route], routes.starts[route + 1]):
            key ^= _scrambled(routes.stops[i])
        slot = key & mask
        while holders[slot] >= 0 and keys[slot] != key:
            slot = (slot + 1) & mask
        if holders[slot] < 0 or routes.costs[route] < routes.costs[holders[slot]]:
            keys[slot] = key
            holders[slot] = route


@inline
def _scrambled(number: int) -> int:
    mixed = (number + 1) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ (mixed >> 29)) * 0x3F58476D1CE4E5B9
    return mixed ^ (mixed >> 32)
