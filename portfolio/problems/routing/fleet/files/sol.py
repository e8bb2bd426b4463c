"""CVRPLIB's ``.sol``: a line ``Route #1: 4 2 7`` for each route, and one for the cost.

A stop's number is its place in the instance's file, counted from 0, where the depot usually stands.
Where vehicles differ, a route's number is that of its vehicle in the whole fleet.
"""

import re
from collections import Counter

import numpy as np

from portfolio.core.arm import Cost, Solution
from portfolio.core.errors import InvalidSolution
from portfolio.io.text import Text
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import Vehicles
from portfolio.problems.routing.fleet.files.listed import ListedRoute, ListedStop, find_stop
from portfolio.problems.routing.fleet.solution import routes_of
from portfolio.problems.routing.fleet.timetable import fleet_of
from portfolio.problems.routing.fleet.unserved import left_out

_ROUTE = re.compile(r"(?im)^[ \t]*route[ \t#]*([0-9]{1,9})[ \t]*:(.*)")
_EMPTY_PLAN = re.compile(r"(?i)\s*unserved:")


def render_sol(instance: RoutingData, solution: Solution, cost: Cost) -> str:
    """Return the text of the file. A partial plan has a line of the unserved too."""
    counts = fleet_of(instance).vehicles.count
    vehicles_before = counts.cumsum() - counts
    used: Counter[int] = Counter()
    lines = []
    for route in routes_of(solution):
        used[route.kind] += 1
        number = vehicles_before[route.kind] + used[route.kind]
        lines.append(f"Route #{number}: {' '.join(map(str, route.stops.tolist()))}")
    unserved = left_out(instance, solution).tolist()
    if unserved:
        lines.append(f"Unserved: {' '.join(map(str, unserved))}")
    return "\n".join([*lines, f"Cost {cost}", ""])


def is_sol(text: Text) -> bool:
    """Tell whether a text is in this layout."""
    return bool(_ROUTE.search(text.content) or _EMPTY_PLAN.match(text.content))


def read_sol(instance: RoutingData, text: Text) -> list[ListedRoute]:
    """Return the routes. Lines of other words, such as the cost, are passed over."""
    vehicles = fleet_of(instance).vehicles
    routes: dict[int, ListedRoute] = {}
    for line_number, line in enumerate(text.content.split("\n"), text.first_line):
        found = _ROUTE.match(line)
        if found is None:
            if re.match(r"(?i)\s*(route\b|[0-9]+[\s,]+[0-9])", line):
                raise text.error("expected a line such as 'Route #1: 4 2 7'", line_number)
            continue
        number = int(found[1])
        words = re.findall(r"[^\s,;]+", found[2].partition("#")[0])
        if not words:
            continue
        if number in routes:
            raise text.error(f"route {number} is listed twice", line_number)
        stops = [_stop(instance, word, text, line_number) for word in words]
        routes[number] = ListedRoute(f"route {number}", _kind(vehicles, number), stops)
    return list(routes.values())


def _stop(instance: RoutingData, word: str, text: Text, line: int) -> ListedStop:
    if instance.solution_format != "tsplib":
        # A table's stops are known by their ids, and by no place in a file.
        return find_stop(instance, word)
    if not re.fullmatch(r"[0-9]{1,15}", word):
        raise text.error(f"expected a customer's number, found {word[:30]!r}", line)
    if int(word) >= instance.size:
        raise InvalidSolution(
            f"{instance.name} has no customer {word}; a .sol file counts the depot as 0, "
            f"so the last is {instance.size - 1}"
        )
    return int(word)


def _kind(vehicles: Vehicles, number: int) -> int:
    if len(vehicles) == 1:
        return 0
    total = vehicles.count.sum()
    if not 1 <= number <= total:
        raise InvalidSolution(f"route {number} has no vehicle: they count from 1 to {total}")
    return int(np.searchsorted(vehicles.count.cumsum(), number))
