"""Searches, depth first, all tours that could be better than the best one known."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import ArmOutput, RunContext
from portfolio.kernels.jit import HUGE, Flags, Floats, Ints
from portfolio.problems.routing.checker import tour_cost
from portfolio.problems.routing.tour.candidates import Edges
from portfolio.problems.routing.tour.construct import along_edges
from portfolio.problems.routing.tour.eax.combiner import Eax
from portfolio.problems.routing.tour.local_search import LIN_KERNIGHAN, improve
from portfolio.problems.routing.tour.proof.cuts import violated_cuts
from portfolio.problems.routing.tour.proof.edges import first_order, promising_edges
from portfolio.problems.routing.tour.proof.relaxation import Relaxation
from portfolio.problems.routing.tour.proof.simplex import TOLERANCE, optimise
from portfolio.problems.routing.tour.search import SECONDS_PER_WORK, TourSearch

MAX_STOPS = 300
#: All edges of 100 stops fit, even with one-way legs and a dummy.
_MOST_EDGES = 10_500
#: An attempt has the work of at least so many seconds, since a proof ends the solve.
LEAST_SECONDS = 3.0
#: What steps cost, in the units of ``TourSearch.work``.
_PIVOT_WORK = 0.025  # per entry of the tableau
_ROUND_WORK = 50_000
_COPY_PIVOTS = 5  # copying a tableau takes as long as so many pivots
#: In typical lengths: pivots go on this far past the cutoff, to make up for their errors.
_MARGIN = 1e-3
#: The entries of all tableaus that wait their turn: 400 MB.
_MOST_ENTRIES = 50_000_000
_PIVOTS_PER_ROW = 20
#: No more combs are sought after so many rounds in a row that each close less of a gap than this.
_SLOW_ROUNDS = 3
_SLOW_SHARE = 0.02
#: So many edges are tried for a split, with so many pivots on each side.
_TRIED_EDGES = 8
_TRIAL_PIVOTS = 15
_FIRST_ROUNDINGS = 60
_ROUNDING_EFFORT = 0.2
_GENERATIONS = 30
_ROUNDING_NOISE = 1.0


class _Node(NamedTuple):
    relaxation: Relaxation
    bound: float  # on the lengths of its tours


def run(search: TourSearch, context: RunContext) -> ArmOutput:
    """Look for a tour shorter than the best one, and for a bound."""
    tree = _Tree(search, context)
    edges, bound_on_others = promising_edges(search, tree.best, tree.cutoff, _MOST_EDGES)
    is_allowed = edges.lengths < (search.model.units.penalty or math.inf)
    allowed = Edges._make(array[is_allowed] for array in edges)
    work = max(search.work(context.effort), LEAST_SECONDS / SECONDS_PER_WORK)
    bound_on_unexplored = tree.explore(allowed, work)
    # Every shorter tour has been offered to the tree, and so is no better than its best.
    bound = min(bound_on_unexplored, bound_on_others, tree.cutoff)
    if tree.cost is None:
        return search.output(tree.best, bound)
    tour = search.output(tree.best).solution
    return ArmOutput(tour, min(tree.cost, search.model.cost_bound(bound)))


class _Tree:
    """The state of a search."""

    def __init__(self, search: TourSearch, context: RunContext) -> None:
        order = first_order(search, context)
        self._search = search
        self._halt = context.halt
        self._rng = np.random.default_rng(context.seed)
        self._work = 0.0
        self._has_split = False
        self.best = order
        #: The user's cost of the best order, if the model is rounded and so cannot rank near ties.
        self.cost: float | None = None
        #: Only tours below this model length are sought. It never rises.
        self.cutoff = HUGE
        self._offer(order)

    def explore(self, edges: Edges, work: float) -> float:
        """Search the tours along these edges. Return a bound on those that it had no time for."""
        unit = self._search.candidates.typical_length
        nodes = [_Node(Relaxation.of(self._search.model.size, edges, unit), -math.inf)]
        while nodes:
            nodes += self._children(nodes.pop(), work)
            entries = sum(node.relaxation.tableau.entries.size for node in nodes)
            if self._work > work or self._halt[0] or entries > _MOST_ENTRIES:
                break
        return min((node.bound for node in nodes), default=math.inf)

    def _offer(self, order: Ints) -> None:
        """Keep an order if it is the best so far."""
        model = self._search.model
        length = model.length(order)
        if length >= self.cutoff:
            return
        tour = self._search.output(order).solution
        if tour is not None and model.units.error:
            cost = tour_cost(model.instance, tour)
            if self.cost is None or cost < self.cost:
                self.best = order
                self.cost = cost
                self.cutoff = min(self.cutoff, model.units.length_limit(cost) + 1)
        elif self.cost is None:
            self.best = order
            self.cutoff = length

    def _children(self, node: _Node, work: float) -> list[_Node]:
        """Tighten a node by cuts, and split it unless it is settled. The better half comes last."""
        relaxation, bound = node
        slow_rounds = 0
        has_rounded = False
        while bound < self.cutoff:
            most_pivots = _PIVOTS_PER_ROW * len(relaxation.rows.limits)
            self._optimise(relaxation, bound, most_pivots)
            self._work += _ROUND_WORK
            proved = relaxation.bound()
            is_slow = proved.length - bound < _SLOW_SHARE * (self.cutoff - bound)
            slow_rounds = slow_rounds + 1 if is_slow else 0
            bound = max(bound, proved.length)
            if bound >= self.cutoff:
                break
            relaxation = relaxation.narrowed(proved, self.cutoff, keeps_cuts=is_slow)
            cuts = violated_cuts(relaxation, self._rng, with_combs=slow_rounds < _SLOW_ROUNDS)
            if self._work > work or self._halt[0]:
                return [_Node(relaxation, bound)]
            is_whole = _doubts(relaxation).max(initial=0.0) < TOLERANCE
            if cuts is not None:
                relaxation = relaxation.with_rows(cuts)
                continue
            if not relaxation.is_free.any():
                self._offer(self._order_along(relaxation, relaxation.is_required))
                break
            if is_whole:
                self._offer(self._order_along(relaxation, relaxation.shares > 0.5))
            elif not has_rounded:
                has_rounded = True
                if self._round(relaxation):
                    continue  # a better tour rules more edges out
            if bound < self.cutoff:
                return self._split(relaxation, bound)
        return []

    def _round(self, relaxation: Relaxation) -> bool:
        """Improve tours along the edges with the highest shares. Tell whether one is the best yet.

        The first solution is given the most tries, since a good tour makes all later steps cheap.
        """
        search = self._search
        cutoff = self.cutoff
        used = np.flatnonzero(relaxation.shares > TOLERANCE)
        work_each = search.work(_ROUNDING_EFFORT)
        tours = []
        for _ in range(1 if self._has_split else _FIRST_ROUNDINGS):
            appeal = relaxation.shares[used] + _ROUNDING_NOISE * self._rng.random(len(used))
            order = self._order_along(relaxation, used[np.argsort(-appeal, kind="stable")])
            seed = int(self._rng.integers(2**63))
            order, work = improve(search, order, LIN_KERNIGHAN, work_each, seed, self._halt)
            self._work += work
            self._offer(order)
            tours.append(search.model.decode(order))
        if len(tours) > 1:
            self._combine(tours)
        return self.cutoff < cutoff

    def _combine(self, tours: list[Ints]) -> None:
        """Offer the best that crossover makes of these tours."""
        eax = Eax(self._search, _GENERATIONS, int(self._rng.integers(2**63)), self._halt, tours)
        while eax.step(lambda breed: breed(), time_used=0.0):
            pass
        best = eax.take_improvement()
        if best is not None:
            self._offer(self._search.model.encode(best))

    def _order_along(self, relaxation: Relaxation, chosen: Ints | Flags) -> Ints:
        """Return an order that takes each of the chosen edges in turn, if it fits."""
        origins, ends, _ = relaxation.edges
        search = self._search
        return along_edges(
            search.model, search.candidates, origins[chosen], ends[chosen], self._rng
        )

    def _split(self, relaxation: Relaxation, bound: float) -> list[_Node]:
        """Split on the edge that raises both halves most in a short trial (strong branching)."""
        self._has_split = True
        doubts = _doubts(relaxation)
        doubtful = np.flatnonzero(relaxation.is_free & (doubts > TOLERANCE))
        if len(doubtful):
            appeal = doubts[doubtful] * (relaxation.edges.lengths[doubtful] + relaxation.unit)
            tried = doubtful[np.argsort(-appeal, kind="stable")[:_TRIED_EDGES]]
        else:
            # The solution is a tour, but others may come within the model's rounding of it.
            tried = np.argmax(relaxation.is_free * (1 + relaxation.shares), keepdims=True)
        best_halves: list[Relaxation] = []
        best_score = -math.inf
        for edge in tried.tolist():
            halves = [relaxation.with_edge_settled(edge, is_taken) for is_taken in (False, True)]
            rises = [self._optimise(half, bound, _TRIAL_PIVOTS) for half in halves]
            score = math.prod(max(rise, TOLERANCE) for rise in rises)
            if not best_halves or score > best_score:
                best_halves = halves if rises[0] >= rises[1] else halves[::-1]
                best_score = score
        return [_Node(half, bound) for half in best_halves]

    def _optimise(self, relaxation: Relaxation, bound: float, most_pivots: int) -> float:
        """Pivot until the bound has surely passed the cutoff. Return the rise, up to that."""
        lowest = max(bound, -relaxation.num_nodes)
        room = (self.cutoff - lowest) / relaxation.unit + _MARGIN
        rise, pivots = optimise(relaxation.tableau, room, most_pivots, self._halt)
        self._work += (pivots + _COPY_PIVOTS) * _PIVOT_WORK * relaxation.tableau.entries.size
        return min(rise, room)


def _doubts(relaxation: Relaxation) -> Floats:
    """Return how far each edge's share is from being whole."""
    return np.abs(relaxation.shares - np.rint(relaxation.shares))
