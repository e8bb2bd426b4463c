"""An instance in a few words for users, and in a few numbers for allocators."""

import math

import numpy as np

from portfolio.core.words import counted
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.data import SchedulingData

_SHOPS = {"jobshop": "job shop", "fjsp": "flexible job shop", "flowshop": "flow shop"}


#: The features that a description mentions, unless the instance's kind implies them.
_MENTIONED = {
    features.DUE_DATES: "due dates",
    features.DEADLINES: "deadlines",
    features.SETUPS: "setups",
    features.RESOURCES: "shared resources",
    features.CALENDARS: "time off",
}


def description(data: SchedulingData) -> str:
    """Return words such as ``job shop of 9 jobs on 4 machines with due dates and setups``."""
    used = data.features - {features.RESOURCES} if data.is_project else data.features
    mentioned = [words for feature, words in _MENTIONED.items() if feature in used]
    if not mentioned:
        return _kind_and_size(data)
    *others, last = mentioned
    listed = f"{', '.join(others)} and {last}" if others else last
    return f"{_kind_and_size(data)} with {listed}"


def _kind_and_size(data: SchedulingData) -> str:
    jobs = counted(data.num_jobs, "job")
    if data.is_shop:
        return f"{_SHOPS[data.kind]} of {jobs} on {counted(data.num_machines, 'machine')}"
    if data.is_project:
        activities = counted(data.num_tasks, "activity", "activities")
        resources = counted(len(data.resources) + len(data.stocks), "resource")
        return f"project of {activities} and {resources}"
    return f"sequence of {jobs}"


def descriptors(data: SchedulingData) -> list[float]:
    """Return numbers near 1. Recorded experience holds them, so a kind's list must not change."""
    if data.is_shop:
        return _of_shop(data)
    return _of_project(data) if data.is_project else _of_one_machine(data)


def _of_shop(data: SchedulingData) -> list[float]:
    """Return the size, shape, modes per task, spread of times, and kind."""
    times = data.duration
    return [
        math.log10(data.num_tasks) - 2.5,
        math.log10(data.num_jobs / max(data.num_machines, 1)),
        math.log10(data.num_modes / data.num_tasks),
        float(times.std() / times.mean()) if times.any() else 0.0,
        float(data.kind == "flowshop"),
    ]


def _of_project(data: SchedulingData) -> list[float]:
    """Return the size, links per task, share and load of resources used, and kind."""
    load = data.resources.demand / data.resources.capacity.clip(1)
    return [
        math.log10(data.num_tasks) - 2,
        math.log10(1 + len(data.links) / data.num_tasks),
        float((load > 0).sum() / max(load.size, 1)),
        float(load.clip(0, 1).sum() / max(load.size, 1)),
        float(data.kind == "rcpspmax"),
    ]


def _of_one_machine(data: SchedulingData) -> list[float]:
    """Return the size, how tight and how spread the due dates are, and the setups' share."""
    work = max(float(data.duration.sum()), 1.0)
    due = (data.jobs.due / work).clip(-1, 2)
    setups = 0.0 if data.setups is None else float(data.setups.times.mean()) * data.num_jobs
    return [
        math.log10(data.num_jobs) - 2,
        float(1 - due.mean()),
        float(np.ptp(due)),
        setups / (setups + work),
    ]
