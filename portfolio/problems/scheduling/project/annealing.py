"""Improves a list of activities: by justification, and by annealing that justifies as it goes.

Every schedule is listed by its ends and built again from the other side, which never makes it
longer. A change to the list is made on the way, so one pass both moves and justifies.
"""

import math
from typing import NamedTuple

from portfolio.kernels.jit import HUGE, Ints, Rng, at, below, halted, helper, kernel, uniform
from portfolio.problems.scheduling.project.model import FORWARD, Project
from portfolio.problems.scheduling.project.serial import (
    WORK,
    PartialSchedule,
    mirror,
    read_off,
    schedule,
)

_MOST_SHIFTS = 5


class Annealing(NamedTuple):
    work: int
    passes: int  # without a change, at the start; the first only builds the schedule
    heat: float
    slack: int  # a change that loses no more than this is justified before it is judged
    bound: int


@kernel
def anneal(
    project: Project,
    board: PartialSchedule,
    lists: Ints,
    settings: Annealing,
    best: Ints,
    rng: Rng,
    halt: Ints,
) -> int:
    """Start from ``lists[0]``; the other three rows are scratch.

    Write the best schedule met into ``best``, and return its makespan, or HUGE without one.
    """
    order, trial, opposite, places = lists[0], lists[1], lists[2], lists[3]
    direction, current, shortest, passes = FORWARD, HUGE, HUGE, 0
    while passes < settings.passes or board.counts[WORK] < settings.work:
        if shortest <= settings.bound or (passes and halted(halt)):
            break
        passes += 1
        for position in range(len(order)):
            trial[position] = order[position]
        limit = current
        if passes > settings.passes:
            _shift(project, direction, trial, places, 1 + below(rng, _MOST_SHIFTS), rng)
            cooled = settings.heat * (1 - board.counts[WORK] / settings.work)
            limit += int(-cooled * math.log(uniform(rng)))
        side, allowed, makespan = direction, limit + settings.slack, HUGE
        for _ in range(2):
            makespan = schedule(project, board, side, trial, allowed)
            if makespan == HUGE:
                break
            mirror(board, trial, opposite)
            trial, opposite, side, allowed = opposite, trial, 1 - side, limit
            if makespan <= limit:
                break
        if makespan <= limit and makespan < HUGE:
            order, trial, direction, current = trial, order, side, makespan
            if makespan <= shortest:
                shortest = makespan
                read_off(project, board, 1 - side, best)
    return shortest


@helper
def _shift(
    project: Project, direction: int, order: Ints, places: Ints, count: int, rng: Rng
) -> None:
    """Move activities to random places between their predecessors and their successors."""
    size = len(order)
    for position in range(size):
        places[order[position]] = position
    for _ in range(count):
        position = below(rng, size)
        activity, low, high = order[position], 0, size - 1
        row = direction * size + activity
        for arc in range(project.first[row], project.first[row + 1]):
            other = at(places, project.origin[arc])
            if project.lag[arc] >= 0 and other < position:
                low = max(low, other + 1)
        row = (1 - direction) * size + activity
        for arc in range(project.first[row], project.first[row + 1]):
            after = project.origin[arc]
            lag = project.lag[arc] + project.duration[activity] - project.duration[after]
            if lag >= 0 and at(places, after) > position:
                high = min(high, at(places, after) - 1)
        target = low + below(rng, high - low + 1)
        step = 1 if target > position else -1
        for place in range(position, target, step):
            order[place] = order[place + step]
            places[order[place]] = place
        order[target], places[activity] = activity, target
