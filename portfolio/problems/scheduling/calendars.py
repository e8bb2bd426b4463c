"""When machines and resources work, and the arithmetic of working time. Times are ticks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from portfolio.problems.scheduling.ticks import NEVER, Indices

#: The calendar of the plant as a whole, in ``Calendars.each``.
PLANT = 0


@dataclass(frozen=True, eq=False)
class Calendar:
    """Shifts that repeat for ever, less downtime. A span is a row of a start and an end."""

    period: int  #: after which the shifts repeat
    shifts: Indices  #: spans within ``0..period``, in order and apart
    downtime: Indices  #: spans, in order and apart

    @classmethod
    def of(cls, period: int, shifts: ArrayLike, downtime: ArrayLike = ()) -> "Calendar":
        """Return the calendar of spans in any order. A shift may lie in any period, or in two."""
        spans = _spans(shifts)
        start = spans[:, 0] % period
        end = start + np.minimum(spans[:, 1] - spans[:, 0], period)
        both_periods = np.column_stack((start, end, start - period, end - period))
        return cls(period, _merged(both_periods.clip(0, period)), _merged(downtime))

    @cached_property
    def work_per_period(self) -> int:
        return int(np.diff(self.shifts).sum())

    @property
    def has_shifts(self) -> bool:
        """Whether there is time off in every period."""
        return self.work_per_period < self.period

    @property
    def has_time_off(self) -> bool:
        return self.has_shifts or len(self.downtime) > 0

    @property
    def longest_shift(self) -> float:
        """The most work that fits between two breaks, once the downtime is over."""
        if not self.has_shifts:
            return np.inf
        two_periods = _merged(np.vstack((self.shifts, self.shifts + self.period)))
        return int(np.diff(two_periods).max(initial=0))

    def worked(self, time: ArrayLike) -> Indices:
        """Return the working time between time zero and each time."""
        on_shift = self._on_shift(np.asarray(time))
        return on_shift - _covered(self._lost, on_shift)

    def reach(self, work: ArrayLike) -> Indices:
        """Return the earliest times by which so much has been worked. There must be a shift."""
        work = np.asarray(work)
        lost_before = _running_length(self._lost)
        downtimes_passed = np.searchsorted(self._lost[:, 0] - lost_before[:-1], work)
        periods, rest = np.divmod(work + lost_before[downtimes_passed] - 1, self.work_per_period)
        through = _running_length(self.shifts)
        shift = np.searchsorted(through, rest, side="right") - 1
        return periods * self.period + self.shifts[shift, 0] + rest - through[shift] + 1

    def after(self, time: ArrayLike, work: ArrayLike) -> Indices:
        """Return when work that may begin at these times is done. No work takes no time."""
        work = np.asarray(work)
        if not self.work_per_period:
            return np.where(work == 0, time, NEVER)
        return np.where(work == 0, time, self.reach(self.worked(time) + work))

    def next_working(self, time: ArrayLike) -> Indices:
        """Return each time itself, or the end of the time off in which it lies."""
        return self.after(time, 1) - 1

    def windows(self, start: int, end: int) -> Indices:
        """Return the spans of working time between two times."""
        return _gaps(self.time_off(start, end), start, end)

    def time_off(self, start: int, end: int) -> Indices:
        """Return the spans of time off between two times."""
        spans = self.downtime
        if self.has_shifts:
            offsets = np.arange(start // self.period, end // self.period + 1) * self.period
            breaks = _gaps(self.shifts, 0, self.period) + offsets[:, None, None]
            spans = np.vstack((spans, _spans(breaks)))
        return _merged(spans.clip(start, end))

    def _on_shift(self, time: Indices) -> Indices:
        periods, rest = np.divmod(time, self.period)
        return periods * self.work_per_period + _covered(self.shifts, rest)

    @cached_property
    def _lost(self) -> Indices:
        """The downtime, on a clock that runs only during shifts."""
        return self._on_shift(self.downtime)


def after(each: Sequence[Calendar], which: Indices, time: Indices, work: Indices) -> Indices:
    """Return when work is done that may begin at these times, each piece by its own calendar."""
    done = np.empty_like(time)
    for calendar in np.unique(which):
        own = which == calendar
        done[own] = each[calendar].after(time[own], work[own])
    return done


def common(calendars: Sequence[Calendar]) -> Calendar:
    """Return the calendar that works when all of these do. They must have one period."""
    period = calendars[0].period
    breaks = _merged(np.vstack([_gaps(each.shifts, 0, period) for each in calendars]))
    downtime = _merged(np.vstack([each.downtime for each in calendars]))
    return Calendar(period, _gaps(breaks, 0, period), downtime)


def distinct(calendars: Iterable[Calendar]) -> tuple[list[Calendar], Indices]:
    """Return the calendars without repeats, and the place of each among those."""
    kept: list[Calendar] = []
    place_of: dict[tuple[bytes, bytes], int] = {}
    places = []
    for calendar in calendars:
        key = (calendar.shifts.tobytes(), calendar.downtime.tobytes())
        if key not in place_of:
            place_of[key] = len(kept)
            kept.append(calendar)
        places.append(place_of[key])
    return kept, np.array(places, np.int64)


@dataclass(frozen=True, eq=False)
class Calendars:
    """The calendars of an instance, all with one period."""

    each: Sequence[Calendar]  #: the plant's comes first
    of_machine: Indices
    of_resource: Indices
    lags_in_working_time: bool = False  #: whether links count the plant's, or elapsed time


@dataclass(frozen=True, eq=False)
class Clock:
    """Ties an instance's time to dates."""

    zero: str  #: the date and time of time zero, in ISO 8601
    seconds: float  #: per unit of the user's time
    #: If the instance's time stands still over time off, the calendar by which it runs.
    working: Calendar | None = None

    def date(self, time: int, ticks: int, is_end: bool) -> datetime:
        """Return the date of a time. Where that is open, an end is before the time off."""
        elapsed = time
        if self.working is not None and is_end and time > 0:
            elapsed = int(self.working.reach(time))
        elif self.working is not None:
            elapsed = int(self.working.reach(time + 1)) - 1
        seconds = round(elapsed * self.seconds / ticks, 3)
        return datetime.fromisoformat(self.zero) + timedelta(seconds=seconds)

    def time(self, date: datetime, ticks: int) -> float:
        """Return the time of a date, which may lie between two ticks."""
        elapsed = (date - datetime.fromisoformat(self.zero)).total_seconds() * ticks / self.seconds
        if self.working is None:
            return elapsed
        whole = int(np.floor(elapsed))
        before, after = self.working.worked([whole, whole + 1]).tolist()
        return before + (after - before) * (elapsed - whole)


