"""A sequence of jobs, and what exchanging two of its stretches would cost."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, at, helper, inline, ints
from portfolio.problems.scheduling.one_machine.model import Jobs


class TimedSequence(NamedTuple):
    """Positions count from 1. The sums are of all positions up to and with their own."""

    order: Ints
    position: Ints  # per job
    end: Floats
    lateness: Floats
    weight: Floats
    costs: Floats  # summed
    late_weights: Floats  # summed
    into: Floats  # the setup before each position
    spare: Ints
    work: Ints  # one cell


def new_sequence(order: Ints) -> TimedSequence:
    size = len(order)
    end, lateness, weight, costs, late, into = np.zeros((6, size + 2))
    padded, spare = np.concatenate(([size], order, [size])), ints(size + 2)
    return TimedSequence(
        padded, ints(size + 1), end, lateness, weight, costs, late, into, spare, ints(1)
    )


@inline
def setup(jobs: Jobs, first: int, second: int) -> float:
    return at(jobs.setup, first * jobs.stride + second)


@helper
def retime(jobs: Jobs, line: TimedSequence, first: int) -> float:
    """Bring everything from a position on up to date, and return the cost."""
    size = len(line.order) - 2
    end, cost, late = line.end[first - 1], line.costs[first - 1], line.late_weights[first - 1]
    for position in range(first, size + 1):
        job = at(line.order, position)
        into, weight = setup(jobs, at(line.order, position - 1), job), at(jobs.weight, job)
        end += into + at(jobs.duration, job)
        lateness = end - at(jobs.due, job)
        cost += weight * max(lateness, 0.0)
        late += weight if lateness > 0 else 0.0
        line.position[job], line.end[position], line.into[position] = position, end, into
        line.lateness[position], line.weight[position] = lateness, weight
        line.costs[position], line.late_weights[position] = cost, late
    line.work[0] += 3 * (size - first)
    return cost


@inline
def _floor(line: TimedSequence, first: int, stop: int, shift: float) -> float:
    """Return the least that shifting a stretch can add: as if no job became late, or early."""
    late = at(line.late_weights, stop - 1) - at(line.late_weights, first - 1)
    return max(shift * late, at(line.costs, first - 1) - at(line.costs, stop - 1))


@inline
def _beyond_floor(line: TimedSequence, first: int, stop: int, shift: float, room: float) -> float:
    """Return what shifting a stretch adds beyond its floor. Give up once that is past the room."""
    late = at(line.late_weights, stop - 1) - at(line.late_weights, first - 1)
    excess = shift * late - _floor(line, first, stop, shift)
    if shift == 0 or (shift < 0 and late == 0):
        return 0.0
    for position in range(first, stop):
        lateness = at(line.lateness, position)
        moved = lateness + shift
        excess += at(line.weight, position) * max(-moved if lateness > 0 else moved, 0.0)
        if excess >= room:
            line.work[0] += 8 + position - first
            return excess
    line.work[0] += 8 + stop - first
    return excess


@inline
def change(jobs: Jobs, line: TimedSequence, a: int, b: int, c: int, d: int, limit: float) -> float:
    """Return what exchanging the stretches a to b and c to d adds, if that is below the limit.

    Else return some value that is not. Ends are excluded, and b may equal c. Tardiness is convex
    in time, so sums of weights give a floor at once, and few moves need more than that.
    """
    order, end, into = line.order, line.end, line.into
    now = at(end, a - 1) + setup(jobs, at(order, a - 1), at(order, c))
    second = now - at(end, c - 1) - at(into, c)
    now, last, middle = at(end, d - 1) + second, at(order, d - 1), 0.0
    if b < c:
        middle = now + setup(jobs, last, at(order, b)) - at(end, b - 1) - at(into, b)
        now, last = at(end, c - 1) + middle, at(order, c - 1)
    first = now + setup(jobs, last, at(order, a)) - at(end, a - 1) - at(into, a)
    now = at(end, b - 1) + first + setup(jobs, at(order, b - 1), at(order, d))
    rest, stop = now - at(end, d - 1) - at(into, d), len(order) - 1
    total = _floor(line, a, b, first) + _floor(line, b, c, middle)
    total += _floor(line, c, d, second) + _floor(line, d, stop, rest)
    if total < limit:
        total = _in_full(
            line, (a, c, b, d), (b, d, c, stop), (first, second, middle, rest), total, limit
        )
    return total


@helper
def _in_full(
    line: TimedSequence,
    firsts: tuple[int, ...],
    stops: tuple[int, ...],
    shifts: tuple[float, ...],
    total: float,
    limit: float,
) -> float:
    for i in range(4):
        total += _beyond_floor(line, firsts[i], stops[i], shifts[i], limit - total)
        if total >= limit:
            break
    return total


@helper
def exchange(line: TimedSequence, a: int, b: int, c: int, d: int) -> None:
    """Exchange two stretches in the order. The rest of the line waits for ``retime``."""
    for position in range(a, d):
        line.spare[position] = line.order[position]
    for first, stop in (c, d), (b, c), (a, b):
        for position in range(first, stop):
            line.order[a], a = line.spare[position], a + 1


@inline
def copy(source: Ints, target: Ints) -> None:
    for i in range(len(source)):
        target[i] = source[i]
