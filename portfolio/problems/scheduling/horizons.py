"""A time by which some optimal schedule has ended, if there is any schedule."""

import numpy as np

from portfolio.problems.scheduling.calendars import PLANT, Calendar, common
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.ticks import NEVER, Indices


def horizon(data: SchedulingData) -> int:
    """Return the time. No measure gains from a later end, so it holds for every objective."""
    if data.calendars is None:
        return _without_time_off(data)
    return min(_in_whole_periods(data), _in_common_working_time(data), NEVER)


def _without_time_off(data: SchedulingData) -> int:
    longest = data.longest_duration
    links = data.links
    # For so long after its start, a task can keep another from starting.
    blocks = longest + _longest_setups_after(data)
    lags = links.lag + np.where(links.from_end, longest[links.before], 0)
    np.maximum.at(blocks, links.before, lags)
    set_up = int(data.earliest_setup.max()) + _longest_first_setup(data)
    return max(int(data.earliest_start.max()), set_up) + int(blocks.sum())


def _in_whole_periods(data: SchedulingData) -> int:
    """Once all downtime is over, a whole period in which nothing happens can be cut out."""
    each, _ = data.mode_calendars
    period = each[PLANT].period
    least_work = min(calendar.work_per_period for calendar in each if calendar.work_per_period)
    work = np.concatenate((_blocking_work(data), [_longest_first_setup(data)]))
    # A task, its setup and its lag may each end in a new period, and a gap may follow.
    extra_periods = 3 * data.num_tasks if period > 1 else 0
    periods = int((-(-work // least_work)).sum()) + extra_periods
    last_downtime = max(int(calendar.downtime.max(initial=0)) for calendar in each)
    return max(int(data.earliest_start.max()), last_downtime) + periods * period


def _in_common_working_time(data: SchedulingData) -> int:
    """If no task starts later than it must, something goes on whenever everyone is at work.

    That holds unless a task may have to wait for a long shift, or for one that starts after it.
    """
    links = data.links
    assert data.calendars is not None
    everyone: Calendar = common(data.calendars.each)
    has_other_waits = not data.may_pause.all() or links.to_end.any() or (links.lag < 0).any()
    work = int(_blocking_work(data).sum()) + _longest_first_setup(data) + 1
    if has_other_waits or work * everyone.period >= NEVER * everyone.work_per_period:
        return NEVER
    return int(everyone.after(data.earliest_start.max(), work))


def _blocking_work(data: SchedulingData) -> Indices:
    """Return each task's longest duration, with the longest setup and lag after it."""
    lag = np.zeros(data.num_tasks, np.int64)
    np.maximum.at(lag, data.links.before, data.links.lag)
    return data.longest_duration + _longest_setups_after(data) + lag


def _longest_setups_after(data: SchedulingData) -> Indices:
    if data.setups is None:
        return np.zeros(data.num_tasks, np.int64)
    return data.setups.times.max(axis=(0, 2))[data.setups.family]


def _longest_first_setup(data: SchedulingData) -> int:
    return 0 if data.setups is None else int(data.setups.times[:, -1].max())
