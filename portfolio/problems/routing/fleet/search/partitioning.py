"""Set partitioning: improves a plan with the best set of routes that a store offers.

It is a heuristic, as a general solver gets nowhere with such stores in the time at hand.
"""

import numpy as np

from portfolio.core.arm import Halt
from portfolio.problems.routing.fleet.search.chains import new_chain, replace_route
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.prices import reduced_costs
from portfolio.problems.routing.fleet.search.route_sets import RouteSet, joined

#: Chains are made of so many routes, those with the lowest reduced costs.
_CORE = 4000
#: Each pass lets a chain evict more of the plan's routes.
_MOST_EVICTED = (4, 10)
#: How many links are tried for each of the plan's routes, in a pass.
_TRIES = 200


def partitioned(model: FleetModel, plan: RouteSet, store: RouteSet, halt: Halt) -> RouteSet:
    """Return a plan that is no worse, with stored routes that keep to the model's customers."""
    if not plan.size:
        return plan
    places = model.net.places
    is_foreign = np.ones(places, np.bool_)
    is_foreign[model.customers] = False
    routes = joined([plan, store.take(store.count_stops(is_foreign) == 0)])
    reduced = reduced_costs(routes, plan, places, halt)
    # A customer who was unserved is worth more than any one route costs.
    newly_served = routes.count_stops(plan.route_of(places) < 0)
    reduced -= 2.0 * (routes.costs.max() + 1) * newly_served

    order = np.argsort(reduced, kind="stable")
    core = order[(np.arange(len(order)) < _CORE) | (order < plan.size)]
    routes = routes.take(core)
    spare = model.counts - plan.vehicles_used(len(model.counts))
    chain = new_chain(routes, reduced[core], np.flatnonzero(core < plan.size), spare, places)
    for most_evicted in _MOST_EVICTED:
        waiting = np.unique(chain.home[chain.home >= 0]).tolist()
        # The limit only matters where rounding makes huge costs seem to gain in a circle.
        for _ in range(4 * len(waiting)):
            if not waiting:
                break
            route = waiting.pop()
            if chain.home[routes.stops[routes.starts[route]]] == route:
                links = replace_route(chain, route, most_evicted, 0 if halt[0] else _TRIES)
                waiting += chain.chosen[:links].tolist()
    found = routes.take(np.unique(chain.home[chain.home >= 0]))
    return found if found.rank < plan.rank else plan
