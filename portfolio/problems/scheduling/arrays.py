"""Scheduling problems from lists, numpy arrays, and pandas frames and series.

A frame's labels are the names. Whatever has no name is numbered from 0.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.core.errors import InputError
from portfolio.core.problem import Problem
from portfolio.io.arrays import (
    aligned,
    as_float,
    as_floats,
    as_name,
    as_numbers,
    column_labels,
    distinct_names,
    refuse_outside,
    row_labels,
)
from portfolio.io.names import Name
from portfolio.io.numerals import MAX_NUMBER
from portfolio.problems.scheduling import limits
from portfolio.problems.scheduling.building import Draft, Link, build
from portfolio.problems.scheduling.problem import SchedulingProblem


def job_shop(jobs: Sequence[Sequence[Any]] | Mapping[Name, Sequence[Any]]) -> Problem:
    """Return a job shop, in which the last job should end as early as possible.

    Args:
        jobs: For each job, its operations in their order; as a dictionary or a series, by the
            job's name. An operation is ``(machine, duration)``. One that several machines can do
            is a list of such pairs, or a dictionary of durations by machine.
    """
    job_names, routes = _named_items("jobs", jobs)
    machines: dict[str, tuple[int, Name]] = {}  # by their text, which is how a file tells them
    first_task = [0]
    first_mode = [0]
    steps: list[Name] = []
    machine = []
    duration = []
    for job, route in zip(job_names, routes, strict=True):
        for step, operation in enumerate(_listed(f"jobs[{job!r}]", route, "operations")):
            for name, time in _modes(f"jobs[{job!r}][{step}]", operation):
                number, _ = machines.setdefault(str(name).strip(), (len(machines), name))
                machine.append(number)
                duration.append(time)
            steps.append(step)
            first_mode.append(len(machine))
        first_task.append(len(steps))
        _refuse_above("jobs", len(machine), limits.MAX_OPERATIONS, "operations")
    _refuse_above("jobs", len(machines), limits.MAX_MACHINES, "machines")
    draft = Draft(
        "operations",
        job_names,
        duration,
        first_task=np.array(first_task),
        task_names=steps,
        first_mode=np.array(first_mode),
        machine=np.array(machine),
        machine_names=[name for _, name in machines.values()],
    )
    return _problem(draft, "jobs")


def flow_shop(times: ArrayLike) -> Problem:
    """Return a flow shop: all jobs pass the machines in turn, and keep one order on all of them.

    Args:
        times: The durations, with a row per job and a column per machine.
    """
    duration = as_numbers("times", times, (None, None), lowest=0)
    num_jobs, num_machines = duration.shape
    _refuse_above("times", duration.size, limits.MAX_OPERATIONS, "operations")
    _refuse_above("times", num_machines, limits.MAX_MACHINES, "machines")
    machine = np.tile(np.arange(num_machines), num_jobs)
    draft = Draft(
        "flowshop",
        row_labels("times", times) or range(num_jobs),
        duration,
        first_task=num_machines * np.arange(num_jobs + 1),
        task_names=machine.tolist(),
        machine=machine,
        machine_names=column_labels("times", times) or range(num_machines),
        one_job_order=True,
    )
    return _problem(draft, "times")


def project(
    durations: ArrayLike,
    predecessors: Sequence[Iterable[Name]] | Mapping[Name, Iterable[Name]],
    demands: ArrayLike,
    capacities: ArrayLike,
) -> Problem:
    """Return a project, whose last activity should end as early as possible.

    Args:
        durations: One for each activity.
        predecessors: For each activity, a list of those that must end before it starts: by their
            labels, if the activities have any, and else by their numbers. In a dictionary,
            an activity that waits for none may be left out.
        demands: A row per activity and a column per resource.
        capacities: How much there is of each resource.
    """
    names = _names(durations=durations, predecessors=predecessors, demands=demands)
    size = len(names)
    _refuse_above("durations", size, limits.MAX_ACTIVITIES, "activities")
    labels = column_labels("demands", demands) or row_labels("capacities", capacities)
    is_empty = isinstance(capacities, Sized) and len(capacities) == 0
    capacities = aligned("capacities", capacities, labels)
    capacity = as_numbers("capacities", capacities, (0 if is_empty else None,), lowest=0)
    _refuse_above("capacities", len(capacity), limits.MAX_RESOURCES, "resources")
    demands = aligned("demands", demands, names, labels)
    draft = Draft(
        "tasks",
        names,
        as_numbers("durations", aligned("durations", durations, names), (size,), lowest=0),
        links=list(_links(aligned("predecessors", predecessors, names), names)),
        capacity=capacity,
        demand=as_numbers("demands", demands, (size, len(capacity)), lowest=0),
        resource_names=labels or [f"resource {i}" for i in range(len(capacity))],
    )
    return _problem(draft, "durations or demands")


def tardiness(
    durations: ArrayLike,
    due: ArrayLike,
    weights: ArrayLike | None = None,
    setups: ArrayLike | None = None,
) -> Problem:
    """Return jobs on one machine, whose weighted time past their due dates should be least.

    Args:
        durations: One for each job.
        due: When each job should have ended, counted from the start.
        weights: What a unit of lateness costs, for each job. By default 1.
        setups: The time between two jobs, with a row for the job before and a column for the job
            after. One more row, the last or the one whose label is no job's, is for the first job.
    """
    names = _names(durations=durations, due=due, weights=weights, setups=setups)
    size = len(names)
    _refuse_above("durations", size, limits.MAX_JOBS, "jobs")
    draft = Draft(
        "due-dates",
        names,
        as_numbers("durations", aligned("durations", durations, names), (size,), lowest=0),
        due=as_numbers("due", aligned("due", due, names), (size,)),
    )
    if weights is not None:
        draft.weight = as_numbers("weights", aligned("weights", weights, names), (size,), lowest=0)
    if setups is not None:
        draft.setups = _setups(setups, names)
    return _problem(draft, "durations, due, weights or setups")


def _problem(draft: Draft, parameters: str) -> Problem:
    return SchedulingProblem(build(draft, lambda fault: InputError(f"{parameters}: {fault}")))


def _names(durations: ArrayLike, setups: Any = None, **others: Any) -> Sequence[Name]:
    """Return the labels of the first argument that has any, or else numbers from 0."""
    size = len(as_floats("durations", durations, (None,)))
    for parameter, given in {"durations": durations, **others}.items():
        labels = row_labels(parameter, given)
        if labels is not None:
            return distinct_names(f"{parameter}.index", labels, size)
    return distinct_names("setups.columns", column_labels("setups", setups), size)


def _named_items(parameter: str, given: Any) -> tuple[Sequence[Name], list[Any]]:
    """Return the names and the items of a list, a dictionary or a series."""
    if hasattr(given, "columns"):
        raise InputError(f"{parameter} must be a list; a frame of operations goes to solve()")
    if isinstance(given, Mapping):
        items = _listed(parameter, given.values(), "jobs")
        return distinct_names(f"{parameter}.keys()", list(given), len(items)), items
    items = _listed(parameter, given, "jobs")
    return row_labels(parameter, given) or range(len(items)), items


def _listed(place: str, given: Any, what: str) -> list[Any]:
    items = list(given) if _is_list(given) else []
    if not items:
        raise InputError(f"{place} must be a list of {what}, with at least one")
    return items


def _is_list(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        return given.ndim > 0
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def _modes(place: str, operation: Any) -> list[tuple[Name, float]]:
    """Return the machine and the duration of each way to do an operation."""
    given = operation.items() if isinstance(operation, Mapping) else operation
    pairs = _listed(place, given, "(machine, duration)")
    if not _is_list(pairs[0]):
        pairs = [pairs]
    modes = {}
    for pair in pairs:
        cells = list(pair) if _is_list(pair) else []
        if len(cells) != 2:
            raise InputError(f"{place} must be (machine, duration), or a list of those")
        machine, duration = cells
        name = as_name(f"the machine of {place}", machine)
        time = as_float(f"the duration of {place}", duration)
        if not 0 <= time <= MAX_NUMBER:
            refuse_outside(f"the duration of {place}", np.array(time), 0, MAX_NUMBER)
        if str(name).strip() in modes:
            raise InputError(f"{place} lists the machine {name!r} twice")
        modes[str(name).strip()] = name, time
    return list(modes.values())


def _links(predecessors: Any, names: Sequence[Name]) -> Iterator[Link]:
    numbers = {str(name): number for number, name in enumerate(names)}

    def number_of(place: str, given: Any) -> int:
        name = as_name(f"an entry of {place}", given)
        if str(name) not in numbers:
            raise InputError(f"{place} has {name!r}, which is no activity")
        return numbers[str(name)]

    if isinstance(predecessors, Mapping):
        lists = {number_of("predecessors", name): each for name, each in predecessors.items()}
    else:
        lists = dict(enumerate(_listed("predecessors", predecessors, "lists")))
        if len(lists) != len(names):
            raise InputError(f"predecessors must have {len(names)} lists, not {len(lists)}")
    for after, waited_for in lists.items():
        place = f"predecessors[{names[after]!r}]"
        if not _is_list(waited_for):
            raise InputError(f"{place} is {waited_for!r:.40}; expected a list, which may be empty")
        for given in waited_for:
            yield Link(number_of(place, given), after)


def _setups(given: Any, names: Sequence[Name]) -> NDArray[np.float64]:
    """Return a row for each job before, and then one for the first job."""
    size = len(names)
    jobs = {str(name) for name in names}
    others = [label for label in row_labels("setups", given) or () if str(label) not in jobs]
    rows = [*names, *others] if len(others) == 1 else names
    values = as_floats("setups", aligned("setups", given, rows, names), (None, size))
    if len(values) not in (size, size + 1):
        raise InputError(f"setups must have {size} or {size + 1} rows, not {len(values)}")
    # No job follows itself, so people leave the diagonal empty.
    own = np.arange(size)
    values[own, own] = np.where(np.isfinite(values[own, own]), values[own, own], 0)
    refuse_outside("setups", values, 0, MAX_NUMBER)
    return values if len(values) > size else np.vstack((values, np.zeros(size)))


def _refuse_above(parameter: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{parameter} has more than the limit of {limit} {what}")
