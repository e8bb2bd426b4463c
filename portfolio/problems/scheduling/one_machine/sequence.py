"""A sequence of jobs with its times, and what exchanging two of its stretches would cost."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, at, helper, inline, ints
from portfolio.problems.scheduling.one_machine.model import Jobs
from portfolio.problems.search.structs import new_struct

#: Only the shift of a single job spans more positions than this.
REACH = 100
#: The work of retiming a position, and of starting to go through a stretch.
_RETIME_WORK = 3
_STRETCH_WORK = 8


class Counts:
    work: int


class TimedSequence(NamedTuple):
    """Arrays are per position, unless noted. The dummy job stands at 0 and after the last job."""

    order: Ints
    position: Ints  # per job
    setup: Floats  # just before the job
    end: Floats
    lateness: Floats
    weight: Floats
    total_cost: Floats  # up to and with this position
    total_late_weight: Floats  # of the late jobs up to and with this position
    scratch: Ints
    counts: Counts


class Exchange(NamedTuple):
    """A move: two stretches of positions trade places. Any jobs between them stay between them."""

    left: int
    left_stop: int  # excluded
    right: int  # equal to ``left_stop`` if the stretches touch
    right_stop: int


def new_sequence(order: Ints) -> TimedSequence:
    """Return the sequence of an order of all jobs. It has no times until ``retime``."""
    size = len(order)
    dummy = [size]
    return TimedSequence(
        order=np.concatenate((dummy, order, dummy)),
        position=ints(size + 1),
        setup=np.zeros(size + 2),
        end=np.zeros(size + 2),
        lateness=np.zeros(size + 2),
        weight=np.zeros(size + 2),
        total_cost=np.zeros(size + 2),
        total_late_weight=np.zeros(size + 2),
        scratch=ints(size + 2),
        counts=new_struct(Counts),
    )


@inline
def setup_time(jobs: Jobs, first: int, second: int) -> float:
    """Return the setup time between two jobs, which is 0 in an instance without setups."""
    return at(jobs.setup, first * jobs.stride + second)


@inline
def swap(left: int, right: int) -> Exchange:
    """Return the move that swaps the jobs at two positions, of which ``left`` is the earlier."""
    return Exchange(left, left + 1, right, right + 1)


@inline
def shift(source: int, before: int) -> Exchange:
    """Return the move that takes the job at ``source`` to just before the position ``before``."""
    cut = source + 1 if before > source else source
    return Exchange(min(source, before), cut, cut, max(source + 1, before))


@helper
def exchange(sequence: TimedSequence, move: Exchange) -> None:
    """Make a move in the order. Everything else is out of date until ``retime``."""
    for position in range(move.left, move.right_stop):
        sequence.scratch[position] = sequence.order[position]
    target = move.left
    for first, stop in (
        (move.right, move.right_stop),
        (move.left_stop, move.right),
        (move.left, move.left_stop),
    ):
        for position in range(first, stop):
            sequence.order[target] = sequence.scratch[position]
            target += 1


@helper
def retime(jobs: Jobs, sequence: TimedSequence, first: int) -> None:
    """Bring everything from the position ``first`` on up to date with the order."""
    size = len(sequence.order) - 2
    end = sequence.end[first - 1]
    cost = sequence.total_cost[first - 1]
    late_weight = sequence.total_late_weight[first - 1]
    for position in range(first, size + 1):
        job = at(sequence.order, position)
        setup = setup_time(jobs, at(sequence.order, position - 1), job)
        weight = at(jobs.weight, job)
        end += setup + at(jobs.duration, job)
        lateness = end - at(jobs.due, job)
        cost += weight * max(lateness, 0.0)
        late_weight += weight if lateness > 0 else 0.0
        sequence.position[job] = position
        sequence.setup[position] = setup
        sequence.end[position] = end
        sequence.lateness[position] = lateness
        sequence.weight[position] = weight
        sequence.total_cost[position] = cost
        sequence.total_late_weight[position] = late_weight
    sequence.counts.work += _RETIME_WORK * (size - first)


@inline
def added_cost(jobs: Jobs, sequence: TimedSequence, move: Exchange, limit: float) -> float:
    """Return what a move adds to the cost, if that is below ``limit``; else some value that is not.

    A move delays each of four stretches as a whole: the left, the middle, the right and the rest.
    Tardiness is convex in time, so sums of weights give a floor at once, and few moves need more.
    """
    left, middle, right, rest = move
    stop = len(sequence.order) - 1

    # Go through the stretches in their new order. ``last`` is the position of the job before.
    right_delay = _delay(jobs, sequence, left - 1, at(sequence.end, left - 1), right)
    last = rest - 1
    now = at(sequence.end, last) + right_delay
    middle_delay = 0.0
    if middle < right:
        middle_delay = _delay(jobs, sequence, last, now, middle)
        last = right - 1
        now = at(sequence.end, last) + middle_delay
    left_delay = _delay(jobs, sequence, last, now, left)
    last = middle - 1
    rest_delay = _delay(jobs, sequence, last, at(sequence.end, last) + left_delay, rest)

    floor = _floor(sequence, left, middle, left_delay)
    floor += _floor(sequence, middle, right, middle_delay)
    floor += _floor(sequence, right, rest, right_delay) + _floor(sequence, rest, stop, rest_delay)
    if floor >= limit:
        return floor
    # The two stretches that trade places are the likeliest to pass the limit.
    firsts = (left, right, middle, rest)
    stops = (middle, rest, right, stop)
    delays = (left_delay, right_delay, middle_delay, rest_delay)
    return _raise_floor(sequence, firsts, stops, delays, floor, limit)


@inline
def _delay(jobs: Jobs, sequence: TimedSequence, last: int, now: float, first: int) -> float:
    """Return how much later the job at ``first`` starts, after that at ``last`` has ended now."""
    start = now + setup_time(jobs, at(sequence.order, last), at(sequence.order, first))
    return start - at(sequence.end, first - 1) - at(sequence.setup, first)


@inline
def _late_weight(sequence: TimedSequence, first: int, stop: int) -> float:
    return at(sequence.total_late_weight, stop - 1) - at(sequence.total_late_weight, first - 1)


@inline
def _floor(sequence: TimedSequence, first: int, stop: int, delay: float) -> float:
    """Return the least that delaying a stretch can add: as if no job became late, or early."""
    all_saved = at(sequence.total_cost, first - 1) - at(sequence.total_cost, stop - 1)
    return max(delay * _late_weight(sequence, first, stop), all_saved)


@helper
def _raise_floor(
    sequence: TimedSequence,
    firsts: tuple[int, ...],
    stops: tuple[int, ...],
    delays: tuple[float, ...],
    floor: float,
    limit: float,
) -> float:
    """Raise the floor of some delayed stretches to their true cost, or until it meets the limit."""
    for i in range(len(delays)):
        floor += _above_floor(sequence, firsts[i], stops[i], delays[i], limit - floor)
        if floor >= limit:
            break
    return floor


@inline
def _above_floor(
    sequence: TimedSequence, first: int, stop: int, delay: float, room: float
) -> float:
    """Return what delaying a stretch adds beyond its floor. Give up once that fills the room."""
    late_weight = _late_weight(sequence, first, stop)
    if delay == 0 or (delay < 0 and late_weight == 0):
        return 0.0
    excess = delay * late_weight - _floor(sequence, first, stop, delay)
    for position in range(first, stop):
        lateness = at(sequence.lateness, position)
        delayed = lateness + delay
        # Only a job that crosses its due date adds anything.
        excess += at(sequence.weight, position) * max(-delayed if lateness > 0 else delayed, 0.0)
        if excess >= room:
            sequence.counts.work += _STRETCH_WORK + position - first
            return excess
    sequence.counts.work += _STRETCH_WORK + stop - first
    return excess
