"""A plan while it changes: routes as linked lists, whose changes can be taken back.

A customer's node has the index of its stop. Each route has two more nodes, for its first and its
last place. Routes may carry too much, run late or use forbidden legs; ``Totals`` says by how much.

Lateness is time warp (Nagata, Bräysy and Dullaert, 2010): a late vehicle goes back in time to the
end of the window, and the way back is counted. So the price of a change follows from its two ends.

Change a plan with ``open_route``, ``insert``, ``cut`` and ``rewrite``. Then ``commit`` or
``roll_back``, which take only as long as the changes did.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from portfolio.kernels.jit import Ints, at, helper, inline, ints
from portfolio.kernels.references import by_reference
from portfolio.problems.routing.fleet.search.network import Network, Window, demand_of, drive, leg
from portfolio.problems.search.structs import Structs, new_struct, new_structs

#: In place of a node's route: a customer who is unserved, and a stop that is none of our business.
ABSENT = -1
OUTSIDE = -2
#: So many routes may be opened between two commits, beyond those that the plan can have.
MOST_OPENED = 128
#: The room of a closed route.
_CLOSED = -(2**61)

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
        ints(net.loads * slots, _CLOSED),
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


@inline
def warp_between(before: Node, after: Node) -> int:
    """Return the part of a route's lateness that a change between two neighbours can undo."""
    return max(before.leaves + before.drive - after.latest, 0)


@inline
def warp_through(net: Network, customer: int, arrival: int, onward: int, latest: int) -> int:
    """Return that part if a customer comes between them.

    The vehicle would be there at ``arrival``, drive ``onward``, and should be on by ``latest``.
    """
    window = at(net.windows, customer)
    begins = min(max(arrival, window.opens), window.closes)
    return max(arrival - window.closes, 0) + max(begins + window.service + onward - latest, 0)


@helper
def open_route(net: Network, routes: Routes, kind: int) -> int:
    """Open a route with a spare vehicle, and return it. It must be given a customer at once."""
    routes.totals.free -= 1
    route = routes.free[routes.totals.free]
    routes.totals.ever_used = max(routes.totals.ever_used, route + 1)
    _set_out(net, routes, route, kind)
    return route


@inline
def insert(net: Network, routes: Routes, customer: int, previous: int) -> None:
    """Put an absent customer into a route, after the node ``previous``."""
    before = _saved_node(routes, previous)
    after = _saved_node(routes, before.after)
    node = _saved_node(routes, customer)
    state = saved_route(net, routes, before.route)
    old_warp = warp_between(before, after)
    node.route = before.route
    _part(net, routes, state, before)
    _join(net, routes, state, before, node)
    _join(net, routes, state, node, after)
    _carry(net, routes, state, customer, 1)
    if net.is_timed:
        arrival = before.leaves + before.drive
        warp = warp_through(net, customer, arrival, node.drive, after.latest) - old_warp
        state.warp += warp
        routes.totals.warp += warp
        # The node's old times must not pass for its present ones.
        node.leaves = -1
        node.latest = -1
        _retime(net, routes, customer, customer)


@inline
def cut(net: Network, routes: Routes, first: int, count: int, removed: Ints, taken: int) -> None:
    """Take so many customers in a row out of a route, and list them from ``removed[taken]`` on."""
    before = _saved_node(routes, at(routes.nodes, first).before)
    state = saved_route(net, routes, before.route)
    old_warp = 0
    last = before
    _part(net, routes, state, before)
    for i in range(count):
        customer = last.after
        old_warp += max(last.leaves + last.drive - at(net.windows, customer).closes, 0)
        last = _saved_node(routes, customer)
        last.route = ABSENT
        removed[taken + i] = customer
        _part(net, routes, state, last)
        _carry(net, routes, state, customer, -1)
    after = _saved_node(routes, last.after)
    _join(net, routes, state, before, after)
    if state.size == 0:
        _close(routes, state)
    elif net.is_timed:
        warp = warp_between(before, after) - old_warp - warp_between(last, after)
        state.warp += warp
        routes.totals.warp += warp
        _retime(net, routes, after.index, before.index)


