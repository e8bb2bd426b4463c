"""Puts a validated fleet on stops and legs, for the readers of files and for the typed API alike.

The errors here name the stop or the vehicle. A caller that knows a line checks its values against
the same limits first, so that it can name that line instead.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.core.errors import InputError
from portfolio.io.arrays import first_marked
from portfolio.io.names import Name
from portfolio.io.numerals import MAX_NUMBER
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import NO_DEPOT, Fleet, Numbers, Timing, Vehicles
from portfolio.problems.routing.fleet.wording import SECONDS_PER_UNIT, time_words

MAX_STOPS = 100_000
MAX_KINDS = 1000
MAX_COUNT = 1_000_000  #: of the vehicles of one kind
MAX_LOADS = 16
#: How far a time on the clock may lie from time 0.
MAX_DAYS = 3660


def make_vehicles(
    names: Sequence[Name],
    *,
    start: ArrayLike,
    end: ArrayLike | None = None,
    count: ArrayLike = 1,
    capacity: ArrayLike = (),
    shift_start: ArrayLike = 0.0,
    shift_end: ArrayLike = np.inf,
    fixed_cost: ArrayLike = 0.0,
    extras: Mapping[str, Sequence[str]] | None = None,
) -> Vehicles:
    """Return kinds of vehicle, which ``with_fleet`` will check.

    Each parameter is a field of ``Vehicles``, with a value for each kind or one for all.
    ``capacity`` has a number for each kind of load. Without ``end``, vehicles return to ``start``.
    """
    kinds = len(names)
    capacity = np.atleast_1d(np.asarray(capacity, np.float64))
    return Vehicles(
        names=list(names),
        count=np.full(kinds, count, np.int64),
        start=np.full(kinds, start, np.int64),
        end=np.full(kinds, start if end is None else end, np.int64),
        capacity=np.full((kinds, capacity.shape[-1]), capacity, np.float64),
        shift_start=np.full(kinds, shift_start, np.float64),
        shift_end=np.full(kinds, shift_end, np.float64),
        fixed_cost=np.full(kinds, fixed_cost, np.float64),
        extras=extras or {},
    )


def make_timing(
    size: int,
    *,
    opens: ArrayLike = 0.0,
    closes: ArrayLike = np.inf,
    service: ArrayLike = 0.0,
    travel: Numbers | None = None,
    time_per_cost: float = 1.0,
    unit: str | None = None,
    on_clock: bool = False,
    midnight: datetime | None = None,
) -> Timing:
    """Return the times of ``size`` stops, which ``with_fleet`` will check.

    Each parameter is a field of ``Timing``. The first three have a value for each stop or one for
    all. ``travel`` may be changed and is kept, since a copy could take 800 MB.
    """
    if travel is not None:
        travel = np.ascontiguousarray(travel, np.float64)
    return Timing(
        opens=np.full(size, opens, np.float64),
        closes=np.full(size, closes, np.float64),
        service=np.full(size, service, np.float64),
        travel=travel,
        time_per_cost=float(time_per_cost),
        unit=unit,
        on_clock=on_clock or midnight is not None,
        midnight=midnight,
    )


def with_fleet(
    instance: RoutingData,
    vehicles: Vehicles,
    *,
    loads: Sequence[str] = (),
    demand: ArrayLike | None = None,
    timing: Timing | None = None,
    depots: Sequence[int] = (),
    cost_unit: str | None = None,
) -> RoutingData:
    """Return the instance with a fleet to serve it. Raise ``InputError`` for a wrong value.

    ``loads`` names the kinds of load, and ``demand`` has a row for each stop and a column for each
    of them. ``depots`` are any depots besides those of the vehicles. Kinds of vehicle with a count
    of 0 are left out, and a depot's service time is taken as 0.

    A stop that no vehicle can serve is no error: plans list it as unserved.
    """
    _check_legs(instance)
    _check_vehicles(instance, vehicles, loads, timing)
    all_depots = np.unique(np.concatenate([vehicles.start, vehicles.end, np.array(depots, int)]))
    all_depots = all_depots[all_depots != NO_DEPOT]
    if len(all_depots) == instance.size:
        raise InputError("there is no stop to serve, only depots")
    demands = _checked_demand(instance, loads, demand, all_depots)
    if timing is not None:
        timing = _checked_timing(instance, timing, all_depots)
    fleet = Fleet(_available(vehicles), all_depots, list(loads), demands, timing, cost_unit)
    return replace(instance, fleet=fleet, open=False, start=None, end=None)


def _check_legs(instance: RoutingData) -> None:
    if instance.size > MAX_STOPS:
        raise InputError(f"a fleet can have at most {MAX_STOPS} stops, not {instance.size}")
    if len(instance.fixed_edges):
        raise InputError("fixed edges cannot be kept in the routes of a fleet")
    costs = instance.costs
    if costs is None:
        return
    wrong = first_marked(costs < 0) or first_marked((costs > MAX_NUMBER) & (costs < np.inf))
    if wrong is not None:
        origin, end = (instance.stops[stop] for stop in wrong)
        raise InputError(
            f"the leg from {origin} to {end} is {costs[wrong]:.15g}, but a fleet's legs must be "
            "from 0 to 1e15; leave it empty if there is no road"
        )


def _check_vehicles(
    instance: RoutingData, vehicles: Vehicles, loads: Sequence[str], timing: Timing | None
) -> None:
    if not 1 <= len(vehicles) <= MAX_KINDS:
        raise InputError(f"there must be 1 to {MAX_KINDS} kinds of vehicle, not {len(vehicles)}")
    if len(loads) > MAX_LOADS:
        raise InputError(f"there can be at most {MAX_LOADS} kinds of load, not {len(loads)}")
    _check_distinct(vehicles.names, "vehicle")
    _check_distinct(loads, "load")
    if vehicles.capacity.shape[1] != len(loads):
        raise InputError(
            f"vehicles need a capacity for each kind of load, which is {len(loads)}, "
            f"not {vehicles.capacity.shape[1]}"
        )

    names = vehicles.names
    for kind, name in enumerate(names):
        if not 0 <= vehicles.count[kind] <= MAX_COUNT:
            count = vehicles.count[kind]
            raise InputError(f"the count of {name} must be from 0 to {MAX_COUNT}, not {count}")
        starts_at_a_stop = 0 <= vehicles.start[kind] < instance.size
        if not (starts_at_a_stop and NO_DEPOT <= vehicles.end[kind] < instance.size):
            raise InputError(f"the depot of {name} is not one of the stops")
    if not vehicles.count.any():
        raise InputError("there is no vehicle: every count is 0")
    _check_amounts(vehicles.fixed_cost, "the fixed cost of", names)
    for load, capacity in zip(loads, vehicles.capacity.T, strict=True):
        _check_amounts(capacity, f"the capacity for {load} of", names, may_be_infinite=True)
    _check_shifts(vehicles, timing)


def _check_shifts(vehicles: Vehicles, timing: Timing | None) -> None:
    if timing is None:
        if np.isfinite(vehicles.shift_end).any():
            raise InputError("shifts need travel times; give the time of each leg, or --speed")
        return
    _check_periods(vehicles.shift_start, vehicles.shift_end, "the shift of", vehicles.names, timing)


def _available(vehicles: Vehicles) -> Vehicles:
    """Leave out the kinds of which there is no vehicle."""
    kinds: list[int] = np.flatnonzero(vehicles.count).tolist()
    return Vehicles(
        names=[vehicles.names[kind] for kind in kinds],
        count=vehicles.count[kinds],
        start=vehicles.start[kinds],
        end=vehicles.end[kinds],
        capacity=vehicles.capacity[kinds],
        shift_start=vehicles.shift_start[kinds],
        shift_end=vehicles.shift_end[kinds],
        fixed_cost=vehicles.fixed_cost[kinds],
        extras={title: [cells[kind] for kind in kinds] for title, cells in vehicles.extras.items()},
    )


def _checked_demand(
    instance: RoutingData, loads: Sequence[str], demand: ArrayLike | None, depots: NDArray[np.int64]
) -> Numbers:
    shape = (instance.size, len(loads))
    demands = np.zeros(shape) if demand is None else np.array(demand, np.float64, order="C")
    if demands.ndim == 1:
        demands = demands.reshape(-1, 1)
    if demands.shape != shape:
        raise InputError(
            f"the demands need a row for each stop and a column for each kind of load, "
            f"which is {shape}, not {demands.shape}"
        )
    for load, amounts in zip(loads, demands.T, strict=True):
        _check_amounts(amounts, f"the {load} of stop", instance.stops)
        loaded = depots[amounts[depots] > 0]
        if len(loaded):
            raise InputError(
                f"{instance.stops[loaded[0]]} is a depot, so its {load} must be 0, "
                f"not {amounts[loaded[0]]:.15g}"
            )
    return demands


def _checked_timing(instance: RoutingData, timing: Timing, depots: NDArray[np.int64]) -> Timing:
    _check_periods(timing.opens, timing.closes, "the time window of stop", instance.stops, timing)
    service = timing.service.copy()
    service[depots] = 0.0
    _check_amounts(service, "the service time of stop", instance.stops)
    if not 0 <= timing.time_per_cost <= MAX_NUMBER:
        raise InputError("the speed must be a number above 0")
    if timing.travel is not None:
        _check_travel(instance, timing.travel)
    return replace(timing, service=service)


def _check_travel(instance: RoutingData, travel: Numbers) -> None:
    """Check the time of each leg, and make it infinite where the leg is forbidden."""
    if travel.shape != (instance.size, instance.size):
        raise InputError(
            f"{instance.size} stops need a square matrix of travel times, not {travel.shape}"
        )
    np.fill_diagonal(travel, 0.0)
    is_valid = (travel >= 0) & (travel <= MAX_NUMBER)
    if instance.costs is not None:
        is_forbidden = np.isinf(instance.costs)
        travel[is_forbidden] = np.inf
        is_valid |= is_forbidden
    wrong = first_marked(~is_valid)
    if wrong is None:
        return
    origin, end = (instance.stops[stop] for stop in wrong)
    if np.isfinite(travel[wrong]):
        raise InputError(f"the leg from {origin} to {end} cannot take {travel[wrong]:.15g}")
    raise InputError(f"the leg from {origin} to {end} has a distance but no travel time")


def _check_periods(
    starts: Numbers, ends: Numbers, what: str, names: Sequence[Name], timing: Timing
) -> None:
    """Check time windows or shifts. ``what`` and a name together say which one is wrong."""
    _check_amounts(starts, f"the start of {what}", names)
    _check_amounts(ends, f"the end of {what}", names, may_be_infinite=True)
    if timing.on_clock:
        if timing.unit is None:
            raise InputError("clock times need a unit for the travel times, such as minutes")
        days = np.where(np.isinf(ends), starts, ends) * SECONDS_PER_UNIT[timing.unit] / 86400
        if days.max() > MAX_DAYS:
            raise InputError(f"{what} {names[days.argmax()]} is more than ten years away")
    backward = np.flatnonzero(ends < starts)
    if len(backward):
        index = int(backward[0])
        raise InputError(
            f"{what} {names[index]} ends at {time_words(timing, ends[index])}, "
            f"before it starts at {time_words(timing, starts[index])}"
        )


def _check_amounts(
    amounts: Numbers, what: str, names: Sequence[Name], may_be_infinite: bool = False
) -> None:
    is_valid = (amounts >= 0) & (amounts <= MAX_NUMBER)
    if may_be_infinite:
        is_valid |= amounts == np.inf
    if not is_valid.all():
        index = int(is_valid.argmin())
        raise InputError(f"{what} {names[index]} must be from 0 to 1e15, not {amounts[index]:.15g}")


def _check_distinct(names: Sequence[Name], what: str) -> None:
    for name, count in Counter(map(str, names)).items():
        if count > 1:
            raise InputError(f"the {what} {name!r} is listed twice")
