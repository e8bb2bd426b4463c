"""Tiny random plants with every feature, and their best schedules by brute force.

The rules are stated here a second time, tick by tick, from the draft and without the package's
calendars or checker. Every start of every task is tried, in every mode and order.
"""

import math
from functools import cache
from itertools import pairwise, permutations, product
from typing import NamedTuple

import numpy as np

from portfolio.problems.scheduling.building import Draft, Link, Started
from portfolio.problems.scheduling.building_calendars import Span
from portfolio.problems.scheduling.objectives import NAMES, NEED_DUE_DATES, Objective

JOB_OF = [0, 0, 1, 2]
LAST_TASKS = [1, 2, 3]
TASKS = len(JOB_OF)
PERIOD = 6
#: Every job has to end by then, or no schedule that ends later is worth having.
LATEST = 26
_TICKS = np.arange(-60, 200)
_ZERO = 60


def random_plant(seed):
    """Return four tasks on up to two machines, with each feature about half of the time."""
    rng = np.random.default_rng(seed)

    def sometimes(share=0.5):
        return rng.random() < share

    def dates(low, high, share_missing):
        return np.where(rng.random(3) < share_missing, np.nan, rng.integers(low, high, 3))

    def span(within, longest):
        start = int(rng.integers(within))
        owner = [{}, {"machine": 0}, {"machine": 1}, {"resource": 0}][rng.integers(4)]
        if "resource" in owner and not len(draft.capacity):
            owner = {}
        return Span(start, start + int(rng.integers(longest - 1, longest + 1)), **owner)

    first_mode = np.append(0, rng.permutation([1, 1, 2, rng.integers(1, 3)]).cumsum())
    modes = first_mode[-1]
    draft = Draft(
        "plant",
        ["A", "B", "C"],
        rng.choice([0, 1, 1, 2, 2, 3], modes),
        first_task=np.array([0, 2, 3, 4]),
        first_mode=first_mode,
        machine=rng.choice([-1, 0, 0, 0, 1, 1], modes),
        machine_names=["saw", "lathe"],
        job_release=dates(0, 4, 0.5),
        weight=rng.integers(0, 4, 3),
    )
    for _ in range(rng.choice([0, 0, 1, 2])):
        before, after = rng.permutation(TASKS)[:2].tolist()
        draft.links.append(Link(before, after, int(rng.integers(-3, 3)), sometimes(), sometimes()))
    if sometimes():
        draft.capacity = [2]
        draft.demand = rng.choice([0, 1, 1, 1, 2, 2, 2, 2, 2, 3], (modes, 1))
    if sometimes(0.3):
        draft.stock = [4, 5]
        draft.consumption = rng.integers(0, 3, (modes, 2))
    if sometimes(0.7):
        draft.due = dates(-1, 10, 0.2)
        draft.due[rng.integers(3)] = rng.integers(12)
    if sometimes(0.4):
        draft.deadline = dates(3, 11, 0.2)
    if sometimes():
        draft.family = rng.integers(0, 2, 3)
        draft.setups = rng.integers(0, 3, (2, 3, 2))
    if sometimes():
        draft.period = PERIOD
        draft.shifts = [span(PERIOD, 5) for _ in range(rng.integers(1, 3))]
    if sometimes():
        draft.downtime = [span(8, 2) for _ in range(rng.integers(1, 3))]
    draft.may_pause = rng.random(TASKS) < 0.85
    draft.counts_working_time = sometimes()
    if sometimes(0.3):
        draft.release = int(rng.integers(1, 4))
        for task in rng.choice([0, 2, 3], rng.choice([0, 1, 1, 2]), replace=False):
            start = int(rng.integers(draft.release))
            draft.started.append(Started(int(first_mode[task]), start))
    if sometimes(0.75):
        names = [name for name in NAMES if draft.due is not None or name not in NEED_DUE_DATES]
        chosen = rng.choice(names, rng.choice([1, 1, 2, 3]), replace=False).tolist()
        weights = [1] if len(chosen) == 1 else rng.choice([0.5, 1, 3], len(chosen)).tolist()
        draft.objective = Objective.of(dict(zip(chosen, weights, strict=True)))
    return draft


def _is_at_work(draft, machine=None, resource=None):
    """Return for each tick whether a machine, a resource or else the plant works."""
    owner = (machine, resource)
    shifts = [span for span in draft.shifts if span[2:] == owner]
    shifts = shifts or [span for span in draft.shifts if span[2:] == (None, None)]
    works = np.full(len(_TICKS), not shifts)
    for span in shifts:
        works |= (_TICKS - span.start) % draft.period < span.end - span.start
    for span in draft.downtime:
        if span[2:] in (owner, (None, None)):
            works &= (span.start > _TICKS) | (span.end <= _TICKS)
    return works


def _worked(works, time):
    return np.append(0, works.cumsum())[time + _ZERO]


