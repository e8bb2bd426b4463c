"""Local search on a sequence, and kicks that take it from one local optimum to the next."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import (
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
from portfolio.problems.scheduling.one_machine.model import Jobs
from portfolio.problems.scheduling.one_machine.sequence import (
    TimedSequence,
    change,
    copy,
    exchange,
    retime,
    setup,
)

#: Only the shift of a single job reaches further than this.
_REACH = 100
#: After a kick, the search looks so far beyond the stretch that it hit.
_MARGIN = 4


class Search(NamedTuple):
    work: int  # 0 for one descent, without kicks
    most: int  # on thousands of jobs, even a descent must be cut short
    tolerance: float  # moves that add more setup time than this are not weighed
    heat: float
    shifts: bool  # without them or setups, the search is dynasearch alone
    queue: Ints  # jobs whose setup has changed; the last cell counts them
    queued: Ints
    gain: Floats  # for dynasearch, per position: the best up to it, and its last swap
    partner: Ints
    current: Ints
    best: Ints


def new_search(
    size: int, work: int, most: int, tolerance: float, heat: float, shifts: bool
) -> Search:
    room = size + 2
    arrays = ints(room), ints(room), np.zeros(room), ints(room), ints(room), ints(room)
    return Search(work, most, float(tolerance), float(heat), shifts, *arrays)


@kernel
def iterate(jobs: Jobs, line: TimedSequence, search: Search, rng: Rng, halt: Ints) -> float:
    """Descend, then kick and descend until the work is done. Fill ``best``; return its cost."""
    size, current, lowest = len(line.order) - 2, math.inf, math.inf
    first, width = 1, size
    while True:
        is_thorough = current == math.inf
        for position in range(1, size + 1 if is_thorough else 0):
            _wake(search, line.order[position])
        retime(jobs, line, 1)
        if jobs.stride:
            _descend(jobs, line, search, halt)
        low, high, going = (
            max(first - _MARGIN, 1),
            min(first + width + _MARGIN, size + 1),
            not jobs.stride,
        )
        while going and line.work[0] < search.most and not halted(halt):
            going = search.shifts and _reinsert(jobs, line, search, low, high)
            going = going or _dynasearch(jobs, line, search, low, high)
        cost = line.costs[size]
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
        # Without setups, a change within a stretch leaves all other jobs as they were.
        width = min(size, _REACH if jobs.stride else 6 + below(rng, 1 + below(rng, _REACH)))
        first = 1 + below(rng, size - width + 1)
        for _ in range(1 + below(rng, 2 if jobs.stride else 6)):
            _kick(jobs, line, search, first, width, rng)
        line.work[0] += 100 + size


@inline
def _wake(search: Search, job: int) -> None:
    if not search.queued[job]:
        search.queued[job], search.queue[search.queue[-1]] = 1, job
        search.queue[-1] += 1


@helper
def _move(line: TimedSequence, search: Search, a: int, b: int, c: int, d: int) -> None:
    for cut in a, b, c, d:
        _wake(search, line.order[cut])
    exchange(line, a, b, c, d)


@helper
def _kick(
    jobs: Jobs, line: TimedSequence, search: Search, first: int, width: int, rng: Rng
) -> None:
    """Exchange two stretches, which without setups are single jobs."""
    length = 2 + below(rng, width - 1)
    a = first + below(rng, width - length + 1)
    b, c = a + 1, a + length - 1
    if jobs.stride:
        x, y = b + below(rng, length - 1), b + below(rng, length - 1)
        b, c = min(x, y), max(x, y)
    _move(line, search, a, b, c, a + length)


@helper
def _descend(jobs: Jobs, line: TimedSequence, search: Search, halt: Ints) -> None:
    """Take the best move that breaks the link into a waiting job, until no job waits."""
    size = len(line.order) - 2
    while search.queue[-1] and line.work[0] < search.most and not halted(halt):
        search.queue[-1] -= 1
        job = search.queue[search.queue[-1]]
        search.queued[job] = 0
        a, b, c, d = _best_move(jobs, line, search, size + 1 if job == size else line.position[job])
        if a:
            _move(line, search, a, b, c, d)
            retime(jobs, line, a)


@inline
def _best_move(
    jobs: Jobs, line: TimedSequence, search: Search, x: int
) -> tuple[int, int, int, int]:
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
    for y in range(1, size + 2 if x <= size and size > _REACH else 0):
        if not low <= y <= high:  # a single job may go anywhere
            cut, steps = x + (y > x), steps + 6
            delta = change(jobs, line, min(x, y), cut, cut, max(x + 1, y), limit)
            if delta < limit:
                limit, move = delta, (min(x, y), cut, cut, max(x + 1, y))
    line.work[0] += steps + 6 * (high - low)
    return move


@helper
def _reinsert(jobs: Jobs, line: TimedSequence, search: Search, first: int, stop: int) -> bool:
    """Without setups, move each job of a stretch to its best place there. Tell whether any did."""
    moved = False
    for source in range(first, stop):
        job, gain, target = line.order[source], -jobs.noise, source
        length, weight, late = jobs.duration[job], line.weight[source], line.lateness[source]
        for step in 1, -1:
            others, own = -weight * max(late, 0.0), late
            for place in range(source + step, stop if step > 0 else first - 1, step):
                lateness = at(line.lateness, place)
                own += step * (at(line.end, place) - at(line.end, place - 1))
                added = max(lateness - step * length, 0.0) - max(lateness, 0.0)
                others += at(line.weight, place) * added
                if others + weight * max(own, 0.0) < gain:
                    gain, target = others + weight * max(own, 0.0), place
        line.work[0] += stop - first
        if target != source:
            cut = source + (target > source)
            exchange(line, min(source, target), cut, cut, max(source, target) + 1)
            retime(jobs, line, min(source, target))
            moved = True
    return moved


@helper
def _dynasearch(jobs: Jobs, line: TimedSequence, search: Search, first: int, stop: int) -> bool:
    """Make the best set of swaps that do not overlap, and tell whether there was one.

    After Congram, Potts and van de Velde (2002).
    """
    gain, partner = search.gain, search.partner
    gain[first] = 0
    for d in range(first + 1, stop + 1):
        gain[d], partner[d] = gain[d - 1], 0
        for a in range(d - 2, max(d - _REACH, first) - 1, -1):
            limit = gain[d] - gain[a] - jobs.noise
            # No swap can gain more than the stretch costs.
            if line.costs[a - 1] - line.costs[d - 1] < limit:
                line.work[0] += 7
                delta = change(jobs, line, a, a + 1, d - 1, d, limit)
                if delta < limit:
                    gain[d], partner[d] = gain[a] + delta, a
    line.work[0] += (stop - first) * min(stop - first, _REACH) // 2
    d = stop
    while d > first:
        if partner[d]:
            exchange(line, partner[d], partner[d] + 1, d - 1, d)
        d = partner[d] or d - 1
    retime(jobs, line, first)
    return gain[stop] < 0
