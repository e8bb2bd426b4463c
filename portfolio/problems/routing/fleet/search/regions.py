"""Splits a plan into regions of neighbouring routes, which can be improved independently."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Flags, Floats, Ints, ints
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.route_sets import RouteSet

#: So many cuts are drawn, and the one is made that parts the fewest neighbours.
_CUTS = 2
_NEIGHBOURS = 6
#: A region has at least so many routes, or its customers would have little to choose from.
_FEWEST_ROUTES = 3


class Region(NamedTuple):
    """Some routes, and the model of their customers and vehicles."""

    model: FleetModel
    routes: RouteSet


def split(model: FleetModel, plan: RouteSet, count: int, rng: np.random.Generator) -> list[Region]:
    """Return up to ``count`` regions of about one size, with other borders each time.

    Each unserved customer and each spare vehicle goes to one of them.
    """
    count = min(count, plan.size // _FEWEST_ROUTES)
    if count <= 1:
        return [Region(model, plan)]
    parts = _parts(model, plan, count, rng)
    owners = ints(model.net.places, -1)
    for index, routes in enumerate(parts):
        owners[routes.stops] = index
    unserved = model.customers[owners[model.customers] < 0]
    neighbours = rng.integers(min(_NEIGHBOURS, model.net.near.shape[1]), size=len(unserved))
    nearby = owners[model.net.near[unserved, neighbours]]
    owners[unserved] = np.where(nearby >= 0, nearby, rng.integers(count, size=len(unserved)))

    kinds = len(model.counts)
    spare = model.counts - plan.vehicles_used(kinds)
    turns = rng.integers(count, size=kinds)
    regions = []
    for index, routes in enumerate(parts):
        counts = routes.vehicles_used(kinds) + (spare + (turns + index) % count) // count
        regions.append(Region(model.part(np.flatnonzero(owners == index), counts), routes))
    return regions


def _parts(
    model: FleetModel, routes: RouteSet, count: int, rng: np.random.Generator
) -> list[RouteSet]:
    """Cut routes in two, again and again, until there are so many parts."""
    if count == 1:
        return [routes]
    cuts = [_cut(model, routes, count, rng) for _ in range(_CUTS)]
    is_first = min(cuts, key=lambda cut: _parted_neighbours(model, routes, cut))
    first = _parts(model, routes.take(is_first), count // 2, rng)
    return first + _parts(model, routes.take(~is_first), count - count // 2, rng)


def _cut(model: FleetModel, routes: RouteSet, count: int, rng: np.random.Generator) -> Flags:
    """Mark the routes for the first half of so many parts: those nearer one stop than another."""
    one, other = rng.choice(routes.stops, 2, replace=False)
    # On a plane, the difference of the squares is the position along the line between the two.
    leaning = _squared_legs(model, one, routes.stops) - _squared_legs(model, other, routes.stops)
    order = np.argsort(np.add.reduceat(leaning, routes.starts[:-1]) / routes.lengths, kind="stable")
    first_parts = count // 2
    wanted = len(routes.stops) * first_parts / count
    taken = 1 + np.abs(routes.lengths[order].cumsum() - wanted).argmin()
    taken = np.clip(taken, first_parts, routes.size - (count - first_parts))
    is_first = np.zeros(routes.size, np.bool_)
    is_first[order[:taken]] = True
    return is_first


def _squared_legs(model: FleetModel, origin: int, ends: Ints) -> Floats:
    return model.legs(ints(len(ends), origin), ends).astype(np.float64) ** 2


def _parted_neighbours(model: FleetModel, routes: RouteSet, is_first: Flags) -> int:
    sides = np.zeros(model.net.places, np.int8)
    sides[routes.stops] = np.where(is_first, 1, -1).repeat(routes.lengths)
    neighbours = model.net.near[routes.stops, :_NEIGHBOURS]
    return int(np.count_nonzero(sides[neighbours] == -sides[routes.stops, None]))
