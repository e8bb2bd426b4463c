"""What a search keeps of the plans that it passes: copies of sound ones, and a log of routes."""

from typing import NamedTuple

from portfolio.kernels.jit import Ints, at, helper, inline, ints
from portfolio.kernels.references import by_reference
from portfolio.problems.routing.fleet.search.loading import Links, links_of
from portfolio.problems.routing.fleet.search.routes import (
    Routes,
    first_node,
    is_customer,
    is_sound,
    list_route,
)
from portfolio.problems.search.structs import new_struct


class Score:
    """Of a copy."""

    served: int  # -1 while there is none
    cost: int
    stale: int  # the length of the list of stale nodes


@by_reference
class Copy(NamedTuple):
    """A sound plan that the search has passed. Renewing it takes as long as the changes did."""

    links: Links
    score: Score
    stale: Ints  # the nodes that have changed since
    is_stale: Ints


def new_copy(routes: Routes) -> Copy:
    """Begin with the present plan, if it is sound."""
    score = new_struct(Score)
    score.served = routes.totals.served if is_sound(routes.totals) else -1
    score.cost = routes.totals.cost
    return Copy(links_of(routes), score, ints(len(routes.nodes) + 1), ints(len(routes.nodes)))


@inline
def is_better(routes: Routes, copy: Copy) -> bool:
    """Tell whether the plan serves more customers than the copy, or as many for less."""
    return (-routes.totals.served, routes.totals.cost) < (-copy.score.served, copy.score.cost)


@helper
def note_changes(copy: Copy, routes: Routes, renews: bool) -> None:
    """Take note of a step that is about to be committed, and perhaps renew the copy."""
    score = copy.score
    totals = routes.totals
    for i in range(totals.saved_nodes):
        _mark_stale(copy, at(routes.node_trail, i).index)
    for i in range(totals.saved_routes):
        _mark_stale(copy, first_node(routes, at(routes.route_trail, i).index))
    totals.work += 2 * totals.saved_nodes
    if not renews:
        return
    for i in range(score.stale):
        node = copy.stale[i]
        copy.is_stale[node] = 0
        copy.links.after[node] = routes.nodes[node].after
        if not is_customer(routes, node):
            state = routes.states[(node - routes.places) >> 1]
            copy.links.kinds[state.index] = state.kind if state.size else -1
    score.stale = 0
    score.served = totals.served
    score.cost = totals.cost


@inline
def _mark_stale(copy: Copy, node: int) -> None:
    copy.stale[copy.score.stale] = node
    copy.score.stale += 1 - at(copy.is_stale, node)
    copy.is_stale[node] = 1


@helper
def log_routes(log: Ints, routes: Routes) -> None:
    """Append the sound routes that a step has changed, while there is room.

    Cell 0 counts the cells after it that are in use. An entry is the plan's cost, the route's
    kind, cost and size, and its customers.
    """
    for i in range(routes.totals.saved_routes):
        old = routes.route_trail[i]
        state = routes.states[old.index]
        start = log[0] + 1
        is_new = state.cost != old.cost or state.size != old.size
        if is_new and state.size and is_sound(state) and start + 4 + state.size <= len(log):
            log[start] = routes.totals.cost
            log[start + 1] = state.kind
            log[start + 2] = state.cost
            log[start + 3] = state.size
            log[0] = list_route(routes, state.index, log, start + 4) - 1
            routes.totals.work += 10 + 2 * state.size
