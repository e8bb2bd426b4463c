"""The arms that run CP-SAT on any instance: on neighbourhoods, and for bounds and proofs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.problem import Problem
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.checker import objective_value
from portfolio.problems.scheduling.cp_sat.limits import affordable, fits, limits_near, sound_limits
from portfolio.problems.scheduling.cp_sat.model import build_model, schedule_from
from portfolio.problems.scheduling.cp_sat.neighbourhoods import few_machines, jobs_together
from portfolio.problems.scheduling.cp_sat.objective import most_value
from portfolio.problems.scheduling.cp_sat.runs import Neighbourhood, time_window
from portfolio.problems.scheduling.cp_sat.setups import hint_orders
from portfolio.problems.scheduling.cp_sat.variables import Limits, Variables
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.infeasibility import clash_of_constraints, missed_deadlines
from portfolio.problems.scheduling.objectives import Objective
from portfolio.problems.scheduling.pacing import RunLength, cp_sat_units
from portfolio.problems.scheduling.relaxation import relaxation_of
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.ticks import MAX_TOTAL, NEVER, Indices
from portfolio.problems.search.cp_sat import cp_sat_arm, minimise

_MAX_MODES = 5000
#: With setups, or one job order, the whole model has a constraint for each pair on a machine.
_MAX_PAIRS = 60_000
#: How many tasks one run may reorder.
_FREED_BY_TIME = 24
_FREED_BY_JOB = 20
_FREED_BY_MACHINE = 18
#: Building and presolving a neighbourhood take about as long as this, so a shorter run is wasted.
_LEAST_UNITS_NEARBY = 0.03
_LIGHT_PRESOLVE = {"max_presolve_iterations": 1, "cp_model_probing_level": 0, "symmetry_level": 0}
#: A proof that the deadlines cannot be met ends the solve, so finding its cause may take longer.
_LEAST_UNITS_FOR_CAUSE = 0.8
#: So many shorter searches narrow down which deadlines are in conflict.
_NARROWING_SEARCHES = 16


class SearchModel(Protocol):
    """What these arms need of the plan's model."""

    @property
    def data(self) -> SchedulingData: ...

    @property
    def run_length(self) -> RunLength: ...


#: Makes a schedule from the model and a seed, or None. The schedule may miss deadlines.
FirstSchedule = Callable[[Any, int], Solution | None]
#: Takes needless waiting out of a valid schedule, given the model. It must make nothing worse.
Tidy = Callable[[Any, Solution], Solution]


def arms(first_schedule: FirstSchedule, tidy: Tidy) -> tuple[Arm, ...]:
    """Return the arms, which honour every feature. Their model must be a ``SearchModel``."""
    neighbourhoods = {
        "window": ("on a stretch of time", partial(time_window, _FREED_BY_TIME)),
        "jobs": ("on a few jobs", partial(jobs_together, _FREED_BY_JOB)),
        "machines": ("on a few machines", partial(few_machines, _FREED_BY_MACHINE)),
    }
    seeded = [
        cp_sat_arm(
            f"cp-sat-{name}",
            summary,
            partial(_run_neighbourhood, first_schedule, tidy, neighbourhood),
            "seeded",
            suits=_suits_neighbourhoods,
        )
        for name, (summary, neighbourhood) in neighbourhoods.items()
    ]
    run_exact = partial(_run_exact, first_schedule, tidy)
    exact = cp_sat_arm("cp-sat", "for bounds and proofs", run_exact, "exact", suits=_suits_whole)
    return features.honouring(features.ALL, [*seeded, exact])


def _suits_neighbourhoods(problem: Problem[SchedulingData]) -> bool:
    data = problem.data
    return data.num_modes <= _MAX_MODES and (not data.one_job_order or _has_few_pairs(data))


def _suits_whole(problem: Problem[SchedulingData]) -> bool:
    data = problem.data
    needs_pairs = data.setups is not None or data.one_job_order
    return data.num_modes <= _MAX_MODES and (not needs_pairs or _has_few_pairs(data))


def _has_few_pairs(data: SchedulingData) -> bool:
    modes_per_machine = np.bincount(data.machine[data.machine >= 0])
    return int((modes_per_machine**2).sum()) <= _MAX_PAIRS


class _Found(NamedTuple):
    schedule: Schedule | None
    #: On what was minimised, among the schedules that were asked for. Infinite if there are none.
    bound: float


