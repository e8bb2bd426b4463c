"""Writes an instance that no single file states as one, for a user's command to read."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from portfolio.core.problem import InstanceFile
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats.writing_json import instance_document
from portfolio.problems.scheduling.ticks import in_units

Rows = Iterator[Sequence[Any]]

_SHOP = {features.MACHINES, features.SEVERAL_MACHINES, features.ROUTES, features.ALTERNATIVES}
_PROJECT = {features.RESOURCES, features.LINKS, features.TIME_LAGS}
#: The features that the file of each kind can state.
_WRITABLE = {
    "jobshop": _SHOP,
    "fjsp": _SHOP,
    "flowshop": {*_SHOP, features.ONE_JOB_ORDER},
    "rcpsp": _PROJECT,
    "rcpspmax": _PROJECT,
    "tardiness": {
        features.MACHINES,
        features.DUE_DATES,
        features.SETUPS,
        features.TARDINESS_OBJECTIVE,
    },
}


def instance_file(data: SchedulingData) -> InstanceFile:
    """Return a table, Cicirello's layout for setups, or JSON for what neither can state."""
    beyond = data.features - _WRITABLE[data.kind] - {features.MAKESPAN_OBJECTIVE}
    has_other_objective = data.kind == "tardiness" and data.objective.only != "tardiness"
    loses_names = data.setups is not None and list(data.job_names) != list(range(data.num_jobs))
    if beyond or has_other_objective or loses_names:
        return InstanceFile(Path(f"{data.name}.json"), json.dumps(instance_document(data)))
    if data.setups is not None:
        return InstanceFile(Path(f"{data.name}.txt"), _csv(_with_setups(data), "\t"))
    if data.is_shop:
        rows = _operations(data)
    elif data.is_project:
        rows = _tasks(data)
    else:
        rows = _jobs(data)
    return InstanceFile(Path(f"{data.name}.csv"), _csv(rows, ","))


def _operations(data: SchedulingData) -> Rows:
    yield "job", "operation", "machine", "duration"
    for task, job in enumerate(data.job_of.tolist()):
        for mode in data.modes_of(task):
            machine = data.machine_names[data.machine[mode]]
            duration = data.in_units(data.duration[mode])
            yield data.job_names[job], data.step_names[task], machine, duration


def _tasks(data: SchedulingData) -> Rows:
    resources = data.resources
    predecessors: list[list[str]] = [[] for _ in data.job_names]
    for link, after in enumerate(data.links.after.tolist()):
        predecessors[after].append(_predecessor(data, link))

    def amounts(row: Iterable[int]) -> list[Any]:
        return [resources.in_units(amount, resource) for resource, amount in enumerate(row)]

    yield "task", "duration", "predecessors", *resources.names
    for task, name in enumerate(data.job_names):
        duration = data.in_units(data.duration[task])
        yield name, duration, ";".join(predecessors[task]), *amounts(resources.demand[task])
    if resources:
        yield "capacity", "", "", *amounts(resources.capacity)


def _predecessor(data: SchedulingData, link: int) -> str:
    """Return ``A`` for a plain link, and else such as ``A SS+2``."""
    links = data.links
    name = str(data.job_names[links.before[link]])
    kind = ("F" if links.from_end[link] else "S") + ("F" if links.to_end[link] else "S")
    if kind == "FS" and not links.lag[link]:
        return name
    return f"{name} {kind}{data.in_units(links.lag[link]):+}"


def _jobs(data: SchedulingData) -> Rows:
    dates = data.jobs
    yield "name", "duration", "due", "weight"
    for job, name in enumerate(data.job_names):
        weight = in_units(dates.weight[job], dates.parts)
        yield name, data.in_units(data.duration[job]), data.in_units(dates.due[job]), weight


def _with_setups(data: SchedulingData) -> Rows:
    assert data.setups is not None
    _, *jobs = _jobs(data)
    _, durations, dues, weights = zip(*jobs, strict=True)
    yield [f"Problem Size: {data.num_jobs}"]
    yield ["Begin Problem Specification"]
    for title, column in ("Process Times:", durations), ("Weights:", weights), ("Duedates:", dues):
        yield [title]
        yield from ([value] for value in column)
    yield ["Setup Times:"]
    for before in range(-1, data.num_jobs):
        for job, setup in enumerate(data.setups.by_task[before].tolist()):
            if job != before:
                yield before, job, data.in_units(setup)
    yield ["End Problem Specification"]


def _csv(rows: Rows, separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()
