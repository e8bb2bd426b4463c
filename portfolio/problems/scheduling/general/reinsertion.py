"""Ruin and recreate: takes a few jobs out, and puts each back where it costs least.

The other tasks close up in between, so the schedules stay tight however high the temperature. That
lets it change which jobs go first, where moves of single tasks are stuck.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import HUGE, Ints, at, below, inline, ints, kernel, shuffle, uniform
from portfolio.problems.scheduling.general.course import (
    Course,
    adapt_penalty,
    allowance,
    goes_on,
    note_best,
    temperature,
)
from portfolio.problems.scheduling.general.insertion import Beam, insert, new_beam
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.tails import find_tails
from portfolio.problems.scheduling.general.timeline import (
    Sequencing,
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

#: The jobs that are taken out together lie within so many places per machine of the first.
_SPREAD = 3
#: The penalty is adapted after so many steps.
_ROUND = 32


class Removable(NamedTuple):
    """The tasks that may be taken out: a job's after the last that is pinned or linked."""

    tasks: Ints
    first: Ints  # per job; past its last task if there is none
    rest: Ints  # per task, the least time that its job needs after it


def reinsert(plant: Plant, line: Timeline, course: Course, removable: Removable, jobs: int) -> None:
    """Search from a decoded timeline, with up to so many jobs out at a time.

    The result is ``course.best``. The plant must have no loose links, and not one job order.
    """
    beam = new_beam(plant, line, removable.rest)
    kept = sequencing_of(line)
    places = line.slots["place"].copy()
    _reinsert(plant, line, course, removable, beam, kept, places, ints(jobs))


@kernel
def _reinsert(
    plant: Plant,
    line: Timeline,
    course: Course,
    removable: Removable,
    beam: Beam,
    kept: Sequencing,
    kept_places: Ints,
    ruined: Ints,
) -> None:
    totals = line.totals
    tasks = plant.facts.tasks
    score = totals.score
    missed = totals.missed
    steps = 0
    while goes_on(course, totals):
        steps += 1
        if steps % _ROUND == 0:
            score -= totals.penalty * missed
            adapt_penalty(course, totals, missed)
            score += totals.penalty * missed
        threshold = score + allowance(course, temperature(course, totals))
        _restore(plant, line, kept)
        count = _ruin(plant, line, course, removable, kept, kept_places, ruined)
        listed, changed = _close_up(line, kept)
        for turn in range(count + 1):
            _time(plant, line, changed, listed)
            if turn == count:
                break
            first = ruined[turn]
            task = at(plant.tasks, first)
            ready = max(task.release, at(line.slots, task.previous).end)
            find_tails(plant, line, beam.tails, listed, ready - int(2 * plant.facts.mean_duration))
            # The estimates can be too high, so they may pass the threshold a little.
            give_up = threshold + totals.cost_unit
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
            _keep(line, kept, kept_places)
            note_best(course, line)


@inline
def _restore(plant: Plant, line: Timeline, kept: Sequencing) -> None:
    for number in range(plant.facts.tasks):
        switch_mode(plant, line, number, at(kept.mode, number))
        slot = at(line.slots, number)
        slot.start = slot.kept_start
        slot.end = slot.kept_end
        slot.setup = slot.kept_setup
        slot.place = 0
    line.totals.work += 16 + (plant.facts.tasks >> 1)


@inline
def _keep(line: Timeline, kept: Sequencing, kept_places: Ints) -> None:
    for i in range(len(line.order)):
        slot = at(line.slots, i)
        kept.order[i] = at(line.order, i)
        kept.mode[i] = slot.mode
        kept_places[i] = slot.place
        slot.kept_start = slot.start
        slot.kept_end = slot.end
        slot.kept_setup = slot.setup


@inline
def _ruin(
    plant: Plant,
    line: Timeline,
    course: Course,
    removable: Removable,
    kept: Sequencing,
    kept_places: Ints,
    ruined: Ints,
) -> int:
    """Mark jobs that are under way at one time, note their first tasks, and return how many."""
    rng = course.rng
    number = at(removable.tasks, below(rng, len(removable.tasks)))
    centre = at(kept_places, number)
    spread = _SPREAD * max(plant.facts.machines, 2 * len(ruined))
    count = 0
    for _ in range(1 + below(rng, len(ruined))):
        job = at(plant.tasks, number).job
        first = at(removable.first, job)
        last = at(plant.jobs, job).last_task
        if first <= last and at(line.slots, last).place != HUGE:
            for own in range(first, last + 1):
                at(line.slots, own).place = HUGE
            ruined[count] = first
            count += 1
        place = centre + int((2 * uniform(rng) - 1) * spread)
        if not 0 <= place < len(kept.order):
            place = below(rng, min(spread, len(kept.order)))
            place = place if 2 * centre < len(kept.order) else len(kept.order) - 1 - place
        number = at(kept.order, place)
    shuffle(rng, ruined, count)
    return count


@inline
def _close_up(line: Timeline, kept: Sequencing) -> tuple[int, int]:
    """List the tasks that are not marked. Return how many, and the first place that changes."""
    listed = 0
    changed = HUGE
    for number in kept.order:
        if at(line.slots, number).place == HUGE:
            changed = min(changed, listed)
        else:
            line.order[np.uint64(listed)] = number
            listed += 1
    return listed, changed


@inline
def _time(plant: Plant, line: Timeline, changed: int, listed: int) -> None:
    """Time the listed tasks from a place on, and sort them by start."""
    rewind(line, 0)
    setup_time = 0
    for i in range(listed):
        number = at(line.order, i)
        slot = at(line.slots, number)
        slot.place = i
        if i >= changed:
            slot.start, slot.end, _, slot.setup = earliest(plant, line, number, slot.mode)
        setup_time += slot.setup
        slot.behind = plant.facts.tasks
        follow_on_machine(plant, line, number)
        occupy(plant, line, number)
        if i >= changed:
            sink(plant, line, i)
    line.totals.setup_time = setup_time
    line.totals.work += (3 * listed - 2 * changed) >> 1
