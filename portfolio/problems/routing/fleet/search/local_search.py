"""Iterated local search: a few random moves, and then improving ones until none is left."""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt, Solution
from portfolio.kernels.jit import HUGE, Ints, Rng, below, halted, helper, ints, kernel, new_rng
from portfolio.kernels.references import by_reference
from portfolio.problems.routing.fleet.search.loading import load, unload
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.moves import Drafts, new_drafts, try_moves
from portfolio.problems.routing.fleet.search.network import Network
from portfolio.problems.routing.fleet.search.routes import Routes, is_customer
from portfolio.problems.routing.fleet.search.trail import commit, roll_back

#: A customer is tried beside so many neighbours.
_NEIGHBOURS = 16


@by_reference
class _Agenda(NamedTuple):
    """The customers whose moves are still to be tried."""

    stack: Ints
    size: Ints  # one cell
    is_listed: Ints


def local_search(
    model: FleetModel, solution: Solution, kicks: int, work: int, seed: int, halt: Halt
) -> Solution:
    """Improve a solution that breaks no limit. It keeps its customers, and gains no route.

    Args:
        model: The instance.
        solution: Where to start.
        kicks: How many random moves lead from one local optimum towards the next.
        work: How much to do, in units of ``SECONDS_PER_WORK``.
        seed: For all random choices.
        halt: Ends the search at once.
    """
    routes = load(model, solution)
    places = model.net.places
    served = np.random.default_rng(seed).permutation(solution[solution >= 0])
    agenda = _Agenda(ints(places), ints(1), ints(places))
    _iterate(
        model.net, routes, new_drafts(places), agenda, served, kicks, work, new_rng(seed), halt
    )
    return unload(routes)


@kernel
def _iterate(
    net: Network,
    routes: Routes,
    drafts: Drafts,
    agenda: _Agenda,
    served: Ints,
    kicks: int,
    work: int,
    rng: Rng,
    halt: Halt,
) -> None:
    for customer in served:
        _list(routes, agenda, customer)
    totals = routes.totals
    best = totals.cost
    neighbours = min(_NEIGHBOURS, net.near.shape[1])
    while len(served) and totals.work < work and not halted(halt):
        while agenda.size[0] and totals.work < work and not halted(halt):
            agenda.size[0] -= 1
            customer = agenda.stack[agenda.size[0]]
            agenda.is_listed[customer] = 0
            for rank in range(neighbours):
                _move(net, routes, drafts, agenda, customer, net.near[customer, rank], 0)
        if totals.cost <= best:
            best = totals.cost
            commit(routes)
        else:
            roll_back(net, routes)
        centre = served[below(rng, len(served))]
        for _ in range(kicks):
            one = net.near[centre, below(rng, neighbours)]
            other = net.near[one, below(rng, neighbours)]
            _move(net, routes, drafts, agenda, one, other, HUGE)
        totals.work += 50
    roll_back(net, routes)


@helper
def _move(
    net: Network,
    routes: Routes,
    drafts: Drafts,
    agenda: _Agenda,
    customer: int,
    neighbour: int,
    allowance: int,
) -> None:
    """Try to bring two customers together. If that changes the plan, list those around them."""
    node = routes.nodes[customer]
    near = routes.nodes[neighbour]
    if customer == neighbour or min(node.route, near.route) < 0:
        return
    around = (node.index, node.before, node.after, near.index, near.before, near.after)
    if try_moves(net, routes, drafts, customer, neighbour, allowance):
        for index in around:
            _list(routes, agenda, np.int64(index))  # type: ignore[arg-type]


@helper
def _list(routes: Routes, agenda: _Agenda, node: int) -> None:
    if is_customer(routes, node) and not agenda.is_listed[node]:
        agenda.is_listed[node] = 1
        agenda.stack[agenda.size[0]] = node
        agenda.size[0] += 1
