"""Checks a schedule against the data, and recounts its cost. No search is trusted with either.

Each constraint has a function here that raises ``InvalidSolution`` for its first breach.
"""

from operator import mul

import numpy as np

from portfolio.core.errors import InvalidSolution
from portfolio.problems.scheduling.calendars import after
from portfolio.problems.scheduling.data import NO_TASK, SchedulingData
from portfolio.problems.scheduling.objectives import Terms
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines
from portfolio.problems.scheduling.ticks import NEVER, Indices


def check(schedule: Schedule) -> None:
    """Raise ``InvalidSolution`` unless the schedule meets every constraint."""
    check_apart_from_deadlines(schedule)
    _check_deadlines(schedule.data, schedule)


def check_apart_from_deadlines(schedule: Schedule) -> None:
    """Raise ``InvalidSolution`` unless the schedule meets every constraint but the deadlines."""
    data = schedule.data
    _check_modes(data, schedule)
    _check_fixed(data, schedule)
    _check_release(data, schedule)
    _check_time_off(data, schedule)
    _check_routes(data, schedule)
    _check_links(data, schedule)
    if data.has_positions:
        _check_positions_and_setups(data, schedule)
    else:
        _check_machines(data, schedule)
    _check_resources(data, schedule)
    _check_stocks(data, schedule)
    _check_one_job_order(data, schedule)


def measures(schedule: Schedule) -> Terms:
    """Return all six measures as whole numbers. Without due dates, those of lateness are 0."""
    jobs = schedule.data.jobs
    lateness = (schedule.job_end - jobs.due)[jobs.has_due]

    def weighted(values: Indices) -> int:
        # In Python's integers, since the sum can outgrow 64 bits.
        return sum(map(mul, values.tolist(), jobs.weight.tolist()))

    return Terms(
        makespan=int(schedule.end.max()),
        tardiness=weighted(schedule.tardiness),
        late_jobs=weighted(np.sign(schedule.tardiness)),
        max_lateness=int(lateness.max()) if len(lateness) else 0,
        flow_time=weighted(schedule.job_end - jobs.release),
        setups=int(schedule.setup.sum()),
    )


def objective_value(schedule: Schedule) -> int:
    """Return the objective as a whole number, which ``data.cost_in_units`` turns into the cost."""
    data = schedule.data
    if data.objective.only == "makespan":
        return int(schedule.end.max())
    return sum(map(mul, data.coefficients, measures(schedule)))


def _check_modes(data: SchedulingData, schedule: Schedule) -> None:
    foreign = (schedule.mode < data.first_mode[:-1]) | (schedule.mode >= data.first_mode[1:])
    if foreign.any():
        raise InvalidSolution(f"{data.label(foreign.argmax())} is in a mode that it does not have")


def _check_fixed(data: SchedulingData, schedule: Schedule) -> None:
    fixed = data.fixed
    if fixed is None:
        return
    moved = (schedule.mode[fixed.task] != fixed.mode) | (schedule.start[fixed.task] != fixed.start)
    if moved.any():
        place = moved.argmax()
        raise InvalidSolution(
            f"{data.label(fixed.task[place])} began at {data.moment(fixed.start[place])}, "
            "and must stay as it is"
        )


def _check_release(data: SchedulingData, schedule: Schedule) -> None:
    too_early_by = data.earliest_start - schedule.start
    task = too_early_by.argmax()
    if too_early_by[task] > 0:
        release = data.moment(data.earliest_start[task])
        raise InvalidSolution(f"{data.label(task)} starts before time {release}")


def _check_time_off(data: SchedulingData, schedule: Schedule) -> None:
    """Check that work begins in working time, and pauses only where it may."""
    if data.calendars is None:
        return
    endless = schedule.end == NEVER
    if endless.any():
        label = data.label(endless.argmax())
        raise InvalidSolution(f"the machine and resources of {label} never work at the same time")
    each, of_mode = data.mode_calendars
    first_tick = np.minimum(schedule.duration, 1)
    first_tick_done = after(each, of_mode[schedule.mode], schedule.start, first_tick)
    in_time_off = (first_tick_done > schedule.start + first_tick) & ~data.is_fixed
    if in_time_off.any():
        task = in_time_off.argmax()
        start = data.moment(schedule.start[task])
        raise InvalidSolution(f"{data.label(task)} starts at {start}, which is time off")
    pauses = schedule.end > schedule.start + schedule.duration
    broken = pauses & ~data.may_pause & ~data.is_fixed
    if broken.any():
        raise InvalidSolution(f"{data.label(broken.argmax())} runs into time off and may not pause")


