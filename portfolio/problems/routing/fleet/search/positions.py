"""Finds where a customer can be inserted for least.

A position is given by the node before it. Its price is the rise in cost, plus that of any
violations. Most positions lose, in no pattern, so the loops here avoid branching on that.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import at, below, helper, inline, pick
from portfolio.problems.routing.fleet.search.lateness import warp_between, warp_through
from portfolio.problems.routing.fleet.search.network import Network, demand_of, drive, leg
from portfolio.problems.routing.fleet.search.routes import Node, Routes, added_excess, first_node
from portfolio.problems.routing.fleet.search.step import Step

NOWHERE = -1
#: A customer is tried on the first and last legs of so many far routes at most.
_MOST_STRANGERS = 3


class Offer(NamedTuple):
    """The best position so far, or the price to beat and ``NOWHERE``."""

    price: float
    node: int


class _Guest(NamedTuple):
    """The customer to be inserted, and two fields of the network that may be constants."""

    customer: int
    is_plain: bool
    is_timed: bool


@helper
def best_nearby(net: Network, routes: Routes, step: Step, customer: int, limit: float) -> Offer:
    """Return the best of a few positions that costs less than ``limit``.

    They are: all in the short routes that the step has changed, the gaps that it has left in long
    ones, those beside the customer's neighbours, and some beside depots.
    """
    # Each call is compiled apart, without the tests that its constants settle.
    if not net.is_plain:
        return _best_nearby(net, routes, step, _Guest(customer, False, net.is_timed), limit)
    if net.is_timed:
        return _best_nearby(net, routes, step, _Guest(customer, True, True), limit)
    return _best_nearby(net, routes, step, _Guest(customer, True, False), limit)


@helper
def best_anywhere(net: Network, routes: Routes, step: Step, customer: int, limit: float) -> Offer:
    """Return the best of all positions that costs less than ``limit``."""
    guest = _Guest(customer, False, net.is_timed)
    offer = Offer(limit, NOWHERE)
    for route in range(routes.totals.ever_used):
        if routes.states[route].size:
            offer = _best_in_route(net, routes, step, guest, route, offer)
    return offer


@inline
def _best_nearby(net: Network, routes: Routes, step: Step, guest: _Guest, limit: float) -> Offer:
    customer = guest.customer
    offer = Offer(limit, NOWHERE)
    short_route = int(step.tactics.short_route)
    has_long_route = False
    for i in range(routes.totals.saved_routes):
        state = at(routes.states, at(routes.route_trail, i).index)
        has_long_route |= state.size > short_route
        if 0 < state.size <= short_route:
            step.scanned[np.uint64(state.index)] = step.tally.number
            offer = _best_in_route(net, routes, step, guest, state.index, offer)
        else:
            step.scanned[np.uint64(state.index)] = 0

    count = 0
    for i in range(step.tally.gaps if has_long_route else 0):
        node = at(routes.nodes, at(step.gaps, i))
        if node.route >= 0 and at(routes.states, node.route).size > short_route:
            step.positions[np.uint64(count)] = node.index
            count += 1
    count = _beside_neighbours(net, routes, step, customer, offer.price, count)
    if step.tally.looks_afar:
        count = _beside_depots(net, routes, step, customer, count)
    for i in range(count):
        node = at(routes.nodes, at(step.positions, i))
        toll = (
            step.tally.excess_price
            * at(step.excess_weight, node.route)
            * added_excess(net, routes, node.route, customer)
        )
        offer = _better(net, routes, step, guest, node, toll, offer)
    routes.totals.work += (4 + 2 * guest.is_timed) * count
    return offer


@inline
def _best_in_route(
    net: Network, routes: Routes, step: Step, guest: _Guest, route: int, offer: Offer
) -> Offer:
    routes.totals.work += 5
    toll = (
        step.tally.excess_price
        * at(step.excess_weight, route)
        * added_excess(net, routes, route, guest.customer)
    )
    if toll >= offer.price:
        return offer
    # Walking in from both ends halves the time spent waiting for the next link.
    pairs = (at(routes.states, route).size >> 1) + 1
    forward = at(routes.nodes, first_node(routes, route))
    backward = at(routes.nodes, first_node(routes, route) + 1)
    for _ in range(pairs):
        backward = at(routes.nodes, backward.before)
        offer = _better(net, routes, step, guest, forward, toll, offer)
        offer = _better(net, routes, step, guest, backward, toll, offer)
        forward = at(routes.nodes, forward.after)
    routes.totals.work += 6 + (3 + 3 * guest.is_timed) * pairs
    return offer


@inline
def _beside_neighbours(
    net: Network, routes: Routes, step: Step, customer: int, price: float, count: int
) -> int:
    """List positions in the routes whose first load leaves a chance. Return the new count."""
    demand = demand_of(net, customer, 0)
    affordable = max(price, 0.0) / step.tally.excess_price
    number = step.tally.number
    neighbours = min(int(step.tactics.neighbours), net.near.shape[1])
    near = net.near[np.uint64(customer)]
    for rank in range(neighbours):
        node = at(routes.nodes, at(near, rank))
        route = max(node.route, 0)
        has_room = (demand - max(at(routes.room, route), 0)) * at(
            step.excess_weight, route
        ) <= affordable
        is_new = at(step.scanned, route) != number
        step.positions[np.uint64(count)] = node.before
        step.positions[np.uint64(count + 1)] = node.index
        count += 2 * ((node.route >= 0) & has_room & is_new)
    routes.totals.work += neighbours
    return count


@inline
def _beside_depots(net: Network, routes: Routes, step: Step, customer: int, count: int) -> int:
    """Add the first and last legs of some routes that have room. Such legs pass many customers."""
    looked_at = min(int(step.tactics.strangers), routes.totals.ever_used)
    lowest = below(step.rng, routes.totals.ever_used - looked_at + 1)
    demand = demand_of(net, customer, 0)
    number = step.tally.number
    most = count + 2 * _MOST_STRANGERS
    for route in range(lowest, lowest + looked_at):
        first = first_node(routes, route)
        step.positions[np.uint64(count)] = first
        step.positions[np.uint64(count + 1)] = at(routes.nodes, first + 1).before
        count += 2 * ((at(routes.room, route) >= demand) & (at(step.scanned, route) != number))
    routes.totals.work += 5 + looked_at
    return min(count, most)


@inline
def _better(
    net: Network, routes: Routes, step: Step, guest: _Guest, node: Node, toll: float, offer: Offer
) -> Offer:
    """Return the better of an offer and the position after a node, which costs ``toll`` on top."""
    customer = guest.customer
    # Where legs are the same both ways, the customer's own row of the table has both.
    inward = customer * net.end_stride + node.place * net.origin_stride
    outward = customer * net.places + node.next_place
    there = at(net.costs, inward) if guest.is_plain else leg(net, node.place, customer)
    onward = at(net.costs, outward) if guest.is_plain else leg(net, customer, node.next_place)
    price = toll + (there + onward - node.leg)
    if guest.is_timed:
        if guest.is_plain:
            time_there = at(net.times, inward)
            time_on = at(net.times, outward)
        else:
            time_there = drive(net, node.place, customer, there)
            time_on = drive(net, customer, node.next_place, onward)
        after = at(routes.nodes, node.after)
        warp = warp_through(net, customer, node.leaves + time_there, time_on, after.latest)
        price += (
            step.tally.warp_price
            * at(step.warp_weight, node.route)
            * (warp - warp_between(node, after))
        )
    if not guest.is_plain and max(there, onward) >= net.no_road:
        price += step.tally.road_price
    return Offer(min(price, offer.price), pick(price < offer.price, node.index, offer.node))
