"""The linear program of a tour: a share of each edge, two edges at each node, and cuts."""

import math
import operator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.kernels.jit import HUGE, Flags, Floats, Ints, ints
from portfolio.problems.routing.tour.candidates import Edges
from portfolio.problems.routing.tour.proof.simplex import Tableau, factorise
from portfolio.problems.routing.tour.space import FIXED

#: Priced lengths are scaled to whole numbers of at most so many bits.
_PRICE_BITS = 60
#: In typical lengths: noise on the costs, without which pivots stall among equal ones.
_NOISE = 1e-8
#: A cut with more slack than this is dropped.
_LOOSE = 0.01
#: With larger errors, a tableau is worked out afresh.
_MOST_DRIFT = 1e-7


class Rows(NamedTuple):
    """Constraints: for every tour, each row of weights adds up to at most its limit."""

    weights: NDArray[np.int16]  # (rows, edges)
    limits: Ints  # (rows)


class Bound(NamedTuple):
    """What the prices of the rows prove, in whole multiples of ``1 / scale``."""

    total: int
    reduced_costs: Ints  # (edges) what a tour pays on top if it goes against the sign
    scale: float  # a power of two

    @property
    def length(self) -> int:
        """No tour is shorter."""
        numerator, denominator = self.scale.as_integer_ratio()
        return -(-self.total * denominator // numerator)

    def room_below(self, cutoff: int) -> int:
        """Return the most that a tour shorter than ``cutoff`` can pay on top."""
        numerator, denominator = self.scale.as_integer_ratio()
        return (cutoff - 1) * numerator // denominator - self.total


@dataclass(frozen=True, eq=False)
class Relaxation:
    """The first rows are the nodes' degrees, which hold with equality. The tableau is mutable."""

    num_nodes: int
    edges: Edges
    costs: Floats  #: of the edges, as the tableau sees them
    rows: Rows
    tableau: Tableau
    unit: float  #: the length that costs 1 in the tableau

    @classmethod
    def of(cls, num_nodes: int, edges: Edges, unit: float) -> "Relaxation":
        """Return the program without cuts, not yet solved."""
        count = len(edges.lengths)
        nodes = np.arange(num_nodes)[:, None]
        meets = (edges.origins == nodes) | (edges.ends == nodes)
        costs = edges.lengths / unit + _NOISE * np.random.default_rng(0).random(count)
        rows = Rows(meets.astype(np.int16), ints(num_nodes, 2))
        lower = np.append(edges.lengths == FIXED, np.zeros(num_nodes))
        upper = np.append(np.ones(count), np.zeros(num_nodes))
        tableau = _tableau(rows, costs, ints(0), lower.copy(), lower, upper)
        return cls(num_nodes, edges, costs, rows, tableau, unit)

    @property
    def num_edges(self) -> int:
        return len(self.edges.lengths)

    @property
    def shares(self) -> Floats:
        """How much of each edge the solution takes."""
        return self.tableau.values[: self.num_edges]

    @property
    def is_free(self) -> Flags:
        """Marks the edges that are neither required nor ruled out."""
        return (self.tableau.lower < self.tableau.upper)[: self.num_edges]

    @property
    def is_required(self) -> Flags:
        return self.tableau.lower[: self.num_edges] == 1

    def with_rows(self, new: Rows) -> "Relaxation":
        """Return the program with more rows, whose slacks are basic."""
        old = self.tableau
        count = len(new.limits)
        weights = np.vstack((self.rows.weights, new.weights))
        rows = Rows(weights, np.append(self.rows.limits, new.limits))
        tableau = _tableau(
            rows,
            self.costs,
            basic=np.append(old.basis, len(old.values) + np.arange(count)),
            values=np.append(old.values, np.zeros(count)),
            lower=np.append(old.lower, np.zeros(count)),
            upper=np.append(old.upper, np.full(count, np.inf)),
            solved=old.entries if self._drift() < _MOST_DRIFT else None,
        )
        return replace(self, rows=rows, tableau=tableau)

    def _drift(self) -> float:
        """Return by how much rounding errors have made the solution miss its constraints."""
        used = np.flatnonzero(self.shares)
        totals = (self.rows.weights[:, used] * self.shares[used]).sum(axis=1)
        slacks = self.tableau.values[self.num_edges :]
        return float(np.abs(totals + slacks - self.rows.limits).max())

    def with_edge_settled(self, edge: int, is_taken: bool) -> "Relaxation":
        """Return a copy in which an edge is required, or ruled out."""
        tableau = self.tableau.copy()
        share = float(is_taken)
        tableau.lower[edge] = share
        tableau.upper[edge] = share
        if edge not in tableau.basis:
            change = share - tableau.values[edge]
            tableau.values[tableau.basis] -= change * tableau.entries[:, edge]
            tableau.values[edge] = share
        return replace(self, tableau=tableau)

    def bound(self) -> Bound:
        """Return a bound that is exact whatever the tableau's errors (Neumaier and Shcherbina).

        Any prices give one, as long as those of cuts are not negative: a tour's length is at least
        its edges' priced lengths, less the prices of the limits.
        """
        prices = np.nan_to_num(self.tableau.reduced_costs[self.num_edges :])
        prices = prices.clip(-HUGE, HUGE) * self.unit
        prices[self.num_nodes :] = np.maximum(prices[self.num_nodes :], 0.0)
        priced = np.flatnonzero(prices)
        weights = self.rows.weights[priced]
        # No edge's priced length is further from 0 than this, so no sum below overflows.
        reach = (np.abs(prices[priced]) * weights.max(axis=1, initial=1)).sum()
        reach += self.edges.lengths.max(initial=1)
        scale = math.ldexp(1.0, _PRICE_BITS - math.frexp(reach)[1])
        whole_prices = (prices[priced] * scale).astype(np.int64)
        reduced_costs = np.floor(self.edges.lengths * scale).astype(np.int64)
        reduced_costs += np.einsum("i,ij->j", whole_prices, weights)
        is_taken = self.is_required | (self.is_free & (reduced_costs < 0))
        paid = sum(reduced_costs[is_taken].tolist())
        refunded = sum(map(operator.mul, whole_prices.tolist(), self.rows.limits[priced].tolist()))
        return Bound(paid - refunded, reduced_costs, scale)

    def narrowed(self, bound: Bound, cutoff: int, keeps_cuts: bool) -> "Relaxation":
        """Return the program for tours shorter than ``cutoff``, perhaps without its loose cuts.

        An edge is settled if going against its reduced cost would lift the bound that far. While
        the bound stalls, dropping cuts could go round in circles.
        """
        old = self.tableau
        count = self.num_edges
        is_basic = np.zeros(len(old.values), np.bool_)
        is_basic[old.basis] = True
        room = bound.room_below(cutoff)
        may_settle = self.is_free & ~is_basic[:count]
        lower = old.lower.copy()
        upper = old.upper.copy()
        lower[:count][may_settle & (self.shares == 1) & (bound.reduced_costs < -room)] = 1.0
        upper[:count][may_settle & (self.shares == 0) & (bound.reduced_costs > room)] = 0.0

        is_kept = np.ones(len(old.values), np.bool_)
        is_kept[:count] = is_basic[:count] | (upper[:count] > 0)
        first_cut = count + self.num_nodes
        if not keeps_cuts:
            is_kept[first_cut:] = ~is_basic[first_cut:] | (old.values[first_cut:] < _LOOSE)
        keeps_row = is_kept[old.basis]
        new_column = is_kept.cumsum() - 1
        tableau = Tableau(
            old.entries[keeps_row].compress(is_kept, axis=1),
            new_column[old.basis[keeps_row]],
            old.reduced_costs[is_kept],
            old.values[is_kept],
            lower[is_kept],
            upper[is_kept],
        )
        keeps_edge = is_kept[:count]
        keeps_cut = is_kept[count:]
        edges = Edges._make(array[keeps_edge] for array in self.edges)
        weights = self.rows.weights[keeps_cut].compress(keeps_edge, axis=1)
        rows = Rows(weights, self.rows.limits[keeps_cut])
        return replace(self, edges=edges, costs=self.costs[keeps_edge], rows=rows, tableau=tableau)


def _tableau(
    rows: Rows,
    costs: Floats,
    basic: Ints,
    values: Floats,
    lower: Floats,
    upper: Floats,
    solved: Floats | None = None,
) -> Tableau:
    """Return the tableau in which these columns are basic, or the slacks if they form no basis.

    ``solved`` has the entries of an earlier tableau for the first rows, which saves most pivots.
    """
    num_rows, num_edges = rows.weights.shape
    slacks = num_edges + np.arange(num_rows)
    if len(basic) < num_rows:
        basic = slacks
        values = lower.copy()
    values[basic] = 0.0
    entries = np.zeros((num_rows, num_edges + num_rows))
    entries[:, :num_edges] = rows.weights
    entries[np.arange(num_rows), slacks] = 1.0
    if solved is not None:
        entries[: len(solved), : solved.shape[1]] = solved
    reduced_costs = np.append(costs, np.zeros(num_rows))
    tableau = Tableau(entries, ints(num_rows), reduced_costs, values, lower, upper)
    rests = rows.limits - rows.weights[:, values[:num_edges] == 1].sum(axis=1, dtype=np.float64)
    # Slacks come first, since they fill in nothing.
    if factorise(tableau, -np.sort(-basic), rests):
        return tableau
    return _tableau(rows, costs, ints(0), values, lower, upper)
