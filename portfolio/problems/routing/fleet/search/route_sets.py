"""Routes with their costs, in flat arrays: those of a plan, or any that were seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Flags, Ints, ints
from portfolio.problems.routing.fleet.search.loading import route_costs
from portfolio.problems.routing.fleet.search.model import FleetModel


class RouteSet(NamedTuple):
    """Routes, none of which is empty."""

    kinds: Ints  #: of vehicle
    costs: Ints  #: in the model's units, with the fixed cost
    starts: Ints  #: where each route begins in ``stops``, and where the last one ends
    stops: Ints

    @property
    def size(self) -> int:
        """The number of routes."""
        return len(self.kinds)

    @property
    def lengths(self) -> Ints:
        """The number of stops on each route."""
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """The route of each entry of ``stops``."""
        return np.repeat(np.arange(self.size), self.lengths)

    @property
    def rank(self) -> tuple[int, int]:
        """What plans are compared by, lowest first: whom they serve, and then what they cost."""
        return -len(self.stops), int(self.costs.sum())

    def route_of(self, size: int) -> Ints:
        """Return the route of a plan that serves each of ``size`` stops, or -1."""
        routes = ints(size, -1)
        routes[self.stops] = self.owners
        return routes

    def count_stops(self, is_marked: Flags) -> Ints:
        """Return how many of each route's stops are marked."""
        return np.diff(starts_of(is_marked[self.stops])[self.starts])

    def vehicles_used(self, kinds: int) -> Ints:
        """Return the number of routes of each kind."""
        return np.bincount(self.kinds, minlength=kinds)

    def take(self, chosen: Ints | Flags) -> "RouteSet":
        """Return the routes that are listed or marked."""
        lengths = self.lengths[chosen]
        starts = starts_of(lengths)
        places = np.arange(starts[-1]) + np.repeat(self.starts[:-1][chosen] - starts[:-1], lengths)
        return RouteSet(self.kinds[chosen], self.costs[chosen], starts, self.stops[places])

    def solution(self) -> Solution:
        """Return the routes of a plan as the engine's array."""
        ordered = self.take(np.lexsort((self.stops[self.starts[:-1]], self.kinds)))
        return np.insert(ordered.stops, ordered.starts[:-1], -1 - ordered.kinds)


def starts_of(lengths: Ints | Flags) -> Ints:
    """Return where pieces of these lengths begin when laid end to end, and where the last ends."""
    return np.concatenate(([0], lengths.cumsum()))


def costed(model: FleetModel, solution: Solution) -> RouteSet:
    """Return the routes of a solution."""
    marks = np.flatnonzero(solution < 0)
    stops = solution[solution >= 0]
    starts = np.append(marks - np.arange(len(marks)), len(stops))
    return RouteSet(-1 - solution[marks], route_costs(model, solution), starts, stops)


def joined(sets: Sequence[RouteSet]) -> RouteSet:
    """Return the routes of one or more sets, in their order."""
    return RouteSet(
        np.concatenate([routes.kinds for routes in sets]),
        np.concatenate([routes.costs for routes in sets]),
        starts_of(np.concatenate([routes.lengths for routes in sets])),
        np.concatenate([routes.stops for routes in sets]),
    )
