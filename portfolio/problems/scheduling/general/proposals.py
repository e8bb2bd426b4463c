"""Draws the moves of annealing. A move is a few steps, each a task with a mode and a place."""

import math
from typing import NamedTuple

from portfolio.kernels.jit import Floats, Ints, Rng, at, below, inline, uniform
from portfolio.problems.scheduling.data import NO_MACHINE
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.timeline import Timeline

#: The columns of a step. The task takes the place of another, ``BESIDE``, or one next to it.
TASK, MODE, BESIDE, SIDE = range(4)
#: The task goes just before or behind the other, or only if it is not on that side already.
STAY, BEFORE, BEHIND, AT = range(4)
MOST_STEPS = 64


class Mix(NamedTuple):
    """The chances of the kinds of move. The rest shift one task along its machine."""

    machine: float  # a task to another machine
    exchange: float  # two tasks, each to the other's machine
    batch: float  # tasks of one family that follow one another
    job: float  # a whole job earlier or later
    swap: float  # two jobs, each to the other's places


@inline
def propose(plant: Plant, line: Timeline, mix: Mix, steps: Ints, rng: Rng, P: Floats) -> int:
    """Fill ``steps`` with a random move, and return how many it has."""
    number = _pick(plant, line, rng, P)
    task = at(plant.tasks, number)
    has_choice = at(plant.tasks, number + 1).first_mode - task.first_mode > 1
    draw = uniform(rng) - mix.job
    if draw < 0:
        return _shift_job(plant, line, steps, rng, number, P)
    draw -= mix.swap
    if draw < 0:
        return _swap_jobs(plant, line, steps, rng, number, P)
    draw -= mix.batch
    if draw < 0:
        return _shift_batch(plant, line, steps, rng, number, P)
    draw -= mix.exchange
    if has_choice and draw < mix.machine:
        return _change_machine(plant, line, steps, rng, number, draw < 0, P)
    return _shift_task(plant, line, steps, rng, number, P)


@inline
def _step(steps: Ints, row: int, number: int, mode: int, beside: int, side: int) -> int:
    steps[row, TASK] = number
    steps[row, MODE] = mode
    steps[row, BESIDE] = beside
    steps[row, SIDE] = side
    return row + 1


@inline
def _pick(plant: Plant, line: Timeline, rng: Rng, P: Floats) -> int:
    """Return a random task, which is most often one under pressure."""
    facts = plant.facts
    number = 0
    for _ in range(int(P[0])):
        number = at(line.order, facts.pinned + below(rng, facts.tasks - facts.pinned))
        if at(line.slots, number).pressure > P[9] * line.totals.tie_rate:
            break
    return number


@inline
def _shift_task(plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int, P: Floats) -> int:
    """Move a task before one that it waits for, or behind one that follows it on its machine."""
    slots = line.slots
    none = plant.facts.tasks
    slot = at(slots, number)
    side = BEFORE if below(rng, 2) else BEHIND
    other = slot.before if side == BEFORE else slot.behind
    is_plain = slot.cause == slot.before or slot.cause == at(plant.tasks, number).previous
    if not is_plain and slot.cause != none and below(rng, 2):
        if side == BEFORE:
            return _step(steps, 0, number, slot.mode, slot.cause, BEFORE)
        return _step(steps, 0, slot.cause, at(slots, slot.cause).mode, number, BEHIND)
    if plant.facts.has_resources and (other == none or uniform(rng) < P[1]):
        time = slot.start + int(_bell(rng) * 2 * plant.facts.mean_duration)
        return _step(steps, 0, number, slot.mode, _task_at(plant, line, time), AT)
    if other == none:
        return 0
    while uniform(rng) < P[2]:
        further = at(slots, other).before if side == BEFORE else at(slots, other).behind
        if further == none:
            break
        other = further
    return _step(steps, 0, number, slot.mode, other, side)


@inline
def _bell(rng: Rng) -> float:
    """Return a random number around 0, which is on average 1 away from it."""
    size = -math.log(uniform(rng))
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
def _other_mode(plant: Plant, line: Timeline, rng: Rng, number: int) -> int:
    first = at(plant.tasks, number).first_mode
    choice = first + below(rng, at(plant.tasks, number + 1).first_mode - first - 1)
    return choice + 1 if choice >= at(line.slots, number).mode else choice


@inline
def _mode_on(plant: Plant, number: int, machine: int) -> int:
    """Return a mode of a task on this machine, or -1."""
    for choice in range(at(plant.tasks, number).first_mode, at(plant.tasks, number + 1).first_mode):
        if at(plant.modes, choice).machine == machine:
            return choice
    return -1


@inline
def _last_on(plant: Plant, line: Timeline, machine: int, place: int, time: int) -> int:
    """Return the last task that starts on a machine by this time, searching from a place."""
    slots = line.slots
    none = plant.facts.tasks
    number = line.saved[place >> line.totals.stride_bits, machine]
    if number == none:
        for i in range(
            place >> line.totals.stride_bits << line.totals.stride_bits, min(none, place + 64)
        ):
            if at(plant.modes, at(slots, at(line.order, i)).mode).machine == machine:
                number = at(line.order, i)
                break
        if number == none:
            return none
    while at(slots, number).start > time and at(slots, number).before != none:
        number = at(slots, number).before
    while at(slots, number).behind != none and at(slots, at(slots, number).behind).start <= time:
        number = at(slots, number).behind
    return number


