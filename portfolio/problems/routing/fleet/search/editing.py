"""The changes to a plan. Each keeps its sums and times up to date, and can be taken back."""

import numpy as np

from portfolio.kernels.jit import Ints, at, helper, inline
from portfolio.problems.routing.fleet.search.lateness import (
    departure,
    retime,
    warp_between,
    warp_through,
)
from portfolio.problems.routing.fleet.search.network import Network, demand_of, drive, leg
from portfolio.problems.routing.fleet.search.routes import (
    ABSENT,
    CLOSED,
    Node,
    Routes,
    RouteState,
    first_node,
)
from portfolio.problems.routing.fleet.search.trail import count_sums, saved_node, saved_route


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
    before = saved_node(routes, previous)
    after = saved_node(routes, before.after)
    node = saved_node(routes, customer)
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
        retime(net, routes, customer, customer)


@inline
def cut(net: Network, routes: Routes, first: int, count: int, removed: Ints, taken: int) -> None:
    """Take so many customers in a row out of a route, and list them from ``removed[taken]`` on."""
    before = saved_node(routes, at(routes.nodes, first).before)
    state = saved_route(net, routes, before.route)
    old_warp = 0
    last = before
    _part(net, routes, state, before)
    for i in range(count):
        customer = last.after
        old_warp += max(last.leaves + last.drive - at(net.windows, customer).closes, 0)
        last = saved_node(routes, customer)
        last.route = ABSENT
        removed[taken + i] = customer
        _part(net, routes, state, last)
        _carry(net, routes, state, customer, -1)
    after = saved_node(routes, last.after)
    _join(net, routes, state, before, after)
    if state.size == 0:
        _close(routes, state)
    elif net.is_timed:
        warp = warp_between(before, after) - old_warp - warp_between(last, after)
        state.warp += warp
        routes.totals.warp += warp
        retime(net, routes, after.index, before.index)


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
        node = saved_node(routes, stops[i])
        node.route = route
        _join(net, routes, state, last, node)
        _carry(net, routes, state, stops[i], 1)
        window = at(net.windows, stops[i])
        warp += max(last.leaves + last.drive - window.closes, 0)
        node.leaves = departure(window, last)
        node.latest = -1
        last = node
    _join(net, routes, state, last, end)
    if net.is_timed:
        warp += warp_between(last, end)
        state.warp += warp
        routes.totals.warp += warp
        retime(net, routes, end.index, last.index)
    routes.totals.work += 8 * count


@helper
def _set_out(net: Network, routes: Routes, route: int, kind: int) -> None:
    """Give a closed route a vehicle, which drives straight to its end."""
    vehicle = net.kinds[kind]
    state = saved_route(net, routes, route)
    state.kind = kind
    start = saved_node(routes, first_node(routes, route))
    end = saved_node(routes, first_node(routes, route) + 1)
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
    count_sums(routes, state, -1)
    routes.totals.used -= 1
    routes.spare[state.kind] += 1
    state.size = 0
    state.cost = 0
    state.excess = 0
    state.warp = 0
    state.broken = 0
    routes.room[state.index] = CLOSED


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
