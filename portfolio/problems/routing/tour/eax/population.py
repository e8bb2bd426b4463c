"""The tours being combined, and how many of them use each edge."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.kernels.jit import Floats, Ints, at, helper, inline, ints, kernel

#: Half the width of ``Ints``, since memory traffic over all members sets the pace.
Nodes = NDArray[np.int32]
#: Distinct edges counted per node. Any more are taken to be in one tour only.
_SLOTS = 16


class Census(NamedTuple):
    slots: Nodes  # (nodes * _SLOTS * 2) a higher node, and how many tours join the two
    value: Floats  # the entropy of an edge that so many tours use, times the number of tours


class Population(NamedTuple):
    """A member changes its own order and places at will. Its mates read only its links, which
    are brought up to date between generations, so no result depends on timing."""

    orders: Nodes  # (members, nodes)
    places: Nodes  # (members, nodes) the inverse of each order
    links: Nodes  # (members, nodes * 2) each node's two neighbours
    changed: Nodes  # (members, room) nodes whose links are out of date
    changes: Ints  # (members) how many; more than there is room for means all
    lengths: Ints
    census: Census


def new_population(orders: Sequence[Nodes], lengths: Sequence[int]) -> Population:
    members, size = len(orders), len(orders[0])
    counts = np.arange(members + 2.0)
    census = Census(
        np.zeros(size * _SLOTS * 2, np.int32), -counts * np.log(np.maximum(counts, 1) / members)
    )
    population = Population(
        np.array(orders, np.int32),
        np.empty((members, size), np.int32),
        np.full((members, 2 * size), -1, np.int32),
        np.empty((members, size // 2), np.int32),
        ints(members, size),
        np.array(lengths, np.int64),
        census,
    )
    for order, places in zip(orders, population.places, strict=True):
        places[order] = np.arange(size)
    publish(population)
    return population


@inline
def _slot(census: Census, a: int, b: int) -> int:
    """Return where the count of edge a-b is kept, or -1."""
    first, higher = min(a, b) * _SLOTS * 2, max(a, b)
    for slot in range(first, first + _SLOTS * 2, 2):
        if at(census.slots, slot) == higher:
            return slot + 1
        if at(census.slots, slot) == 0:
            break
    return -1


@inline
def entropy_change(census: Census, a: int, b: int, change: int) -> float:
    """Return what one tour more (1) or fewer (-1) on edge a-b adds to the entropy."""
    slot = _slot(census, a, b)
    count = max(at(census.slots, slot) if slot >= 0 else 0, -change)
    return at(census.value, count + change) - at(census.value, count)


@helper
def _count(census: Census, a: int, b: int, change: int) -> None:
    slot = _slot(census, a, b)
    if slot < 0 and change > 0:
        for free in range(a * _SLOTS * 2 + 1, (a + 1) * _SLOTS * 2, 2):
            if census.slots[free] == 0:
                census.slots[free - 1], slot = b, free
                break
    if slot >= 0:
        census.slots[slot] = max(census.slots[slot] + change, 0)


@kernel
def publish(population: Population) -> None:
    """Bring every member's links, and the census, up to date with its order."""
    members, size = population.orders.shape
    for member in range(members):
        order, links = population.orders[member], population.links[member]
        everything = population.changes[member] > population.changed.shape[1]
        for i in range(size if everything else population.changes[member]):
            node = i if everything else population.changed[member, i]
            place = population.places[member, node]
            old = links[2 * node], links[2 * node + 1]
            new = order[place - 1], order[place + 1 - size]
            for side in range(2):
                if old[side] > node and old[side] != new[0] and old[side] != new[1]:
                    _count(population.census, node, old[side], -1)
                if new[side] > node and new[side] != old[0] and new[side] != old[1]:
                    _count(population.census, node, new[side], 1)
                links[2 * node + side] = new[side]
        population.changes[member] = 0
