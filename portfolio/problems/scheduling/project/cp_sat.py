"""CP-SAT on a project: the whole of it, or a part with the rest held in order."""

import math

import numpy as np

from portfolio.core.arm import RunContext, Solution
from portfolio.kernels.jit import Flags
from portfolio.problems.scheduling.project.activities import Activities
from portfolio.problems.scheduling.project.model import ProjectModel, build_model
from portfolio.problems.scheduling.project.structures import Clash, structures
from portfolio.problems.search.cp_sat import minimise, new_model
from portfolio.problems.search.pacing import cp_sat_units

_MAX_ACTIVITIES = 1200


def horizon(instance: Activities) -> int:
    """If there is any schedule, there is one of at most this length."""
    longest = instance.duration.copy()
    np.maximum.at(longest, instance.arcs[:, 0], instance.arcs[:, 2])
    return int(longest.sum())


def suits(instance: Activities) -> bool:
    energy = horizon(instance) * (int(instance.demand.sum(axis=0).max(initial=0)) + instance.size)
    return instance.size <= _MAX_ACTIVITIES and energy < 2**61


def has_no_schedule(model: ProjectModel, context: RunContext) -> bool:
    """Try to prove that of one cycle structure, which is far quicker than of the whole."""
    parts = (part for _, part in structures(model.instance, model.group) if not context.halt[0])
    try:
        return any(
            improve(build_model(part.as_data()), None, None, context, True)[1] == math.inf
            for part in parts
        )
    except Clash:
        return True


def improve(
    model: ProjectModel,
    hint: Solution | None,
    free: Flags | None,
    context: RunContext,
    any_will_do: bool = False,
) -> tuple[Solution | None, float]:
    """Look for a shorter schedule or, with only some activities free, for one that is no longer.

    Return it, or else the hint, and a bound on the makespans of such schedules.
    """
    if context.halt[0]:
        return hint, model.bound
    instance, project = model.instance, new_model()
    duration = instance.duration.tolist()
    current = math.inf if hint is None else int((hint + instance.duration).max())
    latest = int(min(current - (free is None), horizon(instance)))
    if latest < model.bound:
        return hint, current
    makespan = project.new_int_var(model.bound, latest, "")
    limits = zip(model.heads.tolist(), model.tails.tolist(), strict=True)
    starts = [project.new_int_var(head, latest - tail, "") for head, tail in limits]
    intervals = [
        project.new_fixed_size_interval_var(*pair, "")
        for pair in zip(starts, duration, strict=True)
    ]
    arcs = instance.arcs.tolist()
    if hint is not None:
        for start, value in zip(starts, hint.tolist(), strict=True):
            project.add_hint(start, value)
        if free is not None:
            arcs += [[i, j, duration[i]] for i, j in _held_pairs(instance, hint, free)]
    for i, j, lag in arcs:
        project.add(starts[j] >= starts[i] + lag)
    covered = {i for i, j, lag in arcs if lag + duration[j] > duration[i] and lag >= 0}
    for i in set(range(instance.size)) - covered:
        project.add(makespan >= starts[i] + duration[i])
    for demand, capacity in zip(instance.demand.T, instance.capacity.tolist(), strict=True):
        users = np.flatnonzero(demand * (instance.duration > 0))
        project.add_cumulative([intervals[i] for i in users], demand[users].tolist(), capacity)
    if not any_will_do:
        project.minimize(makespan)

    units = cp_sat_units(model.work(context.effort))
    answer = minimise(project, context, units, linearization_level=0)
    bound = min(answer.bound, current)
    if answer.values is None:
        return hint, bound
    found = answer.values[[start.index for start in starts]]
    return found - found.min(), bound


def _held_pairs(instance: Activities, hint: Solution, free: Flags) -> list[list[int]]:
    """Return the held activities that share a resource and follow each other directly."""
    held = np.flatnonzero(~free & (instance.duration > 0))
    uses = (instance.demand[held] > 0).astype(np.float32)
    start = hint[held]
    before = ((start + instance.duration[held])[:, None] <= start) & (uses @ uses.T > 0)
    steps = before.astype(np.float32)
    return held[np.argwhere(before & (steps @ steps == 0))].tolist()
