"""Local search where there are no setups, so that a move within a stretch affects no other job.

Both neighbourhoods work on the positions from ``first`` up to, but without, ``stop``.
"""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Floats, Ints, at, halted, helper, inline, ints
from portfolio.problems.scheduling.one_machine.model import Jobs
from portfolio.problems.scheduling.one_machine.sequence import (
    REACH,
    TimedSequence,
    added_cost,
    exchange,
    retime,
    shift,
    swap,
)

_NO_SWAP = 0
#: The work of weighing a swap.
_SWAP_WORK = 7


class SwapTable(NamedTuple):
    """Scratch for dynasearch. Cell i is about the best swaps among the positions before i."""

    added: Floats  # what they add to the cost
    partner: Ints  # the position that is swapped with i - 1, or _NO_SWAP


def new_swap_table(size: int) -> SwapTable:
    """Return a table for so many jobs."""
    return SwapTable(np.zeros(size + 2), ints(size + 2))


@helper
def reinsert(jobs: Jobs, sequence: TimedSequence, first: int, stop: int, halt: Halt) -> bool:
    """Move each job of a stretch to its best place there. Tell whether any moved."""
    any_moved = False
    for source in range(first, stop):
        if halted(halt):
            break
        target = _best_place(jobs, sequence, source, first, stop)
        sequence.counts.work += stop - first
        if target != source:
            move = shift(source, target + 1 if target > source else target)
            exchange(sequence, move)
            retime(jobs, sequence, move.left)
            any_moved = True
    return any_moved


@inline
def _best_place(jobs: Jobs, sequence: TimedSequence, source: int, first: int, stop: int) -> int:
    """Return the position in a stretch at which the job from ``source`` costs least."""
    duration = jobs.duration[sequence.order[source]]
    weight = sequence.weight[source]
    best = source
    lowest = -jobs.noise
    for step in (1, -1):
        own_lateness = sequence.lateness[source]
        # What the move adds so far, leaving out the job's cost at its new place.
        added = -weight * max(own_lateness, 0.0)
        for position in range(source + step, stop if step > 0 else first - 1, step):
            lateness = at(sequence.lateness, position)
            more_tardiness = max(lateness - step * duration, 0.0) - max(lateness, 0.0)
            added += at(sequence.weight, position) * more_tardiness
            own_lateness += step * (at(sequence.end, position) - at(sequence.end, position - 1))
            total = added + weight * max(own_lateness, 0.0)
            if total < lowest:
                best = position
                lowest = total
    return best


@helper
def dynasearch(
    jobs: Jobs, sequence: TimedSequence, table: SwapTable, first: int, stop: int
) -> bool:
    """Make the best set of swaps that do not overlap, and tell whether there was one.

    It is found by dynamic programming, after Congram, Potts and van de Velde (2002).
    """
    added, partner = table
    added[first] = 0
    for right in range(first, stop):
        cell = right + 1
        added[cell] = added[right]
        partner[cell] = _NO_SWAP
        for left in range(right - 1, max(cell - REACH, first) - 1, -1):
            limit = added[cell] - added[left] - jobs.noise
            # No swap can save more than its stretch costs.
            if sequence.total_cost[left - 1] - sequence.total_cost[right] < limit:
                sequence.counts.work += _SWAP_WORK
                by_swap = added_cost(jobs, sequence, swap(left, right), limit)
                if by_swap < limit:
                    added[cell] = added[left] + by_swap
                    partner[cell] = left
    sequence.counts.work += (stop - first) * min(stop - first, REACH) // 2

    cell = stop
    while cell > first:
        if partner[cell] == _NO_SWAP:
            cell -= 1
        else:
            exchange(sequence, swap(partner[cell], cell - 1))
            cell = partner[cell]
    retime(jobs, sequence, first)
    return added[stop] < 0
