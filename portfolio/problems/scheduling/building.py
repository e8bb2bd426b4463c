"""Turns names, and numbers in the user's units, into validated data. Every reader ends here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.core.errors import InputError
from portfolio.io.names import Name
from portfolio.problems.scheduling.amounts import in_parts
from portfolio.problems.scheduling.data import (
    NO_MACHINE,
    DueDates,
    Kind,
    Links,
    Resources,
    SchedulingData,
)
from portfolio.problems.scheduling.ticks import Indices, Refuse, in_ticks

#: Makes the error for a fault of the input as a whole, such as ``Text.error``.
MakeError = Callable[[str], InputError]


class Link(NamedTuple):
    """A link between two tasks, given by their numbers. By default it is finish-to-start."""

    before: int
    after: int
    lag: float = 0.0
    from_end: bool = True
    to_end: bool = False


@dataclass
class Draft:
    """An instance in the user's units. What is left out is not part of the problem.

    The fields mean what those of ``SchedulingData`` do. A reader refuses a bad value first, since
    only it knows the line.
    """

    name: str
    job_names: Sequence[Name]
    duration: ArrayLike = ()  #: per mode
    first_task: Indices | None = None  #: by default, each job is one task
    task_names: Sequence[Name] | None = None
    first_mode: Indices | None = None  #: by default, each task has one mode
    #: Per mode. By default there is none or, with due dates or setups, one that does everything.
    machine: Indices | None = None
    machine_names: Sequence[Name | None] = ()
    one_job_order: bool = False
    links: list[Link] = field(default_factory=list)
    capacity: ArrayLike = ()  #: per resource
    demand: ArrayLike = ()  #: (modes, resources)
    resource_names: Sequence[Name] = ()  #: by default ``resource 1`` and so on
    release: float = 0.0
    due: ArrayLike | None = None  #: per job; with these, the objective is weighted tardiness
    weight: ArrayLike | None = None  #: per job; by default 1
    setups: ArrayLike | None = None  #: (jobs + 1, jobs)
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    kind: Kind | None = None  #: by default, it follows from the rest


class _Times(NamedTuple):
    """All times of an instance, in ticks of one size."""

    ticks: int
    duration: Indices
    lag: Indices
    release: Indices
    due: Indices
    setups: Indices


def build(
    draft: Draft, error: MakeError = InputError, refuse_duration: Refuse | None = None
) -> SchedulingData:
    """Return the data of a draft.

    Numbers whose sum needs too many digits are refused with ``error``, or with ``refuse_duration``
    if the reader can name the line of the duration that is to blame.
    """
    times = _times(draft, error, refuse_duration)
    num_jobs = len(draft.job_names)
    num_modes = len(times.duration)
    first_mode = np.arange(num_modes + 1) if draft.first_mode is None else draft.first_mode
    machine, machine_names = _machines(draft, num_modes)
    links = _links(draft.links, times.lag)
    return SchedulingData(
        name=draft.name,
        kind=draft.kind or _kind(draft, links, has_alternatives=num_modes >= len(first_mode)),
        objective="makespan" if draft.due is None else "tardiness",
        ticks=times.ticks,
        job_names=draft.job_names,
        first_task=np.arange(num_jobs + 1) if draft.first_task is None else draft.first_task,
        task_names=draft.task_names,
        first_mode=first_mode,
        duration=times.duration,
        machine=machine,
        machine_names=machine_names,
        links=links,
        resources=_resources(draft, num_modes, error),
        release=int(times.release[0]),
        due_dates=None if draft.due is None else _due_dates(draft, times.due, error),
        setups=times.setups.reshape(-1, num_jobs) if times.setups.any() else None,
        one_job_order=draft.one_job_order,
        extras=draft.extras,
    )


def _kind(draft: Draft, links: Links, has_alternatives: bool) -> Kind:
    if draft.machine is None and draft.due is not None:
        return "tardiness"
    if draft.machine is None:
        return "rcpspmax" if links.has_time_lags else "rcpsp"
    if draft.one_job_order:
        return "flowshop"
    return "fjsp" if has_alternatives else "jobshop"


def _times(draft: Draft, error: MakeError, refuse_duration: Refuse | None) -> _Times:
    lags = [link.lag for link in draft.links]
    columns = [
        _flat(each) for each in (draft.duration, lags, draft.release, draft.due, draft.setups)
    ]
    values = np.concatenate(columns)

    def refuse(wrong: NDArray[np.bool_], message: str) -> None:
        if refuse_duration:
            refuse_duration(wrong[: len(columns[0])], message)
        _refusal(error, values)(wrong, message)

    scaled, ticks = in_ticks(values, refuse, "times")
    ends = np.cumsum([len(column) for column in columns])
    return _Times(ticks, *np.split(scaled, ends[:-1]))


def _machines(draft: Draft, num_modes: int) -> tuple[Indices, Sequence[Name | None]]:
    if draft.machine is not None:
        return draft.machine, draft.machine_names
    if draft.due is None and draft.setups is None:
        return np.full(num_modes, NO_MACHINE), []
    return np.zeros(num_modes, np.int64), [None]


def _links(links: Sequence[Link], lag: Indices) -> Links:
    return Links(
        before=np.array([link.before for link in links], np.int64),
        after=np.array([link.after for link in links], np.int64),
        lag=lag,
        from_end=np.array([link.from_end for link in links], np.bool_),
        to_end=np.array([link.to_end for link in links], np.bool_),
    )


def _resources(draft: Draft, num_modes: int, error: MakeError) -> Resources:
    capacity = _flat(draft.capacity)
    amounts = np.vstack((_flat(draft.demand).reshape(num_modes, len(capacity)), capacity))
    scaled = np.empty(amounts.shape, np.int64)
    parts = []
    for resource, column in enumerate(amounts.T):
        scaled[:, resource], per_unit = in_parts(column, _refusal(error, column))
        parts.append(per_unit)
    names = draft.resource_names or [f"resource {i + 1}" for i in range(len(capacity))]
    return Resources(names, capacity=scaled[-1], demand=scaled[:-1], parts=parts)


def _due_dates(draft: Draft, due: Indices, error: MakeError) -> DueDates:
    weights = np.ones(len(due)) if draft.weight is None else _flat(draft.weight)
    scaled, parts = in_ticks(weights, _refusal(error, weights), "weights")
    return DueDates(due, scaled, parts)


def _flat(values: ArrayLike | None) -> NDArray[np.float64]:
    return np.asarray(() if values is None else values, np.float64).ravel()


def _refusal(error: MakeError, values: NDArray[np.float64]) -> Refuse:
    """Refuse a value for what it does to a total, which no single line is to blame for."""

    def refuse(wrong: NDArray[np.bool_], message: str) -> None:
        if wrong.any():
            raise error(message.format(f"{values[wrong.argmax()]:.15g}"))

    return refuse
