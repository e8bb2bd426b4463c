"""Simulated annealing on a timeline."""

import math

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import (
    HUGE,
    Floats,
    Ints,
    Rng,
    at,
    halted,
    inline,
    ints,
    kernel,
    new_rng,
    uniform,
)
from portfolio.problems.scheduling.general import moves
from portfolio.problems.scheduling.general.moves import Change
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.proposals import (
    AT,
    BEFORE,
    BEHIND,
    BESIDE,
    MODE,
    MOST_STEPS,
    SIDE,
    TASK,
    Mix,
    propose,
)
from portfolio.problems.scheduling.general.timeline import (
    LEAST_PENALTY,
    Sequencing,
    Timeline,
    decode_all,
    sequencing_of,
)
from portfolio.problems.search.copying import copy
from portfolio.problems.search.structs import new_struct

P = np.array([4, 0.2, 0.5, 1.0, 0.4, 2.0, 0.6, 0.5, 0, 1, 0, 0, 0, 0, 0, 0], float)
_WORK_PER_MOVE = 12


class _Course:
    heat: float
    cold: float
    work: int
    bound: float
    missed: float
    value: float
    makespan: int
    tried: int
    kept: int


def anneal(
    plant: Plant,
    line: Timeline,
    mix: Mix,
    heat: float,
    cold: float,
    work: int,
    bound: float,
    seed: int,
    halt: Halt,
) -> Sequencing:
    """Return the best sequencing that annealing meets."""
    best = sequencing_of(line)
    course = new_struct(_Course)
    course.heat = heat * plant.facts.cost_unit
    course.cold = cold * plant.facts.cost_unit
    course.work = work
    course.bound = bound
    course.missed = line.totals.missed
    course.value = line.totals.value
    course.makespan = line.totals.makespan
    if plant.facts.one_job_order:
        mix = Mix(0.0, 0.0, 0.0, 1.0, 0.0)
    if plant.facts.pinned < plant.facts.tasks:
        steps = ints((MOST_STEPS, 5))
        _anneal(
            plant, line, moves.new_change(line), mix, course, best, steps, new_rng(seed), halt, P
        )
    anneal.course = course  # type: ignore[attr-defined]
    return best


@kernel
def _anneal(
    plant: Plant,
    line: Timeline,
    change: Change,
    mix: Mix,
    course: _Course,
    best: Sequencing,
    steps: Ints,
    rng: Rng,
    halt: Halt,
    P: Floats,
) -> None:
    totals = line.totals
    facts = plant.facts
    totals.work = 0
    least_penalty = LEAST_PENALTY * facts.cost_unit / facts.mean_duration
    while totals.work < course.work and not halted(halt):
        if course.missed == 0 and course.value <= course.bound:
            break
        heat = course.heat * (course.cold / course.heat) ** (totals.work / course.work)
        if totals.missed:
            totals.penalty = min(totals.penalty * 1.1, 1e6 * least_penalty)
        else:
            totals.penalty = max(totals.penalty / 1.1, least_penalty)
        if not facts.one_job_order:
            moves.sort_by_start(plant, line)
        decode_all(plant, line)
        copy(line.order, change.kept_order)
        _note_best(line, course, best)
        until = min(totals.work + 200 * facts.tasks, course.work)
        while totals.work < until:
            totals.work += _WORK_PER_MOVE
            count = propose(plant, line, mix, steps, rng, P)
            moves.begin(plant, line, change)
            _make(
                plant, line, change, steps, count, not facts.one_job_order and uniform(rng) < P[7]
            )
            if change.extent.first == HUGE:
                continue
            course.tried += 1
            threshold = -heat * math.log(uniform(rng))
            if moves.cost(plant, line, change, threshold + P[8] * facts.cost_unit) <= threshold:
                moves.keep(plant, line, change)
                course.kept += 1
                _note_best(line, course, best)
            else:
                moves.take_back(plant, line, change)


@inline
def _make(
    plant: Plant, line: Timeline, change: Change, steps: Ints, count: int, in_line: bool
) -> None:
    for i in range(count):
        steps[i, 4] = at(line.slots, steps[i, BESIDE]).place
    for i in range(count):
        number = steps[i, TASK]
        own = at(line.slots, number).place
        if own < plant.facts.pinned:
            continue
        moves.set_mode(plant, line, change, number, steps[i, MODE])
        side = steps[i, SIDE]
        place = steps[i, 4] if side == AT else at(line.slots, steps[i, BESIDE]).place
        if place >= 0 and (
            side == AT or (side == BEFORE and place < own) or (side == BEHIND and place > own)
        ):
            moves.shift(plant, line, change, number, place, in_line)


@inline
def _note_best(line: Timeline, course: _Course, best: Sequencing) -> None:
    totals = line.totals
    if (totals.missed, totals.value, totals.makespan) < (
        course.missed,
        course.value,
        course.makespan,
    ):
        course.missed = totals.missed
        course.value = totals.value
        course.makespan = totals.makespan
        for i in range(len(line.order)):
            best.order[i] = at(line.order, i)
            best.mode[i] = at(line.slots, i).mode
