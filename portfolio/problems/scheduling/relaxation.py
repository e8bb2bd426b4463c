"""What every schedule of any instance keeps to, worked out without a search.

Two relaxations give it: each task waits only for its job and its links, and each group of machines,
or resource, has only so much working time.
"""

from operator import mul
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.calendars import after
from portfolio.problems.scheduling.data import NO_MACHINE, SchedulingData
from portfolio.problems.scheduling.loads import Load, least_overrun, loads_of
from portfolio.problems.scheduling.objectives import Terms
from portfolio.problems.scheduling.queue_bounds import with_queues
from portfolio.problems.scheduling.ticks import NEVER, Indices

#: Earliest times are raised in rounds over all modes and links. Any number of rounds is sound.
_MOST_ROUNDS = 1000
_MOST_UPDATES = 3_000_000


class Relaxation(msgspec.Struct, frozen=True, eq=False):
    """Only for an instance in which every task has a usable mode."""

    start: Indices  #: per task, the earliest
    end: Indices  #: per task, the earliest
    tail: Indices  #: per task, the least time from its end to that of its job
    loads: list[Load]
    #: The least of each measure. In the sums, each job counts as if it were alone.
    least: Terms
    value: int  #: the least whole value of the objective


_known: WeakKeyDictionary[SchedulingData, Relaxation] = WeakKeyDictionary()


def relaxation_of(data: SchedulingData) -> Relaxation:
    """Return the instance's relaxation, which is worked out once."""
    if data not in _known:
        _known[data] = _relaxation(data)
    return _known[data]


def _relaxation(data: SchedulingData) -> Relaxation:
    jobs = data.jobs
    start, end = _earliest_times(data)
    _, _, tail = heads_and_tails(data)
    loads = loads_of(data, start, tail)
    job_end = end[data.last_task]
    tardiness = np.maximum(job_end - jobs.due, 0)

    def weighted(values: Indices) -> int:
        return sum(map(mul, values.tolist(), jobs.weight.tolist()))

    def most_past(dates: Indices) -> int:
        alone = int((job_end - dates)[dates != NEVER].max())
        overruns = (least_overrun(load, dates) for load in loads)
        return max([alone, *(overrun.time for overrun in overruns if overrun)])

    least = Terms(
        makespan=most_past(np.zeros_like(job_end)),
        tardiness=weighted(tardiness),
        late_jobs=weighted(np.sign(tardiness)),
        max_lateness=most_past(jobs.due) if data.has_due_dates else 0,
        flow_time=weighted(job_end - jobs.release),
        setups=_least_setups(data),
    )
    together = least
    if least.max_lateness > 0:
        lightest = int(jobs.weight[jobs.has_due].min())
        together = least._replace(
            tardiness=max(least.tardiness, lightest * least.max_lateness),
            late_jobs=max(least.late_jobs, lightest),
        )
    together = with_queues(together, data, loads, job_end)
    return Relaxation(start, end, tail, loads, least, sum(map(mul, data.coefficients, together)))


def latest_job_ends(data: SchedulingData, highest: int) -> Indices:
    """Return when each job ends at the latest, if the objective's value is at most ``highest``."""
    relaxed = relaxation_of(data)
    least = relaxed.least
    price = data.coefficients
    spare = highest - sum(map(mul, price, least))
    columns = (relaxed.end[data.last_task], data.jobs.due, data.jobs.weight)
    latest = []
    for earliest, due, weight in zip(*(column.tolist() for column in columns), strict=True):
        limits = [NEVER]
        if price.makespan:
            limits.append(least.makespan + spare // price.makespan)
        if price.flow_time and weight:
            limits.append(earliest + spare // (price.flow_time * weight))
        if price.tardiness and weight and due != NEVER:
            limits.append(max(earliest, due) + spare // (price.tardiness * weight))
        if price.max_lateness and due != NEVER:
            limits.append(due + least.max_lateness + spare // price.max_lateness)
        if price.late_jobs * weight > spare and earliest <= due:
            limits.append(due)
        latest.append(max(min(limits), -1))
    return np.array(latest, np.int64)


def _earliest_times(data: SchedulingData) -> tuple[Indices, Indices]:
    """Return each task's earliest start and end, by releases, routes, links and time off."""
    links = data.links
    head, _, _ = heads_and_tails(data)
    start = np.maximum(
        data.earliest_start, data.earliest_start[data.first_task[data.job_of]] + head
    )
    end = start.copy()
    follows = np.flatnonzero(data.job_of[1:] == data.job_of[:-1]) + 1
    rounds = _MOST_UPDATES // (data.num_modes + len(links))
    for _ in range(min(max(rounds, 1), _MOST_ROUNDS)):
        known = np.concatenate((start, end))
        start, own_end = _soonest_in_any_mode(data, start)
        end = np.maximum(end, own_end)
        start[follows] = np.maximum(start[follows], end[follows - 1])
        origin = np.where(links.from_end, end[links.before], start[links.before])
        calendar = data.lag_calendar
        allowed = origin + links.lag if calendar is None else calendar.after(origin, links.lag)
        np.maximum.at(start, links.after[~links.to_end], allowed[~links.to_end])
        np.maximum.at(end, links.after[links.to_end], allowed[links.to_end])
        if data.calendars is None:
            start = np.maximum(start, end - data.longest_duration)
        # Round a cycle of links, the times may rise for ever.
        if np.array_equal(known, np.concatenate((start, end))) or end.max() > NEVER // 16:
            break
    return start, end


def _soonest_in_any_mode(data: SchedulingData, ready: Indices) -> tuple[Indices, Indices]:
    """Return how soon each task can start and end once it is ready, as if all could pause."""
    modes = np.flatnonzero(data.is_usable)
    tasks = data.task_of[modes]
    start = ready[tasks]
    end = data.end_of(modes, start)
    if data.calendars is not None:
        each, of_mode = data.mode_calendars
        first_tick = np.where(data.is_fixed[tasks], 0, np.minimum(data.duration[modes], 1))
        start = after(each, of_mode[modes], start, first_tick) - first_tick
    first = np.searchsorted(tasks, np.arange(data.num_tasks))
    return np.minimum.reduceat(start, first), np.minimum.reduceat(end, first)


def _least_setups(data: SchedulingData) -> int:
    """Return the setups if each family were set up once, in the cheapest way."""
    setups = data.setups
    if setups is None or not data.coefficients.setups:
        return 0
    needs_machine = np.minimum.reduceat(data.machine, data.first_mode[:-1]) != NO_MACHINE
    families = np.unique(setups.family[needs_machine])
    cheapest = setups.times.min(axis=0)
    as_first = cheapest[-1, families]
    from_another = ~np.eye(*cheapest.shape, dtype=np.bool_)
    from_another[-1] = False
    otherwise = cheapest.min(axis=0, where=from_another, initial=cheapest.max())[families]
    # Each machine has only one first task.
    savings = np.sort(np.maximum(otherwise - as_first, 0))[::-1][: data.num_machines]
    return int(otherwise.sum() - savings.sum())
