"""A schedule in the making: where an activity fits, placing it, and taking it back.

What is free of the resources is a step function of time, kept as a linked list of steps. So the
length of time costs nothing. Nearly all projects pack their resources into one word, which is why
the first word is handled apart from the loop over the others.

Where a project suits a ``tick_profile``, that keeps the resources, and every tick is a step.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.byte_rows import Bytes
from portfolio.kernels.jit import HUGE, Ints, at, helper, inline, ints
from portfolio.problems.scheduling.project.model import Project
from portfolio.problems.scheduling.project.tick_profile import (
    clear_ticks,
    first_fit,
    new_profile,
    occupy,
)
from portfolio.problems.search.structs import new_struct

#: The start of an activity that has not been placed. No lag from it holds another back.
UNPLACED = -HUGE
#: The steps at time 0 and at the end of time.
FIRST_STEP = 0
LAST_STEP = 1
#: The work of fitting an activity, beside the steps that it looks at.
_FIT_WORK = 24
#: The same in a tick profile, and for each resource and stretch of ticks that it looks at.
_TICK_FIT_WORK = 8
_STRETCH = 64


class Counts:
    steps: int  # in use
    work: int  # since the schedule was made; clearing it does not reset this


class PartialSchedule(NamedTuple):
    """The activities placed so far, and what they leave free of the resources."""

    # Per activity:
    start: Ints
    release: Ints  # the start that maximum lags have pushed it to
    position: Ints  # in the list that is being scheduled
    start_step: Ints
    end_step: Ints
    steps_before: Ints  # how many steps there were before it was placed
    # Per step:
    time: Ints  # when it begins
    next: Ints
    split_from: Ints  # the step that it was part of
    free: Ints  # (steps * words) packed as ``Project.need`` is
    used: Bytes  # the tick profile, if there is one
    counts: Counts


def new_partial_schedule(project: Project) -> PartialSchedule:
    """Return room for a schedule, which must be cleared before use."""
    size = len(project.duration)
    steps = project.ticks.horizon + 1 if project.ticks.horizon else 2 * size + 2
    return PartialSchedule(
        start=ints(size),
        release=ints(size),
        position=ints(size),
        start_step=ints(size),
        end_step=ints(size),
        steps_before=ints(size),
        time=np.arange(steps, dtype=np.int64),
        next=np.arange(1, steps + 1, dtype=np.int64),
        split_from=ints(steps),
        free=ints(steps * len(project.full)),
        used=new_profile(project.ticks),
        counts=new_struct(Counts),
    )


@helper
def clear(project: Project, schedule: PartialSchedule) -> None:
    """Take all activities out."""
    for activity in range(len(schedule.start)):
        schedule.start[activity] = UNPLACED
        schedule.release[activity] = 0
    if project.ticks.horizon:
        clear_ticks(project.ticks, schedule.used, schedule.counts.steps)
        schedule.counts.steps = 1
        return
    schedule.time[FIRST_STEP] = 0
    schedule.time[LAST_STEP] = HUGE
    schedule.next[FIRST_STEP] = LAST_STEP
    schedule.counts.steps = 2
    for word in range(len(project.full)):
        schedule.free[word] = project.full[word]


@inline
def lag_to_successor(project: Project, activity: int, arc: int) -> int:
    """Return the lag from an activity to the origin of an arc in its opposite direction's row."""
    successor = at(project.origin, arc)
    return at(project.lag, arc) + at(project.duration, activity) - at(project.duration, successor)


@inline
def ready(project: Project, schedule: PartialSchedule, row: int, start: int) -> tuple[int, int]:
    """Return the first start from ``start`` on that the lags into a row of the project allow.

    Also return a step that begins no later, for ``fit`` to search from.
    """
    step = FIRST_STEP
    for arc in range(at(project.first, row), at(project.first, row + 1)):
        origin = at(project.origin, arc)
        allowed = at(schedule.start, origin) + at(project.lag, arc)
        end_step = at(schedule.end_step, origin)
        step = end_step if allowed > start else step
        start = max(start, allowed)
    if at(schedule.time, step) > start:
        step = FIRST_STEP
    return start, step


