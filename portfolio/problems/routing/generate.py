"""Random tour instances, as TSPLIB text."""

import math

import numpy as np

from portfolio.core.errors import InputError
from portfolio.problems.routing.building import MAX_POINTS

_SIDE = 10_000
#: With more cities than this, the square grows, so that rounded legs stay apart.
_CITIES_PER_SQUARE = 900
_CITIES_PER_CLUSTER = 100
_MAX_DIRECTED = 3000
_LONGEST_DETOUR = 1.3


def generate_tsp(size: int, rng: np.random.Generator, clustered: bool = False) -> str:
    """Return a file of cities in a square, spread evenly or in clusters of about a hundred."""
    _check_size(size, MAX_POINTS)
    side = _SIDE * max(1, math.isqrt(size // _CITIES_PER_SQUARE))
    if clustered:
        centres = rng.uniform(0, side, (max(3, size // _CITIES_PER_CLUSTER), 2))
        deviation = side / max(size, _CITIES_PER_SQUARE) ** 0.5
        points = rng.choice(centres, size) + rng.normal(0, deviation, (size, 2))
    else:
        points = rng.uniform(0, side, (size, 2))
    rows = (f"{city} {x} {y}" for city, (x, y) in enumerate(points.astype(int).tolist(), 1))
    return _file("TSP", size, "EUC_2D", "NODE_COORD_SECTION", *rows)


def generate_atsp(size: int, rng: np.random.Generator) -> str:
    """Return a file of straight lines in a square, each made up to 30% longer in each direction."""
    _check_size(size, _MAX_DIRECTED)
    x, y = rng.uniform(0, _SIDE, (2, size))
    straight = np.hypot(x - x[:, None], y - y[:, None])
    costs = straight * rng.uniform(1, _LONGEST_DETOUR, (size, size))
    rows = (" ".join(map(str, row)) for row in costs.astype(int).tolist())
    layout = "EDGE_WEIGHT_FORMAT : FULL_MATRIX"
    return _file("ATSP", size, "EXPLICIT", layout, "EDGE_WEIGHT_SECTION", *rows)


def _check_size(size: int, most: int) -> None:
    if not 1 <= size <= most:
        raise InputError(f"--size must be from 1 to {most}, not {size}")


def _file(kind: str, size: int, metric: str, *lines: str) -> str:
    header = f"NAME : random{size}", f"TYPE : {kind}", f"DIMENSION : {size}"
    return "\n".join([*header, f"EDGE_WEIGHT_TYPE : {metric}", *lines, "EOF", ""])
