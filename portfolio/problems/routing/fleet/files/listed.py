"""Routes as a file lists them, and how they become a solution."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.core.errors import InvalidSolution
from portfolio.core.words import counted
from portfolio.io.names import Name, Names
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.checker import plan_cost
from portfolio.problems.routing.fleet.data import Vehicles
from portfolio.problems.routing.fleet.solution import Route, solution_of
from portfolio.problems.routing.fleet.timetable import fleet_of

#: A stop's index, or the file's text if the instance has no such stop.
ListedStop = int | str
#: A vehicle's name, and then its number.
_NUMBERED = re.compile(r"(?s)(.*[^\s#0-9]|.*[0-9](?=[\s#]))[\s#]*[0-9]{1,9}")


class ListedRoute(NamedTuple):
    """A route of a file."""

    label: Name  #: what the file calls it
    kind: int | None  #: None if the fleet has no such vehicle
    stops: Sequence[ListedStop]  #: perhaps with its depots at the ends


def without_unknown(instance: RoutingData, listed: Sequence[ListedRoute]) -> Sequence[ListedRoute]:
    """Drop the vehicles and the stops that the instance no longer has."""
    return _without_unknown_stops(instance, _without_unknown_vehicles(instance, listed))


def _without_unknown_vehicles(
    instance: RoutingData, listed: Sequence[ListedRoute]
) -> Sequence[ListedRoute]:
    """Drop their routes, unless that leaves none."""
    gone = [route.label for route in listed if route.kind is None]
    if len(gone) in (0, len(listed)):
        return listed
    warnings.warn(
        f"The initial plan has {counted(len(gone), 'vehicle')} that {instance.name} lacks, "
        f"such as {gone[0]}. The search starts from the other routes.",
        stacklevel=1,
    )
    return [route for route in listed if route.kind is not None]


def _without_unknown_stops(
    instance: RoutingData, listed: Sequence[ListedRoute]
) -> Sequence[ListedRoute]:
    """Drop them, unless the instance has none of the customers."""
    stops = [stop for route in listed for stop in route.stops]
    unknown = [stop for stop in stops if isinstance(stop, str)]
    if not unknown or set(stops) <= {*unknown, *fleet_of(instance).depots.tolist()}:
        return listed
    warnings.warn(
        f"The initial plan has {counted(len(unknown), 'stop')} that {instance.name} lacks, "
        f"such as {unknown[0]}. The search starts from the others.",
        stacklevel=1,
    )
    return [
        route._replace(stops=[stop for stop in route.stops if isinstance(stop, int)])
        for route in listed
    ]


def solution_from(instance: RoutingData, listed: Sequence[ListedRoute]) -> Solution:
    """Return the solution with these routes. Raise ``InvalidSolution``.

    They are checked here, while messages can still call each vehicle what the file calls it.
    """
    routes = []
    labels = []
    for each in listed:
        if not each.stops:
            continue
        if each.kind is None:
            known = ", ".join(map(str, fleet_of(instance).vehicles.names[:10]))
            label = str(each.label)[:60]
            raise InvalidSolution(f"the fleet has no vehicle {label}; it has {known}")
        stops = _without_depots(instance, each.kind, each.stops)
        if stops:
            routes.append(Route(each.kind, np.array(stops, np.int64)))
            labels.append(each.label)
    in_order = [number for route in routes for number in (-1 - route.kind, *route.stops.tolist())]
    plan_cost(instance, np.array(in_order, np.int64), labels)
    return solution_of(routes)


def find_stop(instance: RoutingData, name: str) -> ListedStop:
    """Return the index of a stop, or else the start of its name."""
    stop = instance.names.find(name)
    return name[:60] if stop is None else stop


class VehicleFinder:
    """Finds the kind of vehicle that a file means by a name."""

    def __init__(self, vehicles: Vehicles) -> None:
        self._vehicles = vehicles
        self._kinds = Names(vehicles.names)

    def kind(self, name: Name) -> int | None:
        """Take a kind's name, with or without a number. With only one kind, any name will do."""
        if len(self._vehicles) == 1:
            return 0
        kind = self._kinds.find(name)
        if kind is not None:
            return kind
        numbered = _NUMBERED.fullmatch(str(name)[:500])
        kind = self._kinds.find(numbered[1]) if numbered else None
        return None if kind is None or self._vehicles.count[kind] == 1 else kind


def _without_depots(instance: RoutingData, kind: int, listed: Sequence[ListedStop]) -> list[int]:
    """Drop the vehicle's own depots from the ends of a route. Any other is for the checker."""
    vehicles = fleet_of(instance).vehicles
    stops = []
    for stop in listed:
        if isinstance(stop, str):
            raise InvalidSolution(f"{instance.name} has no stop {stop}")
        stops.append(stop)
    if stops and stops[0] == vehicles.start[kind]:
        stops.pop(0)
    if stops and stops[-1] == vehicles.end[kind]:
        stops.pop()
    return stops
