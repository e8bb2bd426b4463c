"""Finds the best places and modes for a job's tasks in a schedule without them.

It is a beam search, task by task. An option is a way to place the tasks so far. It is kept unless
another ends as early and costs the other jobs no more, which the tails tell without decoding.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Ints, Rng, at, inline, uniform
from portfolio.kernels.references import by_reference
from portfolio.kernels.vectors import lift
from portfolio.problems.scheduling.data import NO_MACHINE
from portfolio.problems.scheduling.general.crowding import (
    Crowding,
    crowded_out,
    new_crowding,
    with_resources,
)
from portfolio.problems.scheduling.general.job_costs import job_score
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.tails import (
    LEVEL,
    SPARE,
    Tails,
    new_tails,
    score_with,
    shared_rise,
)
from portfolio.problems.scheduling.general.timeline import (
    Timeline,
    after_setup,
    in_working_time,
    overuse,
    ready_after,
    switch_mode,
)
from portfolio.problems.search.structs import Structs, new_struct, new_structs

#: How many options are kept per task. One more is held while the worst is found.
_WIDTH = 8
_ROOM = _WIDTH + 1
#: The chance of overlooking a place, which varies the results.
_BLINK = 0.005
#: The time that a slow mode loses counts this much, against the same time spent on a setup.
_SLOWNESS_SHARE = 0.5


class _Option:
    end: int  # of the task
    cost: float  # the score without this job
    direct_cost: float  # the part of that for setups, slow modes, resources and stocks
    outlook: float  # the score with this job, if it waits no more
    parent: int  # among the options of the task before
    mode: int
    lowest: int  # the first place in the list that it may take
    pushed: int  # the task behind it on its machine
    pushed_to: int  # which starts no earlier than this


class _Front:
    """The options of the task in hand, by rising end and falling cost."""

    step: int  # the task's number among those that are inserted
    size: int
    parents: int
    # Setups and slow modes use up capacity, so each costs a random share of what a delay does.
    setup_rate: float  # with the objective's own
    slow_rate: float
    worst: float  # no option with a higher outlook is wanted


class _Gap(NamedTuple):
    """A place between two tasks on a machine."""

    before: int
    behind: int
    free: int  # when the machine is set up for the new task
    setup: int
    highest: int  # the last place in the list that lies in it


@by_reference
class Beam(NamedTuple):
    """Scratch space."""

    front: _Front
    options: Structs  # ``_ROOM`` of them for the start, and as many per task
    tails: Tails  # with a row of levels for each option of two tasks
    crowding: Crowding
    shortest: Ints  # per task, its least duration
    rest: Ints  # per task, the least time that its job needs after it


def new_beam(plant: Plant, line: Timeline, shortest: Ints, rest: Ints) -> Beam:
    longest_job = int((plant.jobs["last_task"] - plant.jobs["first_task"]).max()) + 1
    options = new_structs(_Option, (longest_job + 1) * _ROOM)
    tails = new_tails(plant, line, 2 * _ROOM)
    return Beam(new_struct(_Front), options, tails, new_crowding(plant), shortest, rest)


@inline
def _row(plant: Plant, step: int, option: int) -> int:
    """Return the row of levels for an option that comes before this step."""
    return plant.facts.tasks + SPARE + (step & 1) * _ROOM + option


@inline
def insert(
    plant: Plant, line: Timeline, beam: Beam, first: int, listed: int, give_up: float, rng: Rng
) -> int:
    """Add a task and the rest of its job to the listed tasks, whose times and tails are known.

    Return the first place that has changed, or -1 if the score would pass ``give_up``.
    """
    none = plant.facts.tasks
    table = beam.tails.table
    front = beam.front
    previous = at(line.slots, at(plant.tasks, first).previous)
    lift(table, _row(plant, 0, 0), none + LEVEL, 0, none, 0)
    root = beam.options[0]
    root.end = previous.end
    root.lowest = max(previous.place + 1, plant.facts.pinned)
    root.direct_cost = plant.facts.setup_rate * line.totals.setup_time
    root.cost = score_with(plant, beam.tails, none + LEVEL, none, 0)
    front.size = 1
    thrift = uniform(rng) * line.totals.cost_unit / plant.facts.mean_duration
    front.setup_rate = plant.facts.setup_rate + thrift
    front.slow_rate = _SLOWNESS_SHARE * thrift
    steps = at(plant.jobs, at(plant.tasks, first).job).last_task + 1 - first
    for step in range(steps):
        number = first + step
        front.step = step
        front.parents = front.size
        front.size = 0
        front.worst = give_up
        stop = at(plant.tasks, number + 1).first_mode
        for choice in range(at(plant.tasks, number).first_mode, stop):
            _try_mode(plant, line, beam, choice, listed, rng)
        if front.size == 0:
            return -1
        for i in range(front.size):
            option = at(beam.options, (step + 1) * _ROOM + i)
            parent = _row(plant, step, option.parent)
            lift(table, _row(plant, step + 1, i), parent, 0, option.pushed, option.pushed_to)
    return _list_best(plant, line, beam, first, steps, listed)


@inline
def _try_mode(plant: Plant, line: Timeline, beam: Beam, choice: int, listed: int, rng: Rng) -> None:
    """Offer a task's options in one mode: between any two tasks on the machine, or after them."""
    slots = line.slots
    none = plant.facts.tasks
    front = beam.front
    mode = at(plant.modes, choice)
    task = at(plant.tasks, mode.task)
    job = at(plant.jobs, task.job)
    mode_cost = _stock_cost(plant, line, mode.task, choice)
    mode_cost += front.slow_rate * (mode.duration - at(beam.shortest, mode.task))
    rest = at(beam.rest, mode.task)
    least_cost = at(beam.options, front.step * _ROOM + front.parents - 1).cost + mode_cost
    before = behind = none
    if mode.machine != NO_MACHINE:
        behind = at(beam.tails.first_on, mode.machine)
        before = at(line.state, mode.machine) if behind == none else at(slots, behind).before
    soonest = max(at(beam.options, front.step * _ROOM).end, task.release)
    while behind != none and at(slots, behind).end <= soonest:
        before = behind
        behind = at(slots, behind).behind
    while True:
        free = setup = 0
        if mode.machine != NO_MACHINE:
            free, setup = ready_after(plant, line, before, choice)
        free = max(free, task.release)
        end = max(free, soonest) + mode.duration
        outlook = least_cost + job_score(job, end + rest, line.totals.penalty)
        to_beat = _cost_by(beam, end)
        # Later gaps can do no better.
        if outlook > front.worst or least_cost >= to_beat:
            return
        if behind == none or uniform(rng) > _BLINK:
            gap = _Gap(
                before, behind, free, setup, listed if behind == none else at(slots, behind).place
            )
            _try_gap(plant, line, beam, choice, gap, mode_cost, to_beat)
        if behind == none:
            return
        before = behind
        behind = at(slots, behind).behind


