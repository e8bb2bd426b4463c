"""Tours: the travelling salesman problem, symmetric or not, as a round trip or a path."""

from portfolio.problems.formats import Family, Format
from portfolio.problems.tour.generate import generate_atsp, generate_tsp
from portfolio.problems.tour.problem import arms, read
from portfolio.problems.tour.tsplib import recognises

FAMILY = Family(
    "tours",
    [Format("tsplib", "TSPLIB .tsp and .atsp", recognises, read)],
    arms,
    {"tsp": generate_tsp, "atsp": generate_atsp},
)
