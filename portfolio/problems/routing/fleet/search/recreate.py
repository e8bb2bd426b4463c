"""Puts removed customers back, one at a time, each where it costs least.

A customer is tried in the routes that the step has changed, beside its nearest neighbours, and in
a route of its own. So the work does not grow with the instance.
"""

from portfolio.kernels.jit import at, below, helper, inline, random_bits, uniform
from portfolio.problems.routing.fleet.search.network import Network, demand_of, drive, leg
from portfolio.problems.routing.fleet.search.routes import (
    Routes,
    added_excess,
    first_node,
    insert,
    open_route,
    warp_between,
    warp_through,
)
from portfolio.problems.routing.fleet.search.step import ABSENCE, Step, leeway

_NOWHERE = -1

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


@helper
def recreate(net: Network, routes: Routes, step: Step, is_thorough: bool) -> bool:
    """Insert the removed customers, and tell whether the step is to be accepted.

    It gives up as soon as the step costs too much. If it ``is_thorough``, a customer who finds no
    position nearby is tried in every route.
    """
    tally = step.tally
    totals = routes.totals
    _sort(net, step)
    opens_route = not is_thorough and uniform(step.rng) < step.tactics.new_route
    for i in range(tally.removed):
        customer = at(step.removed, i)
        limit = ABSENCE
        if net.is_metric:
            limit = min(limit, leeway(tally, totals))
            if limit < 0:
                return False
        price = limit
        previous = _NOWHERE
        if not (opens_route and i == 0):
            price, previous = _best_position(net, routes, step, customer, limit)
        if is_thorough and previous == _NOWHERE:
            price, previous = _best_anywhere(net, routes, step, customer)
        if at(step.alone, customer) < price:
            is_forced = opens_route and i == 0
            kind = _best_vehicle(net, routes, step, customer, price, is_forced)
            if kind >= 0:
                previous = first_node(routes, open_route(net, routes, kind))
        if previous != _NOWHERE:
            insert(net, routes, customer, previous)
        elif limit < ABSENCE:
            return False
        else:
            tally.gain -= at(step.weight, customer)
        totals.work += 50
    return leeway(tally, totals) >= 0


@inline
def _best_position(
    net: Network, routes: Routes, step: Step, customer: int, price: float
) -> tuple[float, int]:
    """Return the lowest price below the given one, and the node after which it is to be had."""
    tally = step.tally
    short_route = int(step.tactics.short_route)
    best = _NOWHERE
    has_long_route = False
    for i in range(routes.totals.saved_routes):
        state = at(routes.states, at(routes.route_trail, i).index)
        has_long_route |= state.size > short_route
        toll = tally.excess_price * added_excess(net, routes, state.index, customer)
        if 0 < state.size <= short_route and toll < price:
            first = first_node(routes, state.index)
            price, best = _scan(
                net, routes, step, customer, first, state.size + 1, toll, price, best
            )

    # In other routes, the positions before and after a node are tried.
    gaps = tally.gaps if has_long_route else 0
    neighbours = min(int(step.tactics.neighbours), net.near.shape[1])
    for i in range(-gaps, neighbours):
        node = at(routes.nodes, at(step.gaps, i + gaps) if i < 0 else net.near[customer, i])
        if node.route < 0:
            continue
        state = at(routes.states, node.route)
        toll = tally.excess_price * added_excess(net, routes, node.route, customer)
        if toll >= price or (state.is_saved and state.size <= short_route):
            continue
        first = node.index if i < 0 else node.before
        price, best = _scan(
            net, routes, step, customer, first, 1 if i < 0 else 2, toll, price, best
        )
    routes.totals.work += 3 * (gaps + neighbours)
    return price, best


@helper
def _best_anywhere(net: Network, routes: Routes, step: Step, customer: int) -> tuple[float, int]:
    price = ABSENCE
    best = _NOWHERE
    for route in range(routes.slots):
        size = routes.states[route].size
        toll = step.tally.excess_price * added_excess(net, routes, route, customer)
        if size and toll < price:
            first = first_node(routes, route)
            price, best = _scan(net, routes, step, customer, first, size + 1, toll, price, best)
    routes.totals.work += 2 * routes.slots
    return price, best


@inline
def _scan(
    net: Network,
    routes: Routes,
    step: Step,
    customer: int,
    first: int,
    count: int,
    toll: float,
    price: float,
    best: int,
) -> tuple[float, int]:
    """Try so many positions from the one after ``first``, which all cost ``toll`` on top.

    Return the new lowest price and its node, or else ``price`` and ``best``.
    """
    index = first
    for _ in range(count):
        node = at(routes.nodes, index)
        there = leg(net, node.place, customer)
        onward = leg(net, customer, node.next_place)
        rise = toll + (there + onward - node.leg)
        if rise < price:
            if net.is_timed:
                after = at(routes.nodes, node.after)
                arrival = node.leaves + drive(net, node.place, customer, there)
                time_on = drive(net, customer, node.next_place, onward)
                warp = warp_through(net, customer, arrival, time_on, after.latest)
                rise += step.tally.warp_price * (warp - warp_between(node, after))
            if max(there, onward) >= net.no_road:
                rise += step.tally.road_price
            if rise < price and uniform(step.rng) > step.tactics.blink:
                price = rise
                best = index
        index = node.after
    routes.totals.work += 6 + 3 * count
    return price, best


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
    """Put the removed customers into one of the orders."""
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
        j = i
        while j > 0 and at(step.keys, j - 1) > key:
            step.keys[j] = at(step.keys, j - 1)
            step.removed[j] = at(step.removed, j - 1)
            j -= 1
        step.keys[j] = key
        step.removed[j] = customer
