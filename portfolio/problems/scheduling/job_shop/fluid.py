"""Settles which jobs run early and which late, on a rough picture of the shop.

In that picture, every machine takes the jobs in one order and never waits. A job's strain is the
longest way through it: along one machine up to the job, down the job's route, and along another
machine to the end. An order with little strain keeps all machines evenly fed. Tabu search moves
whole jobs only slowly, so it gains much from such a start where routes lead the same way.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import (
    Floats,
    Ints,
    Rng,
    at,
    below,
    halted,
    inline,
    kernel,
    new_rng,
    uniform,
)
from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing
from portfolio.problems.search.copying import copy

#: In mean durations: how far below the highest a strain still counts, and the first temperature.
_SOFTNESS = 3.0
_HEAT = 0.05
#: A job takes so many times its work to pass the shop.
_WAITING = 1.2
#: The range of the time over which a job's tasks are spread, as a multiple of the mean job's work.
_SPREAD = (1.3, 2.1)
#: The order counts in full once machines explain this share of where tasks lie on their routes.
_FULL_AGREEMENT = 0.5
#: The work of weighing an order: per operation, and per job.
_OPERATION_WORK = 1.5
_JOB_WORK = 12


class _Fluid(NamedTuple):
    first_task: Ints  # per job, and the total
    machine: Ints  # per task
    duration: Floats  # per task, in mean durations
    load: Floats  # per machine
    done: Floats  # scratch, per machine
    strain: Floats  # scratch, per job


def in_fluid_order(
    model: JobShopModel, options: Ints, work: int, seed: int, halt: Halt
) -> Sequencing:
    """Return the tasks, with those options, spread around their jobs' places in a good order."""
    data = model.data
    rng = np.random.default_rng(seed)
    machine = data.machine[options]
    duration = data.duration[options] / (data.duration[options].mean() or 1)
    load = np.bincount(machine, duration).astype(float)
    fluid = _Fluid(data.first_task, machine, duration, load, load.copy(), np.zeros(data.num_jobs))
    head, shortest, tail = heads_and_tails(data)
    within_job = (head + shortest / 2) / (head + shortest + tail + 1)
    # How far along their routes jobs usually are at each task's machine.
    usual = np.bincount(machine, within_job)[machine] / np.bincount(machine)[machine]

    # As in Palmer's rule, jobs with most of their work on late machines go first.
    order = np.argsort(np.bincount(data.job_of, duration * (usual.mean() - usual)), kind="stable")
    steps = int(work / (_OPERATION_WORK * data.num_tasks + _JOB_WORK * data.num_jobs))
    _anneal(fluid, order, order.copy(), steps, new_rng(seed), halt)

    place_of_job = order.argsort() / data.num_jobs
    agreement = min(usual.var() / (within_job.var() or 1) / _FULL_AGREEMENT, 1)
    spread = rng.uniform(*_SPREAD) * shortest.sum() / data.num_jobs / max(model.shop.bound, 1)
    share = agreement * max(1 - spread, 0)
    return model.sequencing(share * place_of_job[data.job_of] + (1 - share) * within_job, options)


@kernel
def _anneal(fluid: _Fluid, order: Ints, trial: Ints, steps: int, rng: Rng, halt: Halt) -> None:
    """Improve ``order`` by swaps and shifts. Overwrites ``trial``."""
    current = math.inf
    for step in range(steps):
        if halted(halt):
            return
        copy(order, trial)
        source = below(rng, len(order))
        target = below(rng, len(order))
        if below(rng, 2):
            trial[source] = order[target]
        else:
            direction = 1 if target > source else -1
            for position in range(source, target, direction):
                trial[position] = order[position + direction]
        trial[target] = order[source]
        strain = _strain(fluid, trial)
        if strain < current - _HEAT * (1 - step / steps) * math.log(uniform(rng)):
            current = strain
            copy(trial, order)


@inline
def _strain(fluid: _Fluid, order: Ints) -> float:
    """Return a soft maximum of the jobs' strains."""
    for machine in range(len(fluid.done)):
        fluid.done[machine] = 0.0
    highest = 0.0
    for job in order:
        clock = 0.0
        strain = 0.0
        for task in range(at(fluid.first_task, job), at(fluid.first_task, job + 1)):
            machine = at(fluid.machine, task)
            done = at(fluid.done, machine)
            clock = clock if clock > done else done
            through = clock + at(fluid.load, machine) - done
            strain = strain if strain > through else through
            clock += _WAITING * at(fluid.duration, task)
            fluid.done[np.uint64(machine)] = done + at(fluid.duration, task)
        fluid.strain[job] = strain
        highest = max(highest, strain)
    total = 0.0
    for strain in fluid.strain:
        total += math.exp((strain - highest) / _SOFTNESS)
    return highest + _SOFTNESS * math.log(total)
