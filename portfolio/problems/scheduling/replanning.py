"""Plans anew from a given time on: what has started stays, and the old plan is the first."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from fractions import Fraction

import numpy as np

from portfolio.core.arm import ArmOutput
from portfolio.core.errors import InputError, InvalidSolution
from portfolio.io.tables import units
from portfolio.io.tables.dates import Dates, is_date, time_of_day
from portfolio.io.text import Text
from portfolio.problems.scheduling import checker
from portfolio.problems.scheduling.calendars import Calendar
from portfolio.problems.scheduling.data import Fixed, Former, SchedulingData
from portfolio.problems.scheduling.past import NO_END, with_past, with_setups_from_now
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.schedule_file import (
    Matcher,
    in_order_of_time,
    label,
    rows_by_time,
    ticks_of,
)
from portfolio.problems.scheduling.schedule_reading import Listed
from portfolio.problems.scheduling.ticks import MAX_TOTAL, NEVER, Indices

_MOST_PARTS_OF_A_TICK = 200_000


def replanned(
    data: SchedulingData, now: str, kept: Text | None, date_order: str | None
) -> tuple[SchedulingData, list[str]]:
    """Return the instance as it stands at a time, and notes on what became of the old plan."""
    moment = _moment(data, now, date_order)
    near = moment if isinstance(moment, datetime) else None
    rows = rows_by_time(data, kept, date_order, near) if kept else []
    roughly_now = ticks_of(data, moment)
    started = [row for row in rows if ticks_of(data, row.start) < roughly_now]
    starts = [row.start for row in started]
    ends = [row.end for row in started if row.end is not None]
    data = _fine_enough(data, [moment, *starts, *ends])
    release = round(ticks_of(data, moment))
    if not 0 <= release < MAX_TOTAL:
        raise InputError(f"--now must not be negative, or pass 15 digits, unlike {now}")
    data = replace(data, release=max(release, data.release))
    if kept is None:
        return with_setups_from_now(data), []
    former, end = _former(data, rows)
    if not len(former.task):
        raise kept.error("has no task of this problem, so there is nothing to keep")
    has_begun = former.start < release
    begun = Fixed(former.task[has_begun], former.mode[has_begun], former.start[has_begun])
    _refuse_gaps(data, begun, kept)
    data, oddities = with_past(replace(data, former=former), begun, end[has_begun])
    note = (
        f"of {len(rows)} tasks in {kept.path.name}, {data.is_fixed.sum()} had started by "
        f"{data.moment(release)} and stay; gone: {len(rows) - len(former.task)}, "
        f"new: {data.num_tasks - len(former.task)}"
    )
    return with_setups_from_now(data), [note, *oddities]


def _moment(data: SchedulingData, now: str, date_order: str | None) -> float | datetime:
    """Return the date that ``--now`` gives, or the time in the user's unit."""
    unit = units.time_unit(data.unit)
    seconds = time_of_day(now)
    try:
        if is_date(now) and not now.isdecimal():
            if data.clock is None:
                raise ValueError("this problem has no dates, so give a number")
            zero = datetime.fromisoformat(data.clock.zero)
            return _date(now, date_order, zero)
        if data.clock is not None:
            raise ValueError(f"expected a date such as '2027-01-31 14:30', found {now!r}")
        amount, own = (seconds, "s") if seconds is not None else units.parse_duration(now)
        if own and unit is None:
            raise ValueError("the durations have no unit, so give a plain number")
        if not math.isfinite(amount):
            raise ValueError(f"{now!r} is no time")
        return amount * units.factor(own, unit)
    except (ValueError, OverflowError) as error:
        reason = str(error)
        if reason.startswith("could not convert"):
            reason = f"expected a number or a date such as '2027-01-31 14:30', found {now!r}"
        raise InputError(f"--now: {reason}") from None


def _date(now: str, date_order: str | None, zero: datetime) -> datetime:
    return max(Dates([now], date_order).moment(now).at(), zero)


def _former(data: SchedulingData, rows: Sequence[Listed]) -> tuple[Former, Indices]:
    """Return the tasks of the old plan that are still there, and the ends that their rows state."""
    matcher = Matcher(data)
    found: dict[int, tuple[int, int, int]] = {}
    for row in rows:
        try:
            task = matcher.task(row)
        except InvalidSolution:
            continue
        if task in found:
            raise row.error(f"{label(data, task)} is listed twice")
        ticks = ticks_of(data, row.start)
        if not 0 <= ticks < MAX_TOTAL:
            raise row.error(f"{label(data, task)} cannot start at {row.start}")
        start = math.ceil(ticks) if ticks > data.release else round(ticks)
        try:
            mode = matcher.mode(task, row, start)
        except InvalidSolution as error:
            if start < data.release:
                raise row.error(f"{error}, but it has started") from None
            mode = int(data.first_mode[task])
        end = NO_END if row.end is None else ticks_of(data, row.end)
        if not abs(end) < MAX_TOTAL:
            raise row.error(f"{label(data, task)} cannot end at {row.end}")
        found[task] = mode, start, round(end)
    modes, starts, ends = np.array(list(found.values()), np.int64).reshape(-1, 3).T
    return Former(np.array(list(found), np.int64), modes.copy(), starts.copy()), ends


