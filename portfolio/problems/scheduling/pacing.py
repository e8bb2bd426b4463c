"""Which arms run on a scheduling problem, and for how long."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from portfolio.core.arm import Arm
from portfolio.core.plan import Plan, PlanRequest
from portfolio.problems.search.pacing import has_library_runs, pace

#: A unit of work takes about this long on a current core.
_SECONDS_PER_WORK = 1e-9
#: However large the instance, a standard run does no more.
_MOST_WORK = 400_000_000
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
_SECONDS_PER_UNIT = 5.0
_LEAST_UNITS = 0.01
#: The pool has two members, and one more for every so many runs.
_RUNS_PER_MEMBER = 20


@dataclass(frozen=True)
class RunLength:
    """How much a standard run does on one instance."""

    tasks: int
    work_per_task: int
    work_per_count: float = 1.0  #: for kernels that count their work in longer units

    def work(self, effort: float = 1.0) -> int:
        """Return the work of a run with that effort."""
        return int(effort * min(self.work_per_task * self.tasks, _MOST_WORK))

    def seconds(self) -> float:
        """Return about how long a standard run takes."""
        return self.work() * _SECONDS_PER_WORK

    def counted_work(self, effort: float) -> int:
        """Return that work as the kernels count it."""
        return int(self.work(effort) / self.work_per_count)


def cp_sat_units(work: int) -> float:
    """Return the deterministic time of CP-SAT that takes about as long as so much work."""
    return max(work * _SECONDS_PER_WORK / _SECONDS_PER_UNIT, _LEAST_UNITS)


def pool_size(runs: int, most: int) -> int:
    """Return how many members so many runs can keep improving, but no more than ``most``."""
    return min(most, 2 + runs // _RUNS_PER_MEMBER)


def affordable_members(length: RunLength, paced: Plan, runs: int, work_per_member: int) -> int:
    """Return for how many members the runs have work enough, which may be none.

    A member takes ``work_per_member`` times the square of the number of tasks.
    """
    work = runs * length.work(paced.effort)
    return work // (work_per_member * max(length.tasks, 1) ** 2)


def paced_plan(
    model: Any,
    length: RunLength,
    admitted: Sequence[Arm],
    defaults: Collection[str],
    request: PlanRequest,
    brevity: int = 1,
) -> tuple[Plan, int]:
    """Return a plan with its arms and the length of its runs, and about how many runs it has.

    Unless the user chose, the arms are those of ``admitted`` that are named in ``defaults``. Under
    a time limit, ``brevity`` makes runs that many times shorter and more numerous.
    """
    standard_seconds = length.seconds()
    standard_runs = request.time_left() * request.workers / standard_seconds
    effort, runs = pace(
        request,
        standard_runs,
        _LIBRARY_EFFORT,
        lambda: _timed_effort(request, standard_runs, brevity),
    )
    usable = [arm for arm in admitted if request.combine or arm.role != "seeded"]
    plan = Plan(
        model,
        request.arms or [arm for arm in usable if arm.name in defaults],
        effort=effort,
        compiles=True,
        run_seconds=effort * standard_seconds,
        wrap_up_seconds=_SECONDS_TO_WRITE * length.tasks,
    )
    return plan, runs


def _timed_effort(request: PlanRequest, standard_runs: float, brevity: int) -> float:
    """Return the effort of a run when there is time for so many standard ones."""
    fewest_runs = _RUNS_PER_WORKER * request.workers
    runs = max(_RUNS_COMBINED * brevity, fewest_runs) if request.combine else fewest_runs
    least_effort = _LIBRARY_EFFORT if has_library_runs(request) else _LEAST_EFFORT / brevity
    return max(standard_runs / runs, min(least_effort, standard_runs / fewest_runs))
