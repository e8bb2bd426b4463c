"""The serial scheme: each activity of a list in turn starts as early as it can.

What is free of the resources is a linked list of steps, so the length of time costs nothing.
"""

from typing import NamedTuple

from portfolio.kernels.jit import HUGE, Ints, at, helper, inline, ints
from portfolio.problems.scheduling.project.model import Project

#: Cells of ``PartialSchedule.counts``.
STEPS, WORK = 0, 1
#: A list fails when maximum lags have made its activities move so often, on average.
_MOVES = 30


class PartialSchedule(NamedTuple):
    """A schedule in the making."""

    start: Ints  # per activity; -HUGE until it is placed
    release: Ints
    position: Ints
    first_step: Ints  # per activity: the steps at its start and end, and how many there were
    last_step: Ints
    steps_before: Ints
    time: Ints  # per step
    next: Ints
    parent: Ints  # the step that it was split from
    free: Ints  # (steps * words)
    counts: Ints


def new_partial_schedule(project: Project) -> PartialSchedule:
    size = len(project.duration)
    steps = 2 * size + 2
    arrays = [size] * 6 + [steps] * 3 + [steps * len(project.full), 2]
    return PartialSchedule(*map(ints, arrays))


@helper
def clear(project: Project, board: PartialSchedule) -> None:
    for activity in range(len(board.start)):
        board.start[activity], board.release[activity] = -HUGE, 0
    board.time[0], board.time[1], board.next[0], board.counts[STEPS] = 0, HUGE, 1, 2
    for word in range(len(project.full)):
        board.free[word] = project.full[word]


@inline
def ready(project: Project, board: PartialSchedule, row: int, start: int) -> tuple[int, int]:
    """Return the start that the placed activities allow, and a step that is no later."""
    step = 0
    for arc in range(at(project.first, row), at(project.first, row + 1)):
        origin = at(project.origin, arc)
        allowed, ended = at(board.start, origin) + at(project.lag, arc), at(board.last_step, origin)
        step = ended if allowed > start else step
        start = max(start, allowed)
    return start, step if at(board.time, step) <= start else 0


@inline
def fit(
    project: Project, board: PartialSchedule, activity: int, start: int, step: int
) -> tuple[int, int]:
    """Return the first start from the given one at which the resources suffice, and its step."""
    time, words = board.time, len(project.full)
    while at(time, at(board.next, step)) <= start:
        step = at(board.next, step)
    length, need = at(project.duration, activity), at(project.need, activity * words)
    guards, here, end, looked = project.guards[0], step, start + length, 0
    while at(time, here) < end:
        short = ~(at(board.free, here * words) - need) & guards
        if words > 1:
            for word in range(1, words):
                left = board.free[here * words + word] - project.need[activity * words + word]
                short |= ~left & project.guards[word]
        here = at(board.next, here)
        moved = at(time, here) + length
        step, end = (here, moved) if short else (step, end)
        looked += 1
    board.counts[WORK] += 24 + looked * words
    return end - length, step


@inline
def _split(board: PartialSchedule, words: int, step: int, time: int) -> int:
    new = board.counts[STEPS]
    board.counts[STEPS] = new + 1
    board.time[new], board.next[new], board.parent[new] = time, at(board.next, step), step
    board.next[step], board.free[new * words] = new, at(board.free, step * words)
    if words > 1:
        for word in range(1, words):
            board.free[new * words + word] = board.free[step * words + word]
    return new


@inline
def _take(project: Project, board: PartialSchedule, activity: int, step: int, sign: int) -> None:
    words = len(project.full)
    board.free[step * words] -= sign * at(project.need, activity * words)
    if words > 1:
        for word in range(1, words):
            board.free[step * words + word] -= sign * project.need[activity * words + word]


@inline
def place(project: Project, board: PartialSchedule, activity: int, start: int, step: int) -> None:
    words, end = len(project.full), start + at(project.duration, activity)
    board.start[activity], board.steps_before[activity] = start, board.counts[STEPS]
    if at(board.time, step) < start:
        step = _split(board, words, step, start)
    board.first_step[activity] = step
    while at(board.time, at(board.next, step)) <= end:
        _take(project, board, activity, step, 1)
        step = at(board.next, step)
    if at(board.time, step) < end:
        last = _split(board, words, step, end)
        _take(project, board, activity, step, 1)
        step = last
    board.last_step[activity] = step


@inline
def _lift(project: Project, board: PartialSchedule, activity: int) -> None:
    """Take back the activity that was placed last."""
    step = board.first_step[activity]
    while step != board.last_step[activity]:
        _take(project, board, activity, step, -1)
        step = board.next[step]
    for step in range(board.counts[STEPS] - 1, board.steps_before[activity] - 1, -1):
        board.next[board.parent[step]] = board.next[step]
    board.counts[STEPS], board.start[activity] = board.steps_before[activity], -HUGE


@helper
def schedule(
    project: Project, board: PartialSchedule, direction: int, order: Ints, limit: int
) -> int:
    """Place the activities in order. Return the makespan, or HUGE if it would pass the limit.

    When an activity starts too late for a maximum lag, those at the lag's other end are
    released later, and the list is taken up again from the first of them.
    """
    size = len(order)
    own, other = direction * size, (1 - direction) * size
    clear(project, board)
    position, moves, previous = 0, _MOVES * size, 0
    while position < size:
        activity = at(order, position)
        length, back = at(project.duration, activity), position
        start, step = ready(project, board, own + activity, at(board.release, activity))
        if project.tied:
            start = max(start, project.head[own + activity])
            step = previous if board.time[step] < board.time[previous] <= start else step
        start, step = fit(project, board, activity, start, step)
        if start + length + at(project.head, other + activity) > limit or moves < 0:
            return HUGE
        if project.tied:
            board.position[activity] = position
            for arc in range(project.first[other + activity], project.first[other + activity + 1]):
                after = at(project.origin, arc)
                needed = start + at(project.lag, arc) + length - at(project.duration, after)
                if -HUGE < at(board.start, after) < needed:
                    board.release[after] = max(board.release[after], needed)
                    back = min(back, board.position[after])
            board.counts[WORK] += 40
        if back == position:
            place(project, board, activity, start, step)
            position, previous = position + 1, at(board.first_step, activity)
            continue
        while position > back:
            position, moves, previous = position - 1, moves - 1, 0
            _lift(project, board, order[position])
    first, last = HUGE, 0
    for activity in range(size):
        first = min(first, board.start[activity])
        last = max(last, board.start[activity] + project.duration[activity])
    board.counts[WORK] += len(project.origin) // 3
    return last - first


@helper
def mirror(board: PartialSchedule, order: Ints, opposite: Ints) -> None:
    """List the placed activities by their ends, last first. This uses up ``board.parent``."""
    places, step, place = board.parent, 0, len(order)
    for each in range(board.counts[STEPS]):
        places[each] = 0
    for activity in range(len(order)):
        places[board.last_step[activity]] += 1
    while step != 1:
        place, places[step] = place - at(places, step), place
        step = at(board.next, step)
    for position in range(len(order)):
        activity = order[position]
        step = at(board.last_step, activity)
        places[step] -= 1
        opposite[at(places, step)] = activity


@helper
def read_off(project: Project, board: PartialSchedule, direction: int, starts: Ints) -> None:
    """Write the starts of the placed activities, as they are forward in time and from 0."""
    first = HUGE
    for activity in range(len(starts)):
        start = board.start[activity]
        starts[activity] = -start - project.duration[activity] if direction else start
        first = min(first, starts[activity])
    for activity in range(len(starts)):
        starts[activity] -= first
