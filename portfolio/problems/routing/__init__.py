"""Tours: the travelling salesman problem, symmetric or not, as a round trip or a path."""

from collections.abc import Callable
from functools import partial

from portfolio.core.problem import Problem
from portfolio.io.text import Text
from portfolio.problems.formats import Family, Format, ReadOptions, has_header, reader
from portfolio.problems.routing.data import TourInstance
from portfolio.problems.routing.formats import tables, tsplib
from portfolio.problems.routing.generate import generate_atsp, generate_tsp
from portfolio.problems.routing.problem import TourProblem, arms


def _reader(layout: Callable[[Text, ReadOptions], TourInstance]) -> Callable[..., Problem]:
    def routed(text: Text, options: ReadOptions) -> TourInstance:
        return layout(text, options).with_ends(options.open, options.start, options.end)

    return reader(TourProblem, routed, "open", "start", "end", kind="a tour")


FAMILY = Family(
    "tours",
    [
        Format("tsplib", "TSPLIB .tsp and .atsp", tsplib.recognises, _reader(tsplib.read_tsplib)),
        Format(
            "points",
            "a table of stops with x,y",
            partial(has_header, tables.POINTS),
            _reader(tables.read_points),
        ),
        Format(
            "places",
            "a table of stops with lat,lon",
            partial(has_header, tables.PLACES),
            _reader(tables.read_places),
        ),
        Format(
            "matrix",
            "a table of distances or times",
            tables.recognises_matrix,
            _reader(tables.read_legs),
        ),
    ],
    arms,
    {"tsp": generate_tsp, "atsp": generate_atsp},
)
