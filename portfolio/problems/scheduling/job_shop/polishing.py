"""Moves the operations of a schedule to the left, until none can start earlier by itself."""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import HUGE, Ints, helper, ints, kernel
from portfolio.problems.scheduling.data import SchedulingData

#: Node 0 stands for no node.
_NONE = 0
_LEFT = 0
_RIGHT = 1


class _Gaps(NamedTuple):
    """Each machine's idle times, in a search tree that random priorities keep shallow (a treap).

    Gaps of no length are kept too, since they hold operations that take no time.
    """

    root: Ints  # per machine
    begin: Ints  # per node
    end: Ints
    longest: Ints  # of the gaps in its subtree
    priority: Ints
    parent: Ints
    child: Ints  # (nodes, 2)


def polished(data: SchedulingData, solution: Solution) -> Solution:
    """Return a valid schedule on the same machines, in which no operation starts later."""
    option, start = solution.reshape(2, -1).copy()
    duration = data.duration[option]
    nodes = 1 + data.num_machines + data.num_tasks
    # At first, each machine has one endless gap.
    gaps = _Gaps(
        root=1 + np.arange(data.num_machines),
        begin=ints(nodes),
        end=ints(nodes, HUGE),
        longest=ints(nodes, HUGE),
        priority=np.random.default_rng(0).permutation(nodes),
        parent=ints(nodes),
        child=ints((nodes, 2)),
    )
    gaps.longest[_NONE] = -1
    order = np.lexsort((duration, start))
    _shift(order, data.job_of, data.machine[option], duration, gaps, start)
    return np.concatenate((option, start))


@kernel
def _shift(order: Ints, job: Ints, machine: Ints, duration: Ints, gaps: _Gaps, start: Ints) -> None:
    """Put each operation in turn into the first gap that holds it. Overwrites ``start``."""
    for operation in order:
        ready = 0
        if operation > 0 and job[operation - 1] == job[operation]:
            ready = start[operation - 1] + duration[operation - 1]
        gap = _first_fit(gaps, machine[operation], ready, duration[operation])
        start[operation] = max(ready, gaps.begin[gap])
        # The operation splits the gap, and owns the node for the part after it.
        rest = 1 + len(gaps.root) + operation
        gaps.begin[rest] = start[operation] + duration[operation]
        gaps.end[rest] = gaps.end[gap]
        gaps.end[gap] = start[operation]
        _insert_after(gaps, machine[operation], gap, rest)


@helper
def _first_fit(gaps: _Gaps, machine: int, ready: int, length: int) -> int:
    """Return the first gap that is long enough and ends late enough."""
    # The last node on the way down that has such a gap, itself or to its right, has the first.
    found = _NONE
    node = gaps.root[machine]
    while node != _NONE:
        if gaps.end[node] < ready + length:
            node = gaps.child[node, _RIGHT]
            continue
        if max(gaps.end[node] - gaps.begin[node], gaps.longest[gaps.child[node, _RIGHT]]) >= length:
            found = node
        node = gaps.child[node, _LEFT]
    while gaps.end[found] - gaps.begin[found] < length:
        found = gaps.child[found, _RIGHT]
        while gaps.longest[gaps.child[found, _LEFT]] >= length:
            found = gaps.child[found, _LEFT]
    return found


@helper
def _insert_after(gaps: _Gaps, machine: int, before: int, node: int) -> None:
    """Add a gap to a machine's tree, next in time after the gap ``before``."""
    above = before
    side = _RIGHT
    while gaps.child[above, side] != _NONE:
        above = gaps.child[above, side]
        side = _LEFT
    _attach(gaps, above, side, node)
    while gaps.parent[node] != _NONE and gaps.priority[node] > gaps.priority[gaps.parent[node]]:
        _rotate_up(gaps, node)
    while node != _NONE:
        _recount(gaps, node)
        gaps.root[machine] = node
        node = gaps.parent[node]


@helper
def _rotate_up(gaps: _Gaps, node: int) -> None:
    """Let a node take its parent's place, and keep the gaps in their order."""
    parent = gaps.parent[node]
    grandparent = gaps.parent[parent]
    side = int(gaps.child[parent, _RIGHT] == node)
    _attach(gaps, grandparent, int(gaps.child[grandparent, _RIGHT] == parent), node)
    _attach(gaps, parent, side, gaps.child[node, 1 - side])
    _attach(gaps, node, 1 - side, parent)
    _recount(gaps, parent)


@helper
def _attach(gaps: _Gaps, parent: int, side: int, child: int) -> None:
    gaps.child[parent, side] = child
    gaps.parent[child] = parent


@helper
def _recount(gaps: _Gaps, node: int) -> None:
    """Work out the longest gap under a node, from those under its children."""
    below = max(gaps.longest[gaps.child[node, _LEFT]], gaps.longest[gaps.child[node, _RIGHT]])
    gaps.longest[node] = max(below, gaps.end[node] - gaps.begin[node])