@inline
def _stock_cost(plant: Plant, line: Timeline, number: int, choice: int) -> float:
    """Return the penalty for the stocks that are overused if a task switches to this mode."""
    if not len(line.used):
        return 0.0
    present = at(line.slots, number).mode
    excess = -overuse(plant, line)
    switch_mode(plant, line, number, choice)
    excess += overuse(plant, line)
    switch_mode(plant, line, number, present)
    return line.totals.penalty * excess


@inline
def _cost_by(beam: Beam, end: int) -> float:
    """Return the cost of the cheapest option so far that ends by this time."""
    first = (beam.front.step + 1) * _ROOM
    for i in range(first + beam.front.size - 1, first - 1, -1):
        if at(beam.options, i).end <= end:
            return at(beam.options, i).cost
    return np.inf


@inline
def _try_gap(
    plant: Plant,
    line: Timeline,
    beam: Beam,
    choice: int,
    gap: _Gap,
    mode_cost: float,
    to_beat: float,
) -> None:
    """Offer the options in one gap that cost less than ``to_beat``."""
    before, behind, free, setup, highest = gap
    front = beam.front
    tails = beam.tails
    number = at(plant.modes, choice).task
    task = at(plant.tasks, number)
    job = at(plant.jobs, task.job)
    follower = at(line.slots, behind)
    is_last = behind == plant.facts.tasks
    next_setup = 0
    if not is_last:
        next_setup = at(plant.setups, at(plant.modes, follower.mode).setup_column + task.setup_row)
    gap_cost = mode_cost + front.setup_rate * (setup + next_setup - follower.setup)
    shared_rate = plant.facts.makespan_rate + plant.facts.lateness_rate
    shares_levels = shared_rate > 0 or line.totals.is_about_the_last
    line.totals.work += 2
    for i in range(front.parents - 1, -1, -1):
        parent = at(beam.options, front.step * _ROOM + i)
        if parent.cost + gap_cost >= to_beat:
            return
        if parent.lowest > highest or (not is_last and parent.end >= follower.end):
            continue
        ready = max(free, parent.end)
        if plant.facts.has_resources:
            ready = with_resources(plant, beam.crowding, choice, ready)
        start, end = in_working_time(plant, line, choice, ready)
        job_end = end + at(beam.rest, number)
        own = job_score(job, job_end, line.totals.penalty)
        line.totals.work += 1
        if parent.cost + gap_cost + own <= front.worst:
            row = _row(plant, front.step, i)
            pushed_to = _pushed_to(plant, line, behind, end, next_setup)
            direct_cost = parent.direct_cost + gap_cost
            cost = score_with(plant, tails, row, behind, pushed_to)
            if plant.facts.has_resources:
                other, later = crowded_out(plant, beam.crowding, choice, start, end)
                direct_cost += max(score_with(plant, tails, row, other, later) - cost, 0.0)
            cost += direct_cost
            outlook = cost + own
            if shares_levels:
                outlook += shared_rise(plant, tails, row, behind, pushed_to, job, job_end)
            line.totals.work += 2 + (tails.table.shape[1] >> 6)
            place = _make_room(beam, end, cost) if outlook <= front.worst and cost < to_beat else -1
            if place >= 0:
                option = at(beam.options, place)
                option.end = end
                option.cost = cost
                option.direct_cost = direct_cost
                option.outlook = outlook
                option.parent = i
                option.mode = choice
                option.lowest = max(parent.lowest, at(line.slots, before).place + 1)
                option.pushed = behind
                option.pushed_to = pushed_to
                _drop_worst(beam)
        # Parents that end earlier still would start at the same time, and cost more.
        if parent.end <= free:
            return


