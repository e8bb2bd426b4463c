"""One pass of each textbook dispatch rule, without chance. A solve starts from the best of them.

A rule takes the most urgent job next; of equal ones, that which is due first. To find it quickly,
jobs are kept in blocks by due date. Each block has a stand-in with the most urgent traits of its
jobs, and is searched only if that would beat the best job so far.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Flags, Floats, Ints, at, halted, helper, inline, kernel
from portfolio.problems.scheduling.one_machine.model import Jobs
from portfolio.problems.scheduling.one_machine.sequence import setup_time
from portfolio.problems.scheduling.triage import backward_order
from portfolio.problems.search.structs import Structs, new_structs

ATC = 0  # apparent tardiness cost; with setups, ATCS
COVERT = 1  # cost over time
WMDD = 2  # weighted modified due date
WSPT = 3  # the most weight per time

#: The look-aheads that textbooks name. Long sequences gain from far longer ones, a factor apart.
_LOOK_AHEADS = (0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0)
_LOOK_AHEAD_FACTOR = 2
#: For ATCS: the shares of the mean setup that divide a job's urgency by e.
_SETUP_SCALES = (0.05, 0.1, 0.2, 0.5, 1.0)
_BLOCK = 64
#: Keeps divisors, and what logarithms are taken of, above zero.
_TINY = 1e-9


class Rule(NamedTuple):
    """A dispatch rule with its parameters."""

    kind: int
    look_ahead: float = 1.0  # slack counts in so many durations: the mean one, or the job's own
    #: For ATC, what a tick of setup takes off the logarithm of urgency. For the others, 1 if the
    #: setup counts as part of the job, or else 0.
    setup_weight: float = 0.0


class _Traits:
    """What makes a job urgent."""

    weight: float
    duration: float
    due: float
    latest_start: float
    weight_per_time: float
    log_weight_per_time: float


class _Queue(NamedTuple):
    """The jobs by due date."""

    job: Ints
    is_waiting: Flags
    traits: Structs
    stand_ins: Structs  # per block


def best_dispatched(jobs: Jobs, halt: Halt) -> Ints:
    """Return the cheapest order that any rule gives. When halted, fewer rules are tried."""
    return min(_orders(jobs, halt), key=lambda order: order_cost(jobs, order))


def dispatched(jobs: Jobs, rule: Rule, halt: Halt) -> Ints:
    """Return the order that a rule gives. When halted, the rest of it is by due date."""
    by_due_date = jobs.due[:-1].argsort(kind="stable")
    size = len(by_due_date)
    weight = jobs.weight[by_due_date]
    duration = jobs.duration[by_due_date]
    due = jobs.due[by_due_date]
    weight_per_time = weight / np.maximum(duration, _TINY)
    traits = new_structs(
        _Traits,
        size,
        weight=weight,
        duration=duration,
        due=due,
        latest_start=due - duration,
        weight_per_time=weight_per_time,
        log_weight_per_time=np.log(np.maximum(weight_per_time, _TINY**4)),
    )
    stand_ins = new_structs(_Traits, math.ceil(size / _BLOCK))
    queue = _Queue(by_due_date, np.ones(size, np.bool_), traits, stand_ins)
    order = np.empty_like(by_due_date)
    placed = _dispatch(jobs, rule, queue, order, halt)
    order[placed:] = by_due_date[queue.is_waiting]
    return order


def order_ends(jobs: Jobs, order: Ints) -> Floats:
    """Return when each position of an order ends."""
    previous = np.append(len(order), order[:-1])
    return (jobs.setup[previous * jobs.stride + order] + jobs.duration[order]).cumsum()


def order_cost(jobs: Jobs, order: Ints) -> float:
    """Return the weighted tardiness of an order."""
    tardiness = np.maximum(order_ends(jobs, order) - jobs.due[order], 0)
    return float((jobs.weight[order] * tardiness).sum())


def _orders(jobs: Jobs, halt: Halt) -> Iterator[Ints]:
    # The earliest due date, the least slack and the shortest time need only sorting.
    for key in jobs.due, jobs.due - jobs.duration, jobs.duration:
        yield key[:-1].argsort(kind="stable")
    yield backward_order(jobs.duration[:-1] + jobs.mean_setup, jobs.weight[:-1], jobs.due[:-1])
    for rule in _rules(jobs):
        yield dispatched(jobs, rule, halt)
        if halt[0]:
            return


def _rules(jobs: Jobs) -> Iterator[Rule]:
    look_ahead, setup_scale = _fitted_scales(jobs)
    yield _atcs(jobs, look_ahead, setup_scale)
    for setup_weight in (1.0, 0.0) if jobs.mean_setup else (0.0,):
        yield Rule(WSPT, setup_weight=setup_weight)
        yield Rule(WMDD, setup_weight=setup_weight)
    if jobs.mean_setup:
        yield from (_atcs(jobs, look_ahead, scale) for scale in _SETUP_SCALES)
    for look_ahead in _look_aheads(len(jobs.due) - 1):
        yield _atcs(jobs, look_ahead, setup_scale)
        yield Rule(COVERT, look_ahead, setup_weight=1.0)


def _look_aheads(size: int) -> Iterator[float]:
    yield from _LOOK_AHEADS
    look_ahead = _LOOK_AHEADS[-1] * _LOOK_AHEAD_FACTOR
    while look_ahead < size / _LOOK_AHEAD_FACTOR:
        yield look_ahead
        look_ahead *= _LOOK_AHEAD_FACTOR


def _atcs(jobs: Jobs, look_ahead: float, setup_scale: float) -> Rule:
    return Rule(ATC, look_ahead, 1 / max(setup_scale * float(jobs.mean_setup), _TINY))


def _fitted_scales(jobs: Jobs) -> tuple[float, float]:
    """Return the look-ahead and the setup scale of ATCS, by Lee, Bhaskaran and Pinedo (1997)."""
    due = jobs.due[:-1]
    mean_duration = max(jobs.duration[:-1].mean(), _TINY)
    makespan = len(due) * (mean_duration + jobs.mean_setup)
    tightness = 1 - due.mean() / makespan
    spread = np.ptp(due) / makespan
    severity = max(jobs.mean_setup / mean_duration, _TINY)
    look_ahead = 4.5 + spread if spread <= 0.5 else 6 - 2 * spread
    setup_scale = tightness / (2 * math.sqrt(severity))
    # The formulas fall below zero for due dates that lie far beyond the makespan.
    return float(max(look_ahead, _LOOK_AHEADS[0])), float(max(setup_scale, 0.01))


@kernel
def _dispatch(jobs: Jobs, rule: Rule, queue: _Queue, order: Ints, halt: Halt) -> int:
    """Fill ``order``, and return how far: to its end, unless halted."""
    size = len(order)
    for block in range(len(queue.stand_ins)):
        _renew_stand_in(queue, block)
    duration_left = 0.0
    for job in range(size):
        duration_left += jobs.duration[job]
    last = size  # the dummy job
    now = 0.0
    for position in range(size):
        if halted(halt):
            return position
        mean_duration = max(duration_left / (size - position), _TINY)
        chosen = _most_urgent(jobs, rule, queue, last, now, mean_duration)
        queue.is_waiting[chosen] = False
        _renew_stand_in(queue, chosen // _BLOCK)
        job = queue.job[chosen]
        order[position] = job
        now += setup_time(jobs, last, job) + jobs.duration[job]
        duration_left -= jobs.duration[job]
        last = job
    return size


@inline
def _most_urgent(
    jobs: Jobs, rule: Rule, queue: _Queue, last: int, now: float, mean_duration: float
) -> int:
    """Return the place in the queue of the job to start ``now``, after the job ``last``."""
    slack_weight = 1 / (rule.look_ahead * mean_duration)
    chosen = 0
    highest = -math.inf
    for block in range(len(queue.stand_ins)):
        stand_in = at(queue.stand_ins, block)
        # A setup makes no job more urgent, so the stand-in has none.
        if stand_in.due == math.inf or _urgency(rule, stand_in, 0.0, now, slack_weight) <= highest:
            continue
        for place in range(block * _BLOCK, min((block + 1) * _BLOCK, len(queue.job))):
            if at(queue.is_waiting, place):
                setup = setup_time(jobs, last, at(queue.job, place))
                urgency = _urgency(rule, at(queue.traits, place), setup, now, slack_weight)
                if urgency > highest:
                    chosen = place
                    highest = urgency
    return chosen


@inline
def _urgency(rule: Rule, job: _Traits, setup: float, now: float, slack_weight: float) -> float:
    """Return a rule's priority for a job; for ATC, its logarithm."""
    slack = max(job.latest_start - now, 0.0)
    counted_setup = setup * rule.setup_weight
    if rule.kind == ATC:
        return job.log_weight_per_time - slack * slack_weight - counted_setup
    weight_per_time = job.weight_per_time
    if counted_setup > 0:
        weight_per_time = job.weight / (job.duration + counted_setup)
    if rule.kind == COVERT:
        return weight_per_time * max(1 - slack / max(rule.look_ahead * job.duration, _TINY), 0.0)
    if rule.kind == WMDD and job.due > now:
        return min(weight_per_time, job.weight / (job.due - now))
    return weight_per_time


@helper
def _renew_stand_in(queue: _Queue, block: int) -> None:
    """Give a block's stand-in the most urgent traits of its jobs. With none, it is never due."""
    weight = duration = weight_per_time = 0.0
    due = latest_start = math.inf
    log_weight_per_time = -math.inf
    for place in range(block * _BLOCK, min((block + 1) * _BLOCK, len(queue.job))):
        if at(queue.is_waiting, place):
            job = at(queue.traits, place)
            weight = max(weight, job.weight)
            duration = max(duration, job.duration)
            due = min(due, job.due)
            latest_start = min(latest_start, job.latest_start)
            weight_per_time = max(weight_per_time, job.weight_per_time)
            log_weight_per_time = max(log_weight_per_time, job.log_weight_per_time)
    stand_in = queue.stand_ins[block]
    stand_in.weight = weight
    stand_in.duration = duration
    stand_in.due = due
    stand_in.latest_start = latest_start
    stand_in.weight_per_time = weight_per_time
    stand_in.log_weight_per_time = log_weight_per_time