@inline
def fit(
    project: Project, schedule: PartialSchedule, activity: int, start: int, step: int
) -> tuple[int, int]:
    """Return the first start from ``start`` on at which the resources suffice, and its step.

    The search begins at ``step``, which must not begin after ``start``.
    """
    duration = at(project.duration, activity)
    if project.ticks.horizon:
        fitting = first_fit(project.ticks, schedule.used, activity, duration, start)
        stretches = 1 + (fitting - start) // _STRETCH
        schedule.counts.work += _TICK_FIT_WORK + stretches * project.ticks.resources
        return fitting, fitting
    time = schedule.time
    words = len(project.full)
    while at(time, at(schedule.next, step)) <= start:
        step = at(schedule.next, step)
    need = at(project.need, activity * words)
    guards = project.guards[0]
    end = start + duration
    here = step
    looked_at = 0
    while at(time, here) < end:
        shortage = ~(at(schedule.free, here * words) - need) & guards
        if words > 1:
            for word in range(1, words):
                left = schedule.free[here * words + word] - project.need[activity * words + word]
                shortage |= ~left & project.guards[word]
        here = at(schedule.next, here)
        # Worked out either way, so that the choice needs no branch.
        later_end = at(time, here) + duration
        step = here if shortage else step
        end = later_end if shortage else end
        looked_at += 1
    schedule.counts.work += _FIT_WORK + looked_at * words
    return end - duration, step


@inline
def place(
    project: Project, schedule: PartialSchedule, activity: int, start: int, step: int
) -> None:
    """Put an activity at the start and step that ``fit`` returned, and take its resources."""
    words = len(project.full)
    duration = at(project.duration, activity)
    end = start + duration
    schedule.start[activity] = start
    if project.ticks.horizon:
        occupy(project.ticks, schedule.used, activity, duration, start)
        schedule.start_step[activity] = start
        schedule.end_step[activity] = end
        schedule.counts.steps = max(schedule.counts.steps, end + 1)
        return
    schedule.steps_before[activity] = schedule.counts.steps
    if at(schedule.time, step) < start:
        step = _split(schedule, words, step, start)
    schedule.start_step[activity] = step
    while at(schedule.time, at(schedule.next, step)) <= end:
        _add_need(project, schedule, activity, step, -1)
        step = at(schedule.next, step)
    if at(schedule.time, step) < end:
        remainder = _split(schedule, words, step, end)
        _add_need(project, schedule, activity, step, -1)
        step = remainder
    schedule.end_step[activity] = step


@inline
def unplace(project: Project, schedule: PartialSchedule, activity: int) -> None:
    """Take back an activity, which must be the one that was placed last.

    Only maximum lags call for that, and with those there is no tick profile.
    """
    step = schedule.start_step[activity]
    while step != schedule.end_step[activity]:
        _add_need(project, schedule, activity, step, 1)
        step = schedule.next[step]
    for step in range(schedule.counts.steps - 1, schedule.steps_before[activity] - 1, -1):
        schedule.next[schedule.split_from[step]] = schedule.next[step]
    schedule.counts.steps = schedule.steps_before[activity]
    schedule.start[activity] = UNPLACED


@inline
def _split(schedule: PartialSchedule, words: int, step: int, time: int) -> int:
    """Cut a step in two at a time, and return the later part."""
    new = schedule.counts.steps
    schedule.counts.steps = new + 1
    schedule.time[new] = time
    schedule.next[new] = at(schedule.next, step)
    schedule.split_from[new] = step
    schedule.next[step] = new
    schedule.free[new * words] = at(schedule.free, step * words)
    if words > 1:
        for word in range(1, words):
            schedule.free[new * words + word] = schedule.free[step * words + word]
    return new


@inline
def _add_need(
    project: Project, schedule: PartialSchedule, activity: int, step: int, sign: int
) -> None:
    """Add ``sign`` times what an activity needs to what is free in a step."""
    words = len(project.full)
    schedule.free[step * words] += sign * at(project.need, activity * words)
    if words > 1:
        for word in range(1, words):
            schedule.free[step * words + word] += sign * project.need[activity * words + word]
