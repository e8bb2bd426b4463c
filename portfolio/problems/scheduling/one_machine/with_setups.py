"""Local search where there are setups: it looks only around the links between jobs that changed.

The link at a position is the one into its job from the job before.
"""

from typing import NamedTuple

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Ints, at, halted, helper, inline, ints
from portfolio.problems.scheduling.one_machine.model import Jobs
from portfolio.problems.scheduling.one_machine.sequence import (
    REACH,
    Exchange,
    TimedSequence,
    added_cost,
    exchange,
    retime,
    setup_time,
    shift,
    swap,
)
from portfolio.problems.search.structs import new_struct

_NO_MOVE = Exchange(0, 0, 0, 0)
#: The work of weighing a move, of screening a second cut, and of going on from one that passes.
_MOVE_WORK = 6
_SCREEN_WORK = 3
_CUT_WORK = 10


class _Counts:
    jobs: int


class Pending(NamedTuple):
    """A stack of the jobs whose links are still to be looked at."""

    jobs: Ints
    is_pending: Ints  # per job
    counts: _Counts


def new_pending(size: int) -> Pending:
    """Return an empty stack for so many jobs and the dummy."""
    return Pending(ints(size + 1), ints(size + 1), new_struct(_Counts))


@inline
def add_pending(pending: Pending, job: int) -> None:
    """Put a job on the stack, unless it is there."""
    if not pending.is_pending[job]:
        pending.is_pending[job] = 1
        pending.jobs[pending.counts.jobs] = job
        pending.counts.jobs += 1


@helper
def make_move(sequence: TimedSequence, pending: Pending, move: Exchange) -> None:
    """Make a move in the order, and put the jobs whose links it changes on the stack."""
    for cut in move:
        add_pending(pending, sequence.order[cut])
    exchange(sequence, move)


@helper
def descend_with_setups(
    jobs: Jobs, sequence: TimedSequence, pending: Pending, tolerance: float, work: int, halt: Halt
) -> None:
    """Make the best move that breaks the link into a pending job, until none is pending.

    It stops early when the sequence's count of work gets to ``work``. Exchanges of stretches that
    add more setup time than ``tolerance`` are not weighed.
    """
    dummy = len(sequence.order) - 2
    while pending.counts.jobs > 0 and sequence.counts.work < work and not halted(halt):
        pending.counts.jobs -= 1
        job = pending.jobs[pending.counts.jobs]
        pending.is_pending[job] = 0
        link = dummy + 1 if job == dummy else sequence.position[job]
        move = _best_move(jobs, sequence, link, tolerance)
        if move.left != _NO_MOVE.left:
            make_move(sequence, pending, move)
            retime(jobs, sequence, move.left)


@inline
def _best_move(jobs: Jobs, sequence: TimedSequence, link: int, tolerance: float) -> Exchange:
    """Return the move that gains most by breaking a link, or ``_NO_MOVE``."""
    size = len(sequence.order) - 2
    low = max(1, link - REACH)
    high = min(size + 1, link + REACH)
    best, lowest = _best_exchange(jobs, sequence, link, low, high, tolerance)
    sequence.counts.work += (_SCREEN_WORK + _MOVE_WORK) * (high - low)
    if link > size:
        return best
    for other in range(low, min(high, size) + 1):
        if abs(other - link) > 1:
            move = swap(min(link, other), max(link, other))
            added = added_cost(jobs, sequence, move, lowest)
            if added < lowest:
                best = move
                lowest = added
    if size > REACH:
        # A single job may go anywhere.
        for before in range(1, size + 2):
            if not low <= before <= high:
                sequence.counts.work += _MOVE_WORK
                move = shift(link, before)
                added = added_cost(jobs, sequence, move, lowest)
                if added < lowest:
                    best = move
                    lowest = added
    return best


@inline
def _best_exchange(
    jobs: Jobs, sequence: TimedSequence, x: int, low: int, high: int, tolerance: float
) -> tuple[Exchange, float]:
    """Return the best exchange of two touching stretches with a cut at x, and what it adds.

    It is a 3-opt move on the links x, y and z, all from ``low`` to ``high``. The job before x is
    followed by the one at y, that before y by the one at z, and that before z by the one at x.
    """
    order = sequence.order
    candidates = sequence.scratch
    best = _NO_MOVE
    lowest = -jobs.noise
    work = 0
    for y in range(low, high + 1):
        added_setup = setup_time(jobs, at(order, x - 1), at(order, y)) - at(sequence.setup, x)
        if y == x or added_setup > tolerance:
            continue
        room = tolerance + at(sequence.setup, y) - added_setup
        # Going round from x, and from high on to low, y comes before z.
        span = x - y - 1 if y < x else high - y + x - low
        count = 0
        for onward in range(y + 1, y + 1 + span):
            z = onward - (high - low + 1) if onward > high else onward
            into_z = setup_time(jobs, at(order, y - 1), at(order, z)) - at(sequence.setup, z)
            into_x = setup_time(jobs, at(order, z - 1), at(order, x))
            # A branch here is hard to predict. So write each one, and count only those that fit.
            candidates[count] = z
            count += into_z + into_x <= room
        work += _CUT_WORK + span + _MOVE_WORK * count
        for i in range(count):
            z = candidates[i]
            first = min(x, y, z)
            stop = max(x, y, z)
            cut = x + y + z - first - stop
            move = Exchange(first, cut, cut, stop)
            added = added_cost(jobs, sequence, move, lowest)
            if added < lowest:
                best = move
                lowest = added
    sequence.counts.work += work
    return best, lowest
