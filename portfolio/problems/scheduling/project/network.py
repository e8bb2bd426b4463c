"""What the lags alone say: an order, the earliest starts, or a cycle that no schedule can meet.

Arcs are rows of two activities and a lag: the second starts at least that long after the first.
"""

import heapq
from graphlib import CycleError, TopologicalSorter

import numpy as np

from portfolio.problems.scheduling.ticks import Indices


class Cycle(Exception):
    """Activities of which each would have to start after itself."""

    def __init__(self, activities: list[int]) -> None:
        self.activities = activities


def mirrored(arcs: Indices, duration: Indices) -> Indices:
    """Return the arcs as they are when time runs backward, so that ends become starts."""
    first, second, lag = arcs.T
    return np.column_stack((second, first, lag + duration[second] - duration[first]))


def precedences(arcs: Indices, least_lag: int) -> Indices:
    """Return the pairs of activities that have an arc with at least that lag."""
    first, second, lag = arcs.T
    return np.column_stack((first, second))[lag >= least_lag]


def ordering(arcs: Indices, size: int) -> tuple[Indices, int]:
    """Return an order that follows every lag from some least one up, and that least lag.

    It is 0, or 1 where lags of 0 form a cycle. Raise ``Cycle`` if positive lags do.
    """
    try:
        return topological_order(precedences(arcs, 0), size), 0
    except Cycle:
        return topological_order(precedences(arcs, 1), size), 1


def earliest_starts(arcs: Indices, order: Indices) -> Indices:
    """Return the earliest start that the lags allow each activity, or raise ``Cycle``.

    These are longest paths, by Bellman and Ford. Within a round, the queue goes by ``order``. If
    that follows most arcs, a maximum lag is settled before all that follows is pushed on.
    """
    size = len(order)
    arcs_from: list[list[tuple[int, int]]] = [[] for _ in range(size)]
    for first, second, lag in arcs.tolist():
        arcs_from[first].append((second, lag))
    start = [0] * size
    pushed_by: list[int | None] = [None] * size
    position = order.argsort().tolist()
    queue = [(0, position[activity], activity) for activity in order.tolist()]
    round_length = 4 * size
    is_queued = [True] * size
    steps = 0
    while queue:
        _, _, first = heapq.heappop(queue)
        is_queued[first] = False
        for second, lag in arcs_from[first]:
            if start[first] + lag > start[second]:
                start[second] = start[first] + lag
                pushed_by[second] = first
                if not is_queued[second]:
                    is_queued[second] = True
                    heapq.heappush(queue, (steps // round_length, position[second], second))
        steps += 1
        # A cycle would keep the queue from emptying. Looking for one is too slow for every step.
        if steps % round_length == 0:
            _refuse_cycle(pushed_by)
    return np.array(start, np.int64)


def successor_counts(pairs: Indices, order: Indices) -> Indices:
    """Count all that follow each activity, directly or not. ``order`` must follow the pairs."""
    # A set of activities is the bits of an integer, which makes unions fast.
    reached = [1 << activity for activity in range(len(order))]
    position = order.argsort()
    last_first = np.argsort(-position[pairs[:, 0]], kind="stable")
    for first, second in pairs[last_first].tolist():
        reached[first] |= reached[second]
    return np.array([bits.bit_count() - 1 for bits in reached], np.int64)


def topological_order(pairs: Indices, size: int) -> Indices:
    """Return an order with the first of each pair before the second, or raise ``Cycle``."""
    sorter = TopologicalSorter(dict.fromkeys(range(size), ()))
    for first, second in pairs.tolist():
        sorter.add(second, first)
    return _sorted(sorter)


def _refuse_cycle(pushed_by: list[int | None]) -> None:
    """Raise ``Cycle`` if some activities have pushed one another later in a ring."""
    causes = {activity: [cause] for activity, cause in enumerate(pushed_by) if cause is not None}
    _sorted(TopologicalSorter(causes))


def _sorted(sorter: TopologicalSorter[int]) -> Indices:
    try:
        return np.array(list(sorter.static_order()), np.int64)
    except CycleError as error:
        raise Cycle(error.args[1]) from None
