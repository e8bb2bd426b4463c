"""The routes of a fleet, as the one array that the engine knows as a solution.

Each route is a mark for its kind of vehicle, ``-1 - kind``, and then its customers in the order of
travel. Routes are never empty, and are sorted by kind and then by their first customer, so that
equal plans have equal arrays. A customer who is in no route is unserved.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.problems.routing.fleet.data import Indices


class Route(NamedTuple):
    """What one vehicle does."""

    kind: int  #: of vehicle
    stops: Indices  #: without the depots


def routes_of(solution: Solution) -> list[Route]:
    """Return the routes of a solution."""
    marks = np.flatnonzero(solution < 0)
    pieces = np.split(solution, marks)[1:]
    return [Route(-1 - int(piece[0]), piece[1:]) for piece in pieces]


def solution_of(routes: Iterable[Route]) -> Solution:
    """Return the solution with these routes. Empty ones are left out."""
    used = [route for route in routes if len(route.stops)]
    used.sort(key=lambda route: (route.kind, route.stops[0]))
    pieces = [np.append(-1 - route.kind, route.stops) for route in used]
    return np.concatenate([np.empty(0, np.int64), *pieces], dtype=np.int64)
