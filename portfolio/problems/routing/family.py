"""Routing problems, as the registry knows them."""

from portfolio.io.text import Text
from portfolio.problems.family import Family, Format, ReadOptions, TableLayout
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.formats import tables, tsplib
from portfolio.problems.routing.generate import generate_atsp, generate_tsp
from portfolio.problems.routing.problem import TourProblem, tour_arms

_ENDS = ("open", "start", "end")


def _read_tsplib(text: Text, options: ReadOptions) -> RoutingData:
    return tables.with_given_ends(tsplib.read_tsplib(text, options), options)


def _of_tables(name: str, summary: str, layouts: list[TableLayout]) -> Format:
    return Format.of_tables(name, summary, layouts, "a tour", (*_ENDS, "no_road"))


FAMILY = Family(
    name=TourProblem.family,
    data_type=RoutingData,
    problem=TourProblem,
    formats=[
        Format("tsplib", "TSPLIB .tsp and .atsp", tsplib.recognises, _read_tsplib, "a tour", _ENDS),
        _of_tables("points", "a table of stops with x,y", tables.POINT_LAYOUTS),
        _of_tables("places", "a table of stops with lat,lon", tables.PLACE_LAYOUTS),
        _of_tables("matrix", "a square table of distances or times", tables.MATRIX_LAYOUTS),
        _of_tables("legs", "a table of from,to,distance or from,to,time", tables.LEG_LAYOUTS),
    ],
    line_ups={"tours": tour_arms},
    generators={"tsp": generate_tsp, "atsp": generate_atsp},
)
