"""Decodes a list of tasks with a mode each: in turn, every task starts as early as it can.

A task follows all that are listed before it on its machine. Each remembers its cause, the task
that it waited for last. Along those causes the jobs' costs flow back, which gives every task its
pressure: what it would cost per tick to delay it.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import HUGE, Ints, at, helper, inline, ints, kernel
from portfolio.problems.scheduling.data import NO_MACHINE
from portfolio.problems.scheduling.general.crews import hold, last_holder
from portfolio.problems.scheduling.general.plant import Job, Link, Plant
from portfolio.problems.scheduling.general.working_time import (
    NO_CALENDAR,
    Stretch,
    after,
    fit,
    reach,
    worked,
)
from portfolio.problems.scheduling.ticks import NEVER
from portfolio.problems.search.structs import Structs, new_struct, new_structs

#: The state is saved at least so many places apart, as a power of two.
_LEAST_STRIDE_BITS = 2
#: Loose links may push a task back so often. After that they count as missed.
_MOST_PUSHES = 6
#: A tick past a deadline costs at least as much as delaying so many jobs.
LEAST_PENALTY = 4.0
#: With ties to the makespan, a tick of it counts as this share of a job's delay.
_TIE_SHARE = 1e-4


class Sequencing(NamedTuple):
    """A schedule without its times."""

    order: Ints  # all tasks, with the pinned ones first and each after its predecessors
    mode: Ints  # per task, among the plant's modes


class Slot:
    """Where a task is. While a move is tried, only the first four fields follow it."""

    start: int
    end: int
    mode: int
    place: int  # in the list
    kept_start: int
    kept_end: int
    cause: int
    pressure: float
    setup: int
    before: int  # on its machine
    behind: int
    floor: int  # it starts no earlier: its release, or where a loose link has pushed it
    pushes: int
    mark: int


class Totals:
    value: float  # of the objective
    makespan: int
    missed: float  # deadlines, loose links and stocks, in ticks
    score: float  # what a search minimises: the three above, weighed
    penalty: float  # per tick missed
    tie_rate: float  # per tick of the makespan
    setup_time: int
    missed_by_links: int
    last_task: int  # which sets the makespan
    latest_task: int  # which sets the maximum lateness
    stride_bits: int
    work: int  # tasks placed, or steps that take as long


class Timeline(NamedTuple):
    """A sequencing with its times."""

    totals: Totals
    order: Ints
    slots: Structs
    state: Ints  # the last task on each machine, and then the resources
    saved: Ints  # the state before every so many places
    stretches: Structs  # per mode, one for its work and one for its setup; and one for lags
    used: Ints  # per stock


def new_timeline(plant: Plant, empty_state: Ints) -> Timeline:
    """Return a timeline without tasks."""
    facts = plant.facts
    totals = new_struct(Totals)
    rate = facts.cost_unit / facts.mean_duration
    totals.penalty = LEAST_PENALTY * rate
    totals.tie_rate = _TIE_SHARE * rate if facts.ties_to_makespan else 0.0
    totals.stride_bits = max(_LEAST_STRIDE_BITS, (len(empty_state) // 8).bit_length())
    saved = ints(((facts.tasks >> totals.stride_bits) + 1, len(empty_state)))
    saved[0] = empty_state
    slots = new_structs(Slot, facts.tasks + 1, floor=plant.tasks["release"])
    slots["place"][-1] = -1
    stretches = new_structs(Stretch, 2 * len(plant.modes))
    order = np.arange(facts.tasks)
    return Timeline(
        totals, order, slots, empty_state.copy(), saved, stretches, ints(len(plant.stocks))
    )


def load(plant: Plant, line: Timeline, sequencing: Sequencing) -> None:
    """Decode a sequencing into the timeline."""
    line.order[:] = sequencing.order
    line.slots["mode"][:-1] = sequencing.mode
    line.used[:] = plant.consumption[sequencing.mode].sum(axis=0)
    _decode_all(plant, line)


def sequencing_of(line: Timeline) -> Sequencing:
    return Sequencing(line.order.copy(), line.slots["mode"][:-1].copy())


def rank(line: Timeline) -> tuple[float, float, int]:
    """Return what is less for the better of two timelines."""
    return line.totals.missed, line.totals.value, line.totals.makespan


@kernel
def _decode_all(plant: Plant, line: Timeline) -> None:
    decode_all(plant, line)


@helper
def decode_all(plant: Plant, line: Timeline) -> None:
    """Time the whole list, add up its costs and work out the pressures."""
    tasks = plant.facts.tasks
    for i in range(tasks):
        number = at(line.order, i)
        slot = at(line.slots, number)
        slot.place = i
        slot.floor = at(plant.tasks, number).release
        slot.pushes = 0
    decode(plant, line, plant.facts.tasks - len(line.order), tasks)
    add_up(plant, line)
    spread_pressure(plant, line)


@helper
def decode(plant: Plant, line: Timeline, first: int, stop: int) -> None:
    """Time the places from ``first`` to ``stop``, and keep the result."""
    totals = line.totals
    slots = line.slots
    none = plant.facts.tasks
    bits = totals.stride_bits
    totals.missed_by_links = 0
    i = rewind(line, first)
    totals.work += 2 * (stop - i)
    while i < stop:
        if i & ((1 << bits) - 1) == 0:
            for cell in range(len(line.state)):
                line.saved[i >> bits, cell] = at(line.state, cell)
        number = at(line.order, i)
        slot = at(slots, number)
        machine = at(plant.modes, slot.mode).machine
        slot.before = none if machine == NO_MACHINE else at(line.state, machine)
        slot.behind = none
        at(slots, slot.before).behind = number
        slot.start, slot.end, slot.cause, setup = earliest(plant, line, number, slot.mode)
        occupy(plant, line, number)
        totals.setup_time += setup - slot.setup
        slot.setup = setup
        slot.kept_start = slot.start
        slot.kept_end = slot.end
        i += 1
        if plant.facts.has_loose_links:
            pushed = _push_back(plant, line, number)
            if pushed < i:
                totals.work += 2 * (i - pushed)
                i = rewind(line, pushed)
    # A machine's last task may have had one behind it, which has since left for another machine.
    if stop == none:
        for machine in range(plant.facts.machines):
            at(slots, at(line.state, machine)).behind = none
    for link in plant.loose:
        totals.missed_by_links += _shortfall(plant, line, link)


@inline
def rewind(line: Timeline, place: int) -> int:
    """Restore the last state that was saved at or before a place, and return its place."""
    row = place >> line.totals.stride_bits
    for cell in range(len(line.state)):
        line.state[cell] = line.saved[row, cell]
    return row << line.totals.stride_bits


@inline
def earliest(plant: Plant, line: Timeline, number: int, choice: int) -> tuple[int, int, int, int]:
    """Return the start, end, cause and setup that a task would have in a mode, if it came next."""
    facts = plant.facts
    slots = line.slots
    task = at(plant.tasks, number)
    mode = at(plant.modes, choice)
    cause = task.previous
    start = at(slots, cause).end
    floor = at(slots, number).floor
    if floor > start:
        start = floor
        cause = facts.tasks
    setup = 0
    if mode.machine != NO_MACHINE:
        last = at(line.state, mode.machine)
        setup = at(plant.setups, mode.setup_column + at(plant.tasks, last).setup_row)
        free = at(slots, last).end + setup
        if facts.has_calendars:
            stretch = at(line.stretches, 2 * choice + 1)
            free = after(plant.time_off, mode.setup_calendar, stretch, free - setup, setup)
        cause = last if free > start else cause
        start = max(start, free)
    if facts.has_resources:
        for i in range(mode.first_need, at(plant.modes, choice + 1).first_need):
            need = at(plant.needs, i)
            holder = last_holder(line.state, need.offset, need.amount)
            free = at(slots, holder).end
            cause = holder if free > start else cause
            start = max(start, free)
    if facts.has_links:
        for i in range(task.first_link, at(plant.tasks, number + 1).first_link):
            link = at(plant.links, i)
            if at(slots, link.before).place < at(slots, number).place:
                free = linked_start(plant, line, link, choice)
                cause = link.before if free > start else cause
                start = max(start, free)
    if task.is_fixed:
        start = task.release
        cause = facts.tasks
    start, end = in_working_time(plant, line, choice, start)
    return (task.release if task.is_fixed else start), end, cause, setup


@inline
def in_working_time(plant: Plant, line: Timeline, choice: int, time: int) -> tuple[int, int]:
    """Return the start and end of a mode that may begin at this time."""
    mode = at(plant.modes, choice)
    end = time + mode.duration
    if plant.facts.has_calendars and mode.duration > 0:
        stretch = at(line.stretches, 2 * choice)
        if time < stretch.begin or end > stretch.end:
            may_pause = at(plant.tasks, mode.task).may_pause
            return fit(plant.time_off, mode.calendar, stretch, time, mode.duration, may_pause)
    return time, end


@inline
def occupy(plant: Plant, line: Timeline, number: int) -> None:
    """Give a task, whose times are set, its machine and its resources."""
    choice = at(line.slots, number).mode
    mode = at(plant.modes, choice)
    if mode.machine != NO_MACHINE:
        line.state[np.uint64(mode.machine)] = number
    if plant.facts.has_resources:
        for i in range(mode.first_need, at(plant.modes, choice + 1).first_need):
            need = at(plant.needs, i)
            hold(line.state, need.offset, need.amount, number, line.slots)


@inline
def _linked_time(plant: Plant, line: Timeline, link: Link) -> int:
    """Return the time before which a link lets its later task not start, or not end."""
    origin = at(line.slots, link.before)
    time = origin.end if link.from_end else origin.start
    if plant.facts.lag_calendar == NO_CALENDAR:
        return time + link.lag
    return after(plant.time_off, plant.facts.lag_calendar, line.stretches[-1], time, link.lag)


@inline
def linked_start(plant: Plant, line: Timeline, link: Link, choice: int) -> int:
    """Return the time from which a link lets its later task start in this mode."""
    time = _linked_time(plant, line, link)
    if not link.to_end:
        return time
    mode = at(plant.modes, choice)
    may_pause = at(plant.tasks, link.after).may_pause
    if not (plant.facts.has_calendars and mode.duration > 0 and may_pause):
        return time - mode.duration
    # Its last tick of work must be one that is not over before that time.
    first_tick = worked(plant.time_off, mode.calendar, time - 1) + 2 - mode.duration
    return reach(plant.time_off, mode.calendar, at(line.stretches, 2 * choice), first_tick) - 1


@inline
def _shortfall(plant: Plant, line: Timeline, link: Link) -> int:
    target = at(line.slots, link.after)
    return max(_linked_time(plant, line, link) - (target.end if link.to_end else target.start), 0)


@inline
def _push_back(plant: Plant, line: Timeline, number: int) -> int:
    """Delay the tasks that are listed earlier, and start too early for a loose link from this one.

    Return the first place that must be timed anew, or ``HUGE``.
    """
    first = HUGE
    for i in range(at(plant.tasks, number).first_loose, at(plant.tasks, number + 1).first_loose):
        link = at(plant.loose, i)
        target = at(line.slots, link.after)
        may_move = target.pushes < _MOST_PUSHES and not at(plant.tasks, link.after).is_fixed
        if may_move and target.place <= at(line.slots, number).place:
            start = linked_start(plant, line, link, target.mode)
            if start > target.start:
                target.floor = max(target.floor, start)
                target.pushes += 1
                first = min(first, target.place)
    return first


@inline
def job_value(job: Job, end: int) -> float:
    """Return what a job that ends at this time adds to the objective."""
    value = job.flow_rate * (end - job.release)
    if end > job.due:
        value += job.late_cost + job.tardiness_rate * (end - job.due)
    return value


@inline
def job_score(job: Job, end: int, penalty: float) -> float:
    return job_value(job, end) + penalty * max(end - job.deadline, 0)


@inline
def job_slope(job: Job, end: int, penalty: float) -> float:
    """Return by how much a job's score grows per tick. Being late is spread over the lateness."""
    slope = job.flow_rate
    if end > job.due:
        slope += job.tardiness_rate
        if job.late_cost:
            slope += job.late_cost / (end - job.due)
    return slope + penalty if end > job.deadline else slope


