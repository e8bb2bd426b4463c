"""What a search keeps of the plans that it passes: the best one, and a log of routes."""

from typing import NamedTuple

from portfolio.kernels.jit import HUGE, Ints, at, inline, ints
from portfolio.kernels.references import by_reference
from portfolio.problems.routing.fleet.search.loading import Links, links_of
from portfolio.problems.routing.fleet.search.routes import Routes, is_sound, list_route
from portfolio.problems.search.structs import new_struct


class Score:
    """Of the best plan."""

    served: int  # -1 until there is one
    cost: int
    stale: int  # the length of the list of stale nodes


@by_reference
class Best(NamedTuple):
    """The best sound plan so far. Keeping a new one takes only as long as the changes since did."""

    links: Links
    score: Score
    stale: Ints  # the nodes that have changed since
    is_stale: Ints


def new_best(routes: Routes) -> Best:
    """Begin with the present plan, if it is sound."""
    score = new_struct(Score)
    score.served = routes.totals.served if is_sound(routes.totals) else -1
    score.cost = routes.totals.cost if is_sound(routes.totals) else HUGE
    return Best(links_of(routes), score, ints(len(routes.nodes) + 1), ints(len(routes.nodes)))


@inline
def note_changes(best: Best, routes: Routes) -> None:
    """Take note of a step that is about to be committed, and keep the plan if it is the best."""
    score = best.score
    totals = routes.totals
    for i in range(totals.saved_nodes):
        _mark_stale(best, at(routes.node_trail, i).index)
    for i in range(totals.saved_routes):
        _mark_stale(best, routes.places + 2 * at(routes.route_trail, i).index)
    if not is_sound(totals) or (-totals.served, totals.cost) >= (-score.served, score.cost):
        return
    for i in range(score.stale):
        node = best.stale[i]
        best.is_stale[node] = 0
        best.links.after[node] = routes.nodes[node].after
        if node >= routes.places:
            state = routes.states[(node - routes.places) >> 1]
            best.links.kinds[state.index] = state.kind if state.size else -1
    score.stale = 0
    score.served = totals.served
    score.cost = totals.cost


@inline
def _mark_stale(best: Best, node: int) -> None:
    best.stale[best.score.stale] = node
    best.score.stale += 1 - at(best.is_stale, node)
    best.is_stale[node] = 1


@inline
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
