"""The scheduling model for CP-SAT, with a function per constraint. It covers all of the data."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.data import NO_MACHINE, SchedulingData
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines
from portfolio.problems.scheduling.ticks import Indices
from portfolio.problems.search.cp_sat import new_model

#: In a machine's circuit, the node before its first mode and after its last.
_IDLE = -1


@dataclass(frozen=True, eq=False)
class Limits:
    """What every schedule of the model keeps to. Tight limits make the search much faster."""

    head: Indices  #: per task, its earliest start
    tail: Indices  #: per task, the least time from its end to the makespan
    horizon: int  #: the latest makespan
    bound: int  #: the least value of the objective

    @classmethod
    def of(cls, data: SchedulingData, bound: int = 0) -> "Limits":
        """Return loose limits, which an optimal schedule of any instance keeps to."""
        head = np.full(data.num_tasks, data.release)
        return cls(head, np.zeros_like(head), horizon(data), bound)


@dataclass
class Variables:
    """A CP-SAT model, with the variables that its constraints share."""

    model: Any
    start: list[Any] = field(default_factory=list)  #: per task
    end: list[Any] = field(default_factory=list)  #: per task
    interval: dict[int, Any] = field(default_factory=dict)  #: by mode, for those that may be used
    is_used: dict[int, Any] = field(default_factory=dict)  #: by mode, where there is a choice
    #: With setups, by two modes of a machine: whether the second comes right after the first.
    is_next: dict[tuple[int, int], Any] = field(default_factory=dict)
    #: With one job order, by two jobs: whether the first comes before the second.
    is_ahead: dict[tuple[int, int], Any] = field(default_factory=dict)
    objective: Any = None


def horizon(data: SchedulingData) -> int:
    """Return a time by which an optimal schedule ends, if there is any schedule."""
    longest = data.longest_duration
    links = data.links
    # For so long after its start, a task can keep another from starting.
    blocks = longest.copy()
    if data.setups is not None:
        blocks += data.setups.by_task[:-1].max(axis=1)
    lags = links.lag + np.where(links.from_end, longest[links.before], 0)
    np.maximum.at(blocks, links.before, lags)
    first_setup = 0 if data.setups is None else int(data.setups.by_task[-1].max())
    return max(data.release, first_setup) + int(blocks.sum())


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
    makespan = variables.model.new_int_var(lowest_makespan, limits.horizon, "")
    for task in range(data.num_tasks):
        modes = list(data.modes_of(task))
        if hint is not None and held is not None and held[task]:
            modes = [int(hint.mode[task])]
        _add_task(variables, data, limits, task, modes)
    _add_routes(variables, data)
    _add_links(variables, data)
    _add_makespan(variables, data, limits, makespan)
    _add_machines(variables, data)
    _add_setups(variables, data)
    _add_resources(variables, data)
    _add_one_job_order(variables, data)
    if data.objective.only == "makespan":
        variables.objective = makespan
    else:
        variables.objective = _weighted_tardiness(variables, data, limits, highest)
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
    if data.setups is None:
        order = np.lexsort((schedule.end, start))
    else:
        pairs = [pair for pair, literal in variables.is_next.items() if values[literal.index]]
        order = data.task_of[_along_circuits(pairs)]
    return replace(schedule, position=positions_on_machines(schedule.machine, order))


def _add_task(
    variables: Variables, data: SchedulingData, limits: Limits, task: int, modes: list[int]
) -> None:
    """The task runs once, in one of these modes, within its limits."""
    model = variables.model
    durations = data.duration[modes].tolist()
    shortest = int(data.shortest_duration[task])
    earliest_start = int(limits.head[task])
    latest_end = limits.horizon - int(limits.tail[task])
    start = model.new_int_var(earliest_start, latest_end - shortest, "")
    variables.start.append(start)
    if len(modes) == 1:
        variables.end.append(start + durations[0])
        variables.interval[modes[0]] = model.new_fixed_size_interval_var(start, durations[0], "")
        return
    end = model.new_int_var(earliest_start + shortest, latest_end, "")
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


def _add_links(variables: Variables, data: SchedulingData) -> None:
    """A task starts, or ends, at least the lag after another does."""
    links = data.links
    for link, lag in enumerate(links.lag.tolist()):
        origins = variables.end if links.from_end[link] else variables.start
        targets = variables.end if links.to_end[link] else variables.start
        variables.model.add(targets[links.after[link]] >= origins[links.before[link]] + lag)


def _add_makespan(
    variables: Variables, data: SchedulingData, limits: Limits, makespan: Any
) -> None:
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
    is_implied[links.before[covers]] = True
    for task in np.flatnonzero(~is_implied).tolist():
        variables.model.add(makespan >= variables.end[task] + int(tail[task]))


def _add_machines(variables: Variables, data: SchedulingData) -> None:
    """A machine does one task at a time."""
    for modes in _modes_by_machine(variables, data):
        variables.model.add_no_overlap([variables.interval[mode] for mode in modes])


def _add_setups(variables: Variables, data: SchedulingData) -> None:
    """A machine's modes form a circuit, along which each waits for its setup."""
    if data.setups is None:
        return
    model = variables.model
    for modes in _modes_by_machine(variables, data):
        node = {mode: number for number, mode in enumerate([_IDLE, *modes])}
        # A node that is left out of a circuit has an arc to itself.
        optional = [mode for mode in modes if mode in variables.is_used]
        arcs = [(node[mode], node[mode], ~variables.is_used[mode]) for mode in optional]
        if len(optional) == len(modes):
            stays_idle = model.new_bool_var("")
            arcs.append((node[_IDLE], node[_IDLE], stays_idle))
            for mode in modes:
                model.add_implication(variables.is_used[mode], ~stays_idle)
        for before, after in permutations(node, 2):
            is_next = model.new_bool_var("")
            arcs.append((node[before], node[after], is_next))
            if after == _IDLE:
                continue
            variables.is_next[before, after] = is_next
            if before == _IDLE:
                ready = int(data.setups.by_task[-1, data.task_of[after]])
            else:
                setup = int(data.setups.by_task[data.task_of[before], data.task_of[after]])
                ready = variables.end[data.task_of[before]] + setup
            model.add(variables.start[data.task_of[after]] >= ready).only_enforce_if(is_next)
        model.add_circuit(arcs)


