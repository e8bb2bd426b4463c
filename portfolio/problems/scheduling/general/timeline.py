"""Decodes a list of tasks with a mode each: in turn, every task starts as early as it can.

A task follows all that are listed before it on its machine. Each remembers its cause, the task
that it waited for last. Along those causes the jobs' costs flow back, which gives every task its
pressure: what it would cost per tick to delay it.
"""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import HUGE, Ints, at, helper, inline, ints, kernel
from portfolio.kernels.references import by_reference
from portfolio.problems.scheduling.data import NO_MACHINE
from portfolio.problems.scheduling.general.crews import hold, last_holder
from portfolio.problems.scheduling.general.job_costs import calm_span, job_slope, job_value
from portfolio.problems.scheduling.general.network import EARLIER
from portfolio.problems.scheduling.general.plant import ONE_PATH_SHARE, Link, Plant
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
#: A tick past a deadline costs at least as much as delaying so many jobs by a tick.
_LEAST_PENALTY = 4.0


class Aim(Enum):
    """What a search is after, where ties go to the shorter makespan."""

    VALUE = auto()  #: the makespan hardly counts
    TIES = auto()  #: nor does it here, but the search is so cold that nothing else changes
    MAKESPAN = auto()  #: the value is at its bound, and may leave that only for a while


#: What a tick of the makespan counts, as a share of a job's delay.
_TIE_SHARE = {Aim.VALUE: 1e-4, Aim.TIES: 1e-4, Aim.MAKESPAN: 0.3}


class Sequencing(NamedTuple):
    """A schedule without its times."""

    order: Ints  # all tasks, with the pinned ones first and each after its predecessors
    mode: Ints  # per task, among the plant's modes


class Slot:
    """Where a task is. The first fields follow a move that is tried, the others a kept one."""

    start: int
    end: int
    mode: int
    place: int  # in the list
    cause: int
    setup: int
    floor: int  # it starts no earlier: its release, or where a loose link has pushed it
    mark: int

    kept_start: int
    kept_end: int
    kept_cause: int
    kept_setup: int
    pressure: float
    before: int  # on its machine
    behind: int
    pushes: int
    calm_from: int  # while it ends between these times, its job's slope stays the same
    calm_until: int


class Totals:
    value: float  # of the objective
    makespan: int
    missed: float  # deadlines, loose links and stocks, in ticks
    score: float  # what a search minimises: the three above, weighed
    penalty: float  # per tick missed
    tie_rate: float  # per tick of the makespan
    cost_unit: float  # of temperatures
    faint_pressure: float  # no more than this is none that matters
    is_about_the_last: bool  # whether the score turns on the last or latest job
    setup_time: int
    missed_by_links: int
    last_task: int  # which sets the makespan
    latest_task: int  # which sets the maximum lateness
    stride_bits: int
    work: int  # tasks placed, or steps that take as long


@by_reference
class Timeline(NamedTuple):
    """A sequencing with its times."""

    totals: Totals
    order: Ints
    slots: Structs
    state: Ints  # the last task on each machine, and then the resources
    saved: Ints  # the state before every so many places
    stretches: Structs  # per mode, one for its work and one for its setup; and one for lags
    used: Ints  # per stock


