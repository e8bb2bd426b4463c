"""Finds constraints that every tour keeps and a fractional solution breaks.

Write E(S) for the edges that a tour has within a set of nodes S.

- A subtour cut says E(S) <= |S| - 1.
- A comb has a handle H and an odd number k of teeth T, each of which straddles the handle's border
  on edges of its own. It says E(H) + sum of E(T) <= |H| + sum of (|T| - 1) - (k + 1) / 2.

Both are looked for among *groups* of nodes that the solution crosses in one go.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Flags, Floats, Ints, kernel
from portfolio.problems.routing.tour.one_tree import find_root
from portfolio.problems.routing.tour.proof.relaxation import Relaxation, Rows
from portfolio.problems.routing.tour.proof.simplex import TOLERANCE
from portfolio.problems.routing.tour.space import FIXED

#: A cut must be broken by so much to be worth a row.
_LEAST_VIOLATION = 0.01
_MOST_COMBS = 5
#: For larger teeth, the network is shrunk so many times, each by this share of its whole links.
_SHRINKINGS = 3
_SHRUNK_SHARE = 0.8


class _Cut(NamedTuple):
    sets: Flags  # (sets, nodes) the edges within each count
    limit: int


class _Network(NamedTuple):
    """The links between groups that the solution uses, each once."""

    group_of: Ints  # (nodes)
    size: int
    origins: Ints
    ends: Ints
    shares: Floats


def violated_cuts(
    relaxation: Relaxation, rng: np.random.Generator, with_combs: bool
) -> Rows | None:
    """Return some cuts that the relaxation's solution breaks, if any are found."""
    edges = relaxation.edges
    used = np.flatnonzero(relaxation.shares > TOLERANCE)
    size = relaxation.num_nodes
    shares = relaxation.shares[used]
    network = _Network(np.arange(size), size, edges.origins[used], edges.ends[used], shares)
    cuts = _subtour_cuts(_shrunk(network, shares > 1 - TOLERANCE))
    if with_combs and not cuts:
        cuts = _combs(network)
        is_fixed = edges.lengths[used] == FIXED
        if is_fixed.any():
            # Where legs are one-way, this gives the stops back, and the combs of two-way legs.
            network = _shrunk(network, is_fixed)
            cuts += _combs(network)
        for _ in range(_SHRINKINGS):
            is_whole = network.shares > 1 - TOLERANCE
            network = _shrunk(network, is_whole & (rng.random(len(is_whole)) < _SHRUNK_SHARE))
            cuts += _combs(network)
    if not cuts:
        return None
    weights = [
        (cut.sets[:, edges.origins] & cut.sets[:, edges.ends]).sum(axis=0, dtype=np.int16)
        for cut in cuts
    ]
    return Rows(np.array(weights), np.array([cut.limit for cut in cuts], np.int64))


def _shrunk(network: _Network, is_inner: Flags) -> _Network:
    """Return the network in which the marked links have joined their ends into one group."""
    _, _, origins, ends, shares = network
    merged = np.arange(network.size)
    size = _number_groups(origins[is_inner], ends[is_inner], merged.copy(), merged)
    a = merged[origins]
    b = merged[ends]
    links, link_of = np.unique(
        (np.minimum(a, b) * size + np.maximum(a, b))[a != b], return_inverse=True
    )
    totals = np.bincount(link_of, shares[a != b]).astype(np.float64)
    return _Network(merged[network.group_of], size, links // size, links % size, totals)


def _subtour_cuts(network: _Network) -> list[_Cut]:
    sets = _weakly_attached(network, network.shares)
    crosses = sets[:, network.origins] != sets[:, network.ends]
    is_violated = (crosses * network.shares).sum(axis=1) < 2 - _LEAST_VIOLATION
    is_proper = ~sets.all(axis=1)
    violated = sets[is_violated & is_proper][:, network.group_of]
    return [_Cut(nodes[None], int(nodes.sum()) - 1) for nodes in violated]


def _combs(network: _Network) -> list[_Cut]:
    """Return violated combs whose teeth are links (after Letchford, Reinelt and Theis, 2008).

    One is violated if what its teeth lack and what else leaves its handle add up to less than 1.
    """
    shares = network.shares
    if network.size < 3 or not len(shares):
        return []
    doubts = np.minimum(shares, 1 - shares)
    doubts[doubts < TOLERANCE] = 0.0
    handles = _weakly_attached(network, doubts)
    handles = handles[handles.sum(axis=1) > 1]
    crosses = handles[:, network.origins] != handles[:, network.ends]
    is_tooth = crosses & (shares > 0.5)
    # With an even number of teeth, the link that is nearest to a half changes sides.
    changes = np.where(crosses, 1 - 2 * doubts, np.inf)
    even = np.flatnonzero(is_tooth.sum(axis=1) % 2 == 0)
    totals = (crosses * doubts).sum(axis=1)
    totals[even] += changes[even].min(axis=1)
    is_tooth[even, changes[even].argmin(axis=1)] ^= True

    cuts = []
    for best in np.argsort(totals, kind="stable")[:_MOST_COMBS]:
        if totals[best] > 1 - _LEAST_VIOLATION:
            break
        links = np.flatnonzero(is_tooth[best])[:, None]
        teeth = (network.group_of == network.origins[links]) | (
            network.group_of == network.ends[links]
        )
        sets = np.vstack((handles[best, network.group_of], teeth))
        cuts.append(_Cut(sets, int(sets.sum()) - len(teeth) - (len(teeth) + 1) // 2))
    return cuts


def _weakly_attached(network: _Network, weights: Floats) -> Flags:
    """Return sets of groups, a row each. The one with the least weight on its border is there."""
    size = network.size
    matrix = np.zeros((size, size))
    matrix[network.origins, network.ends] = weights
    matrix[network.ends, network.origins] = weights
    members = np.eye(size, dtype=np.bool_)
    _merge_in_phases(matrix, members, np.flatnonzero(matrix.any(axis=1)), np.zeros(size))
    return members


@kernel
def _number_groups(origins: Ints, ends: Ints, parent: Ints, group_of: Ints) -> int:
    """Number the components of these edges from 0 in ``group_of``, and return their count."""
    for edge in range(len(origins)):
        parent[find_root(parent, origins[edge])] = find_root(parent, ends[edge])
    count = 0
    for node in range(len(parent)):
        group_of[node] = count
        count += parent[node] == node
    for node in range(len(parent)):
        group_of[node] = group_of[find_root(parent, node)]
    return count


@kernel
def _merge_in_phases(weights: Floats, members: Flags, alive: Ints, pull: Floats) -> None:
    """Run Stoer and Wagner's method. Each row of ``members`` ends as the cut of one phase.

    A phase orders the vertices by how strongly those before pull on them, and merges the last two.
    """
    size = len(weights)
    for count in range(len(alive), 1, -1):
        for i in range(count):
            pull[alive[i]] = 0.0
        for done in range(1, count):
            added = weights[alive[done - 1]]
            strongest = done
            highest = -1.0
            for i in range(done, count):
                pull[alive[i]] += added[alive[i]]
                if pull[alive[i]] > highest:
                    highest = pull[alive[i]]
                    strongest = i
            alive[done], alive[strongest] = alive[strongest], alive[done]
        last = alive[count - 1]
        kept = alive[count - 2]
        # A vertex without edges is a whole component, which would only blur the later cuts.
        if pull[last] > 0:
            for other in range(size):
                members[kept, other] |= members[last, other]
                weights[kept, other] += weights[last, other]
                weights[other, kept] = weights[kept, other]
