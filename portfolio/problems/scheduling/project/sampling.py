"""Value-biased sampling: the next activity is drawn with a chance of its value to a power."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import (
    HUGE,
    Floats,
    Ints,
    Rng,
    at,
    halted,
    helper,
    ints,
    kernel,
    roulette,
)
from portfolio.problems.scheduling.project.model import FORWARD, Project, ProjectModel
from portfolio.problems.scheduling.project.serial import (
    WORK,
    PartialSchedule,
    clear,
    fit,
    place,
    ready,
)

#: Latest start, least slack, most successors, longest path, and least delay to the others.
LST, MST, MTS, LPF, RSM = range(5)
#: Of more eligible activities than this, only those that have waited longest are weighed.
_WIDEST = 200


class Sampler(NamedTuple):
    rule: int
    degree: float
    parallel: bool  # whether only the activities that can start first are weighed
    least_lag: int
    unit: float  # the 1 in 1 / (1 + time), which follows the file's unit of time
    latest: Ints
    values: Floats  # logarithms, where the rule does not look at the schedule
    group: Ints
    missing: Ints  # per cycle structure: activities not yet placed, or 0 before the first is
    sizes: Ints
    waiting: Ints  # per activity: predecessors not yet placed
    earliest: Ints
    step: Ints
    weights: Floats


def new_sampler(model: ProjectModel, rule: int, degree: float, parallel: bool) -> Sampler:
    size, tails = model.instance.size, model.tails
    unit = max(model.instance.duration.mean() / 5, 1.0)
    latest = (model.heads + tails).max() - tails
    values = {MTS: np.log1p(model.successors), LPF: np.log(unit + tails)}
    return Sampler(
        rule,
        float(degree),
        parallel,
        model.least_lag,
        float(unit),
        latest,
        values.get(rule, -np.log(unit + latest)),
        model.group,
        ints(size),
        np.bincount(model.group, minlength=size).astype(np.int64),
        waiting=ints(size),
        earliest=ints(size),
        step=ints(size),
        weights=np.zeros(size),
    )


@kernel
def sample(
    project: Project, board: PartialSchedule, sampler: Sampler, order: Ints, rng: Rng, halt: Ints
) -> None:
    """Fill in an order. Maximum lags may be broken; the serial scheme mends that afterwards."""
    size, eligible = len(order), 0
    clear(project, board)
    for activity in range(size):
        sampler.waiting[activity] = sampler.missing[activity] = sampler.step[activity] = 0
        sampler.earliest[activity] = project.head[activity]
        for arc in range(project.first[activity], project.first[activity + 1]):
            sampler.waiting[activity] += project.lag[arc] >= sampler.least_lag
        if not sampler.waiting[activity]:
            order[eligible], eligible = activity, eligible + 1
    for position in range(size):
        count = 1 if halted(halt) else min(eligible - position, _WIDEST)
        _weigh(project, board, sampler, order[position : position + count])
        chosen = position + roulette(rng, sampler.weights, count, sampler.degree)
        activity = order[chosen]
        order[chosen], order[position] = order[position], activity
        start, step = fit(
            project, board, activity, sampler.earliest[activity], sampler.step[activity]
        )
        place(project, board, activity, start, step)
        group = sampler.group[activity]
        sampler.missing[group] = (sampler.missing[group] or sampler.sizes[group]) - 1
        for arc in range(project.first[size + activity], project.first[size + activity + 1]):
            after = project.origin[arc]
            lag = project.lag[arc] + project.duration[activity] - project.duration[after]
            if lag >= sampler.least_lag:
                sampler.waiting[after] -= 1
                if not sampler.waiting[after]:
                    order[eligible], eligible = after, eligible + 1
                    allowed = ready(project, board, FORWARD + after, project.head[after])
                    sampler.earliest[after], sampler.step[after] = allowed
        board.counts[WORK] += 20 * count


@helper
def _weigh(project: Project, board: PartialSchedule, sampler: Sampler, eligible: Ints) -> None:
    """Write the logarithm of each value. A cycle structure that has been begun goes first."""
    begun, now, tightest, next_tightest = False, HUGE, HUGE, HUGE
    for activity in eligible:
        begun |= sampler.missing[sampler.group[activity]] > 0
        latest = at(sampler.latest, activity)
        tightest, next_tightest = min(tightest, latest), min(next_tightest, max(tightest, latest))
    for i, activity in enumerate(eligible):
        sampler.weights[i] = -math.inf
        if sampler.missing[sampler.group[activity]] or not begun:
            if sampler.parallel:
                sampler.earliest[activity], sampler.step[activity] = fit(
                    project, board, activity, sampler.earliest[activity], sampler.step[activity]
                )
            sampler.weights[i], now = sampler.values[activity], min(now, sampler.earliest[activity])
    least_slack = HUGE
    for activity in eligible:
        least_slack = min(least_slack, sampler.latest[activity] - sampler.earliest[activity], 0)
    for i, activity in enumerate(eligible):
        earliest, latest = sampler.earliest[activity], sampler.latest[activity]
        if sampler.weights[i] == -math.inf or (sampler.parallel and earliest > now):
            sampler.weights[i] = -math.inf
        elif sampler.rule == MST:
            sampler.weights[i] = -math.log(sampler.unit + latest - earliest - least_slack)
        elif sampler.rule == RSM:
            others = (next_tightest if latest == tightest else tightest) - least_slack
            delay = max(0, earliest + project.duration[activity] - others)
            sampler.weights[i] = -math.log(sampler.unit + delay)
