"""The arithmetic of ``calendars.Calendar``, for kernels.

Most work lies within one stretch of working time. So each caller keeps the stretch that it last
met, and the calendar is looked up only when work leaves that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import HUGE, Ints, at, helper, inline
from portfolio.problems.scheduling.calendars import Calendar
from portfolio.problems.search.structs import Structs, new_structs

NO_CALENDAR = -1


class _Calendar:
    period: int
    work_per_period: int
    has_shifts: bool
    first_shift: int  # its spans are the shifts, and then the downtimes
    first_downtime: int
    stop: int


class _Span:
    """A shift or a downtime."""

    begin: int
    end: int
    covered_from: int  # where it begins; for a downtime, on a clock that runs only during shifts
    length: int  # on that clock
    length_before: int  # of the earlier spans of its kind
    work_before: int  # the working time before it begins


class Stretch:
    """Working time without a break."""

    begin: int
    end: int


class WorkingTime(NamedTuple):
    """All calendars of an instance."""

    calendars: Structs
    spans: Structs


def working_time(each: Sequence[Calendar]) -> WorkingTime:
    """Lay the calendars out for kernels."""
    calendars = new_structs(_Calendar, len(each))
    spans = [new_structs(_Span, 0)]
    first = 0
    for number, calendar in enumerate(each):
        first_downtime = first + len(calendar.shifts)
        stop = first_downtime + len(calendar.downtime)
        work = calendar.work_per_period
        has_shifts = calendar.has_shifts
        calendars[number] = (calendar.period, work, has_shifts, first, first_downtime, stop)
        shifts_alone = Calendar(calendar.period, calendar.shifts, calendar.downtime[:0])
        spans.append(_spans(calendar.shifts, calendar.shifts, shifts_alone))
        spans.append(_spans(calendar.downtime, shifts_alone.worked(calendar.downtime), calendar))
        first = stop
    return WorkingTime(calendars, np.concatenate(spans).astype(spans[0].dtype))


def _spans(spans: Ints, covered: Ints, calendar: Calendar) -> Structs:
    length = covered[:, 1] - covered[:, 0]
    return new_structs(
        _Span,
        len(spans),
        begin=spans[:, 0],
        end=spans[:, 1],
        covered_from=covered[:, 0],
        length=length,
        length_before=length.cumsum() - length,
        work_before=calendar.worked(spans[:, 0]),
    )


@inline
def after(time_off: WorkingTime, calendar: int, stretch: Stretch, time: int, work: int) -> int:
    """Return when work that may begin at ``time`` is done. Negative work counts backwards."""
    if work == 0 or (work > 0 and stretch.begin <= time and time + work <= stretch.end):
        return time + work
    return reach(time_off, calendar, stretch, worked(time_off, calendar, time) + work)


@helper
def fit(
    time_off: WorkingTime, calendar: int, stretch: Stretch, time: int, work: int, may_pause: bool
) -> tuple[int, int]:
    """Return the earliest start and end of work, above 0, that may begin at ``time``."""
    done = worked(time_off, calendar, time)
    while True:
        start = reach(time_off, calendar, stretch, done + 1) - 1
        unbroken = stretch.end - start
        if work <= unbroken:
            return start, start + work
        end = reach(time_off, calendar, stretch, done + work)
        if may_pause or end == start + work:
            return start, end
        done += unbroken


@helper
def worked(time_off: WorkingTime, number: int, time: int) -> int:
    """Return the working time between time zero and ``time``."""
    calendar = at(time_off.calendars, number)
    spans = time_off.spans
    on_shift = time
    if calendar.has_shifts:
        periods = time // calendar.period
        rest = time - periods * calendar.period
        on_shift = periods * calendar.work_per_period
        on_shift += _covered(spans, calendar.first_shift, calendar.first_downtime, rest)
    return on_shift - _covered(spans, calendar.first_downtime, calendar.stop, on_shift)


@helper
def reach(time_off: WorkingTime, number: int, stretch: Stretch, work: int) -> int:
    """Return the earliest time by which so much has been worked.

    ``stretch`` is set to the one in which that work ends.
    """
    calendar = at(time_off.calendars, number)
    spans = time_off.spans
    stretch.begin = -HUGE
    stretch.end = HUGE
    on_shift = work
    coming = _first_after(spans, calendar.first_downtime, calendar.stop, work)
    if coming < calendar.stop:
        stretch.end = at(spans, coming).begin
    if coming > calendar.first_downtime:
        passed = at(spans, coming - 1)
        stretch.begin = passed.end
        on_shift += passed.length_before + passed.length
    if not calendar.has_shifts:
        return on_shift
    periods = (on_shift - 1) // calendar.work_per_period
    rest = on_shift - periods * calendar.work_per_period
    shift = at(spans, _first_after(spans, calendar.first_shift, calendar.first_downtime, rest) - 1)
    offset = periods * calendar.period
    stretch.begin = max(stretch.begin, offset + shift.begin)
    stretch.end = min(stretch.end, offset + shift.end)
    return offset + shift.begin + rest - shift.work_before


@inline
def _covered(spans: Structs, first: int, stop: int, time: int) -> int:
    """Return how much of the time before ``time`` these spans cover."""
    low = first
    while low < stop:
        middle = (low + stop) >> 1
        if at(spans, middle).covered_from < time:
            low = middle + 1
        else:
            stop = middle
    if low == first:
        return 0
    span = at(spans, low - 1)
    return span.length_before + min(span.length, time - span.covered_from)


@inline
def _first_after(spans: Structs, first: int, stop: int, work: int) -> int:
    """Return the first of these spans that begins once so much has been worked, or ``stop``."""
    while first < stop:
        middle = (first + stop) >> 1
        if at(spans, middle).work_before < work:
            first = middle + 1
        else:
            stop = middle
    return first
