"""Finds where a customer can be inserted for least.

A position is given by the node before it. Its price is the rise in cost, plus that of any
violations. Most positions lose, in no pattern, so the loops here avoid branching on that.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import at, below, helper, inline, lowest_bit, pick
from portfolio.problems.routing.fleet.search.network import Network, demand_of, drive, leg
from portfolio.problems.routing.fleet.search.routes import (
    Node,
    Routes,
    added_excess,
    first_node,
    warp_between,
    warp_through,
)
from portfolio.problems.routing.fleet.search.step import Step

NOWHERE = -1
#: A customer is tried on the first and last legs of so many far routes at most.
_MOST_STRANGERS = 3


class Offer(NamedTuple):
    """The best position so far, or the price to beat and ``NOWHERE``."""

    price: float
    node: int


@inline
def best_nearby(
    net: Network, routes: Routes, step: Step, customer: int, limit: float, banned: int
) -> Offer:
    """Return the best of a few positions that costs less than ``limit``, and is not ``banned``.

    They are: all in the short routes that the step has changed, the gaps that it has left in long
    ones, those beside the customer's neighbours, and some beside depots.
    """
    offer = Offer(limit, NOWHERE)
    short_route = int(step.tactics.short_route)
    has_long_route = False
    for i in range(routes.totals.saved_routes):
        state = at(routes.states, at(routes.route_trail, i).index)
        has_long_route |= state.size > short_route
        if 0 < state.size <= short_route:
            step.scanned[state.index] = step.tally.number
            offer = _best_in_route(net, routes, step, customer, state.index, offer, banned)
        else:
            step.scanned[state.index] = 0

    count = 0
    for i in range(step.tally.gaps if has_long_route else 0):
        node = at(routes.nodes, at(step.gaps, i))
        if node.route >= 0 and at(routes.states, node.route).size > short_route:
            step.positions[count] = node.index
            count += 1
    count = _beside_neighbours(net, routes, step, customer, offer.price, count)
    if step.tactics.strangers:
        count = _beside_depots(net, routes, step, customer, count)
    for i in range(count):
        node = at(routes.nodes, at(step.positions, i))
        toll = step.tally.excess_price * added_excess(net, routes, node.route, customer)
        offer = _better(net, routes, step, customer, node, toll, offer, banned)
    routes.totals.work += 5 * count
    return offer


@helper
def best_anywhere(net: Network, routes: Routes, step: Step, customer: int, limit: float) -> Offer:
    """Return the best of all positions that costs less than ``limit``."""
    offer = Offer(limit, NOWHERE)
    for route in range(routes.totals.ever_used):
        if routes.states[route].size:
            offer = _best_in_route(net, routes, step, customer, route, offer, NOWHERE)
    return offer


@inline
def _best_in_route(
    net: Network, routes: Routes, step: Step, customer: int, route: int, offer: Offer, banned: int
) -> Offer:
    routes.totals.work += 5
    toll = step.tally.excess_price * added_excess(net, routes, route, customer)
    if toll >= offer.price:
        return offer
    count = at(routes.states, route).size + 1
    node = at(routes.nodes, first_node(routes, route))
    for _ in range(count):
        offer = _better(net, routes, step, customer, node, toll, offer, banned)
        node = at(routes.nodes, node.after)
    routes.totals.work += 6 + 3 * count
    return offer


@inline
def _beside_neighbours(
    net: Network, routes: Routes, step: Step, customer: int, price: float, count: int
) -> int:
    """List positions in the routes whose first load leaves a chance. Return the new count."""
    demand = demand_of(net, customer, 0)
    affordable = price / step.tally.excess_price
    least_room = demand - int(max(affordable, 0.0)) if affordable < demand else -(2**60)
    number = step.tally.number
    neighbours = min(int(step.tactics.neighbours), net.near.shape[1])
    near = net.near[np.uint64(customer)]
    chances = 0
    for rank in range(neighbours):
        route = at(routes.nodes, at(near, rank)).route
        has_room = at(routes.room, max(route, 0)) >= least_room
        is_new = at(step.scanned, max(route, 0)) != number
        chances |= int((route >= 0) & has_room & is_new) << rank
    while chances:
        node = at(routes.nodes, at(near, lowest_bit(chances)))
        chances &= chances - 1
        step.positions[np.uint64(count)] = node.before
        step.positions[np.uint64(count + 1)] = node.index
        count += 2
    routes.totals.work += 2 * neighbours
    return count


@inline
def _beside_depots(net: Network, routes: Routes, step: Step, customer: int, count: int) -> int:
    """Add the first and last legs of some routes that have room. Such legs pass many customers."""
    looked_at = min(int(step.tactics.strangers), routes.totals.ever_used)
    lowest = below(step.rng, routes.totals.ever_used - looked_at + 1)
    demand = demand_of(net, customer, 0)
    number = step.tally.number
    chances = 0
    for i in range(looked_at):
        has_room = at(routes.room, lowest + i) >= demand
        chances |= int(has_room & (at(step.scanned, lowest + i) != number)) << i
    most = count + 2 * _MOST_STRANGERS
    while chances and count < most:
        first = first_node(routes, lowest + lowest_bit(chances))
        chances &= chances - 1
        step.positions[np.uint64(count)] = first
        step.positions[np.uint64(count + 1)] = at(routes.nodes, first + 1).before
        count += 2
    routes.totals.work += 10 + looked_at
    return count


@inline
def _better(
    net: Network,
    routes: Routes,
    step: Step,
    customer: int,
    node: Node,
    toll: float,
    offer: Offer,
    banned: int,
) -> Offer:
    """Return the better of an offer and the position after a node, which costs ``toll`` on top."""
    there = leg(net, node.place, customer)
    onward = leg(net, customer, node.next_place)
    price = toll + (there + onward - node.leg)
    if net.is_timed:
        if price >= offer.price:
            return offer
        after = at(routes.nodes, node.after)
        arrival = node.leaves + drive(net, node.place, customer, there)
        time_on = drive(net, customer, node.next_place, onward)
        warp = warp_through(net, customer, arrival, time_on, after.latest)
        price += step.tally.warp_price * (warp - warp_between(node, after))
    if max(there, onward) >= net.no_road:
        price += step.tally.road_price
    if node.index == banned:
        return offer
    return Offer(min(price, offer.price), pick(price < offer.price, node.index, offer.node))
