"""Checks a schedule against the data, and recounts its cost. No search is trusted with either.

Each constraint has a function here that raises ``InvalidSolution`` for its first breach.
"""

from operator import mul

import numpy as np

from portfolio.core.errors import InvalidSolution
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines


def check(schedule: Schedule) -> None:
    """Raise ``InvalidSolution`` unless the schedule meets every constraint."""
    data = schedule.data
    _check_modes(data, schedule)
    _check_release(data, schedule)
    _check_routes(data, schedule)
    _check_links(data, schedule)
    if data.has_positions:
        _check_positions_and_setups(data, schedule)
    else:
        _check_machines(data, schedule)
    _check_resources(data, schedule)
    _check_one_job_order(data, schedule)


def objective_value(schedule: Schedule) -> int:
    """Return the objective as a whole number, which ``data.cost_in_units`` turns into the cost."""
    data = schedule.data
    if data.objective == "makespan":
        return int(schedule.end.max())
    assert data.due_dates is not None
    # In Python's integers, since the sum can outgrow 64 bits.
    return sum(map(mul, schedule.tardiness.tolist(), data.due_dates.weight.tolist()))


def _check_modes(data: SchedulingData, schedule: Schedule) -> None:
    foreign = (schedule.mode < data.first_mode[:-1]) | (schedule.mode >= data.first_mode[1:])
    if foreign.any():
        raise InvalidSolution(f"{data.label(foreign.argmax())} is in a mode that it does not have")


def _check_release(data: SchedulingData, schedule: Schedule) -> None:
    first = schedule.start.argmin()
    if schedule.start[first] < data.release:
        release = data.in_units(data.release)
        raise InvalidSolution(f"{data.label(first)} starts before time {release}")


def _check_routes(data: SchedulingData, schedule: Schedule) -> None:
    same_job = data.job_of[1:] == data.job_of[:-1]
    early = same_job & (schedule.start[1:] < schedule.end[:-1])
    if early.any():
        task = early.argmax() + 1
        raise InvalidSolution(f"{data.label(task)} starts before the one before it ends")


def _check_links(data: SchedulingData, schedule: Schedule) -> None:
    links = data.links
    origin = np.where(links.from_end, schedule.end[links.before], schedule.start[links.before])
    earliest_start = origin + links.lag - np.where(links.to_end, schedule.duration[links.after], 0)
    broken = schedule.start[links.after] < earliest_start
    if broken.any():
        link = broken.argmax()
        task = links.after[link]
        raise InvalidSolution(
            f"{data.label(task)} starts at {data.in_units(schedule.start[task])}, "
            f"but {data.label(links.before[link])} allows that only from "
            f"{data.in_units(earliest_start[link])}"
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
    previous = np.roll(order, 1)
    is_first = schedule.position[order] == 0
    ready = np.where(is_first, 0, schedule.end[previous])
    if data.setups is not None:
        row = np.where(is_first, data.num_jobs, data.job_of[previous])
        ready += data.setups[row, data.job_of[order]]
    early = schedule.start[order] < ready
    if early.any():
        task = order[early.argmax()]
        raise InvalidSolution(
            f"{data.label(task)} starts at {data.in_units(schedule.start[task])}, "
            f"but the machine is not ready for it before {data.in_units(ready[early.argmax()])}"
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
            f"at time {data.in_units(times[moment])}, "
            f"{resources.in_units(used[moment, resource], resource)} of "
            f"{resources.names[resource]} are in use, "
            f"and there are {resources.in_units(resources.capacity[resource], resource)}"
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
