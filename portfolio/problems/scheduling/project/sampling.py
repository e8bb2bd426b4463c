"""Value-biased sampling: the next activity is drawn with a chance of its value to a power.

An activity is eligible once its predecessors are placed. The list that is being drawn holds the
placed activities, and behind them the eligible ones.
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
    at,
    halted,
    helper,
    inline,
    ints,
    kernel,
    roulette,
)
from portfolio.problems.scheduling.project.model import Project, ProjectModel
from portfolio.problems.scheduling.project.partial_schedule import (
    FIRST_STEP,
    PartialSchedule,
    clear,
    fit,
    lag_to_successor,
    place,
    ready,
)

#: The priority rules.
LST = 0  # the earliest latest start
MST = 1  # the least slack
MTS = 2  # the most successors, direct or not
LPF = 3  # the longest path to the end
RSM = 4  # the least delay to the other eligible activities

#: Of more eligible activities than this, only those that have waited longest are weighed.
_WIDEST = 200
#: The work of weighing one activity.
_WEIGH_WORK = 20
#: The logarithm of no chance.
_EXCLUDED = -math.inf


class Sampler(NamedTuple):
    """A rule with its settings and its scratch. Arrays are per activity, unless noted."""

    rule: int
    degree: float
    parallel: bool  # whether only the activities that can start first are weighed
    least_lag: int  # an arc with this lag or more makes its origin a predecessor
    unit: float  # the 1 in 1 / (1 + time), which follows the file's unit of time
    latest: Ints  # start, in a schedule as long as the longest path
    fixed_logs: Floats  # of the values, for the rules that do not look at the schedule
    structure: Ints  # its cycle structure
    structure_size: Ints  # per cycle structure
    # Scratch:
    missing: Ints  # per cycle structure: activities not yet placed, or 0 before the first is
    waiting_for: Ints  # how many predecessors are not yet placed
    earliest: Ints  # start, as far as is known
    step: Ints  # of the schedule, no later than that start
    logs: Floats  # per eligible activity: the logarithm of its value


def new_sampler(model: ProjectModel, rule: int, degree: float, parallel: bool) -> Sampler:
    """Return a sampler that draws by a rule's values to the power ``degree``."""
    size = model.activities.size
    tails = model.tails
    unit = max(model.activities.duration.mean() / 5, 1.0)
    latest = (model.heads + tails).max() - tails
    if rule == MTS:
        fixed_logs = np.log1p(model.successors)
    elif rule == LPF:
        fixed_logs = np.log(unit + tails)
    else:
        fixed_logs = -np.log(unit + latest)
    return Sampler(
        rule=rule,
        degree=float(degree),
        parallel=parallel,
        least_lag=model.least_lag,
        unit=float(unit),
        latest=latest,
        fixed_logs=fixed_logs,
        structure=model.structure,
        structure_size=np.bincount(model.structure, minlength=size).astype(np.int64),
        missing=ints(size),
        waiting_for=ints(size),
        earliest=ints(size),
        step=ints(size),
        logs=np.zeros(size),
    )


def sample(
    project: Project, schedule: PartialSchedule, sampler: Sampler, rng: Rng, halt: Halt
) -> Ints:
    """Draw a list of all activities. ``schedule`` is scratch, and counts the work.

    The list may break maximum lags, which the serial scheme mends afterwards.
    """
    order = ints(len(project.duration))
    _sample(project, schedule, sampler, order, rng, halt)
    return order


@kernel
def _sample(
    project: Project, schedule: PartialSchedule, sampler: Sampler, order: Ints, rng: Rng, halt: Halt
) -> None:
    clear(project, schedule)
    listed = _list_first_eligible(project, sampler, order)
    for position in range(len(order)):
        # When halted, finish the list as fast as possible.
        count = 1 if halted(halt) else min(listed - position, _WIDEST)
        _weigh(project, schedule, sampler, order[position : position + count])
        schedule.counts.work += _WEIGH_WORK * count
        drawn = position + roulette(rng, sampler.logs, count, sampler.degree)
        order[position], order[drawn] = order[drawn], order[position]

        activity = order[position]
        _fit_earliest(project, schedule, sampler, activity)
        place(project, schedule, activity, sampler.earliest[activity], sampler.step[activity])
        structure = sampler.structure[activity]
        if sampler.missing[structure] == 0:
            sampler.missing[structure] = sampler.structure_size[structure]
        sampler.missing[structure] -= 1
        listed = _list_newly_eligible(project, schedule, sampler, activity, order, listed)


