"""Improves one plan with routes from others, each time followed by annealing around the seam."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Ints
from portfolio.problems.routing.fleet.search.exchange import Cross, better_groups, cross
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.route_sets import RouteSet, costed
from portfolio.problems.routing.fleet.search.searching import COLD, HOT, anneal
from portfolio.problems.routing.fleet.search.step import Tactics

#: The forms of annealing that members and children take turns with. Most may break limits on the
#: way, which packs tight routes better. A lone member keeps within them, which is quicker.
TACTICS = (Tactics(unsound=0), Tactics(settled=0.6), Tactics(), Tactics(settled=0.6))
#: The most routes that a child takes from a donor.
_MOST_GIVEN = 7
#: The share of children that have no donor, and are only heated around a customer.
_REHEATED = 0.1
_REHEATED_NEIGHBOURS = 30
#: Of so many crosses, the one with the shortest seam is annealed.
_CROSSES = 2
#: A seam counts as so many customers longer, since even the shortest takes some work.
_EXTRA_CUSTOMERS = 5


class _Annealing(NamedTuple):
    """How a child is annealed."""

    work: int  #: for each customer of its seam
    #: Its first temperature lies between these shares of the way from ``COLD`` to ``HOT``.
    least_heat: float
    most_heat: float
    fall: float  #: the last is at least so many times lower, and at most ``COLD``


#: A cross only needs mending, whereas heat alone has to lead somewhere new. It ends colder,
#: for tables whose legs differ by far less than they cost.
_OF_CROSS = _Annealing(200_000, 0.05, 0.55, 1)
_OF_REHEATED = _Annealing(500_000, 0.1, 0.9, 12)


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
        annealing = _OF_REHEATED if child.routes is plan else _OF_CROSS
        child_work = annealing.work * (len(child.seam) + _EXTRA_CUSTOMERS)
        # A last child takes what is left, unless that is enough for another.
        if work < 1.5 * child_work:
            child_work = work
        work -= child_work
        heat = COLD * (HOT / COLD) ** rng.uniform(annealing.least_heat, annealing.most_heat)
        seed = int(rng.integers(2**63))
        start = child.routes.solution()
        tactics = TACTICS[rng.integers(len(TACTICS))]
        last, best = anneal(
            model,
            start,
            child_work,
            heat,
            min(COLD, heat / annealing.fall),
            seed,
            halt,
            tactics=tactics,
            around=child.seam,
            log=log,
        )
        # Where the plan was only heated, the best is often the start. The last may gain in parts.
        found = best if best.cost != plan.rank[1] else last
        plan = better_groups(model, plan, costed(model, found.solution))
    return plan


def _child(
    model: FleetModel, plan: RouteSet, donors: Sequence[RouteSet], rng: np.random.Generator
) -> Cross:
    most = min(_MOST_GIVEN, plan.size // 2)
    if donors and most and rng.random() > _REHEATED:
        children = []
        for donor in rng.integers(len(donors), size=_CROSSES).tolist():
            child = cross(model, plan, donors[donor], int(rng.integers(most)) + 1, rng)
            if child is not None:
                children.append(child)
        if children:
            return min(children, key=lambda child: len(child.seam))
    centre = rng.choice(model.customers)
    return Cross(plan, np.append(model.net.near[centre, :_REHEATED_NEIGHBOURS], centre))
