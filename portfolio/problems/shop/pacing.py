"""Which arms run on a shop, and for how long."""

from collections.abc import Collection, Sequence

from portfolio.problems.shop.instance import ShopInstance
from portfolio.protocols import Arm, Request

#: Kernels count their work in steps that take about this long on a current core.
SECONDS_PER_WORK = 1e-9
#: Per operation, as CSV and as JSON.
SECONDS_TO_WRITE = 1e-5
_WORK_PER_OPERATION = {"jobshop": 90_000, "fjsp": 90_000, "flowshop": 25_000}
_MOST_WORK = 400_000_000
#: A time limit is divided into about so many runs: many when they build on one another.
_RUNS_COMBINED, _RUNS_PER_WORKER = 700, 6
#: CP-SAT needs runs this many times as long as ours to get anywhere.
_SLOW_EFFORT = 6
#: A unit of CP-SAT's deterministic time takes about this long on shops.
_SECONDS_PER_UNIT, _LEAST_UNITS = 5.0, 0.01


def standard_work(instance: ShopInstance, effort: float = 1.0) -> int:
    return int(effort * min(_WORK_PER_OPERATION[instance.kind] * instance.operations, _MOST_WORK))


def standard_seconds(instance: ShopInstance, effort: float = 1.0) -> float:
    return standard_work(instance, effort) * SECONDS_PER_WORK


def cp_sat_units(instance: ShopInstance, effort: float) -> float:
    return max(standard_seconds(instance, effort) / _SECONDS_PER_UNIT, _LEAST_UNITS)


def pace(instance: ShopInstance, request: Request) -> tuple[float, int]:
    """Return the effort of a run, and about how many runs there will be."""
    slow = any(arm.family and arm.role != "exact" for arm in request.arms or ())
    if request.budget is not None:
        return request.effort * (_SLOW_EFFORT if slow else 1), request.budget
    affordable = request.time_left() * request.workers / standard_seconds(instance)
    fewest = _RUNS_PER_WORKER * request.workers
    runs = max(_RUNS_COMBINED, fewest) if request.combine else fewest
    effort = max(affordable / runs, min(_SLOW_EFFORT if slow else 0.6, affordable / fewest))
    return effort * request.effort, max(1, int(affordable / (effort * request.effort)))


def line_up(suited: Sequence[Arm], defaults: Collection[str], request: Request) -> Sequence[Arm]:
    usable = (arm for arm in suited if request.combine or arm.role != "seeded")
    return request.arms or [arm for arm in usable if arm.name in defaults]
