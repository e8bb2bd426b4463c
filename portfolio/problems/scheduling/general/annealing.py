"""Simulated annealing with moves of tasks, batches and jobs, each costed as far as it is felt."""

from portfolio.kernels.jit import HUGE, Ints, at, below, inline, ints, kernel
from portfolio.problems.scheduling.general import moves
from portfolio.problems.scheduling.general.course import (
    Course,
    adapt_penalty,
    allowance,
    goes_on,
    note_best,
    temperature,
)
from portfolio.problems.scheduling.general.moves import Change
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.proposals import (
    AT,
    BEFORE,
    BEHIND,
    BESIDE,
    MODE,
    MOST_STEPS,
    SIDE,
    TASK,
    Mix,
    propose,
)
from portfolio.problems.scheduling.general.timeline import Timeline, decode_all, sort_by_start
from portfolio.problems.search.copying import copy

#: Drawing a move takes as long as placing so many tasks.
_WORK_PER_MOVE = 16
#: Between rounds, the list is sorted and decoded anew. A round has so much work per task.
_WORK_PER_TASK = 200
_FEWEST_ROUNDS = 8


def anneal(plant: Plant, line: Timeline, course: Course, mix: Mix) -> None:
    """Search from a decoded timeline. The result is ``course.best``."""
    if plant.facts.pinned < plant.facts.tasks:
        change = moves.new_change(line, MOST_STEPS)
        steps = ints((MOST_STEPS, 4))
        places = ints(MOST_STEPS)
        _anneal(plant, line, course, change, mix, steps, places)


@kernel
def _anneal(
    plant: Plant,
    line: Timeline,
    course: Course,
    change: Change,
    mix: Mix,
    steps: Ints,
    places: Ints,
) -> None:
    totals = line.totals
    facts = plant.facts
    while goes_on(course, totals):
        adapt_penalty(course, totals, totals.missed)
        if not facts.one_job_order:
            sort_by_start(plant, line)
        decode_all(plant, line)
        note_best(course, line)
        copy(line.order, change.kept_order)
        heat = temperature(course, totals)
        until = totals.work + min(_WORK_PER_TASK * facts.tasks, course.work // _FEWEST_ROUNDS + 1)
        while totals.work < until and goes_on(course, totals):
            totals.work += _WORK_PER_MOVE
            count = propose(plant, line, mix, steps, course.rng)
            moves.begin(plant, line, change)
            in_line = not facts.one_job_order and below(course.rng, 2) == 0
            _make(plant, line, change, steps, places, count, in_line)
            if change.extent.first == HUGE:
                continue
            allowed = allowance(course, heat)
            if moves.cost(plant, line, change, allowed) <= allowed:
                moves.keep(plant, line, change)
                note_best(course, line)
            else:
                moves.take_back(plant, line, change)


@inline
def _make(
    plant: Plant,
    line: Timeline,
    change: Change,
    steps: Ints,
    places: Ints,
    count: int,
    in_line: bool,
) -> None:
    """Make the steps of a move, but for those of pinned tasks."""
    for i in range(count):
        places[i] = at(line.slots, steps[i, BESIDE]).place
    for i in range(count):
        number = steps[i, TASK]
        own = at(line.slots, number).place
        if own < plant.facts.pinned:
            continue
        moves.set_mode(plant, line, change, number, steps[i, MODE])
        side = steps[i, SIDE]
        place = places[i] if side == AT else at(line.slots, steps[i, BESIDE]).place
        is_due = side == AT or (side == BEFORE and place < own) or (side == BEHIND and place > own)
        if is_due and place >= 0:
            moves.shift(plant, line, change, number, place, in_line)
