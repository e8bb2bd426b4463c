"""The moves of local search, each of which brings a customer beside one of its neighbours.

A move is first priced from the legs at its ends. Only if that promises a gain are its routes
written out, checked against every limit, and costed in full.
"""

from typing import NamedTuple

from portfolio.kernels.jit import HUGE, Ints, helper, inline, ints
from portfolio.kernels.references import by_reference
from portfolio.problems.routing.fleet.search.editing import rewrite
from portfolio.problems.routing.fleet.search.network import Network, demand_of, drive, leg
from portfolio.problems.routing.fleet.search.routes import Routes, is_customer, list_route

#: The most customers in a row that are relocated or swapped.
_LONGEST = 3
#: The cost of a route that breaks a limit. Two of them can be added up.
_UNSOUND = HUGE // 2
#: In place of the length of a stretch that goes to the end of its route.
_TAIL = -1
#: Swap* looks at every position of two routes, so it is left to those with at most so many stops.
_SWAP_STAR_SIZE = 60


@by_reference
class Drafts(NamedTuple):
    """Room for two routes as they are, and as a move would leave them."""

    old: Ints
    other_old: Ints
    new: Ints
    other_new: Ints


def new_drafts(places: int) -> Drafts:
    """Return room for the routes of so many places."""
    return Drafts(ints(places), ints(places), ints(places), ints(places))


@helper
def try_moves(
    net: Network, routes: Routes, drafts: Drafts, customer: int, neighbour: int, allowance: int
) -> bool:
    """Make the first move found that adds less than ``allowance`` to the cost, if there is one."""
    node = routes.nodes[customer]
    near = routes.nodes[neighbour]
    is_one_route = node.route == near.route
    routes.totals.work += 60

    # Relocate and swap: a stretch from the customer on comes right after or before the neighbour.
    for side in range(2):
        anchor = near.before if side else neighbour
        if _exchange_stretches(net, routes, drafts, customer, anchor, allowance):
            return True

    if is_one_route:
        change = leg(net, customer, neighbour) + leg(net, node.next_place, near.next_place)
        is_promising = change - node.leg - near.leg < allowance
        return is_promising and _reverse(net, routes, drafts, customer, neighbour, allowance)

    # 2-opt*: the customer and all after it follow the neighbour.
    before = routes.nodes[node.before]
    change = leg(net, neighbour, customer) + leg(net, before.place, near.next_place)
    if change - before.leg - near.leg < allowance and _exchange(
        net, routes, drafts, customer, _TAIL, neighbour, _TAIL, allowance
    ):
        return True
    return _swap_star(net, routes, drafts, customer, neighbour, allowance)


@helper
def _exchange_stretches(
    net: Network, routes: Routes, drafts: Drafts, first: int, anchor_index: int, allowance: int
) -> bool:
    """Try stretches from ``first`` on in place of those after an anchor, which may be empty."""
    before = routes.nodes[routes.nodes[first].before]
    anchor = routes.nodes[anchor_index]
    is_one_route = before.route == anchor.route
    entering = leg(net, anchor.place, first) - before.leg - anchor.leg
    last = before
    load = 0
    for length in range(1, _LONGEST + 1):
        if last.index == anchor_index or last.after == anchor_index:
            break
        if not is_customer(routes, last.after):
            break
        last = routes.nodes[last.after]
        load += demand_of(net, last.index, 0)
        other_last = anchor
        moved_load = load
        for other_length in range(1 if is_one_route else _LONGEST):
            if other_length:
                if not is_customer(routes, other_last.after):
                    break
                other_last = routes.nodes[other_last.after]
                moved_load -= demand_of(net, other_last.index, 0)
            if not (is_one_route or _has_room(routes, before.route, anchor.route, moved_load)):
                continue
            change = entering + leg(net, last.place, other_last.next_place) - last.leg
            if other_length:
                change += leg(net, before.place, anchor.after) - other_last.leg
            change += leg(net, other_last.place if other_length else before.place, last.next_place)
            if change < allowance and _exchange(
                net, routes, drafts, first, length, anchor_index, other_length, allowance
            ):
                return True
    return False


@inline
def _has_room(routes: Routes, origin: int, target: int, load: int) -> bool:
    """Tell whether so much of the first kind of load, perhaps below 0, can change routes."""
    return -routes.room[origin] <= load <= routes.room[target]


@helper
def _exchange(
    net: Network,
    routes: Routes,
    drafts: Drafts,
    first: int,
    length: int,
    anchor: int,
    other_length: int,
    allowance: int,
) -> bool:
    """Exchange the stretch from ``first`` on with the one after an anchor, if that is allowed."""
    route = routes.nodes[first].route
    other = routes.nodes[anchor].route
    size = list_route(routes, route, drafts.old, 0)
    other_size = list_route(routes, other, drafts.other_old, 0)
    start = _position(drafts.old, size, first)
    other_start = _position(drafts.other_old, other_size, anchor) + 1
    end = size if length == _TAIL else start + length
    other_end = other_size if other_length == _TAIL else other_start + other_length
    given = drafts.old[start:end]
    received = drafts.other_old[other_start:other_end]
    size = _splice(drafts.old[:size], start, end, received, drafts.new)
    if route == other:
        position = other_start if other_start <= start else other_start - length
        size = _splice(drafts.new[:size], position, position, given, drafts.other_new)
        return _adopt(net, routes, route, drafts.other_new[:size], route, given[:0], allowance)
    whole = drafts.other_old[:other_size]
    other_size = _splice(whole, other_start, other_end, given, drafts.other_new)
    other_stops = drafts.other_new[:other_size]
    return _adopt(net, routes, route, drafts.new[:size], other, other_stops, allowance)


