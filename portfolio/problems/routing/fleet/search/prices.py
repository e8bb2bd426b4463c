"""Prices for the customers, from the Lagrangian relaxation of set partitioning."""

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Flags, Floats, at, halted, helper, kernel
from portfolio.problems.routing.fleet.search.route_sets import RouteSet

_STEPS = 100
#: The share of a step's direction that comes from the newest subgradient.
_NEWEST = 0.1


def reduced_costs(routes: RouteSet, plan: RouteSet, places: int, halt: Halt) -> Floats:
    """Return the cost of each route less the prices of those of its customers whom a plan serves.

    The plan's routes must be among the routes. The prices rise towards the best bound by the volume
    algorithm (Barahona and Anbil, 2000), and need not get there.
    """
    prices = np.zeros(places)
    prices[plan.stops] = (plan.costs / plan.lengths).repeat(plan.lengths)
    is_served = plan.route_of(places) >= 0
    _ascend(routes, is_served, float(plan.costs.sum()), prices, np.zeros((3, places)), halt)
    earnings: Floats = np.add.reduceat(prices[routes.stops], routes.starts[:-1])
    return routes.costs.astype(np.float64) - earnings


@kernel
def _ascend(
    routes: RouteSet, is_served: Flags, target: float, prices: Floats, rows: Floats, halt: Halt
) -> None:
    trial = rows[0]
    direction = rows[1]
    slack = rows[2]
    best = -np.inf
    pace = 0.1
    length = 0.0
    for step in range(_STEPS):
        if halted(halt):
            return
        for stop in range(len(prices)):
            trial[stop] = prices[stop] + length * direction[stop]
        bound = _relaxed_cost(routes, trial, slack)
        is_better = bound > best
        best = max(best, bound)
        pace = min(1.3 * pace, 2.0) if is_better else 0.9 * pace
        share = _NEWEST if step else 1.0
        squares = 0.0
        for stop in range(len(prices)):
            if is_better:
                prices[stop] = trial[stop]
            if is_served[stop]:
                direction[stop] += share * (slack[stop] - direction[stop])
                squares += direction[stop] * direction[stop]
        length = pace * (target - best) / max(squares, 1.0)


@helper
def _relaxed_cost(routes: RouteSet, prices: Floats, slack: Floats) -> float:
    """Take every route that pays at these prices. ``slack`` gets the visits that stops lack."""
    cost = 0.0
    for stop in range(len(prices)):
        slack[stop] = 1.0
        cost += prices[stop]
    for route in range(len(routes.kinds)):
        reduced = float(routes.costs[route])
        for i in range(routes.starts[route], routes.starts[route + 1]):
            reduced -= at(prices, at(routes.stops, i))
        if reduced < 0:
            cost += reduced
            for i in range(routes.starts[route], routes.starts[route + 1]):
                slack[routes.stops[i]] -= 1.0
    return cost
