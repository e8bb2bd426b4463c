"""Anneals the job order of a staged shop, by swaps and shifts.

Each step weighs sixteen neighbours at once, and goes to the best of those that it accepts. The
makespan changes in jumps, so the search steers by a smoother guide: the mean of a stage's last
ends, one for each machine. That of the last stage counts most.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import (
    HUGE,
    Floats,
    Ints,
    Rng,
    below,
    halted,
    helper,
    inline,
    kernel,
    new_rng,
    uniform,
)
from portfolio.kernels.lanes import CELL_BITS, LANES, Cells, new_table
from portfolio.problems.scheduling.job_shop.staged.lanes import serve
from portfolio.problems.scheduling.job_shop.staged.stages import Stages
from portfolio.problems.search.structs import Structs, new_structs

#: The share of the guide that all stages have evenly. The last stage has the rest too.
_EVEN_SHARE = 0.2
_SWAP_SHARE = 0.7
#: The last temperature, as a share of the mean duration.
_LAST_HEAT = 0.004
#: The work of a step: a fixed part, and per job at a stage and at each of its machines.
_STEP_WORK = 800
_STAGE_WORK = 9
_MACHINE_WORK = 0.8


class _Change:
    """What a lane does to the order."""

    source: int
    target: int
    is_swap: bool  # or else the job at the source is shifted to the target


class _Annealing(NamedTuple):
    times: Cells  # (stages, jobs), shifted as a cell's time is
    machines: Ints  # per stage
    weights: Floats  # per stage: of each of its last ends in the guide
    job_bits: int
    bound: int
    table: Cells  # rows of zeros, and then one for each job
    changes: Structs  # per lane
    guides: Floats  # per lane
    order: Ints
    best: Ints
    rng: Rng


def anneal_order(
    stages: Stages, order: Ints, bound: int, heat: float, work: int, seed: int, halt: Halt
) -> Ints:
    """Return the order with the shortest makespan that it meets, or the first to reach ``bound``.

    ``heat`` is the first temperature, as a share of the mean duration.
    """
    jobs = len(order)
    machines = np.minimum(stages.machines, jobs)
    job_bits = (jobs - 1).bit_length()
    # Times that would overflow a cell are searched in a coarser unit.
    horizon = int((stages.times.sum(axis=1) // machines + stages.times.max(axis=1) + 1).sum())
    unit = 1 + (horizon >> (CELL_BITS - job_bits))
    times = stages.times // unit
    shares = np.full(len(machines), _EVEN_SHARE / len(machines))
    shares[-1] += 1 - _EVEN_SHARE
    state = _Annealing(
        times=(times << job_bits).astype(np.int32),
        machines=machines,
        weights=shares / machines,
        job_bits=job_bits,
        bound=bound if unit == 1 else 0,
        table=new_table(int(machines.max()) + jobs),
        changes=new_structs(_Change, LANES),
        guides=np.zeros(LANES),
        order=order.copy(),
        best=order.copy(),
        rng=new_rng(seed),
    )
    step_work = _STEP_WORK + jobs * (_STAGE_WORK + _MACHINE_WORK * machines).sum()
    steps = 1 + int(work / step_work)
    cooling = (_LAST_HEAT / heat) ** (1 / steps)
    _anneal(state, steps, heat * float(times.mean()), cooling, halt)
    return state.best


@kernel
def _anneal(state: _Annealing, steps: int, temperature: float, cooling: float, halt: Halt) -> None:
    """Move ``state.order`` step by step, and overwrite ``state.best`` with each shorter one."""
    guide = math.inf
    shortest = HUGE
    for _ in range(steps):
        if shortest <= state.bound or halted(halt):
            return
        _lay_out_neighbours(state)
        _pass_stages(state)
        chosen = -1
        lowest = math.inf
        for lane in range(LANES):
            makespan = state.table[-1, lane] >> state.job_bits
            if makespan < shortest:
                shortest = makespan
                for position, job in enumerate(state.order):
                    state.best[position] = job
                _apply(state.changes, lane, state.best)
            own = state.guides[lane]
            if own < lowest and own < guide - temperature * math.log(uniform(state.rng)):
                lowest = own
                chosen = lane
        if chosen >= 0:
            guide = lowest
            _apply(state.changes, chosen, state.order)
        temperature *= cooling


@inline
def _lay_out_neighbours(state: _Annealing) -> None:
    """Draw a change for each lane, and write the changed orders into the table."""
    order = state.order
    rows = state.table[len(state.table) - len(order) :]
    for position, job in enumerate(order):
        for lane in range(LANES):
            rows[position, lane] = job
    for lane in range(LANES):
        change = state.changes[lane]
        change.source = below(state.rng, len(order))
        change.target = below(state.rng, len(order))
        change.is_swap = uniform(state.rng) < _SWAP_SHARE
        _apply(state.changes, lane, rows[:, lane])


@helper
def _apply(changes: Structs, lane: int, order: Ints | Cells) -> None:
    """Make a lane's change to an order."""
    change = changes[lane]
    job = order[change.source]
    if change.is_swap:
        order[change.source] = order[change.target]
    else:
        step = 1 if change.target > change.source else -1
        for position in range(change.source, change.target, step):
            order[position] = order[position + step]
    order[change.target] = job


@inline
def _pass_stages(state: _Annealing) -> None:
    """Turn the table's orders into the sorted ends at the last stage, and work out the guides."""
    table = state.table
    job_mask = (1 << state.job_bits) - 1
    for lane in range(LANES):
        state.guides[lane] = 0.0
    for stage, machines in enumerate(state.machines):
        times = state.times[stage]
        for row in range(len(table) - len(times), len(table)):
            serve(table, row, machines, times, job_mask)
        for row in range(len(table) - machines, len(table)):
            for lane in range(LANES):
                state.guides[lane] += state.weights[stage] * (table[row, lane] >> state.job_bits)
