"""What the two annealing searches share: the cooling, the best so far, and when to stop."""

import math
from typing import NamedTuple

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Rng, at, halted, inline, new_rng, uniform
from portfolio.kernels.references import by_reference
from portfolio.problems.scheduling.general.timeline import (
    Sequencing,
    Timeline,
    Totals,
    sequencing_of,
)
from portfolio.problems.search.structs import new_struct

#: The penalty for what is missed grows by this factor per round while there is any, or else falls.
_PENALTY_GROWTH = 1.1
_MOST_PENALTY_GROWTH = 1e6


class Cooling(NamedTuple):
    """The first and the last temperature, in the timeline's ``cost_unit``."""

    heat: float
    cold: float


class Goal(NamedTuple):
    """A search ends early once it has a schedule with no higher value and makespan."""

    value: float
    makespan: float = math.inf


@by_reference
class Course(NamedTuple):
    """One search."""

    cooling: Cooling
    goal: Goal
    work: int
    halt: Halt
    rng: Rng
    best: Sequencing
    record: Totals  # the value and makespan of the best, and what it misses
    least_penalty: float


def new_course(
    line: Timeline, cooling: Cooling, goal: Goal, work: int, seed: int, halt: Halt
) -> Course:
    """Begin a search from a decoded timeline, whose count of work starts anew."""
    totals = line.totals
    totals.work = 0
    record = new_struct(Totals)
    record.missed = totals.missed
    record.value = totals.value
    record.makespan = totals.makespan
    return Course(
        Cooling(*map(float, cooling)),
        Goal(*map(float, goal)),
        work,
        halt,
        new_rng(seed),
        sequencing_of(line),
        record,
        float(totals.penalty),
    )


@inline
def goes_on(course: Course, totals: Totals) -> bool:
    record = course.record
    is_good = record.value <= course.goal.value and record.makespan <= course.goal.makespan
    if is_good and not record.missed:
        return False
    return totals.work < course.work and not halted(course.halt)


@inline
def temperature(course: Course, totals: Totals) -> float:
    heat, cold = course.cooling
    if heat == 0:
        return 0.0
    return totals.cost_unit * heat * (cold / heat) ** (totals.work / course.work)


@inline
def allowance(course: Course, heat: float) -> float:
    """Draw by how much the next move may raise the score."""
    return -heat * math.log(uniform(course.rng))


@inline
def adapt_penalty(course: Course, totals: Totals, missed: float) -> None:
    """Set the penalty for the next round. Scores must then be worked out anew."""
    least = course.least_penalty
    factor = _PENALTY_GROWTH if missed else 1 / _PENALTY_GROWTH
    totals.penalty = min(max(totals.penalty * factor, least), _MOST_PENALTY_GROWTH * least)


@inline
def note_best(course: Course, line: Timeline) -> None:
    """Keep the timeline's sequencing if it is the best so far."""
    new = line.totals
    old = course.record
    if (new.missed, new.value, new.makespan) < (old.missed, old.value, old.makespan):
        old.missed = new.missed
        old.value = new.value
        old.makespan = new.makespan
        for i in range(len(line.order)):
            course.best.order[i] = at(line.order, i)
            course.best.mode[i] = at(line.slots, i).mode
        new.work += len(line.order) >> 3
