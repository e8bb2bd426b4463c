"""How long the runs of a solve are, and how many there will be."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from portfolio.core.arm import Arm
from portfolio.core.plan import Plan, PlanRequest


class Pace(NamedTuple):
    effort: float  #: of each run, as a multiple of a standard run
    runs: int  #: about how many there will be


def has_library_runs(request: PlanRequest) -> bool:
    """Tell whether the user chose a library's heuristic, which needs far longer runs than ours."""
    return any(arm.is_library and arm.role != "exact" for arm in request.arms or ())


def pace(
    request: PlanRequest,
    standard_runs: float,
    library_effort: float,
    timed_effort: Callable[[], float],
) -> Pace:
    """Return the pace of a solve, with the effort that the user asked for.

    With a budget, runs are of standard length, or ``library_effort`` times that for a library's
    heuristic. Without one, there is time for ``standard_runs``, and ``timed_effort`` says how long
    the problem wants its runs to be.
    """
    if request.budget is not None:
        effort = library_effort if has_library_runs(request) else 1
        return Pace(effort * request.effort, request.budget)
    effort = timed_effort() * request.effort
    return Pace(effort, max(1, int(standard_runs / effort)))


#: Kernels count their work in steps that take about this long on a current core.
_SECONDS_PER_WORK = 1e-9
#: Per row of a schedule, as CSV and as JSON.
_SECONDS_TO_WRITE = 1e-5
#: A time limit is divided into about so many runs: many when they build on one another.
_RUNS_COMBINED = 700
_RUNS_PER_WORKER = 6
#: Runs get no shorter than this effort, as long as each worker still has its few.
_LEAST_EFFORT = 0.6
#: CP-SAT needs runs this many times as long as ours to get anywhere.
_LIBRARY_EFFORT = 6
#: A unit of CP-SAT's deterministic time takes about this long on schedules.
_SECONDS_PER_UNIT, _LEAST_UNITS = 5.0, 0.01


def cp_sat_units(work: int) -> float:
    return max(work * _SECONDS_PER_WORK / _SECONDS_PER_UNIT, _LEAST_UNITS)


def _timed_effort(request: PlanRequest, standard_runs: float, brevity: int) -> float:
    """Return the effort of a run when there is time for so many standard ones."""
    fewest_runs = _RUNS_PER_WORKER * request.workers
    runs = max(_RUNS_COMBINED * brevity, fewest_runs) if request.combine else fewest_runs
    least_effort = _LIBRARY_EFFORT if has_library_runs(request) else _LEAST_EFFORT / brevity
    return max(standard_runs / runs, min(least_effort, standard_runs / fewest_runs))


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
    standard_runs = request.time_left() * request.workers / (work * _SECONDS_PER_WORK)
    effort, runs = pace(
        request,
        standard_runs,
        _LIBRARY_EFFORT,
        lambda: _timed_effort(request, standard_runs, brevity),
    )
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
