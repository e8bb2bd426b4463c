"""Changes to a timeline's list and modes, which can be costed and then kept or taken back."""

from typing import NamedTuple

from portfolio.kernels.jit import HUGE, Ints, at, helper, inline, ints
from portfolio.problems.scheduling.general.network import EARLIER, LATER
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.timeline import (
    Timeline,
    add_up,
    decode,
    decode_all,
    earliest,
    job_score,
    job_slope,
    measure,
    occupy,
    overuse,
    rewind,
    sequencing_of,
    spread_pressure,
)
from portfolio.problems.search.structs import new_struct


class _Extent:
    first: int  # the places that have changed
    stop: int
    settled: int  # from this place on, every task's cause still holds it back
    timed: int  # the places before this have been timed anew
    stamp: int
    overuse: float  # before the change


class Change(NamedTuple):
    """The move that is being tried."""

    extent: _Extent
    kept_order: Ints
    kept_mode: Ints
    carried: Ints  # scratch


def new_change(line: Timeline) -> Change:
    return Change(new_struct(_Extent), *sequencing_of(line), ints(len(line.order)))


@inline
def begin(plant: Plant, line: Timeline, change: Change) -> None:
    extent = change.extent
    extent.first = HUGE
    extent.stop = 0
    extent.settled = 0
    extent.timed = 0
    extent.overuse = overuse(plant, line)


@inline
def _touch(line: Timeline, change: Change, number: int) -> None:
    """Note that a task leaves its place on its machine."""
    extent = change.extent
    slot = at(line.slots, number)
    extent.first = min(extent.first, slot.place)
    extent.stop = max(extent.stop, slot.place + 1)
    extent.settled = max(extent.settled, at(line.slots, slot.behind).place + 1)


@inline
def _switch(plant: Plant, line: Timeline, number: int, choice: int) -> None:
    slot = at(line.slots, number)
    for stock in range(len(line.used)):
        line.used[stock] += plant.consumption[choice, stock] - plant.consumption[slot.mode, stock]
    slot.mode = choice


@inline
def set_mode(plant: Plant, line: Timeline, change: Change, number: int, choice: int) -> None:
    if choice != at(line.slots, number).mode:
        _touch(line, change, number)
        _switch(plant, line, number, choice)


@inline
def shift(
    plant: Plant, line: Timeline, change: Change, number: int, place: int, in_line: bool
) -> None:
    """Move a task to a place. Those that it may not pass are carried along.

    If ``in_line``, the carried tasks also keep their order on their machines.
    """
    slots = line.slots
    order = line.order
    network = plant.network
    extent = change.extent
    origin = at(slots, number).place
    place = min(max(place, plant.facts.pinned), plant.facts.tasks - 1)
    if place == origin:
        return
    side = EARLIER if place < origin else LATER
    step = -1 if place < origin else 1
    extent.stamp += 1
    at(slots, number).mark = extent.stamp
    count = 0
    free = origin
    for i in range(origin, place + step, step):
        other = at(order, i)
        slot = at(slots, other)
        if slot.mark != extent.stamp:
            order[free] = other
            slot.place = free
            free += step
            continue
        _touch(line, change, other)
        change.carried[count] = other
        count += 1
        for arc in range(network.first[side, other], network.first[side, other + 1]):
            at(slots, network.neighbour[side, arc]).mark = extent.stamp
        if in_line and other != number:
            at(slots, slot.before if side == EARLIER else slot.behind).mark = extent.stamp
    for i in range(count):
        order[free] = change.carried[i]
        at(slots, change.carried[i]).place = free
        free += step
    extent.first = min(extent.first, place)
    extent.stop = max(extent.stop, place + 1)
    line.totals.work += abs(place - origin) >> 1


