"""Proves the optimum of a few jobs, by dynamic programming over the sets of jobs that go first.

A label is the beginning of a sequence. It is dropped if its bound shows that it cannot beat a known
order, or if another label of the same jobs is at least as good however the sequence goes on.
Nor does a job come next while a shorter, heavier and more pressing one with like setups waits.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Floats, Ints, halted, helper, inline, ints, kernel
from portfolio.problems.scheduling.one_machine.dispatching import order_cost, order_ends
from portfolio.problems.scheduling.one_machine.model import Jobs
from portfolio.problems.scheduling.one_machine.relaxation import (
    STOP,
    Relaxation,
    relax,
    setup_matrix,
)
from portfolio.problems.scheduling.one_machine.sequence import setup_time
from portfolio.problems.search.structs import Structs, new_structs

#: There is a cell for every set of jobs.
MOST_JOBS = 20
#: The search gives up at so many labels, which take about a second and 110 MB.
_MOST_LABELS = 2_000_000
#: Floats hold whole numbers up to this exactly, with room for their sums.
_EXACT = 2.0**48
#: Rounding cannot move a bound by this share of the numbers that went into it.
_ROUNDING = 1e-12
#: The first label is the empty sequence. No list holds it, so its number also ends a list.
_EMPTY = 0
_GAVE_UP = -1


class _Label:
    done: int  # the set of its jobs, as bits
    last: int
    end: float
    cost: float
    parent: int  # the label without the last job
    rival: int  # the next label in the list for the same set
    is_beaten: bool


class _Table(NamedTuple):
    labels: Structs  # in the order of their making, and so by their number of jobs
    first_label: Ints  # per set of jobs
    lead: Floats  # (jobs, jobs): how much longer any setup can be after the one than the other
    betters: Ints  # per job, as bits: those with its setups that are no longer and no lighter
    most_cost: float  # of a sequence that is worth finding, with room for rounding


def optimal_order(jobs: Jobs, known: Ints, halt: Halt) -> Ints | None:
    """Return an optimal order, or None if halted or the proof is out of reach.

    There must be at most ``MOST_JOBS``. The better the ``known`` order, the quicker the proof.
    """
    size = len(known)
    cost = order_cost(jobs, known)
    setups = setup_matrix(jobs)
    if max(cost, order_ends(jobs, known)[-1], setups.max(), np.abs(jobs.due).max()) > _EXACT:
        return None
    relaxation = relax(jobs, known, halt)
    rounding = _ROUNDING * (cost + np.abs(relaxation.reward).sum() - relaxation.paths.best.min())
    # Pages of zeros take no memory until they are written.
    labels = new_structs(_Label, _MOST_LABELS)
    # Costs are whole numbers, so a better one is less by at least 1.
    most_cost = cost - 1 + float(rounding)
    first_label = ints(2**size, _EMPTY)
    table = _Table(labels, first_label, _leads(setups[:-1]), _betters(jobs, setups), most_cost)
    best = _search(jobs, relaxation, table, halt)
    if best == _GAVE_UP:
        return None
    if best == _EMPTY or labels[best]["cost"] >= cost:
        return known
    order = ints(size)
    for position in reversed(range(size)):
        order[position] = labels[best]["last"]
        best = labels[best]["parent"]
    return order


def _leads(setups: Floats) -> Floats:
    """Return, for two jobs, the most by which a third's setup is longer after the first of them."""
    longer_by = setups[:, None, :] - setups[None, :, :]
    is_same = np.eye(len(setups), dtype=bool)
    is_third = ~is_same[:, None, :] & ~is_same[None, :, :]
    return longer_by.max(axis=2, where=is_third, initial=-_EXACT)


def _betters(jobs: Jobs, setups: Floats) -> Ints:
    """Return, for each job, the set of those that could trade places with it and delay no other."""
    size = setups.shape[1]
    betters = ints(size)
    # Of two equal jobs, only one counts as the better.
    ranked = np.lexsort((jobs.due[:-1], -jobs.weight[:-1], jobs.duration[:-1])).tolist()
    for better, job in combinations(ranked, 2):
        others = np.delete(np.arange(size + 1), [better, job])
        has_like_setups = (
            setups[better, job] == setups[job, better]
            and np.array_equal(setups[others, better], setups[others, job])
            and np.array_equal(setups[better, others[:-1]], setups[job, others[:-1]])
        )
        if has_like_setups and jobs.weight[better] >= jobs.weight[job]:
            betters[job] |= 1 << better
    return betters


