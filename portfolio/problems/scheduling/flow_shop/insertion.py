"""NEH and iterated greedy (Ruiz and Stützle), which both put jobs in their best places.

With Taillard's acceleration, all places for one job are weighed in O(jobs * machines), from the
ends of the jobs before each place and the tails of those after it. The hottest loops write to
unsigned indices, which spares numba's test for a negative one.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import (
    HUGE,
    Ints,
    Rng,
    at,
    below,
    halted,
    helper,
    inline,
    ints,
    kernel,
    new_rng,
    shuffle,
    uniform,
)
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel
from portfolio.problems.search.copying import copy
from portfolio.problems.search.structs import new_struct

#: The work of an insertion, beside the rows that it goes through.
_INSERTION_WORK = 60
#: Keeps the noise and the temperature above zero.
_TINY = 1e-9


class Built(NamedTuple):
    order: Ints
    makespan: int  #: HUGE if it was halted before it knew
    work: int


class _Counts:
    jobs: int  # in the order so far
    valid_ends: int  # the last row of ends that is up to date
    valid_tails: int
    work: int
    draws_ties: bool  # or else a job takes the first of its best places


class _PartialOrder(NamedTuple):
    """An order of some of the jobs. Its tables are flat, with a value per machine in each row."""

    machines: int
    times: Ints  # a row per job; never written
    order: Ints
    ends: Ints  # row i: when the first i jobs leave each machine
    tails: Ints  # row i: how long the last i jobs need from each machine on
    counts: _Counts
    rng: Rng


class _Greedy(NamedTuple):
    """The settings of iterated greedy, and the orders that it keeps."""

    work: int
    temperature: float
    bound: int
    best: Ints
    accepted: Ints  # the order that the next iteration starts from
    removed: Ints  # scratch: the jobs that an iteration takes out
    turns: Ints  # scratch: the jobs in the order in which a descent tries them


def neh(model: FlowShopModel, seed: int, noise: float, halt: Halt) -> Built:
    """Insert the jobs from long to short, each in its best place (Nawaz, Enscore and Ham).

    ``noise`` blurs the jobs' lengths, as a share of their standard deviation.
    """
    lengths = model.times.sum(axis=1)
    blur = np.random.default_rng(seed).normal(0, noise * lengths.std() + _TINY, len(lengths))
    longest_first = np.argsort(-(lengths + blur), kind="stable")
    partial = _new_partial_order(model, longest_first, 0, seed)
    makespan = _insert_all(partial, halt)
    return Built(partial.order, makespan, int(partial.counts.work))


def textbook_neh(model: FlowShopModel, halt: Halt) -> Ints:
    """Return NEH's order with no noise, in which ties go to the first job and the first place."""
    longest_first = np.argsort(-model.times.sum(axis=1), kind="stable")
    partial = _new_partial_order(model, longest_first, 0, seed=0)
    partial.counts.draws_ties = False
    _insert_all(partial, halt)
    return partial.order


def iterated_greedy(
    model: FlowShopModel, order: Ints, removed: int, heat: float, work: int, seed: int, halt: Halt
) -> Ints:
    """Take some jobs out, put them back, and descend, again and again. Return the best order.

    It starts from ``order``, takes out ``removed`` jobs at a time, and stops when the ``work`` is
    spent. ``heat`` is the temperature at which it accepts longer orders, in mean operation times.
    """
    greedy = _Greedy(
        work=work,
        temperature=heat * float(model.times.mean()) + _TINY,
        bound=model.bound,
        best=order.copy(),
        accepted=order.copy(),
        removed=ints(min(removed, len(order) - 1)),
        turns=ints(len(order)),
    )
    partial = _new_partial_order(model, order, len(order), seed)
    _iterate(partial, greedy, model.makespan(order), halt)
    return greedy.best


def _new_partial_order(model: FlowShopModel, order: Ints, placed: int, seed: int) -> _PartialOrder:
    """Return the partial order of the first ``placed`` jobs. The others wait behind them."""
    jobs, machines = model.times.shape
    counts = new_struct(_Counts)
    counts.jobs = placed
    counts.draws_ties = True
    return _PartialOrder(
        machines=machines,
        times=model.times.ravel(),
        order=order.copy(),
        ends=ints((jobs + 1) * machines),
        tails=ints((jobs + 1) * machines),
        counts=counts,
        rng=new_rng(seed),
    )


@kernel
def _insert_all(partial: _PartialOrder, halt: Halt) -> int:
    """Insert each waiting job, and return the makespan. When halted, those left stay at the end."""
    makespan = 0
    for position in range(len(partial.order)):
        if halted(halt):
            return HUGE
        makespan = _insert(partial, partial.order[position], HUGE, position)
    return makespan


