"""A schedule as a wall clock sees it: with its pauses, its setups and its dates."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from portfolio.core.arm import Cost
from portfolio.problems.scheduling.calendars import PLANT, Calendar, Clock
from portfolio.problems.scheduling.data import NO_TASK, SchedulingData
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.ticks import Indices

#: A date if the instance has dates, and else a number in the user's unit.
Moment = datetime | Cost
DAY_SECONDS = 86_400
#: Spreadsheets and charts can show the dates of these years.
_YEARS = range(1901, 9900)
_ALWAYS = Calendar.of(1, [(0, 1)])


@dataclass(frozen=True, eq=False)
class Timeline:
    """Times here are elapsed ticks, even where the instance counts only working time."""

    schedule: Schedule

    @property
    def data(self) -> SchedulingData:
        return self.schedule.data

    @cached_property
    def clock(self) -> Clock | None:
        """Turns elapsed ticks into dates. It is None if there are none that can be shown."""
        data = self.data
        if data.clock is None:
            return None
        jobs = data.jobs
        dates = (jobs.release, jobs.due[jobs.has_due], jobs.deadline[jobs.has_deadline])
        times = np.concatenate((self.schedule.start, self.schedule.end, *dates))
        try:
            years = [data.date_of(each).year for each in (times.min(), times.max())]
        except OverflowError:
            return None
        return replace(data.clock, working=None) if all(y in _YEARS for y in years) else None

    @cached_property
    def start(self) -> Indices:
        """Per task. One that takes no time is at the end of what it waited for."""
        return np.minimum(self.elapsed(self.schedule.start), self.end)

    @cached_property
    def end(self) -> Indices:
        return self.elapsed(self.schedule.end, is_end=True)

    @property
    def begin(self) -> int:
        """When the first task or setup starts."""
        setup_starts = self.setup_span[0][self.schedule.setup > 0]
        return int(setup_starts.min(initial=self.start.min()))

    @cached_property
    def setup_span(self) -> tuple[Indices, Indices]:
        """Per task, when its setup starts and ends if it is done as late as it can be."""
        schedule = self.schedule
        start = schedule.start - schedule.setup
        end = schedule.start.copy()
        calendars = self.data.calendars
        if calendars is not None:
            tasks = np.flatnonzero(schedule.setup)
            which = calendars.of_machine[schedule.machine[tasks]]
            for index in np.unique(which):
                own = tasks[which == index]
                calendar = calendars.each[index]
                worked = calendar.worked(schedule.start[own])
                start[own] = calendar.reach(worked - schedule.setup[own] + 1) - 1
                end[own] = calendar.reach(worked)
        # A task that had begun before replanning need not have left room for its setup.
        free_from = np.where(schedule.previous == NO_TASK, 0, schedule.end[schedule.previous])
        start = np.minimum(np.maximum(start, free_from), end)
        return self.elapsed(start), self.elapsed(end, is_end=True)

    def elapsed(self, times: ArrayLike, is_end: bool = False) -> Indices:
        """Return the instance's times as elapsed ticks. An end comes before the time off."""
        ticks = np.asarray(times)
        if self._cut_out is None:
            return ticks
        as_start = self._cut_out.reach(ticks + 1) - 1
        return np.where(ticks > 0, self._cut_out.reach(ticks), as_start) if is_end else as_start

    def moments(self, elapsed: ArrayLike) -> list[Moment]:
        """Return elapsed ticks as the user knows them."""
        times = np.asarray(elapsed).tolist()
        if self.clock is None:
            return [self.data.in_units(each) for each in times]
        return [self.clock.date(each, self.data.ticks, is_end=False) for each in times]

    def due_moments(self, times: Indices) -> list[Moment | date]:
        """Return due dates or deadlines. One at midnight is the day that ends then, as written."""
        return [
            each.date() - timedelta(days=1)
            if isinstance(each, datetime) and each.time() == time()
            else each
            for each in self.moments(self.elapsed(times, is_end=True))
        ]

    @cached_property
    def calendars(self) -> list[Calendar]:
        """All calendars, in elapsed ticks. The next three properties are places in this list."""
        if self.data.calendars is None:
            return [self._cut_out or _ALWAYS]
        return list(self.data.mode_calendars.each)

    @property
    def calendar_of_task(self) -> Indices:
        if self.data.calendars is None:
            return np.full(self.data.num_tasks, PLANT)
        return self.data.mode_calendars.of_mode[self.schedule.mode]

    @property
    def calendar_of_machine(self) -> Indices:
        if self.data.calendars is None:
            return np.full(self.data.num_machines, PLANT)
        return self.data.calendars.of_machine

    @property
    def calendar_of_resource(self) -> Indices:
        if self.data.calendars is None:
            return np.full(len(self.data.resources), PLANT)
        return self.data.calendars.of_resource

    @cached_property
    def _cut_out(self) -> Calendar | None:
        """The calendar whose time off the instance's times leave out, if dates are shown."""
        return self.data.clock.working if self.data.clock and self.clock else None
