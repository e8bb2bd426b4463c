"""An instance with a fleet as one JSON file, for a user's command that is given ``{instance}``."""

import json
from typing import Any

import numpy as np

from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import NO_DEPOT, Numbers
from portfolio.problems.routing.fleet.timetable import fleet_of


def instance_json(instance: RoutingData) -> str:
    """Return all that decides a plan. Lists follow ``stops``. Null is no limit, or no road."""
    fleet = fleet_of(instance)
    document: dict[str, Any] = {
        "name": instance.name,
        "stops": list(instance.stops),
        "depots": [instance.stops[depot] for depot in fleet.depots.tolist()],
        "loads": list(fleet.loads),
        "demand": fleet.demand.tolist(),
        "vehicles": [_vehicle(instance, kind) for kind in range(len(fleet.vehicles))],
    }
    if instance.costs is None:
        document |= {"metric": instance.metric, "points": instance.points.tolist()}
    else:
        document["costs"] = _with_nulls(instance.costs)
    timing = fleet.timing
    if timing is not None:
        document["opens"] = timing.opens.tolist()
        document["closes"] = _with_nulls(timing.closes)
        document["service"] = timing.service.tolist()
        if timing.travel is None:
            document["time_per_cost"] = timing.time_per_cost
        else:
            document["travel"] = _with_nulls(timing.travel)
    return json.dumps(document) + "\n"


def _vehicle(instance: RoutingData, kind: int) -> dict[str, Any]:
    vehicles = fleet_of(instance).vehicles
    end = int(vehicles.end[kind])
    return {
        "vehicle": vehicles.names[kind],
        "count": int(vehicles.count[kind]),
        "start_depot": instance.stops[int(vehicles.start[kind])],
        "end_depot": None if end == NO_DEPOT else instance.stops[end],
        "capacity": _with_nulls(vehicles.capacity[kind]),
        "shift_start": float(vehicles.shift_start[kind]),
        "shift_end": _with_nulls(vehicles.shift_end[kind]),
        "fixed_cost": float(vehicles.fixed_cost[kind]),
    }


def _with_nulls(values: Numbers) -> Any:
    return np.where(np.isinf(values), np.array(None), values).tolist()
