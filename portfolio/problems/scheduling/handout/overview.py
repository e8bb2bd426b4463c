"""What a planner asks first: what is late, when it all ends, and what the cost means."""

import numpy as np

from portfolio.core.topics import Overview
from portfolio.io.listings import written
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.handout.timeline import DAY_SECONDS, Timeline
from portfolio.problems.scheduling.handout.usage import uncounted_peaks
from portfolio.problems.scheduling.handout.wording import (
    cost_meaning,
    jobs_word,
    length_of_time,
)
from portfolio.problems.scheduling.schedule import Schedule


def overview_of(schedule: Schedule) -> Overview:
    """Return the overview. It is empty for a bare makespan, of which the cost says all."""
    data = schedule.data
    facts = {}
    peaks = uncounted_peaks(schedule)
    if peaks:
        needed = " and ".join(f"{count} × {trade}" for trade, count in peaks.items())
        facts["not limited"] = (
            f"the plan needs {needed} at once; a table of resource,capacity says how many there are"
        )
    if data.objective.only == "makespan" and not (data.has_due_dates or data.clock or data.unit):
        return Overview(facts)
    if data.has_due_dates:
        facts[f"late {jobs_word(data)}"] = _lateness(schedule)
    timeline = Timeline(schedule)
    if data.jobs.has_deadline.any():
        facts["deadlines"] = _deadlines(timeline)
    if timeline.clock is None:
        facts["ends"] = f"after {length_of_time(data, int(schedule.end.max()))}"
    else:
        starts, ends = timeline.moments([timeline.begin, timeline.end.max()])
        facts["starts"] = written(starts)
        facts["ends"] = written(ends)
    return Overview(facts, cost_meaning(data))


def _name(data: SchedulingData, job: int) -> str:
    name = " ".join(str(data.job_names[job]).split())
    return f"task {name}" if data.is_project else name


def _deadlines(timeline: Timeline) -> str:
    data = timeline.data
    closest = int((data.jobs.deadline - timeline.schedule.job_end).argmin())
    (deadline,) = timeline.due_moments(data.jobs.deadline[[closest]])
    return f"all met; the closest is that of {_name(data, closest)}, {written(deadline)}"


def _lateness(schedule: Schedule) -> str:
    data = schedule.data
    tardiness = schedule.tardiness
    text = f"{np.count_nonzero(tardiness)} of {np.count_nonzero(data.jobs.has_due)}"
    if not tardiness.any():
        return text
    worst = int(tardiness.argmax())
    ticks = int(tardiness[worst])
    text += f"; the worst is {_name(data, worst)}, late by {length_of_time(data, ticks)}"
    if data.clock is not None and data.clock.seconds < DAY_SECONDS:
        days = ticks / data.ticks * data.clock.seconds / DAY_SECONDS
        text += f" ({days:.1f} days)" if days >= 1 else ""
    return text
