"""Minimum 1-trees: a spanning tree of all nodes but the last, plus two edges at the last.

Every tour is a 1-tree. Adding a penalty to all edges at a node adds the same to every tour, so
penalties that push each degree toward 2 raise the bound (Held and Karp, 1970). The *cost* of an
edge here is its length plus the penalties of its two ends.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, at, halted, helper, inline, ints, kernel
from portfolio.problems.routing.tour.space import FIXED, Space, distance

#: The cost of a fixed edge, so low that every tree takes it.
FIXED_COST = -1e300
#: The fields of a crossing edge: its index in the graph, and the components of its two ends.
_EDGE, _FROM, _TO = range(3)


class Graph(NamedTuple):
    """Edges with ``origins < ends``. Those at the last node come last."""

    origins: Ints
    ends: Ints
    lengths: Ints
    num_inner: int  # the edges that do not touch the last node


class OneTree(NamedTuple):
    """A minimum 1-tree of a graph, with the scratch arrays that finding it takes."""

    edges: Ints  # (nodes) indices into the graph; the last two are those at the last node
    costs: Floats  # (edges) of every edge of the graph
    parent: Ints  # (nodes) a union-find forest of the components
    cheapest: Ints  # (nodes) for each component, the cheapest crossing edge that leaves it
    price: Floats  # (nodes) and what that costs
    crossing: Ints  # (edges * 3) the edges that still join two components


def new_one_tree(size: int, graph: Graph) -> OneTree:
    """Return the arrays for ``find_one_tree`` on a graph of so many nodes."""
    num_edges = len(graph.lengths)
    return OneTree(
        edges=ints(size),
        costs=np.zeros(num_edges),
        parent=ints(size),
        cheapest=ints(size),
        price=np.zeros(size),
        crossing=ints(3 * num_edges),
    )


def sorted_tree(graph: Graph, penalties: Floats) -> tuple[OneTree, Ints]:
    """Return the minimum 1-tree, and its edges but the last node's from cheap to costly."""
    tree = new_one_tree(len(penalties), graph)
    find_one_tree(graph, penalties, tree)
    spanning = tree.edges[:-2]
    return tree, spanning[np.argsort(tree.costs[spanning], kind="stable")]


@helper
def find_root(parent: Ints, node: int) -> int:
    """Return the root of a node in a union-find forest, and halve the path to it."""
    while at(parent, node) != node:
        parent[node] = at(parent, at(parent, node))
        node = at(parent, node)
    return node


@kernel
def find_one_tree(graph: Graph, penalties: Floats, tree: OneTree) -> None:
    """Overwrite ``tree`` with the minimum 1-tree of a connected graph, by Borůvka's method."""
    costs = tree.costs
    for edge in range(len(costs)):
        a = graph.origins[edge]
        b = graph.ends[edge]
        length = graph.lengths[edge]
        cost = length + at(penalties, a) + at(penalties, b)
        costs[edge] = FIXED_COST if length == FIXED else cost
        tree.crossing[3 * edge + _EDGE] = edge
        tree.crossing[3 * edge + _FROM] = a
        tree.crossing[3 * edge + _TO] = b

    size = len(tree.edges)
    num_crossing = graph.num_inner
    num_components = size - 1
    num_chosen = 0
    while num_crossing:
        _find_cheapest(tree, num_components, num_crossing)
        num_chosen = _merge_along_cheapest(tree, num_components, num_chosen)
        num_components, num_crossing = _contract(tree, num_components, num_crossing)

    cheapest = graph.num_inner
    second = cheapest + 1
    for edge in range(graph.num_inner + 1, len(costs)):
        if costs[edge] < costs[cheapest]:
            second = cheapest
            cheapest = edge
        elif costs[edge] < costs[second]:
            second = edge
    tree.edges[size - 2] = cheapest
    tree.edges[size - 1] = second


@inline
def _find_cheapest(tree: OneTree, num_components: int, num_crossing: int) -> None:
    """Find the cheapest edge out of each component."""
    _, costs, _, cheapest, price, crossing = tree
    for component in range(num_components):
        price[component] = math.inf
    for i in range(num_crossing):
        cost = at(costs, crossing[3 * i + _EDGE])
        for component in crossing[3 * i + _FROM], crossing[3 * i + _TO]:
            # Writing either way is faster than a branch that cannot be predicted.
            is_cheaper = cost < at(price, component)
            cheapest[np.uint64(component)] = i if is_cheaper else at(cheapest, component)
            price[np.uint64(component)] = cost if is_cheaper else at(price, component)


@inline
def _merge_along_cheapest(tree: OneTree, num_components: int, num_chosen: int) -> int:
    """Add those edges to the tree, unless they close a cycle. Return how many it has now."""
    edges, _, parent, cheapest, price, crossing = tree
    for component in range(num_components):
        parent[component] = component
    for component in range(num_components):
        if price[component] < math.inf:
            i = cheapest[component]
            a = find_root(parent, at(crossing, 3 * i + _FROM))
            b = find_root(parent, at(crossing, 3 * i + _TO))
            if a != b:
                parent[a] = b
                edges[num_chosen] = at(crossing, 3 * i + _EDGE)
                num_chosen += 1
    return num_chosen


