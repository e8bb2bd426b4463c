"""Random tour instances, as TSPLIB text."""

import numpy as np

from portfolio.core.errors import InputError
from portfolio.problems.routing.building import MAX_POINTS

_SIDE = 10_000
_MAX_DIRECTED = 3000


def generate_tsp(size: int, rng: np.random.Generator, clustered: bool = False) -> str:
    """Cities in a square, spread evenly or in clusters of about a hundred."""
    _check(size, MAX_POINTS)
    side = _SIDE * max(1, int(size**0.5) // 30)
    if clustered:
        centres = rng.uniform(0, side, (max(3, size // 100), 2))
        points = rng.choice(centres, size) + rng.normal(0, side / max(size, 900) ** 0.5, (size, 2))
    else:
        points = rng.uniform(0, side, (size, 2))
    rows = (f"{i} {x} {y}" for i, (x, y) in enumerate(points.astype(int).tolist(), 1))
    return _file("TSP", size, "EUC_2D", "NODE_COORD_SECTION", *rows)


def generate_atsp(size: int, rng: np.random.Generator) -> str:
    """Straight lines in a square, each made up to 30% longer in each direction."""
    _check(size, _MAX_DIRECTED)
    x, y = rng.uniform(0, _SIDE, (2, size))
    costs = np.hypot(x - x[:, None], y - y[:, None]) * rng.uniform(1, 1.3, (size, size))
    rows = (" ".join(map(str, row)) for row in costs.astype(int).tolist())
    layout = "EDGE_WEIGHT_FORMAT : FULL_MATRIX"
    return _file("ATSP", size, "EXPLICIT", layout, "EDGE_WEIGHT_SECTION", *rows)


def _check(size: int, most: int) -> None:
    if not 1 <= size <= most:
        raise InputError(f"--size must be from 1 to {most}, not {size}")


def _file(kind: str, size: int, metric: str, *lines: str) -> str:
    header = f"NAME : random{size}", f"TYPE : {kind}", f"DIMENSION : {size}"
    return "\n".join([*header, f"EDGE_WEIGHT_TYPE : {metric}", *lines, "EOF", ""])
