"""The scheduling model for CP-SAT, with a function per constraint. It covers all of the data."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.cp_sat.calendars import (
    WorkingTime,
    add_task_with_time_off,
    starts_by_length,
)
from portfolio.problems.scheduling.cp_sat.objective import add_objective
from portfolio.problems.scheduling.cp_sat.setups import add_setups, modes_along_circuits
from portfolio.problems.scheduling.cp_sat.variables import Limits, Variables
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines
from portfolio.problems.scheduling.ticks import Indices
from portfolio.problems.search.cp_sat import new_model


def build_model(
    data: SchedulingData,
    limits: Limits,
    highest: int | None = None,
    hint: Schedule | None = None,
    held: NDArray[np.bool_] | None = None,
) -> Variables:
    """State the schedules whose objective is at most ``highest``. Nothing is minimised yet.

    The tasks marked ``held`` keep the mode that they have in ``hint``, and their order.
    """
    if data.objective.only == "makespan" and highest is not None:
        limits = replace(limits, horizon=min(limits.horizon, highest))
    variables = Variables(new_model())
    lowest_makespan = limits.bound if data.objective.only == "makespan" else 0
    variables.makespan = variables.new_int(lowest_makespan, limits.horizon)
    for task in range(data.num_tasks):
        modes = [mode for mode in data.modes_of(task) if data.is_usable[mode]]
        if hint is not None and held is not None and held[task]:
            modes = [int(hint.mode[task])]
        _add_task(variables, data, limits, task, modes)
    held_modes = []
    if hint is not None and held is not None:
        order = hint.machine_order()
        held_modes = hint.mode[order[held[order]]].tolist()
    working = WorkingTime(variables, limits)
    _add_routes(variables, data)
    _add_links(variables, data, working)
    _add_makespan(variables, data, limits)
    _add_machines(variables, data)
    add_setups(variables, data, working, held_modes)
    _add_resources(variables, data)
    _add_stocks(variables, data)
    _add_one_job_order(variables, data)
    _add_fixed_starts(variables, data)
    _add_deadlines(variables, data)
    variables.objective = add_objective(variables, data, limits, highest)
    if hint is not None:
        _add_hint(variables, data, hint)
    if hint is not None and held is not None:
        _hold_on_machines(variables, hint, held)
        _hold_on_resources(variables, data, hint, held)
    return variables


def schedule_from(variables: Variables, data: SchedulingData, values: Indices) -> Schedule:
    """Return the schedule that CP-SAT's values, one per variable of the model, stand for."""
    unused = {mode for mode, literal in variables.is_used.items() if not values[literal.index]}
    modes = [mode for mode in variables.interval if mode not in unused]
    start = values[[variable.index for variable in variables.start]]
    schedule = Schedule(data, np.array(modes, np.int64), start)
    if not data.has_positions:
        return schedule
    # Times settle the order, except among tasks that take none. A circuit settles those too.
    place_in_circuit = np.zeros_like(start)
    along_circuits = data.task_of[modes_along_circuits(variables, values)]
    place_in_circuit[along_circuits] = np.arange(len(along_circuits))
    order = np.lexsort((place_in_circuit, schedule.end, start))
    return replace(schedule, position=positions_on_machines(schedule.machine, order))


def _add_task(
    variables: Variables, data: SchedulingData, limits: Limits, task: int, modes: list[int]
) -> None:
    """The task runs once, in one of these modes, within its limits."""
    earliest_start = int(limits.head[task])
    latest_end = int(limits.latest_end[task])
    if data.calendars is None:
        if modes:
            _add_task_without_time_off(variables, data, modes, earliest_start, latest_end)
            return
    else:
        starts = {mode: starts_by_length(data, mode, earliest_start, latest_end) for mode in modes}
        options = {mode: allowed for mode, allowed in starts.items() if allowed}
        if options:
            add_task_with_time_off(variables, options, earliest_start, latest_end)
            return
    # It cannot run at all. The other constraints still need its variables.
    variables.start.append(variables.new_int(1, 0))
    variables.end.append(variables.start[-1])


def _add_task_without_time_off(
    variables: Variables,
    data: SchedulingData,
    modes: list[int],
    earliest_start: int,
    latest_end: int,
) -> None:
    model = variables.model
    durations = data.duration[modes].tolist()
    shortest = int(data.shortest_duration[data.task_of[modes[0]]])
    start = variables.new_int(earliest_start, latest_end - shortest)
    variables.start.append(start)
    if len(modes) == 1:
        variables.end.append(start + durations[0])
        variables.interval[modes[0]] = model.new_fixed_size_interval_var(start, durations[0], "")
        return
    end = variables.new_int(earliest_start + shortest, latest_end)
    variables.end.append(end)
    size = model.new_int_var(shortest, max(durations), "")
    model.new_interval_var(start, size, end, "")
    for mode, duration in zip(modes, durations, strict=True):
        is_used = model.new_bool_var("")
        model.add(size == duration).only_enforce_if(is_used)
        variables.is_used[mode] = is_used
        variables.interval[mode] = model.new_optional_fixed_size_interval_var(
            start, duration, is_used, ""
        )
    model.add_exactly_one(variables.is_used[mode] for mode in modes)


def _add_routes(variables: Variables, data: SchedulingData) -> None:
    """A task starts after the one before it in its job has ended."""
    for task in np.flatnonzero(data.job_of[:-1] == data.job_of[1:]).tolist():
        variables.model.add(variables.end[task] <= variables.start[task + 1])


