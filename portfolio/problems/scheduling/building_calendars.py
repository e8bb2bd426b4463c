"""Turns a draft's shifts and downtime into calendars."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from portfolio.problems.scheduling.calendars import PLANT, Calendar, Calendars, distinct
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.ticks import NEVER, Indices

#: The machine and the resource that a span is for.
_Owner = tuple[int | None, int | None]
_EVERYONE: _Owner = (None, None)


class Span(NamedTuple):
    """A shift or a downtime: of a machine or a resource, given by its number, or else of all."""

    start: float
    end: float
    machine: int | None = None
    resource: int | None = None


SpansByOwner = dict[_Owner, list[list[int]]]


def by_owner(spans: Sequence[Span], times: Indices) -> SpansByOwner:
    """Group the spans, whose starts and ends in ticks are ``times``."""
    grouped = defaultdict(list)
    for span, in_ticks in zip(spans, times.reshape(-1, 2).tolist(), strict=True):
        grouped[span.machine, span.resource].append(in_ticks)
    return dict(grouped)


def build_calendars(
    period: int, shifts: SpansByOwner, downtime: SpansByOwner, machines: int, resources: int
) -> Calendars | None:
    """Return the calendars, or None if there is no time off.

    Shifts of one's own replace the plant's. Downtime of one's own adds to the plant's.
    """
    plant_shifts = shifts.get(_EVERYONE, [[0, period]])
    holidays = downtime.get(_EVERYONE, [])
    plant = Calendar.of(period, plant_shifts, holidays)

    def calendar_of(owner: _Owner) -> Calendar:
        if owner not in shifts and owner not in downtime:
            return plant
        own_downtime = downtime.get(owner, [])
        return Calendar.of(period, shifts.get(owner, plant_shifts), holidays + own_downtime)

    owners: list[_Owner] = [(machine, None) for machine in range(machines)]
    owners += [(None, resource) for resource in range(resources)]
    each, places = distinct([plant, *map(calendar_of, owners)])
    if not any(calendar.has_time_off for calendar in each):
        return None
    return Calendars(each, places[1 : 1 + machines], places[1 + machines :])


def in_working_time(data: SchedulingData) -> SchedulingData:
    """Return the instance with its lags, and if possible all its times, in working time.

    Where everyone keeps the plant's shifts and nothing counts elapsed time, the plant's time off
    can be cut out of the time axis. The clock puts it back into dates.
    """
    calendars = data.calendars
    if calendars is None:
        return data
    plant = calendars.each[PLANT]
    has_own_shifts = any(not np.array_equal(own.shifts, plant.shifts) for own in calendars.each)
    if data.clock is None or has_own_shifts or data.has_due_dates or not data.may_pause.all():
        return replace(data, calendars=replace(calendars, lags_in_working_time=True))
    each = [Calendar.of(1, [0, 1], plant.worked(own.downtime)) for own in calendars.each]
    has_downtime = any(calendar.has_time_off for calendar in each)
    deadline = data.jobs.deadline
    jobs = replace(
        data.jobs,
        release=plant.worked(data.jobs.release),
        deadline=np.where(deadline == NEVER, NEVER, plant.worked(deadline)),
    )
    release = int(plant.worked(data.release))
    fixed = data.fixed
    if fixed is not None:
        fixed = replace(fixed, start=plant.worked(fixed.start))
        # A task that began in time off may now seem to begin at the release itself.
        release = max(release, int(fixed.start.max()) + 1)
    return replace(
        data,
        jobs=jobs,
        release=release,
        fixed=fixed,
        calendars=replace(calendars, each=each) if has_downtime else None,
        clock=replace(data.clock, working=plant),
    )
