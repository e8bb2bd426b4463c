"""What a schedule looks like, as plain data that ``drawing`` draws."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.problems.scheduling.calendars import PLANT, Calendar
from portfolio.problems.scheduling.data import NO_MACHINE
from portfolio.problems.scheduling.handout import listings
from portfolio.problems.scheduling.handout.timeline import DAY_SECONDS, Timeline
from portfolio.problems.scheduling.handout.wording import grouping_column, naming_column, unit_of
from portfolio.problems.scheduling.ticks import NEVER, Indices
from portfolio.problems.time_charts import EPOCH, Spans, TimeAxis

Values = NDArray[np.float64]
#: More breaks than this in one lane are too fine to see, and are not drawn.
_MOST_BREAKS = 400
#: In a chart of the whole, a break is drawn if it takes this share of the axis, or of the week.
#: Finer ones, such as the nights of a month, would cut every bar to splinters.
_FINEST_BREAK = 0.035
_WEEKEND = 1 / 7


class Profile(NamedTuple):
    """The use of one resource over time."""

    name: str
    times: Values
    used: Values  #: from each time on
    capacity: float
    time_off: Spans


@dataclass(frozen=True)
class Gantt:
    """Bars in lanes, a bar per task."""

    axis: TimeAxis
    lanes: Sequence[str]
    lane_title: str
    by_machine: bool  #: otherwise each task has a lane of its own
    lane: Indices  #: per task, as are the next four
    job: Indices
    labels: Sequence[str]  #: on a machine's bar, or beside the bar of a lane's only task
    is_late: NDArray[np.bool_]
    bars: Spans  #: from start to end
    work: Spans  #: of tasks: the bars less their pauses
    setups: Spans  #: of tasks
    time_off: Spans  #: of lanes
    downtime: Spans  #: of lanes
    due: Spans  #: of lanes, without length
    deadlines: Spans  #: likewise
    now: float | None  #: the moment of replanning


def gantt_of(timeline: Timeline, is_close_up: bool = False) -> Gantt:
    """Return a lane per machine for a shop, and else a lane per job, the earliest at the top."""
    schedule = timeline.schedule
    data = timeline.data
    calendars = [_as_drawn(timeline, each, is_close_up) for each in timeline.calendars]
    if data.is_shop:
        lanes = [str(name) for name in data.machine_names]
        lane = schedule.machine
        if (lane == NO_MACHINE).any():
            lane = np.where(lane == NO_MACHINE, len(lanes), lane)
            lanes.append("no machine")
        calendar_of_lane = np.append(timeline.calendar_of_machine, PLANT)[: len(lanes)]
        labels = [str(data.job_names[job]) for job in data.job_of.tolist()]
        due = deadlines = _joined([])
    else:
        order = listings.in_time_order(schedule)
        names = _task_names(timeline)
        lanes = [names[task] for task in order.tolist()]
        lane = order.argsort()
        calendar_of_lane = timeline.calendar_of_task[order]
        labels = _remarks(timeline)
        due = _marks(timeline, data.jobs.due[data.job_of], lane)
        deadlines = _marks(timeline, data.jobs.deadline[data.job_of], lane)
    with_setup = np.flatnonzero(schedule.setup)
    setup_calendar = timeline.calendar_of_machine[schedule.machine[with_setup]]
    setups = np.column_stack((with_setup, *(times[with_setup] for times in timeline.setup_span)))
    tasks = np.column_stack((np.arange(data.num_tasks), timeline.start, timeline.end))
    time_off, downtime = _breaks(timeline, calendars, calendar_of_lane)
    return Gantt(
        axis=time_axis(timeline),
        lanes=lanes,
        lane_title="machine" if data.is_shop else "activity" if data.is_project else "job",
        by_machine=data.is_shop,
        lane=lane,
        job=data.job_of,
        labels=labels,
        is_late=(schedule.tardiness > 0)[data.job_of],
        bars=_placed(timeline, *tasks.T),
        work=_pieces(timeline, tasks, calendars, timeline.calendar_of_task),
        setups=_pieces(timeline, setups, calendars, setup_calendar),
        time_off=time_off,
        downtime=downtime,
        due=due,
        deadlines=deadlines,
        now=None if data.fixed is None else float(_at(timeline, timeline.elapsed(data.release))),
    )


def time_axis(timeline: Timeline) -> TimeAxis:
    """Return the axis, which starts at 0 unless it has dates."""
    has_dates = timeline.clock is not None
    start, end = _at(timeline, _extent(timeline)).tolist()
    unit = unit_of(timeline.data)
    title = "" if has_dates else f"time, in {unit}" if unit else "time"
    return TimeAxis(start, end, has_dates, title)


def profiles_of(timeline: Timeline) -> list[Profile]:
    resources = timeline.data.resources
    if not resources:
        return []
    times, used = timeline.schedule.resource_use()
    places = _at(timeline, timeline.elapsed(times, is_end=True))
    calendars = [_as_drawn(timeline, each, is_close_up=False) for each in timeline.calendars]
    time_off, _ = _breaks(timeline, calendars, timeline.calendar_of_resource)
    return [
        Profile(
            str(resources.names[resource]),
            places,
            used[:, resource] / parts,
            int(resources.capacity[resource]) / parts,
            time_off.only(time_off.owner == resource),
        )
        for resource, parts in enumerate(resources.parts)
    ]


def _extent(timeline: Timeline) -> tuple[int, int]:
    first = 0 if timeline.clock is None else timeline.begin
    last = int(timeline.end.max())
    return first, last if last > first else first + timeline.data.ticks


def _at(timeline: Timeline, elapsed: ArrayLike) -> Values:
    """Return the places of elapsed ticks on the time axis."""
    units = np.asarray(elapsed) / timeline.data.ticks
    clock = timeline.clock
    if clock is None:
        return units
    zero = (datetime.fromisoformat(clock.zero) - EPOCH) / timedelta(days=1)
    return zero + units * clock.seconds / DAY_SECONDS


def _placed(timeline: Timeline, owner: Indices, start: Indices, end: Indices) -> Spans:
    return Spans(owner, _at(timeline, start), _at(timeline, end))


def _joined(parts: Iterable[Spans]) -> Spans:
    nothing = Spans(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))
    return Spans(*(np.concatenate(each) for each in zip(nothing, *parts, strict=True)))


def _marks(timeline: Timeline, times: Indices, lane: Indices) -> Spans:
    elapsed = timeline.elapsed(times[times != NEVER], is_end=True)
    return _placed(timeline, lane[times != NEVER], elapsed, elapsed)


def _as_drawn(timeline: Timeline, calendar: Calendar, is_close_up: bool) -> Calendar:
    """Return a calendar without the breaks between shifts that are too fine to draw."""
    first, last = _extent(timeline)
    shifts = calendar.shifts
    if (last - first) / calendar.period * len(shifts) > _MOST_BREAKS:
        return Calendar.of(1, [(0, 1)], calendar.downtime)
    if is_close_up or not len(shifts):
        return calendar
    next_start = np.append(shifts[1:, 0], shifts[0, 0] + calendar.period)
    finest = min(_FINEST_BREAK * (last - first), _WEEKEND * calendar.period)
    end = np.where(next_start - shifts[:, 1] < finest, next_start, shifts[:, 1])
    return Calendar.of(calendar.period, np.column_stack((shifts[:, 0], end)), calendar.downtime)


def _pieces(
    timeline: Timeline, spans: Indices, calendars: Sequence[Calendar], calendar: Indices
) -> Spans:
    """Return the working time within spans: rows of a task, a start and an end.

    ``calendar`` gives each span's place in ``calendars``.
    """
    tasks, start, end = spans.T
    parts = []
    for index in np.unique(calendar):
        own = np.flatnonzero((calendar == index) & (end > start))
        windows = calendars[index].windows(*_extent(timeline))
        first = np.searchsorted(windows[:, 1], start[own], side="right")
        counts = np.searchsorted(windows[:, 0], end[own]) - first
        span = own.repeat(counts)
        window = np.arange(len(span)) + (first - (counts.cumsum() - counts)).repeat(counts)
        piece_start = np.maximum(start[span], windows[window, 0])
        piece_end = np.minimum(end[span], windows[window, 1])
        parts.append(_placed(timeline, tasks[span], piece_start, piece_end))
    pieces = _joined(parts)
    # Beside a very long schedule, a short piece can be too short for floats.
    return pieces.only(pieces.end > pieces.start)


def _breaks(
    timeline: Timeline, calendars: Sequence[Calendar], calendar_of_lane: Indices
) -> tuple[Spans, Spans]:
    """Return the lanes' time off, and the part of it that is downtime."""
    first, last = _extent(timeline)
    time_off = []
    downtime = []
    for index in np.unique(calendar_of_lane):
        calendar = calendars[index]
        lanes = np.flatnonzero(calendar_of_lane == index)
        time_off.append(_in_each_lane(timeline, calendar.time_off(first, last), lanes))
        downtime.append(_in_each_lane(timeline, calendar.downtime, lanes))
    return _joined(time_off), _joined(downtime)


