"""How many members of a population use each edge, and the entropy of those counts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.kernels.jit import Floats, at, helper, inline

#: Half the width of ``Ints``, since memory traffic over all members sets the pace.
Nodes = NDArray[np.int32]
#: Distinct edges counted per node. Any more are taken to be in one tour only.
_EDGES_PER_NODE = 16
#: The fields of a slot: the edge's other node, which is 0 in a slot never used, and its count.
_OTHER, _COUNT = range(2)
_CELLS_PER_NODE = 2 * _EDGES_PER_NODE


class EdgeCounts(NamedTuple):
    """Each edge is counted in a slot of its lower node."""

    slots: Nodes  # (nodes * _EDGES_PER_NODE * 2)
    entropy: Floats  # by count c, of m members: -c log(c / m)


def new_edge_counts(size: int, members: int) -> EdgeCounts:
    """Return counts of 0, for so many tours of so many nodes."""
    counts = np.arange(members + 2.0)
    entropy = -counts * np.log(np.maximum(counts, 1) / members)
    return EdgeCounts(np.zeros(size * _CELLS_PER_NODE, np.int32), entropy)


@inline
def entropy_change(counts: EdgeCounts, a: int, b: int, change: int) -> float:
    """Return what one tour more (1) or fewer (-1) on edge a-b adds to the entropy."""
    slot = _find_slot(counts, a, b)
    stored = at(counts.slots, slot + _COUNT) if slot >= 0 else 0
    count = max(stored, -change)  # an edge that a tour gives up is in one at least
    return at(counts.entropy, count + change) - at(counts.entropy, count)


@helper
def count_edge(counts: EdgeCounts, lower: int, higher: int, change: int) -> None:
    """Count one tour more (1) or fewer (-1) on an edge."""
    slots = counts.slots
    slot = _find_slot(counts, lower, higher)
    if slot < 0 and change > 0:
        for free in range(lower * _CELLS_PER_NODE, (lower + 1) * _CELLS_PER_NODE, 2):
            if slots[free + _COUNT] == 0:
                slots[free + _OTHER] = higher
                slot = free
                break
    if slot >= 0:
        slots[slot + _COUNT] = max(slots[slot + _COUNT] + change, 0)


@inline
def _find_slot(counts: EdgeCounts, a: int, b: int) -> int:
    """Return where the slot of edge a-b starts, or -1 if it has none."""
    first = min(a, b) * _CELLS_PER_NODE
    higher = max(a, b)
    for slot in range(first, first + _CELLS_PER_NODE, 2):
        other = at(counts.slots, slot + _OTHER)
        if other == higher:
            return slot
        if other == 0:
            break
    return -1
