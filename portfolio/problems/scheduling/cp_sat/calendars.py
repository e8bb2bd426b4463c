"""Time off, for CP-SAT: how a task's length depends on its start, and working time."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from portfolio.problems.scheduling.calendars import Calendar
from portfolio.problems.scheduling.cp_sat.variables import Limits, Variables
from portfolio.problems.scheduling.data import SchedulingData

#: For each time from a task's start to its end, the spans of starts that give it, ends included.
StartsByLength = dict[int, list[list[int]]]


def starts_by_length(
    data: SchedulingData, mode: int, earliest_start: int, latest_end: int
) -> StartsByLength:
    """Return the starts that the mode's calendar allows, by how long the task then lasts."""
    task = data.task_of[mode]
    duration = int(data.duration[mode])
    if data.is_fixed[task]:
        start = data.earliest_start[[task]]
        length = data.end_of(np.array([mode]), start) - start
        return {int(length[0]): [[int(start[0])] * 2]}
    if latest_end < earliest_start + duration:
        return {}
    if not duration:
        return {0: [[earliest_start, latest_end]]}
    each, of_mode = data.mode_calendars
    windows = each[of_mode[mode]].windows(earliest_start, latest_end)
    # In working time, the length changes only where the first or the last tick enters a window.
    opens = np.append(0, (windows[:, 1] - windows[:, 0]).cumsum())
    starts_that_fit = max(opens[-1] - duration + 1, 0)
    changes = np.unique(np.append(opens, opens - duration + 1).clip(0, starts_that_fit))
    time_off_before = windows[:, 0] - opens[:-1]
    first_tick = changes[:-1]
    off_before_start = time_off_before[np.searchsorted(opens, first_tick, side="right") - 1]
    off_before_end = time_off_before[np.searchsorted(opens, first_tick + duration) - 1]
    starts = defaultdict(list)
    columns = (off_before_start.tolist(), (off_before_end - off_before_start).tolist())
    for (first, stop), offset, pause in zip(pairwise(changes.tolist()), *columns, strict=True):
        if not pause or data.may_pause[task]:
            starts[duration + pause].append([first + offset, stop - 1 + offset])
    return dict(starts)


def add_task_with_time_off(
    variables: Variables, options: dict[int, StartsByLength], earliest_start: int, latest_end: int
) -> None:
    """The task runs in one of these modes, from a start that the mode allows."""
    from ortools.sat.python.cp_model import Domain

    model = variables.model
    every_span = [
        span for starts in options.values() for spans in starts.values() for span in spans
    ]
    start = model.new_int_var_from_domain(Domain.from_intervals(every_span), "")
    lengths = sorted({length for starts in options.values() for length in starts})
    size = model.new_int_var_from_domain(Domain.from_values(lengths), "")
    end = variables.new_int(earliest_start + lengths[0], latest_end)
    whole = model.new_interval_var(start, size, end, "")
    model.add(start >= earliest_start)
    variables.start.append(start)
    variables.end.append(end)
    cases = []
    for mode, starts in options.items():
        own_cases = [model.new_bool_var("") for _ in starts]
        cases += own_cases
        for is_so, (length, spans) in zip(own_cases, starts.items(), strict=True):
            allowed = Domain.from_intervals(spans)
            model.add_linear_expression_in_domain(start, allowed).only_enforce_if(is_so)
            model.add(size == length).only_enforce_if(is_so)
        if len(options) == 1:
            variables.interval[mode] = whole
            continue
        is_used = model.new_bool_var("")
        model.add_exactly_one([~is_used, *own_cases])
        own_size = model.new_int_var_from_domain(Domain.from_values(list(starts)), "")
        variables.is_used[mode] = is_used
        variables.interval[mode] = model.new_optional_interval_var(
            start, own_size, end, is_used, ""
        )
    model.add_exactly_one(cases)


@dataclass
class WorkingTime:
    """States that so much is worked between two moments, each the start or the end of a task."""

    variables: Variables
    limits: Limits
    _counts: dict[tuple[Calendar, int, bool, bool], Any] = field(default_factory=dict)

    def at_most(self, calendar: Calendar, task: int, is_end: bool) -> Any:
        """Return something that is at most the working time up to the moment, and can equal it."""
        return self._count(calendar, task, is_end, is_upper=True)

    def at_least(self, calendar: Calendar, task: int, is_end: bool) -> Any:
        """Return something that is at least the working time up to the moment, and can equal it."""
        return self._count(calendar, task, is_end, is_upper=False)

    def _count(self, calendar: Calendar, task: int, is_end: bool, is_upper: bool) -> Any:
        key = (calendar, task, is_end, is_upper)
        if key not in self._counts:
            time = (self.variables.end if is_end else self.variables.start)[task]
            earliest = int(self.limits.head[task])
            latest = max(earliest, int(self.limits.latest_end[task]))
            self._counts[key] = self._new_count(calendar, time, earliest, latest, is_upper)
        return self._counts[key]

    def _new_count(
        self, calendar: Calendar, time: Any, earliest: int, latest: int, is_upper: bool
    ) -> Any:
        """Working time rises with time, and is level over each break. A literal says which side."""
        model = self.variables.model
        least, most = calendar.worked([earliest, latest]).tolist()
        breaks = calendar.time_off(earliest, latest)
        if not len(breaks):
            return time - (earliest - least)
        worked = model.new_int_var(least, most, "")
        if is_upper:
            model.add(worked <= time - (earliest - least))
        else:
            model.add(worked >= time - (latest - most))
        levels = calendar.worked(breaks[:, 0]).tolist()
        for (begins, ends), level in zip(breaks.tolist(), levels, strict=True):
            turn = ends if is_upper else begins
            is_past = model.new_bool_var("")
            model.add(time >= turn).only_enforce_if(is_past)
            model.add(time < turn).only_enforce_if(~is_past)
            if is_upper:
                model.add(worked <= level).only_enforce_if(~is_past)
                model.add(worked <= level + time - turn).only_enforce_if(is_past)
            else:
                model.add(worked >= level + time - turn).only_enforce_if(~is_past)
                model.add(worked >= level).only_enforce_if(is_past)
        return worked
