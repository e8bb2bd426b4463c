"""Fits the general search to an instance's size, and to the runs or the time allowed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from portfolio.core.arm import Arm, Solution
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.general.arms import first_output
from portfolio.problems.scheduling.general.model import PlantModel, build_model
from portfolio.problems.scheduling.general.rolling import Breeding, RollingHorizon
from portfolio.problems.scheduling.general.rules import Dispatcher
from portfolio.problems.scheduling.general.stages import stage_sizes
from portfolio.problems.scheduling.pacing import paced_plan, pool_size

#: Up to so many tasks, CP-SAT has a chance of a proof. Projects are easier for it than shops.
_PROVABLE = 70
_PROVABLE_PROJECT = 150
#: Its share of the work there, and where it runs only in case there is no schedule.
_PROOF_SHARE = 0.4
_DOUBT_SHARE = 0.05
#: Beyond so many tasks, a time limit is divided into fewer runs, but into no fewer per worker.
_SHORT_RUN_TASKS = 250
_FEWEST_RUNS = 10
#: Up to so many tasks, a varied pool pays. It has room for ``_POOL_TASKS`` in all.
_CROSSOVER_TASKS = 500
_POOL_TASKS = 3200
_LARGEST_POOL = 18
#: A rolling horizon follows the runs if it has so many stages. The runs then have this share.
_FEWEST_STAGES = 3
_RUNS_SHARE = 0.1
#: With less than so many standard runs, the stages are too brief to beat the runs alone.
_LEAST_RUNS = 10
#: The shares of the time limit, or of the budget's work, for tuning a large plant's rule.
_TUNING_TIME_SHARE = 0.5
_TUNING_BUDGET_SHARE = 0.25
_MOST_TUNING_RUNS = 12
#: This is enough for about 150 schedules. After those, annealing gains more.
_TUNING_WORK_PER_TASK = 350_000


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search. By default, runs fill the pool, and a rolling horizon may follow them."""
    model = build_model(data)
    cut_short = False
    if model.is_large and not request.has_chosen_arms:
        model, cut_short = _with_tuned_rule(model, request)
    is_provable = data.num_tasks <= (_PROVABLE if data.num_machines else _PROVABLE_PROJECT)
    defaults = _heuristics(model)
    if is_provable or _may_have_no_schedule(model):
        defaults.append("cp-sat")
    rolls = not is_provable and _allows_rolling(model, request) and _suits_rolling(model)
    for_runs = _with_share(request, _RUNS_SHARE) if rolls else request
    paced, runs = paced_plan(model, model.run_length, admitted, defaults, for_runs)
    if request.budget is None:
        most = runs / (_FEWEST_RUNS * request.workers)
        longer = max(1.0, min(data.num_tasks / _SHORT_RUN_TASKS, most))
        paced = replace(paced, effort=longer * paced.effort, run_seconds=longer * paced.run_seconds)
        runs = int(runs / longer)
    share = _PROOF_SHARE if is_provable else _DOUBT_SHARE
    members = 1 if model.is_large else 2
    if data.num_tasks <= _CROSSOVER_TASKS:
        members = min(_POOL_TASKS // data.num_tasks, _LARGEST_POOL)
    return replace(
        paced,
        pool_size=pool_size(runs, most=members),
        distance=model.distance,
        radius=0.5,
        exact={"cp-sat": ExactSchedule(first=runs // 20, span=max(runs // 12, 32), share=share)},
        fallback=partial(first_output, model),
        combiner=partial(_rolling_horizon, model, request) if rolls else None,
        runs_share=_RUNS_SHARE if rolls else 1.0,
        cut_short=cut_short,
    )


def _with_tuned_rule(model: PlantModel, request: PlanRequest) -> tuple[PlantModel, bool]:
    """Return the model with a dispatch rule for all runs, and whether time cut its tuning short.

    On a large plant, one run has time for too few schedules to tune a rule of its own.
    """
    length = model.run_length
    runs = _TUNING_WORK_PER_TASK * model.data.num_tasks / length.work()
    if request.budget is not None:
        of_budget = min(_TUNING_BUDGET_SHARE * request.budget, _MOST_TUNING_RUNS)
        runs = min(runs, request.effort * of_budget)
    runs_in_time = _TUNING_TIME_SHARE * request.time_left() / length.seconds()
    dispatcher = Dispatcher(model, request.seed)
    dispatcher.tune(length.counted_work(min(runs, runs_in_time)), request.halt)
    return replace(model, tuned_rule=dispatcher.best_rule), runs_in_time < runs


def _allows_rolling(model: PlantModel, request: PlanRequest) -> bool:
    """Tell whether the user leaves the search to us, with enough runs or the time for them."""
    if request.budget is None:
        runs = request.time_left() * request.workers / model.run_length.seconds()
    else:
        runs = request.budget
    return request.combine and not request.has_chosen_arms and runs >= _LEAST_RUNS


def _suits_rolling(model: PlantModel) -> bool:
    """Tell whether there are jobs for several stages, each of which has a cost of its own.

    Stocks rule it out, since the first jobs would use them up.
    """
    data = model.data
    rates = data.coefficients
    if not (rates.tardiness or rates.late_jobs or rates.flow_time) or len(data.stocks):
        return False
    return model.removable is not None and len(stage_sizes(data)) >= _FEWEST_STAGES


def _with_share(request: PlanRequest, share: float) -> PlanRequest:
    """Return the request for runs that have only a share of the time, or else of the work."""
    if request.budget is None:
        return replace(request, time_left=lambda: share * request.time_left())
    return replace(request, effort=share * request.effort)


def _rolling_horizon(
    model: PlantModel, request: PlanRequest, pool: Sequence[Solution], saved: Mapping[str, Any]
) -> RollingHorizon:
    """Return the combiner, with the rest of the time, or with the rest of the budget's work."""
    if request.budget is None:
        breeding = Breeding.timed(model, request.time_left(), request.workers)
    else:
        breeding = Breeding.counted(model, (1 - _RUNS_SHARE) * request.budget * request.effort)
    combiner = RollingHorizon(model, breeding, request.seed, request.halt, pool)
    if saved:
        combiner.restore(saved)
    return combiner


def _heuristics(model: PlantModel) -> list[str]:
    """Return the arms that can win on the instance.

    An arm that starts from one member can hand back that member's cost, and so takes the runs
    from crossover. Such arms are only for plants that are too large for a varied pool.
    """
    if model.is_large:
        return ["annealing", "continue"]
    fresh = "annealing" if model.removable is None else "ruin-recreate"
    if model.data.num_tasks <= _CROSSOVER_TASKS:
        return [fresh, "crossover"]
    return [fresh, "reinsert", "continue", "batches"]


def _may_have_no_schedule(model: PlantModel) -> bool:
    limits = {features.DEADLINES, features.STOCKS, features.FIXED_TASKS}
    return bool(limits & model.data.features or model.plant.facts.has_loose_links)
