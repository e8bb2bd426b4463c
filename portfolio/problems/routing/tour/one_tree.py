"""Minimum 1-trees: a spanning tree of all nodes but the last, plus two edges at the last.

Every tour is a 1-tree. Adding a penalty to all edges at a node adds the same to every tour, so
penalties that push each degree toward 2 raise the Held-Karp bound.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, at, halted, helper, ints, kernel
from portfolio.problems.routing.tour.space import FIXED, Space, distance


class Graph(NamedTuple):
    """Edges with ``origins < ends``. The first ``inner`` do not touch the last node."""

    origins: Ints
    ends: Ints
    lengths: Ints
    inner: int


class Forest(NamedTuple):
    tree: Ints  # (nodes) the edges chosen; the last two are those at the last node
    parent: Ints
    cheapest: Ints  # per component, its cheapest edge out
    price: Floats  # and what that costs
    live: Ints  # (edges * 3) edge, component, component
    costs: Floats


def new_forest(size: int, graph: Graph) -> Forest:
    edges = len(graph.lengths)
    return Forest(
        ints(size), ints(size), ints(size), np.zeros(size), ints(3 * edges), np.zeros(edges)
    )


@helper
def find_root(parent: Ints, node: int) -> int:
    while at(parent, node) != node:
        parent[node] = at(parent, at(parent, node))
        node = at(parent, node)
    return node


@kernel
def span(graph: Graph, penalties: Floats, forest: Forest) -> None:
    """Find the minimum 1-tree of a connected graph by Borůvka's method."""
    tree, parent, cheapest, price, live, costs = forest
    size = len(tree)
    for edge in range(len(costs)):
        a, b, length = graph.origins[edge], graph.ends[edge], graph.lengths[edge]
        costs[edge] = -1e300 if length == FIXED else length + at(penalties, a) + at(penalties, b)
        live[3 * edge], live[3 * edge + 1], live[3 * edge + 2] = edge, a, b
    for node in range(size):
        parent[node], price[node] = node, math.inf
    count, chosen, components = graph.inner, 0, size - 1
    while count:
        for i in range(count):
            cost = at(costs, live[3 * i])
            for component in live[3 * i + 1], live[3 * i + 2]:
                cheaper = cost < at(price, component)
                cheapest[np.uint64(component)] = i if cheaper else at(cheapest, component)
                price[np.uint64(component)] = cost if cheaper else at(price, component)
        for component in range(components):
            if price[component] < math.inf:
                i = cheapest[component]
                a, b = (
                    find_root(parent, at(live, 3 * i + 1)),
                    find_root(parent, at(live, 3 * i + 2)),
                )
                if a != b:
                    parent[a], tree[chosen] = b, at(live, 3 * i)
                    chosen += 1
        # Renumber the merged components from 0, so that each round is smaller than the last.
        merged = 0
        for component in range(components):
            cheapest[component] = merged
            merged += parent[component] == component
        for component in range(components):
            cheapest[component] = at(cheapest, find_root(parent, component))
        kept = 0
        for i in range(count):
            a, b = at(cheapest, live[3 * i + 1]), at(cheapest, live[3 * i + 2])
            slot = np.uint64(3 * kept)
            live[slot], live[slot + np.uint64(1)], live[slot + np.uint64(2)] = live[3 * i], a, b
            kept += a != b
        count, components = kept, merged
        for component in range(components):
            parent[component], price[component] = component, math.inf
    first, second = graph.inner, graph.inner + 1
    for edge in range(graph.inner + 1, len(costs)):
        if costs[edge] < costs[first]:
            first, second = edge, first
        elif costs[edge] < costs[second]:
            second = edge
    tree[size - 2], tree[size - 1] = first, second


def sorted_tree(graph: Graph, penalties: Floats) -> tuple[Forest, Ints]:
    """Return the minimum 1-tree, and its edges but the last node's from cheap to costly."""
    forest = new_forest(len(penalties), graph)
    span(graph, penalties, forest)
    spanning = forest.tree[:-2]
    return forest, spanning[np.argsort(forest.costs[spanning], kind="stable")]


def nearness(graph: Graph, penalties: Floats) -> Floats:
    """Return each edge's alpha: how much longer the graph's best 1-tree gets by including it."""
    size = len(penalties)
    forest, rising = sorted_tree(graph, penalties)
    costs = forest.costs
    displaced = np.full(len(costs), costs[forest.tree[-1]])
    joined_at = np.full(size, math.inf)
    _bottlenecks(graph, costs, rising, np.arange(size), ints(size, 1), joined_at, displaced)
    return np.maximum(costs - displaced, 0.0)


@kernel
def _bottlenecks(
    graph: Graph,
    costs: Floats,
    rising: Ints,
    up: Ints,
    weight: Ints,
    joined_at: Floats,
    out: Floats,
) -> None:
    """Find the costliest tree edge between the ends of each edge, in a shallow union tree."""
    for edge in rising:
        a, b = graph.origins[edge], graph.ends[edge]
        while up[a] != a:
            a = up[a]
        while up[b] != b:
            b = up[b]
        if weight[a] > weight[b]:
            a, b = b, a
        up[a], joined_at[a] = b, costs[edge]
        weight[b] += weight[a]
    for edge in range(graph.inner):
        a, b, costliest = graph.origins[edge], graph.ends[edge], -math.inf
        while a != b:
            if weight[a] > weight[b]:
                a, b = b, a
            costliest, a = max(costliest, joined_at[a]), up[a]
        out[edge] = costliest


def complete_one_tree(space: Space, penalties: Floats, halt: Ints) -> Ints | None:
    """Return the edges of the minimum 1-tree over all pairs, or None if halted. O(n²) time."""
    size = space.size
    edges = ints((size, 2))
    _prim(space, penalties, np.arange(size), ints(size), np.full(size, math.inf), edges, halt)
    return None if halt[0] else edges


@kernel
def _prim(
    space: Space, penalties: Floats, rest: Ints, via: Ints, price: Floats, edges: Ints, halt: Ints
) -> None:
    size = space.size
    # Turn 0 and turn 1 each find one edge at the last node; the later ones grow the tree.
    node, count = size - 1, size - 1
    for turn in range(size):
        if halted(halt):
            return
        if turn == 2:
            for i in range(size - 1):
                rest[i], price[i] = i, math.inf
            node, count = size - 2, size - 2
        pick, lowest, penalty = 0, math.inf, penalties[node]
        for i in range(count):
            length = distance(space, node, rest[i])
            cost = -1e300 if length == FIXED else length + penalty + at(penalties, rest[i])
            if cost < price[i]:
                price[i], via[i] = cost, node
            if price[i] < lowest:
                pick, lowest = i, price[i]
        edges[turn, 0], edges[turn, 1] = via[pick], rest[pick]
        if turn:
            node = rest[pick]
        count -= 1
        rest[pick], via[pick], price[pick] = rest[count], via[count], price[count]