def _placements(draft, task, mode):
    """Return the starts that the task may have in this mode by itself, and their ends."""
    needs = [_is_at_work(draft, machine=draft.machine[mode])] if draft.machine[mode] >= 0 else []
    if len(draft.capacity) and draft.demand[mode, 0]:
        needs.append(_is_at_work(draft, resource=0))
    working_ticks = _TICKS[np.all(needs or [_is_at_work(draft)], axis=0)]
    duration = draft.duration[mode]
    own_modes = range(*draft.first_mode[task : task + 2])
    begun = [each for each in draft.started if each.mode in own_modes]
    release = int(np.nanmax([draft.release, draft.job_release[JOB_OF[task]]]))
    starts = (
        [each.start for each in begun if each.mode == mode] if begun else range(release, LATEST)
    )
    placements = []
    for start in starts:
        used = working_ticks[working_ticks >= start][:duration]
        if len(used) < duration:
            continue
        end = used[-1] + 1 if duration else start
        starts_at_work = not duration or used[0] == start
        if begun or (starts_at_work and (draft.may_pause[task] or end == start + duration)):
            placements.append((start, end))
    return np.array(placements, int).reshape(-1, 2), bool(begun)


class Schedules(NamedTuple):
    """All schedules with one choice of modes and orders, whether they meet the deadlines or not."""

    modes: tuple
    order: tuple
    start: np.ndarray  #: (tasks, schedules)
    cost: np.ndarray
    makespan: np.ndarray
    overrun: np.ndarray  #: (jobs, schedules): the time past the deadline


def schedules(draft):
    """Yield the schedules of each choice of modes and of orders on the machines."""
    for modes in product(*(range(*pair) for pair in pairwise(draft.first_mode))):
        if len(draft.stock) and (draft.consumption[list(modes)].sum(axis=0) > draft.stock).any():
            continue
        placements, begun = zip(
            *map(_placements, [draft] * TASKS, range(TASKS), modes), strict=True
        )
        choice = np.indices([len(each) for each in placements]).reshape(TASKS, -1)
        first, second = placements[:2]
        choice = choice[:, second[choice[1], 0] >= first[choice[0], 1]]
        start, end = np.stack(
            [each[rows].T for each, rows in zip(placements, choice, strict=True)], 1
        )
        valid = _keeps_links(draft, start, end) & _keeps_capacity(draft, modes, start, end)
        start = start[:, valid]
        end = end[:, valid]
        on_machines = [task for task in range(TASKS) if draft.machine[modes[task]] >= 0]
        for order in permutations(on_machines):
            machines = [draft.machine[modes[task]] for task in order]
            if machines == sorted(machines):
                valid, setups = _keeps_order(draft, modes, order, begun, start, end)
                yield _costed(draft, modes, order, start[:, valid], end[:, valid], setups)


def _keeps_links(draft, start, end):
    valid = np.ones(start.shape[1], bool)
    plant = _is_at_work(draft)
    for link in draft.links:
        origin = (end if link.from_end else start)[link.before]
        target = (end if link.to_end else start)[link.after]
        if draft.counts_working_time and link.lag:
            valid &= _worked(plant, target) >= _worked(plant, origin) + link.lag
        else:
            valid &= target >= origin + link.lag
    return valid


def _keeps_capacity(draft, modes, start, end):
    valid = np.ones(start.shape[1], bool)
    if len(draft.capacity):
        for moment in start:
            in_use = draft.demand[list(modes), 0] @ ((start <= moment) & (moment < end))
            valid &= in_use <= draft.capacity[0]
    return valid


def _keeps_order(draft, modes, order, begun, start, end):
    valid = np.ones(start.shape[1], bool)
    total = 0
    for machine in 0, 1:
        works = _is_at_work(draft, machine=machine)
        free = 0
        family = -1
        for task in (task for task in order if draft.machine[modes[task]] == machine):
            valid &= start[task] >= free
            if draft.setups is not None:
                setup = draft.setups[machine, family, draft.family[JOB_OF[task]]]
                family = draft.family[JOB_OF[task]]
                total += setup
                if setup and not begun[task]:
                    valid &= _worked(works, start[task]) >= _worked(works, free) + setup
            free = end[task]
    return valid, total


def _costed(draft, modes, order, start, end, setups):
    job_end = end[LAST_TASKS]

    def past(dates):
        dates = np.full(3, np.nan) if dates is None else dates
        return job_end - np.nan_to_num(dates, nan=math.inf)[:, None]

    lateness = past(draft.due)
    measures = {
        "makespan": end.max(axis=0),
        "tardiness": draft.weight @ lateness.clip(0),
        "late-jobs": draft.weight @ (lateness > 0),
        "max-lateness": lateness.max(axis=0),
        "flow-time": draft.weight @ (job_end - np.nan_to_num(draft.job_release)[:, None]),
        "setups": np.full(end.shape[1], setups),
    }
    objective = draft.objective or Objective.default(draft.due is not None)
    cost = sum(weight * measures[name] for name, weight in objective.weights.items())
    cost = cost / objective.parts
    return Schedules(modes, order, start, cost, measures["makespan"], past(draft.deadline))


class Truth(NamedTuple):
    cost: float  #: infinite if there is no schedule
    makespan: float  #: the least at that cost
    overruns: np.ndarray  #: (jobs, schedules): how far past their deadlines the jobs can end


@cache
def truth(seed):
    """Return the best that the random plant of a seed allows."""
    best = (math.inf, math.inf)
    overruns = [np.empty((3, 0))]
    for each in schedules(random_plant(seed)):
        in_time = (each.overrun <= 0).all(axis=0)
        if in_time.any():
            cost = each.cost[in_time].min()
            best = min(best, (cost, each.makespan[in_time & (each.cost == cost)].min()))
        elif best[0] == math.inf:
            overruns.append(each.overrun)
    return Truth(*best, np.hstack(overruns))
