"""Anneals the order of a flow shop by shifts, in sweeps from one end to the other.

A step takes sixteen jobs in a row, weighs every later place within reach for each, and draws one of
those shifts, or none, by Boltzmann's rule. At the end of a sweep the shop is mirrored, so the next
one shifts jobs the other way. The ends of one sweep are then the tails of the next.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import (
    Ints,
    Rng,
    at,
    below,
    halted,
    inline,
    kernel,
    lowest_bit,
    new_rng,
    uniform,
)
from portfolio.kernels.lanes import CELL_BITS, LANES, Cells, new_table
from portfolio.problems.scheduling.flow_shop.lanes import pass_job
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel
from portfolio.problems.search.structs import new_struct

#: A step weighs so many places.
_REACH = 64
#: The temperature falls evenly to this share of the first, and in the last of the work to nothing.
_COOLED = 0.35
_QUENCH = 0.1
#: A shift that is so many temperatures behind the best one has no chance worth a draw.
_HOPELESS = 6.0
_HIGHEST_CELL = 2.0**CELL_BITS - 1
#: The work of weighing a place or timing a job is the number of machines, and this.
_ROW_WORK = 8
#: The work of starting a step, in such rows, and that of a random draw.
_STEP_ROWS = 8
_DRAW_WORK = 15


class _Sweep:
    """How far the search has come."""

    side: int  # 1 while the shop is mirrored
    makespan: int
    shortest: int
    work: int


class _Annealing(NamedTuple):
    times: Cells  # (sides, jobs, machines)
    ends: Cells  # (sides, jobs + 1, machines): of so many first jobs, as seen from that side
    lane_ends: Cells  # (machines, lanes)
    lane_times: Cells  # (machines, lanes)
    makespans: Cells  # per lane
    order: Ints  # as seen from the sweep's side
    best: Ints
    sweep: _Sweep
    row_work: int
    bound: int
    rng: Rng


def anneal(
    model: FlowShopModel, order: Ints, heat: float, work: int, seed: int, halt: Halt
) -> Ints:
    """Search from ``order`` until the ``work`` is spent, and return the best order met.

    ``heat`` is the first temperature, as a share of ``model.scatter``.
    """
    jobs, machines = model.times.shape
    # Times that would overflow a cell are searched in a coarser unit.
    unit = 1 + (int(model.times.max()) * (jobs + machines) >> CELL_BITS)
    times = (model.times // unit).astype(np.int32)
    state = _Annealing(
        times=np.stack((times, times[:, ::-1])),
        ends=np.zeros((2, jobs + 1, machines), np.int32),
        lane_ends=new_table(machines),
        lane_times=new_table(machines),
        makespans=new_table(1)[0],
        order=order.copy(),
        best=order.copy(),
        sweep=new_struct(_Sweep),
        row_work=machines + _ROW_WORK,
        bound=model.bound if unit == 1 else 0,
        rng=new_rng(seed),
    )
    _anneal(state, work, heat * model.scatter / unit, halt)
    return state.best


@kernel
def _anneal(state: _Annealing, work: int, heat: float, halt: Halt) -> None:
    """Sweep ``state.order`` again and again, and overwrite ``state.best`` with each shorter one."""
    sweep = state.sweep
    order = state.order
    jobs = len(order)
    _time_tails(state, jobs - 1, -1)
    sweep.makespan = sweep.shortest = state.ends[1, jobs, -1]
    while True:
        timed = 0
        position = -below(state.rng, LANES)
        while position < jobs - 1:
            if sweep.work >= work or sweep.shortest <= state.bound or halted(halt):
                return
            start = max(position, 0)
            _time_ends(state, timed, start)
            timed = start
            left = 1 - sweep.work / work
            temperature = heat * (_COOLED + (1 - _COOLED) * left) * min(1.0, left / _QUENCH)
            source, target = _draw_shift(state, start, temperature)
            position += 1 + below(state.rng, LANES)
            if source < target:
                _shift(state, source, target)
                _time_tails(state, target, max(position, 0))
        _time_ends(state, timed, jobs)
        for i in range(jobs // 2):
            order[i], order[jobs - 1 - i] = order[jobs - 1 - i], order[i]
        sweep.side = 1 - sweep.side


@inline
def _draw_shift(state: _Annealing, start: int, temperature: float) -> tuple[int, int]:
    """Return the position of a job from ``start`` on, and the later one that it is to take.

    The two are equal if the order is to stay. The sweep's makespan becomes that after the shift.
    """
    sweep = state.sweep
    side = sweep.side
    jobs = len(state.order)
    stop = min(jobs, start + _REACH)
    _fill_lanes(state, start)
    sweep.work += (stop - start + _STEP_ROWS) * state.row_work
    source = target = start
    lowest = _with_noise(state, sweep.makespan, temperature)
    for place in range(start, stop):
        times = state.times[side, at(state.order, place)]
        tails = state.ends[1 - side, jobs - 1 - place]
        pass_job(state.lane_ends, state.lane_times, times, tails, place - start, state.makespans)
        limit = np.int32(min(lowest + _HOPELESS * temperature, _HIGHEST_CELL))
        hopeful = 0
        for lane in range(LANES):
            hopeful |= (state.makespans[lane] <= limit) << lane
        # Only the jobs before the place can shift to it.
        hopeful &= (1 << min(place - start, LANES)) - 1
        while hopeful:
            lane = lowest_bit(hopeful)
            hopeful &= hopeful - 1
            drawn = _with_noise(state, state.makespans[lane], temperature)
            if drawn < lowest:
                lowest = drawn
                source = start + lane
                target = place
                sweep.makespan = state.makespans[lane]
    return source, target


@inline
def _fill_lanes(state: _Annealing, start: int) -> None:
    """Give every lane the ends of the jobs before ``start``, and one of the jobs from there on."""
    side = state.sweep.side
    ends = state.ends[side, start]
    for machine in range(len(ends)):
        end = ends[machine]
        for lane in range(LANES):
            state.lane_ends[machine, lane] = end
    for lane in range(min(LANES, len(state.order) - start)):
        times = state.times[side, state.order[start + lane]]
        for machine in range(len(times)):
            state.lane_times[machine, lane] = times[machine]


@inline
def _with_noise(state: _Annealing, makespan: int, temperature: float) -> float:
    """Add Gumbel noise. To take the least of such values is to draw by Boltzmann's rule."""
    state.sweep.work += _DRAW_WORK
    return makespan + temperature * math.log(-math.log(uniform(state.rng)))


