"""What arms do with the CP-SAT model: search all of it, or a neighbourhood of a schedule.

A specialist takes part through one function, which turns its own model into a ``Search``.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.core.arm import ArmOutput, RunContext, Solution
from portfolio.problems.scheduling.checker import objective_value
from portfolio.problems.scheduling.cp_sat.model import build_model, schedule_from
from portfolio.problems.scheduling.cp_sat.variables import Limits
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.pacing import cp_sat_units
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.search.cp_sat import CpSatResult, minimise


def _unchanged(solution: Solution) -> Solution:
    return solution


@dataclass(frozen=True, eq=False)
class Search:
    """What one run of CP-SAT is given."""

    data: SchedulingData
    limits: Limits
    work: int  #: the length of the run, as kernels count it
    hint: Solution | None = None  #: the schedule to improve on
    #: Takes the idle time out of a schedule that CP-SAT found, which it has no reason to avoid.
    tidy: Callable[[Solution], Solution] = _unchanged
    parameters: Mapping[str, Any] = field(default_factory=dict)  #: of CP-SAT


MakeSearch = Callable[[Any, RunContext], Search]
#: Marks the tasks of a schedule that are free to move.
Neighbourhood = Callable[[Schedule, np.random.Generator], NDArray[np.bool_]]


def improve(
    search: Search,
    context: RunContext,
    gain: int = 0,
    free: NDArray[np.bool_] | None = None,
    **parameters: Any,
) -> tuple[Solution | None, float]:
    """Look for a schedule that beats the hint by ``gain``, with only the free tasks out of order.

    Return it, or else the hint, and a bound on the objective of such schedules and the hint.
    """
    data = search.data
    if context.halt[0]:
        return search.hint, search.limits.bound
    if search.hint is None:
        hint = None
        current = math.inf
        highest = None
    else:
        hint = Schedule.from_solution(data, search.hint)
        current = _value(hint, search.limits)
        highest = int(current) - gain
    if _is_out_of_reach(search, highest):
        return search.hint, current
    variables = build_model(data, search.limits, highest, hint, None if free is None else ~free)
    variables.model.minimize(variables.objective)
    result = _solve(search, variables.model, context, **parameters)
    bound = min(result.bound, current)
    if result.values is None:
        return search.hint, bound
    return search.tidy(schedule_from(variables, data, result.values).to_solution()), bound


def has_no_schedule(search: Search, context: RunContext) -> bool:
    """Try to prove that no schedule exists. The first one that is found ends the attempt."""
    if _is_out_of_reach(search, None):
        return True
    model = build_model(search.data, search.limits).model
    return _solve(search, model, context).bound == math.inf


def run_whole(
    make_search: MakeSearch, gain: int, branching: str, model: Any, context: RunContext
) -> ArmOutput:
    """Search all schedules, which gives a bound too."""
    search = make_search(model, context)
    solution, bound = improve(search, context, gain, search_branching=branching)
    if bound == math.inf:
        return ArmOutput(solution, math.inf)
    return ArmOutput(solution, search.data.cost_in_units(math.ceil(max(bound, 0))))


def run_neighbourhood(
    make_search: MakeSearch, neighbourhood: Neighbourhood, model: Any, context: RunContext
) -> ArmOutput:
    """Search the schedules that differ from the hint in a few tasks. Without a hint, all."""
    search = make_search(model, context)
    free = None
    if search.hint is not None:
        hint = Schedule.from_solution(search.data, search.hint)
        free = neighbourhood(hint, np.random.default_rng(context.seed))
    solution, _ = improve(search, context, free=free)
    return ArmOutput(solution)


def time_window(tasks: int, schedule: Schedule, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Free so many tasks that start one after another."""
    rank = np.lexsort((schedule.end, schedule.start)).argsort()
    distance = np.abs(rank - rng.integers(len(rank)))
    return distance.argsort(kind="stable").argsort() < tasks


def some_jobs(tasks: int, schedule: Schedule, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Free random jobs with about so many tasks in all, and at least two jobs."""
    data = schedule.data
    count = max(2, tasks * data.num_jobs // data.num_tasks)
    return (rng.permutation(data.num_jobs) < count)[data.job_of]


def _value(schedule: Schedule, limits: Limits) -> int:
    """Return the objective as the model counts it, in which the makespan includes the tails."""
    if schedule.data.objective.only == "makespan":
        return int((schedule.end + limits.tail).max())
    return objective_value(schedule)


def _is_out_of_reach(search: Search, highest: int | None) -> bool:
    """Tell whether the limits leave no room. CP-SAT refuses a variable that has no values."""
    limits = search.limits
    if search.data.objective.only != "makespan":
        return highest is not None and highest < limits.bound
    longest_path = int((limits.head + search.data.shortest_duration + limits.tail).max())
    latest = limits.horizon if highest is None else min(limits.horizon, highest)
    return latest < max(limits.bound, longest_path)


def _solve(search: Search, model: Any, context: RunContext, **parameters: Any) -> CpSatResult:
    # The linear relaxation of a schedule is too weak to pay for its time.
    parameters = {"linearization_level": 0, **search.parameters, **parameters}
    return minimise(model, context, cp_sat_units(search.work), **parameters)
