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


def left_shifted(activities: Activities, start: Ints) -> Ints:
    """Return the starts of a valid schedule in which no activity starts later than in ``start``.

    The serial scheme places no activity later if it takes them in the order of their starts.
    Without maximum lags, one pass of it leaves none that could start earlier.
    """
    along_lags, least_lag = ordering(activities.arcs, activities.size)
    project = build_project(activities, ints(2 * activities.size), least_lag)

    def in_order(starts: Ints) -> Ints:
        return along_lags[starts[along_lags].argsort(kind="stable")]

    while True:
        shifted = _one_by_one(activities, project, start, in_order(start))
        if not project.tied or np.array_equal(shifted, start):
            return shifted
        # Activities that maximum lags tie together would only creep forward, a little each pass.
        afresh = serial_starts(project, in_order(shifted))
        start = _all_together(activities, shifted if afresh is None else afresh)


def _one_by_one(activities: Activities, project: Project, start: Ints, order: Ints) -> Ints:
    """Start each activity in turn as early as it can, with the later ones held where they are."""
    position = order.argsort()
    first, second, lag = activities.arcs.T
    from_later = position[first] > position[second]
    earliest = project.head.copy()
    np.maximum.at(earliest, second[from_later], (start[first] + lag)[from_later])
    shifted = serial_starts(project._replace(head=earliest), order)
    assert shifted is not None  # every activity still fits where it was
    return shifted


def _all_together(activities: Activities, start: Ints) -> Ints:
    """Move all activities as far as the lags allow, without letting any two newly overlap.

    An activity can move by its slack to another, plus what that one moves. That makes the moves
    shortest paths, which Dijkstra's algorithm finds.
    """
    # At first each node moves by its time, that is, to time 0.
    moves, slacks = _slack_graph(activities, start)
    queue = sorted((move, node) for node, move in enumerate(moves))
    while queue:
        move, node = heapq.heappop(queue)
        if move > moves[node]:
            continue
        for target, slack in slacks[node]:
            if move + slack < moves[target]:
                moves[target] = move + slack
                heapq.heappush(queue, (move + slack, target))
    return start - np.array(moves[: activities.size], np.int64)


def _slack_graph(
    activities: Activities, start: Ints
) -> tuple[list[int], list[list[tuple[int, int]]]]:
    """Return each node's time, and the nodes that it holds back, each with its slack.

    The first nodes are the activities. The others are the times at which users of resources end.
    """
    size = activities.size
    users = np.flatnonzero(activities.held.any(axis=1))
    ends, own_end = np.unique((start + activities.duration)[users], return_inverse=True)
    end_nodes = size + np.arange(len(ends))
    slacks: list[list[tuple[int, int]]] = [[] for _ in range(size + len(ends))]

    def add_arcs(origins: Ints, targets: Ints, gaps: Ints) -> None:
        for origin, target, gap in np.column_stack((origins, targets, gaps)).tolist():
            slacks[origin].append((target, gap))

    first, second, lag = activities.arcs.T
    add_arcs(first, second, start[second] - start[first] - lag)
    # An end waits for its activities, and the ends keep their order.
    add_arcs(users, end_nodes[own_end], np.zeros_like(users))
    add_arcs(end_nodes[:-1], end_nodes[1:], np.diff(ends))
    # A user stays behind the last end before its start.
    last_end = np.searchsorted(ends, start[users], "right") - 1
    waiting = users[last_end >= 0]
    awaited = last_end[last_end >= 0]
    add_arcs(end_nodes[awaited], waiting, start[waiting] - ends[awaited])
    return [*start.tolist(), *ends.tolist()], slacks
