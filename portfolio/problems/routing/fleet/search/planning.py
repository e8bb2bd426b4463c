"""Fits the search for a fleet's routes to its size, and to the runs or the time allowed."""

from collections.abc import Sequence
from functools import partial

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import Plan, PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.search.arms import first_routes, run_work
from portfolio.problems.routing.fleet.search.model import FleetModel, build_model
from portfolio.problems.routing.fleet.search.searching import SECONDS_PER_WORK, Search
from portfolio.problems.search.pacing import pace

#: A library's heuristic needs runs this many times as long as ours to get anywhere.
_LIBRARY_EFFORT = 20
#: Under a time limit, each worker makes so many runs.
_RUNS_PER_WORKER = 6
_POOL_SIZE = 8
#: How long it takes to write a stop out.
_SECONDS_PER_STOP = 2e-5


def plan_fleet(data: RoutingData, arms: Sequence[Arm], request: PlanRequest) -> Plan:
    """Build the model, and choose a line-up from the arms that suit the instance."""
    model = build_model(data)
    standard_seconds = run_work(model, 1.0) * SECONDS_PER_WORK
    standard_runs = request.time_left() * request.workers / standard_seconds
    timed_effort = standard_runs / (_RUNS_PER_WORKER * request.workers)
    effort, _ = pace(request, standard_runs, _LIBRARY_EFFORT, lambda: timed_effort)
    usable = [arm for arm in arms if request.combine or arm.role != "seeded"]
    return Plan(
        model,
        request.arms or [arm for arm in usable if arm.uses_kernels],
        effort=effort,
        run_seconds=effort * standard_seconds,
        compiles=True,
        pool_size=_POOL_SIZE if request.combine else 1,
        combiner=None,
        runs_share=1.0,
        wrap_up_seconds=_SECONDS_PER_STOP * data.size,
        fallback=partial(_fallback, model),
    )


def _fallback(model: FleetModel) -> ArmOutput:
    return ArmOutput(Search(model, first_routes(model, 0), 0, ints(1)).found().solution)
