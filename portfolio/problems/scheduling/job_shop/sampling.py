"""Builds schedules by value-biased sampling of dispatch rules (Cicirello and Smith).

Every step looks at all open jobs, and gives each the machine on which it would end first. That is
far slower than the queues of ``dispatch``, but it chooses machines at the last moment.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import (
    HUGE,
    Floats,
    Ints,
    Rng,
    at,
    inline,
    ints,
    kernel,
    new_rng,
    uniform,
)
from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.job_shop.dispatch import Rule
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing, Shop

#: Only so many jobs are open, that is, compete at a time. That keeps huge shops near linear.
_OPEN_PER_MACHINE = 4
_FEWEST_OPEN = 200
_MOST_OPEN = 1000
#: The work of a schedule: a fixed part, and per open job and option.
_SCHEDULE_WORK = 20_000
_OPTION_WORK = 5
#: Keeps a weight above zero under a strong bias.
_LEAST_WEIGHT = 1e-300

MOST_WORK_LEFT = 0
SHORTEST_FIRST = 1
LEAST_WORK_DONE = 2


class Drawn(NamedTuple):
    sequencing: Sequencing
    makespan: int
    work: int


class _Preference(NamedTuple):
    """How to choose among the operations that can start first."""

    values: Floats  # per operation: its weight in a draw, or else its key as in ``Rule``
    is_drawn: bool
    arrival: float = 0.0  # as in ``Rule``


class _Floor(NamedTuple):
    """The unfinished jobs, each in a slot; the open ones come first."""

    operation: Ints  # per slot: the job's next one
    job_free: Ints  # per slot: when the job's previous operation ends
    start: Ints  # per slot: when the operation can start
    machine_free: Ints  # per machine


def rule_weights(model: JobShopModel, rule: int, degree: float) -> Floats:
    """Return each operation's weight: its value by a rule, to the power ``degree``."""
    head, shortest, tail = heads_and_tails(model.data)
    if rule == MOST_WORK_LEFT:
        value = shortest + tail + 1.0
    elif rule == SHORTEST_FIRST:
        value = 1.0 / (shortest + 1.0)
    else:
        value = 1.0 / (head + shortest + 1.0)
    weights = np.zeros(len(model.shop.first_option))
    weights[model.numbers] = np.maximum((value / value.max()) ** degree, _LEAST_WEIGHT)
    return weights


def draw_schedule(model: JobShopModel, weights: Floats, seed: int) -> Drawn:
    """Draw a schedule in which no machine idles while work waits.

    Of the operations that can start first, each is drawn with a chance in proportion to its weight.
    """
    shop = model.shop
    heaviest_first = np.argsort(-weights[shop.job_starts], kind="stable")
    most_open = min(max(_FEWEST_OPEN, _OPEN_PER_MACHINE * shop.machines), _MOST_OPEN)
    return _built(model, _Preference(weights, True), heaviest_first, most_open, seed)


def follow_rule(model: JobShopModel, rule: Rule) -> Drawn:
    """Make a forward pass by a rule's ranks, with all jobs open. It takes O(jobs * options)."""
    jobs = model.data.num_jobs
    return _built(model, _Preference(rule.keys, False, rule.arrival), np.arange(jobs), jobs, seed=0)


def _built(
    model: JobShopModel, preference: _Preference, job_order: Ints, most_open: int, seed: int
) -> Drawn:
    """Build a schedule, and open the jobs in the order given."""
    shop = model.shop
    jobs = len(job_order)
    floor = _Floor(shop.job_starts[job_order], ints(jobs), ints(jobs), ints(shop.machines))
    open_jobs = min(jobs, most_open)
    sequencing = Sequencing(ints(len(model.numbers)), ints(len(shop.first_option) - 1))
    _draw(shop, preference, floor, open_jobs, sequencing, new_rng(seed))
    work = _SCHEDULE_WORK + _OPTION_WORK * open_jobs * len(shop.machine)
    return Drawn(sequencing, int(floor.machine_free.max()), work)


@kernel
def _draw(
    shop: Shop,
    preference: _Preference,
    floor: _Floor,
    open_jobs: int,
    sequencing: Sequencing,
    rng: Rng,
) -> None:
    """Fill in ``sequencing``, and use up ``floor``."""
    admitted = open_jobs
    for position in range(len(sequencing.order)):
        now = _choose_options(shop, floor, open_jobs, sequencing.option)
        if preference.is_drawn:
            slot = _draw_slot(floor, preference.values, open_jobs, now, rng)
        else:
            slot = _first_slot(floor, preference, open_jobs, now)
        operation = floor.operation[slot]
        option = sequencing.option[operation]
        end = now + shop.duration[option]
        sequencing.order[position] = operation
        floor.machine_free[shop.machine[option]] = end

        # The gap that follows a job has no options.
        job_goes_on = shop.first_option[operation + 1] < shop.first_option[operation + 2]
        if job_goes_on:
            floor.operation[slot] = operation + 1
            floor.job_free[slot] = end
        elif admitted < len(floor.operation):
            floor.operation[slot] = floor.operation[admitted]
            floor.job_free[slot] = 0
            admitted += 1
        else:
            open_jobs -= 1
            floor.operation[slot] = floor.operation[open_jobs]
            floor.job_free[slot] = floor.job_free[open_jobs]


@inline
def _choose_options(shop: Shop, floor: _Floor, open_jobs: int, options: Ints) -> int:
    """Give each open job's operation the option that ends first. Return the earliest start."""
    earliest = HUGE
    for slot in range(open_jobs):
        operation = floor.operation[slot]
        job_free = floor.job_free[slot]
        best_option = 0
        best_start = best_end = HUGE
        for option in range(at(shop.first_option, operation), at(shop.first_option, operation + 1)):
            start = max(job_free, at(floor.machine_free, at(shop.machine, option)))
            end = start + at(shop.duration, option)
            if end < best_end:
                best_option = option
                best_start = start
                best_end = end
        options[np.uint64(operation)] = best_option
        floor.start[slot] = best_start
        earliest = min(earliest, best_start)
    return earliest


@inline
def _draw_slot(floor: _Floor, weights: Floats, open_jobs: int, now: int, rng: Rng) -> int:
    """Draw one of the jobs that can start now, by weight, in one pass (reservoir sampling)."""
    drawn = 0
    total = 0.0
    for slot in range(open_jobs):
        if at(floor.start, slot) == now:
            weight = at(weights, at(floor.operation, slot))
            total += weight
            if uniform(rng) * total <= weight:
                drawn = slot
    return drawn


@inline
def _first_slot(floor: _Floor, preference: _Preference, open_jobs: int, now: int) -> int:
    """Return the job with the lowest rank of those that can start now."""
    first = 0
    lowest = np.inf
    for slot in range(open_jobs):
        if at(floor.start, slot) == now:
            key = at(preference.values, at(floor.operation, slot))
            rank = key + preference.arrival * at(floor.job_free, slot)
            if rank < lowest:
                lowest = rank
                first = slot
    return first
