"""Subgradient ascent on node penalties, which raises the Held-Karp bound.

Plain steps move each node by itself, and take thousands of rounds to shift a far cluster as a
whole. Here every cluster of the single-linkage hierarchy takes a step of its own, in proportion
to the gap around it.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, at, halted, ints, kernel
from portfolio.problems.routing.tour.one_tree import (
    FIXED_COST,
    Graph,
    OneTree,
    find_one_tree,
    find_root,
    sorted_tree,
)

#: A single node steps as if the gap around it were wider by so many typical edge lengths.
_EXTRA_NODE_GAP = 0.6
#: The share of a cluster's direction that carries over to the next step, which damps zigzags.
_MOMENTUM = 0.6
#: A cluster's excess counts up to this size, so that one hub does not throw the others off.
_MAX_EXCESS = 3


class _Clusters(NamedTuple):
    """Single nodes first, then unions of two earlier clusters, and last a root that never moves."""

    parent: Ints
    step_size: Floats
    excess: Ints  # the degrees of the cluster's nodes in the 1-tree, less 2 each
    direction: Floats  # a moving average of the excess
    shift: Floats  # this step's change of penalty, with those of the clusters around it


def ascend(
    graph: Graph, penalties: Floats, typical_length: float, pace: float, steps: int, halt: Ints
) -> Floats:
    """Return the best penalties found. Steps shrink from ``pace`` times each gap to nothing."""
    size = len(penalties)
    tree, rising = sorted_tree(graph, penalties)
    count = 2 * size - 1
    root = count - 1
    parent = ints(count, root)
    _link_clusters(graph, rising, np.arange(count), parent)

    # A union's height is the cost of the edge that made it. A fixed edge counts as the cheapest.
    heights = np.zeros(count)
    heights[:size] = 2 * penalties + typical_length
    heights[size:root] = np.maximum(tree.costs[rising], tree.costs[tree.costs > FIXED_COST].min())
    gaps = np.where(parent < root, np.maximum(heights[parent] - heights, 0.0), 0.0)
    gaps[:size] += _EXTRA_NODE_GAP * typical_length

    clusters = _Clusters(parent, pace * gaps, ints(count), np.zeros(count), np.zeros(count))
    best = penalties.copy()
    _ascend(graph, tree, clusters, penalties.copy(), best, steps, halt)
    return best


@kernel
def _link_clusters(graph: Graph, rising: Ints, roots: Ints, parent: Ints) -> None:
    """Fill ``parent``: each tree edge, cheapest first, unites the clusters of its two ends."""
    num_nodes = len(rising) + 2
    for i, edge in enumerate(rising):
        union = num_nodes + i
        for node in graph.origins[edge], graph.ends[edge]:
            cluster = find_root(roots, node)
            parent[cluster] = union
            roots[cluster] = union


@kernel
def _ascend(
    graph: Graph,
    tree: OneTree,
    clusters: _Clusters,
    penalties: Floats,
    best: Floats,
    steps: int,
    halt: Ints,
) -> None:
    """Move ``penalties`` in place, and copy those that give the highest bound to ``best``."""
    parent, step_size, excess, direction, shift = clusters
    size = len(penalties)
    root = len(parent) - 1
    highest = -math.inf
    for step in range(steps):
        if halted(halt):
            return
        find_one_tree(graph, penalties, tree)
        for cluster in range(root + 1):
            excess[cluster] = -2 if cluster < size else 0
        bound = 0.0
        for edge in tree.edges:
            excess[graph.origins[edge]] += 1
            excess[graph.ends[edge]] += 1
            bound += graph.lengths[edge]
        for node in range(size):
            bound += excess[node] * penalties[node]
        if bound > highest:
            highest = bound
            for node in range(size):
                best[node] = penalties[node]

        # Excesses add up toward the root, and shifts add up on the way back down.
        for cluster in range(root):
            excess[parent[cluster]] += excess[cluster]
            pull = max(-_MAX_EXCESS, min(excess[cluster], _MAX_EXCESS))
            direction[cluster] = _MOMENTUM * direction[cluster] + (1 - _MOMENTUM) * pull
        decay = (1.0 - step / steps) ** 2
        for cluster in range(root - 1, -1, -1):
            own_shift = decay * step_size[cluster] * direction[cluster]
            shift[cluster] = at(shift, parent[cluster]) + own_shift
        for node in range(size):
            penalties[node] += shift[node]
