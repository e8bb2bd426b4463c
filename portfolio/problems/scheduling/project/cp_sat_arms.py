"""The arms that run CP-SAT on a project."""

import math
from dataclasses import replace
from functools import partial

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.problem import Problem
from portfolio.problems.scheduling.cp_sat.runs import (
    Search,
    has_no_schedule,
    run_whole,
)
from portfolio.problems.scheduling.cp_sat.variables import Limits
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.horizons import horizon
from portfolio.problems.scheduling.project.cp_sat_line_up import project_arms
from portfolio.problems.scheduling.project.model import ProjectModel, build_model
from portfolio.problems.scheduling.project.structures import Clash, structures
from portfolio.problems.scheduling.schedule import Schedule

_MAX_ACTIVITIES = 1200
#: How many activities one run may reorder.
_FREED = 35


def cp_sat_arms() -> list[Arm]:
    return project_arms(_search, _run_exact, _FREED, _suits)


def _suits(problem: Problem[SchedulingData]) -> bool:
    """Tell whether the project is small enough, and its sums fit CP-SAT's 64 bits."""
    data = problem.data
    most_demand = int(data.resources.demand.sum(axis=0).max(initial=0))
    energy = horizon(data) * (most_demand + data.num_tasks)
    return data.num_tasks <= _MAX_ACTIVITIES and energy < 2**61


def _search(model: ProjectModel, context: RunContext) -> Search:
    # The model's links include those that follow from the resources.
    data = replace(model.data, links=model.activities.links())
    limits = Limits(
        head=data.release + model.heads,
        tail=model.tails - data.duration,
        horizon=horizon(data),
        bound=data.release + model.bound,
    )
    return Search(
        data,
        limits,
        work=model.run_length.work(context.effort),
        hint=context.parents[0] if context.parents else None,
        tidy=partial(_begun_at_release, data),
    )


def _begun_at_release(data: SchedulingData, solution: Solution) -> Solution:
    start = Schedule.from_solution(data, solution).start
    return Schedule.from_starts(data, start - start.min() + data.release).to_solution()


def _run_exact(model: ProjectModel, context: RunContext) -> ArmOutput:
    if not context.parents and _has_impossible_structure(model, context):
        return ArmOutput(None, math.inf)
    return run_whole(_search, 1, "AUTOMATIC_SEARCH", model, context)


def _has_impossible_structure(model: ProjectModel, context: RunContext) -> bool:
    """Try to prove that one cycle structure has no schedule: far quicker than of the whole."""
    for _, part in structures(model.activities, model.structure):
        if context.halt[0]:
            break
        try:
            part_model = build_model(part.as_data())
        except Clash:
            return True
        if has_no_schedule(_search(part_model, context), context):
            return True
    return False
