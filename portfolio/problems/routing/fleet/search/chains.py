"""Searches for a chain of stored routes that can replace some of a plan's, for less.

A route that comes in evicts the plan's routes that share a customer with it. Their other customers
need further routes, and so on, until nobody is left over. As in Lin and Kernighan's search, a chain
is followed only while it gains, here in reduced costs. Sets of routes are rows of bits.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, inline, ints, kernel
from portfolio.problems.routing.fleet.search.route_sets import RouteSet

#: No chain brings more routes in.
_LONGEST = 40
#: A smaller gain is one of rounding, as costs are whole.
_LEAST_GAIN = 0.5
_NOBODY = -1


class Chain(NamedTuple):
    """A plan among stored routes, and a chain in the making. Its links count from 0."""

    routes: RouteSet
    reduced: Floats  # (routes) rising, so that the most promising are tried first
    holders: Ints  # (places, words) the routes that serve each customer
    home: Ints  # (places) the plan's route of each customer, or -1
    spare: Ints  # (kinds) the vehicles that the plan leaves unused
    is_covered: Ints  # (places) whether the chain serves each customer
    is_evicted: Ints  # (routes)
    evicted: Ints  # the plan's routes, in the order in which they went
    chosen: Ints  # (links) the route that each link brings in
    # The rest is as it stands before each link.
    evictions: Ints  # (links)
    gains: Floats  # (links)
    free: Ints  # (links, words) the routes that share no customer with the chain
    untried: Ints  # (links, words)


def new_chain(routes: RouteSet, reduced: Floats, plan: Ints, spare: Ints, places: int) -> Chain:
    """Return an empty chain for the plan that has the listed routes."""
    words = routes.size // 64 + 1
    holders = ints((places, words))
    owners = routes.owners
    np.add.at(holders.ravel(), routes.stops * words + (owners >> 6), 1 << (owners & 63))
    home = np.append(plan, _NOBODY)[routes.take(plan).route_of(places)]
    return Chain(
        routes,
        reduced,
        holders,
        home,
        spare.copy(),
        is_covered=ints(places),
        is_evicted=ints(routes.size),
        evicted=ints(routes.size),
        chosen=ints(_LONGEST + 1),
        evictions=ints(_LONGEST + 1),
        gains=np.zeros(_LONGEST + 1),
        free=ints((_LONGEST + 1, words), -1),
        untried=ints((_LONGEST + 1, words)),
    )


@kernel
def replace_route(chain: Chain, first: int, most_evicted: int, tries: int) -> int:
    """Look, depth first, for a chain that evicts the route ``first``, and apply it to the plan.

    Return how many routes it brought in, which ``chain.chosen`` lists, or 0 if there is none.
    """
    chain.evicted[0] = first
    chain.is_evicted[first] = 1
    chain.evictions[0] = 1
    chain.gains[0] = chain.reduced[first]
    found = 0
    link = 0
    is_new = True
    while link >= 0:
        if is_new:
            tries -= 1
            is_closed = _list_choices(chain, link)
            if is_closed and _apply(chain, link):
                found = link
                tries = 0
        else:
            _take_back(chain, link)
        is_new = tries > 0 and link < _LONGEST and _extend(chain, link, most_evicted)
        link += 1 if is_new else -1
    chain.is_evicted[first] = 0
    return found


@inline
def _list_choices(chain: Chain, link: int) -> bool:
    """List the routes for the left-over customer who has fewest. Tell whether none is left over."""
    routes = chain.routes
    words = chain.free.shape[1]
    fewest = 64 * words
    hardest = _NOBODY
    for position in range(chain.evictions[link] - 1, -1, -1):
        route = chain.evicted[position]
        for i in range(routes.starts[route], routes.starts[route + 1]):
            stop = routes.stops[i]
            if chain.is_covered[stop] or fewest == 0:
                continue
            count = 0
            for word in range(words):
                count += _bit_count(chain.holders[stop, word] & chain.free[link, word])
            if count < fewest:
                fewest = count
                hardest = stop
    for word in range(words):
        choices = 0 if hardest == _NOBODY else chain.holders[hardest, word]
        chain.untried[link, word] = choices & chain.free[link, word]
    return hardest == _NOBODY


@inline
def _extend(chain: Chain, link: int, most_evicted: int) -> bool:
    """Bring in the link's next route with which the chain still gains, if there is one."""
    routes = chain.routes
    for word in range(chain.free.shape[1]):
        while chain.untried[link, word]:
            lowest = chain.untried[link, word] & -chain.untried[link, word]
            chain.untried[link, word] ^= lowest
            route = 64 * word + _bit_count(lowest - 1)
            gain = chain.gains[link] - chain.reduced[route]
            evictions = chain.evictions[link]
            for i in range(routes.starts[route], routes.starts[route + 1]):
                home = chain.home[routes.stops[i]]
                if home != _NOBODY and not chain.is_evicted[home]:
                    chain.is_evicted[home] = 1
                    chain.evicted[evictions] = home
                    evictions += 1
                    gain += chain.reduced[home]
            if gain > _LEAST_GAIN and evictions <= most_evicted:
                chain.gains[link + 1] = gain
                chain.evictions[link + 1] = evictions
                _bring_in(chain, link, route)
                return True
            for position in range(chain.evictions[link], evictions):
                chain.is_evicted[chain.evicted[position]] = 0
    return False


@inline
def _bring_in(chain: Chain, link: int, route: int) -> None:
    chain.chosen[link] = route
    words = chain.free.shape[1]
    for word in range(words):
        chain.free[link + 1, word] = chain.free[link, word]
    for i in range(chain.routes.starts[route], chain.routes.starts[route + 1]):
        stop = chain.routes.stops[i]
        chain.is_covered[stop] = 1
        for word in range(words):
            chain.free[link + 1, word] &= ~chain.holders[stop, word]


@inline
def _take_back(chain: Chain, link: int) -> None:
    route = chain.chosen[link]
    for i in range(chain.routes.starts[route], chain.routes.starts[route + 1]):
        chain.is_covered[chain.routes.stops[i]] = 0
    for position in range(chain.evictions[link], chain.evictions[link + 1]):
        chain.is_evicted[chain.evicted[position]] = 0


@inline
def _apply(chain: Chain, links: int) -> bool:
    """Put a closed chain into the plan, and tell whether the fleet has the vehicles for it."""
    routes = chain.routes
    _count_vehicles(chain, links, 1)
    for link in range(links):
        if chain.spare[routes.kinds[chain.chosen[link]]] < 0:
            _count_vehicles(chain, links, -1)
            return False
    for link in range(links):
        route = chain.chosen[link]
        for i in range(routes.starts[route], routes.starts[route + 1]):
            chain.home[routes.stops[i]] = route
    return True


@inline
def _count_vehicles(chain: Chain, links: int, sign: int) -> None:
    for position in range(chain.evictions[links]):
        chain.spare[chain.routes.kinds[chain.evicted[position]]] += sign
    for link in range(links):
        chain.spare[chain.routes.kinds[chain.chosen[link]]] -= sign


@inline
def _bit_count(word: int) -> int:
    """Return the number of bits that are set. The compiler knows this for one instruction."""
    bits = np.uint64(word)
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]
