"""Draws the moves of annealing. A move is a few steps, each a task with a mode and a place."""

import math
from typing import NamedTuple

from portfolio.kernels.jit import Ints, Rng, at, below, inline, uniform
from portfolio.problems.scheduling.data import NO_MACHINE
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.timeline import Timeline

#: The columns of a step. Its place is given by another task, and a side of that.
TASK, MODE, BESIDE, SIDE = range(4)
#: ``BEFORE`` and ``BEHIND`` move a task only if it is not on that side already. ``AT`` is the place
#: that the other task had before the move.
STAY, BEFORE, BEHIND, AT = range(4)
MOST_STEPS = 64
_NO_MODE = -1

#: So many tasks are drawn in search of one under pressure. With one critical path, it takes more.
_DRAWS = 4
_DRAWS_FOR_ONE_PATH = 12
#: The chance that a task, a batch or a job goes on past one more.
_FURTHER_TASK = 0.3
_FURTHER_BATCH = 0.4
_FURTHER_JOB = 0.6
#: The chance that a task moves in time and not along its machine, if there are resources.
_BY_TIME = 0.2
#: How far tasks and jobs move in time on average, in mean durations.
_TASK_REACH = 1.0
_JOB_REACH = 2.0
_LONGEST_BATCH = 8


class Mix(NamedTuple):
    """The chances of the kinds of move. The rest shift one task on its machine."""

    machine: float  # a task to another mode
    exchange: float  # two tasks, each to the other's machine
    batch: float  # tasks of one family that follow one another
    job: float  # a whole job earlier or later
    swap: float  # two jobs, each to the other's places


@inline
def propose(plant: Plant, line: Timeline, mix: Mix, steps: Ints, rng: Rng) -> int:
    """Fill ``steps`` with a random move, and return how many it has."""
    number = _pick(plant, line, rng)
    if plant.facts.one_job_order:
        return _pass_jobs(plant, line, steps, rng, number)
    draw = uniform(rng) - mix.job
    if draw < 0:
        return _shift_job(plant, line, steps, rng, number)
    draw -= mix.swap
    if draw < 0:
        return _swap_jobs(plant, line, steps, rng, number)
    draw -= mix.batch
    if draw < 0:
        return _shift_batch(plant, line, steps, rng, number)
    draw -= mix.exchange
    modes = at(plant.tasks, number + 1).first_mode - at(plant.tasks, number).first_mode
    if modes > 1 and draw < mix.machine:
        return _change_mode(plant, line, steps, rng, number, draw < 0)
    return _shift_task(plant, line, steps, rng, number)


@inline
def _step(steps: Ints, row: int, number: int, mode: int, beside: int, side: int) -> int:
    """Write a step, and return the number of steps so far."""
    steps[row, TASK] = number
    steps[row, MODE] = mode
    steps[row, BESIDE] = beside
    steps[row, SIDE] = side
    return row + 1


@inline
def _pick(plant: Plant, line: Timeline, rng: Rng) -> int:
    """Return a random task, which is most often one under pressure."""
    totals = line.totals
    pinned = plant.facts.pinned
    number = 0
    for _ in range(_DRAWS_FOR_ONE_PATH if totals.is_about_the_last else _DRAWS):
        number = at(line.order, pinned + below(rng, plant.facts.tasks - pinned))
        if at(line.slots, number).pressure > totals.faint_pressure:
            break
    return number


@inline
def _either_side(rng: Rng) -> int:
    return BEFORE if below(rng, 2) else BEHIND


@inline
def _next_on_machine(line: Timeline, number: int, side: int) -> int:
    slot = at(line.slots, number)
    return slot.before if side == BEFORE else slot.behind


@inline
def _some_time(plant: Plant, rng: Rng, reach: float) -> int:
    """Return a random time of either sign, which is on average so many mean durations long."""
    size = int(-math.log(uniform(rng)) * reach * plant.facts.mean_duration)
    return size if below(rng, 2) else -size


