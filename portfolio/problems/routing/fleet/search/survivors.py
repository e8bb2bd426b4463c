"""Chooses the plans that go on breeding: good ones that differ enough from better ones."""

from collections.abc import Sequence

import numpy as np

from portfolio.kernels.jit import Ints, ints
from portfolio.problems.routing.fleet.search.route_sets import RouteSet


def distances(plans: Sequence[RouteSet], places: int) -> Ints:
    """Return for each pair of plans how many legs between customers only one of them has."""
    following = ints((len(plans), places), -1)
    preceding = ints((len(plans), places), -1)
    for row, plan in enumerate(plans):
        owners = plan.owners
        is_leg = owners[:-1] == owners[1:]
        origins = plan.stops[:-1][is_leg]
        ends = plan.stops[1:][is_leg]
        following[row, origins] = ends
        preceding[row, ends] = origins
    lacking = np.array(
        [((own >= 0) & (own != following) & (own != preceding)).sum(axis=1) for own in following]
    )
    both_ways: Ints = lacking + lacking.T
    return both_ways


def survivors(plans: Sequence[RouteSet], count: int, radius: float, places: int) -> list[RouteSet]:
    """Return up to ``count`` distinct plans, the best first.

    Each is the best that is beyond the radius of all those before it, or failing that the farthest.
    """
    by_rank = {plan.rank: plan for plan in plans}
    plans = [by_rank[rank] for rank in sorted(by_rank)]
    apart = distances(plans, places)
    chosen = [0]
    while len(chosen) < min(count, len(plans)):
        nearest = np.minimum(apart[chosen].min(axis=0), radius)
        nearest[chosen] = -1
        chosen.append(int(nearest.argmax()))
    return [plans[index] for index in chosen]