@inline
def _change_machine(
    plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int, exchanges: bool, P: Floats
) -> int:
    """Move a task to another mode. If it ``exchanges``, a task from there takes its place."""
    slots = line.slots
    none = plant.facts.tasks
    slot = at(slots, number)
    choice = _other_mode(plant, line, rng, number)
    machine = at(plant.modes, choice).machine
    if machine == NO_MACHINE:
        return _step(steps, 0, number, choice, number, STAY)
    ready = max(at(slots, at(plant.tasks, number).previous).end, slot.floor)
    time = slot.start + int(_bell(rng) * P[3] * plant.facts.mean_duration)
    if below(rng, 2):
        time -= int(uniform(rng) * (slot.start - ready))
    other = _last_on(plant, line, machine, slot.place, time)
    if other == none:
        return _step(steps, 0, number, choice, number, STAY)
    neighbour = at(slots, other)
    if exchanges:
        if 2 * time > neighbour.start + neighbour.end and neighbour.behind != none:
            other = neighbour.behind
        back = _mode_on(plant, other, at(plant.modes, slot.mode).machine)
        if back < 0:
            return 0
        _step(steps, 0, number, choice, other, AT)
        return _step(steps, 1, other, back, number, AT)
    if 2 * time < neighbour.start + neighbour.end:
        _step(steps, 0, number, choice, neighbour.before, BEHIND)
        return _step(steps, 1, number, choice, other, BEFORE)
    _step(steps, 0, number, choice, other, BEHIND)
    return _step(steps, 1, number, choice, neighbour.behind, BEFORE)


@inline
def _shift_batch(
    plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int, P: Floats
) -> int:
    """Move the tasks of one family around this one past other batches, or to another machine."""
    slots = line.slots
    none = plant.facts.tasks
    family = at(plant.tasks, number).setup_row
    side = BEFORE if below(rng, 2) else BEHIND
    head = number
    other = _next_on_machine(line, head, side)
    while other != none and at(plant.tasks, other).setup_row == family:
        head = other
        other = _next_on_machine(line, head, side)
    if other == none:
        return 0
    while True:
        further = _next_on_machine(line, other, side)
        if further == none or at(plant.tasks, further).setup_row == family:
            break
        same = at(plant.tasks, further).setup_row == at(plant.tasks, other).setup_row
        if not same and uniform(rng) > P[4]:
            break
        other = further
    count = 0
    while head != none and at(plant.tasks, head).setup_row == family and count < 8:
        count = _step(steps, count, head, at(slots, head).mode, other, side)
        head = _next_on_machine(line, head, BEFORE + BEHIND - side)
    return count


@inline
def _next_on_machine(line: Timeline, number: int, side: int) -> int:
    slot = at(line.slots, number)
    return slot.before if side == BEFORE else slot.behind


@inline
def _shift_job(plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int, P: Floats) -> int:
    """Move all tasks of a job earlier or later by one time."""
    job = at(plant.jobs, at(plant.tasks, number).job)
    amount = int(_bell(rng) * P[5] * plant.facts.mean_duration)
    first = max(job.first_task, number - MOST_STEPS // 2)
    stop = min(job.last_task + 1, number + MOST_STEPS // 2)
    if plant.facts.one_job_order:
        other = at(
            line.order, plant.facts.pinned + below(rng, plant.facts.tasks - plant.facts.pinned)
        )
        passed = at(plant.jobs, at(plant.tasks, other).job)
        if at(line.slots, other).place < at(line.slots, number).place:
            return _step(steps, 0, job.last_task, job.last_task, passed.first_task, BEFORE)
        return _step(steps, 0, job.first_task, job.first_task, passed.last_task, BEHIND)
    count = 0
    for i in range(stop - first):
        own = first + i if amount < 0 else stop - 1 - i
        slot = at(line.slots, own)
        time = max(slot.start + amount, slot.floor)
        count = _step(steps, count, own, slot.mode, _task_at(plant, line, time), AT)
    return count


@inline
def _swap_jobs(plant: Plant, line: Timeline, steps: Ints, rng: Rng, number: int, P: Floats) -> int:
    """Let two jobs that are under way at one time trade their places and machines."""
    slots = line.slots
    other = number
    side = BEFORE if below(rng, 2) else BEHIND
    while True:
        other = _next_on_machine(line, other, side)
        if other == plant.facts.tasks:
            return 0
        if uniform(rng) > P[6]:
            break
    one = at(plant.jobs, at(plant.tasks, number).job)
    two = at(plant.jobs, at(plant.tasks, other).job)
    if one.first_task == two.first_task or one.last_task - one.first_task >= MOST_STEPS // 2:
        return 0
    count = 0
    first = one.first_task if below(rng, 2) else number
    for own in range(first, one.last_task + 1):
        machine = at(plant.modes, at(slots, own).mode).machine
        for match in range(two.first_task, two.last_task + 1):
            theirs = _mode_on(plant, match, machine)
            if theirs >= 0:
                mine = _mode_on(plant, own, at(plant.modes, at(slots, match).mode).machine)
                if mine >= 0:
                    count = _step(steps, count, own, mine, match, AT)
                    count = _step(steps, count, match, theirs, own, AT)
                break
    return count
