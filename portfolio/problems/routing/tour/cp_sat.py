"""CP-SAT's circuit model, on only those edges that a better tour could use.

A tour through an edge is at least as long as the Held-Karp bound plus the edge's alpha, which
rules out most edges once a good tour is known.
"""

import math
from functools import partial

import numpy as np

from portfolio.core.arm import ArmOutput, RunContext
from portfolio.kernels.jit import Ints, ints
from portfolio.problems.routing.checker import tour_cost
from portfolio.problems.routing.tour.candidates import graph_of, held_karp_bound
from portfolio.problems.routing.tour.construct import savings
from portfolio.problems.routing.tour.one_tree import nearness
from portfolio.problems.routing.tour.search import SECONDS_PER_WORK, TourSearch
from portfolio.problems.routing.tour.space import FIXED
from portfolio.problems.search.cp_sat import minimise, new_model

MAX_STOPS = 1000
#: At most so many edges per stop, or so many in all, whichever is more.
_EDGES_PER_STOP, _EDGES = 3, 500
#: A unit of CP-SAT's deterministic time takes about this long on circuits.
_SECONDS_PER_UNIT = 2.0
_LEAST_UNITS = 0.1


def run(search: TourSearch, context: RunContext) -> ArmOutput:
    model = search.model
    if context.parents:
        hint = model.encode(context.parents[0])
    else:
        hint = savings(model, search.candidates, np.random.default_rng(context.seed))
    edges, lengths, beyond = _promising_edges(search, hint)
    if context.halt[0]:
        return search.outcome(hint)
    stops = model.stops_of(hint)
    following = ints(len(stops))
    following[stops] = np.roll(stops, -1)

    circuit = new_model()
    if model.instance.directed:
        crossing = edges[:, 0] // 2 != edges[:, 1] // 2
        edges, lengths = edges[crossing], lengths[crossing]
        arcs = np.where(edges[:, :1] % 2 == 1, edges, edges[:, ::-1])[:, None] // 2
    else:
        arcs = np.stack((edges, edges[:, ::-1]), axis=1)
    ways, arcs = arcs.shape[1], arcs.reshape(-1, 2)
    used = [circuit.new_bool_var("") for _ in arcs]
    circuit.add_circuit([(a, b, arc) for (a, b), arc in zip(arcs.tolist(), used, strict=True)])
    for edge in np.flatnonzero(lengths == FIXED).tolist():
        circuit.add_bool_or(used[ways * edge : ways * (edge + 1)])
    for arc, taken in zip(used, (following[arcs[:, 0]] == arcs[:, 1]).tolist(), strict=True):
        circuit.add_hint(arc, taken)
    weights = lengths.repeat(ways).tolist()
    total = sum(weight * arc for weight, arc in zip(weights, used, strict=True))
    circuit.minimize(total)

    units = search.work(context.effort) * SECONDS_PER_WORK / _SECONDS_PER_UNIT
    solve = partial(
        minimise,
        circuit,
        context,
        max(units, _LEAST_UNITS),
        linearization_level=2,
        search_branching="LP_SEARCH",
        cp_model_presolve=False,
        cp_model_probing_level=0,
        symmetry_level=0,
    )
    answer = solve()
    if answer.values is None:
        return search.outcome(hint)
    taken_arcs = arcs[answer.values[: len(arcs)] == 1]
    following[taken_arcs[:, 0]] = taken_arcs[:, 1]
    for i in range(1, len(stops)):
        stops[i] = following[stops[i - 1]]
    doors = FIXED * len(stops) if model.instance.directed else 0
    # Past 2**53 the solver's bound, a float, is no longer exact.
    bound = min(answer.bound + doors, beyond) if answer.bound < 2**53 else -math.inf
    order = model.nodes_of(stops)
    found = search.outcome(order, bound)
    if model.units.error and found.solution is not None and bound >= model.length(order):
        # The model is rounded, so this tour is the best only if no other comes that close.
        cost = tour_cost(model.instance, found.solution)
        close = model.units.length_limit(cost)
        taken = (answer.values[: len(arcs)].reshape(-1, ways).any(axis=1)).repeat(ways)
        circuit.add(total <= close - doors)
        circuit.add(sum(used[arc] for arc in np.flatnonzero(taken)) < len(stops))
        if close < beyond and solve().bound == math.inf:
            return ArmOutput(found.solution, cost)
    return found


def _promising_edges(search: TourSearch, hint: Ints) -> tuple[Ints, Ints, float]:
    """Return edges, the hint's among them, their lengths, and a bound for tours with any other."""
    model, penalties = search.model, search.candidates.penalties
    graph = graph_of(model, np.column_stack(np.triu_indices(model.size, 1)))
    bound = held_karp_bound(model, penalties, ints(1))
    least = bound + nearness(graph, penalties) * (1 - 1e-9) - 1e-12 * abs(bound)
    most = max(_EDGES, _EDGES_PER_STOP * model.size)
    cutoff = model.length(hint) - 0.999 + 5 * model.units.error
    if len(least) > most:
        cutoff = min(cutoff, np.partition(least, most)[most])
    place = np.argsort(hint)
    apart = np.abs(place[graph.origins] - place[graph.ends])
    kept = (least < cutoff) | (apart == 1) | (apart == model.size - 1)
    edges = np.column_stack((graph.origins, graph.ends))
    return edges[kept], graph.lengths[kept], float(least[~kept].min(initial=math.inf))
