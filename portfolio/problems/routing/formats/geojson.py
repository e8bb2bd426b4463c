"""Writes a tour of places on the globe as GeoJSON (RFC 7946), for map programs."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from portfolio.core.arm import Solution
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.itinerary import visits_of
from portfolio.problems.routing.metrics import SPHERE

#: Longitude, then latitude.
Position = list[float]


def render_geojson(instance: RoutingData, tour: Solution, rows: Sequence[Mapping[str, Any]]) -> str:
    """Return a line for the tour, and a point for each stop with its row of the itinerary."""
    latitude, longitude = instance.points[visits_of(instance, tour)].T
    longitude = np.where(longitude > 180, longitude - 360, longitude)
    positions = np.column_stack((longitude, latitude)).tolist()
    features = []
    if len(positions) > 1:
        # Where a matrix gives the costs, their unit is not known.
        measure = "km" if instance.metric == SPHERE else "cost"
        properties = {"name": instance.name, measure: rows[-1]["total"]}
        lines = _cut_at_antimeridian(positions)
        if len(lines) == 1:
            features.append(_feature("LineString", lines[0], properties))
        else:
            features.append(_feature("MultiLineString", lines, properties))
    features += [_feature("Point", positions[visit], rows[visit]) for visit in range(len(tour))]
    return json.dumps({"type": "FeatureCollection", "features": features}) + "\n"


def _feature(kind: str, coordinates: object, properties: Mapping[str, Any]) -> dict[str, Any]:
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