@dataclass(frozen=True)
class _Run:
    """Searches with CP-SAT, each for so many units of its deterministic time."""

    context: RunContext
    units: float

    def share(self, part: float) -> "_Run":
        return replace(self, units=part * self.units)

    def at_least(self, units: float) -> "_Run":
        return replace(self, units=max(self.units, units))

    def best(self, data: SchedulingData, hint: Schedule | None, highest: int | None) -> _Found:
        """Minimise the objective over all schedules with a value of at most ``highest``."""
        least = relaxation_of(data).value
        if highest is not None and highest < least:
            return _Found(None, math.inf)
        return self._whole(
            data, sound_limits(data, highest), hint, highest, attrgetter("objective"), least
        )

    def any_schedule(self, data: SchedulingData) -> _Found:
        """Look for a schedule, and stop at the first. The bound is 0 unless there is none."""
        return self._whole(data, sound_limits(data, None), None, None, lambda variables: 0, 0)

    def shortest(self, hint: Schedule) -> _Found:
        """Minimise the makespan over the schedules that cost no more than the hint."""
        data = hint.data
        value = objective_value(hint)
        least = relaxation_of(data).least.makespan
        limits = sound_limits(data, value, latest=int(hint.end.max()) - 1)
        return self._whole(data, limits, hint, value, attrgetter("makespan"), least)

    def near(self, hint: Schedule, free: NDArray[np.bool_]) -> Schedule | None:
        """Look for a schedule that is no worse, with only the free tasks out of order."""
        data = hint.data
        limits = limits_near(hint, free)
        if self.context.halt[0] or not fits(data, limits):
            return None
        value = objective_value(hint)
        variables = build_model(data, limits, value, hint, held=~free)
        hint_orders(variables, hint)
        goal = variables.objective
        if data.objective.ties_to_makespan:
            worth = limits.horizon + 1
            if (most_value(data, limits.horizon) + 1) * worth < MAX_TOTAL:
                goal = worth * goal + variables.makespan
        variables.model.minimize(goal)
        run = self.at_least(_LEAST_UNITS_NEARBY)
        values = run._minimise(variables.model, **_LIGHT_PRESOLVE).values
        return None if values is None else schedule_from(variables, data, values)

    def _whole(
        self,
        data: SchedulingData,
        sound: Limits,
        hint: Schedule | None,
        highest: int | None,
        goal: Callable[[Variables], Any],
        least: int,
    ) -> _Found:
        """Minimise a goal that is at least ``least``, within limits that lose no best schedule."""
        least_horizon = relaxation_of(data).least.makespan if hint is None else int(hint.end.max())
        limits = affordable(data, sound, least_horizon)
        if self.context.halt[0] or not fits(data, limits):
            return _Found(None, least)
        variables = build_model(data, limits, highest, hint)
        if hint is not None:
            hint_orders(variables, hint)
        variables.model.add(variables.makespan >= relaxation_of(data).least.makespan)
        # CP-SAT reports a bound of 0 before it has begun, so the goal must not be negative.
        variables.model.minimize(goal(variables) - least)
        result = self._minimise(variables.model)
        schedule = None if result.values is None else schedule_from(variables, data, result.values)
        if limits is not sound:
            return _Found(schedule, least)
        if result.bound == math.inf:
            return _Found(None, math.inf)
        return _Found(schedule, least + max(round(result.bound), 0))

    def _minimise(self, model: Any, **parameters: Any) -> Any:
        # The linear relaxation of a schedule is too weak to pay for its time.
        return minimise(model, self.context, self.units, linearization_level=0, **parameters)


def _begin(
    first_schedule: FirstSchedule, model: SearchModel, context: RunContext
) -> tuple[_Run, Schedule | None]:
    """Return the run, and the schedule that it starts from."""
    run = _Run(context, cp_sat_units(model.run_length.work(context.effort)))
    solution = context.parents[0] if context.parents else first_schedule(model, context.seed)
    return run, None if solution is None else Schedule.from_solution(model.data, solution)


def _run_neighbourhood(
    first_schedule: FirstSchedule,
    tidy: Tidy,
    neighbourhood: Neighbourhood,
    model: SearchModel,
    context: RunContext,
) -> ArmOutput:
    """Search the schedules that differ from one of the pool in a few tasks."""
    run, hint = _begin(first_schedule, model, context)
    if hint is None:
        return ArmOutput()
    if _misses_deadlines(hint):
        return ArmOutput(near_miss=hint.to_solution())
    found = run.near(hint, neighbourhood(hint, np.random.default_rng(context.seed)))
    return ArmOutput(hint.to_solution() if found is None else tidy(model, found.to_solution()))


