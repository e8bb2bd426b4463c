"""Moves the tasks of a schedule to the left, until none can start earlier by itself.

In the order of their starts, tasks go to the first gap on their machines that has room for them and
their setups, and in which the resources suffice. All others stay where they are.
"""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import HUGE, Ints, at, inline, ints, kernel
from portfolio.problems.scheduling import checker
from portfolio.problems.scheduling.data import NO_MACHINE, NO_TASK, SchedulingData
from portfolio.problems.scheduling.general.model import PlantModel, build_model
from portfolio.problems.scheduling.general.network import offsets
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.timeline import (
    Timeline,
    in_working_time,
    linked_start,
    ready_after,
)
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines

#: Tasks that are tied by maximum lags may creep to the left in very many passes.
_MOST_PASSES = 200
#: Once so many gaps have been looked at, tasks keep their order. Only huge plants come to that.
_MOST_WORK = 30_000_000


class _Profiles(NamedTuple):
    """Per resource, the times at which the free amount changes, and that amount from then on."""

    first: Ints
    stop: Ints
    time: Ints
    free: Ints


def tidied(model: PlantModel, solution: Solution) -> Solution:
    """Return the schedule with its tasks in the same order but as early as that allows."""
    decoded = model.output(model.encode(solution)).solution
    if decoded is None:
        return solution
    old, new = (Schedule.from_solution(model.data, each) for each in (solution, decoded))
    is_no_worse = checker.objective_value(new) <= checker.objective_value(old)
    return decoded if is_no_worse and (new.start <= old.start).all() else solution


def polished(data: SchedulingData, solution: Solution) -> Solution:
    """Return a valid schedule in the same modes, which is no worse and has no later start."""
    model = build_model(data)
    plant = model.plant
    solution = tidied(model, solution)
    schedule = Schedule.from_solution(data, solution)
    line = model.timeline()
    slots = line.slots[:-1]
    slots["mode"] = model.modes(solution)
    slots["start"] = schedule.start
    slots["end"] = schedule.end
    slots["before"] = np.where(schedule.previous == NO_TASK, data.num_tasks, schedule.previous)
    line.slots["behind"] = data.num_tasks
    line.slots["behind"][slots["before"]] = np.arange(data.num_tasks)
    line.order[:] = model.ranks(solution).argsort()
    for _ in range(_MOST_PASSES):
        has_moved = _shift_left(plant, line, _empty_profiles(data, plant))
        line.order[:] = _in_time_order(line)
        if not has_moved or line.totals.work > _MOST_WORK:
            break
    position = positions_on_machines(schedule.machine, line.order) if data.has_positions else None
    return Schedule(data, schedule.mode, slots["start"].copy(), position).to_solution()


def _in_time_order(line: Timeline) -> Ints:
    """Return the tasks by their times, and then by their order on their machines."""
    slots = line.slots[:-1]
    none = len(slots)
    # Each task counts those before it on its machine, over distances that double.
    before = np.append(slots["before"], none)
    count = (before != none).astype(np.int64)
    while (before != none).any():
        count += count[before]
        before = before[before]
    return np.lexsort((count[:-1], slots["end"], slots["start"]))


def _empty_profiles(data: SchedulingData, plant: Plant) -> _Profiles:
    resources = len(data.resources)
    first = 2 * offsets(plant.needs["resource"], resources) + np.arange(resources + 1)
    free = ints(int(first[-1]))
    free[first[:-1]] = data.resources.capacity
    return _Profiles(first, first + 1, ints(len(free)), free)


@kernel
def _shift_left(plant: Plant, line: Timeline, profiles: _Profiles) -> bool:
    """Make one pass, and return whether any task has moved."""
    has_moved = False
    for number in line.order:
        slot = at(line.slots, number)
        if not at(plant.tasks, number).is_fixed:
            has_moved |= _move_to_first_gap(plant, line, profiles, number)
        mode = at(plant.modes, slot.mode)
        for i in range(mode.first_need, at(plant.modes, slot.mode + 1).first_need):
            need = at(plant.needs, i)
            first = _split(profiles, need.resource, slot.start)
            for step in range(first, _split(profiles, need.resource, slot.end)):
                profiles.free[step] -= need.amount
    line.totals.work += 4 * len(line.order)
    return has_moved


