"""Routing problems, as the registry knows them."""

from collections.abc import Callable

from portfolio.io.text import Text
from portfolio.problems.family import Family, Format, ReadOptions, TableLayout
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.generate import generate_vrp
from portfolio.problems.routing.fleet.problem import FleetProblem, fleet_arms
from portfolio.problems.routing.formats import choices, solomon, tables, tsplib, tsptw, vrplib
from portfolio.problems.routing.generate import generate_atsp, generate_tsp
from portfolio.problems.routing.problem import TourProblem, tour_arms

_TOUR_OPTIONS = ("open", "start", "end", *choices.OPTIONS)


def _problem(data: RoutingData) -> TourProblem | FleetProblem:
    return TourProblem(data) if data.fleet is None else FleetProblem(data)


def _read_tsplib(text: Text, options: ReadOptions) -> RoutingData:
    return tables.with_given_ends(tsplib.read_tsplib(text, options), options)


def _of_vehicles(
    name: str,
    summary: str,
    recognises: Callable[[Text, ReadOptions], int],
    read: Callable[[Text, ReadOptions], RoutingData],
) -> Format:
    return Format(
        name,
        summary,
        recognises,
        read,
        "a file that states its own fleet",
        ["open", *choices.OPTIONS],
    )


def _of_tables(name: str, summary: str, layouts: list[TableLayout]) -> Format:
    return Format.of_tables(
        name, summary, layouts, "a routing problem", (*_TOUR_OPTIONS, *choices.TABLE_OPTIONS)
    )


FAMILY = Family(
    name=TourProblem.family,
    data_type=RoutingData,
    problem=_problem,
    formats=[
        _of_vehicles("vrplib", "VRPLIB .vrp", vrplib.recognises, vrplib.read_vrplib),
        _of_vehicles(
            "solomon",
            "vehicles with time windows, in Solomon's layout",
            solomon.recognises,
            solomon.read_solomon,
        ),
        _of_vehicles(
            "tsptw", "one vehicle: a matrix, then time windows", tsptw.recognises, tsptw.read_tsptw
        ),
        Format(
            "tsplib",
            "TSPLIB .tsp and .atsp",
            tsplib.recognises,
            _read_tsplib,
            "a tour",
            _TOUR_OPTIONS,
        ),
        _of_tables("points", "a table of stops with x,y", tables.POINT_LAYOUTS),
        _of_tables("places", "a table of stops with lat,lon", tables.PLACE_LAYOUTS),
        _of_tables("matrix", "a square table of distances or times", tables.MATRIX_LAYOUTS),
        _of_tables("legs", "a table of from,to,distance or from,to,time", tables.LEG_LAYOUTS),
    ],
    adjusted=choices.with_choices,
    adjusting=choices.OPTIONS,
    line_ups={"tours": tour_arms, "vehicles": fleet_arms},
    generators={"tsp": generate_tsp, "atsp": generate_atsp, "vrp": generate_vrp},
)
