"""When the resources are all taken, so that insertion can tell who would wait for whom.

The uses of each resource are noted as the list is timed. They are nearly in the order of their
starts, and tell only whether any of the resource is free. So the waits are estimates.
"""

from typing import NamedTuple

from portfolio.kernels.jit import Ints, at, inline, ints
from portfolio.problems.scheduling.general.crews import last_holder
from portfolio.problems.scheduling.general.network import offsets
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.timeline import Timeline
from portfolio.problems.search.structs import Structs, new_structs


class _Use:
    task: int
    is_pinned: bool
    start: int
    full_until: int  # once the task has begun, none of the resource is free before this


class Crowding(NamedTuple):
    """Scratch space."""

    uses: Structs  # by resource
    first: Ints  # per resource
    stop: Ints
    heir: Ints  # per task, the one that starts with its resources as soon as it ends


def new_crowding(plant: Plant) -> Crowding:
    resource = plant.needs["resource"]
    first = offsets(resource, int(resource.max(initial=0)) + 1)
    none = plant.facts.tasks
    uses = new_structs(_Use, len(resource))
    return Crowding(uses, first, first.copy(), ints(none + 1, none))


@inline
def forget_uses(crowding: Crowding) -> None:
    for resource in range(len(crowding.first)):
        crowding.stop[resource] = crowding.first[resource]


@inline
def note_handover(plant: Plant, line: Timeline, crowding: Crowding, number: int) -> None:
    """Note whose resources the next task has waited for. Call it before the task takes them."""
    slot = at(line.slots, number)
    choice = slot.mode
    crowding.heir[number] = plant.facts.tasks
    for i in range(at(plant.modes, choice).first_need, at(plant.modes, choice + 1).first_need):
        need = at(plant.needs, i)
        holder = last_holder(line.state, need.offset, need.amount)
        if at(line.slots, holder).end == slot.start:
            crowding.heir[holder] = number


@inline
def note_uses(plant: Plant, line: Timeline, crowding: Crowding, number: int) -> None:
    """Note what a task leaves of its resources. Call it once the task has taken them."""
    slot = at(line.slots, number)
    choice = slot.mode
    for i in range(at(plant.modes, choice).first_need, at(plant.modes, choice + 1).first_need):
        need = at(plant.needs, i)
        use = at(crowding.uses, at(crowding.stop, need.resource))
        crowding.stop[need.resource] += 1
        use.task = number
        use.is_pinned = slot.place < plant.facts.pinned
        use.start = slot.start
        use.full_until = at(line.slots, last_holder(line.state, need.offset, 1)).end


@inline
def with_resources(plant: Plant, crowding: Crowding, choice: int, time: int) -> int:
    """Return when a mode that is ready at this time gets its resources."""
    for i in range(at(plant.modes, choice).first_need, at(plant.modes, choice + 1).first_need):
        resource = at(plant.needs, i).resource
        stop = at(crowding.stop, resource)
        place = max(_first_use_from(crowding, resource, time) - 1, at(crowding.first, resource))
        while place < stop and at(crowding.uses, place).start < time:
            time = max(time, at(crowding.uses, place).full_until)
            place += 1
    return time


@inline
def crowded_out(
    plant: Plant, crowding: Crowding, choice: int, start: int, end: int
) -> tuple[int, int]:
    """Return a task that lacks a resource if a mode runs in this time, and when it can start.

    If there is no such task, return the one that stands for none.
    """
    for i in range(at(plant.modes, choice).first_need, at(plant.modes, choice + 1).first_need):
        resource = at(plant.needs, i).resource
        for place in range(_first_use_from(crowding, resource, start), at(crowding.stop, resource)):
            use = at(crowding.uses, place)
            if use.start >= end:
                break
            if use.full_until > use.start and not use.is_pinned:
                return use.task, min(end, use.full_until)
    return plant.facts.tasks, 0


@inline
def _first_use_from(crowding: Crowding, resource: int, time: int) -> int:
    low = at(crowding.first, resource)
    stop = at(crowding.stop, resource)
    while low < stop:
        middle = (low + stop) >> 1
        if at(crowding.uses, middle).start < time:
            low = middle + 1
        else:
            stop = middle
    return low
