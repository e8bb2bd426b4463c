"""The ways to take customers out of a plan, around one that is the seed.

Strings are those of "slack induction by string removals" (Christiaens and Vanden Berghe, 2020).
"""

import math

from portfolio.kernels.jit import at, below, helper, inline, uniform
from portfolio.problems.routing.fleet.search.editing import cut
from portfolio.problems.routing.fleet.search.network import Network, leg
from portfolio.problems.routing.fleet.search.routes import ABSENT, Routes, first_node, is_customer
from portfolio.problems.routing.fleet.search.step import MOST_REMOVED, Step

#: A long route may lose several strings, if so many customers lie between them.
_APART = 3
#: A step takes up so many absent customers at most.
_MOST_TAKEN_UP = 4


@helper
def ruin(net: Network, routes: Routes, step: Step, seed: int) -> None:
    """Ruin the plan in one of the ways that the tactics call for."""
    tactics = step.tactics
    if routes.totals.used == 0:
        return
    draw = uniform(step.rng)
    if draw < tactics.in_time + tactics.worst:
        _remove_singly(net, routes, step, seed, draw < tactics.in_time)
        return
    if draw > 1 - tactics.whole_route:
        _remove_route(net, routes, step, seed)
    _remove_strings(net, routes, step, seed)


@helper
def remove(net: Network, routes: Routes, step: Step, first: int, count: int) -> None:
    """Take so many customers in a row out of a route, as far as the step has room for them."""
    _remove(net, routes, step, first, count)


@inline
def _remove(net: Network, routes: Routes, step: Step, first: int, count: int) -> None:
    tally = step.tally
    count = min(count, MOST_REMOVED - tally.removed)
    if count > 0:
        step.gaps[tally.gaps] = at(routes.nodes, first).before
        tally.gaps += 1
        cut(net, routes, first, count, step.removed, tally.removed)
        tally.removed += count


@inline
def _neighbour(net: Network, seed: int, rank: int) -> int:
    """Return the seed for rank 0, and then its neighbours."""
    return net.near[seed, rank - 1] if rank else seed


@inline
def _remove_strings(net: Network, routes: Routes, step: Step, seed: int) -> None:
    tactics = step.tactics
    number = step.tally.number
    longest = min(tactics.longest, routes.totals.served / max(routes.totals.used, 1))
    strings = 1 + int(uniform(step.rng) * (4 * tactics.removed / (1 + longest) - 1))
    for rank in range(net.near.shape[1] + 1):
        customer = _neighbour(net, seed, rank)
        route = at(routes.nodes, customer).route
        if route < 0 or at(step.ruined, route) == number or at(step.beside_gap, customer) == number:
            continue
        size = at(routes.states, route).size
        length = 1 + int(uniform(step.rng) * min(size, longest))
        spared = 0
        if 1 < length < size and uniform(step.rng) < tactics.split:
            spared = min(1 + int(-math.log(uniform(step.rng)) * tactics.spared), size - length)
        first = _string_around(routes, step, customer, length + spared)
        count = 1 + below(step.rng, length - 1) if spared else length
        while length:
            following = _ahead(routes, first, count + spared)
            _remove(net, routes, step, first, count)
            first = following
            length -= count
            count = length
            spared = 0
        if size <= tactics.short_route:
            step.ruined[route] = number
        else:
            _mark_beside_gap(routes, step, first)
        strings -= 1
        if strings == 0:
            break


@inline
def _string_around(routes: Routes, step: Step, customer: int, length: int) -> int:
    """Return the first of so many customers in a row, among whom is the given one."""
    behind = length - 1
    node = customer
    for _ in range(below(step.rng, length)):
        node = at(routes.nodes, node).after
        if not is_customer(routes, node):
            break
        behind -= 1
    first = customer
    for _ in range(behind):
        node = at(routes.nodes, first).before
        if not is_customer(routes, node):
            break
        first = node
    return first


@inline
def _ahead(routes: Routes, node: int, count: int) -> int:
    for _ in range(count):
        node = at(routes.nodes, node).after
    return node


@inline
def _mark_beside_gap(routes: Routes, step: Step, after_gap: int) -> None:
    forward = after_gap
    backward = at(routes.nodes, after_gap).before
    for _ in range(_APART):
        if is_customer(routes, forward):
            step.beside_gap[forward] = step.tally.number
            forward = at(routes.nodes, forward).after
        if is_customer(routes, backward):
            step.beside_gap[backward] = step.tally.number
            backward = at(routes.nodes, backward).before


@helper
def _remove_route(net: Network, routes: Routes, step: Step, seed: int) -> None:
    """Empty the smaller of two routes near the seed, which may save a vehicle."""
    route = routes.nodes[seed].route
    other = routes.nodes[net.near[seed, below(step.rng, net.near.shape[1])]].route
    if route < 0 or (other >= 0 and routes.states[other].size < routes.states[route].size):
        route = other
    if route >= 0 and routes.states[route].size <= MOST_REMOVED // 2:
        first = routes.nodes[first_node(routes, route)].after
        remove(net, routes, step, first, routes.states[route].size)


@helper
def _remove_singly(net: Network, routes: Routes, step: Step, seed: int, by_time: bool) -> None:
    """Remove neighbours that are served at about the seed's time, or else on the worst detours."""
    count = net.near.shape[1] + 1
    scores = step.stops
    for rank in range(count):
        node = routes.nodes[_neighbour(net, seed, rank)]
        if node.route < 0:
            score = 0.0
        elif by_time:
            score = (1.0 + rank) * (1.0 + abs(node.leaves - routes.nodes[seed].leaves)) ** 0.5
        else:
            before = routes.nodes[node.before]
            score = leg(net, before.place, node.next_place) - before.leg - node.leg
        scores[rank] = int(score * (1 + uniform(step.rng)))
    for _ in range(1 + int(2 * uniform(step.rng) * step.tactics.removed)):
        chosen = -1
        for rank in range(count):
            is_served = routes.nodes[_neighbour(net, seed, rank)].route >= 0
            if is_served and (chosen < 0 or scores[rank] < scores[chosen]):
                chosen = rank
        if chosen >= 0:
            remove(net, routes, step, _neighbour(net, seed, chosen), 1)
        routes.totals.work += 2 * count


@helper
def take_up_absent(net: Network, routes: Routes, step: Step, seed: int) -> None:
    """Add one absent customer from anywhere, and a few from near the seed, to those removed."""
    tally = step.tally
    anyone = step.absent[below(step.rng, tally.absent)]
    taken = 0
    for rank in range(-1, net.near.shape[1] + 1):
        customer = anyone if rank < 0 else _neighbour(net, seed, rank)
        is_new = rank < 0 or (customer != anyone and (rank == 0 or customer != seed))
        if not (is_new and step.absent_at[customer] >= 0):
            continue
        if rank > 0 and uniform(step.rng) < 0.5:
            continue
        if routes.nodes[customer].route == ABSENT and tally.removed < MOST_REMOVED:
            step.removed[tally.removed] = customer
            tally.removed += 1
            tally.gain += step.weight[customer]
        taken += 1
        if taken == _MOST_TAKEN_UP:
            break
    routes.totals.work += 100
