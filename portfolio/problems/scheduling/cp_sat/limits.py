"""Limits for CP-SAT on any instance: sound ones for all schedules, tight ones near a schedule."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.calendars import PLANT
from portfolio.problems.scheduling.cp_sat.objective import most_value
from portfolio.problems.scheduling.cp_sat.variables import Limits
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.horizons import horizon
from portfolio.problems.scheduling.relaxation import latest_job_ends, relaxation_of
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.ticks import MAX_TOTAL, Indices

#: Each span of time off within a mode's limits takes a few constraints.
_MOST_BREAKS = 20_000
#: In a neighbourhood, tasks may move by so many mean durations.
_REACH = 3


def sound_limits(data: SchedulingData, highest: int | None, latest: int | None = None) -> Limits:
    """Return limits that a best one of the schedules with at most that value keeps to.

    With ``latest``, only schedules that end by then count.
    """
    relaxed = relaxation_of(data)
    job_end = data.jobs.deadline
    if highest is not None:
        job_end = np.minimum(job_end, latest_job_ends(data, highest))
    last = min(horizon(data), int(job_end.max()))
    if latest is not None:
        last = min(last, latest)
    end_by = np.minimum(job_end, last)[data.job_of] - relaxed.tail
    return Limits(relaxed.start, np.zeros_like(end_by), max(last, 0), relaxed.value, end_by)


def affordable(data: SchedulingData, limits: Limits, least_horizon: int) -> Limits:
    """Return the limits themselves, or shorter ones if they span too much time off."""
    while _breaks_within(data, limits) > _MOST_BREAKS and limits.horizon > least_horizon:
        limits = replace(limits, horizon=(limits.horizon + least_horizon) // 2)
    return limits


def fits(data: SchedulingData, limits: Limits) -> bool:
    """Tell whether the model is of a sensible size, and its sums are exact."""
    most_demand = int(data.resources.demand.sum(axis=0).max(initial=0))
    # CP-SAT also adds up the ranges of all variables.
    largest_sum = limits.horizon * (most_demand + 8 * data.num_modes + 2 * len(data.links))
    return (
        most_value(data, limits.horizon) < MAX_TOTAL
        and largest_sum < 2**61
        and _breaks_within(data, limits) <= 2 * _MOST_BREAKS
    )


def limits_near(schedule: Schedule, free: NDArray[np.bool_]) -> Limits:
    """Let the free tasks move throughout the time that they span, and the later ones a little."""
    data = schedule.data
    relaxed = relaxation_of(data)
    reach = max(int(_REACH * schedule.duration.mean()), 1)
    start = np.where(free, schedule.start[free].min(), schedule.start)
    end = np.where(free, schedule.end[free].max(), schedule.end)
    head = _moved(data, start, -reach)
    end_by = _moved(data, end, reach)
    stays = ~free & (schedule.end <= head[free].min())
    head = np.where(stays, schedule.start, np.maximum(head, relaxed.start))
    end_by = np.where(stays, schedule.end, end_by)
    return Limits(head, np.zeros_like(head), int(end_by.max()), relaxed.value, end_by)


def _moved(data: SchedulingData, time: Indices, work: int) -> Indices:
    if data.calendars is None:
        return time + work
    return data.calendars.each[PLANT].after(time, work)


def _breaks_within(data: SchedulingData, limits: Limits) -> float:
    """Return about how many spans of time off lie within the limits, over all modes."""
    if data.calendars is None:
        return 0
    each, of_mode = data.mode_calendars
    earliest = limits.head[data.task_of]
    latest = np.maximum(limits.latest_end[data.task_of], earliest)
    count = 0.0
    for number, calendar in enumerate(each):
        own = of_mode == number
        if calendar.has_shifts:
            periods = ((latest[own] - earliest[own]) / calendar.period).sum()
            count += periods * len(calendar.shifts)
        begun = np.searchsorted(calendar.downtime[:, 0], latest[own])
        over = np.searchsorted(calendar.downtime[:, 1], earliest[own])
        count += (begun - over).sum()
    return count