@inline
def _shift(state: _Annealing, source: int, target: int) -> None:
    """Move a job to a later position, and keep the order if it is the best so far."""
    sweep = state.sweep
    order = state.order
    job = order[source]
    for position in range(source, target):
        order[position] = order[position + 1]
    order[target] = job
    if sweep.makespan < sweep.shortest:
        sweep.shortest = sweep.makespan
        sweep.work += len(order)
        for position in range(len(order)):
            state.best[len(order) - 1 - position if sweep.side else position] = order[position]


@inline
def _time_ends(state: _Annealing, first: int, stop: int) -> None:
    """Work out the ends of the jobs from position ``first`` up to, but without, ``stop``."""
    for position in range(first, stop):
        _time_job(state, state.sweep.side, position, state.order[position])


@inline
def _time_tails(state: _Annealing, last: int, stop: int) -> None:
    """Work out the tails of the jobs from position ``last`` back to, but without, ``stop``."""
    jobs = len(state.order)
    for position in range(last, stop, -1):
        _time_job(state, 1 - state.sweep.side, jobs - 1 - position, state.order[position])


@inline
def _time_job(state: _Annealing, side: int, jobs_before: int, job: int) -> None:
    times = state.times[side, job]
    free = state.ends[side, jobs_before]
    ends = state.ends[side, jobs_before + 1]
    end = 0
    for machine in range(len(times)):
        end = max(end, free[machine]) + times[machine]
        ends[machine] = end
    state.sweep.work += state.row_work * 2 // 3
