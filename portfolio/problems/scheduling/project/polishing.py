"""Moves the activities of a schedule to the left, until none can start earlier by itself."""

import heapq

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Ints, ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.project.activities import Activities
from portfolio.problems.scheduling.project.annealing import serial_starts
from portfolio.problems.scheduling.project.model import Project, build_project
from portfolio.problems.scheduling.project.network import ordering
from portfolio.problems.scheduling.schedule import Schedule


def polished(data: SchedulingData, solution: Solution) -> Solution:
    """Return the schedule with no activity that could start earlier by itself."""
    start = Schedule.from_solution(data, solution).start - data.release
    shifted = left_shifted(Activities.of(data), start)
    return Schedule.from_starts(data, shifted + data.release).to_solution()


def left_shifted(instance: Activities, start: Solution) -> Solution:
    """Return a valid schedule in which no activity starts later than in the given one.

    The serial scheme places no activity later if it takes them in the order of their starts.
    Without maximum lags, one pass of it leaves none that could start earlier.
    """
    along_lags, least_lag = ordering(instance.arcs, instance.size)
    project = build_project(instance, ints(2 * instance.size), least_lag)

    def in_order(starts: Solution) -> Ints:
        return along_lags[starts[along_lags].argsort(kind="stable")]

    while True:
        shifted = _one_by_one(instance, project, start, in_order(start))
        if not project.tied or np.array_equal(shifted, start):
            return shifted
        # Activities that maximum lags tie together would only creep forward, a little each pass.
        afresh = serial_starts(project, in_order(shifted))
        start = _all_together(instance, shifted if afresh is None else afresh)


def _one_by_one(instance: Activities, project: Project, start: Solution, order: Ints) -> Solution:
    """Start each activity in turn as early as it can, with the later ones held where they are."""
    place = order.argsort()
    first, second, lag = instance.arcs.T
    from_later = place[first] > place[second]
    earliest = project.head.copy()
    np.maximum.at(earliest, second[from_later], (start[first] + lag)[from_later])
    shifted = serial_starts(project._replace(head=earliest), order)
    assert shifted is not None  # every activity still fits where it was
    return shifted


def _all_together(instance: Activities, start: Solution) -> Solution:
    """Move all activities as far as the lags allow, without letting any two newly overlap.

    An activity can move by its slack to another, plus what that one moves. That makes the moves
    shortest paths, which Dijkstra's algorithm finds. The times at which activities end are nodes
    too, and keep their order.
    """
    size = instance.size
    users = np.flatnonzero(instance.demand.any(axis=1) & (instance.duration > 0))
    ends, own_end = np.unique((start + instance.duration)[users], return_inverse=True)
    last_end = np.searchsorted(ends, start[users], "right") - 1
    waits = last_end >= 0
    end_nodes = size + np.arange(len(ends))
    first, second, lag = instance.arcs.T
    slacks: list[list[tuple[int, int]]] = [[] for _ in range(size + len(ends))]
    for origins, targets, gaps in (
        (first, second, start[second] - start[first] - lag),
        (users, size + own_end, np.zeros_like(users)),
        (end_nodes[:-1], end_nodes[1:], np.diff(ends)),
        (size + last_end[waits], users[waits], start[users[waits]] - ends[last_end[waits]]),
    ):
        for origin, target, gap in np.column_stack((origins, targets, gaps)).tolist():
            slacks[origin].append((target, gap))
    moves = [*start.tolist(), *ends.tolist()]
    queue = sorted((move, node) for node, move in enumerate(moves))
    while queue:
        move, node = heapq.heappop(queue)
        if move > moves[node]:
            continue
        for target, gap in slacks[node]:
            if move + gap < moves[target]:
                moves[target] = move + gap
                heapq.heappush(queue, (move + gap, target))
    return start - np.array(moves[:size], np.int64)
