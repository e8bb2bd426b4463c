"""Notes what a plan was before it changed, so that the changes can be kept or taken back.

``commit`` and ``roll_back`` take only as long as the changes did.
"""

import numpy as np

from portfolio.kernels.jit import at, inline
from portfolio.problems.routing.fleet.search.network import Network
from portfolio.problems.routing.fleet.search.routes import Node, Routes, RouteState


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
def saved_node(routes: Routes, index: int) -> Node:
    """Return a node that is about to change. A branch would cost more than a needless copy."""
    node = at(routes.nodes, index)
    routes.node_trail[np.uint64(routes.totals.saved_nodes)] = node
    routes.totals.saved_nodes += 1 - node.is_saved
    node.is_saved = 1
    return node


@inline
def count_sums(routes: Routes, state: RouteState, sign: int) -> None:
    totals = routes.totals
    totals.served += sign * state.size
    totals.cost += sign * state.cost
    totals.excess += sign * state.excess
    totals.warp += sign * state.warp
    totals.broken += sign * state.broken


@inline
def _count(routes: Routes, state: RouteState, sign: int) -> None:
    """Add a route and its vehicle to the totals, or with a ``sign`` of -1 take them out."""
    count_sums(routes, state, sign)
    vehicles = sign * min(state.size, 1)
    routes.totals.used += vehicles
    routes.spare[np.uint64(state.kind)] -= vehicles


@inline
def _free_if_closed(routes: Routes, state: RouteState) -> None:
    if state.size == 0:
        routes.free[routes.totals.free] = state.index
        routes.totals.free += 1