def _in_each_lane(timeline: Timeline, spans: Indices, lanes: Indices) -> Spans:
    """Return the spans for each lane: the first in all lanes, then the second, and so on."""
    start, end = spans.repeat(len(lanes), axis=0).T
    return _placed(timeline, np.tile(lanes, len(spans)), start, end)


def _task_names(timeline: Timeline) -> list[str]:
    """Return the name of each task's job, with the user's words for it if there are any."""
    data = timeline.data
    columns = [
        data.extras[title] for title in (grouping_column(data), naming_column(data)) if title
    ]
    names = []
    for job, mode in zip(data.job_of.tolist(), timeline.schedule.mode.tolist(), strict=True):
        words = ": ".join(cells[mode] for cells in columns if cells[mode])
        names.append(f"{data.job_names[job]}  {words}".strip())
    return names


def _remarks(timeline: Timeline) -> list[str]:
    """Return what stands beside each task's bar: its mode or, in a dated plan, its crews."""
    modes = listings.mode_numbers(timeline.schedule)
    if modes is not None:
        has_choice = np.diff(timeline.data.first_mode) > 1
        return [f"mode {mode}" if has_choice[task] else "" for task, mode in enumerate(modes)]
    if timeline.clock is not None:
        return listings.needs(timeline.schedule)
    return [""] * timeline.data.num_tasks
