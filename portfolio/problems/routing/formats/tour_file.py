"""Tours as files: TSPLIB's ``.tour``, a table or a bare list of stops, or the JSON of a solve."""

import json
import warnings
from collections.abc import Sequence

import numpy as np

from portfolio.core.arm import Solution
from portfolio.core.errors import InvalidSolution
from portfolio.io.names import Name
from portfolio.io.numerals import read_numbers
from portfolio.io.tables.guards import unguarded
from portfolio.io.tables.roles import ColumnChoices, Role, TableKind, match_header
from portfolio.io.tables.sheets import sheets_of_text
from portfolio.io.tables.splitting import records
from portfolio.io.tables.table import Table
from portfolio.io.text import Text
from portfolio.problems.routing.building import MAX_POINTS
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.formats.sections import Sections

_ITINERARY = TableKind(
    "visits",
    [Role("name", "name stop"), Role("order", "order position")],
    required=["name", "order"],
    max_rows=MAX_POINTS + 1,
)


def render_tour(instance: RoutingData, tour: Solution, cost: float) -> str:
    header = [
        f"NAME : {' '.join(instance.name.split())}.tour",
        f"COMMENT : {'Open path' if instance.open else 'Round trip'} of length {cost}",
        "TYPE : TOUR",
        f"DIMENSION : {instance.size}",
        "TOUR_SECTION",
    ]
    return "\n".join([*header, *(str(instance.stops[i]) for i in tour.tolist()), "-1", "EOF", ""])


def read_tour(instance: RoutingData, text: Text) -> Solution:
    """Return the stops' indices. Whether they make a valid tour is for the checker to say."""
    listed = _listed(instance, text)
    tour = [instance.names.find(stop) for stop in listed]
    if None in tour:
        raise InvalidSolution(f"{instance.name} has no stop {listed[tour.index(None)]}")
    is_closed = len(tour) == instance.size + 1 and tour[0] == tour[-1] and not instance.open
    is_ours = text.content.startswith("order,name,leg,total")
    if not instance.open and (
        "Open path" in text.content[:500] or (is_ours and len(tour) == instance.size > 1)
    ):
        warnings.warn(
            "This is a path, counted as a round trip. Pass --open to count it as a path.",
            stacklevel=1,
        )
    if is_closed:
        tour.pop()
    if not instance.open and instance.start in tour:
        first = tour.index(instance.start)
        tour = tour[first:] + tour[:first]
    return np.array(tour, np.int64)


def _listed(instance: RoutingData, text: Text) -> Sequence[Name]:
    if text.content.lstrip().startswith("{"):
        try:
            return list(map(str, json.loads(text.content)["solution"]["tour"]))
        except (ValueError, TypeError, KeyError, RecursionError):
            raise text.error("is not the JSON of a solve that found a tour") from None
    header = match_header(sheets_of_text(text)[0], _ITINERARY, ColumnChoices())
    if header and not header.missing:
        table = Table(header)
        names = list(map(unguarded, table["name"].words()))
        order = table["order"].numbers()
        return [names[row] for row in order.argsort(kind="stable").tolist()]
    if any(isinstance(stop, str) for stop in instance.stops):
        lines = [line.strip() for line in text.content.split("\n") if line.strip()]
        return lines if len(lines) > 1 else next(records(text, ","), (0, []))[1]
    file = Sections(text)
    is_tsplib = "TOUR_SECTION" in file or "TYPE" in file or "NAME" in file
    numbers = file.numbers("TOUR_SECTION") if is_tsplib else read_numbers(text)
    listed: list[int] = numbers.whole().tolist()
    count = listed.index(-1) if -1 in listed else len(listed)
    if any(stop != -1 for stop in listed[count:]):
        raise numbers.error("the file holds more than one tour", count + 1)
    return listed[:count]