@inline
def _contract(tree: OneTree, num_components: int, num_crossing: int) -> tuple[int, int]:
    """Number the merged components from 0, and drop the edges within them.

    Return how many components and crossing edges are left for the next round.
    """
    parent = tree.parent
    crossing = tree.crossing
    new_number = tree.cheapest  # whose contents this round no longer needs
    num_roots = 0
    for component in range(num_components):
        new_number[component] = num_roots
        num_roots += parent[component] == component
    for component in range(num_components):
        new_number[component] = at(new_number, find_root(parent, component))
    num_kept = 0
    for i in range(num_crossing):
        edge = crossing[3 * i + _EDGE]
        a = at(new_number, crossing[3 * i + _FROM])
        b = at(new_number, crossing[3 * i + _TO])
        # An edge that is not kept is overwritten by the next, which saves a branch.
        crossing[np.uint64(3 * num_kept + _EDGE)] = edge
        crossing[np.uint64(3 * num_kept + _FROM)] = a
        crossing[np.uint64(3 * num_kept + _TO)] = b
        num_kept += a != b
    return num_roots, num_kept


def nearness(graph: Graph, penalties: Floats) -> Floats:
    """Return each edge's alpha: how much more the best 1-tree that includes it costs.

    An edge pushes out the costliest tree edge between its ends (Helsgaun, 2000).
    """
    size = len(penalties)
    tree, rising = sorted_tree(graph, penalties)
    # An edge at the last node pushes out the costlier of the two there.
    displaced = np.full(len(tree.costs), tree.costs[tree.edges[-1]])
    parent = np.arange(size)
    joined_at = np.full(size, math.inf)
    _find_displaced(graph, tree.costs, rising, parent, ints(size, 1), joined_at, displaced)
    return np.maximum(tree.costs - displaced, 0.0)


@kernel
def _find_displaced(
    graph: Graph,
    costs: Floats,
    rising: Ints,
    parent: Ints,
    sizes: Ints,
    joined_at: Floats,
    displaced: Floats,
) -> None:
    """Write the highest cost on the tree's path between the ends of each inner edge.

    The tree's edges, cheapest first, join the nodes by size in a union-find forest. That has the
    same highest cost between any two nodes as the tree, but is only O(log n) deep.
    """
    for edge in rising:
        a = graph.origins[edge]
        b = graph.ends[edge]
        while parent[a] != a:
            a = parent[a]
        while parent[b] != b:
            b = parent[b]
        if sizes[a] > sizes[b]:
            a, b = b, a
        parent[a] = b
        joined_at[a] = costs[edge]
        sizes[b] += sizes[a]
    for edge in range(graph.num_inner):
        a = graph.origins[edge]
        b = graph.ends[edge]
        highest = -math.inf
        while a != b:
            if sizes[a] > sizes[b]:
                a, b = b, a
            highest = max(highest, joined_at[a])
            a = parent[a]
        displaced[edge] = highest


def complete_one_tree(space: Space, penalties: Floats, halt: Ints) -> Ints | None:
    """Return the minimum 1-tree over all pairs as rows of two nodes, or None if halted. O(n²)."""
    size = space.size
    edges = ints((size, 2))
    _prim(space, penalties, np.arange(size), ints(size), np.full(size, math.inf), edges, halt)
    return None if halt[0] else edges


@kernel
def _prim(
    space: Space,
    penalties: Floats,
    outside: Ints,
    via: Ints,
    price: Floats,
    edges: Ints,
    halt: Ints,
) -> None:
    """Fill ``edges`` by Prim's method.

    ``outside`` lists the nodes not yet in the tree. ``via`` and ``price`` give, beside each, its
    cheapest edge into the tree.
    """
    size = space.size
    # Turns 0 and 1 each find one edge at the last node. The later ones grow the spanning tree.
    node = size - 1
    num_outside = size - 1
    for turn in range(size):
        if halted(halt):
            return
        if turn == 2:
            for i in range(size - 1):
                outside[i] = i
                price[i] = math.inf
            node = size - 2
            num_outside = size - 2
        penalty = penalties[node]
        nearest = 0
        lowest = math.inf
        for i in range(num_outside):
            length = distance(space, node, outside[i])
            cost = FIXED_COST if length == FIXED else length + penalty + at(penalties, outside[i])
            if cost < price[i]:
                price[i] = cost
                via[i] = node
            if price[i] < lowest:
                nearest = i
                lowest = price[i]
        edges[turn, 0] = via[nearest]
        edges[turn, 1] = outside[nearest]
        if turn > 0:
            node = outside[nearest]
        num_outside -= 1
        outside[nearest] = outside[num_outside]
        via[nearest] = via[num_outside]
        price[nearest] = price[num_outside]
