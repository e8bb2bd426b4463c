"""The arm that runs CP-SAT on jobs with due dates. It can prove the optimum of a few jobs."""

from functools import partial

from portfolio.core.arm import Arm, RunContext
from portfolio.core.problem import Problem
from portfolio.problems.scheduling.cp_sat.runs import Search, run_whole
from portfolio.problems.scheduling.cp_sat.variables import Limits
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.horizons import horizon
from portfolio.problems.scheduling.one_machine.model import TardinessModel
from portfolio.problems.scheduling.ticks import MAX_TOTAL
from portfolio.problems.search.cp_sat import cp_sat_arm

#: With setups, the model has a constraint for every pair of jobs.
_MAX_JOBS = 100


def cp_sat_arms() -> list[Arm]:
    run = partial(run_whole, _search, 1, "AUTOMATIC_SEARCH")
    return [cp_sat_arm("cp-sat", "for bounds and proofs", run, "exact", suits=_suits)]


def _suits(problem: Problem[SchedulingData]) -> bool:
    """Tell whether the jobs are few, and any cost is exact in the float that CP-SAT reports."""
    data = problem.data
    dates = data.jobs
    most_tardiness = horizon(data) - min(int(dates.due.min()), 0)
    return data.num_jobs <= _MAX_JOBS and most_tardiness * int(dates.weight.sum()) < MAX_TOTAL


def _search(model: TardinessModel, context: RunContext) -> Search:
    return Search(
        model.data,
        Limits.of(model.data, model.bound),
        work=model.run_length.work(context.effort),
        hint=context.parents[0] if context.parents else None,
        tidy=lambda solution: model.timed(model.encode(solution)),
    )
