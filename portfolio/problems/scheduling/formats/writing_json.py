"""Writes any instance as one JSON document, in the user's names and units."""

from typing import Any

import numpy as np

from portfolio.core.arm import Cost
from portfolio.problems.scheduling.calendars import PLANT, Calendar
from portfolio.problems.scheduling.data import NO_MACHINE, Resources, SchedulingData
from portfolio.problems.scheduling.ticks import NEVER, Indices, in_units


def instance_document(data: SchedulingData) -> dict[str, Any]:
    """Return all of an instance. Lists refer to one another by place, from 0."""
    calendars = data.calendars
    return {
        "name": data.name,
        "objective": {
            name: in_units(weight, data.objective.parts)
            for name, weight in data.objective.weights.items()
        },
        "unit": data.unit,
        "now": data.in_units(data.release),
        "one_job_order": data.one_job_order,
        "jobs": [_job(data, job) for job in range(data.num_jobs)],
        "tasks": _tasks(data),
        "machines": [_machine(data, machine) for machine in range(data.num_machines)],
        "resources": _resources(data.resources, calendars.of_resource if calendars else None),
        "stocks": _resources(data.stocks, None),
        "links": _links(data),
        "setups": [] if data.setups is None else _times(data, data.setups.times),
        "calendars": [_calendar(data, each) for each in calendars.each] if calendars else [],
        "lag_calendar": None if data.lag_calendar is None else PLANT,
    }


def _job(data: SchedulingData, job: int) -> dict[str, Any]:
    def date(times: Indices) -> Cost | None:
        return None if times[job] == NEVER else data.in_units(times[job])

    jobs = data.jobs
    return {
        "name": data.job_names[job],
        "release": date(jobs.release),
        "due": date(jobs.due),
        "deadline": date(jobs.deadline),
        "weight": in_units(jobs.weight[job], jobs.parts),
    }


def _tasks(data: SchedulingData) -> list[dict[str, Any]]:
    tasks: list[dict[str, Any]] = [
        {
            "job": job,
            "operation": data.step_names[task],
            "family": None if data.setups is None else int(data.setups.family[task]),
            "pause": bool(data.may_pause[task]),
            "modes": [_mode(data, mode) for mode in data.modes_of(task)],
            "started": None,
        }
        for task, job in enumerate(data.job_of.tolist())
    ]
    if data.fixed is not None:
        for task, mode, start in zip(
            data.fixed.task, data.fixed.mode, data.fixed.start, strict=True
        ):
            place = int(mode - data.first_mode[task])
            tasks[task]["started"] = {"mode": place, "start": data.in_units(start)}
    return tasks


def _mode(data: SchedulingData, mode: int) -> dict[str, Any]:
    def amounts(resources: Resources) -> list[Cost]:
        demands = enumerate(resources.demand[mode])
        return [resources.in_units(amount, resource) for resource, amount in demands]

    machine = int(data.machine[mode])
    return {
        "machine": None if machine == NO_MACHINE else machine,
        "duration": data.in_units(data.duration[mode]),
        "earliest_setup": data.in_units(data.earliest_setup[mode]),
        "resources": amounts(data.resources),
        "stocks": amounts(data.stocks),
    }


def _machine(data: SchedulingData, machine: int) -> dict[str, Any]:
    return {
        "name": data.machine_names[machine],
        "setups": None if data.setups is None else int(data.setups.matrix[machine]),
        "calendar": None if data.calendars is None else int(data.calendars.of_machine[machine]),
    }


def _resources(resources: Resources, calendar: Indices | None) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "capacity": resources.in_units(resources.capacity[place], place),
            "calendar": None if calendar is None else int(calendar[place]),
        }
        for place, name in enumerate(resources.names)
    ]


def _links(data: SchedulingData) -> list[dict[str, Any]]:
    links = data.links
    return [
        {
            "before": int(links.before[link]),
            "after": int(links.after[link]),
            "type": ("F" if links.from_end[link] else "S") + ("F" if links.to_end[link] else "S"),
            "lag": data.in_units(links.lag[link]),
        }
        for link in range(len(links))
    ]


def _calendar(data: SchedulingData, calendar: Calendar) -> dict[str, Any]:
    return {
        "period": data.in_units(calendar.period) if calendar.has_shifts else None,
        "shifts": _times(data, calendar.shifts) if calendar.has_shifts else None,
        "downtime": _times(data, calendar.downtime),
    }


def _times(data: SchedulingData, ticks: Indices) -> list[Any]:
    times: list[Any] = (ticks if data.ticks == 1 else np.divide(ticks, data.ticks)).tolist()
    return times
