"""Puts removed customers back, one at a time, each where it costs least.

A customer is tried in a few positions and in a route of its own, so the work of a step does not
grow with the instance.
"""

import numpy as np

from portfolio.kernels.jit import at, below, helper, inline, random_bits, uniform
from portfolio.problems.routing.fleet.search.editing import insert, open_route
from portfolio.problems.routing.fleet.search.lateness import warp_through
from portfolio.problems.routing.fleet.search.network import Network, demand_of, drive, leg
from portfolio.problems.routing.fleet.search.positions import (
    NOWHERE,
    Offer,
    best_anywhere,
    best_nearby,
)
from portfolio.problems.routing.fleet.search.routes import Routes, first_node
from portfolio.problems.routing.fleet.search.step import ABSENCE, MOST_REMOVED, Step, leeway

# The orders in which customers are inserted, each listed as often as it should be drawn.
_RANDOM, _LARGEST, _FARTHEST, _NEAREST, _NARROWEST, _EARLIEST, _LATEST = range(7)
_ORDERS = (
    *(_RANDOM,) * 4,
    *(_LARGEST,) * 4,
    *(_FARTHEST,) * 2,
    _NEAREST,
    *(_NARROWEST,) * 2,
    _EARLIEST,
    _LATEST,
)
_UNTIMED_ORDERS = _ORDERS.index(_NARROWEST)
#: Keys are cut down to this, which leaves room for a number that breaks ties.
_LARGEST_KEY = 2**54
#: A position is overlooked by making it so much dearer.
_OVERLOOKED = 2**61


@helper
def recreate(net: Network, routes: Routes, step: Step, is_thorough: bool) -> bool:
    """Insert the removed customers, and tell whether the step is to be accepted.

    It gives up as soon as the step costs too much. If it ``is_thorough``, a customer who finds no
    position nearby is tried in every route.
    """
    tally = step.tally
    totals = routes.totals
    _sort(net, step)
    tally.looks_afar = uniform(step.rng) < step.tactics.afar
    opens_route = not is_thorough and uniform(step.rng) < step.tactics.new_route
    for i in range(tally.removed):
        customer = at(step.queue, i)
        limit = ABSENCE
        if net.is_metric:
            limit = min(limit, leeway(routes, step))
            if limit < 0:
                return False
        is_forced = opens_route and i == 0
        offer = Offer(limit, NOWHERE)
        if not is_forced:
            offer = _best_or_second(net, routes, step, customer, limit)
        if is_thorough and offer.node == NOWHERE:
            offer = best_anywhere(net, routes, step, customer, limit)
        previous = offer.node
        if at(step.alone, customer) < offer.price:
            kind = _best_vehicle(net, routes, step, customer, offer.price, is_forced)
            if kind >= 0:
                previous = first_node(routes, open_route(net, routes, kind))
        if previous != NOWHERE:
            insert(net, routes, customer, previous)
        elif limit < ABSENCE:
            return False
        else:
            tally.gain -= at(step.weight, customer)
        totals.work += 50
    return leeway(routes, step) >= 0


@inline
def _best_or_second(net: Network, routes: Routes, step: Step, customer: int, limit: float) -> Offer:
    """Return the best position nearby, unless a blink overlooks it."""
    offer = best_nearby(net, routes, step, customer, limit)
    if uniform(step.rng) < step.tactics.blink and offer.node != NOWHERE:
        node = at(routes.nodes, offer.node)
        node.leg -= _OVERLOOKED
        offer = best_nearby(net, routes, step, customer, limit)
        node.leg += _OVERLOOKED
    return offer


@helper
def _best_vehicle(
    net: Network, routes: Routes, step: Step, customer: int, price: float, is_forced: bool
) -> int:
    """Return the spare kind that serves a customer alone for least, below ``price``, or else -1.

    If the route ``is_forced``, any kind will do that breaks no limit.
    """
    tally = step.tally
    best = -1
    cheapest = 2**62
    for kind in range(len(net.kinds)):
        vehicle = net.kinds[kind]
        there = leg(net, vehicle.start, customer)
        onward = leg(net, customer, vehicle.end)
        cost = vehicle.fixed_cost + there + onward
        cheapest = min(cheapest, cost)
        if routes.spare[kind] <= 0:
            continue
        rise = uniform(step.rng) * min(cost, price) if is_forced else float(cost)
        for load in range(net.loads):
            excess = max(demand_of(net, customer, load) - net.capacity[kind, load], 0)
            rise += tally.excess_price * excess
        if net.is_timed:
            arrival = vehicle.leaves + drive(net, vehicle.start, customer, there)
            time_on = drive(net, customer, vehicle.end, onward)
            rise += tally.warp_price * warp_through(net, customer, arrival, time_on, vehicle.due)
        if max(there, onward) >= net.no_road:
            rise += tally.road_price
        if rise < price:
            price = rise
            best = kind
    step.alone[customer] = cheapest
    routes.totals.work += 20 + 10 * len(net.kinds)
    return best


@inline
def _sort(net: Network, step: Step) -> None:
    """Queue the removed customers in one of the orders."""
    order = _ORDERS[below(step.rng, len(_ORDERS) if net.is_timed else _UNTIMED_ORDERS)]
    load = below(step.rng, net.loads)
    depot = net.kinds[below(step.rng, len(net.kinds))].start
    for i in range(step.tally.removed):
        customer = at(step.removed, i)
        window = at(net.windows, customer)
        if order == _RANDOM:
            key = random_bits(step.rng)
        elif order == _LARGEST:
            key = -demand_of(net, customer, load)
        elif order == _NARROWEST:
            key = window.closes - window.opens
        elif order == _EARLIEST:
            key = window.opens
        elif order == _LATEST:
            key = -window.closes
        else:
            key = leg(net, depot, customer) * (1 if order == _NEAREST else -1)
        step.keys[np.uint64(i)] = min(max(key, -_LARGEST_KEY), _LARGEST_KEY) * MOST_REMOVED + i
    # Counting the smaller keys takes no branch, so it beats any clever way to sort so few.
    for i in range(step.tally.removed):
        rank = 0
        for j in range(step.tally.removed):
            rank += at(step.keys, j) < at(step.keys, i)
        step.queue[np.uint64(rank)] = at(step.removed, i)