def _check_deadlines(data: SchedulingData, schedule: Schedule) -> None:
    missed = schedule.job_end > data.jobs.deadline
    if missed.any():
        job = missed.argmax()
        raise InvalidSolution(
            f"{data.label(data.last_task[job])} ends at "
            f"{data.moment(schedule.job_end[job], is_end=True)}, after the deadline of "
            f"{data.moment(data.jobs.deadline[job], is_end=True)}"
        )


def _check_routes(data: SchedulingData, schedule: Schedule) -> None:
    same_job = data.job_of[1:] == data.job_of[:-1]
    early = same_job & (schedule.start[1:] < schedule.end[:-1])
    if early.any():
        task = early.argmax() + 1
        raise InvalidSolution(f"{data.label(task)} starts before the one before it ends")


def _check_links(data: SchedulingData, schedule: Schedule) -> None:
    links = data.links
    origin = np.where(links.from_end, schedule.end[links.before], schedule.start[links.before])
    calendar = data.lag_calendar
    earliest = origin + links.lag if calendar is None else calendar.after(origin, links.lag)
    target = np.where(links.to_end, schedule.end[links.after], schedule.start[links.after])
    broken = target < earliest
    if broken.any():
        link = broken.argmax()
        is_end = bool(links.to_end[link])
        raise InvalidSolution(
            f"{data.label(links.after[link])} {'ends' if is_end else 'starts'} at "
            f"{data.moment(target[link], is_end)}, but {data.label(links.before[link])} "
            f"allows that only from {data.moment(earliest[link], is_end)}"
        )


def _check_machines(data: SchedulingData, schedule: Schedule) -> None:
    order = schedule.machine_order()
    earlier = order[:-1]
    later = order[1:]
    same_machine = schedule.machine[earlier] == schedule.machine[later]
    overlap = same_machine & (schedule.start[later] < schedule.end[earlier])
    if overlap.any():
        pair = overlap.argmax()
        machine = data.machine_names[schedule.machine[earlier[pair]]]
        raise InvalidSolution(
            f"{data.label(earlier[pair])} and {data.label(later[pair])} "
            f"overlap on machine {machine}"
        )


def _check_positions_and_setups(data: SchedulingData, schedule: Schedule) -> None:
    """Check that each task waits for the one before it on its machine, and then for its setup."""
    assert schedule.position is not None
    counted = positions_on_machines(schedule.machine, schedule.position.argsort())
    if not np.array_equal(schedule.position, counted):
        raise InvalidSolution("the positions on a machine must count from 0, each once")
    order = schedule.machine_order()
    previous = schedule.previous[order]
    free = np.where(previous == NO_TASK, 0, schedule.end[previous])
    free = np.maximum(free, data.earliest_setup[schedule.mode[order]])
    setup = np.where(data.is_fixed, 0, schedule.setup)[order]
    if data.calendars is None:
        ready = free + setup
    else:
        calendar = data.calendars.of_machine[schedule.machine[order]]
        ready = after(data.calendars.each, calendar, free, setup)
    early = schedule.start[order] < ready
    if early.any():
        task = order[early.argmax()]
        raise InvalidSolution(
            f"{data.label(task)} starts at {data.moment(schedule.start[task])}, "
            f"but the machine is not ready for it before {data.moment(ready[early.argmax()])}"
        )


def _check_resources(data: SchedulingData, schedule: Schedule) -> None:
    resources = data.resources
    if not resources:
        return
    times, used = schedule.resource_use()
    overloads = np.argwhere(used > resources.capacity)
    if len(overloads):
        moment, resource = overloads[0]
        raise InvalidSolution(
            f"at time {data.moment(times[moment])}, "
            f"{resources.in_units(used[moment, resource], resource)} of "
            f"{resources.names[resource]} are in use, "
            f"and there are {resources.in_units(resources.capacity[resource], resource)}"
        )


def _check_stocks(data: SchedulingData, schedule: Schedule) -> None:
    stocks = data.stocks
    used = stocks.demand[schedule.mode].sum(axis=0)
    short = used > stocks.capacity
    if short.any():
        stock = short.argmax()
        raise InvalidSolution(
            f"{stocks.in_units(used[stock], stock)} of {stocks.names[stock]} are used up, "
            f"and there are {stocks.in_units(stocks.capacity[stock], stock)}"
        )


def _check_one_job_order(data: SchedulingData, schedule: Schedule) -> None:
    if not data.one_job_order:
        return
    start = schedule.start.reshape(data.num_jobs, -1)
    end = schedule.end.reshape(data.num_jobs, -1)
    # If there is one order, a job's times are nowhere later than those of the next.
    order = np.argsort((start + end).sum(axis=1), kind="stable")
    overtaken = (start[order[1:]] < end[order[:-1]]).any(axis=1)
    if overtaken.any():
        place = overtaken.argmax()
        raise InvalidSolution(
            f"jobs {data.job_names[order[place]]} and {data.job_names[order[place + 1]]} "
            "are not in the same order on every machine"
        )
