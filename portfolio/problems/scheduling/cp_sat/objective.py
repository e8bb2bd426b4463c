"""The objective, for CP-SAT. Each measure is at least its true value, and can equal it."""

from collections.abc import Iterator
from typing import Any

from portfolio.problems.scheduling.cp_sat.variables import Limits, Variables
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.ticks import NEVER


def add_objective(
    variables: Variables, data: SchedulingData, limits: Limits, highest: int | None
) -> Any:
    """Return the objective's whole value, held between the bound and ``highest``."""
    if data.objective.only == "makespan":
        return variables.makespan
    measures = (_makespan, _tardiness, _late_jobs, _max_lateness, _flow_time, _setups)
    total = sum(
        coefficient * measure(variables, data, limits)
        for coefficient, measure in zip(data.coefficients, measures, strict=True)
        if coefficient
    )
    variables.model.add(total >= limits.bound)
    if highest is not None:
        variables.model.add(total <= highest)
    return total


def most_value(data: SchedulingData, horizon: int) -> int:
    """Return a size that no sum in the objective passes, if all ends by the horizon."""
    jobs = data.jobs
    time = horizon + int(abs(jobs.due[jobs.has_due]).max(initial=0))
    weight = int(jobs.weight.sum())
    setups = 0 if data.setups is None else int(data.setups.times.max()) * data.num_modes**2
    sizes = (horizon, weight * time, weight, time, 2 * weight * horizon, setups)
    return sum(
        coefficient * size for coefficient, size in zip(data.coefficients, sizes, strict=True)
    )


def _jobs_with_due_dates(data: SchedulingData) -> Iterator[tuple[int, int, int]]:
    """Yield the last task, the due date and the weight of each."""
    columns = (data.last_task.tolist(), data.jobs.due.tolist(), data.jobs.weight.tolist())
    for task, due, weight in zip(*columns, strict=True):
        if due != NEVER:
            yield task, due, weight


def _makespan(variables: Variables, data: SchedulingData, limits: Limits) -> Any:
    return variables.makespan


def _tardiness(variables: Variables, data: SchedulingData, limits: Limits) -> Any:
    total = 0
    for task, due, weight in _jobs_with_due_dates(data):
        tardiness = variables.new_int(0, max(int(limits.latest_end[task]) - due, 0))
        variables.model.add(tardiness >= variables.end[task] - due)
        total += weight * tardiness
    return total


def _late_jobs(variables: Variables, data: SchedulingData, limits: Limits) -> Any:
    total = 0
    for task, due, weight in _jobs_with_due_dates(data):
        is_late = variables.model.new_bool_var("")
        variables.model.add(variables.end[task] <= due).only_enforce_if(~is_late)
        total += weight * is_late
    return total


def _max_lateness(variables: Variables, data: SchedulingData, limits: Limits) -> Any:
    due_dates = data.jobs.due[data.jobs.has_due]
    lateness = variables.new_int(-int(due_dates.min()), limits.horizon - int(due_dates.min()))
    for task, due, _ in _jobs_with_due_dates(data):
        variables.model.add(lateness >= variables.end[task] - due)
    return lateness


def _flow_time(variables: Variables, data: SchedulingData, limits: Limits) -> Any:
    columns = (data.last_task.tolist(), data.jobs.release.tolist(), data.jobs.weight.tolist())
    return sum(
        weight * (variables.end[task] - release)
        for task, release, weight in zip(*columns, strict=True)
    )


def _setups(variables: Variables, data: SchedulingData, limits: Limits) -> Any:
    return sum(setup * variables.is_next[pair] for pair, setup in variables.setup.items() if setup)
