"""Splits a network of roads into its blocks: the parts that no single stop can cut in two."""

import numpy as np

from portfolio.kernels.jit import Flags, Ints, ints


def blocks_of(is_joined: Flags) -> list[Ints]:
    """Return the stops of each block of a connected, symmetric network (Hopcroft and Tarjan).

    A stop that lies in several blocks is a cut stop, and a block of two stops is a bridge.
    """
    size = len(is_joined)
    # In the tree of a depth-first search. Stops that it has not reached lie deeper than any other.
    depth = ints(size, size)
    # The least depth that a road leads to, from a stop or from those below it.
    highest_reach = ints(size, size)
    depth[0] = 0
    path = [0]
    unassigned = [0]
    place_in_unassigned = ints(size)
    blocks: list[Ints] = []
    while True:
        stop = path[-1]
        is_new = is_joined[stop] & (depth == size)
        if is_new.any():
            child = int(is_new.argmax())
            depth[child] = len(path)
            highest_reach[child] = depth[is_joined[child]].min()
            place_in_unassigned[child] = len(unassigned)
            path.append(child)
            unassigned.append(child)
            continue
        path.pop()
        if not path:
            return blocks
        parent = path[-1]
        highest_reach[parent] = min(highest_reach[parent], highest_reach[stop])
        if highest_reach[stop] >= depth[parent]:
            first = place_in_unassigned[stop]
            blocks.append(np.array([parent, *unassigned[first:]]))
            del unassigned[first:]