@inline
def _task_at(plant: Plant, line: Timeline, time: int) -> int:
    """Return a task that starts at about this time. The list is nearly sorted by start."""
    low = plant.facts.pinned
    size = plant.facts.tasks - low
    while size > 1:
        half = size >> 1
        low += half if at(line.slots, at(line.order, low + half)).start <= time else 0
        size -= half
    return at(line.order, low)


@inline
def _mode_on(plant: Plant, number: int, machine: int) -> int:
    for choice in range(at(plant.tasks, number).first_mode, at(plant.tasks, number + 1).first_mode):
        if at(plant.modes, choice).machine == machine:
            return choice
    return _NO_MODE


@inline
def _machine_of(plant: Plant, line: Timeline, number: int) -> int:
    return at(plant.modes, at(line.slots, number).mode).machine


@inline
def _shift_task(plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int) -> int:
    """Move a task past others on its machine, or past the one whose resource it waits for."""
    none = plant.facts.tasks
    slot = at(line.slots, number)
    side = _either_side(rng)
    cause = slot.kept_cause
    is_plain = cause == none or cause == slot.before or cause == at(plant.tasks, number).previous
    if not is_plain and below(rng, 2):
        if side == BEFORE:
            return _step(steps, 0, number, slot.mode, cause, BEFORE)
        return _step(steps, 0, cause, at(line.slots, cause).mode, number, BEHIND)
    other = _next_on_machine(line, number, side)
    if plant.facts.has_resources and (other == none or uniform(rng) < _BY_TIME):
        time = slot.start + _some_time(plant, rng, 2 * _TASK_REACH)
        return _step(steps, 0, number, slot.mode, _task_at(plant, line, time), AT)
    if other == none:
        return 0
    while uniform(rng) < _FURTHER_TASK and _next_on_machine(line, other, side) != none:
        other = _next_on_machine(line, other, side)
    return _step(steps, 0, number, slot.mode, other, side)


@inline
def _last_on(plant: Plant, line: Timeline, machine: int, place: int, time: int) -> int:
    """Return the last task that starts on a machine by this time, or else its first.

    The search begins at a place, and finds none if the machine has no task until just after that.
    """
    slots = line.slots
    none = plant.facts.tasks
    row = min((place >> line.totals.stride_bits) + 1, (none - 1) >> line.totals.stride_bits)
    number = line.saved[row, machine]
    if number == none:
        return none
    while at(slots, number).start > time and at(slots, number).before != none:
        number = at(slots, number).before
    while at(slots, number).behind != none and at(slots, at(slots, number).behind).start <= time:
        number = at(slots, number).behind
    return number


@inline
def _change_mode(
    plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int, exchanges: bool
) -> int:
    """Move a task to another mode. If it ``exchanges``, a task from there takes its place."""
    none = plant.facts.tasks
    task = at(plant.tasks, number)
    slot = at(line.slots, number)
    others = at(plant.tasks, number + 1).first_mode - task.first_mode - 1
    choice = task.first_mode + below(rng, others)
    choice += choice >= slot.mode
    machine = at(plant.modes, choice).machine
    time = slot.start + _some_time(plant, rng, _TASK_REACH)
    if below(rng, 2):
        ready = max(at(line.slots, task.previous).end, slot.floor)
        time -= int(uniform(rng) * (slot.start - ready))
    other = none if machine == NO_MACHINE else _last_on(plant, line, machine, slot.place, time)
    if other == none:
        return _step(steps, 0, number, choice, number, STAY)
    neighbour = at(line.slots, other)
    is_nearer_its_end = 2 * time > neighbour.start + neighbour.end
    before = other if is_nearer_its_end else neighbour.before
    behind = neighbour.behind if is_nearer_its_end else other
    if not exchanges:
        _step(steps, 0, number, choice, before, BEHIND)
        return _step(steps, 1, number, choice, behind, BEFORE)
    other = other if behind == none else behind
    back = _mode_on(plant, other, _machine_of(plant, line, number))
    if back == _NO_MODE:
        return 0
    _step(steps, 0, number, choice, other, AT)
    return _step(steps, 1, other, back, number, AT)


