"""Says why an instance has no schedule, or how near a search came to one."""

import numpy as np

from portfolio.core.arm import Shortfall
from portfolio.problems.scheduling.checker import check_apart_from_deadlines
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.horizons import horizon
from portfolio.problems.scheduling.loads import least_overrun
from portfolio.problems.scheduling.relaxation import relaxation_of
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.ticks import Indices

_JOBS_NAMED = 8


def plain_cause(data: SchedulingData) -> str | None:
    """Return why there is no schedule, if that shows without a search."""
    return (
        _task_without_mode(data)
        or _short_stock(data)
        or _impossible_links(data)
        or _clash_of_fixed_tasks(data)
        or _deadline_out_of_reach(data)
    )


def missed_deadlines(data: SchedulingData, jobs: Indices, overrun: int, reason: str = "") -> str:
    """Say that one of these jobs misses its deadline by at least so long."""
    by = f"by at least {_length(data, overrun)}{reason}"
    if len(jobs) == 1:
        deadline = data.moment(data.jobs.deadline[jobs[0]], is_end=True)
        return f"The deadline of {_jobs(data, jobs)}, {deadline}, cannot be met: it is missed {by}."
    return f"The deadlines of {_jobs(data, jobs)} cannot all be met: one is missed {by}."


def clash_of_constraints(data: SchedulingData) -> str:
    """Name the constraints of an instance that has no schedule even without its deadlines.

    Were it not for these, the tasks could be done one after another.
    """
    is_suspect = {
        "the links": len(data.links) > 0,
        "the limits on what is used up": len(data.stocks) > 0,
        "the tasks that have begun": data.fixed is not None,
    }
    suspects = " and ".join(words for words, applies in is_suspect.items() if applies)
    return f"There is no schedule: no choice of modes and times agrees with {suspects}."


def shortfall(schedule: Schedule) -> Shortfall | None:
    """Tell by how much a schedule that is otherwise valid misses deadlines, if it does."""
    check_apart_from_deadlines(schedule)
    data = schedule.data
    overrun = schedule.job_end - data.jobs.deadline
    late = np.flatnonzero(overrun > 0)
    if not len(late):
        return None
    worst = int(overrun.max())
    missed = "the deadline of {} by" if len(late) == 1 else "the deadlines of {} by up to"
    words = f"The nearest schedule found misses {missed.format(_jobs(data, late))}"
    return Shortfall(worst, f"{words} {_length(data, worst)}.")


def _task_without_mode(data: SchedulingData) -> str | None:
    has_mode = np.logical_or.reduceat(data.is_usable, data.first_mode[:-1])
    if has_mode.all():
        return None
    task = int(has_mode.argmin())
    modes = data.modes_of(task)
    if data.fixed is not None and data.is_fixed[task]:
        modes = data.fixed.mode[data.fixed.task == task].tolist()
    faults = dict.fromkeys(_why_unusable(data, mode) for mode in modes)
    return f"There is no schedule, as {data.label(task)} {', or else '.join(faults)}."


def _why_unusable(data: SchedulingData, mode: int) -> str:
    for resources in [data.stocks, data.resources] if data.duration[mode] else [data.stocks]:
        too_much = resources.demand[mode] > resources.capacity
        if too_much.any():
            short = too_much.argmax()
            return (
                f"needs {resources.in_units(resources.demand[mode, short], short)} of "
                f"{resources.names[short]}, "
                f"and there are {resources.in_units(resources.capacity[short], short)}"
            )
    each, of_mode = data.mode_calendars
    longest = int(each[of_mode[mode]].longest_shift)
    if not longest:
        return "needs a machine and resources that never work at the same time"
    return (
        f"takes {_length(data, data.duration[mode])} and may not pause, "
        f"and the longest shift is {_length(data, longest)}"
    )


