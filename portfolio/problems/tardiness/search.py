"""Local search on a sequence, and kicks that take it from one local optimum to the next."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.jit import (
    Floats,
    Ints,
    Rng,
    at,
    below,
    halted,
    helper,
    inline,
    ints,
    kernel,
    uniform,
)
from portfolio.problems.tardiness.line import Line, change, copy, exchange, retime, setup
from portfolio.problems.tardiness.model import Jobs

#: No move takes a job further than this.
_REACH = 100


class Search(NamedTuple):
    work: int  # 0 for one descent, without kicks
    most: int  # on thousands of jobs, even a descent must be cut short
    tolerance: float  # moves that add more setup time than this are not weighed
    heat: float
    queue: Ints  # jobs whose setup has changed; the last cell counts them
    queued: Ints
    gain: Floats  # for dynasearch, per position: the best up to it, and the last move in that
    moves: Ints
    current: Ints
    best: Ints


def new_search(size: int, work: int, most: int, tolerance: float, heat: float) -> Search:
    room = size + 2
    arrays = ints(room), ints(room), np.zeros(room), ints((room, 3)), ints(room), ints(room)
    return Search(work, most, float(tolerance), float(heat), *arrays)


@kernel
def iterate(jobs: Jobs, line: Line, search: Search, rng: Rng, halt: Ints) -> float:
    """Descend, then kick and descend until the work is done. Fill ``best``; return its cost."""
    size, current, lowest = len(line.order) - 2, math.inf, math.inf
    while True:
        is_thorough = current == math.inf
        for position in range(1, size + 1 if is_thorough else 0):
            _wake(search, line.order[position])
        cost = retime(jobs, line, 1)
        if jobs.stride:
            cost = _descend(jobs, line, search, cost, halt)
        else:
            cost = _dynasearch(jobs, line, search, cost, halt)
        if cost <= lowest:
            lowest = cost
            copy(line.order, search.best)
        if line.work[0] >= search.work or halted(halt) or lowest <= jobs.bound or size < 3:
            return lowest
        cooled = search.heat * (1 - line.work[0] / search.work)
        if cost <= current - cooled * math.log(uniform(rng)):
            current = cost
            copy(line.order, search.current)
        else:
            copy(search.current, line.order)
        for _ in range(1 + below(rng, 2 if jobs.stride else 6)):
            _kick(jobs, line, search, rng)
        line.work[0] += 100 + size


@inline
def _wake(search: Search, job: int) -> None:
    if not search.queued[job]:
        search.queued[job], search.queue[search.queue[-1]] = 1, job
        search.queue[-1] += 1


@helper
def _move(line: Line, search: Search, a: int, b: int, c: int, d: int) -> None:
    for cut in a, b, c, d:
        _wake(search, line.order[cut])
    exchange(line, a, b, c, d)


@helper
def _kick(jobs: Jobs, line: Line, search: Search, rng: Rng) -> None:
    """Exchange two stretches, which without setups are single jobs."""
    size = len(line.order) - 2
    length = 2 + below(rng, min(_REACH, size - 1))
    a = 1 + below(rng, size - length + 1)
    b, c = a + 1, a + length - 1
    if jobs.stride:
        x, y = b + below(rng, length - 1), b + below(rng, length - 1)
        b, c = min(x, y), max(x, y)
    _move(line, search, a, b, c, a + length)


@helper
def _descend(jobs: Jobs, line: Line, search: Search, cost: float, halt: Ints) -> float:
    """Take the best move that breaks the link into a waiting job, until no job waits."""
    size = len(line.order) - 2
    while search.queue[-1] and line.work[0] < search.most and not halted(halt):
        search.queue[-1] -= 1
        job = search.queue[search.queue[-1]]
        search.queued[job] = 0
        a, b, c, d = _best_move(jobs, line, search, size + 1 if job == size else line.position[job])
        if a:
            _move(line, search, a, b, c, d)
            cost = retime(jobs, line, a)
    return cost


@inline
def _best_move(jobs: Jobs, line: Line, search: Search, x: int) -> tuple[int, int, int, int]:
    """Of three cuts, the job before x gets the one at y next, that before y the one at z, and
    that before z the one at x. Or two jobs swap."""
    order, into, size = line.order, line.into, len(line.order) - 2
    low, high = max(1, x - _REACH), min(size + 1, x + _REACH)
    limit, move, steps = -jobs.noise, (0, 0, 0, 0), 3 * (high - low)
    for y in range(low, high + 1):
        added = setup(jobs, at(order, x - 1), at(order, y)) - at(into, x)
        if y == x or added > search.tolerance:
            continue
        room = search.tolerance + at(into, y) - added
        # Going round from x, y comes before z.
        first, count = y + 1, x - y - 1 if y < x else high - y + x - low
        found = 0
        for z in range(first, first + count):
            z -= (high - low + 1) * (z > high)
            more = setup(jobs, at(order, y - 1), at(order, z)) - at(into, z)
            line.spare[found] = z
            found += more + setup(jobs, at(order, z - 1), at(order, x)) <= room
        steps += count + 6 * found + 10
        for i in range(found):
            z = line.spare[i]
            a, d = min(x, y, z), max(x, y, z)
            b = x + y + z - a - d
            delta = change(jobs, line, a, b, b, d, limit)
            if delta < limit:
                limit, move = delta, (a, b, b, d)
    for y in range(low, min(high, size) + 1 if x <= size else 0):
        a, c = min(x, y), max(x, y)
        if c > a + 1:
            delta = change(jobs, line, a, a + 1, c, c + 1, limit)
            if delta < limit:
                limit, move = delta, (a, a + 1, c, c + 1)
    line.work[0] += steps + 6 * (high - low)
    return move


@helper
def _dynasearch(jobs: Jobs, line: Line, search: Search, cost: float, halt: Ints) -> float:
    """Make the best set of swaps and shifts that do not overlap, until there is none.

    After Congram, Potts and van de Velde (2002).
    """
    size, gain, moves = len(line.order) - 2, search.gain, search.moves
    while line.work[0] < search.most and not halted(halt):
        for d in range(2, size + 2):
            gain[d], moves[d, 0] = gain[d - 1], 0
            for a in range(d - 2, max(d - _REACH, 1) - 1, -1):
                # No move can gain more than the stretch costs.
                if line.costs[a - 1] - line.costs[d - 1] >= gain[d] - gain[a] - jobs.noise:
                    continue
                line.work[0] += 20
                for b, c in (a + 1, d - 1), (a + 1, a + 1), (d - 1, d - 1):
                    limit = gain[d] - gain[a] - jobs.noise
                    delta = change(jobs, line, a, b, c, d, limit)
                    if delta < limit:
                        gain[d], moves[d, 0], moves[d, 1], moves[d, 2] = gain[a] + delta, a, b, c
        line.work[0] += size * min(size, _REACH)
        if gain[size + 1] == 0:
            break
        d = size + 1
        while d > 1:
            if moves[d, 0]:
                exchange(line, moves[d, 0], moves[d, 1], moves[d, 2], d)
            d = moves[d, 0] or d - 1
        cost = retime(jobs, line, 1)
    return cost