@helper
def rewrite(net: Network, routes: Routes, route: int, kind: int, stops: Ints, count: int) -> None:
    """Give an open route a kind of vehicle and the first ``count`` of ``stops``, and no others.

    Customers who leave it, or come from another route, must be rewritten there too before
    anything else is done. With no customer, the route closes.
    """
    state = saved_route(net, routes, route)
    _close(routes, state)
    if count == 0:
        return
    _set_out(net, routes, route, kind)
    last = at(routes.nodes, first_node(routes, route))
    end = at(routes.nodes, last.after)
    _part(net, routes, state, last)
    warp = -state.warp
    for i in range(count):
        node = _saved_node(routes, stops[i])
        node.route = route
        _join(net, routes, state, last, node)
        _carry(net, routes, state, stops[i], 1)
        window = at(net.windows, stops[i])
        warp += max(last.leaves + last.drive - window.closes, 0)
        node.leaves = _departure(window, last)
        node.latest = -1
        last = node
    _join(net, routes, state, last, end)
    if net.is_timed:
        warp += warp_between(last, end)
        state.warp += warp
        routes.totals.warp += warp
        _retime(net, routes, end.index, last.index)
    routes.totals.work += 8 * count


@helper
def list_route(routes: Routes, route: int, stops: Ints, start: int) -> int:
    """Write a route's customers into ``stops`` from ``start`` on, and return where they end."""
    node = first_node(routes, route)
    end = start + routes.states[route].size
    for i in range(start, end):
        node = at(routes.nodes, node).after
        stops[i] = node
    return end


@inline
def commit(routes: Routes) -> None:
    """Keep the changes."""
    for i in range(routes.totals.saved_nodes):
        at(routes.nodes, at(routes.node_trail, i).index).is_saved = 0
    for i in range(routes.totals.saved_routes):
        state = at(routes.states, at(routes.route_trail, i).index)
        state.is_saved = 0
        _free_if_closed(routes, state)
    routes.totals.saved_nodes = 0
    routes.totals.saved_routes = 0


@inline
def roll_back(net: Network, routes: Routes) -> None:
    """Return to the plan of the last commit."""
    totals = routes.totals
    for i in range(totals.saved_nodes):
        old = at(routes.node_trail, i)
        routes.nodes[np.uint64(old.index)] = old
    for i in range(totals.saved_routes):
        old = at(routes.route_trail, i)
        state = at(routes.states, old.index)
        _count(routes, state, -1)
        routes.states[np.uint64(old.index)] = old
        _count(routes, state, 1)
        for load in range(net.loads):
            room = at(routes.room_trail, i * net.loads + load)
            routes.room[np.uint64(load * routes.slots + old.index)] = room
        _free_if_closed(routes, state)
    totals.saved_nodes = 0
    totals.saved_routes = 0


@inline
def saved_route(net: Network, routes: Routes, route: int) -> RouteState:
    """Return a route that is about to change."""
    state = at(routes.states, route)
    if not state.is_saved:
        saved = routes.totals.saved_routes
        routes.route_trail[np.uint64(saved)] = state
        for load in range(net.loads):
            room = at(routes.room, load * routes.slots + route)
            routes.room_trail[np.uint64(saved * net.loads + load)] = room
        routes.totals.saved_routes = saved + 1
        state.is_saved = 1
    return state


@inline
def _saved_node(routes: Routes, index: int) -> Node:
    """Return a node that is about to change. A branch would cost more than a needless copy."""
    node = at(routes.nodes, index)
    routes.node_trail[np.uint64(routes.totals.saved_nodes)] = node
    routes.totals.saved_nodes += 1 - node.is_saved
    node.is_saved = 1
    return node


@helper
def _set_out(net: Network, routes: Routes, route: int, kind: int) -> None:
    """Give a closed route a vehicle, which drives straight to its end."""
    vehicle = net.kinds[kind]
    state = saved_route(net, routes, route)
    state.kind = kind
    start = _saved_node(routes, first_node(routes, route))
    end = _saved_node(routes, first_node(routes, route) + 1)
    start.route = route
    start.place = vehicle.start
    start.leaves = vehicle.leaves
    end.route = route
    end.place = vehicle.end
    end.latest = vehicle.due
    for load in range(net.loads):
        routes.room[load * routes.slots + route] = net.capacity[kind, load]
    _join(net, routes, state, start, end)
    state.cost += vehicle.fixed_cost
    state.warp = warp_between(start, end)
    routes.totals.cost += vehicle.fixed_cost
    routes.totals.warp += state.warp
    routes.totals.used += 1
    routes.spare[kind] -= 1


