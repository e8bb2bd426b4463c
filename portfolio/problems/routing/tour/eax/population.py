"""The tours being combined."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Ints, inline, ints, kernel
from portfolio.problems.routing.tour.eax.edge_counts import (
    EdgeCounts,
    Nodes,
    count_edge,
    new_edge_counts,
)


class Population(NamedTuple):
    """Orders of nodes, called members, that many threads can improve at once.

    A member changes its own order and places at will. Its mates read only its links and the edge
    counts, which are brought up to date between generations, so no result depends on timing.
    """

    orders: Nodes  # (members, nodes)
    places: Nodes  # (members, nodes) the inverse of each order
    links: Nodes  # (members, nodes * 2) each node's two neighbours
    changed: Nodes  # (members, nodes // 2) the nodes whose links are out of date
    num_changed: Ints  # (members) more than ``changed`` has room for means all
    lengths: Ints  # (members)
    edge_counts: EdgeCounts


def new_population(orders: Sequence[Nodes], lengths: Sequence[int]) -> Population:
    """Return the population of these orders, which have these lengths."""
    members = len(orders)
    size = len(orders[0])
    population = Population(
        orders=np.array(orders, np.int32),
        places=np.empty((members, size), np.int32),
        links=np.full((members, 2 * size), -1, np.int32),
        changed=np.empty((members, size // 2), np.int32),
        num_changed=ints(members, size),
        lengths=np.array(lengths, np.int64),
        edge_counts=new_edge_counts(size, members),
    )
    update_places(population)
    update_links(population)
    return population


def update_places(population: Population) -> None:
    """Make every member's places the inverse of its order."""
    for order, places in zip(population.orders, population.places, strict=True):
        places[order] = np.arange(len(order))


@inline
def note_changed(population: Population, member: int, node: int) -> None:
    """Note that a node of a member may have new neighbours."""
    count = population.num_changed[member]
    if count < population.changed.shape[1]:
        population.changed[member, count] = node
    population.num_changed[member] = count + 1


@kernel
def update_links(population: Population) -> None:
    """Bring every member's links, and the edge counts, up to date with its order."""
    members, size = population.orders.shape
    for member in range(members):
        order = population.orders[member]
        links = population.links[member]
        has_all_changed = population.num_changed[member] > population.changed.shape[1]
        for i in range(size if has_all_changed else population.num_changed[member]):
            node = i if has_all_changed else population.changed[member, i]
            place = population.places[member, node]
            old = (links[2 * node], links[2 * node + 1])
            new = (order[place - 1], order[place + 1 - size])
            for side in range(2):
                # An edge is counted from its lower node only.
                if old[side] > node and old[side] != new[0] and old[side] != new[1]:
                    count_edge(population.edge_counts, node, old[side], -1)
                if new[side] > node and new[side] != old[0] and new[side] != old[1]:
                    count_edge(population.edge_counts, node, new[side], 1)
                links[2 * node + side] = new[side]
        population.num_changed[member] = 0