@helper
def _reverse(
    net: Network, routes: Routes, drafts: Drafts, one: int, other: int, allowance: int
) -> bool:
    """2-opt: turn round the stretch after the earlier of two customers, up to the later."""
    route = routes.nodes[one].route
    stops = drafts.new
    size = list_route(routes, route, stops, 0)
    left = min(_position(stops, size, one), _position(stops, size, other)) + 1
    right = max(_position(stops, size, one), _position(stops, size, other))
    while left < right:
        stops[left], stops[right] = stops[right], stops[left]
        left += 1
        right -= 1
    return _adopt(net, routes, route, stops[:size], route, stops[:0], allowance)


@helper
def _swap_star(
    net: Network, routes: Routes, drafts: Drafts, one: int, other: int, allowance: int
) -> bool:
    """Let two customers change routes, each to its cheapest position there (Vidal, 2022)."""
    route = routes.nodes[one].route
    other_route = routes.nodes[other].route
    size = routes.states[route].size
    other_size = routes.states[other_route].size
    load = demand_of(net, one, 0) - demand_of(net, other, 0)
    if size + other_size > _SWAP_STAR_SIZE or not _has_room(routes, route, other_route, load):
        return False
    change = _substitute(net, routes, one, other, drafts.new)
    change += _substitute(net, routes, other, one, drafts.other_new)
    other_stops = drafts.other_new[:other_size]
    return change < allowance and _adopt(
        net, routes, route, drafts.new[:size], other_route, other_stops, allowance
    )


@helper
def _substitute(net: Network, routes: Routes, leaving: int, coming: int, stops: Ints) -> int:
    """Write out the route of one customer with another instead. Return the change in its cost."""
    node = routes.nodes[leaving]
    before = routes.nodes[node.before]
    size = list_route(routes, node.route, stops, 0)
    for i in range(_position(stops, size, leaving), size - 1):
        stops[i] = stops[i + 1]
    vehicle = net.kinds[routes.states[node.route].kind]
    cheapest = HUGE
    position = 0
    origin = vehicle.start
    for i in range(size):
        end = stops[i] if i < size - 1 else vehicle.end
        detour = leg(net, origin, coming) + leg(net, coming, end) - leg(net, origin, end)
        if detour < cheapest:
            cheapest = detour
            position = i
        origin = end
    for i in range(size - 1, position, -1):
        stops[i] = stops[i - 1]
    stops[position] = coming
    routes.totals.work += 5 * size
    return cheapest + leg(net, before.place, node.next_place) - before.leg - node.leg


@helper
def _adopt(
    net: Network,
    routes: Routes,
    route: int,
    stops: Ints,
    other: int,
    other_stops: Ints,
    allowance: int,
) -> bool:
    """Give one or two routes new stops, if they are sound and add less than ``allowance``."""
    state = routes.states[route]
    other_state = routes.states[other]
    routes.totals.work += 30 + 6 * (len(stops) + len(other_stops))
    cost = _route_cost(net, state.kind, stops) + _route_cost(net, other_state.kind, other_stops)
    old_cost = state.cost if other == route else state.cost + other_state.cost
    if cost >= _UNSOUND or cost - old_cost >= allowance:
        return False
    rewrite(net, routes, route, state.kind, stops, len(stops))
    if other != route:
        rewrite(net, routes, other, other_state.kind, other_stops, len(other_stops))
    return True


@helper
def _route_cost(net: Network, kind: int, stops: Ints) -> int:
    if len(stops) == 0:
        return 0
    for load in range(net.loads):
        carried = 0
        for stop in stops:
            carried += demand_of(net, stop, load)
        if carried > net.capacity[kind, load]:
            return _UNSOUND
    vehicle = net.kinds[kind]
    total = vehicle.fixed_cost
    now = vehicle.leaves
    origin = vehicle.start
    for i in range(len(stops) + 1):
        end = stops[i] if i < len(stops) else vehicle.end
        cost = leg(net, origin, end)
        if cost >= net.no_road:
            return _UNSOUND
        if net.is_timed:
            window = net.windows[end]
            now += drive(net, origin, end, cost)
            if now > (window.closes if i < len(stops) else vehicle.due):
                return _UNSOUND
            now = max(now, window.opens) + window.service
        total += cost
        origin = end
    return total


@helper
def _position(stops: Ints, size: int, node: int) -> int:
    """Return where a node is among so many stops, or -1 for the depot before them."""
    for i in range(size):
        if stops[i] == node:
            return i
    return -1


@helper
def _splice(stops: Ints, start: int, end: int, middle: Ints, spliced: Ints) -> int:
    """Write out stops with ``middle`` in place of a stretch of them, and return how many it is."""
    for i in range(start):
        spliced[i] = stops[i]
    for i in range(len(middle)):
        spliced[start + i] = middle[i]
    shift = start + len(middle) - end
    for i in range(end, len(stops)):
        spliced[i + shift] = stops[i]
    return len(stops) + shift
