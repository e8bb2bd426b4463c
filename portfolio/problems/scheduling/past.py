"""Makes an instance agree with what has happened, by the rows of an old plan.

Today's tables may have other times, less staff or more downtime than those that the plan was made
from, and its rows may have been corrected by hand. None of that can change the past.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.data import (
    NO_MACHINE,
    NO_TASK,
    Fixed,
    Former,
    Links,
    SchedulingData,
)
from portfolio.problems.scheduling.ticks import NEVER, Indices

#: Stands for the end of a row that states none.
NO_END = -1
Flags = NDArray[np.bool_]


def with_past(
    data: SchedulingData, begun: Fixed, stated_end: Indices
) -> tuple[SchedulingData, list[str]]:
    """Return the instance with the tasks fixed that have begun, and notes on what was odd.

    ``begun`` has the rows that start before the release, by their starts, and ``stated_end``
    their ends.
    """
    now = data.release
    by_tables = data.end_of(begun.mode, begun.start)
    end = np.where(stated_end < begun.start, by_tables, stated_end)
    is_stalled = _meets_downtime(data, begun.mode, begun.start, end) & (by_tables > now)
    is_open = is_stalled | (end > now)
    was_held_up = is_stalled & (by_tables > end)
    end = np.where(is_open, np.maximum(end, by_tables), end)
    waits_for = _waits_for(data, begun)
    for row, earlier in enumerate(waits_for):
        # What has begun shows that all it waits for had ended.
        for other in earlier:
            if not was_held_up[other]:
                end[other] = max(min(end[other], begun.start[row]), begun.start[other])
    stays = _can_have_begun(data, begun, end, waits_for, was_held_up)
    notes = _notes(data, begun, stays, end, by_tables)
    if not stays.any():
        return data, notes
    fixed = Fixed(begun.task[stays], begun.mode[stays], begun.start[stays])
    end = end[stays]
    data = _without_past_overloads(replace(data, fixed=fixed), fixed, end)
    return _without_past_links(_ending_at(data, fixed, end)), notes


def with_setups_from_now(data: SchedulingData) -> SchedulingData:
    """Return the instance in which no setup begins before the release, unless it has begun."""
    if data.setups is None or not data.release:
        return data
    not_before = np.where(data.is_fixed[data.task_of], 0, data.release)
    if data.former is not None:
        for mode, start in _next_setups(data, data.former).items():
            not_before[mode] = np.clip(start, 0, data.release)
    return replace(data, setups=replace(data.setups, not_before=not_before))


def _next_setups(data: SchedulingData, former: Former) -> dict[int, int]:
    """Return the mode that the old plan has next on each machine, with the start of its setup."""
    assert data.setups is not None
    last_task: dict[int, int] = {}
    is_passed = {NO_MACHINE}
    starts = {}
    for task, mode, start in np.column_stack((former.task, former.mode, former.start)).tolist():
        machine = int(data.machine[mode])
        if data.is_fixed[task]:
            last_task[machine] = task
        elif machine not in is_passed and start >= data.release:
            is_passed.add(machine)
            setup = int(data.setups.between(machine, last_task.get(machine, NO_TASK), task))
            starts[mode] = start - setup
            if data.calendars is not None:
                calendar = data.calendars.each[data.calendars.of_machine[machine]]
                starts[mode] = int(calendar.reach(calendar.worked(start) - setup + 1)) - 1
    return starts


def _meets_downtime(data: SchedulingData, mode: Indices, start: Indices, end: Indices) -> Flags:
    """Tell for each mode whether anything that it needs is down between its start and its end."""
    meets = np.zeros(len(mode), np.bool_)
    if data.calendars is not None:
        each, of_mode = data.mode_calendars
        for calendar in np.unique(of_mode[mode]):
            own = of_mode[mode] == calendar
            begins, ends = each[calendar].downtime.T
            meets[own] = np.searchsorted(begins, end[own]) > np.searchsorted(
                ends, start[own], side="right"
            )
    return meets


def _waits_for(data: SchedulingData, begun: Fixed) -> list[list[int]]:
    """Return for each row those that must end before it starts, by its job, machine and links."""
    row_of = {task: row for row, task in enumerate(begun.task.tolist())}
    links = data.links
    is_plain = links.from_end & ~links.to_end & (links.lag >= 0)
    linked = defaultdict(list)
    for before, after in np.column_stack((links.before, links.after))[is_plain].tolist():
        linked[after].append(before)
    last_on: dict[int, int] = {}
    waits_for = []
    for task, machine in zip(row_of, data.machine[begun.mode].tolist(), strict=True):
        earlier = linked[task]
        if task > data.first_task[data.job_of[task]]:
            earlier.append(task - 1)
        if machine != NO_MACHINE:
            earlier.append(last_on.get(machine, NO_TASK))
            last_on[machine] = task
        waits_for.append([row_of[other] for other in earlier if other in row_of])
    return waits_for


def _can_have_begun(
    data: SchedulingData, begun: Fixed, end: Indices, waits_for: list[list[int]], was_held_up: Flags
) -> Flags:
    """Mark the rows but those that a breakdown, or a lack of resources, has kept from starting."""
    stays = np.ones(len(end), np.bool_)
    free = data.resources.capacity.copy()
    starts_in_downtime = _meets_downtime(data, begun.mode, begun.start, begun.start + 1)
    for row, earlier in enumerate(waits_for):
        is_under_way = end[row] > data.release
        demand = data.resources.demand[begun.mode[row]]
        is_waiting = any(
            not stays[other] or (was_held_up[other] and end[other] > begun.start[row])
            for other in earlier
        )
        is_down = starts_in_downtime[row] and was_held_up[row]
        is_short = is_under_way and (demand > free).any()
        stays[row] = not (is_waiting or is_down or is_short or end[row] == NEVER)
        if stays[row] and is_under_way:
            free -= demand
    return stays


def _without_past_overloads(data: SchedulingData, fixed: Fixed, end: Indices) -> SchedulingData:
    """Let what has ended hold none of a resource of which it used more than there is today."""
    resources = data.resources
    held = resources.demand[fixed.mode]
    order = np.argsort(np.concatenate((end, fixed.start)), kind="stable")
    in_use = np.vstack((-held, held))[order].cumsum(axis=0)
    is_short = in_use.max(axis=0) > resources.capacity
    demand = resources.demand.copy()
    demand[np.ix_(fixed.mode[end <= data.release], is_short)] = 0
    return replace(data, resources=replace(resources, demand=demand))


def _ending_at(data: SchedulingData, fixed: Fixed, end: Indices) -> SchedulingData:
    """Give the fixed tasks the durations with which they end at these times."""
    duration = data.duration.copy()
    duration[fixed.mode] = end - fixed.start
    if data.calendars is not None:
        each, of_mode = data.mode_calendars
        for calendar in np.unique(of_mode[fixed.mode]):
            own = of_mode[fixed.mode] == calendar
            worked = each[calendar].worked
            duration[fixed.mode[own]] = worked(end[own]) - worked(fixed.start[own])
    return replace(data, duration=duration)


def _without_past_links(data: SchedulingData) -> SchedulingData:
    """Drop the links between tasks that have both begun, as nothing can mend or break those."""
    links = data.links
    is_open = ~(data.is_fixed[links.before] & data.is_fixed[links.after])
    columns = (links.before, links.after, links.lag)
    before, after, lag = (column[is_open] for column in columns)
    kept = Links(before, after, lag, links.from_end[is_open], links.to_end[is_open])
    return replace(data, links=kept)


def _notes(
    data: SchedulingData, begun: Fixed, stays: Flags, end: Indices, by_tables: Indices
) -> list[str]:
    notes = []
    if not stays.all():
        row = int(stays.argmin())
        notes.append(
            f"downtime or a lack of resources keeps {np.count_nonzero(~stays)} of the old plan's "
            f"tasks from having begun, so they are planned anew; the first is "
            f"{data.label(begun.task[row])}, at {data.moment(begun.start[row])}"
        )
    differs = stays & (end != by_tables)
    if differs.any():
        row = int(np.flatnonzero(differs)[-1])
        notes.append(
            f"the old plan, and not today's tables, gives the end of {np.count_nonzero(differs)} "
            f"of its tasks; the last is {data.label(begun.task[row])}, which ends at "
            f"{data.moment(end[row], is_end=True)}"
        )
    return notes
