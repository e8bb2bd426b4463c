"""Estimates when operations should run, by meeting the jobs' and the machines' demands in turn.

It is easy to move given starts a little so that no job overlaps itself before a horizon, and just
as easy for the machines. Going back and forth between the two settles which jobs run early and
which late, before any conflict is resolved. Unlike dispatching, it lets a machine wait.
"""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing

#: The work of a round: a fixed part, and per operation.
_ROUND_WORK = 80_000
_OPERATION_WORK = 110
_MOST_ROUNDS = 400
#: The range of the noise on a job's first starts, as a share of the time that it can spare.
_NOISE = (0.005, 0.05)
#: Without reflection, a horizon down to this share of the bound packs more machines tightly.
_LEAST_HORIZON = 0.94


class _Tasks(NamedTuple):
    duration: Floats
    horizon: float


def projected(
    model: JobShopModel, options: Ints, reflection: float, work: int, seed: int, halt: Halt
) -> Sequencing:
    """Return the tasks, with those options, in the order of their estimated times.

    With a ``reflection`` of 0, the two projections alternate, and soon come to rest. Above that,
    what they disagree on is carried from round to round at that rate (relaxed Douglas-Rachford).
    That finds the one tight fit of a shop in which neither jobs nor machines have time to spare.
    """
    data = model.data
    machine = data.machine[options]
    rng = np.random.default_rng(seed)
    share = 1.0 if reflection else rng.uniform(_LEAST_HORIZON, 1.0)
    tasks = _Tasks(data.duration[options].astype(float), share * model.shop.bound + 1)
    head, shortest, tail = heads_and_tails(data)
    length = head + shortest + tail
    noise = rng.normal(0, rng.uniform(*_NOISE), data.num_jobs)[data.job_of]
    starts = head + (tasks.horizon - length) * ((head + shortest / 2) / (length + 1) + noise)

    in_routes = np.arange(data.num_tasks)
    by_jobs = _without_overlap(tasks, starts, data.job_of, in_routes)
    rounds = work // (_ROUND_WORK + _OPERATION_WORK * data.num_tasks)
    for _ in range(min(rounds, _MOST_ROUNDS)):
        if halt[0]:
            break
        wanted = 2 * by_jobs - starts if reflection else by_jobs
        middle = wanted + tasks.duration / 2
        on_machines = np.argsort(machine * (np.ptp(middle) + 1) + middle)
        by_machines = _without_overlap(tasks, wanted, machine, on_machines)
        starts = starts + reflection * (by_machines - by_jobs) if reflection else by_machines
        by_jobs = _without_overlap(tasks, starts, data.job_of, in_routes)
    middle = by_jobs + tasks.duration / 2
    # Sorted within each job, lest rounding put a step before the one that it follows.
    return model.sequencing(middle[np.lexsort((middle, data.job_of))], options)


def _without_overlap(tasks: _Tasks, starts: Floats, owner: Ints, order: Ints) -> Floats:
    """Return starts near the given ones, at which each owner does its tasks in ``order``.

    An owner is a job or a machine, and ``order`` lists the tasks owner by owner.
    """
    duration = tasks.duration[order]
    owner = owner[order]
    loads = np.bincount(owner, duration)
    work_before = duration.cumsum() - duration - (loads.cumsum() - loads)[owner]
    spare = np.maximum(tasks.horizon - loads, 0)[owner]
    # An owner's idle time so far can only grow. The offset keeps the owners apart in one pass.
    offset = owner * tasks.horizon
    idle = np.clip(starts[order] - work_before, 0, spare) + offset
    pushed_later = np.maximum.accumulate(idle)
    pushed_earlier = np.minimum.accumulate(idle[::-1])[::-1]
    moved = np.empty_like(starts)
    moved[order] = work_before + (pushed_later + pushed_earlier) / 2 - offset
    return moved
