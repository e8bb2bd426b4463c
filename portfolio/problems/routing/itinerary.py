"""A tour in the user's own terms: as a table, as GeoJSON, and as a picture."""

import json
import math
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.core.arm import Solution
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables.writing import with_extras
from portfolio.problems.routing.checker import as_cost
from portfolio.problems.routing.data import EXPLICIT, RoutingData
from portfolio.problems.routing.metrics import SPHERE, radians
from portfolio.problems.routing.picture import Route

_LANDMARKS = 60
#: A leg that is so many times the next shorter one is drawn like a forbidden leg.
_OUTLIER = 100


def itinerary(instance: RoutingData, tour: Solution) -> list[dict[str, Any]]:
    """Return a row per visit, with the leg that leads to it. A round trip ends at its start."""
    visits = tour if instance.open or len(tour) == 1 else np.append(tour, tour[0])
    legs = np.append(0.0, instance.legs(visits[:-1], visits[1:]))
    totals = _totals(legs)
    rows = [
        {"order": order, "name": instance.stops[stop], "leg": _short(leg), "total": total}
        for order, (stop, leg, total) in enumerate(
            zip(visits.tolist(), legs.tolist(), totals, strict=True), 1
        )
    ]
    for title, column in zip(instance.axes or (), instance.data.T, strict=False):
        for row, value in zip(rows, column[visits].tolist(), strict=True):
            row[title] = _short(value)
    return with_extras(rows, instance.extras, visits.tolist())


def _totals(legs: NDArray[np.float64]) -> list[int | float]:
    """Return the length so far after each leg. Beside a huge leg, a float would lose the others."""
    if np.abs(legs).max() < MAX_NUMBER / 100 / len(legs):
        totals = legs.astype(np.longdouble).cumsum().astype(np.float64)
        return [_short(total) for total in totals.tolist()]
    exact = accumulate(map(Fraction, legs.tolist()))
    return [int(total) if total.denominator == 1 else as_cost(total) for total in exact]


def _short(value: float) -> int | float:
    return int(value) if value.is_integer() else float(f"{value:.15g}")


def geojson(instance: RoutingData, tour: Solution, rows: list[dict[str, Any]]) -> str:
    latitude, longitude = instance.data[np.resize(tour, len(rows))].T
    longitude = np.where(longitude > 180, longitude - 360, longitude)
    places = np.column_stack((longitude, latitude)).tolist()
    parts = [places[:1]]
    for (x0, y0), (x, y) in pairwise(places):
        if abs(x - x0) > 180:  # GeoJSON wants a line cut where it crosses the antimeridian
            side = math.copysign(180, x0)
            across = y0 + (y - y0) * (side - x0) / (x + 2 * side - x0 or 1)
            parts[-1].append([side, across])
            parts.append([[-side, across]])
        parts[-1].append([x, y])
    line = ("LineString", parts[0]) if len(parts) == 1 else ("MultiLineString", parts)
    shapes = [(*line, {"name": instance.name, "km": rows[-1]["total"]})] * (len(rows) > 1)
    shapes += [("Point", place, row) for place, row in zip(places, rows[: len(tour)], strict=False)]
    features = [
        {"type": "Feature", "geometry": {"type": kind, "coordinates": where}, "properties": row}
        for kind, where, row in shapes
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}) + "\n"


def route(instance: RoutingData, tour: Solution) -> Route:
    names, is_closed = [instance.stops[stop] for stop in tour.tolist()], not instance.open
    if instance.metric == EXPLICIT:
        return Route(_laid_out(instance.data)[tour], names, is_closed, None)
    if instance.metric not in (SPHERE, "GEO"):
        x, y = (instance.axes or "xy")[:2]
        return Route(instance.data[tour, :2], names, is_closed, (x, y))
    data = instance.data if instance.metric == SPHERE else np.degrees(radians(instance.data))
    latitude, longitude = data[tour].T
    longitude = min(longitude, longitude % 360, key=np.ptp)
    aspect = 1 / max(math.cos(math.radians(latitude.mean())), 0.2)
    points = np.column_stack((longitude, latitude))
    return Route(points, names, is_closed, ("longitude", "latitude"), aspect)


def _without_outliers(lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """Cut forbidden and huge legs down to the longest other, or they would decide the picture."""
    rising = np.sort(lengths[(lengths > 0) & (lengths < np.inf)])
    is_last = np.append(rising[1:] / _OUTLIER > rising[:-1], True)
    is_last[: min(len(lengths), len(is_last) - 1)] = False  # a few very short legs make no gap
    longest = rising[is_last.argmax()] if len(rising) else 0.0
    return np.minimum(lengths, min(longest, MAX_NUMBER))


def _laid_out(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Place the stops by classical scaling, from their distances to a few of them."""
    marks = np.unique(np.linspace(0, len(matrix) - 1, _LANDMARKS).astype(int))
    lengths = np.minimum(matrix[marks], matrix[:, marks].T)
    squares = _without_outliers(lengths) ** 2
    centring = np.eye(len(marks)) - 1 / len(marks)
    spreads, directions = np.linalg.eigh(-centring @ squares[:, marks] @ centring)
    axes = (directions / np.sqrt(np.maximum(spreads, 1e-9 * spreads.max() + 1e-300)))[:, ::-1]
    return (centring @ squares).T @ np.resize(axes.T, (2, len(marks))).T
