"""Routing problems, as the registry knows them."""

from collections.abc import Callable
from functools import partial

from portfolio.io.text import Text
from portfolio.problems.family import Family, Format, ReadOptions, has_header
from portfolio.problems.routing.building import with_ends
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.formats import tables, tsplib
from portfolio.problems.routing.generate import generate_atsp, generate_tsp
from portfolio.problems.routing.problem import TourProblem, tour_arms


def _format(
    name: str,
    summary: str,
    recognises: Callable[[Text, ReadOptions], int],
    read_stops: Callable[[Text, ReadOptions], RoutingData],
) -> Format:
    def read(text: Text, options: ReadOptions) -> RoutingData:
        data = read_stops(text, options)
        return with_ends(data, bool(options.get("open")), options.get("start"), options.get("end"))

    return Format(name, summary, recognises, read, "a tour", ("open", "start", "end"))


FAMILY = Family(
    name=TourProblem.family,
    data_type=RoutingData,
    problem=TourProblem,
    formats=[
        _format("tsplib", "TSPLIB .tsp and .atsp", tsplib.recognises, tsplib.read_tsplib),
        _format(
            "points",
            "a table of stops with x,y",
            partial(has_header, tables.POINTS),
            tables.read_points,
        ),
        _format(
            "places",
            "a table of stops with lat,lon",
            partial(has_header, tables.PLACES),
            tables.read_places,
        ),
        _format(
            "matrix", "a table of distances or times", tables.recognises_matrix, tables.read_legs
        ),
    ],
    line_ups={"tours": tour_arms},
    generators={"tsp": generate_tsp, "atsp": generate_atsp},
)
