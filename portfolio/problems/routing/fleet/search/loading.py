"""Takes solutions, as the engine knows them, into ``Routes`` and out again."""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Ints, ints, kernel
from portfolio.problems.routing.fleet.search.editing import open_route, rewrite
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.network import Network
from portfolio.problems.routing.fleet.search.routes import Routes, empty_routes, first_node
from portfolio.problems.routing.fleet.search.trail import commit


class Links(NamedTuple):
    """A plan in the least form from which its solution can be read."""

    after: Ints  # (nodes)
    kinds: Ints  # (slots) -1 for a closed route


def load(model: FleetModel, solution: Solution) -> Routes:
    """Return a plan with the routes of a solution, numbered in its order. They may break limits."""
    routes = empty_routes(model.net, model.customers, model.counts)
    _load(model.net, routes, np.array(solution, np.int64))
    return routes


def route_costs(model: FleetModel, solution: Solution) -> Ints:
    """Return the whole cost of each route of a solution, with that of its vehicle."""
    routes = load(model, solution)
    return routes.states["cost"][: routes.totals.used].copy()


def links_of(routes: Routes) -> Links:
    """Return a copy of the plan."""
    kinds = np.where(routes.states["size"] > 0, routes.states["kind"], -1)
    return Links(routes.nodes["after"].astype(np.int64), kinds)


def unload(routes: Routes, links: Links | None = None) -> Solution:
    """Return the solution of a plan, or of a copy that was made of it earlier."""
    after, kinds = links or links_of(routes)
    used = np.flatnonzero(kinds >= 0)
    starts = first_node(routes, used)  # type: ignore[arg-type]
    order = np.lexsort((after[starts], kinds[used]))
    solution = ints(routes.places + len(used))
    length = _write(routes.places, after, np.asarray(starts)[order], kinds[used[order]], solution)
    return solution[:length].copy()


@kernel
def _load(net: Network, routes: Routes, solution: Solution) -> None:
    end = 0
    while end < len(solution):
        kind = -1 - solution[end]
        start = end + 1
        end = start
        while end < len(solution) and solution[end] >= 0:
            end += 1
        if end > start:
            rewrite(net, routes, open_route(net, routes, kind), kind, solution[start:], end - start)
    commit(routes)


@kernel
def _write(places: int, after: Ints, starts: Ints, kinds: Ints, solution: Solution) -> int:
    length = 0
    for i in range(len(starts)):
        solution[length] = -1 - kinds[i]
        length += 1
        node = after[starts[i]]
        while node < places:
            solution[length] = node
            length += 1
            node = after[node]
    return length
