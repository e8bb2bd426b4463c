"""CP-SAT's circuit model, on only those edges that a better tour could use."""

import math

import numpy as np

from portfolio.core.arm import ArmOutput, RunContext
from portfolio.kernels.jit import Ints, ints
from portfolio.problems.routing.checker import tour_cost
from portfolio.problems.routing.tour.candidates import Edges
from portfolio.problems.routing.tour.model import TourModel
from portfolio.problems.routing.tour.proof.edges import first_order, promising_edges
from portfolio.problems.routing.tour.search import SECONDS_PER_WORK, TourSearch
from portfolio.problems.routing.tour.space import FIXED
from portfolio.problems.routing.tour.sparse_graph import graph_of
from portfolio.problems.search.cp_sat import CpSatResult, minimise, new_model

MAX_STOPS = 1000
#: The model gets so many edges per node, or so many in all, whichever is more.
_EDGES_PER_NODE = 3
_EDGES = 500
#: A unit of CP-SAT's deterministic time takes about this long on circuits.
_SECONDS_PER_UNIT = 2.0
_QUICKER_WITHOUT_COSTS = 2
_LEAST_UNITS = 0.1
#: From here on the solver's bound, a float, is no longer exact.
_FLOAT_LIMIT = 2**53


def run(search: TourSearch, context: RunContext) -> ArmOutput:
    """Look for a tour shorter than the best one, and for a bound."""
    model = search.model
    hint = first_order(search, context)
    most_edges = max(_EDGES, _EDGES_PER_NODE * model.size)
    # Where the model is rounded, a better tour may seem a little longer.
    cutoff = model.length(hint) + 5 * model.units.error
    edges, bound_on_others = promising_edges(search, hint, cutoff, most_edges)
    if context.halt[0]:
        return search.output(hint)

    circuit = _Circuit(model, edges)
    circuit.improve_on(hint)
    units = _units(search, context)
    result = circuit.solve(context, units)
    if result.values is None:
        return search.output(hint)
    order = circuit.order(result.values)
    bound = -math.inf
    if result.bound < _FLOAT_LIMIT:
        bound = min(result.bound + circuit.offset, bound_on_others)
    output = search.output(order, bound)

    is_shortest = bound >= model.length(order)
    if is_shortest and model.units.error and output.solution is not None:
        # The model is rounded, so this tour is the best only if no other comes that close.
        cost = tour_cost(model.instance, output.solution)
        rival_length = model.units.length_limit(cost)
        if rival_length < bound_on_others:
            circuit.require_another(result.values, rival_length)
            if circuit.solve(context, units).bound == math.inf:
                return ArmOutput(output.solution, cost)
    return output


def find_any(search: TourSearch, context: RunContext) -> ArmOutput:
    """Unless a tour is known, look for one whatever its cost, or show that there is none.

    Where legs are few and one-way, each choice forces others. Local search cannot follow that.
    """
    if context.parents or context.halt[0]:
        return ArmOutput()
    model = search.model
    pairs = np.argwhere(model.stop_table() < (model.units.penalty or math.inf))
    if model.instance.directed:
        pairs = 2 * pairs + (1, 0)
    graph = graph_of(model, pairs)
    circuit = _Circuit(model, Edges(graph.origins, graph.ends, graph.lengths))
    units = _QUICKER_WITHOUT_COSTS * _units(search, context)
    result = circuit.solve(context, units, uses_lp=False)
    if result.values is None:
        return ArmOutput(None, math.inf if result.bound == math.inf else None)
    return search.output(circuit.order(result.values))


def _units(search: TourSearch, context: RunContext) -> float:
    """Return the deterministic time that a run may take."""
    return max(search.work(context.effort) * SECONDS_PER_WORK / _SECONDS_PER_UNIT, _LEAST_UNITS)


class _Circuit:
    """A CP-SAT model of the tours along some edges, with a variable for each arc between stops."""

    def __init__(self, model: TourModel, edges: Edges) -> None:
        self._model = model
        self._first_stop = 0
        self._num_stops = len(model.stop_at)
        #: What a tour's length has beyond the objective: the edges within stops.
        self.offset = FIXED * self._num_stops if model.instance.directed else 0
        self._arcs_per_edge = 1 if model.instance.directed else 2
        self._arcs, lengths = _arcs_of(model, edges)

        self._cp_model = new_model()
        self._is_used = [self._cp_model.new_bool_var("") for _ in self._arcs]
        arcs = list(zip(self._arcs.tolist(), self._is_used, strict=True))
        self._cp_model.add_circuit([(origin, end, is_used) for (origin, end), is_used in arcs])
        for edge in np.flatnonzero(lengths == FIXED).tolist():
            first_arc = self._arcs_per_edge * edge
            self._cp_model.add_bool_or(self._is_used[first_arc : first_arc + self._arcs_per_edge])
        weights = lengths.repeat(self._arcs_per_edge).tolist()
        self._objective = sum(
            weight * is_used for weight, is_used in zip(weights, self._is_used, strict=True)
        )

    def improve_on(self, hint: Ints) -> None:
        """Ask for the shortest tour, starting from this order."""
        stops = self._model.stops_of(hint)
        self._first_stop = stops[0]
        successor = ints(self._num_stops)
        successor[stops] = np.roll(stops, -1)
        for (origin, end), is_used in zip(self._arcs.tolist(), self._is_used, strict=True):
            self._cp_model.add_hint(is_used, bool(successor[origin] == end))
        self._cp_model.minimize(self._objective)

    def solve(self, context: RunContext, units: float, uses_lp: bool = True) -> CpSatResult:
        """Search for so many units of deterministic time."""
        return minimise(
            self._cp_model,
            context,
            units,
            linearization_level=2 if uses_lp else 0,
            search_branching="LP_SEARCH" if uses_lp else "AUTOMATIC_SEARCH",
            cp_model_presolve=False,
            cp_model_probing_level=0,
            symmetry_level=0,
        )

    def order(self, values: Ints) -> Ints:
        """Return the order of nodes that a solution stands for."""
        origins, ends = self._arcs[values[: len(self._arcs)] == 1].T
        successor = ints(self._num_stops)
        successor[origins] = ends
        stops = ints(self._num_stops, self._first_stop)
        for i in range(1, len(stops)):
            stops[i] = successor[stops[i - 1]]
        return self._model.nodes_of(stops)

    def require_another(self, values: Ints, longest: int) -> None:
        """Allow only tours up to this length that lack an edge of the given solution."""
        self._cp_model.add(self._objective <= longest - self.offset)
        has_edge = values[: len(self._arcs)].reshape(-1, self._arcs_per_edge).any(axis=1)
        its_arcs = np.flatnonzero(has_edge.repeat(self._arcs_per_edge))
        self._cp_model.add(sum(self._is_used[arc] for arc in its_arcs) < self._num_stops)


def _arcs_of(model: TourModel, edges: Edges) -> tuple[Ints, Ints]:
    """Return rows of two model stops, edge by edge, and the length of each edge that gave any.

    A symmetric edge gives an arc each way. A directed one gives one, unless it lies within a stop.
    """
    pairs = np.column_stack((edges.origins, edges.ends))
    if not model.instance.directed:
        return np.stack((pairs, pairs[:, ::-1]), axis=1).reshape(-1, 2), edges.lengths
    is_leg = edges.origins // 2 != edges.ends // 2
    starts_at_exit = edges.origins % 2 == 1
    arcs = np.where(starts_at_exit[:, None], pairs, pairs[:, ::-1]) // 2
    return arcs[is_leg], edges.lengths[is_leg]