def _run_exact(
    first_schedule: FirstSchedule, tidy: Tidy, model: SearchModel, context: RunContext
) -> ArmOutput:
    """Search all schedules: for one that meets the deadlines, for the best, and then for ties."""
    data = model.data
    run, best = _begin(first_schedule, model, context)

    def tidied(schedule: Schedule) -> Schedule:
        return Schedule.from_solution(data, tidy(model, schedule.to_solution()))

    if data.jobs.has_deadline.any() and (best is None or _misses_deadlines(best)):
        run = run.share(0.5)
        best, overrun = _least_overrun(run, data, np.flatnonzero(data.jobs.has_deadline), best)
        if best is None or _misses_deadlines(best):
            return _without_schedule(run, data, best, overrun)
        best = tidied(best)

    to_beat = math.inf if best is None else objective_value(best)
    found, bound = run.best(data, best, None if best is None else int(to_beat) - 1)
    bound = min(bound, to_beat)
    if bound == math.inf:
        return ArmOutput(None, math.inf, cause=clash_of_constraints(data))
    best = best if found is None else tidied(found)
    cost_bound = data.cost_in_units(int(bound))
    if best is None:
        return ArmOutput(None, cost_bound)
    if not data.objective.ties_to_makespan or objective_value(best) > bound:
        return ArmOutput(best.to_solution(), cost_bound)

    shorter, bound = run.shortest(best)
    tie_bound = int(min(bound, int(best.end.max())))
    best = best if shorter is None else tidied(shorter)
    return ArmOutput(best.to_solution(), cost_bound, tie_bound=tie_bound)


def _misses_deadlines(schedule: Schedule) -> bool:
    return bool((schedule.job_end > schedule.data.jobs.deadline).any())


def _least_overrun(run: _Run, data: SchedulingData, jobs: Indices, hint: Schedule | None) -> _Found:
    """Minimise the most by which one of these jobs misses its deadline. The others have none."""
    strict = _with_deadlines_of(data, jobs)
    # Asking for no overrun at all is the quicker way to a schedule, and to a proof.
    in_time, bound = run.share(0.5).any_schedule(strict)
    if in_time is not None:
        return _Found(replace(in_time, data=data), 0)
    dates = replace(strict.jobs, due=strict.jobs.deadline, deadline=np.full(data.num_jobs, NEVER))
    eased = replace(data, jobs=dates, objective=Objective.of("max-lateness"))
    hint = None if hint is None else replace(hint, data=eased)
    is_impossible = bound == math.inf
    if is_impossible:
        run = run.at_least(_LEAST_UNITS_FOR_CAUSE)
    current = math.inf if hint is None else objective_value(hint)
    found, bound = run.share(0.5).best(eased, hint, None if hint is None else int(current) - 1)
    nearest = found or hint
    return _Found(
        nearest and replace(nearest, data=data), max(int(is_impossible), min(bound, current))
    )


def _without_schedule(
    run: _Run, data: SchedulingData, nearest: Schedule | None, overrun: float
) -> ArmOutput:
    """Return what is known when no schedule that meets the deadlines was found."""
    if overrun == math.inf:
        return ArmOutput(None, math.inf, cause=clash_of_constraints(data))
    near_miss = None if nearest is None else nearest.to_solution()
    if overrun <= 0:
        return ArmOutput(near_miss=near_miss)
    run = run.at_least(_LEAST_UNITS_FOR_CAUSE)
    jobs = _conflicting_deadlines(run.share(2 / _NARROWING_SEARCHES), data)
    if len(jobs) < data.jobs.has_deadline.sum():
        overrun = max(_least_overrun(run, data, jobs, nearest).bound, 1)
    cause = (
        missed_deadlines(data, jobs, int(overrun))
        if overrun < math.inf
        else clash_of_constraints(data)
    )
    return ArmOutput(None, math.inf, near_miss=near_miss, cause=cause)


def _conflicting_deadlines(run: _Run, data: SchedulingData) -> Indices:
    """Return few jobs whose deadlines cannot all be met, given that those of all cannot."""
    jobs = np.flatnonzero(data.jobs.has_deadline)
    # The latest deadlines are the least likely to be to blame. They go first, many at a time.
    waiting = [jobs[np.argsort(-data.jobs.deadline[jobs], kind="stable")]]
    for _ in range(_NARROWING_SEARCHES):
        if not waiting:
            break
        dropped = waiting.pop(0)
        others = np.setdiff1d(jobs, dropped)
        if len(others) and run.any_schedule(_with_deadlines_of(data, others)).bound == math.inf:
            jobs = others
        elif len(dropped) > 1:
            waiting += np.array_split(dropped, 2)
    return jobs


def _with_deadlines_of(data: SchedulingData, jobs: Indices) -> SchedulingData:
    deadline = np.full(data.num_jobs, NEVER)
    deadline[jobs] = data.jobs.deadline[jobs]
    return replace(data, jobs=replace(data.jobs, deadline=deadline))
