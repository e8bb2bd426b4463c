"""The serial scheme: each activity of a list in turn starts as early as it can."""

from portfolio.kernels.jit import HUGE, Ints, at, helper, inline
from portfolio.problems.scheduling.project.model import FORWARD, Project
from portfolio.problems.scheduling.project.partial_schedule import (
    FIRST_STEP,
    UNPLACED,
    PartialSchedule,
    clear,
    fit,
    lag_to_successor,
    place,
    ready,
    unplace,
)

#: The makespan of a list that gave no schedule.
FAILED = HUGE
#: A list fails when maximum lags have taken its activities back so often, on average.
_RETRIES = 30
#: The work of testing an activity's maximum lags.
_LAG_TEST_WORK = 40
_ARCS_PER_WORK = 3


@helper
def schedule_serially(
    project: Project, schedule: PartialSchedule, direction: int, order: Ints, limit: int
) -> int:
    """Place the activities in order. Return the makespan, or ``FAILED`` if it would pass ``limit``.

    Overwrites ``schedule``. When an activity starts too late for a maximum lag, those at the lag's
    other end are released later, and the list is taken up again from the first of them.
    """
    size = len(order)
    own_rows = direction * size
    opposite_rows = (1 - direction) * size
    clear(project, schedule)
    retries_left = _RETRIES * size
    previous_step = FIRST_STEP
    position = 0
    while position < size:
        activity = at(order, position)
        start, step = ready(project, schedule, own_rows + activity, at(schedule.release, activity))
        if project.tied:
            start = max(start, project.head[own_rows + activity])
            # Such lags seldom lead to a step close by, as the previous activity does.
            if schedule.time[step] < schedule.time[previous_step] <= start:
                step = previous_step
        start, step = fit(project, schedule, activity, start, step)
        end = start + at(project.duration, activity)
        if end + at(project.head, opposite_rows + activity) > limit or retries_left < 0:
            return FAILED
        resume_at = position
        if project.tied:
            schedule.position[activity] = position
            resume_at = _delay_successors(project, schedule, opposite_rows, activity, start)
        if resume_at == position:
            place(project, schedule, activity, start, step)
            previous_step = at(schedule.start_step, activity)
            position += 1
        else:
            previous_step = FIRST_STEP
            retries_left -= position - resume_at
            while position > resume_at:
                position -= 1
                unplace(project, schedule, order[position])
    schedule.counts.work += len(project.origin) // _ARCS_PER_WORK
    return _makespan(project, schedule)


@inline
def _delay_successors(
    project: Project, schedule: PartialSchedule, opposite_rows: int, activity: int, start: int
) -> int:
    """Raise the release of each placed activity that is too early for this one's ``start``.

    Return the first position in the list of any of them, or else this activity's own.
    """
    first_position = schedule.position[activity]
    row = opposite_rows + activity
    for arc in range(project.first[row], project.first[row + 1]):
        successor = at(project.origin, arc)
        needed = start + lag_to_successor(project, activity, arc)
        if UNPLACED < at(schedule.start, successor) < needed:
            schedule.release[successor] = max(schedule.release[successor], needed)
            first_position = min(first_position, schedule.position[successor])
    schedule.counts.work += _LAG_TEST_WORK
    return first_position


@inline
def _makespan(project: Project, schedule: PartialSchedule) -> int:
    first_start = HUGE
    last_end = 0
    for activity in range(len(schedule.start)):
        first_start = min(first_start, schedule.start[activity])
        last_end = max(last_end, schedule.start[activity] + project.duration[activity])
    return last_end - first_start


@helper
def list_by_ends(schedule: PartialSchedule, order: Ints, opposite: Ints) -> None:
    """Write the activities into ``opposite`` by their ends, last first; ties reverse ``order``.

    It is a counting sort by step. It borrows ``schedule.split_from``, so no activity can be taken
    back afterwards.
    """
    slots = schedule.split_from
    for step in range(schedule.counts.steps):
        slots[step] = 0
    for position in range(len(order)):
        slots[at(schedule.end_step, order[position])] += 1
    # Turn each step's count into the end of its stretch of the list.
    stop = len(order)
    step = FIRST_STEP
    while stop:
        count = at(slots, step)
        slots[step] = stop
        stop -= count
        step = at(schedule.next, step)
    for position in range(len(order)):
        activity = order[position]
        step = at(schedule.end_step, activity)
        slots[step] -= 1
        opposite[at(slots, step)] = activity


@helper
def write_starts(project: Project, schedule: PartialSchedule, direction: int, starts: Ints) -> None:
    """Write the starts of a schedule built in that direction, forward in time and from 0."""
    first = HUGE
    for activity in range(len(starts)):
        start = schedule.start[activity]
        starts[activity] = start if direction == FORWARD else -start - project.duration[activity]
        first = min(first, starts[activity])
    for activity in range(len(starts)):
        starts[activity] -= first