@inline
def _list_first_eligible(project: Project, sampler: Sampler, order: Ints) -> int:
    """Reset the sampler, and list the activities without predecessors. Return their number."""
    listed = 0
    for activity in range(len(order)):
        sampler.missing[activity] = 0
        sampler.earliest[activity] = project.head[activity]
        sampler.step[activity] = FIRST_STEP
        predecessors = 0
        for arc in range(project.first[activity], project.first[activity + 1]):
            if project.lag[arc] >= sampler.least_lag:
                predecessors += 1
        sampler.waiting_for[activity] = predecessors
        if predecessors == 0:
            order[listed] = activity
            listed += 1
    return listed


@inline
def _list_newly_eligible(
    project: Project,
    schedule: PartialSchedule,
    sampler: Sampler,
    placed: int,
    order: Ints,
    listed: int,
) -> int:
    """List the activities that waited only for the one just placed. Return the list's length."""
    backward_row = len(order) + placed
    for arc in range(project.first[backward_row], project.first[backward_row + 1]):
        if lag_to_successor(project, placed, arc) >= sampler.least_lag:
            successor = project.origin[arc]
            sampler.waiting_for[successor] -= 1
            if sampler.waiting_for[successor] == 0:
                order[listed] = successor
                listed += 1
                start, step = ready(project, schedule, successor, project.head[successor])
                sampler.earliest[successor] = start
                sampler.step[successor] = step
    return listed


@inline
def _fit_earliest(
    project: Project, schedule: PartialSchedule, sampler: Sampler, activity: int
) -> None:
    """Raise an activity's earliest start to where the resources suffice."""
    start, step = fit(
        project, schedule, activity, sampler.earliest[activity], sampler.step[activity]
    )
    sampler.earliest[activity] = start
    sampler.step[activity] = step


@helper
def _weigh(project: Project, schedule: PartialSchedule, sampler: Sampler, eligible: Ints) -> None:
    """Write the logarithm of each eligible activity's value to ``sampler.logs``."""
    # A cycle structure that has been begun goes first, before others take its room.
    any_begun = False
    for activity in eligible:
        any_begun |= sampler.missing[sampler.structure[activity]] > 0
    now = HUGE
    for i, activity in enumerate(eligible):
        if any_begun and sampler.missing[sampler.structure[activity]] == 0:
            sampler.logs[i] = _EXCLUDED
        else:
            if sampler.parallel:
                _fit_earliest(project, schedule, sampler, activity)
            sampler.logs[i] = sampler.fixed_logs[activity]
            now = min(now, sampler.earliest[activity])
    overrun, tightest, next_tightest = _urgency(sampler, eligible)
    for i, activity in enumerate(eligible):
        earliest = sampler.earliest[activity]
        latest = sampler.latest[activity]
        if sampler.logs[i] == _EXCLUDED or (sampler.parallel and earliest > now):
            sampler.logs[i] = _EXCLUDED
        elif sampler.rule == MST:
            sampler.logs[i] = -math.log(sampler.unit + latest - earliest + overrun)
        elif sampler.rule == RSM:
            others_latest = (next_tightest if latest == tightest else tightest) + overrun
            delay = max(0, earliest + project.duration[activity] - others_latest)
            sampler.logs[i] = -math.log(sampler.unit + delay)


@inline
def _urgency(sampler: Sampler, eligible: Ints) -> tuple[int, int, int]:
    """Return how far any activity is past its latest start, and the two earliest latest starts.

    The project is sure to overrun by the first, so all latest starts count as that much later.
    """
    overrun = 0
    tightest = next_tightest = HUGE
    for activity in eligible:
        latest = at(sampler.latest, activity)
        overrun = max(overrun, at(sampler.earliest, activity) - latest)
        next_tightest = min(next_tightest, max(tightest, latest))
        tightest = min(tightest, latest)
    return overrun, tightest, next_tightest
