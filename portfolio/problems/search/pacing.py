"""Which arms run on a scheduling problem, and for how long."""

from collections.abc import Collection, Sequence
from typing import Any

from portfolio.core.arm import Arm
from portfolio.core.plan import Plan, PlanRequest

#: Kernels count their work in steps that take about this long on a current core.
_SECONDS_PER_WORK = 1e-9
#: Per row of a schedule, as CSV and as JSON.
_SECONDS_TO_WRITE = 1e-5
#: A time limit is divided into about so many runs: many when they build on one another.
_RUNS_COMBINED, _RUNS_PER_WORKER = 700, 6
#: CP-SAT needs runs this many times as long as ours to get anywhere.
_SLOW_EFFORT = 6
#: A unit of CP-SAT's deterministic time takes about this long on schedules.
_SECONDS_PER_UNIT, _LEAST_UNITS = 5.0, 0.01


def cp_sat_units(work: int) -> float:
    return max(work * _SECONDS_PER_WORK / _SECONDS_PER_UNIT, _LEAST_UNITS)


def _pace(work: int, request: PlanRequest, brevity: int) -> tuple[float, int]:
    """Return the effort of a run, and about how many there will be.

    A standard run does ``work``. Under a time limit, ``brevity`` makes more and shorter runs.
    """
    slow = any(arm.is_library and arm.role != "exact" for arm in request.arms or ())
    if request.budget is not None:
        return request.effort * (_SLOW_EFFORT if slow else 1), request.budget
    affordable = request.time_left() * request.workers / (work * _SECONDS_PER_WORK)
    fewest = _RUNS_PER_WORKER * request.workers
    runs = max(_RUNS_COMBINED * brevity, fewest) if request.combine else fewest
    effort = max(
        affordable / runs, min(_SLOW_EFFORT if slow else 0.6 / brevity, affordable / fewest)
    )
    return effort * request.effort, max(1, int(affordable / (effort * request.effort)))


def paced_plan(
    model: Any,
    work: int,
    rows: int,
    suited: Sequence[Arm],
    defaults: Collection[str],
    request: PlanRequest,
    brevity: int = 1,
) -> tuple[Plan, int]:
    """Return the start of a plan for a schedule of so many rows, and about how many runs it has."""
    effort, runs = _pace(work, request, brevity)
    usable = (arm for arm in suited if request.combine or arm.role != "seeded")
    plan = Plan(
        model,
        request.arms or [arm for arm in usable if arm.name in defaults],
        effort=effort,
        compiles=True,
        run_seconds=work * effort * _SECONDS_PER_WORK,
        wrap_up_seconds=_SECONDS_TO_WRITE * rows,
    )
    return plan, runs