@kernel
def _iterate(partial: _PartialOrder, greedy: _Greedy, makespan: int, halt: Halt) -> None:
    """Run iterated greedy from a full order with that makespan. Overwrites ``greedy.best``."""
    counts = partial.counts
    shortest = accepted = makespan
    while True:
        makespan = _descend(partial, greedy.turns, makespan, greedy.work, halt)
        if makespan <= shortest:
            shortest = makespan
            copy(partial.order, greedy.best)
        if makespan <= accepted - greedy.temperature * math.log(uniform(partial.rng)):
            accepted = makespan
            copy(partial.order, greedy.accepted)
        if shortest <= greedy.bound or counts.work >= greedy.work or halted(halt):
            return
        copy(greedy.accepted, partial.order)
        counts.valid_ends = 0
        counts.valid_tails = 0
        for i in range(len(greedy.removed)):
            greedy.removed[i] = _remove(partial, below(partial.rng, counts.jobs))
        for job in greedy.removed:
            makespan = _insert(partial, job, HUGE, counts.jobs)


@inline
def _descend(partial: _PartialOrder, turns: Ints, makespan: int, work: int, halt: Halt) -> int:
    """Move each job in turn to a best place, until a round gains nothing. Return the makespan."""
    jobs = partial.counts.jobs
    turn = below(partial.rng, jobs)
    copy(partial.order, turns)
    shuffle(partial.rng, turns, jobs)
    failures = 0
    while failures < jobs and partial.counts.work < work and not halted(halt):
        turn = turn + 1 if turn + 1 < jobs else 0
        position = 0
        while partial.order[position] != turns[turn]:
            position += 1
        job = _remove(partial, position)
        reached = _insert(partial, job, makespan, position)
        failures = 0 if reached < makespan else failures + 1
        makespan = reached
    return makespan


@inline
def _remove(partial: _PartialOrder, position: int) -> int:
    """Take the job at a position out of the order, and return it."""
    counts = partial.counts
    job = partial.order[position]
    counts.jobs -= 1
    for i in range(position, counts.jobs):
        partial.order[np.uint64(i)] = at(partial.order, i + 1)
    counts.valid_ends = min(counts.valid_ends, position)
    counts.valid_tails = min(counts.valid_tails, counts.jobs - position)
    return job


@helper
def _insert(partial: _PartialOrder, job: int, limit: int, position: int) -> int:
    """Insert a job at a random one of its best places, and return the makespan.

    If no place keeps the makespan within ``limit``, insert it at ``position`` and return the limit.
    """
    counts = partial.counts
    jobs = counts.jobs
    rows = (jobs - counts.valid_ends) + (jobs - counts.valid_tails) + (jobs + 1)
    counts.work += _INSERTION_WORK + rows * (3 * partial.machines // 2 + 2)
    _update_tables(partial)
    ties = 0
    for place in range(jobs + 1):
        makespan = _makespan_with(partial, job, place, jobs - place)
        if makespan <= limit:
            ties = 1 if makespan < limit else ties + 1
            limit = makespan
            if below(partial.rng, ties) == 0 and (counts.draws_ties or ties == 1):
                position = place
    for i in range(jobs, position, -1):
        partial.order[np.uint64(i)] = at(partial.order, i - 1)
    partial.order[position] = job
    counts.jobs = jobs + 1
    counts.valid_ends = position
    counts.valid_tails = jobs - position
    return limit


@inline
def _update_tables(partial: _PartialOrder) -> None:
    """Work out the rows of ends and tails that are out of date."""
    machines = partial.machines
    jobs = partial.counts.jobs
    for i in range(partial.counts.valid_ends, jobs):
        job_row = at(partial.order, i) * machines
        row = i * machines
        end = 0
        for machine in range(machines):
            end = max(end, at(partial.ends, row + machine)) + at(partial.times, job_row + machine)
            partial.ends[np.uint64(row + machines + machine)] = end
    for i in range(partial.counts.valid_tails, jobs):
        job_row = at(partial.order, jobs - 1 - i) * machines
        row = i * machines
        tail = 0
        for machine in range(machines - 1, -1, -1):
            rest = max(tail, at(partial.tails, row + machine))
            tail = rest + at(partial.times, job_row + machine)
            partial.tails[np.uint64(row + machines + machine)] = tail


@inline
def _makespan_with(partial: _PartialOrder, job: int, jobs_before: int, jobs_after: int) -> int:
    """Return the makespan if a job went between so many others."""
    machines = partial.machines
    end = 0
    makespan = 0
    for machine in range(machines):
        start = max(end, at(partial.ends, jobs_before * machines + machine))
        end = start + at(partial.times, job * machines + machine)
        makespan = max(makespan, end + at(partial.tails, jobs_after * machines + machine))
    return makespan
