"""NEH and iterated greedy (Ruiz and Stützle), which both put jobs in their best places.

With Taillard's acceleration, all places for one job are weighed in O(jobs * machines), from the
ends of the jobs before each place and the tails of those after it.
"""

import math
from typing import NamedTuple

import numpy as np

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

#: The fields of ``_Line.state``. So many rows of ends and of tails are up to date.
_COUNT, _ENDS, _TAILS, _WORK, _MACHINES = range(5)


class _Line(NamedTuple):
    times: Ints  # (jobs * machines)
    order: Ints
    ends: Ints  # ((jobs + 1) * machines) row i: when the first i jobs leave each machine
    tails: Ints  # row i: how long the last i jobs need from each machine on
    state: Ints
    rng: Rng


def _new_line(model: FlowShopModel, order: Ints, count: int, seed: int) -> _Line:
    jobs, machines = model.times.shape
    state, size = np.array([count, 0, 0, 0, machines], np.int64), (jobs + 1) * machines
    return _Line(model.times.ravel(), order.copy(), ints(size), ints(size), state, new_rng(seed))


def neh(model: FlowShopModel, seed: int, noise: float, halt: Ints) -> tuple[Ints, int]:
    """Insert the jobs from long to short, with noise on their lengths. Also return the work."""
    lengths = model.times.sum(axis=1)
    lengths = lengths + np.random.default_rng(seed).normal(
        0, noise * lengths.std() + 1e-9, len(lengths)
    )
    line = _new_line(model, np.argsort(-lengths, kind="stable"), 0, seed)
    _neh(line, halt)
    return line.order, int(line.state[_WORK])


def iterated_greedy(
    model: FlowShopModel, order: Ints, removed: int, heat: float, work: int, seed: int, halt: Ints
) -> Ints:
    """Take some jobs out, put them back, and descend, again and again. Return the best order."""
    line, best = _new_line(model, order, len(order), seed), order.copy()
    temperature = heat * float(model.times.mean()) + 1e-9
    out = ints(min(removed, len(order) - 1))
    _iterate(
        line,
        best,
        order.copy(),
        order.copy(),
        out,
        model.makespan(order),
        model.bound,
        temperature,
        work,
        halt,
    )
    return best


@inline
def _take(line: _Line, place: int) -> int:
    order, state = line.order, line.state
    job = order[place]
    state[_COUNT] -= 1
    for i in range(place, state[_COUNT]):
        order[np.uint64(i)] = at(order, i + 1)
    state[_ENDS] = min(state[_ENDS], place)
    state[_TAILS] = min(state[_TAILS], state[_COUNT] - place)
    return job


@helper
def _put(line: _Line, job: int, limit: int, place: int) -> int:
    """Insert a job at a random one of its best places, or at ``place`` if none is within the limit.

    Return the makespan, or the limit in that case.
    """
    times, order, ends, tails, state, rng = line
    count, machines = state[_COUNT], state[_MACHINES]
    for i in range(state[_ENDS], count):
        own, row, time = at(order, i) * machines, i * machines, 0
        for k in range(machines):
            time = max(time, at(ends, row + k)) + at(times, own + k)
            ends[np.uint64(row + machines + k)] = time
    for i in range(state[_TAILS], count):
        own, row, time = at(order, count - 1 - i) * machines, i * machines, 0
        for k in range(machines - 1, -1, -1):
            time = max(time, at(tails, row + k)) + at(times, own + k)
            tails[np.uint64(row + machines + k)] = time
    state[_WORK] += 60 + (3 * count + 1 - state[_ENDS] - state[_TAILS]) * (3 * machines // 2 + 2)
    ties = 0
    for i in range(count + 1):
        row, tail_row, time, makespan = i * machines, (count - i) * machines, 0, 0
        for k in range(machines):
            time = max(time, at(ends, row + k)) + at(times, job * machines + k)
            makespan = max(makespan, time + at(tails, tail_row + k))
        if makespan <= limit:
            ties = 1 if makespan < limit else ties + 1
            limit = makespan
            if not below(rng, ties):
                place = i
    for i in range(count, place, -1):
        order[np.uint64(i)] = at(order, i - 1)
    order[place] = job
    state[_COUNT], state[_ENDS], state[_TAILS] = count + 1, place, count - place
    return limit


@kernel
def _neh(line: _Line, halt: Ints) -> None:
    for count in range(len(line.order)):
        if halted(halt):
            return
        _put(line, line.order[count], HUGE, count)


@inline
def _descend(line: _Line, jobs: Ints, makespan: int, work: int, halt: Ints) -> int:
    """Move each job in turn to a best place, until a whole round gains nothing."""
    count, idle, turn = line.state[_COUNT], 0, below(line.rng, line.state[_COUNT])
    for i in range(count):
        jobs[i] = line.order[i]
    shuffle(line.rng, jobs, count)
    while idle < count and line.state[_WORK] < work and not halted(halt):
        turn = turn + 1 if turn + 1 < count else 0
        place = 0
        while line.order[place] != jobs[turn]:
            place += 1
        shorter = _put(line, _take(line, place), makespan, place)
        idle, makespan = (0 if shorter < makespan else idle + 1), shorter
    return makespan


@kernel
def _iterate(
    line: _Line,
    best: Ints,
    current: Ints,
    jobs: Ints,
    out: Ints,
    makespan: int,
    bound: int,
    temperature: float,
    work: int,
    halt: Ints,
) -> None:
    order, state, rng = line.order, line.state, line.rng
    shortest = accepted = makespan
    while True:
        makespan = _descend(line, jobs, makespan, work, halt)
        if makespan <= shortest:
            shortest = makespan
            for i in range(len(order)):
                best[i] = order[i]
        if makespan <= accepted - temperature * math.log(uniform(rng)):
            accepted = makespan
            for i in range(len(order)):
                current[i] = order[i]
        if shortest <= bound or state[_WORK] >= work or halted(halt):
            return
        for i in range(len(order)):
            order[i] = current[i]
        state[_ENDS] = state[_TAILS] = 0
        for i in range(len(out)):
            out[i] = _take(line, below(rng, state[_COUNT]))
        for job in out:
            makespan = _put(line, job, HUGE, state[_COUNT])
