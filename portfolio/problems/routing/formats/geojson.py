"""Writes routes between places on the globe as GeoJSON (RFC 7946), for map programs."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.core.arm import Solution
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.itinerary import visits_of
from portfolio.problems.routing.metrics import SPHERE

#: Longitude, then latitude.
Position = list[float]
Feature = dict[str, Any]


def render_geojson(instance: RoutingData, tour: Solution, rows: Sequence[Mapping[str, Any]]) -> str:
    """Return a line for the tour, and a point for each stop with its row of the itinerary."""
    positions = positions_of(instance, visits_of(instance, tour))
    features = []
    if len(positions) > 1:
        # Where a matrix gives the costs, their unit is not known.
        measure = "km" if instance.metric == SPHERE else "cost"
        properties = {"name": instance.name, measure: rows[-1]["total"]}
        features.append(line_feature(positions, properties))
    features += [point_feature(positions[visit], rows[visit]) for visit in range(len(tour))]
    return render_features(features)


def is_on_globe(instance: RoutingData) -> bool:
    """Tell whether the stops have coordinates in degrees, as GeoJSON needs them."""
    return instance.coordinates is not None and instance.coordinates.metric == SPHERE


def positions_of(instance: RoutingData, stops: NDArray[np.int64]) -> list[Position]:
    """Return where these stops are."""
    latitude, longitude = instance.points[stops].T
    longitude = np.where(longitude > 180, longitude - 360, longitude)
    positions: list[Position] = np.column_stack((longitude, latitude)).tolist()
    return positions


def line_feature(positions: list[Position], properties: Mapping[str, Any]) -> Feature:
    """Return a line through two or more positions."""
    lines = _cut_at_antimeridian(positions)
    if len(lines) == 1:
        return _feature("LineString", lines[0], properties)
    return _feature("MultiLineString", lines, properties)


def point_feature(position: Position, properties: Mapping[str, Any]) -> Feature:
    """Return a point."""
    return _feature("Point", position, properties)


def render_features(features: Sequence[Feature]) -> str:
    """Return the text of a file with these features."""
    return json.dumps({"type": "FeatureCollection", "features": features}) + "\n"


def _feature(kind: str, coordinates: object, properties: Mapping[str, Any]) -> Feature:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _cut_at_antimeridian(positions: list[Position]) -> list[list[Position]]:
    """Split a line wherever it crosses longitude 180. Else maps draw it right round the world."""
    lines = [positions[:1]]
    for (last_x, last_y), (x, y) in pairwise(positions):
        if abs(x - last_x) > 180:
            edge = math.copysign(180, last_x)
            width = x + 2 * edge - last_x  # of the leg, the short way round
            crossing = last_y + (y - last_y) * (edge - last_x) / (width or 1)
            lines[-1].append([edge, crossing])
            lines.append([[-edge, crossing]])
        lines[-1].append([x, y])
    return lines
