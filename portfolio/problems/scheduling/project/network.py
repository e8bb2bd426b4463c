"""What the lags alone say: an order, the earliest starts, or a cycle that no schedule can meet."""

from collections import deque
from graphlib import CycleError, TopologicalSorter

import numpy as np

from portfolio.problems.scheduling.ticks import Indices


class Cycle(Exception):
    """Activities of which each would have to start after itself."""

    def __init__(self, activities: list[int]) -> None:
        self.activities = activities


def mirrored(arcs: Indices, duration: Indices) -> Indices:
    """Return the arcs as they are when time runs backward."""
    first, second, lag = arcs.T
    return np.column_stack((second, first, lag + duration[second] - duration[first]))


def ordering(arcs: Indices, size: int) -> tuple[Indices, int]:
    """Return an order that follows every lag from some least one up, and that lag: 0 or 1."""
    for least in 0, 1:
        sorter = TopologicalSorter(dict.fromkeys(range(size), ()))
        for first, second in arcs[arcs[:, 2] >= least, :2].tolist():
            sorter.add(second, first)
        try:
            return np.array(list(sorter.static_order()), np.int64), least
        except CycleError as error:
            cycle = error.args[1]
    raise Cycle(cycle)


def earliest_starts(arcs: Indices, order: Indices) -> Indices:
    """Longest paths by Bellman and Ford. In a good order, most activities are looked at once."""
    size = len(order)
    following: list[list[tuple[int, int]]] = [[] for _ in range(size)]
    for first, second, lag in arcs.tolist():
        following[first].append((second, lag))
    start, cause, waits = [0] * size, [-1] * size, [True] * size
    queue, steps = deque(order.tolist()), 0
    while queue:
        first = queue.popleft()
        waits[first] = False
        for second, lag in following[first]:
            if start[first] + lag > start[second]:
                start[second], cause[second] = start[first] + lag, first
                if not waits[second]:
                    waits[second] = True
                    queue.append(second)
        steps += 1
        if steps % (2 * size) == 0:
            _refuse_cycle(cause)
    return np.array(start, np.int64)


def _refuse_cycle(cause: list[int]) -> None:
    try:
        TopologicalSorter({j: [i] for j, i in enumerate(cause) if i >= 0}).prepare()
    except CycleError as error:
        raise Cycle(error.args[1]) from None


def successor_counts(arcs: Indices, order: Indices) -> Indices:
    """Count all that follow each activity, directly or not. The order must follow the arcs."""
    reached = [1 << activity for activity in range(len(order))]
    last_first = np.argsort(-order.argsort()[arcs[:, 0]], kind="stable")
    for first, second in arcs[last_first, :2].tolist():
        reached[first] |= reached[second]
    return np.array([bits.bit_count() - 1 for bits in reached], np.int64)
