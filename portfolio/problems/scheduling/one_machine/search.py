"""Iterated local search on a sequence: kicks take it from one local optimum to the next."""

import math
from typing import NamedTuple

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Ints, Rng, below, halted, helper, inline, ints, kernel, uniform
from portfolio.problems.scheduling.one_machine.model import Jobs
from portfolio.problems.scheduling.one_machine.sequence import (
    REACH,
    Exchange,
    TimedSequence,
    new_sequence,
    retime,
    swap,
)
from portfolio.problems.scheduling.one_machine.with_setups import (
    Pending,
    add_pending,
    descend_with_setups,
    make_move,
    new_pending,
)
from portfolio.problems.scheduling.one_machine.without_setups import (
    SwapTable,
    dynasearch,
    new_swap_table,
    reinsert,
)
from portfolio.problems.search.copying import copy

#: The first temperature, as a share of the cost of a typical delay.
_HEAT = 0.03
#: Without setups, kicks hit a stretch of at least so many jobs, and the descent looks a bit beyond.
_NARROWEST = 6
_MARGIN = 4
#: An iteration makes up to so many kicks.
_KICKS_WITH_SETUPS = 2
_KICKS_WITHOUT_SETUPS = 6
#: The work of an iteration, beside its descent and its copying.
_ITERATION_WORK = 100


class Searched(NamedTuple):
    cost: float
    order: Ints
    work: int


class _Search(NamedTuple):
    work: int
    most_work: int
    tolerance: float  # moves that add more setup time than this are not weighed
    heat: float
    shifts: bool
    pending: Pending
    swaps: SwapTable
    accepted: Ints  # the order that the next kicks start from, with its dummies
    best: Ints


def local_search(
    jobs: Jobs,
    order: Ints,
    work: int,
    most_work: int,
    rng: Rng,
    halt: Halt,
    shifts: bool = True,
    weight: float | None = None,
) -> Searched:
    """Descend from ``order``, then kick and descend until ``work`` is spent. Return the best.

    With no ``work``, it makes one descent. On thousands of jobs even that is long, so any descent
    ends at ``most_work``. With neither ``shifts`` nor setups, a descent is dynasearch alone.
    The temperature suits delays of a job with this ``weight``, or else with the mean weight.
    """
    size = len(order)
    # Where due dates are loose, only moves that save setup time pay. Where they are tight, any may.
    # So searches differ in their tolerance, from a tenth of the mean setup to all of it.
    strictness = int(rng[0]) % 100 / 100
    search = _Search(
        work=work,
        most_work=most_work,
        tolerance=float(jobs.mean_setup * 0.1**strictness),
        heat=_first_temperature(jobs, weight or jobs.weight.mean()) if work else 0.0,
        shifts=shifts,
        pending=new_pending(size),
        swaps=new_swap_table(size),
        accepted=ints(size + 2),
        best=ints(size + 2),
    )
    sequence = new_sequence(order)
    cost = _iterate(jobs, sequence, search, rng, halt)
    found = Searched(cost, search.best[1:-1].copy(), int(sequence.counts.work))
    if size == 2:
        # Two jobs leave no room for a kick, and a descent may pass over their only swap.
        swapped = _iterate(jobs, new_sequence(order[::-1].copy()), search, rng, halt)
        if swapped < cost:
            return Searched(swapped, search.best[1:-1], found.work)
    return found


def _first_temperature(jobs: Jobs, weight: float) -> float:
    typical_delay = jobs.mean_setup or jobs.duration.mean()
    return float(_HEAT * weight * typical_delay)


@kernel
def _iterate(jobs: Jobs, sequence: TimedSequence, search: _Search, rng: Rng, halt: Halt) -> float:
    """Fill ``search.best``, and return its cost."""
    size = len(sequence.order) - 2
    counts = sequence.counts
    lowest = accepted = math.inf
    # The first descent looks at everything, and later ones at what the kicks have hit.
    first = 1
    stop = size + 1
    for position in range(first, stop):
        add_pending(search.pending, sequence.order[position])
    while True:
        retime(jobs, sequence, 1)
        _descend(jobs, sequence, search, first, stop, halt)
        cost = sequence.total_cost[size]
        if cost <= lowest:
            lowest = cost
            copy(sequence.order, search.best)
        if counts.work >= search.work or halted(halt) or lowest <= jobs.bound or size < 3:
            return lowest
        temperature = search.heat * (1 - counts.work / search.work)
        if cost <= accepted - temperature * math.log(uniform(rng)):
            accepted = cost
            copy(sequence.order, search.accepted)
        else:
            copy(search.accepted, sequence.order)
        first, stop = _kick(sequence, search.pending, jobs.stride > 0, rng)
        counts.work += _ITERATION_WORK + size


@inline
def _descend(
    jobs: Jobs, sequence: TimedSequence, search: _Search, first: int, stop: int, halt: Halt
) -> None:
    """Go to a local optimum, after a change to the positions from ``first`` up to ``stop``."""
    if jobs.stride > 0:
        descend_with_setups(
            jobs, sequence, search.pending, search.tolerance, search.most_work, halt
        )
        return
    first = max(first - _MARGIN, 1)
    stop = min(stop + _MARGIN, len(sequence.order) - 1)
    while sequence.counts.work < search.most_work and not halted(halt):
        if search.shifts and reinsert(jobs, sequence, first, stop, halt):
            continue
        if not dynasearch(jobs, sequence, search.swaps, first, stop):
            return


@helper
def _kick(sequence: TimedSequence, pending: Pending, has_setups: bool, rng: Rng) -> tuple[int, int]:
    """Make a few random moves within a random stretch. Return its first position and its stop.

    With setups, stretches are exchanged, which keeps most links. Without, single jobs are swapped.
    """
    size = len(sequence.order) - 2
    if has_setups:
        width = min(size, REACH)
        most_kicks = _KICKS_WITH_SETUPS
    else:
        # Drawing twice favours narrow stretches, which are quick to mend.
        width = min(size, _NARROWEST + below(rng, 1 + below(rng, REACH)))
        most_kicks = _KICKS_WITHOUT_SETUPS
    first = 1 + below(rng, size - width + 1)
    for _ in range(1 + below(rng, most_kicks)):
        length = 2 + below(rng, width - 1)
        left = first + below(rng, width - length + 1)
        if has_setups:
            cut = left + 1 + below(rng, length - 1)
            other_cut = left + 1 + below(rng, length - 1)
            move = Exchange(left, min(cut, other_cut), max(cut, other_cut), left + length)
        else:
            move = swap(left, left + length - 1)
        make_move(sequence, pending, move)
    return first, first + width