@inline
def _shift_batch(plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int) -> int:
    """Move a task, and those of its family next to it, past whole batches of other families."""
    none = plant.facts.tasks
    family = at(plant.tasks, number).setup_row
    side = _either_side(rng)
    other = _next_on_machine(line, number, side)
    for _ in range(_LONGEST_BATCH):
        if other == none or at(plant.tasks, other).setup_row != family:
            break
        number = other
        other = _next_on_machine(line, number, side)
    if other == none or at(plant.tasks, other).setup_row == family:
        return 0
    further = _next_on_machine(line, other, side)
    while further != none and at(plant.tasks, further).setup_row != family:
        ends_batch = at(plant.tasks, further).setup_row != at(plant.tasks, other).setup_row
        if ends_batch and uniform(rng) > _FURTHER_BATCH:
            break
        other = further
        further = _next_on_machine(line, other, side)
    count = 0
    while number != none and at(plant.tasks, number).setup_row == family and count < _LONGEST_BATCH:
        count = _step(steps, count, number, at(line.slots, number).mode, other, side)
        number = _next_on_machine(line, number, BEHIND if side == BEFORE else BEFORE)
    return count


@inline
def _shift_job(plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int) -> int:
    """Move all tasks of a job earlier or later by one time."""
    job = at(plant.jobs, at(plant.tasks, number).job)
    amount = _some_time(plant, rng, _JOB_REACH)
    first = max(job.first_task, number - MOST_STEPS // 2)
    stop = min(job.last_task + 1, number + MOST_STEPS // 2)
    for i in range(stop - first):
        own = first + i if amount < 0 else stop - 1 - i
        slot = at(line.slots, own)
        time = max(slot.start + amount, slot.floor)
        _step(steps, i, own, slot.mode, _task_at(plant, line, time), AT)
    return stop - first


@inline
def _swap_jobs(plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int) -> int:
    """Let two jobs that meet on a machine trade their places and machines, where both can."""
    none = plant.facts.tasks
    side = _either_side(rng)
    other = _next_on_machine(line, number, side)
    while other != none and uniform(rng) < _FURTHER_JOB:
        other = _next_on_machine(line, other, side)
    if other == none or at(plant.tasks, other).job == at(plant.tasks, number).job:
        return 0
    one = at(plant.jobs, at(plant.tasks, number).job)
    two = at(plant.jobs, at(plant.tasks, other).job)
    first = one.first_task if below(rng, 2) else number
    count = 0
    for own in range(first, min(one.last_task + 1, first + MOST_STEPS // 2)):
        for match in range(two.first_task, two.last_task + 1):
            theirs = _mode_on(plant, match, _machine_of(plant, line, own))
            if theirs != _NO_MODE:
                mine = _mode_on(plant, own, _machine_of(plant, line, match))
                if mine != _NO_MODE:
                    count = _step(steps, count, own, mine, match, AT)
                    count = _step(steps, count, match, theirs, own, AT)
                break
    return count


@inline
def _pass_jobs(plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int) -> int:
    """Move a job past others, or swap two, where all machines keep one order.

    There the list has one job after the other, and a job's last task carries the rest along.
    """
    facts = plant.facts
    job = at(plant.jobs, at(plant.tasks, number).job)
    reach = int((facts.tasks - facts.pinned) * uniform(rng) ** 2) + job.last_task - job.first_task
    place = at(line.slots, number).place + (reach + 1 if below(rng, 2) else -reach - 1)
    other = at(line.order, min(max(place, facts.pinned), facts.tasks - 1))
    if at(plant.tasks, other).job == at(plant.tasks, number).job:
        return 0
    passed = at(plant.jobs, at(plant.tasks, other).job)
    early = job if place > at(line.slots, number).place else passed
    late = passed if place > at(line.slots, number).place else job
    forward = late.last_task
    back = early.first_task
    if below(rng, 2):
        return _step(steps, 0, back, at(line.slots, back).mode, forward, BEHIND)
    _step(steps, 0, forward, at(line.slots, forward).mode, back, BEFORE)
    if below(rng, 2):
        return 1
    return _step(steps, 1, back, at(line.slots, back).mode, forward, AT)
