"""Ruin and recreate: takes a few jobs out, and puts each back where it costs least.

The other tasks close up in between, so the schedules stay tight however high the temperature. That
lets it change which jobs go first, where moves of single tasks are stuck.
"""

import numpy as np

from portfolio.kernels.jit import HUGE, Ints, at, inline, ints, kernel
from portfolio.problems.scheduling.general.course import (
    Course,
    adapt_penalty,
    allowance,
    goes_on,
    note_best,
    temperature,
)
from portfolio.problems.scheduling.general.crowding import (
    Crowding,
    forget_uses,
    note_handover,
    note_uses,
)
from portfolio.problems.scheduling.general.insertion import Beam, insert, new_beam
from portfolio.problems.scheduling.general.job_costs import job_value
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.ruin import Kept, Removable, ruin
from portfolio.problems.scheduling.general.tails import find_tails
from portfolio.problems.scheduling.general.timeline import (
    Timeline,
    earliest,
    follow_on_machine,
    measure,
    occupy,
    rewind,
    sequencing_of,
    sink,
    switch_mode,
)

#: The estimates of insertion can be too high, so they may pass the threshold by so many cost units.
_MARGIN = 1.5
#: A job may go before tasks that start up to so many mean durations before it is ready.
_LOOK_BACK = 2
#: The penalty is adapted after so many steps.
_ROUND = 32


def reinsert(plant: Plant, line: Timeline, course: Course, removable: Removable, jobs: int) -> None:
    """Search from a decoded timeline, with up to so many jobs out at a time.

    The result is ``course.best``. The plant must have no loose links, and not one job order.
    """
    beam = new_beam(plant, line, removable.shortest, removable.rest)
    kept = Kept(*sequencing_of(line), line.slots["place"].copy())
    _reinsert(plant, line, course, removable, beam, kept, ints(jobs))


@kernel
def _reinsert(
    plant: Plant,
    line: Timeline,
    course: Course,
    removable: Removable,
    beam: Beam,
    kept: Kept,
    ruined: Ints,
) -> None:
    totals = line.totals
    tasks = plant.facts.tasks
    score = totals.score
    missed = totals.missed
    early_setups = _early_setups(plant, line)
    steps = 0
    while goes_on(course, totals):
        steps += 1
        if steps % _ROUND == 0:
            score -= totals.penalty * missed
            adapt_penalty(course, totals, missed)
            score += totals.penalty * missed
        threshold = score + allowance(course, temperature(course, totals))
        _restore(plant, line, kept)
        count = ruin(plant, line, removable, kept, ruined, course.rng)
        listed, changed = _close_up(plant, line, kept)
        for turn in range(count + 1):
            _time(plant, line, beam.crowding, changed, listed)
            totals.setup_time += early_setups
            if turn == count:
                break
            first = ruined[turn]
            task = at(plant.tasks, first)
            ready = max(task.release, at(line.slots, task.previous).end)
            since = ready - int(_LOOK_BACK * plant.facts.mean_duration)
            find_tails(plant, line, beam.tails, beam.crowding.heir, listed, since)
            # The jobs that are still out seldom come back for less than they cost before.
            to_come = _former_value(plant, line, ruined, turn + 1, count)
            give_up = threshold + _MARGIN * totals.cost_unit - to_come
            changed = insert(plant, line, beam, first, listed, give_up, course.rng)
            if changed < 0:
                break
            listed += at(plant.jobs, task.job).last_task + 1 - first
        if listed < tasks:
            continue
        measure(plant, line, totals.setup_time, totals)
        if totals.score <= threshold:
            score = totals.score
            missed = totals.missed
            _keep(plant, line, kept)
            note_best(course, line)


@inline
def _restore(plant: Plant, line: Timeline, kept: Kept) -> None:
    """Give the tasks that can move their kept modes, times and places."""
    pinned = plant.facts.pinned
    for i in range(pinned, plant.facts.tasks):
        number = at(kept.order, i)
        switch_mode(plant, line, number, at(kept.mode, number))
        slot = at(line.slots, number)
        slot.start = slot.kept_start
        slot.end = slot.kept_end
        slot.setup = slot.kept_setup
        slot.place = i
    line.totals.work += 16 + ((plant.facts.tasks - pinned) >> 1)


@inline
def _keep(plant: Plant, line: Timeline, kept: Kept) -> None:
    for i in range(plant.facts.pinned, plant.facts.tasks):
        number = at(line.order, i)
        slot = at(line.slots, number)
        kept.order[i] = number
        kept.mode[number] = slot.mode
        kept.place[number] = i
        slot.kept_start = slot.start
        slot.kept_end = slot.end
        slot.kept_setup = slot.setup


@inline
def _former_value(plant: Plant, line: Timeline, ruined: Ints, first: int, stop: int) -> float:
    """Return what some of the ruined jobs cost before they were taken out."""
    value = 0.0
    for turn in range(first, stop):
        job = at(plant.jobs, at(plant.tasks, ruined[turn]).job)
        value += job_value(job, at(line.slots, job.last_task).kept_end)
    return value


@inline
def _close_up(plant: Plant, line: Timeline, kept: Kept) -> tuple[int, int]:
    """List the tasks that are not marked. Return how many, and the first place that changes."""
    listed = plant.facts.pinned
    changed = HUGE
    for i in range(plant.facts.pinned, plant.facts.tasks):
        number = at(kept.order, i)
        if at(line.slots, number).place == HUGE:
            changed = min(changed, listed)
        else:
            line.order[np.uint64(listed)] = number
            listed += 1
    return listed, changed


@inline
def _early_setups(plant: Plant, line: Timeline) -> int:
    """Return the setup time of the tasks that ``_time`` passes over."""
    setup_time = 0
    for i in range(rewind(line, max(plant.facts.pinned - 1, 0))):
        setup_time += at(line.slots, at(line.order, i)).setup
    return setup_time


@inline
def _time(plant: Plant, line: Timeline, crowding: Crowding, changed: int, listed: int) -> None:
    """Time the listed tasks from a place on, and sort them by start.

    It begins at the last saved state among the pinned tasks, and adds up the setups from there.
    """
    first = rewind(line, max(plant.facts.pinned - 1, 0))
    forget_uses(crowding)
    setup_time = 0
    for i in range(first, listed):
        number = at(line.order, i)
        slot = at(line.slots, number)
        slot.place = i
        if i >= changed:
            slot.start, slot.end, _, slot.setup = earliest(plant, line, number, slot.mode)
        setup_time += slot.setup
        slot.behind = plant.facts.tasks
        follow_on_machine(plant, line, number)
        if plant.facts.has_resources:
            note_handover(plant, line, crowding, number)
        occupy(plant, line, number)
        if plant.facts.has_resources:
            note_uses(plant, line, crowding, number)
        if i >= changed:
            sink(plant, line, i)
    line.totals.setup_time = setup_time
    line.totals.work += (3 * listed - 2 * changed - first) >> 1
