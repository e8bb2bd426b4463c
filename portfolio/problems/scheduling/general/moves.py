"""Changes to a timeline's list and modes, which can be costed and then kept or taken back."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import HUGE, Ints, at, inline, ints
from portfolio.kernels.references import by_reference
from portfolio.problems.scheduling.general.job_costs import calm_span, job_score, job_slope
from portfolio.problems.scheduling.general.network import EARLIER, LATER
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.timeline import (
    Timeline,
    Totals,
    decode_all,
    earliest,
    end_machines,
    measure,
    occupy,
    overuse,
    rewind,
    sequencing_of,
    settle,
    switch_mode,
)
from portfolio.problems.search.structs import new_struct


class _Extent:
    first: int  # the places that have changed
    stop: int
    settled: int  # from this place on, every task's cause still holds it back
    timed: int  # the places before this have been timed anew
    switches: int
    stamp: int
    overuse: float  # before the change


@by_reference
class Change(NamedTuple):
    """The move that is being tried."""

    extent: _Extent
    costs: Totals  # that it would lead to
    kept_order: Ints
    kept_mode: Ints
    switched: Ints  # the tasks that have another mode
    carried: Ints  # scratch


def new_change(line: Timeline, most_switches: int) -> Change:
    """Return room for moves that set up to so many modes."""
    extent = new_struct(_Extent)
    kept = sequencing_of(line)
    return Change(extent, new_struct(Totals), *kept, ints(most_switches), ints(len(line.order)))


@inline
def begin(plant: Plant, line: Timeline, change: Change) -> None:
    extent = change.extent
    extent.first = HUGE
    extent.stop = 0
    extent.settled = 0
    extent.timed = 0
    extent.switches = 0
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
def set_mode(plant: Plant, line: Timeline, change: Change, number: int, choice: int) -> None:
    if choice != at(line.slots, number).mode:
        _touch(line, change, number)
        switch_mode(plant, line, number, choice)
        change.switched[change.extent.switches] = number
        change.extent.switches += 1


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
    # A late job that comes in time gains more than its slope tells.
    give_up += facts.late_cost
    settled = max(extent.settled, extent.stop)
    first = rewind(line, extent.first)
    stride = (1 << totals.stride_bits) - 1
    rise = totals.penalty * (overuse(plant, line) - extent.overuse)
    setup_time = totals.setup_time
    summed = extent.first
    felt_until = settled
    i = first
    while i < settled or (i < facts.tasks and rise <= give_up):
        if i & stride == 0 and i >= felt_until and _is_as_saved(plant, line, i):
            break
        number = at(line.order, i)
        slot = at(slots, number)
        slot.start, slot.end, slot.cause, slot.setup = earliest(plant, line, number, slot.mode)
        occupy(plant, line, number)
        i += 1
        # Within the change, a task's cause may now be listed after it. So those terms wait.
        while summed < i and i >= settled:
            number = at(line.order, summed)
            slot = at(slots, number)
            summed += 1
            more_setup = slot.setup - slot.kept_setup
            setup_time += more_setup
            rise += _term(plant, line, number) + facts.setup_rate * more_setup
            felt_until = max(felt_until, _felt_until(plant, line, number))
    extent.timed = i
    totals.work += i - first
    if rise > give_up:
        return HUGE
    measure(plant, line, setup_time, change.costs)
    return change.costs.score - score


@inline
def _term(plant: Plant, line: Timeline, number: int) -> float:
    slot = at(line.slots, number)
    cause = at(line.slots, slot.kept_cause)
    delay = slot.end - slot.kept_end
    term = slot.pressure * (delay - (cause.end - cause.kept_end))
    if slot.end > slot.calm_until or slot.end < slot.calm_from:
        job = at(plant.jobs, at(plant.tasks, number).job)
        penalty = line.totals.penalty
        term += job_score(job, slot.end, penalty) - job_score(job, slot.kept_end, penalty)
        term -= job_slope(job, slot.kept_end, penalty) * delay
    return term


@inline
def _felt_until(plant: Plant, line: Timeline, number: int) -> int:
    """Return the place after the last task that waits for this one, or 0 if it has not moved."""
    slots = line.slots
    slot = at(slots, number)
    place = max(at(slots, slot.behind).place, at(slots, at(plant.tasks, number).next).place)
    if plant.facts.has_links:
        network = plant.network
        for arc in range(network.first[LATER, number], network.first[LATER, number + 1]):
            place = max(place, at(slots, network.neighbour[LATER, arc]).place)
    has_moved = (slot.end != slot.kept_end) | (slot.start != slot.kept_start)
    return place + 1 if has_moved else 0


@inline
def _is_as_saved(plant: Plant, line: Timeline, place: int) -> bool:
    """Tell whether machines and resources are at this place what they were before the change."""
    saved = line.saved[place >> line.totals.stride_bits]
    state = line.state
    for machine in range(plant.facts.machines):
        if at(state, machine) != at(saved, machine):
            return False
    for offset in plant.resource_offsets:
        if at(state, offset) != at(saved, offset):
            return False
        for piece in range(offset + 1, offset + 1 + 2 * at(state, offset), 2):
            holder = at(line.slots, at(state, piece))
            if at(state, piece) != at(saved, piece) or at(state, piece + 1) != at(saved, piece + 1):
                return False
            if holder.end != holder.kept_end:
                return False
    return True


@inline
def keep(plant: Plant, line: Timeline, change: Change) -> None:
    """Make the change that has been costed part of the timeline."""
    extent = change.extent
    totals = line.totals
    facts = plant.facts
    for i in range(extent.first, extent.stop):
        number = at(line.order, i)
        change.kept_order[i] = number
        change.kept_mode[number] = at(line.slots, number).mode
    if facts.has_loose_links:
        return
    first = rewind(line, extent.first)
    for i in range(first, extent.timed):
        _redirect_pressure(plant, line, at(line.order, i))
        settle(plant, line, i)
    totals.work += (extent.timed - first) >> 1
    if extent.timed == facts.tasks:
        end_machines(plant, line)
    costs = change.costs
    if costs.last_task != totals.last_task:
        _press(line, totals.last_task, -facts.makespan_rate - totals.tie_rate)
        _press(line, costs.last_task, facts.makespan_rate + totals.tie_rate)
    if costs.latest_task != totals.latest_task:
        _press(line, totals.latest_task, -facts.lateness_rate)
        _press(line, costs.latest_task, facts.lateness_rate)
    totals.value = costs.value
    totals.missed = costs.missed
    totals.makespan = costs.makespan
    totals.score = costs.score
    totals.last_task = costs.last_task
    totals.latest_task = costs.latest_task


@inline
def _redirect_pressure(plant: Plant, line: Timeline, number: int) -> None:
    """Follow a change of a task's cause, or of its job's slope. Go through the list in order."""
    slot = at(line.slots, number)
    if slot.cause != slot.kept_cause:
        if slot.pressure:
            _press(line, slot.kept_cause, -slot.pressure)
            _press(line, slot.cause, slot.pressure)
        slot.kept_cause = slot.cause
    if slot.end > slot.calm_until or slot.end < slot.calm_from:
        job = at(plant.jobs, at(plant.tasks, number).job)
        penalty = line.totals.penalty
        more = job_slope(job, slot.end, penalty) - job_slope(job, slot.kept_end, penalty)
        _press(line, number, more)
        slot.calm_from, slot.calm_until = calm_span(job, slot.end)


@inline
def _press(line: Timeline, number: int, pressure: float) -> None:
    """Add pressure to a task and to the chain of its causes."""
    none = len(line.order)
    length = 0
    while number != none:
        slot = at(line.slots, number)
        slot.pressure += pressure
        number = slot.kept_cause
        length += 1
    line.totals.work += length >> 2


@inline
def take_back(plant: Plant, line: Timeline, change: Change) -> None:
    """Restore the timeline to what it was before the change."""
    extent = change.extent
    for i in range(extent.first, extent.stop):
        number = at(change.kept_order, i)
        line.order[np.uint64(i)] = number
        at(line.slots, number).place = i
    for i in range(extent.switches):
        number = at(change.switched, i)
        switch_mode(plant, line, number, at(change.kept_mode, number))
    if plant.facts.has_loose_links:
        decode_all(plant, line)
    for i in range(extent.first, extent.timed):
        slot = at(line.slots, at(line.order, i))
        slot.start = slot.kept_start
        slot.end = slot.kept_end
