"""Subgradient ascent on node penalties, which raises the Held-Karp bound.

Plain steps move each node by itself, and take thousands of rounds to shift a far cluster as a
whole. Here every cluster of the single-linkage hierarchy takes a step of its own, in proportion
to the gap around it.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, at, halted, ints, kernel
from portfolio.problems.routing.tour.one_tree import Forest, Graph, find_root, sorted_tree, span


class _Clusters(NamedTuple):
    """Single nodes first, then unions of two earlier clusters."""

    parent: Ints
    stride: Floats
    excess: Ints  # the degrees of the cluster's nodes, less 2 each
    heading: Floats
    shift: Floats


def ascend(
    graph: Graph, penalties: Floats, typical: float, pace: float, steps: int, halt: Ints
) -> Floats:
    """Return better penalties. Steps shrink from ``pace`` times each gap to near nothing."""
    size = len(penalties)
    forest, rising = sorted_tree(graph, penalties)
    count = 2 * size - 1
    parent, heights = ints(count, count - 1), np.zeros(count)
    _link(graph, rising, np.arange(count), parent)
    heights[size:-1] = np.maximum(forest.costs[rising], forest.costs[forest.costs > -1e299].min())
    heights[:size] = 2 * penalties + typical
    gaps = np.where(parent < count - 1, np.maximum(heights[parent] - heights, 0.0), 0.0)
    gaps[:size] += 0.6 * typical
    clusters = _Clusters(parent, pace * gaps, ints(count), np.zeros(count), np.zeros(count))
    best = penalties.copy()
    _ascend(graph, forest, clusters, penalties.copy(), best, steps, halt)
    return best


@kernel
def _link(graph: Graph, rising: Ints, roots: Ints, parent: Ints) -> None:
    for i, edge in enumerate(rising):
        union = len(rising) + 2 + i
        for node in graph.origins[edge], graph.ends[edge]:
            cluster = find_root(roots, node)
            parent[cluster] = roots[cluster] = union


@kernel
def _ascend(
    graph: Graph,
    forest: Forest,
    clusters: _Clusters,
    penalties: Floats,
    best: Floats,
    steps: int,
    halt: Ints,
) -> None:
    parent, stride, excess, heading, shift = clusters
    size, highest = len(penalties), -math.inf
    for step in range(steps):
        if halted(halt):
            return
        span(graph, penalties, forest)
        bound = 0.0
        for cluster in range(len(excess)):
            excess[cluster] = -2 if cluster < size else 0
        for edge in forest.tree:
            excess[graph.origins[edge]] += 1
            excess[graph.ends[edge]] += 1
            bound += graph.lengths[edge]
        for node in range(size):
            bound += excess[node] * penalties[node]
        if bound > highest:
            highest = bound
            for node in range(size):
                best[node] = penalties[node]
        for cluster in range(len(excess) - 1):
            excess[parent[cluster]] += excess[cluster]
            heading[cluster] = 0.6 * heading[cluster] + 0.4 * max(-3, min(excess[cluster], 3))
        left = (1.0 - step / steps) ** 2
        for cluster in range(len(excess) - 2, -1, -1):
            shift[cluster] = at(shift, parent[cluster]) + left * stride[cluster] * heading[cluster]
        for node in range(size):
            penalties[node] += shift[node]
