"""The arms that ruin and recreate under annealing, each with its own tactics, heat and start."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import ints
from portfolio.problems.routing import data
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.runs import ALL_FEATURES, first_routes, run_work
from portfolio.problems.routing.fleet.search.searching import COLD, HOT, Search
from portfolio.problems.routing.fleet.search.step import Tactics
from portfolio.problems.search.arms import search_arm

Start = Callable[[FleetModel, RunContext], Solution]


def _constructed(model: FleetModel, context: RunContext) -> Solution:
    return first_routes(model, context.seed)


def _from_nothing(model: FleetModel, context: RunContext) -> Solution:
    return ints(0)


def _member(model: FleetModel, context: RunContext) -> Solution:
    return context.parents[0]


def _run(
    tactics: Tactics,
    start: Start,
    model: FleetModel,
    context: RunContext,
    *,
    heat: float,
    removed: float,
) -> ArmOutput:
    tactics = tactics._replace(removed=removed)
    search = Search(model, start(model, context), context.seed, context.halt, tactics)
    work = run_work(model, context.effort)
    if search.unserved:
        work = work // 2 + search.serve_all(work // 2, heat)
    if search.unserved:
        work = work // 2 + search.serve_more(work // 2, heat)
    return ArmOutput(search.anneal(work, heat, min(heat, COLD)).best.solution)


def _arm(name: str, summary: str, tactics: Tactics, heat: float, *starts: Start) -> Arm:
    arm = search_arm(
        name,
        summary,
        partial(_run, tactics),
        starts,
        heat=Parameter(heat, 0, 100),
        removed=Parameter(tactics.removed, 1, 30),
    )
    return replace(arm, honours=ALL_FEATURES)


def _has_windows(problem: Any) -> bool:
    return data.TIME_WINDOWS in problem.features


_LONG_STRINGS = Tactics(removed=20, longest=30, spared=4, reconnect=0.4)
_WHOLE_ROUTES = Tactics(whole_route=0.05, vehicle=0.3, new_route=0.1)
_OF_MEMBER = (_constructed, _member)
RUIN_AND_RECREATE = (
    _arm("strings", "ruin and recreate by short strings", Tactics(), HOT, _constructed),
    _arm("strict", "the same, never breaking a limit", Tactics(unsound=0), HOT, _constructed),
    _arm("long-strings", "ruin and recreate by long strings", _LONG_STRINGS, HOT, _from_nothing),
    _arm("routes", "ruin of whole routes, and other vehicles", _WHOLE_ROUTES, HOT, _constructed),
    _arm("worst", "ruin of the worst detours", Tactics(worst=0.3, blink=0.05), HOT, _constructed),
    replace(
        _arm("same-time", "ruin of stops served together", Tactics(in_time=0.3), HOT, _constructed),
        suits=_has_windows,
    ),
    _arm("continue", "short strings from a member, cool", Tactics(), HOT / 8, *_OF_MEMBER),
    _arm("reheat", "long strings from a member, warm", _LONG_STRINGS, HOT / 3, *_OF_MEMBER),
)