def _spans(values: ArrayLike) -> Indices:
    return np.asarray(values, np.int64).reshape(-1, 2)


def _merged(values: ArrayLike) -> Indices:
    """Return the same time as spans that are in order, apart and not empty."""
    spans = _spans(values)
    spans = spans[spans[:, 0] < spans[:, 1]]
    if not len(spans):
        return spans
    spans = spans[spans[:, 0].argsort()]
    furthest = np.maximum.accumulate(spans[:, 1])
    has_gap_after = spans[1:, 0] > furthest[:-1]
    starts = spans[np.append(True, has_gap_after), 0]
    return np.column_stack((starts, furthest[np.append(has_gap_after, True)]))


def _gaps(spans: Indices, start: int, end: int) -> Indices:
    """Return what the spans leave of the time from start to end, within which they lie."""
    gaps = _spans(np.concatenate(([start], spans.ravel(), [end])))
    return gaps[gaps[:, 0] < gaps[:, 1]]


def _running_length(spans: Indices) -> Indices:
    """Return the length of the spans before each one, and then of all."""
    return np.append(0, (spans[:, 1] - spans[:, 0]).cumsum())


def _covered(spans: Indices, time: Indices) -> Indices:
    """Return how much of the spans lies before each time."""
    if not len(spans):
        return np.zeros_like(time)
    begun = np.searchsorted(spans[:, 0], time, side="right")
    still_to_come = np.where(begun > 0, np.maximum(spans[begun - 1, 1] - time, 0), 0)
    return _running_length(spans)[begun] - still_to_come
