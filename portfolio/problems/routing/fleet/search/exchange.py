"""Exchanges routes between two plans."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Flags, Ints, ints
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.route_sets import RouteSet, joined, starts_of


class Cross(NamedTuple):
    """A plan with routes of two parents, which is still to be mended."""

    routes: RouteSet  #: the costs of those that lost customers are stale
    seam: Ints  #: the customers whom both parents' routes served, or neither's


def better_groups(model: FleetModel, plan: RouteSet, other: RouteSet) -> RouteSet:
    """Improve a plan by those groups of another's routes that serve their customers better.

    Routes that share a customer are in one group, so either plan's routes can serve a group,
    whatever is chosen for the rest. The result is no worse than either plan.
    """
    if other.rank < plan.rank:
        plan, other = other, plan
    groups, other_groups = _groups(plan, other, model.net.places)
    served = ints(plan.size + other.size)
    np.add.at(served, other_groups, other.lengths)
    np.subtract.at(served, groups, plan.lengths)
    savings = ints(len(served))
    np.add.at(savings, groups, plan.costs)
    np.subtract.at(savings, other_groups, other.costs)

    kinds = len(model.counts)
    spare = model.counts - plan.vehicles_used(kinds)
    is_taken = np.zeros(len(served), np.bool_)
    better = np.flatnonzero((served > 0) | ((served == 0) & (savings > 0)))
    for group in better[np.lexsort((-savings[better], -served[better]))]:
        freed = np.bincount(plan.kinds[groups == group], minlength=kinds)
        needed = np.bincount(other.kinds[other_groups == group], minlength=kinds)
        if (needed <= spare + freed).all():
            spare += freed - needed
            is_taken[group] = True
    if not is_taken.any():
        return plan
    return joined([plan.take(~is_taken[groups]), other.take(is_taken[other_groups])])


def _groups(plan: RouteSet, other: RouteSet, places: int) -> tuple[Ints, Ints]:
    """Return a number for the group of each route of the one plan, and of the other."""
    routes = plan.route_of(places)[other.stops]
    is_shared = routes >= 0
    routes = routes[is_shared]
    other_routes = plan.size + other.owners[is_shared]
    # Each route takes on the lowest number among those that it shares a customer with.
    groups = np.arange(plan.size + other.size)
    while (groups[routes] != groups[other_routes]).any():
        np.minimum.at(groups, other_routes, groups[routes])
        np.minimum.at(groups, routes, groups[other_routes])
        groups = groups[groups]
    return groups[: plan.size], groups[plan.size :]


def cross(
    model: FleetModel, plan: RouteSet, donor: RouteSet, most: int, rng: np.random.Generator
) -> Cross | None:
    """Put up to ``most`` of a donor's routes in place of those that they resemble.

    This is selective route exchange (Nagata and Kobayashi, 2010). Return None if the donor has no
    route that the plan lacks.
    """
    places = model.net.places
    is_given = _neighbouring_routes(plan, donor, places, most, rng)
    if not is_given.any():
        return None
    given = donor.take(is_given)
    is_covered = given.route_of(places) >= 0
    covered = plan.count_stops(is_covered)
    # As many routes go as come, since one more vehicle is seldom won back.
    leaving = np.argsort(-covered / plan.lengths, kind="stable")[: given.size]
    is_kept = covered < plan.lengths
    is_kept[leaving[covered[leaving] > 0]] = False
    kept = plan.take(is_kept)

    is_in_kept = kept.route_of(places) >= 0
    seam = plan.stops[is_in_kept[plan.stops] == is_covered[plan.stops]]
    if rng.random() < 0.5:
        routes = joined([given, _without(kept, is_covered)])
    else:
        routes = joined([_without(given, is_in_kept), kept])
    return Cross(_within_counts(routes, model.counts), seam)


def _neighbouring_routes(
    plan: RouteSet, donor: RouteSet, places: int, most: int, rng: np.random.Generator
) -> Flags:
    """Mark some new routes of a donor that together nearly make up whole routes of the plan."""
    is_given = np.zeros(donor.size, np.bool_)
    if not (plan.size and donor.size):
        return is_given
    # For each of the donor's stops, the plan's route. Those unserved there count as one more route.
    homes = plan.route_of(places)[donor.stops] % (plan.size + 1)
    lengths = np.append(plan.lengths, places)
    firsts = donor.starts[:-1]
    is_new = np.minimum.reduceat(homes, firsts) != np.maximum.reduceat(homes, firsts)
    is_new |= lengths[homes[firsts]] != donor.lengths
    if not is_new.any():
        return is_given

    route = rng.choice(np.flatnonzero(is_new))
    covered = ints(len(lengths))
    for _ in range(most):
        is_given[route] = True
        np.add.at(covered, homes[donor.starts[route] : donor.starts[route + 1]], 1)
        fit = np.add.reduceat((covered / lengths)[homes], firsts) / donor.lengths
        fit[is_given] = 0.0
        if not fit.any():
            break
        route = (fit * rng.uniform(0.7, 1.0, donor.size)).argmax()
    return is_given


def _without(routes: RouteSet, is_dropped: Flags) -> RouteSet:
    """Take the marked stops out of routes, and drop the routes that have none left."""
    lengths = routes.count_stops(~is_dropped)
    stops = routes.stops[~is_dropped[routes.stops]]
    shortened = routes._replace(starts=starts_of(lengths), stops=stops)
    return shortened.take(lengths > 0)


def _within_counts(routes: RouteSet, counts: Ints) -> RouteSet:
    """Give the last routes of an overused kind a spare vehicle, or drop them if there is none."""
    if (routes.vehicles_used(len(counts)) <= counts).all():
        return routes
    spare = counts.copy()
    kinds = routes.kinds.copy()
    surplus = []
    for route, kind in enumerate(kinds):
        if spare[kind]:
            spare[kind] -= 1
        else:
            surplus.append(route)
    for route in surplus:
        kinds[route] = spare.argmax() if spare.any() else -1
        spare[spare.argmax()] -= spare.any()
    return routes._replace(kinds=kinds).take(kinds >= 0)
