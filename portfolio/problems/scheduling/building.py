"""Turns names, and numbers in the user's units, into validated data. Every reader ends here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.core.errors import InputError
from portfolio.io.names import Name
from portfolio.problems.scheduling.amounts import in_parts
from portfolio.problems.scheduling.building_calendars import (
    Span,
    build_calendars,
    by_owner,
    in_working_time,
)
from portfolio.problems.scheduling.calendars import Clock
from portfolio.problems.scheduling.data import (
    NO_MACHINE,
    Fixed,
    JobDates,
    Kind,
    Links,
    Resources,
    SchedulingData,
    Setups,
)
from portfolio.problems.scheduling.objectives import Objective
from portfolio.problems.scheduling.ticks import NEVER, Indices, Refuse, in_ticks

_WEEK_SECONDS = 7 * 24 * 3600
#: Makes the error for a fault of the input as a whole, such as ``Text.error``.
MakeError = Callable[[str], InputError]


class Link(NamedTuple):
    """A link between two tasks, given by their numbers. By default it is finish-to-start."""

    before: int
    after: int
    lag: float = 0.0
    from_end: bool = True
    to_end: bool = False


class Started(NamedTuple):
    """A task that has begun, by the number of its mode among all modes."""

    mode: int
    start: float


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
    #: Per mode. By default there is none or, for jobs that are only to be sequenced, just one.
    machine: Indices | None = None
    machine_names: Sequence[Name | None] = ()
    one_job_order: bool = False
    links: list[Link] = field(default_factory=list)
    capacity: ArrayLike = ()  #: per resource
    demand: ArrayLike = ()  #: (modes, resources)
    resource_names: Sequence[Name] = ()  #: by default ``resource 1`` and so on
    stock: ArrayLike = ()  #: per resource that is used up
    consumption: ArrayLike = ()  #: (modes, stocks)
    stock_names: Sequence[Name] = ()  #: by default ``stock 1`` and so on

    release: float = 0.0  #: of all tasks but those that have ``started``, which began earlier
    started: list[Started] = field(default_factory=list)
    job_release: ArrayLike | None = None  #: per job; NaN where there is none, as in the next two
    due: ArrayLike | None = None
    deadline: ArrayLike | None = None
    weight: ArrayLike | None = None  #: per job; by default 1
    objective: Objective | None = None  #: by default tardiness with due dates, else the makespan

    setups: ArrayLike | None = None  #: (families + 1, families), or several such matrices
    setup_matrix: Indices | None = None  #: per machine; by default the only one, or one each
    family: Indices | None = None  #: per job; by default, each job is its own
    task_family: Indices | None = None  #: in place of that, if the tasks of a job differ
    family_names: Sequence[Name] | None = None

    shifts: list[Span] = field(default_factory=list)  #: of any one period, counted from time zero
    period: float | None = None  #: after which the shifts repeat; by default a week
    downtime: list[Span] = field(default_factory=list)
    may_pause: ArrayLike | None = None  #: per task; by default all may
    #: Whether lags and the makespan count the plant's working time, as a project's do.
    counts_working_time: bool = False
    zero: datetime | None = None  #: the date of time zero, which needs ``unit_seconds``
    unit_seconds: float | None = None
    unit: str | None = None

    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    uncounted_trades: str | None = None
    kind: Kind | None = None  #: by default, it follows from the rest


class _Times(NamedTuple):
    """All times of an instance, in ticks of one size."""

    ticks: int
    duration: Indices
    lag: Indices
    release: Indices
    started: Indices
    job_release: Indices
    due: Indices
    deadline: Indices
    setups: Indices
    shifts: Indices
    period: Indices
    downtime: Indices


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
    first_task = np.arange(num_jobs + 1) if draft.first_task is None else draft.first_task
    jobs = _jobs(draft, times, error)
    resources = _resources(draft.capacity, draft.demand, num_modes, error)
    stocks = _resources(draft.stock, draft.consumption, num_modes, error)
    may_pause = True if draft.may_pause is None else draft.may_pause
    data = SchedulingData(
        name=draft.name,
        kind=draft.kind or _kind(draft, links, has_alternatives=num_modes >= len(first_mode)),
        objective=_objective(draft, jobs, error),
        ticks=times.ticks,
        job_names=draft.job_names,
        first_task=first_task,
        task_names=draft.task_names,
        first_mode=first_mode,
        duration=times.duration,
        machine=machine,
        machine_names=machine_names,
        links=links,
        resources=_named(resources, draft.resource_names, "resource"),
        stocks=_named(stocks, draft.stock_names, "stock"),
        jobs=jobs,
        may_pause=np.full(len(first_mode) - 1, may_pause, np.bool_),
        release=int(times.release[0]),
        setups=_setups(draft, times.setups, first_task, len(machine_names)),
        calendars=build_calendars(
            int(times.period[0]) if draft.shifts else 1,
            by_owner(draft.shifts, times.shifts),
            by_owner(draft.downtime, times.downtime),
            len(machine_names),
            len(resources),
        ),
        fixed=_fixed(draft.started, times.started, first_mode),
        clock=_clock(draft),
        unit=draft.unit,
        one_job_order=draft.one_job_order,
        extras=draft.extras,
        uncounted_trades=draft.uncounted_trades,
    )
    return in_working_time(data) if draft.counts_working_time else data


def _is_sequence(draft: Draft) -> bool:
    """Tell whether the draft is of jobs on one machine, which it does not name."""
    if draft.machine is not None or draft.kind in ("rcpsp", "rcpspmax"):
        return False
    if draft.kind == "tardiness" or draft.setups is not None:
        return True
    has_resources = np.size(draft.capacity) > 0 or np.size(draft.stock) > 0
    return draft.due is not None and not draft.links and not has_resources


def _kind(draft: Draft, links: Links, has_alternatives: bool) -> Kind:
    if _is_sequence(draft):
        return "tardiness"
    if draft.machine is None:
        return "rcpspmax" if links.has_time_lags else "rcpsp"
    if draft.one_job_order:
        return "flowshop"
    return "fjsp" if has_alternatives else "jobshop"


def _times(draft: Draft, error: MakeError, refuse_duration: Refuse | None) -> _Times:
    given: list[ArrayLike | None] = [
        draft.duration,
        [link.lag for link in draft.links],
        draft.release,
        [task.start for task in draft.started],
        draft.job_release,
        draft.due,
        draft.deadline,
        draft.setups,
        [(span.start, span.end) for span in draft.shifts],
        _period(draft),
        [(span.start, span.end) for span in draft.downtime],
    ]
    columns = [_flat(each) for each in given]
    values = np.concatenate(columns)
    values[np.isnan(values)] = 0

    def refuse(wrong: NDArray[np.bool_], message: str) -> None:
        if refuse_duration:
            refuse_duration(wrong[: len(columns[0])], message)
        _refusal(error, values)(wrong, message)

    scaled, ticks = in_ticks(values, refuse, "times")
    if draft.unit_seconds is not None:
        scaled, ticks = _in_whole_seconds(values, draft.unit_seconds, ticks) or (scaled, ticks)
    ends = np.cumsum([len(column) for column in columns])
    return _Times(ticks, *np.split(scaled, ends[:-1]))


def _period(draft: Draft) -> float | None:
    if not draft.shifts or draft.period is not None:
        return draft.period
    assert draft.unit_seconds is not None, "shifts need a period, or the length of the unit"
    return _WEEK_SECONDS / draft.unit_seconds


def _in_whole_seconds(
    values: NDArray[np.float64], unit_seconds: float, decimal_ticks: int
) -> tuple[Indices, int] | None:
    """Return the values in ticks, and the ticks per unit, if seconds serve better than decimals.

    Twenty minutes are no decimal fraction of an hour.
    """
    seconds = np.append(values, 1) * unit_seconds
    if decimal_ticks <= unit_seconds or np.abs(seconds - np.rint(seconds)).max() > 1e-4:
        return None
    whole = np.rint(seconds).astype(np.int64)
    whole //= np.gcd.reduce(whole)
    return whole[:-1], int(whole[-1])


def _machines(draft: Draft, num_modes: int) -> tuple[Indices, Sequence[Name | None]]:
    if draft.machine is not None:
        return draft.machine, draft.machine_names
    if not _is_sequence(draft):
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


def _resources(
    available: ArrayLike, demand: ArrayLike, num_modes: int, error: MakeError
) -> Resources:
    """Return resources that are numbered from 1."""
    capacity = _flat(available)
    amounts = np.vstack((_flat(demand).reshape(num_modes, len(capacity)), capacity))
    scaled = np.empty(amounts.shape, np.int64)
    parts = []
    for resource, column in enumerate(amounts.T):
        scaled[:, resource], per_unit = in_parts(column, _refusal(error, column))
        parts.append(per_unit)
    numbers = range(1, len(capacity) + 1)
    return Resources(numbers, capacity=scaled[-1], demand=scaled[:-1], parts=parts)


def _named(resources: Resources, names: Sequence[Name], word: str) -> Resources:
    return replace(resources, names=names or [f"{word} {number}" for number in resources.names])


def _jobs(draft: Draft, times: _Times, error: MakeError) -> JobDates:
    count = len(draft.job_names)

    def dates(given: ArrayLike | None, scaled: Indices, default: int) -> Indices:
        if given is None:
            return np.full(count, default)
        return np.where(np.isnan(_flat(given)), default, scaled)

    weights = np.ones(count) if draft.weight is None else _flat(draft.weight)
    weight, parts = in_ticks(weights, _refusal(error, weights), "weights")
    return JobDates(
        release=dates(draft.job_release, times.job_release, 0).clip(0),
        due=dates(draft.due, times.due, NEVER),
        deadline=dates(draft.deadline, times.deadline, NEVER),
        weight=weight,
        parts=parts,
    )


def _objective(draft: Draft, jobs: JobDates, error: MakeError) -> Objective:
    has_due_dates = bool(jobs.has_due.any())
    objective = draft.objective or Objective.default(has_due_dates)
    if objective.needs_due_dates and not has_due_dates:
        raise error(f"the objective {objective} needs due dates, and no job has one")
    return objective


def _setups(draft: Draft, times: Indices, first_task: Indices, machines: int) -> Setups | None:
    if draft.setups is None or not times.any():
        return None
    family = np.arange(len(draft.job_names)) if draft.family is None else draft.family
    families = np.shape(draft.setups)[-1]
    matrices = times.reshape(-1, families + 1, families)
    matrix = draft.setup_matrix
    if matrix is None:
        matrix = np.zeros(machines, np.int64) if len(matrices) == 1 else np.arange(machines)
    of_task = family.repeat(np.diff(first_task)) if draft.task_family is None else draft.task_family
    return Setups(of_task, matrices, matrix, draft.family_names)


def _fixed(started: Sequence[Started], start: Indices, first_mode: Indices) -> Fixed | None:
    if not started:
        return None
    mode = np.array([task.mode for task in started], np.int64)
    return Fixed(np.searchsorted(first_mode, mode, side="right") - 1, mode, start)


def _clock(draft: Draft) -> Clock | None:
    if draft.zero is None:
        return None
    assert draft.unit_seconds is not None, "dates need the length of the unit"
    return Clock(draft.zero.isoformat(), float(draft.unit_seconds))


def _flat(values: ArrayLike | None) -> NDArray[np.float64]:
    return np.asarray(() if values is None else values, np.float64).ravel()


def _refusal(error: MakeError, values: NDArray[np.float64]) -> Refuse:
    """Refuse a value for what it does to a total, which no single line is to blame for."""

    def refuse(wrong: NDArray[np.bool_], message: str) -> None:
        if wrong.any():
            raise error(message.format(f"{values[wrong.argmax()]:.15g}"))

    return refuse