def _add_links(variables: Variables, data: SchedulingData, working: WorkingTime) -> None:
    """A task starts, or ends, at least the lag after another does."""
    links = data.links
    calendar = data.lag_calendar
    columns = (links.before, links.after, links.lag, links.from_end, links.to_end)
    for before, after, lag, from_end, to_end in zip(*(x.tolist() for x in columns), strict=True):
        if calendar is not None and lag:
            origin = working.at_least(calendar, before, from_end)
            target = working.at_most(calendar, after, to_end)
        else:
            origin = (variables.end if from_end else variables.start)[before]
            target = (variables.end if to_end else variables.start)[after]
        variables.model.add(target >= origin + lag)


def _add_makespan(variables: Variables, data: SchedulingData, limits: Limits) -> None:
    """The makespan comes after each task's end and tail. For most, a later task sees to that."""
    shortest = data.shortest_duration
    tail = limits.tail
    is_implied = np.zeros(data.num_tasks, np.bool_)
    is_implied[:-1] = (data.job_of[:-1] == data.job_of[1:]) & (tail[:-1] <= (shortest + tail)[1:])
    links = data.links
    between_ends = links.lag - np.where(links.from_end, 0, data.longest_duration[links.before])
    between_ends += np.where(links.to_end, 0, shortest[links.after])
    # The other task must end strictly later, or two could each rely on the other.
    covers = (between_ends > 0) & (tail[links.before] <= between_ends + tail[links.after])
    if data.calendars is None:
        is_implied[links.before[covers]] = True
    for task in np.flatnonzero(~is_implied).tolist():
        variables.model.add(variables.makespan >= variables.end[task] + int(tail[task]))


def _add_machines(variables: Variables, data: SchedulingData) -> None:
    """A machine does one task at a time."""
    for modes in variables.modes_by_machine(data):
        variables.model.add_no_overlap([variables.interval[mode] for mode in modes])


def _add_resources(variables: Variables, data: SchedulingData) -> None:
    """The tasks under way never need more of a resource than there is."""
    resources = data.resources
    for demand, capacity in zip(resources.demand.T, resources.capacity.tolist(), strict=True):
        users = np.flatnonzero((demand > 0) & (data.duration > 0)).tolist()
        modes = [mode for mode in users if mode in variables.interval]
        intervals = [variables.interval[mode] for mode in modes]
        variables.model.add_cumulative(intervals, demand[modes].tolist(), capacity)


def _add_stocks(variables: Variables, data: SchedulingData) -> None:
    """All tasks together use up no more of a stock than there is."""
    stocks = data.stocks
    for demand, capacity in zip(stocks.demand.T.tolist(), stocks.capacity.tolist(), strict=True):
        used = sum(demand[mode] * variables.is_used.get(mode, 1) for mode in variables.interval)
        variables.model.add(used <= capacity)


def _add_one_job_order(variables: Variables, data: SchedulingData) -> None:
    """Of any two jobs, one is ahead of the other on every machine."""
    if not data.one_job_order:
        return
    model = variables.model
    tasks = [range(first, stop) for first, stop in pairwise(data.first_task.tolist())]
    for job, other in combinations(range(data.num_jobs), 2):
        is_ahead = model.new_bool_var("")
        variables.is_ahead[job, other] = is_ahead
        for own, others in zip(tasks[job], tasks[other], strict=True):
            model.add(variables.end[own] <= variables.start[others]).only_enforce_if(is_ahead)
            model.add(variables.end[others] <= variables.start[own]).only_enforce_if(~is_ahead)


def _add_fixed_starts(variables: Variables, data: SchedulingData) -> None:
    """A task that has begun keeps its start. Its mode is its only usable one."""
    if data.fixed is not None:
        for task, start in zip(data.fixed.task.tolist(), data.fixed.start.tolist(), strict=True):
            variables.model.add(variables.start[task] == start)


def _add_deadlines(variables: Variables, data: SchedulingData) -> None:
    """A job ends by its deadline."""
    for job in np.flatnonzero(data.jobs.has_deadline):
        variables.model.add(variables.end[data.last_task[job]] <= int(data.jobs.deadline[job]))


def _add_hint(variables: Variables, data: SchedulingData, hint: Schedule) -> None:
    model = variables.model
    for task, start in enumerate(hint.start.tolist()):
        for mode in data.modes_of(task):
            if mode in variables.is_used:
                model.add_hint(variables.is_used[mode], bool(mode == hint.mode[task]))
        model.add_hint(variables.start[task], start)
    job_times = np.add.reduceat(hint.start + hint.end, data.first_task[:-1])
    for (job, other), is_ahead in variables.is_ahead.items():
        model.add_hint(is_ahead, bool(job_times[job] <= job_times[other]))


def _hold_on_machines(variables: Variables, hint: Schedule, held: NDArray[np.bool_]) -> None:
    """The held tasks of each machine stay in their order."""
    order = hint.machine_order()
    for before, after in pairwise(order[held[order]].tolist()):
        if hint.machine[before] == hint.machine[after]:
            variables.model.add(variables.end[before] <= variables.start[after])


def _hold_on_resources(
    variables: Variables, data: SchedulingData, hint: Schedule, held: NDArray[np.bool_]
) -> None:
    """Held tasks that share a resource, and of which one follows the other, stay that way."""
    uses = data.resources.demand[hint.mode] > 0
    tasks = np.flatnonzero(held & (hint.duration > 0) & uses.any(axis=1))
    # Products of matrices are far quicker in floats than in integers.
    used = uses[tasks].astype(np.float32)
    precedes = (hint.end[tasks, None] <= hint.start[tasks]) & (used @ used.T > 0)
    steps = precedes.astype(np.float32)
    has_one_between = steps @ steps > 0
    for before, after in tasks[np.argwhere(precedes & ~has_one_between)].tolist():
        variables.model.add(variables.end[before] <= variables.start[after])
