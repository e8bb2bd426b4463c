"""An instance as the general kernels see it.

Tasks keep their numbers, and one more task stands for none: it ends at time 0. Modes that cannot
be used are left out. Costs are floats, in the objective's whole numbers.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Flags, Ints, ints
from portfolio.kernels.references import by_reference
from portfolio.problems.scheduling.data import NO_MACHINE, SchedulingData
from portfolio.problems.scheduling.general.network import (
    Network,
    build_network,
    loose_links,
    offsets,
)
from portfolio.problems.scheduling.general.working_time import (
    NO_CALENDAR,
    WorkingTime,
    working_time,
)
from portfolio.problems.scheduling.ticks import NEVER
from portfolio.problems.search.structs import Structs, new_struct, new_structs

#: A late job costs as much as this many mean durations of tardiness, for the scale of costs.
_LATE_JOB_DURATIONS = 6
#: A delay reaches many jobs, but the makespan or the setups only once.
#: So it counts this much in that scale.
ONE_PATH_SHARE = 0.15


class Task:
    release: int  # for a fixed task, its start
    previous: int  # in its job
    next: int
    setup_row: int  # what it adds to the ``setup_column`` of the mode that follows it
    first_link: int  # of those that hold it back; the next task's is where they stop
    is_fixed: bool
    may_pause: bool
    first_mode: int
    first_loose: int  # of the loose links that begin at it
    job: int


class Mode:
    duration: int
    machine: int
    setup_column: int
    first_need: int  # the next mode's is where they stop
    calendar: int
    setup_calendar: int
    earliest_setup: int
    task: int


class Job:
    due: int
    deadline: int
    tardiness_rate: float
    flow_rate: float
    late_cost: float
    release: int
    first_task: int
    last_task: int


class Link:
    before: int
    after: int
    lag: int
    from_end: bool
    to_end: bool


class Need:
    """What a mode holds of one resource."""

    resource: int
    amount: int
    offset: int  # of the resource, in the state of a timeline


class Stock:
    capacity: int
    ticks_per_part: float  # using a part too many is as bad as missing a deadline by so much


class Facts:
    tasks: int  # which is also the task that stands for none
    machines: int
    pinned: int  # so many tasks at the front of every list never move
    lag_calendar: int
    has_links: bool
    has_loose_links: bool
    has_resources: bool
    has_calendars: bool
    one_job_order: bool
    ties_to_makespan: bool
    makespan_rate: float
    lateness_rate: float
    setup_rate: float
    late_cost: float  # of an average job
    mean_duration: float
    cost_unit: float  # about what it costs to delay a job that matters by a mean duration


@by_reference
class Plant(NamedTuple):
    """The instance, never written. Tasks and modes have one more record than there are."""

    facts: Facts
    tasks: Structs
    modes: Structs
    jobs: Structs
    setups: Ints
    links: Structs  # by the task that they hold back
    loose: Structs  # by the task at which they begin
    needs: Structs
    resource_offsets: Ints  # in the state
    stocks: Structs
    consumption: Ints  # (modes, stocks)
    network: Network
    time_off: WorkingTime


def build_plant(data: SchedulingData, usable: Ints, pinned: int) -> tuple[Plant, Ints]:
    """Return the plant with these modes, and its state before any task: see ``crews``."""
    loose = loose_links(data)
    # A link between two fixed tasks is beyond help.
    is_open = ~(data.is_fixed[data.links.before] & data.is_fixed[data.links.after])
    links = _links(data, is_open, data.links.after)
    checked = _links(data, is_open & loose, data.links.before)
    demand = data.resources.demand[usable] * (data.duration[usable, None] > 0)
    needs, state = _needs(data, demand)
    jobs = _jobs(data)
    facts = _facts(data, jobs, usable)
    facts.pinned = pinned
    facts.has_loose_links = len(checked) > 0
    facts.has_resources = len(needs) > 0
    plant = Plant(
        facts,
        _tasks(data, usable, links, checked),
        _modes(data, usable, demand),
        jobs,
        ints(1) if data.setups is None else np.ascontiguousarray(data.setups.times).ravel(),
        links,
        checked,
        needs,
        np.unique(needs["offset"]),
        _stocks(data, facts.mean_duration),
        np.ascontiguousarray(data.stocks.demand[usable]),
        build_network(data, loose),
        working_time(() if data.calendars is None else data.mode_calendars.each),
    )
    return plant, state


def _facts(data: SchedulingData, jobs: Structs, usable: Ints) -> Facts:
    rates = data.coefficients
    facts = new_struct(Facts)
    facts.tasks = data.num_tasks
    facts.machines = data.num_machines
    facts.lag_calendar = NO_CALENDAR if data.lag_calendar is None else 0
    facts.has_links = len(data.links) > 0
    facts.has_calendars = data.calendars is not None
    facts.one_job_order = data.one_job_order
    facts.ties_to_makespan = data.objective.ties_to_makespan
    facts.makespan_rate = rates.makespan
    facts.lateness_rate = rates.max_lateness
    facts.setup_rate = rates.setups
    facts.mean_duration = max(data.duration[usable].mean(), 1.0)
    job_rate = (jobs["tardiness_rate"] + jobs["flow_rate"]).mean()
    cost_unit = facts.mean_duration * (
        job_rate + ONE_PATH_SHARE * (rates.makespan + rates.max_lateness)
    )
    facts.late_cost = jobs["late_cost"].mean()
    cost_unit += facts.late_cost / _LATE_JOB_DURATIONS
    if data.setups is not None:
        cost_unit += rates.setups * ONE_PATH_SHARE * data.setups.times.mean()
    facts.cost_unit = cost_unit or 1.0
    return facts


def _tasks(data: SchedulingData, usable: Ints, links: Structs, loose: Structs) -> Structs:
    none = data.num_tasks
    previous = np.arange(none + 1) - 1
    previous[data.first_task] = none
    tasks = new_structs(
        Task,
        none + 1,
        previous=previous,
        first_link=offsets(links["after"], none),
        first_loose=offsets(loose["before"], none),
        first_mode=offsets(data.task_of[usable], none),
    )
    tasks["release"][:none] = data.earliest_start
    tasks["is_fixed"][:none] = data.is_fixed
    tasks["may_pause"][:none] = data.may_pause | data.is_fixed
    tasks["job"][:none] = data.job_of
    tasks["next"][:none] = np.arange(none) + 1
    tasks["next"][data.last_task] = none
    if data.setups is not None:
        families = data.setups.times.shape[2]
        tasks["setup_row"] = np.append(data.setups.family, families) * families
    return tasks


def _modes(data: SchedulingData, usable: Ints, demand: Ints) -> Structs:
    modes = new_structs(Mode, len(usable) + 1, first_need=offsets(demand.nonzero()[0], len(usable)))
    real = modes[:-1]
    machine = data.machine[usable]
    on_machine = machine != NO_MACHINE
    real["duration"] = data.duration[usable]
    real["machine"] = machine
    real["task"] = data.task_of[usable]
    if data.setups is not None:
        matrix_offset = data.setups.matrix[machine[on_machine]] * data.setups.times[0].size
        family = data.setups.family[real["task"][on_machine]]
        real["setup_column"][on_machine] = matrix_offset + family
        real["earliest_setup"] = data.earliest_setup[usable]
    if data.calendars is not None:
        real["calendar"] = data.mode_calendars.of_mode[usable]
        real["setup_calendar"][on_machine] = data.calendars.of_machine[machine[on_machine]]
    return modes


def _jobs(data: SchedulingData) -> Structs:
    jobs = data.jobs
    rates = data.coefficients
    weight = jobs.weight.astype(np.float64)
    return new_structs(
        Job,
        data.num_jobs,
        due=jobs.due if data.objective.needs_due_dates else NEVER,
        deadline=jobs.deadline,
        tardiness_rate=weight * float(rates.tardiness),
        flow_rate=weight * float(rates.flow_time),
        late_cost=weight * float(rates.late_jobs),
        release=jobs.release,
        first_task=data.first_task[:-1],
        last_task=data.last_task,
    )


def _links(data: SchedulingData, chosen: Flags, key: Ints) -> Structs:
    order = np.flatnonzero(chosen)[key[chosen].argsort(kind="stable")]
    columns = {name: getattr(data.links, name)[order] for name in Link.__annotations__}
    return new_structs(Link, len(order), **columns)


def _needs(data: SchedulingData, demand: Ints) -> tuple[Structs, Ints]:
    """Return what the modes hold, and the state in which all machines and resources are free."""
    none = data.num_tasks
    capacity = data.resources.capacity
    most_pieces = np.minimum(capacity // np.maximum(np.gcd.reduce(demand), 1), none) + 1
    sizes = 1 + 2 * np.minimum(most_pieces, np.count_nonzero(demand, axis=0) + 1)
    offset = data.num_machines + sizes.cumsum() - sizes
    state = ints(data.num_machines + int(sizes.sum()), none)
    state[offset] = 1
    state[offset + 2] = capacity
    mode, resource = demand.nonzero()
    amount = demand[mode, resource]
    needs = new_structs(Need, len(mode), resource=resource, amount=amount, offset=offset[resource])
    return needs, state


def _stocks(data: SchedulingData, mean_duration: float) -> Structs:
    stocks = data.stocks
    ticks_per_part = mean_duration / np.maximum(stocks.demand.max(axis=0), 1)
    return new_structs(Stock, len(stocks), capacity=stocks.capacity, ticks_per_part=ticks_per_part)