def new_timeline(plant: Plant, empty_state: Ints, aim: Aim) -> Timeline:
    """Return a timeline without tasks."""
    facts = plant.facts
    totals = new_struct(Totals)
    rate = facts.cost_unit / facts.mean_duration
    totals.penalty = _LEAST_PENALTY * rate
    totals.tie_rate = _TIE_SHARE[aim] * rate if facts.ties_to_makespan else 0.0
    if aim is Aim.VALUE:
        totals.cost_unit = facts.cost_unit
        totals.faint_pressure = 2 * _TIE_SHARE[aim] * rate
        totals.is_about_the_last = facts.makespan_rate + facts.lateness_rate > rate
    else:
        totals.cost_unit = ONE_PATH_SHARE * totals.tie_rate * facts.mean_duration
        totals.faint_pressure = totals.tie_rate / 2
        totals.is_about_the_last = True
    totals.stride_bits = max(_LEAST_STRIDE_BITS, (len(empty_state) // 8).bit_length())
    saved = ints(((facts.tasks >> totals.stride_bits) + 1, len(empty_state)))
    saved[0] = empty_state
    slots = new_structs(Slot, facts.tasks + 1, floor=plant.tasks["release"], calm_until=HUGE)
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
    decode(plant, line)


def sequencing_of(line: Timeline) -> Sequencing:
    return Sequencing(line.order.copy(), line.slots["mode"][:-1].copy())


def rank(line: Timeline) -> tuple[float, float, int]:
    """Return what is less for the better of two timelines."""
    return line.totals.missed, line.totals.value, line.totals.makespan


@kernel
def decode(plant: Plant, line: Timeline) -> None:
    """Call ``decode_all`` from Python."""
    decode_all(plant, line)


@helper
def decode_all(plant: Plant, line: Timeline) -> None:
    """Time the whole list, add up its costs and work out the pressures."""
    totals = line.totals
    tasks = plant.facts.tasks
    for i in range(tasks):
        number = at(line.order, i)
        slot = at(line.slots, number)
        slot.place = i
        slot.floor = at(plant.tasks, number).release
        slot.pushes = 0
    i = rewind(line, 0)
    while i < tasks:
        number = at(line.order, i)
        slot = at(line.slots, number)
        slot.start, slot.end, slot.cause, slot.setup = earliest(plant, line, number, slot.mode)
        settle(plant, line, i)
        totals.work += 2
        i += 1
        if plant.facts.has_loose_links:
            pushed = _push_back(plant, line, number)
            if pushed < i:
                i = rewind(line, pushed)
    end_machines(plant, line)
    totals.missed_by_links = 0
    for link in plant.loose:
        totals.missed_by_links += _shortfall(plant, line, link)
    measure(plant, line, totals.setup_time, totals)
    _spread_pressure(plant, line)


@inline
def settle(plant: Plant, line: Timeline, place: int) -> None:
    """Keep the times of the task at a place, which comes next, and let it take what it needs."""
    bits = line.totals.stride_bits
    if place & ((1 << bits) - 1) == 0:
        row = line.saved[place >> bits]
        for cell in range(len(row)):
            row[cell] = at(line.state, cell)
    number = at(line.order, place)
    slot = at(line.slots, number)
    follow_on_machine(plant, line, number)
    occupy(plant, line, number)
    line.totals.setup_time += slot.setup - slot.kept_setup
    slot.kept_start = slot.start
    slot.kept_end = slot.end
    slot.kept_cause = slot.cause
    slot.kept_setup = slot.setup


@inline
def follow_on_machine(plant: Plant, line: Timeline, number: int) -> None:
    """Link the task that comes next to the last one on its machine."""
    slot = at(line.slots, number)
    machine = at(plant.modes, slot.mode).machine
    if machine == NO_MACHINE:
        slot.before = slot.behind = plant.facts.tasks
    else:
        slot.before = at(line.state, machine)
        at(line.slots, slot.before).behind = number


@inline
def switch_mode(plant: Plant, line: Timeline, number: int, choice: int) -> None:
    slot = at(line.slots, number)
    for stock in range(len(line.used)):
        line.used[stock] += plant.consumption[choice, stock] - plant.consumption[slot.mode, stock]
    slot.mode = choice


@inline
def sort_by_start(plant: Plant, line: Timeline) -> None:
    """Sort the list by start, as far as the network lets it. It must then be decoded."""
    for place in range(plant.facts.pinned, plant.facts.tasks):
        sink(plant, line, place)
    line.totals.work += plant.facts.tasks


@inline
def sink(plant: Plant, line: Timeline, place: int) -> None:
    """Move the task at a place before those that start later, but before no predecessor."""
    order = line.order
    network = plant.network
    number = at(order, place)
    slot = at(line.slots, number)
    lowest = plant.facts.pinned
    if plant.facts.has_links:
        # A predecessor may start later than the task. So may then one of those on its machine.
        lowest = max(lowest, at(line.slots, slot.before).place + 1)
        for arc in range(network.first[EARLIER, number], network.first[EARLIER, number + 1]):
            lowest = max(lowest, at(line.slots, network.neighbour[EARLIER, arc]).place + 1)
    while place > lowest and at(line.slots, at(order, place - 1)).start > slot.start:
        order[np.uint64(place)] = at(order, place - 1)
        at(line.slots, at(order, place)).place = place
        place -= 1
    order[np.uint64(place)] = number
    slot.place = place


@inline
def end_machines(plant: Plant, line: Timeline) -> None:
    """Note that nothing follows the machines' last tasks, once the whole list is settled."""
    for machine in range(plant.facts.machines):
        at(line.slots, at(line.state, machine)).behind = plant.facts.tasks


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
        free, setup = ready_after(plant, line, last, choice)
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
def ready_after(plant: Plant, line: Timeline, last: int, choice: int) -> tuple[int, int]:
    """Return when a machine is set up for a mode after this task, and the time of that setup."""
    mode = at(plant.modes, choice)
    setup = at(plant.setups, mode.setup_column + at(plant.tasks, last).setup_row)
    return after_setup(plant, line, choice, at(line.slots, last).end, setup), setup


@inline
def after_setup(plant: Plant, line: Timeline, choice: int, free: int, setup: int) -> int:
    """Return when a setup for a mode ends, if its machine is free from this time."""
    mode = at(plant.modes, choice)
    begin = max(free, mode.earliest_setup)
    if plant.facts.has_calendars:
        stretch = at(line.stretches, 2 * choice + 1)
        return after(plant.time_off, mode.setup_calendar, stretch, begin, setup)
    return begin + setup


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
def overuse(plant: Plant, line: Timeline) -> float:
    """Return how much more of the stocks is used than there is, in ticks."""
    excess = 0.0
    for i in range(len(plant.stocks)):
        stock = at(plant.stocks, i)
        excess += stock.ticks_per_part * max(at(line.used, i) - stock.capacity, 0)
    return excess


@inline
def measure(plant: Plant, line: Timeline, setup_time: int, costs: Totals) -> None:
    """Set the value, the makespan, what is missed and the score in ``costs``, from the times."""
    facts = plant.facts
    value = facts.setup_rate * setup_time
    missed = overuse(plant, line) + line.totals.missed_by_links
    makespan = -1
    lateness = -HUGE
    last_task = latest_task = facts.tasks
    for job in plant.jobs:
        end = at(line.slots, job.last_task).end
        value += job_value(job, end)
        if end > job.deadline:
            missed += end - job.deadline
        last_task = job.last_task if end > makespan else last_task
        makespan = max(makespan, end)
        if facts.lateness_rate and end - job.due > lateness and job.due != NEVER:
            lateness = end - job.due
            latest_task = job.last_task
    line.totals.work += len(plant.jobs) >> 1
    costs.value = value + facts.makespan_rate * makespan + facts.lateness_rate * lateness
    costs.missed = missed
    costs.makespan = makespan
    costs.last_task = last_task
    costs.latest_task = latest_task
    costs.score = costs.value + line.totals.penalty * missed + line.totals.tie_rate * makespan


@inline
def _spread_pressure(plant: Plant, line: Timeline) -> None:
    """Set each task's pressure: the slopes of all jobs whose ends it causes."""
    facts = plant.facts
    totals = line.totals
    slots = line.slots
    for slot in slots:
        slot.pressure = 0.0
    for job in plant.jobs:
        slot = at(slots, job.last_task)
        slot.pressure = job_slope(job, slot.end, totals.penalty)
        slot.calm_from, slot.calm_until = calm_span(job, slot.end)
    at(slots, totals.last_task).pressure += facts.makespan_rate + totals.tie_rate
    at(slots, totals.latest_task).pressure += facts.lateness_rate
    for i in range(facts.tasks - 1, -1, -1):
        slot = at(slots, at(line.order, i))
        at(slots, slot.cause).pressure += slot.pressure
    at(slots, facts.tasks).pressure = 0.0
