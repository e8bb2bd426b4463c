"""Numbers the pieces of a ``SchedulingModel``, and refuses what is wrong with them as a whole."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.names import Name
from portfolio.problems.modelling.time_axis import TimeAxis
from portfolio.problems.scheduling import limits
from portfolio.problems.scheduling.building import Draft, Link, Started
from portfolio.problems.scheduling.building_calendars import Span
from portfolio.problems.scheduling.data import NO_MACHINE
from portfolio.problems.scheduling.modelling.parts import (
    Job,
    Machine,
    Mode,
    Parts,
    Period,
    Resource,
    Task,
)

#: Of all matrices of setups together, or of the table of demands.
_MAX_CELLS = 50_000_000


def draft_of(name: str, parts: Parts, axis: TimeAxis) -> Draft:
    """Return the draft: a project if there is no machine and each job is one task, else a shop."""
    jobs = list(parts.jobs.values())
    tasks = [task for job in jobs for task in parts.tasks[job].values()]
    modes = [mode for task in tasks for mode in parts.modes[task]]
    machine_number = _numbered(list(parts.machines.values()))
    held = [resource for resource in parts.resources.values() if resource.renewable]
    used_up = [resource for resource in parts.resources.values() if not resource.renewable]
    is_project = not machine_number and len(tasks) == len(jobs)
    _refuse_gaps(parts)
    _refuse_too_many(parts, modes, is_project)

    def spans(periods: list[Period]) -> list[Span]:
        resource_number = _numbered(held)
        return [
            Span(
                each.start,
                each.end,
                machine_number.get(each.owner),
                resource_number.get(each.owner),
            )
            for each in periods
        ]

    draft = Draft(
        name,
        [job.name for job in jobs],
        [mode.duration for mode in modes],
        first_task=np.cumsum([0, *(len(parts.tasks[job]) for job in jobs)]),
        task_names=[task.name for task in tasks],
        first_mode=np.cumsum([0, *(len(parts.modes[task]) for task in tasks)]),
        links=_links(parts, tasks),
        capacity=[resource.capacity for resource in held],
        demand=_demands(modes, held),
        resource_names=[resource.name for resource in held],
        stock=[resource.capacity for resource in used_up],
        consumption=_demands(modes, used_up),
        stock_names=[resource.name for resource in used_up],
        release=parts.now,
        started=_started(parts, modes),
        job_release=[job.release for job in jobs],
        due=[job.due for job in jobs],
        deadline=[job.deadline for job in jobs],
        weight=[job.weight for job in jobs],
        objective=parts.objective,
        shifts=spans(parts.shifts),
        downtime=spans(parts.downtime),
        may_pause=[task.pause for task in tasks],
        zero=axis.zero,
        unit_seconds=axis.seconds,
        unit=axis.unit,
    )
    if is_project:
        is_plain = all(link == Link(link.before, link.after) for link in draft.links)
        draft.kind = "rcpsp" if is_plain else "rcpspmax"
    else:
        draft.machine = np.array([machine_number.get(mode.machine, NO_MACHINE) for mode in modes])
        draft.machine_names = [machine.name for machine in parts.machines.values()]
    if parts.setups:
        _add_setups(draft, parts)
    return draft


def _numbered(pieces: Sequence[object]) -> dict[object, int]:
    return {piece: number for number, piece in enumerate(pieces)}


def _refuse_gaps(parts: Parts) -> None:
    if not parts.jobs:
        raise InputError("the model has no job; use add_job")
    for job, tasks in parts.tasks.items():
        if not tasks:
            raise InputError(f"job {job.name!r} has no task; use add_task")
    for task, modes in parts.modes.items():
        if not modes:
            raise InputError(f"{task} has no duration; use add_mode")
    if parts.setups and not parts.machines:
        raise InputError("setups need a machine; use add_machine")


def _refuse_too_many(parts: Parts, modes: list[Mode], is_project: bool) -> None:
    counts = {
        "modes": (len(modes), limits.MAX_OPERATIONS),
        "machines": (len(parts.machines), limits.MAX_MACHINES),
        "resources": (len(parts.resources), limits.MAX_RESOURCES),
        "activities": (len(parts.jobs) if is_project else 0, limits.MAX_ACTIVITIES),
        "modes times resources": (len(modes) * len(parts.resources), _MAX_CELLS),
    }
    for what, (count, most) in counts.items():
        if count > most:
            raise InputError(f"the model has {count:,} {what}; the limit is {most:,}")


def _demands(modes: list[Mode], resources: list[Resource]) -> NDArray[np.float64]:
    column = _numbered(resources)
    demand = np.zeros((len(modes), len(resources)))
    for row, mode in enumerate(modes):
        for resource, amount in mode.demands.items():
            if resource in column:
                demand[row, column[resource]] = amount
    return demand


def _links(parts: Parts, tasks: list[Task]) -> list[Link]:
    task_number = _numbered(tasks)

    def number(given: Task | Job, is_end: bool) -> int:
        if isinstance(given, Job):
            given = list(parts.tasks[given].values())[-1 if is_end else 0]
        return task_number[given]

    links = []
    for link in parts.links:
        from_end, to_end = (letter == "F" for letter in link.kind)
        before = number(link.before, from_end)
        after = number(link.after, to_end)
        if before == after:
            raise InputError(f"a link ties {tasks[before]} to itself")
        links.append(Link(before, after, link.lag, from_end, to_end))
    return links


def _started(parts: Parts, modes: list[Mode]) -> list[Started]:
    mode_number = _numbered(modes)
    for task, (_, start) in parts.started.items():
        if start >= parts.now:
            raise InputError(f"{task} has started, so set_now must be given a later time")
    return [Started(mode_number[mode], start) for mode, start in parts.started.values()]


def _add_setups(draft: Draft, parts: Parts) -> None:
    """Add a matrix for all machines, and one for each machine that has setups of its own."""
    jobs = list(parts.jobs.values())
    by_family = any(job.family is not None for job in jobs)
    # The jobs without a family share one, which no setup can name.
    groups = [job.family if by_family else job.name for job in jobs]
    names: list[Name] = list(dict.fromkeys("" if name is None else str(name) for name in groups))
    group_number = _numbered(names)

    def number(given: Name | Job | None) -> int:
        if given is None:
            return len(names)
        if isinstance(given, Job) and by_family:
            raise InputError(
                f"jobs have families, so add_setup takes those, not job {given.name!r}"
            )
        name = given.name if isinstance(given, Job) else given
        if str(name) not in group_number:
            what = "the family of no job" if by_family else "no job, and no job has a family"
            raise InputError(f"add_setup was given {name!r}, which is {what}")
        return group_number[str(name)]

    owners: list[Machine | None] = list(dict.fromkeys([None, *(key[2] for key in parts.setups)]))
    if len(owners) * len(names) ** 2 > _MAX_CELLS:
        raise InputError(
            f"setups between {len(names):,} jobs or families, on each machine that has its own, "
            f"pass the limit of {_MAX_CELLS:,} pairs; group the jobs into fewer families"
        )
    matrix_number = _numbered(owners)
    times = np.full((len(owners), len(names) + 1, len(names)), np.nan)
    times[0] = 0
    for (before, after, machine), duration in parts.setups.items():
        times[matrix_number[machine], number(before), number(after)] = duration
    draft.setups = np.where(np.isnan(times), times[0], times)
    draft.setup_matrix = np.array([matrix_number.get(each, 0) for each in parts.machines.values()])
    draft.family = np.array([group_number["" if name is None else str(name)] for name in groups])
    draft.family_names = names if by_family else None
