"""The arms that run CP-SAT on a job shop."""

from collections.abc import Callable
from functools import partial

from portfolio.core.arm import Arm, RunContext, Solution
from portfolio.core.problem import Problem
from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.cp_sat.runs import (
    Search,
    run_neighbourhood,
    run_whole,
    some_jobs,
    time_window,
)
from portfolio.problems.scheduling.cp_sat.variables import Limits
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.horizons import horizon
from portfolio.problems.scheduling.job_shop.graph import timed
from portfolio.problems.scheduling.job_shop.model import JobShopModel
from portfolio.problems.search.cp_sat import cp_sat_arm, whole_model_arms

FirstSchedule = Callable[[JobShopModel, int], Solution]

_MAX_MODES = 5000
#: With so few modes, a literal for every pair on a machine pays, and a proof is within reach.
FEW_MODES = 250
#: How many operations one run may reorder. Those of whole jobs can move further, so they are fewer.
_FREED_BY_TIME = 70
_FREED_BY_JOB = 35


def cp_sat_arms(first_schedule: FirstSchedule) -> list[Arm]:
    """Return the arms. Without a parent they start from ``first_schedule(model, seed)``."""
    search = partial(_search, first_schedule)
    window = partial(run_neighbourhood, search, partial(time_window, _FREED_BY_TIME))
    jobs = partial(run_neighbourhood, search, partial(some_jobs, _FREED_BY_JOB))
    return [
        cp_sat_arm("cp-sat-window", "on a stretch of time", window, "seeded", suits=_suits),
        cp_sat_arm("cp-sat-jobs", "on a few jobs", jobs, "seeded", suits=_suits),
        *whole_model_arms(partial(run_whole, search), _suits),
    ]


def _suits(problem: Problem[SchedulingData]) -> bool:
    return problem.data.num_modes <= _MAX_MODES


def _search(first_schedule: FirstSchedule, model: JobShopModel, context: RunContext) -> Search:
    data = model.data
    head, _, tail = heads_and_tails(data)
    # Larger shops must not turn to use_dynamic_precedence_in_disjunctive: it can abort the process.
    is_small = data.num_modes <= FEW_MODES
    return Search(
        data,
        Limits(head, tail, horizon(data), model.shop.bound),
        work=model.run_length.work(context.effort),
        hint=context.parents[0] if context.parents else first_schedule(model, context.seed),
        tidy=lambda solution: timed(model, model.encode(solution)),
        parameters={"use_strong_propagation_in_disjunctive": is_small},
    )
