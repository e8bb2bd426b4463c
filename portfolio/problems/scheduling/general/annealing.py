"""Simulated annealing with moves of tasks, batches and jobs, each costed only as far as it is felt.

A long list is worked on one window after the other. What a move does beyond its window is then
estimated from the pressures, so that it takes no longer in a huge plant than in a small one.
"""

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
#: A window has so many places per machine. As many again are timed beyond it.
WINDOW = [12, 12, 3]
_FEWEST_MACHINES = 16


def anneal(plant: Plant, line: Timeline, course: Course, mix: Mix) -> None:
    """Search from a decoded timeline. The result is ``course.best``."""
    facts = plant.facts
    if facts.pinned == facts.tasks:
        return
    window = int(WINDOW[0] * max(facts.machines, _FEWEST_MACHINES))
    is_local = not (facts.has_loose_links or facts.one_job_order or line.totals.is_about_the_last)
    if not is_local or facts.tasks < WINDOW[2] * window:
        window = int(facts.tasks)
    steps = ints((MOST_STEPS, 4))
    change = moves.new_change(line, MOST_STEPS)
    _anneal(plant, line, course, change, mix, window, steps, ints(MOST_STEPS))


@kernel
def _anneal(
    plant: Plant,
    line: Timeline,
    course: Course,
    change: Change,
    mix: Mix,
    window: int,
    steps: Ints,
    places: Ints,
) -> None:
    totals = line.totals
    facts = plant.facts
    extent = change.extent
    first = facts.pinned + below(course.rng, facts.tasks - facts.pinned)
    while True:
        adapt_penalty(course, totals, totals.missed)
        if extent.horizon < facts.tasks:
            decode_all(plant, line)
        if not facts.one_job_order:
            sort_by_start(plant, line)
        decode_all(plant, line)
        note_best(course, line)
        if not goes_on(course, totals):
            return
        copy(line.order, change.kept_order)
        if window == facts.tasks or first >= facts.tasks:
            first = facts.pinned
        stop = min(first + window, facts.tasks)
        extent.horizon = min(stop + window, facts.tasks)
        heat = temperature(course, totals)
        until = totals.work + _WORK_PER_TASK * (stop - first)
        while totals.work < until and goes_on(course, totals):
            totals.work += _WORK_PER_MOVE
            count = propose(plant, line, mix, first, stop, steps, course.rng)
            moves.begin(plant, line, change)
            in_line = not facts.one_job_order and below(course.rng, 2) == 0
            _make(plant, line, change, steps, places, count, in_line)
            if extent.first == HUGE:
                continue
            allowed = allowance(course, heat)
            if moves.cost(plant, line, change, allowed) <= allowed:
                moves.keep(plant, line, change)
                if window == facts.tasks:
                    note_best(course, line)
            else:
                moves.take_back(plant, line, change)
        first = stop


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
