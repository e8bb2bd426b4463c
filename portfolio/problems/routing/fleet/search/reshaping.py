"""Changes to whole routes, which removing and inserting a few customers could not bring about.

They come before a step's ruin, so that recreating can mend what they break.
"""

from portfolio.kernels.jit import Ints, below, helper, inline, uniform
from portfolio.problems.routing.fleet.search.network import Network, leg
from portfolio.problems.routing.fleet.search.routes import (
    Routes,
    first_node,
    is_sound,
    list_route,
    rewrite,
)
from portfolio.problems.routing.fleet.search.ruin import remove
from portfolio.problems.routing.fleet.search.step import MOST_REMOVED, Step

#: Longer routes are rewritten less often, so that this takes no more time on average.
_USUAL_SIZE = 150
#: The seed is connected to one of so many neighbours.
_NEIGHBOURS = 10


@helper
def reconnect(net: Network, routes: Routes, step: Step, seed: int) -> None:
    """Make a neighbour follow the seed: exchange the tails of two routes, or reverse a stretch."""
    other = net.near[seed, below(step.rng, min(_NEIGHBOURS, net.near.shape[1]))]
    route = routes.nodes[seed].route
    other_route = routes.nodes[other].route
    if route < 0 or other_route < 0 or other == seed:
        return
    sizes = routes.states[route].size + routes.states[other_route].size
    if uniform(step.rng) * sizes > _USUAL_SIZE:
        return
    old = step.stops
    new = step.stops[routes.places :]
    middle = list_route(routes, route, old, 0)
    after_seed = _position(old, 0, seed) + 1
    kind = routes.states[route].kind
    if route == other_route:
        after_other = _position(old, 0, other) + 1
        shift = below(step.rng, 2)
        first = min(after_seed, after_other) - shift
        end = max(after_seed, after_other) - shift
        if end - first < 3:
            return
        _append(old, 0, middle, new, 0, False)
        _append(old, first, end, new, first, True)
        rewrite(net, routes, route, kind, new, middle)
        return

    end = list_route(routes, other_route, old, middle)
    at_other = _position(old, middle, other)
    count = _append(old, 0, after_seed, new, 0, False)
    if net.is_timed or net.is_directed or below(step.rng, 2):
        count = _append(old, at_other, end, new, count, False)
        rest = _append(old, middle, at_other, new, count, False)
        _append(old, after_seed, middle, new, rest, False)
    else:
        count = _append(old, middle, at_other + 1, new, count, True)
        rest = _append(old, after_seed, middle, new, count, True)
        _append(old, at_other + 1, end, new, rest, False)
    routes.totals.work += 4 * end
    other_kind = routes.states[other_route].kind
    if _can_be_mended(net, step, kind, new, 0, count) and _can_be_mended(
        net, step, other_kind, new, count, end
    ):
        rewrite(net, routes, route, kind, new, count)
        rewrite(net, routes, other_route, other_kind, new[count:], end - count)


@inline
def _can_be_mended(net: Network, step: Step, kind: int, stops: Ints, start: int, end: int) -> bool:
    """Tell whether a route would be overloaded by no more than a short string."""
    total = 0
    for i in range(start, end):
        total += net.demand[stops[i]]
    return total - net.capacity[kind, 0] <= (1 + step.tactics.x1) * total / max(end - start, 1)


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
def _position(stops: Ints, start: int, customer: int) -> int:
    while stops[start] != customer:
        start += 1
    return start


@helper
def _append(source: Ints, start: int, end: int, target: Ints, length: int, turned: bool) -> int:
    """Copy a stretch, perhaps turned round, to ``target[length]``. Return the new length."""
    for i in range(end - start):
        target[length + i] = source[end - 1 - i if turned else start + i]
    return length + end - start