def _short_stock(data: SchedulingData) -> str | None:
    stocks = data.stocks
    demand = np.where(data.is_usable[:, None], stocks.demand, stocks.capacity)
    least = np.minimum.reduceat(demand, data.first_mode[:-1]).sum(axis=0)
    if (least <= stocks.capacity).all():
        return None
    short = (least > stocks.capacity).argmax()
    return (
        "There is no schedule, as the tasks use up at least "
        f"{stocks.in_units(least[short], short)} of {stocks.names[short]}, "
        f"and there are {stocks.in_units(stocks.capacity[short], short)}."
    )


def _impossible_links(data: SchedulingData) -> str | None:
    """Find a task that would have to wait for ever."""
    if not data.links:
        return None
    start = relaxation_of(data).start
    endless = np.flatnonzero(start > horizon(data))
    if not len(endless):
        return None
    first = endless[start[endless].argmin()]
    return (
        f"There is no schedule, as {data.label(first)} waits for a cycle of links "
        "that contradict one another."
    )


def _clash_of_fixed_tasks(data: SchedulingData) -> str | None:
    fixed = data.fixed
    if fixed is None:
        return None
    earliest = relaxation_of(data).start[fixed.task]
    too_early = earliest > fixed.start
    if too_early.any():
        place = too_early.argmax()
        return (
            f"There is no schedule, as {data.label(fixed.task[place])} began at "
            f"{data.moment(fixed.start[place])}, and what it follows allows that only from "
            f"{data.moment(earliest[place])}."
        )
    machine = data.machine[fixed.mode]
    end = data.end_of(fixed.mode, fixed.start)
    order = np.lexsort((end, fixed.start, machine))
    earlier = order[:-1]
    later = order[1:]
    same_machine = (machine[earlier] == machine[later]) & (machine[later] >= 0)
    overlap = same_machine & (fixed.start[later] < end[earlier])
    if not overlap.any():
        return None
    pair = overlap.argmax()
    return (
        f"There is no schedule, as {data.label(fixed.task[later[pair]])} began before "
        f"{data.label(fixed.task[earlier[pair]])} had ended on the same machine."
    )


def _deadline_out_of_reach(data: SchedulingData) -> str | None:
    """Find a job that is too late by itself, or else the worst overload."""
    deadline = data.jobs.deadline
    relaxed = relaxation_of(data)
    alone = relaxed.end[data.last_task] - deadline
    if alone.max() > 0:
        late = np.flatnonzero(alone > 0)
        late = late[np.argsort(-alone[late], kind="stable")]
        reason = ", even if nothing competes with it"
        words = [missed_deadlines(data, late[:1], int(alone.max()), reason)]
        if len(late) > 1:
            words.append(f"Nor can the deadline of {_jobs(data, late[1:], 'or')}.")
        return " ".join(words)
    overruns = [(least_overrun(load, deadline), load.name) for load in relaxed.loads]
    overloads = [(overrun, name) for overrun, name in overruns if overrun and overrun.time > 0]
    if not overloads:
        return None
    worst, name = max(overloads, key=lambda overload: overload[0].time)
    return missed_deadlines(data, worst.jobs, worst.time, f", as there is too much work for {name}")


def _jobs(data: SchedulingData, jobs: Indices, joined_by: str = "and") -> str:
    """Return words such as ``jobs A, B and C``."""
    one, many = ("activity", "activities") if data.is_project else ("job", "jobs")
    names = [str(data.job_names[job]) for job in jobs[:_JOBS_NAMED]]
    if len(jobs) == 1:
        return f"{one} {names[0]}"
    last = f"{len(jobs) - _JOBS_NAMED} more" if len(jobs) > _JOBS_NAMED else names.pop()
    return f"{many} {', '.join(names)} {joined_by} {last}"


def _length(data: SchedulingData, ticks: int | np.integer) -> str:
    """Return a length of time with its unit, if that is known."""
    length = data.in_units(ticks)
    if data.unit is None:
        return f"{length:.12g}"
    is_working_time = data.clock is not None and data.clock.working is not None
    unit = data.unit.removesuffix("s") if length == 1 else data.unit
    return f"{length:.12g} {'working ' if is_working_time else ''}{unit}"
