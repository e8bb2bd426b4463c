"""The arms that run CP-SAT on a project with modes."""

import math
from dataclasses import replace
from functools import partial

from portfolio.core.arm import Arm, ArmOutput, RunContext
from portfolio.core.problem import Problem
from portfolio.problems.scheduling.cp_sat.limits import fits
from portfolio.problems.scheduling.cp_sat.runs import (
    Search,
    run_whole,
)
from portfolio.problems.scheduling.cp_sat.variables import Limits
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.horizons import horizon
from portfolio.problems.scheduling.infeasibility import clash_of_constraints
from portfolio.problems.scheduling.multi_mode.model import MultiModeModel
from portfolio.problems.scheduling.multi_mode.polishing import left_shifted
from portfolio.problems.scheduling.multi_mode.starts import first_schedule
from portfolio.problems.scheduling.project.cp_sat_line_up import project_arms

_MAX_MODES = 3000
#: For how many activities one run may change the mode and the order.
_FREED = 20


def cp_sat_arms() -> list[Arm]:
    return project_arms(_search, _run_exact, _FREED, _suits)


def _suits(problem: Problem[SchedulingData]) -> bool:
    data = problem.data
    return data.num_modes <= _MAX_MODES and fits(data, Limits.of(data))


def _search(model: MultiModeModel, context: RunContext) -> Search:
    data = model.data
    heads, tails = model.modes.links.head.reshape(2, -1)
    return Search(
        data,
        Limits(data.release + heads, tails, horizon(data), data.release + model.modes.bound),
        work=model.run_length.work(context.effort),
        hint=context.parents[0] if context.parents else first_schedule(model),
        tidy=partial(left_shifted, model),
        # Only the linear relaxation sees that stocks keep the modes along a path from being short.
        parameters={"linearization_level": 2 if len(model.modes.stock) else 0},
    )


def _run_exact(model: MultiModeModel, context: RunContext) -> ArmOutput:
    output = run_whole(_search, 1, "AUTOMATIC_SEARCH", model, context)
    if output.lower_bound == math.inf:
        return replace(output, cause=clash_of_constraints(model.data))
    return output
