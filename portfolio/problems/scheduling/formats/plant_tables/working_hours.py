"""Joins the working week, rosters, overtime and weekly breaks into shifts that repeat.

Times are seconds since the Monday before time zero. A calendar has one period, after which its
shifts repeat. With shifts by date, that is made so many weeks that the plan ends well within it.
"""

import datetime
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.io.tables.dates import DAY_SECONDS
from portfolio.problems.scheduling.building_calendars import Span
from portfolio.problems.scheduling.calendars import Calendar, common
from portfolio.problems.scheduling.formats.plant_tables.owners import EVERYONE, Owner
from portfolio.problems.scheduling.formats.plant_tables.shifts import DayOfWork
from portfolio.problems.scheduling.formats.plant_tables.week import Hours

WEEK_SECONDS = 7 * DAY_SECONDS
_LEAST_WEEKS = 8
_MOST_WEEKS = 1000


class _Shift(NamedTuple):
    day: int  #: on which it starts, from 0
    hours: Hours


class WorkingHours:
    """Collects what the tables say of everyone's hours."""

    def __init__(self, monday: datetime.date | None, usual_week: Sequence[DayOfWork]) -> None:
        """``usual_week`` holds if no table has a common one. Without it, work never stops."""
        self._monday = monday
        self._usual_week = self._shifts(usual_week)
        self._weekly: dict[Owner, list[_Shift]] = defaultdict(list)
        self._dated: dict[Owner, list[_Shift]] = defaultdict(list)
        self._replaced_days: dict[Owner, set[int]] = defaultdict(set)
        self._listed_days: dict[Owner, set[int]] = defaultdict(set)
        self._overtime: list[DayOfWork] = []
        self._breaks: list[DayOfWork] = []
        self._last_day: int | None = None

    @property
    def has_common_hours(self) -> bool:
        return EVERYONE in self._weekly or EVERYONE in self._dated

    def add_shifts(self, days: Sequence[DayOfWork]) -> list[str]:
        """Add one table of shifts, and return notes on how its dates count."""
        dated = [each for each in days if not isinstance(each.day, int)]
        for each in days:
            target = self._weekly if isinstance(each.day, int) else self._dated
            target[each.owner] += self._shifts([each])
        if not dated:
            return []
        self._note_last_day(dated)
        for each in dated:
            self._listed_days[each.owner].add(self._number(each))
            self._replaced_days[each.owner].add(self._number(each))
        if len(dated) < len(days):
            return ["a date's hours replace those of its day of the week"]
        numbers = list(map(self._number, dated))
        for owner in {each.owner for each in dated}:
            self._replaced_days[owner].update(range(min(numbers), max(numbers) + 1))
        first = min(dated, key=self._number).day
        last = max(dated, key=self._number).day
        return [
            f"from {first} to {last}, these hours replace the weekly ones, unless all are on days "
            "off; without weekly shifts, they repeat"
        ]

    def add_overtime(self, days: Sequence[DayOfWork]) -> None:
        self._note_last_day([each for each in days if not isinstance(each.day, int)])
        self._overtime += days

    def add_breaks(self, days: Sequence[DayOfWork]) -> None:
        self._breaks += days

    def spans(self, idle_until: float, work: float) -> tuple[list[Span], int]:
        """Return everyone's shifts and their period. Raise ``ValueError`` if someone has none.

        The plan may have to wait until ``idle_until``, and has so much ``work`` in all.
        """
        listed = (each.owner for each in (*self._overtime, *self._breaks))
        owners = list(dict.fromkeys([EVERYONE, *self._weekly, *self._dated, *listed]))
        weeks = 1
        if self._last_day is not None:
            least = min(self._work_per_week(owner) for owner in owners)
            waiting = max(idle_until, (self._last_day + 2) * DAY_SECONDS) / WEEK_SECONDS
            weeks = min(max(math.ceil(waiting + 3 * work / least), _LEAST_WEEKS), _MOST_WEEKS)
        spans = [
            Span(start, end, *owner)
            for owner in owners
            for start, end in self._calendar(owner, weeks).shifts.tolist()
        ]
        return spans, weeks * WEEK_SECONDS

    def _number(self, each: DayOfWork) -> int:
        if isinstance(each.day, int):
            return each.day
        assert self._monday is not None
        return (each.day - self._monday).days

    def _note_last_day(self, dated: Sequence[DayOfWork]) -> None:
        for each in dated:
            if abs(self._number(each)) > 7 * _MOST_WEEKS // 2:
                raise ValueError(f"{each.day} is too far from the start of the plan")
            self._last_day = max(self._last_day or 0, self._number(each))

    def _shifts(self, days: Sequence[DayOfWork]) -> list[_Shift]:
        return [_Shift(self._number(each), hours) for each in days for hours in each.hours]

    def _week_of(self, owner: Owner) -> list[_Shift]:
        return self._weekly.get(owner) or self._weekly.get(EVERYONE) or self._usual_week

    def _work_per_week(self, owner: Owner) -> float:
        """Return about how long someone works in a week, and at least an hour."""
        shifts = self._week_of(owner)
        weeks = 1
        if not shifts and owner in self._dated:
            shifts = self._dated[owner]
            weeks = self._weeks_of_roster(owner)
        work = sum(end - start for _, (start, end) in shifts) if shifts else WEEK_SECONDS
        return max(work / weeks, 3600)

    def _weeks_of_roster(self, owner: Owner) -> int:
        days = self._replaced_days[owner]
        return (max(days) - min(days)) // 7 + 1

    def _regular(self, owner: Owner, weeks: int) -> list[_Shift]:
        """Return someone's shifts over so many weeks, without overtime."""
        week = self._week_of(owner)
        if owner not in self._dated and owner not in self._weekly and owner != EVERYONE:
            return self._regular(EVERYONE, weeks)
        if not week and owner in self._dated:
            roster = self._dated[owner]
            days = 7 * self._weeks_of_roster(owner)
            offsets = range(0, 7 * weeks - min(self._replaced_days[owner]), days)
            return [_Shift(day + offset, hours) for offset in offsets for day, hours in roster]
        usual = _every_week(week or [_Shift(day, (0, DAY_SECONDS)) for day in range(7)], weeks)
        listed = self._listed_days[owner]
        # A roster of nothing but Saturdays does not mean that the days between are off.
        is_beside_week = not {day % 7 for day in listed} & {each.day for each in week}
        replaced = listed if is_beside_week else self._replaced_days[owner]
        return [each for each in usual if each.day not in replaced] + self._dated.get(owner, [])

    def _of(self, owner: Owner, days: Sequence[DayOfWork], weeks: int) -> list[_Shift]:
        """Return the overtime or the breaks that are someone's own, or everyone's."""
        own = [each for each in days if each.owner in (owner, EVERYONE)]
        weekly = self._shifts([each for each in own if isinstance(each.day, int)])
        dated = self._shifts([each for each in own if not isinstance(each.day, int)])
        return _every_week(weekly, weeks) + dated

    def _calendar(self, owner: Owner, weeks: int) -> Calendar:
        period = weeks * WEEK_SECONDS
        shifts = self._regular(owner, weeks) + self._of(owner, self._overtime, weeks)
        breaks = _calendar_of(self._of(owner, self._breaks, weeks), period)
        between_breaks = Calendar.of(period, breaks.time_off(0, period))
        calendar = common([_calendar_of(shifts, period), between_breaks])
        if not calendar.work_per_period:
            raise ValueError("the shifts and the weekly downtime leave someone no working time")
        return calendar


def _every_week(shifts: Sequence[_Shift], weeks: int) -> list[_Shift]:
    """The week before the first is among them, since its last night runs on."""
    return [_Shift(day + 7 * week, hours) for week in range(-1, weeks) for day, hours in shifts]


def _calendar_of(shifts: Sequence[_Shift], period: int) -> Calendar:
    days = np.array([each.day for each in shifts]).reshape(-1, 1)
    hours = np.array([each.hours for each in shifts]).reshape(-1, 2)
    return Calendar.of(period, np.rint(days * DAY_SECONDS + hours).clip(0, period))
