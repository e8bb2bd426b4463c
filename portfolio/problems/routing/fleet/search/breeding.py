"""Improves one plan with routes from others, each time followed by annealing around the seam."""

from collections.abc import Sequence

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Ints
from portfolio.problems.routing.fleet.search.exchange import Cross, better_groups, cross
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.route_sets import RouteSet, costed
from portfolio.problems.routing.fleet.search.searching import COLD, HOT, anneal

#: The most routes that a child takes from a donor.
_MOST_GIVEN = 10
#: The share of children that have no donor, and are only heated around a customer.
_REHEATED = 0.15
_REHEATED_NEIGHBOURS = 30
#: A child is annealed with this much work for each customer of its seam, and for a few more.
_WORK_PER_CUSTOMER = 400_000
_EXTRA_CUSTOMERS = 5
#: Its first temperature is drawn from between these shares of the way from COLD to HOT.
_HEAT = (0.2, 0.7)


def bred(
    model: FleetModel,
    plan: RouteSet,
    donors: Sequence[RouteSet],
    work: int,
    rng: np.random.Generator,
    halt: Halt,
    log: Ints | None = None,
) -> RouteSet:
    """Make children of a plan until the work is spent, and keep of each what is better.

    ``log`` gets the routes that are passed, as ``anneal`` describes.
    """
    while work > 0 and not halt[0]:
        child = _child(model, plan, donors, rng)
        child_work = _WORK_PER_CUSTOMER * (len(child.seam) + _EXTRA_CUSTOMERS)
        # A last child takes what is left, unless that is enough for another.
        if work < 1.5 * child_work:
            child_work = work
        work -= child_work
        heat = COLD * (HOT / COLD) ** rng.uniform(*_HEAT)
        seed = int(rng.integers(2**63))
        start = child.routes.solution()
        stretch = anneal(
            model, start, child_work, heat, COLD, seed, halt, around=child.seam, log=log
        )
        plan = better_groups(model, plan, costed(model, stretch.best.solution))
    return plan


def _child(
    model: FleetModel, plan: RouteSet, donors: Sequence[RouteSet], rng: np.random.Generator
) -> Cross:
    most = min(_MOST_GIVEN, plan.size // 2)
    if donors and most and rng.random() > _REHEATED:
        donor = donors[int(rng.integers(len(donors)))]
        child = cross(model, plan, donor, int(rng.integers(most)) + 1, rng)
        if child is not None:
            return child
    centre = rng.choice(model.customers)
    return Cross(plan, np.append(model.net.near[centre, :_REHEATED_NEIGHBOURS], centre))
