"""Lists every arm for a fleet, and defines local search, route exchange and enumeration."""

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.parameters import Parameter
from portfolio.problems.routing.fleet.search import library_arms
from portfolio.problems.routing.fleet.search.annealing_arms import RUIN_AND_RECREATE
from portfolio.problems.routing.fleet.search.breeding import bred
from portfolio.problems.routing.fleet.search.enumeration import enumerate_plans, is_enumerable
from portfolio.problems.routing.fleet.search.local_search import local_search
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.route_sets import costed
from portfolio.problems.routing.fleet.search.runs import ALL_FEATURES, first_routes, run_work
from portfolio.problems.routing.fleet.search.searching import Search

_KICKS = Parameter(4, 1, 100, whole=True)


def _start(model: FleetModel, context: RunContext) -> Solution:
    """Return the first parent, or new routes while the pool is empty, with all who fit in."""
    routes = context.parents[0] if context.parents else first_routes(model, context.seed)
    return Search(model, routes, context.seed, context.halt).found().solution


def _local_search(
    model: FleetModel, context: RunContext, kicks: int = int(_KICKS.default)
) -> ArmOutput:
    work = run_work(model, context.effort)
    start = _start(model, context)
    return ArmOutput(local_search(model, start, kicks, work, context.seed, context.halt))


def _exchange(model: FleetModel, context: RunContext) -> ArmOutput:
    plan = costed(model, _start(model, context))
    donors = [costed(model, parent) for parent in context.parents[1:]]
    rng = np.random.default_rng(context.seed)
    child = bred(model, plan, donors, run_work(model, context.effort), rng, context.halt)
    return ArmOutput(child.solution())


def _enumerate(model: FleetModel, context: RunContext) -> ArmOutput:
    return enumerate_plans(model.data, context.halt)


ARMS = (
    *RUIN_AND_RECREATE,
    Arm(
        "local-search",
        "relocate, swap, 2-opt, 2-opt* and swap* from a member, with kicks",
        _local_search,
        "seeded",
        parents=1,
        honours=ALL_FEATURES,
        parameters={"kicks": _KICKS},
    ),
    Arm(
        "route-exchange",
        "routes of one member put into another, and annealed around the seam",
        _exchange,
        "seeded",
        parents=2,
        honours=ALL_FEATURES,
    ),
    Arm(
        "enumeration",
        "every subset of up to 16 stops on every vehicle, for a proof",
        _enumerate,
        "exact",
        honours=ALL_FEATURES,
        suits=lambda problem: is_enumerable(problem.data),
    ),
    *library_arms.ARMS,
)
