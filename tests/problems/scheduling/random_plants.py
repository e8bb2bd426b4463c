"""Small random plants with any mix of features, for the tests of the general search."""

import numpy as np

from portfolio.core.errors import InvalidSolution
from portfolio.problems.scheduling import checker
from portfolio.problems.scheduling.building import Draft, Link, Started, build
from portfolio.problems.scheduling.building_calendars import Span
from portfolio.problems.scheduling.general.model import build_model
from portfolio.problems.scheduling.objectives import NAMES, Objective

FEATURES = ("links", "cycles", "resources", "stocks", "deadlines", "setups", "time off", "fixed")


def random_draft(seed, features=FEATURES, jobs=7):
    """Return jobs of up to four tasks on three machines, with each feature half of the time."""
    rng = np.random.default_rng(seed)
    used = {feature for feature in features if rng.random() < 0.5}
    first_task = np.append(0, rng.integers(1, 5, jobs).cumsum())
    tasks = first_task[-1]
    first_mode = np.append(0, rng.integers(1, 4, tasks).cumsum())
    modes = first_mode[-1]
    names = rng.choice(NAMES, rng.integers(1, 3), replace=False).tolist()
    draft = Draft(
        "plant",
        list(range(jobs)),
        rng.integers(0, 6, modes),
        first_task=first_task,
        first_mode=first_mode,
        machine=rng.choice([-1, 0, 0, 1, 1, 2, 2], modes),
        machine_names=["saw", "lathe", "mill"],
        job_release=rng.integers(0, 2 * jobs, jobs),
        due=rng.integers(0, 4 * jobs, jobs),
        weight=rng.integers(0, 4, jobs),
        objective=Objective.of("+".join(names)) if rng.random() < 0.7 else None,
    )
    if "links" in used:
        for _ in range(3):
            before, after = np.sort(rng.choice(tasks, 2, replace=False)).tolist()
            draft.links.append(Link(before, after, int(rng.integers(-4, 4)), *rng.random(2) < 0.5))
    if "cycles" in used:
        for job in np.flatnonzero(np.diff(first_task) > 1)[:2]:
            draft.links.append(Link(first_task[job] + 1, first_task[job], -9, False, True))
    if "resources" in used:
        draft.capacity = [3, 5]
        draft.demand = rng.integers(0, 4, (modes, 2))
    if "stocks" in used:
        draft.stock = [tasks]
        draft.consumption = rng.integers(0, 3, (modes, 1))
    if "deadlines" in used:
        draft.deadline = np.where(rng.random(jobs) < 0.3, 8 * jobs, np.nan)
    if "setups" in used:
        draft.family = rng.integers(0, 3, jobs)
        draft.setups = rng.integers(0, 5, (3, 4, 3))
    if "time off" in used:
        draft.period = 20
        draft.shifts = [Span(15, 24), Span(6, 12), Span(3, 21, machine=1)][: rng.integers(4)]
        draft.downtime = [Span(9, 17), Span(22, 27, machine=0), Span(30, 31, machine=0)]
        draft.may_pause = rng.random(tasks) < 0.8
        draft.counts_working_time = rng.random() < 0.5
    if "fixed" in used:
        draft.release = 6
        draft.started = [Started(first_mode[first_task[job]], 5 * job) for job in range(2)]
    return draft


def random_models(count, features=FEATURES):
    for seed in range(count):
        data = build(random_draft(seed, features))
        if np.logical_or.reduceat(data.is_usable, data.first_mode[:-1]).all():
            yield build_model(data), np.random.default_rng(seed)


def random_sequencing(model, rng):
    first_mode = model.plant.tasks["first_mode"]
    modes = rng.integers(first_mode[:-1], first_mode[1:])
    return model.sequencing(rng.random(len(modes)), modes)


def is_valid(schedule):
    try:
        checker.check(schedule)
    except InvalidSolution:
        return False
    return True
