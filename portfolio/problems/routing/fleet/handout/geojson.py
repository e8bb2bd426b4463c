"""``routes.geojson``: a line for each vehicle and a point for each stop, for map programs."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np

from portfolio.core.charts import RED
from portfolio.io.listings import CLASHING, Listing, written
from portfolio.problems.routing.fleet.handout import listings
from portfolio.problems.routing.fleet.handout.colours import colour_of
from portfolio.problems.routing.fleet.handout.dispatch import Dispatch
from portfolio.problems.routing.formats.geojson import (
    line_feature,
    point_feature,
    positions_of,
    render_features,
)

FILE = "routes.geojson"


def plan_geojson(dispatch: Dispatch) -> str:
    """Return the lines, and then the points of depots, of served stops and of unserved ones.

    A feature's ``kind`` says which it is. The keys of the colours are those of simplestyle.
    """
    instance = dispatch.instance
    positions = positions_of(instance, np.arange(instance.size))
    vehicles = listings.vehicle_listing(dispatch)
    visits = listings.visit_listing(dispatch)
    unserved = listings.unserved_listing(dispatch)
    features = []
    for route, timetable in enumerate(dispatch.timetables):
        properties = _properties(vehicles, route, {"kind": "route", "stroke": colour_of(route)})
        features.append(line_feature(positions_of(instance, timetable.visits), properties))
    for depot in dispatch.fleet.depots.tolist():
        properties = {"kind": "depot", "Stop": str(instance.stops[depot])}
        features.append(point_feature(positions[depot], properties))
    for route, rows in enumerate(dispatch.visits_by_route):
        ours = {"kind": "stop", "marker-color": colour_of(route)}
        for row in rows:
            if dispatch.is_customer[row]:
                position = positions[dispatch.visits[row]]
                features.append(point_feature(position, _properties(visits, row, ours)))
    for row, stop in enumerate(dispatch.unserved.tolist()):
        properties = _properties(unserved, row, {"kind": "unserved", "marker-color": RED})
        features.append(point_feature(positions[stop], properties))
    return render_features(features)


def _properties(listing: Listing, row: int, ours: dict[str, str]) -> dict[str, Any]:
    """Return ``ours``, and the cells of a row by their titles."""
    properties: dict[str, Any] = dict(ours)
    for title, cells in listing.columns.items():
        key = CLASHING + title if title in ours else title
        cell = cells[row]
        if isinstance(cell, datetime):
            properties[key] = cell.isoformat()
        else:
            properties[key] = written(cell) if isinstance(cell, timedelta) else cell
    return properties