@inline
def cost(plant: Plant, line: Timeline, change: Change, give_up: float) -> float:
    """Return by how much the change raises the score, or ``HUGE`` once that passes ``give_up``.

    The score changes by the sum, over all tasks, of a task's pressure times how much more it is
    delayed than its cause, plus what jobs cost beyond their slopes. Past the change, none of these
    terms is negative, so most bad moves are known after a few tasks. Resources and time off can
    make a term negative, and then this may give up on a good move.
    """
    totals = line.totals
    slots = line.slots
    extent = change.extent
    facts = plant.facts
    score = totals.score
    if facts.has_loose_links:
        decode_all(plant, line)
        return totals.score - score
    first = rewind(line, extent.first)
    settled = max(extent.settled, extent.stop)
    rise = totals.penalty * (overuse(plant, line) - extent.overuse)
    more_setup = 0
    summed = first
    for i in range(first, facts.tasks):
        number = at(line.order, i)
        slot = at(slots, number)
        slot.start, slot.end, _, setup = earliest(plant, line, number, slot.mode)
        occupy(plant, line, number)
        more_setup += setup - slot.setup
        if i + 1 < settled:
            continue
        # Within the change, a task's cause may now be listed after it. So those terms wait.
        while summed <= i:
            rise += _term(plant, line, at(line.order, summed))
            summed += 1
        if rise + facts.setup_rate * more_setup > give_up:
            extent.timed = i + 1
            totals.work += i + 1 - first
            return HUGE
    extent.timed = facts.tasks
    totals.work += facts.tasks - first
    value, missed, last_task, _ = measure(plant, line, totals.setup_time + more_setup)
    return value + totals.penalty * missed + totals.tie_rate * at(slots, last_task).end - score


@inline
def _term(plant: Plant, line: Timeline, number: int) -> float:
    slot = at(line.slots, number)
    cause = at(line.slots, slot.cause)
    delay = slot.end - slot.kept_end
    term = slot.pressure * (delay - (cause.end - cause.kept_end))
    task = at(plant.tasks, number)
    if task.is_last and delay:
        job = at(plant.jobs, task.job)
        penalty = line.totals.penalty
        term += job_score(job, slot.end, penalty) - job_score(job, slot.kept_end, penalty)
        term -= job_slope(job, slot.kept_end, penalty) * delay
    return term


@inline
def keep(plant: Plant, line: Timeline, change: Change) -> None:
    """Make the change that has been costed part of the timeline."""
    extent = change.extent
    for i in range(extent.first, extent.stop):
        number = at(line.order, i)
        change.kept_order[i] = number
        change.kept_mode[number] = at(line.slots, number).mode
    if not plant.facts.has_loose_links:
        decode(plant, line, extent.first, plant.facts.tasks)
        add_up(plant, line)
        spread_pressure(plant, line)


@inline
def take_back(plant: Plant, line: Timeline, change: Change) -> None:
    """Restore the timeline to what it was before the change."""
    extent = change.extent
    for i in range(extent.first, extent.stop):
        number = at(change.kept_order, i)
        line.order[i] = number
        at(line.slots, number).place = i
        _switch(plant, line, number, at(change.kept_mode, number))
    if plant.facts.has_loose_links:
        decode_all(plant, line)
    for i in range(extent.first, extent.timed):
        slot = at(line.slots, at(line.order, i))
        slot.start = slot.kept_start
        slot.end = slot.kept_end


@helper
def sort_by_start(plant: Plant, line: Timeline) -> None:
    """Sort the list by start, as far as the network lets it. The timeline must then be decoded."""
    order = line.order
    network = plant.network
    for i in range(plant.facts.pinned, plant.facts.tasks):
        number = at(order, i)
        slot = at(line.slots, number)
        lowest = plant.facts.pinned
        for arc in range(network.first[EARLIER, number], network.first[EARLIER, number + 1]):
            lowest = max(lowest, at(line.slots, network.neighbour[EARLIER, arc]).place + 1)
        place = i
        while place > lowest and at(line.slots, at(order, place - 1)).start > slot.start:
            order[place] = at(order, place - 1)
            at(line.slots, at(order, place)).place = place
            place -= 1
        order[place] = number
        slot.place = place
    line.totals.work += plant.facts.tasks
