"""Builds schedules by value-biased sampling of dispatch rules (Cicirello and Smith)."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import HUGE, Floats, Ints, Rng, at, ints, kernel, new_rng, uniform
from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing, Shop

MOST_WORK_LEFT, SHORTEST_FIRST, LEAST_WORK_DONE = range(3)
#: Only so many jobs, or four per machine, compete at a time. That keeps huge shops near linear.
_OPEN_JOBS = 200


class _Floor(NamedTuple):
    waiting: Ints  # the next operation of each unfinished job; the first few are open
    ready: Ints  # when its job is free
    starts: Ints  # when it can start
    free: Ints  # per machine


def rule_values(model: JobShopModel, rule: int, degree: float) -> Floats:
    """Return each operation's weight: the rule's value to the power of the bias degree."""
    head, shortest, tail = heads_and_tails(model.data)
    value = (shortest + tail + 1.0, 1.0 / (shortest + 1.0), 1.0 / (head + shortest + 1.0))[rule]
    weights = np.zeros(len(model.shop.first_option))
    weights[model.numbers] = np.maximum((value / value.max()) ** degree, 1e-300)
    return weights


def dispatch(model: JobShopModel, weights: Floats, seed: int) -> tuple[Sequencing, int, int]:
    """Return a schedule in which no machine idles while work waits, its makespan, and the work."""
    shop, jobs = model.shop, model.data.num_jobs
    waiting = shop.job_starts[np.argsort(-weights[shop.job_starts], kind="stable")]
    floor = _Floor(waiting, ints(jobs), ints(jobs), ints(shop.machines))
    result = Sequencing(ints(len(model.numbers)), ints(len(shop.first_option) - 1))
    width = min(jobs, max(_OPEN_JOBS, min(4 * shop.machines, 5 * _OPEN_JOBS)))
    _dispatch(shop, weights, floor, width, result, new_rng(seed))
    return result, int(floor.free.max()), 20_000 + 5 * width * len(shop.machine)


@kernel
def _dispatch(
    shop: Shop, weights: Floats, floor: _Floor, width: int, result: Sequencing, rng: Rng
) -> None:
    waiting, ready, starts, free = floor
    admitted = width
    for turn in range(len(result.order)):
        earliest = HUGE
        for i in range(width):
            operation, soonest = waiting[i], HUGE
            for option in range(
                at(shop.first_option, operation), at(shop.first_option, operation + 1)
            ):
                start = max(ready[i], at(free, at(shop.machine, option)))
                if start + at(shop.duration, option) < soonest:
                    soonest, starts[i] = start + at(shop.duration, option), start
                    result.option[operation] = option
            earliest = min(earliest, starts[i])
        pick, total = 0, 0.0
        for i in range(width):
            if starts[i] == earliest:
                total += weights[waiting[i]]
                if uniform(rng) * total <= weights[waiting[i]]:
                    pick = i
        operation = result.order[turn] = waiting[pick]
        option = result.option[operation]
        ready[pick] = free[shop.machine[option]] = earliest + shop.duration[option]
        waiting[pick] += 1
        if shop.first_option[operation + 1] == shop.first_option[operation + 2]:
            if admitted < len(waiting):
                waiting[pick], ready[pick] = waiting[admitted], 0
                admitted += 1
            else:
                width -= 1
                waiting[pick], ready[pick] = waiting[width], ready[width]