@inline
def _move_to_first_gap(plant: Plant, line: Timeline, profiles: _Profiles, number: int) -> bool:
    slots = line.slots
    none = plant.facts.tasks
    slot = at(slots, number)
    task = at(plant.tasks, number)
    ready = max(task.release, at(slots, task.previous).end)
    for i in range(task.first_link, at(plant.tasks, number + 1).first_link):
        ready = max(ready, linked_start(plant, line, at(plant.links, i), slot.mode))
    behind = number
    saved_setup = _setup_saved_by_leaving(plant, line, number)
    if saved_setup > -HUGE and line.totals.work < _MOST_WORK and not plant.facts.one_job_order:
        while (
            at(slots, behind).before != none and at(slots, at(slots, behind).before).start >= ready
        ):
            behind = at(slots, behind).before
            line.totals.work += 1
    while True:
        before = at(slots, behind).before
        free = setup = 0
        if at(plant.modes, slot.mode).machine != NO_MACHINE:
            free, setup = ready_after(plant, line, before, slot.mode)
        latest = min(at(slots, behind).start, slot.start - 1)
        start, end = _first_fit(plant, line, profiles, slot.mode, max(ready, free), latest)
        if start <= latest:
            old_start = slot.start
            old_end = slot.end
            slot.start = start
            slot.end = end
            if behind == number:
                return True
            follower = at(slots, behind)
            free, next_setup = ready_after(plant, line, number, follower.mode)
            more_setup = setup + next_setup - ready_after(plant, line, before, follower.mode)[1]
            costs_no_more = more_setup <= saved_setup or not plant.facts.setup_rate
            if free <= follower.start and costs_no_more:
                _relink(line, number, before, behind)
                return True
            slot.start = old_start
            slot.end = old_end
        if behind == number:
            return False
        behind = at(slots, behind).behind


@inline
def _setup_saved_by_leaving(plant: Plant, line: Timeline, number: int) -> int:
    """Return the setup time that goes if a task leaves, or ``-HUGE`` if the next one needs it."""
    slot = at(line.slots, number)
    if at(plant.modes, slot.mode).machine == NO_MACHINE:
        return -HUGE
    saved = ready_after(plant, line, slot.before, slot.mode)[1]
    if slot.behind == plant.facts.tasks:
        return saved
    follower = at(line.slots, slot.behind)
    free, setup = ready_after(plant, line, slot.before, follower.mode)
    if free > follower.start:
        return -HUGE
    return saved + ready_after(plant, line, number, follower.mode)[1] - setup


@inline
def _relink(line: Timeline, number: int, before: int, behind: int) -> None:
    slots = line.slots
    slot = at(slots, number)
    at(slots, slot.before).behind = slot.behind
    at(slots, slot.behind).before = slot.before
    at(slots, before).behind = number
    at(slots, behind).before = number
    slot.before = before
    slot.behind = behind


@inline
def _first_fit(
    plant: Plant, line: Timeline, profiles: _Profiles, choice: int, time: int, latest: int
) -> tuple[int, int]:
    """Return a mode's first start and end with enough resources, or any start past ``latest``."""
    while True:
        start, end = in_working_time(plant, line, choice, time)
        time = start
        for i in range(at(plant.modes, choice).first_need, at(plant.modes, choice + 1).first_need):
            need = at(plant.needs, i)
            step = _step_at(profiles, need.resource, start)
            while step < profiles.stop[need.resource] and profiles.time[step] < end:
                step += 1
                if profiles.free[step - 1] < need.amount:
                    time = max(time, profiles.time[step])
                line.totals.work += 1
        if time == start or time > latest:
            return time, end


@inline
def _step_at(profiles: _Profiles, resource: int, time: int) -> int:
    low = profiles.first[resource]
    size = profiles.stop[resource] - low
    while size > 1:
        half = size >> 1
        low += half if profiles.time[low + half] <= time else 0
        size -= half
    return low


@inline
def _split(profiles: _Profiles, resource: int, time: int) -> int:
    """Return the step of a profile that begins at this time, which is added if need be."""
    step = _step_at(profiles, resource, time)
    if profiles.time[step] == time:
        return step
    for i in range(profiles.stop[resource], step, -1):
        profiles.time[i] = profiles.time[i - 1]
        profiles.free[i] = profiles.free[i - 1]
    profiles.stop[resource] += 1
    profiles.time[step + 1] = time
    return step + 1
