"""A plan while it changes: routes as linked lists, whose changes can be taken back.

A customer's node has the index of its stop. Each route has two more nodes, for its first and its
last place. Routes may carry too much, run late or use forbidden legs; ``Totals`` says by how much.

``editing`` changes a plan, and ``trail`` keeps the changes or takes them back.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from portfolio.kernels.jit import Ints, at, helper, inline, ints
from portfolio.kernels.references import by_reference
from portfolio.problems.routing.fleet.search.network import Network, demand_of
from portfolio.problems.search.structs import Structs, new_struct, new_structs

#: In place of a node's route: a customer who is unserved, and a stop that is none of our business.
ABSENT = -1
OUTSIDE = -2
#: So many routes may be opened between two commits, beyond those that the plan can have.
MOST_OPENED = 128
#: The room of a closed route.
CLOSED = -(2**61)

if TYPE_CHECKING:
    _Index = int
else:
    _Index = np.int32


class Node:
    """A visit. It fills one line of the cache."""

    index: _Index
    place: _Index
    route: _Index
    before: _Index
    after: _Index
    next_place: _Index
    is_saved: int  # whether the trail has its state at the last commit
    leg: int  # the cost of the way to the next
    drive: int  # the time of that way
    leaves: int  # the earliest time
    latest: int  # the latest arrival that adds no lateness from here on


class RouteState:
    """A route. One without customers is closed, and counts for nothing."""

    index: int
    is_saved: int
    kind: int
    size: int  # its customers
    cost: int  # with that of the vehicle
    excess: int  # above the capacities, summed over the loads
    warp: int
    broken: int  # its forbidden legs


class Totals:
    """Sums over all routes, and the lengths of the lists in ``Routes``."""

    cost: int
    excess: int
    warp: int
    broken: int
    served: int
    used: int  # routes
    saved_nodes: int
    saved_routes: int
    free: int
    ever_used: int  # no route from this one on has been open
    work: int  # done so far, in units of about a nanosecond


@by_reference
class Routes(NamedTuple):
    """A plan, and what it takes to return to its last commit."""

    places: int
    slots: int  # how many routes there is room for
    nodes: Structs  # (places + 2 * slots) of ``Node``
    states: Structs  # (slots) of ``RouteState``
    room: Ints  # (loads * slots) by load: the capacity that is left, perhaps below 0
    spare: Ints  # (kinds) the vehicles without a route
    free: Ints  # a stack of closed routes
    totals: Totals
    node_trail: Structs  # the changed nodes as they were
    route_trail: Structs
    room_trail: Ints  # (slots * loads) by the route's place in its trail


def empty_routes(net: Network, customers: Ints, counts: Ints) -> Routes:
    """Return a plan in which these customers are absent, with so many vehicles of each kind."""
    slots = min(int(counts.sum()), len(customers)) + MOST_OPENED
    indices = np.arange(net.places + 2 * slots)
    nodes = _aligned(new_structs(Node, len(indices), index=indices, place=indices, route=OUTSIDE))
    nodes["route"][customers] = ABSENT
    totals = new_struct(Totals)
    totals.free = slots
    return Routes(
        net.places,
        slots,
        nodes,
        new_structs(RouteState, slots, index=np.arange(slots)),
        ints(net.loads * slots, CLOSED),
        counts.copy(),
        np.arange(slots)[::-1].copy(),
        totals,
        _aligned(new_structs(Node, len(indices) + 1)),
        new_structs(RouteState, slots),
        ints(slots * net.loads),
    )


def _aligned(nodes: Structs) -> Structs:
    """Return a copy in which no node straddles two lines of the cache."""
    memory = np.empty(nodes.nbytes + nodes.itemsize, np.uint8)
    start = -memory.ctypes.data % nodes.itemsize
    memory = memory[start : start + nodes.nbytes]
    memory[:] = nodes.view(np.uint8)
    return memory.view(nodes.dtype)


@inline
def first_node(routes: Routes, route: int) -> int:
    """Return the node at which a route starts. The next index is the one at which it ends."""
    return routes.places + 2 * route


@inline
def is_customer(routes: Routes, node: int) -> bool:
    return node < routes.places


@inline
def is_sound(sums: Totals | RouteState) -> bool:
    """Tell whether a plan or a route breaks no limit."""
    return (sums.excess | sums.warp | sums.broken) == 0


@inline
def added_excess(net: Network, routes: Routes, route: int, customer: int) -> int:
    """Return by how much more a route would be overloaded with a customer."""
    # The first load stands apart so that the loop costs nothing when it is the only one.
    excess = _overflow(demand_of(net, customer, 0), at(routes.room, route))
    for load in range(1, net.loads):
        room = at(routes.room, load * routes.slots + route)
        excess += _overflow(demand_of(net, customer, load), room)
    return excess


@inline
def _overflow(demand: int, room: int) -> int:
    return max(demand - max(room, 0), 0)


@helper
def list_route(routes: Routes, route: int, stops: Ints, start: int) -> int:
    """Write a route's customers into ``stops`` from ``start`` on, and return where they end."""
    node = first_node(routes, route)
    end = start + routes.states[route].size
    for i in range(start, end):
        node = at(routes.nodes, node).after
        stops[i] = node
    return end