@kernel
def _search(jobs: Jobs, relaxation: Relaxation, table: _Table, halt: Halt) -> int:
    """Return the best full label, ``_EMPTY`` if none is worth finding, or ``_GAVE_UP``."""
    size = len(relaxation.reward)
    labels = table.labels
    labels[_EMPTY].last = size  # the dummy job
    count = 1
    current = 0
    while current < count:
        if halted(halt) or count + size > len(labels):
            return _GAVE_UP
        if not labels[current].is_beaten:
            count = _extend(jobs, relaxation, table, current, count)
        current += 1
    # With no job left to delay, the cheapest label has beaten all others.
    return table.first_label[-1]


@helper
def _extend(jobs: Jobs, relaxation: Relaxation, table: _Table, parent: int, count: int) -> int:
    """Make the labels that are one job longer than ``parent``. Return the new count of labels."""
    size = len(relaxation.reward)
    old = table.labels[parent]
    reward_left = 0.0
    weight_left = 0.0
    padding = 0
    for job in range(size):
        if _has(old.done, job):
            padding += relaxation.padding[job]
        else:
            reward_left += relaxation.reward[job]
            weight_left += jobs.weight[job]
    for job in range(size):
        if _has(old.done, job):
            continue
        new = table.labels[count]
        new.done = old.done | (1 << job)
        new.last = job
        new.end = old.end + setup_time(jobs, old.last, job) + jobs.duration[job]
        new.cost = old.cost + jobs.weight[job] * max(new.end - jobs.due[job], 0.0)
        new.parent = parent
        cell = int(new.end // relaxation.cell_length) + padding + relaxation.padding[job]
        rest = _best_path(relaxation, new, cell) + reward_left - relaxation.reward[job]
        if new.cost + max(rest, 0.0) > table.most_cost:
            continue
        if _should_wait(jobs, table, new):
            continue
        if _enter(table, count, weight_left - jobs.weight[job]):
            count += 1
    return count


@inline
def _should_wait(jobs: Jobs, table: _Table, label: _Label) -> bool:
    """Tell whether a label's last job could as well trade places with one that is left.

    This is the first rule of Emmons (1969), with weights.
    """
    betters = table.betters[label.last] & ~label.done
    late_from = max(jobs.due[label.last], label.end)
    job = 0
    while betters >> job:
        if _has(betters, job) and jobs.due[job] <= late_from:
            return True
        job += 1
    return False


@inline
def _best_path(relaxation: Relaxation, label: _Label, cell: int) -> float:
    """Return the relaxed cost of going on from a label that ends in that cell."""
    paths = relaxation.paths
    if cell >= len(paths.best):
        return 0.0
    following = paths.best_next[cell, label.last]
    if following != STOP and _has(label.done, following):
        return paths.second[cell, label.last]
    return paths.best[cell, label.last]


@inline
def _enter(table: _Table, number: int, weight_left: float) -> bool:
    """List a label with its set, unless a rival there beats it. Take out those that it beats.

    Return whether it keeps its room. It moves into that of a beaten rival, if there is one.
    """
    labels = table.labels
    new = labels[number]
    rival = table.first_label[new.done]
    while rival != _EMPTY:
        if _beats(table, labels[rival], new, weight_left):
            return False
        rival = labels[rival].rival
    room = number
    listed = _EMPTY
    rival = table.first_label[new.done]
    while rival != _EMPTY:
        following = labels[rival].rival
        if _beats(table, new, labels[rival], weight_left):
            labels[rival].is_beaten = True
            room = rival
        else:
            labels[rival].rival = listed
            listed = rival
        rival = following
    new.rival = listed
    labels[room] = new
    table.first_label[new.done] = room
    return room == number


@inline
def _beats(table: _Table, one: _Label, other: _Label, weight_left: float) -> bool:
    """Tell whether a label costs no more than another, even if its delay hits every job left."""
    delay = one.end - other.end + table.lead[one.last, other.last]
    return one.cost + max(delay, 0.0) * weight_left <= other.cost


@inline
def _has(jobs: int, job: int) -> bool:
    return (jobs >> job) & 1 == 1
