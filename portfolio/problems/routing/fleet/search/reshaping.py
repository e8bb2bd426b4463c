"""Changes to whole routes, which removing and inserting a few customers could not bring about.

They come before a step's ruin, so that recreating can mend what they break.
"""

from portfolio.kernels.jit import Ints, below, helper, inline, uniform
from portfolio.problems.routing.fleet.search.editing import open_route, rewrite
from portfolio.problems.routing.fleet.search.network import Network, drive, leg
from portfolio.problems.routing.fleet.search.routes import (
    Node,
    Routes,
    first_node,
    is_customer,
    is_sound,
    list_route,
)
from portfolio.problems.routing.fleet.search.ruin import remove
from portfolio.problems.routing.fleet.search.step import MOST_REMOVED, Step

#: Longer routes are rewritten less often, so that this takes no more time on average.
_USUAL_SIZE = 400
#: The seed is connected to one of so many neighbours.
_NEIGHBOURS = 10
#: So many links are drawn in search of a promising one.
_TRIES = 6
#: Such a link's legs cost at most so many times the old ones, with this share of its lateness.
_LONGER = 1.3
_LATENESS_SHARE = 0.2
#: A route is divided where the way by the depot is at most so many times the direct one.
_DETOUR = 2.0
#: A route that gets another's tail may be overloaded by the load of so many customers.
_MOST_EXCESS = 2.0


@helper
def reconnect(net: Network, routes: Routes, step: Step, seed: int) -> bool:
    """Link the seed to a neighbour, if one looks promising. Return whether the plan has changed.

    Two routes exchange their tails, or a stretch of one is turned round.
    """
    route = routes.nodes[seed].route
    if route < 0:
        return False
    may_turn = not (net.is_timed or net.is_directed)
    for _ in range(_TRIES):
        other = net.near[seed, below(step.rng, min(_NEIGHBOURS, net.near.shape[1]))]
        other_route = routes.nodes[other].route
        if other_route < 0 or other == seed:
            continue
        is_turned = other_route == route or (may_turn and below(step.rng, 2) == 0)
        # Each cut is given by the node before it.
        cut = seed
        other_cut = other
        if below(step.rng, 2):
            cut = routes.nodes[seed].before
        if is_turned == (cut != seed):
            other_cut = routes.nodes[other].before
        routes.totals.work += 15
        if not _is_promising(net, routes, step, cut, other_cut, is_turned):
            continue
        sizes = routes.states[route].size + routes.states[other_route].size
        if uniform(step.rng) * sizes > _USUAL_SIZE:
            return False
        routes.totals.work += 4 * sizes
        if other_route == route:
            return _turn_stretch(net, routes, step, cut, other_cut)
        return _exchange_tails(net, routes, step, cut, other_cut, is_turned)
    return False


@inline
def _is_promising(
    net: Network, routes: Routes, step: Step, cut: int, other_cut: int, is_turned: bool
) -> bool:
    """Judge by the four legs alone whether to link across two cuts, head to head if turned."""
    head = routes.nodes[cut]
    other_head = routes.nodes[other_cut]
    if head.after == other_cut or other_head.after == cut:
        return False
    if is_turned:
        one = leg(net, head.place, other_head.place)
        another = leg(net, head.next_place, other_head.next_place)
        lateness = 0
        if net.is_timed:
            # One of the heads would be served after the other, which it now precedes.
            earlier = head if head.leaves < other_head.leaves else other_head
            later = max(head.leaves, other_head.leaves)
            lateness = max(later - net.windows[earlier.next_place].closes, 0)
    else:
        one = leg(net, head.place, other_head.next_place)
        another = leg(net, other_head.place, head.next_place)
        lateness = 0
        if net.is_timed:
            lateness = _lateness(net, head, routes.nodes[other_head.after], one)
            lateness += _lateness(net, other_head, routes.nodes[head.after], another)
    price = one + another + _LATENESS_SHARE * step.prices.warp * lateness
    return price <= _LONGER * (head.leg + other_head.leg) + step.tally.allowance


@inline
def _lateness(net: Network, head: Node, tail: Node, cost: int) -> int:
    return max(head.leaves + drive(net, head.place, tail.place, cost) - tail.latest, 0)


@inline
def _turn_stretch(net: Network, routes: Routes, step: Step, cut: int, other_cut: int) -> bool:
    old = step.stops
    new = step.stops[routes.places :]
    route = routes.nodes[cut].route
    size = list_route(routes, route, old, 0)
    one = _position_after(routes, old, 0, cut)
    another = _position_after(routes, old, 0, other_cut)
    first = min(one, another)
    _append(old, 0, size, new, 0, False)
    _append(old, first, max(one, another), new, first, True)
    rewrite(net, routes, route, routes.states[route].kind, new, size)
    return True