@inline
def _pushed_to(plant: Plant, line: Timeline, number: int, free: int, setup: int) -> int:
    """Return the start of a task whose machine is free at a time, and then needs this setup.

    A task's tail holds the pause that it makes now. If it would make another, the start is shifted
    by the difference.
    """
    if not plant.facts.has_calendars or number == plant.facts.tasks:
        return free + setup
    slot = at(line.slots, number)
    ready = after_setup(plant, line, slot.mode, free, setup)
    _, end = in_working_time(plant, line, slot.mode, ready)
    return end - (slot.end - slot.start)


@inline
def _make_room(beam: Beam, end: int, cost: float) -> int:
    """Return the place for a new option, in that of those it beats, or -1 if it is beaten."""
    options = beam.options
    front = beam.front
    first = (front.step + 1) * _ROOM
    stop = first + front.size
    place = first
    while place < stop and at(options, place).end <= end:
        if at(options, place).cost <= cost:
            return -1
        if at(options, place).end == end:
            break
        place += 1
    unbeaten = place
    while unbeaten < stop and at(options, unbeaten).cost >= cost:
        unbeaten += 1
    if unbeaten == place:
        for i in range(stop, place, -1):
            options[i] = options[i - 1]
    else:
        for i in range(unbeaten, stop):
            options[place + 1 + i - unbeaten] = options[i]
    front.size += place + 1 - unbeaten
    return place


@inline
def _drop_worst(beam: Beam) -> None:
    """Drop the option with the worst outlook, if there are too many."""
    options = beam.options
    front = beam.front
    if front.size > _WIDTH:
        first = (front.step + 1) * _ROOM
        worst = first
        for i in range(first, first + front.size):
            if at(options, i).outlook > at(options, worst).outlook:
                worst = i
        front.worst = at(options, worst).outlook
        front.size -= 1
        for i in range(worst, first + front.size):
            options[i] = options[i + 1]


@inline
def _list_best(
    plant: Plant, line: Timeline, beam: Beam, first: int, steps: int, listed: int
) -> int:
    """Put the tasks into the list as the best option has them, and return the first one's place."""
    order = line.order
    chosen = 0
    least = np.inf
    for i in range(beam.front.size):
        if at(beam.options, steps * _ROOM + i).outlook < least:
            least = at(beam.options, steps * _ROOM + i).outlook
            chosen = i
    place = listed
    for step in range(steps - 1, -1, -1):
        option = at(beam.options, (step + 1) * _ROOM + chosen)
        start = option.end - at(plant.modes, option.mode).duration
        if plant.facts.has_resources:
            # It has reckoned with resources that are freed just then, so it must be first.
            start -= 1
        is_last = option.pushed == plant.facts.tasks
        highest = listed if is_last else at(line.slots, option.pushed).place
        while place > option.lowest:
            if place <= highest and at(line.slots, at(order, place - 1)).start <= start:
                break
            place -= 1
            order[place + step + 1] = at(order, place)
        order[place + step] = first + step
        switch_mode(plant, line, first + step, option.mode)
        chosen = option.parent
    return place