@inline
def overuse(plant: Plant, line: Timeline) -> float:
    """Return how much more of the stocks is used than there is, in ticks."""
    excess = 0.0
    for i in range(len(plant.stocks)):
        stock = at(plant.stocks, i)
        excess += stock.ticks_per_part * max(at(line.used, i) - stock.capacity, 0)
    return excess


@inline
def measure(plant: Plant, line: Timeline, setup_time: int) -> tuple[float, float, int, int]:
    """Return the objective, what is missed, and the tasks that end last and latest."""
    facts = plant.facts
    value = facts.setup_rate * setup_time
    missed = overuse(plant, line) + line.totals.missed_by_links
    makespan = -1
    lateness = -HUGE
    last_task = latest_task = facts.tasks
    for job in plant.jobs:
        end = at(line.slots, job.last_task).end
        value += job_value(job, end)
        missed += max(end - job.deadline, 0)
        if end > makespan:
            makespan = end
            last_task = job.last_task
        if end - job.due > lateness and job.due != NEVER:
            lateness = end - job.due
            latest_task = job.last_task
    line.totals.work += len(plant.jobs) >> 1
    value += facts.makespan_rate * makespan + facts.lateness_rate * lateness
    return value, missed, last_task, latest_task


@helper
def add_up(plant: Plant, line: Timeline) -> None:
    """Set the totals from the tasks' times."""
    totals = line.totals
    totals.value, totals.missed, totals.last_task, totals.latest_task = measure(
        plant, line, totals.setup_time
    )
    totals.makespan = at(line.slots, totals.last_task).end
    totals.score = totals.value + totals.penalty * totals.missed + totals.tie_rate * totals.makespan


@helper
def spread_pressure(plant: Plant, line: Timeline) -> None:
    """Set each task's pressure: the slopes of all jobs whose ends it causes."""
    facts = plant.facts
    totals = line.totals
    slots = line.slots
    for slot in slots:
        slot.pressure = 0.0
    for job in plant.jobs:
        slot = at(slots, job.last_task)
        slot.pressure = job_slope(job, slot.end, totals.penalty)
    at(slots, totals.last_task).pressure += facts.makespan_rate + totals.tie_rate
    at(slots, totals.latest_task).pressure += facts.lateness_rate
    for i in range(facts.tasks - 1, -1, -1):
        slot = at(slots, at(line.order, i))
        at(slots, slot.cause).pressure += slot.pressure
    at(slots, facts.tasks).pressure = 0.0
    totals.work += facts.tasks >> 1