@inline
def _exchange_tails(
    net: Network, routes: Routes, step: Step, cut: int, other_cut: int, is_turned: bool
) -> bool:
    old = step.stops
    new = step.stops[routes.places :]
    route = routes.nodes[cut].route
    other_route = routes.nodes[other_cut].route
    middle = list_route(routes, route, old, 0)
    end = list_route(routes, other_route, old, middle)
    tail = _position_after(routes, old, 0, cut)
    other_tail = _position_after(routes, old, middle, other_cut)
    count = _append(old, 0, tail, new, 0, False)
    if is_turned:
        count = _append(old, middle, other_tail, new, count, True)
        rest = _append(old, tail, middle, new, count, True)
        _append(old, other_tail, end, new, rest, False)
    else:
        count = _append(old, other_tail, end, new, count, False)
        rest = _append(old, middle, other_tail, new, count, False)
        _append(old, tail, middle, new, rest, False)
    kind = routes.states[route].kind
    other_kind = routes.states[other_route].kind
    if not _can_be_mended(net, step, kind, new, 0, count):
        return False
    if not _can_be_mended(net, step, other_kind, new, count, end):
        return False
    rewrite(net, routes, route, kind, new, count)
    rewrite(net, routes, other_route, other_kind, new[count:], end - count)
    return True


@inline
def _can_be_mended(net: Network, step: Step, kind: int, stops: Ints, start: int, end: int) -> bool:
    """Tell whether a route would be overloaded by no more than a short string."""
    total = 0
    for i in range(start, end):
        total += net.demand[stops[i]]
    return total - net.capacity[kind, 0] <= _MOST_EXCESS * total / max(end - start, 1)


@helper
def divide(net: Network, routes: Routes, step: Step, seed: int) -> None:
    """Give the customers after the seed to a spare vehicle, if the way by the depot is short."""
    head = routes.nodes[seed]
    if head.route < 0 or not is_customer(routes, head.after):
        return
    kind = routes.states[head.route].kind
    vehicle = net.kinds[kind]
    detour = leg(net, seed, vehicle.end) + leg(net, vehicle.start, head.after) + vehicle.fixed_cost
    if routes.spare[kind] <= 0 or detour > _DETOUR * (head.leg + step.tally.allowance):
        return
    stops = step.stops
    size = list_route(routes, head.route, stops, 0)
    tail = _position_after(routes, stops, 0, seed)
    rewrite(net, routes, head.route, kind, stops, tail)
    rewrite(net, routes, open_route(net, routes, kind), kind, stops[tail:], size - tail)


@helper
def change_vehicle(net: Network, routes: Routes, step: Step, seed: int) -> None:
    """Give the seed's route another kind of vehicle: a spare one, or that of another route."""
    route = routes.nodes[seed].route
    if route < 0 or uniform(step.rng) * routes.states[route].size > _USUAL_SIZE:
        return
    old_kind = routes.states[route].kind
    kind = below(step.rng, len(net.kinds))
    if routes.spare[kind] <= 0 or below(step.rng, 4) == 0:
        partner = _route_with_another_kind(net, routes, step, seed)
        if partner < 0:
            return
        kind = routes.states[partner].kind
        _refit(net, routes, step, partner, old_kind)
    if kind != old_kind:
        _refit(net, routes, step, route, kind)


@inline
def _route_with_another_kind(net: Network, routes: Routes, step: Step, seed: int) -> int:
    """Return such a route near the seed or anywhere, or -1 if a few draws find none."""
    kind = routes.states[routes.nodes[seed].route].kind
    for attempt in range(8):
        nearby = net.near[seed, below(step.rng, net.near.shape[1])]
        route = routes.nodes[below(step.rng, routes.places) if attempt % 2 else nearby].route
        if route >= 0 and routes.states[route].kind != kind:
            return route
    return -1


@helper
def _refit(net: Network, routes: Routes, step: Step, route: int, kind: int) -> None:
    """Give a route a kind of vehicle, and take out customers until that can drive it."""
    old = step.stops
    new = step.stops[routes.places :]
    size = list_route(routes, route, old, 0)
    entry = 0
    vehicle = net.kinds[kind]
    if vehicle.start != net.kinds[routes.states[route].kind].start and below(step.rng, 2):
        # From another depot, the round is best entered at its nearest stop.
        for i in range(size):
            if leg(net, vehicle.start, old[i]) < leg(net, vehicle.start, old[entry]):
                entry = i
    _append(old, 0, entry, new, _append(old, entry, size, new, 0, False), False)
    rewrite(net, routes, route, kind, new, size)
    shed(net, routes, step, route)


@helper
def shed(net: Network, routes: Routes, step: Step, route: int) -> None:
    """Take customers out of a route until it is sound, as far as the step has room for them."""
    state = routes.states[route]
    start = routes.nodes[first_node(routes, route)]
    end = routes.nodes[first_node(routes, route) + 1]
    from_end = below(step.rng, 2)
    while not is_sound(state) and step.tally.removed < MOST_REMOVED:
        culprit = end.before if from_end else start.after
        node = start
        for _ in range(state.size if state.warp or state.broken else 0):
            is_late = node.leaves + node.drive > net.windows[node.after].closes
            if is_late or node.leg >= net.no_road:
                culprit = node.after
                break
            node = routes.nodes[node.after]
        remove(net, routes, step, culprit, 1)


@inline
def _position_after(routes: Routes, stops: Ints, start: int, node: int) -> int:
    """Return the position after a node, in a list of its route's customers from ``start`` on."""
    if not is_customer(routes, node):
        return start
    while stops[start] != node:
        start += 1
    return start + 1


@helper
def _append(source: Ints, start: int, end: int, target: Ints, length: int, turned: bool) -> int:
    """Copy a stretch, perhaps turned round, to ``target[length]``. Return the new length."""
    for i in range(end - start):
        target[length + i] = source[end - 1 - i if turned else start + i]
    return length + end - start