@inline
def _close(routes: Routes, state: RouteState) -> None:
    _count_sums(routes, state, -1)
    routes.totals.used -= 1
    routes.spare[state.kind] += 1
    state.size = 0
    state.cost = 0
    state.excess = 0
    state.warp = 0
    state.broken = 0
    routes.room[state.index] = _CLOSED


@inline
def _count(routes: Routes, state: RouteState, sign: int) -> None:
    """Add a route and its vehicle to the totals, or with a ``sign`` of -1 take them out."""
    _count_sums(routes, state, sign)
    vehicles = sign * min(state.size, 1)
    routes.totals.used += vehicles
    routes.spare[np.uint64(state.kind)] -= vehicles


@inline
def _count_sums(routes: Routes, state: RouteState, sign: int) -> None:
    totals = routes.totals
    totals.served += sign * state.size
    totals.cost += sign * state.cost
    totals.excess += sign * state.excess
    totals.warp += sign * state.warp
    totals.broken += sign * state.broken


@inline
def _free_if_closed(routes: Routes, state: RouteState) -> None:
    if state.size == 0:
        routes.free[routes.totals.free] = state.index
        routes.totals.free += 1


@inline
def _join(net: Network, routes: Routes, state: RouteState, node: Node, after: Node) -> None:
    """Add the leg between two nodes."""
    node.after = after.index
    node.next_place = after.place
    after.before = node.index
    node.leg = leg(net, node.place, after.place)
    if net.is_timed:
        node.drive = drive(net, node.place, after.place, node.leg)
    _count_leg(net, routes, state, node.leg, 1)


@inline
def _part(net: Network, routes: Routes, state: RouteState, node: Node) -> None:
    """Stop counting the leg that leaves a node."""
    _count_leg(net, routes, state, node.leg, -1)


@inline
def _count_leg(net: Network, routes: Routes, state: RouteState, cost: int, sign: int) -> None:
    state.cost += sign * cost
    routes.totals.cost += sign * cost
    if cost >= net.no_road:
        state.broken += sign
        routes.totals.broken += sign


@inline
def _carry(net: Network, routes: Routes, state: RouteState, customer: int, sign: int) -> None:
    """Put a customer's loads on board, or with a ``sign`` of -1 take them off."""
    excess = _carry_load(net, routes, state.index, customer, sign, 0)
    for load in range(1, net.loads):
        excess += _carry_load(net, routes, state.index, customer, sign, load)
    routes.totals.excess += excess - state.excess
    routes.totals.served += sign
    state.excess = excess
    state.size += sign


@inline
def _carry_load(
    net: Network, routes: Routes, route: int, customer: int, sign: int, load: int
) -> int:
    cell = np.uint64(load * routes.slots + route)
    room = routes.room[cell] - sign * demand_of(net, customer, load)
    routes.room[cell] = room
    return max(-room, 0)


@inline
def _departure(window: Window, before: Node) -> int:
    return min(max(before.leaves + before.drive, window.opens), window.closes) + window.service


@inline
def _retime(net: Network, routes: Routes, forward: int, backward: int) -> None:
    """Bring the times up to date, from two nodes outwards, as far as they change."""
    steps = 0
    before = at(routes.nodes, at(routes.nodes, forward).before)
    while is_customer(routes, forward):
        leaves = _departure(at(net.windows, forward), before)
        if leaves == at(routes.nodes, forward).leaves:
            break
        before = _saved_node(routes, forward)
        before.leaves = leaves
        forward = before.after
        steps += 1
    latest = at(routes.nodes, at(routes.nodes, backward).after).latest
    while is_customer(routes, backward):
        window = at(net.windows, backward)
        node = at(routes.nodes, backward)
        latest = max(min(latest - node.drive - window.service, window.closes), window.opens)
        if latest == node.latest:
            break
        _saved_node(routes, backward).latest = latest
        backward = node.before
        steps += 1
    routes.totals.work += 6 * steps