def _add_resources(variables: Variables, data: SchedulingData) -> None:
    """The tasks under way never need more of a resource than there is."""
    resources = data.resources
    for demand, capacity in zip(resources.demand.T, resources.capacity.tolist(), strict=True):
        users = np.flatnonzero((demand > 0) & (data.duration > 0)).tolist()
        modes = [mode for mode in users if mode in variables.interval]
        intervals = [variables.interval[mode] for mode in modes]
        variables.model.add_cumulative(intervals, demand[modes].tolist(), capacity)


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


def _weighted_tardiness(
    variables: Variables, data: SchedulingData, limits: Limits, highest: int | None
) -> Any:
    """Return the objective, held between the bound and ``highest``."""
    dates = data.jobs
    model = variables.model
    total = 0
    columns = (data.last_task.tolist(), dates.due.tolist(), dates.weight.tolist())
    for task, due, weight in zip(*columns, strict=True):
        tardiness = model.new_int_var(0, max(limits.horizon - due, 0), "")
        model.add(tardiness >= variables.end[task] - due)
        total += weight * tardiness
    model.add(total >= limits.bound)
    if highest is not None:
        model.add(total <= highest)
    return total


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


def _modes_by_machine(variables: Variables, data: SchedulingData) -> list[list[int]]:
    """Return the modes that may be used, in a list for each machine that has any."""
    modes = defaultdict(list)
    for mode in variables.interval:
        if data.machine[mode] != NO_MACHINE:
            modes[data.machine[mode]].append(mode)
    return list(modes.values())


def _along_circuits(pairs: list[tuple[int, int]]) -> list[int]:
    """Return the modes of each machine in turn, given which comes right after which."""
    following = dict(pairs)
    order = []
    for first in (after for before, after in pairs if before == _IDLE):
        order.append(first)
        while order[-1] in following:
            order.append(following[order[-1]])
    return order
