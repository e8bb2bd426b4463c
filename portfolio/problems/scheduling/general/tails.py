"""How the delay of any task would raise the score.

The score is a sum of levels, each with a rate. A level is how far a job ends after a date, or the
most of that over all jobs. A task's tail is, per level, the longest path from its start to there.
So a task that starts at some time lifts each level to at least that time plus its tail. The paths
know only today's pauses and waits for resources, which makes this an estimate where there are any.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.kernels.jit import Ints, at, inline, ints
from portfolio.kernels.references import by_reference
from portfolio.kernels.vectors import LANES, lift, lifted_sum
from portfolio.problems.scheduling.general.network import LATER, offsets
from portfolio.problems.scheduling.general.plant import Job, Plant
from portfolio.problems.scheduling.general.timeline import Timeline
from portfolio.problems.scheduling.ticks import NEVER
from portfolio.problems.search.structs import Structs, new_structs

_LOWEST = -1e30
#: The levels that all jobs share. Those of single jobs follow.
_MAKESPAN = 0
_LATENESS = 1
_SHARED = 2
#: The rows of the table, counted from that of the task that stands for none. The spare rows follow.
_RATE, _CAP, _FLOOR, LEVEL, SPARE = range(1, 6)


class _Term:
    level: int
    date: int


@by_reference
class Tails(NamedTuple):
    table: NDArray[np.float32]  # a row per task, and a column per level
    terms: Structs  # by job: the levels that its end lifts
    first_term: Ints  # per job, and the total
    first_on: Ints  # per machine, the first task that has a tail
    settled: float  # the score of the jobs that have no levels


def table_size(plant: Plant) -> int:
    """Return about how many numbers the tails of all tasks are."""
    return int(plant.facts.tasks) * sum(len(jobs) for jobs, *_ in _own_levels(plant, penalty=1.0))


def _own_levels(plant: Plant, penalty: float) -> list[tuple[Ints, Ints, np.ndarray, np.ndarray]]:
    """Return each kind of level of single jobs: the jobs, and their dates, rates and caps."""
    jobs = plant.jobs
    no_cap = np.full(len(jobs), np.inf)
    kinds = [
        (jobs["due"], jobs["tardiness_rate"], no_cap),
        (jobs["due"], jobs["late_cost"], jobs["late_cost"]),
        (jobs["release"], jobs["flow_rate"], no_cap),
        (jobs["deadline"], np.full(len(jobs), penalty), no_cap),
    ]
    levels = []
    for date, rate, cap in kinds:
        counted = np.flatnonzero((date != NEVER) & (rate > 0))
        levels.append((counted, date[counted], rate[counted], cap[counted]))
    return levels


def new_tails(plant: Plant, line: Timeline, spare_rows: int) -> Tails:
    """Return room for the tails, and for so many more rows of levels."""
    facts = plant.facts
    none = facts.tasks
    totals = line.totals
    job, date, rate, cap = map(
        np.concatenate, zip(*_own_levels(plant, totals.penalty), strict=True)
    )
    # A job that ends among the pinned tasks needs no level, since its cost cannot change.
    last = line.slots[plant.jobs["last_task"][job]]
    is_open = last["place"] >= facts.pinned
    costs = np.minimum(rate * np.maximum(last["end"] - date, 0), cap)
    settled = float(costs[~is_open].sum())
    job, date, rate, cap = (column[is_open] for column in (job, date, rate, cap))
    levels = _SHARED + len(job)
    table = np.zeros((none + SPARE + spare_rows, -(-levels // LANES) * LANES), np.float32)
    table[none] = _LOWEST
    table[none + _RATE, :levels] = (
        facts.makespan_rate + totals.tie_rate,
        facts.lateness_rate,
        *rate,
    )
    table[none + _CAP, :levels] = (np.inf, np.inf, *cap)
    due = plant.jobs["due"]
    table[none + _FLOOR, _LATENESS] = -due[due != NEVER].max(initial=0)
    order = job.argsort(kind="stable")
    terms = new_structs(_Term, len(job), level=_SHARED + order, date=date[order])
    return Tails(table, terms, offsets(job, len(plant.jobs)), ints(facts.machines + 1), settled)


@inline
def find_tails(
    plant: Plant, line: Timeline, tails: Tails, heir: Ints, listed: int, since: int
) -> None:
    """Work out the tails of the listed tasks that start from a time on, and the levels reached.

    ``heir`` has, per task, the one that waits for its resources.
    """
    table = tails.table
    slots = line.slots
    network = plant.network
    none = plant.facts.tasks
    lift(table, none + LEVEL, none + _FLOOR, 0, none, 0)
    for job in plant.jobs:
        if at(slots, job.last_task).place < listed:
            _lift_by_job(plant, tails, none + LEVEL, job, at(slots, job.last_task).end)
    for machine in range(plant.facts.machines):
        tails.first_on[machine] = none
    place = listed
    while place > plant.facts.pinned and at(slots, at(line.order, place - 1)).start >= since:
        place -= 1
        number = at(line.order, place)
        slot = at(slots, number)
        task = at(plant.tasks, number)
        length = slot.end - slot.start
        in_job = task.next if at(slots, task.next).place < listed else none
        lift(table, number, in_job, length, slot.behind, length + at(slots, slot.behind).setup)
        if plant.facts.has_resources and at(heir, number) != none:
            lift(table, number, number, 0, at(heir, number), length)
        if plant.facts.has_links:
            for arc in range(network.first[LATER, number], network.first[LATER, number + 1]):
                other = network.neighbour[LATER, arc]
                if at(slots, other).place < listed:
                    lag = min(length, at(slots, other).start - slot.start)
                    lift(table, number, number, 0, other, lag)
        if task.next == none:
            _lift_by_job(plant, tails, number, at(plant.jobs, task.job), length)
        # Without a machine, this is the spare last entry.
        tails.first_on[at(plant.modes, slot.mode).machine] = number
    line.totals.work += ((listed - place) * (table.shape[1] + 64) >> 7) + (len(plant.jobs) >> 1)


@inline
def _lift_by_job(plant: Plant, tails: Tails, row: int, job: Job, end: int) -> None:
    """Lift a row to the levels of a job that ends at this time."""
    levels = tails.table[row]
    levels[_MAKESPAN] = max(levels[_MAKESPAN], end)
    levels[_LATENESS] = max(levels[_LATENESS], end - job.due)
    number = at(plant.tasks, job.last_task).job
    for i in range(at(tails.first_term, number), at(tails.first_term, number + 1)):
        term = at(tails.terms, i)
        levels[term.level] = max(levels[term.level], end - term.date)


@inline
def score_with(plant: Plant, tails: Tails, row: int, pushed: int, start: int) -> float:
    """Return the score of a row of levels, if the task ``pushed`` starts no earlier than this."""
    none = plant.facts.tasks
    return tails.settled + lifted_sum(tails.table, row, pushed, start, none + _RATE, none + _CAP)


@inline
def shared_rise(
    plant: Plant, tails: Tails, row: int, pushed: int, start: int, job: Job, end: int
) -> float:
    """Return what a job that ends at ``end`` adds to ``score_with``, by the levels it shares."""
    table = tails.table
    rise = 0.0
    for column, own in (_MAKESPAN, end), (_LATENESS, end - job.due):
        level = max(table[row, column], table[pushed, column] + start)
        rise += table[plant.facts.tasks + _RATE, column] * max(own - level, 0.0)
    return rise
