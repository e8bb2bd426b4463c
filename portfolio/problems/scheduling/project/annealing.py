"""Improves a list of activities: by justification, and by annealing that justifies as it goes.

To justify a schedule is to list it by its ends and build it again from the other side, which never
makes it longer. A change to the list is made on the way, so one pass both moves and justifies.
"""

import math
from typing import NamedTuple

from portfolio.core.arm import Halt
from portfolio.kernels.jit import (
    Ints,
    Rng,
    at,
    below,
    halted,
    helper,
    inline,
    ints,
    kernel,
    new_rng,
    uniform,
)
from portfolio.problems.scheduling.project.model import FORWARD, Project
from portfolio.problems.scheduling.project.partial_schedule import (
    PartialSchedule,
    lag_to_successor,
    new_partial_schedule,
)
from portfolio.problems.scheduling.project.serial import (
    FAILED,
    list_by_ends,
    schedule_serially,
    write_starts,
)
from portfolio.problems.search.copying import copy

#: A change to the list shifts up to so many activities.
_MOST_SHIFTS = 5


class Annealing(NamedTuple):
    """The settings of one search. Times are in ticks."""

    work: int  # it ends when the schedule's count of work gets here
    plain_passes: int  # made first, without a change and whatever the work; one only builds
    heat: float  # the first temperature, which falls to nothing
    slack: int  # a change that loses no more than this is justified before it is judged
    bound: int  # it ends at this makespan


class Annealed(NamedTuple):
    makespan: int  #: ``FAILED`` without a schedule
    starts: Ints | None


def anneal(
    project: Project,
    schedule: PartialSchedule,
    order: Ints,
    settings: Annealing,
    rng: Rng,
    halt: Halt,
) -> Annealed:
    """Search from a list of the activities, and return the best schedule met.

    ``schedule`` is scratch, and counts the work. With maximum lags, no list may give a schedule.
    """
    size = len(order)
    starts = ints(size)
    makespan = _anneal(
        project, schedule, order.copy(), ints((3, size)), settings, starts, rng, halt
    )
    return Annealed(makespan, None if makespan == FAILED else starts)


def serial_starts(project: Project, order: Ints) -> Ints | None:
    """Return the starts that one pass of the serial scheme gives, or None if it fails."""
    # Going through the search spares compiling the scheme a second time.
    one_pass = Annealing(work=0, plain_passes=1, heat=0.0, slack=0, bound=0)
    schedule = new_partial_schedule(project)
    return anneal(project, schedule, order, one_pass, new_rng(0), ints(1)).starts


@kernel
def _anneal(
    project: Project,
    schedule: PartialSchedule,
    order: Ints,
    scratch: Ints,
    settings: Annealing,
    best_starts: Ints,
    rng: Rng,
    halt: Halt,
) -> int:
    """Return the best makespan, and write its starts. Overwrites ``order`` and ``scratch``."""
    trial = scratch[0]
    spare = scratch[1]
    positions = scratch[2]
    direction = FORWARD  # in which ``order`` is to be scheduled
    current = shortest = FAILED
    passes = 0
    while passes < settings.plain_passes or schedule.counts.work < settings.work:
        if shortest <= settings.bound or (passes > 0 and halted(halt)):
            break
        passes += 1
        copy(order, trial)
        threshold = current
        if passes > settings.plain_passes:
            shift_some(project, direction, trial, positions, rng)
            temperature = settings.heat * (1 - schedule.counts.work / settings.work)
            threshold += int(-temperature * math.log(uniform(rng)))

        # A trial that just misses the threshold gets a second pass, from the other side.
        trial_direction = direction
        limit = threshold + settings.slack
        makespan = FAILED
        for _ in range(2):
            makespan = schedule_serially(project, schedule, trial_direction, trial, limit)
            if makespan == FAILED:
                break
            list_by_ends(schedule, trial, spare)
            trial, spare = spare, trial
            trial_direction = 1 - trial_direction
            limit = threshold
            if makespan <= threshold:
                break

        if makespan <= threshold and makespan != FAILED:
            order, trial = trial, order
            direction = trial_direction
            current = makespan
            if makespan <= shortest:
                shortest = makespan
                write_starts(project, schedule, 1 - direction, best_starts)
    return shortest


@helper
def shift_some(project: Project, direction: int, order: Ints, positions: Ints, rng: Rng) -> None:
    """Move a few activities to random places between their predecessors and their successors."""
    for position in range(len(order)):
        positions[order[position]] = position
    for _ in range(1 + below(rng, _MOST_SHIFTS)):
        source = below(rng, len(order))
        activity = order[source]
        low, high = _free_range(project, direction, positions, activity)
        target = low + below(rng, high - low + 1)
        step = 1 if target > source else -1
        for position in range(source, target, step):
            order[position] = order[position + step]
            positions[order[position]] = position
        order[target] = activity
        positions[activity] = target


@inline
def _free_range(
    project: Project, direction: int, positions: Ints, activity: int
) -> tuple[int, int]:
    """Return the first and last position that keep an activity in order with its minimum lags."""
    size = len(positions)
    own = positions[activity]
    low = 0
    row = direction * size + activity
    for arc in range(project.first[row], project.first[row + 1]):
        other = at(positions, project.origin[arc])
        if project.lag[arc] >= 0 and other < own:
            low = max(low, other + 1)
    high = size - 1
    row = (1 - direction) * size + activity
    for arc in range(project.first[row], project.first[row + 1]):
        other = at(positions, project.origin[arc])
        if lag_to_successor(project, activity, arc) >= 0 and other > own:
            high = min(high, other - 1)
    return low, high