def _refuse_gaps(data: SchedulingData, begun: Fixed, kept: Text) -> None:
    """Refuse a step that has started, if the one before it has not, or has started later."""
    start = np.full(data.num_tasks, NEVER)
    start[begun.task] = begun.start
    is_early = (start[1:] < start[:-1]) & (np.diff(data.job_of) == 0)
    if is_early.any():
        task = int(is_early.argmax())
        remedy = "add a row with its start, or remove that operation from the problem"
        raise kept.error(
            f"{data.label(task + 1)} has started at {data.moment(start[task + 1])}, when "
            f"{data.label(task)} has not; {remedy if start[task] == NEVER else 'mend their rows'}"
        )


def _fine_enough(data: SchedulingData, times: Sequence[float | datetime]) -> SchedulingData:
    """Return the instance in ticks of which these times are whole numbers."""
    factor = 1
    for time in set(times):
        share = Fraction(ticks_of(data, time) % 1).limit_denominator(_MOST_PARTS_OF_A_TICK)
        factor = math.lcm(factor, share.denominator)
    if factor == 1:
        return data
    dates = (data.jobs.release, data.jobs.due, data.jobs.deadline)
    latest = max(int(np.abs(each[each != NEVER]).max(initial=0)) for each in dates)
    if factor > _MOST_PARTS_OF_A_TICK or (int(data.duration.sum()) + latest) * factor > MAX_TOTAL:
        raise InputError("--now or a time in the plan to keep has too many decimals")
    return _in_finer_ticks(data, factor)


def _in_finer_ticks(data: SchedulingData, factor: int) -> SchedulingData:
    def dates(times: Indices) -> Indices:
        return np.where(times == NEVER, NEVER, np.where(times == NEVER, 0, times) * factor)

    def calendar(old: Calendar) -> Calendar:
        return Calendar(old.period * factor, old.shifts * factor, old.downtime * factor)

    jobs = data.jobs
    setups = data.setups
    calendars = data.calendars
    clock = data.clock
    if clock is not None and clock.working is not None:
        clock = replace(clock, working=calendar(clock.working))
    return replace(
        data,
        ticks=data.ticks * factor,
        duration=data.duration * factor,
        release=data.release * factor,
        links=replace(data.links, lag=data.links.lag * factor),
        jobs=replace(
            jobs, release=dates(jobs.release), due=dates(jobs.due), deadline=dates(jobs.deadline)
        ),
        setups=setups and replace(setups, times=setups.times * factor),
        calendars=calendars and replace(calendars, each=list(map(calendar, calendars.each))),
        clock=clock,
    )


def old_plan(data: SchedulingData) -> ArmOutput:
    """Return the old plan if it still holds, and else its order with the new tasks at the end."""
    former = data.former
    assert former is not None
    mode = data.first_mode[:-1].copy()
    mode[former.task] = former.mode
    start = np.zeros(data.num_tasks, np.int64)
    start[former.task] = former.start
    listed_as = np.zeros(data.num_tasks, np.int64)
    listed_as[former.task] = np.arange(len(former.task))
    if len(former.task) == data.num_tasks:
        schedule = in_order_of_time(Schedule(data, mode, start), listed_as)
        try:
            checker.check(schedule)
        except InvalidSolution:
            pass
        else:
            return ArmOutput(schedule.to_solution())
    return _repaired(data, former, mode)


def _repaired(data: SchedulingData, former: Former, mode: Indices) -> ArmOutput:
    # Imported late, since its kernels take long to load.
    from portfolio.problems.scheduling.general.model import build_model

    if not np.logical_or.reduceat(data.is_usable, data.first_mode[:-1]).all():
        return ArmOutput()
    model = build_model(data)
    urgency = np.minimum(data.jobs.due, data.jobs.deadline).argsort(kind="stable").argsort()
    priorities = len(former.task) + urgency[data.job_of]
    priorities[former.task] = np.arange(len(former.task))
    first_usable = np.searchsorted(model.usable, data.first_mode[:-1])
    own = np.where(data.is_usable[mode], np.searchsorted(model.usable, mode), first_usable)
    return model.output(model.sequencing(priorities, own))
