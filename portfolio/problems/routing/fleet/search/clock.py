"""Windows, shifts and travel times, in whole numbers."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Flags, Floats, Ints, ints
from portfolio.problems.routing.fleet.data import NO_DEPOT, Timing, Vehicles
from portfolio.problems.routing.fleet.search.costs import Costs
from portfolio.problems.routing.fleet.search.network import NEVER
from portfolio.problems.routing.fleet.search.units import Unit, find_unit, largest_term

#: A sum of times has up to so many terms for each place.
_TERMS_PER_PLACE = 4


class Clock(NamedTuple):
    """The times of a ``Network``, which explains the fields."""

    is_timed: bool
    unit: Unit
    opens: Ints
    closes: Ints
    service: Ints
    leaves: Ints
    due: Ints
    times: Ints
    time_per_cost: float = 0.0
    time_margin: float = 0.0


def can_set_out(timing: Timing | None, vehicles: Vehicles) -> Flags:
    """Tell for each kind whether its depots are open during its shift."""
    if timing is None:
        return np.ones(len(vehicles), np.bool_)
    last_opens = np.where(vehicles.end == NO_DEPOT, 0.0, timing.opens[vehicles.end])
    can_leave = vehicles.shift_start <= timing.closes[vehicles.start]
    return can_leave & (last_opens <= vehicles.shift_end)


def whole_clock(timing: Timing | None, vehicles: Vehicles, costs: Costs) -> Clock:
    """Convert all times. If nobody can ever be late, they are all 0."""
    places = costs.space.size
    if timing is None:
        return _no_clock(places, len(vehicles))
    padding = (0, places - len(timing.opens))
    opens = np.pad(timing.opens, padding)
    service = np.pad(timing.service, padding)
    closes = np.pad(timing.closes, padding, constant_values=math.inf)
    leaves = np.maximum(vehicles.shift_start, opens[vehicles.start])
    last_closes = np.where(vehicles.end == NO_DEPOT, math.inf, closes[vehicles.end])
    due = np.minimum(vehicles.shift_end, last_closes)
    travel = _travel(timing, costs)

    # A limit that no route can reach is none, and must not coarsen the unit.
    longest_leg = math.inf if travel is None else float(travel.max())
    longest_stop = longest_leg + float(service.max())
    horizon = float(max(opens.max(), leaves.max(initial=0.0))) + (places + 1) * longest_stop
    limits = np.concatenate((closes, due))
    is_limit = limits < horizon
    if not is_limit.any():
        return _no_clock(places, len(vehicles))

    # Whatever takes longer than the last limit misses every limit, however long it is.
    too_long = 2 * float(limits[is_limit].max()) or 1.0
    amounts = [np.minimum(each, too_long) for each in (opens, service, leaves)]
    if travel is not None:
        np.minimum(travel, too_long, out=travel)
    legs = np.array([timing.time_per_cost / costs.unit.scale]) if travel is None else travel
    unit = find_unit([*amounts, limits[is_limit], legs], _TERMS_PER_PLACE * places)
    if travel is None and costs.error:
        unit = Unit(largest_term(_TERMS_PER_PLACE * places) / too_long, is_exact=False)

    whole_opens, whole_service, whole_leaves = map(unit.amounts, amounts)
    whole_limits = ints(len(limits), NEVER)
    whole_limits[is_limit] = unit.limits(limits[is_limit])
    whole_closes, whole_due = np.split(whole_limits, [places])
    # Rounding must not close a window before it opens.
    whole_closes = np.maximum(whole_closes, whole_opens)
    clock = Clock(
        True, unit, whole_opens, whole_closes, whole_service, whole_leaves, whole_due, ints(0)
    )
    if travel is not None:
        times = unit.amounts(travel).ravel()
        # One table for both takes half the cache.
        is_cost = np.array_equal(times, costs.space.table)
        return clock._replace(times=costs.space.table if is_cost else times)
    rate = float(legs[0]) * unit.scale
    if unit.is_exact:
        return clock._replace(time_per_cost=float(round(rate)))
    return clock._replace(time_per_cost=rate, time_margin=costs.error * rate)


def _no_clock(places: int, kinds: int) -> Clock:
    return Clock(
        is_timed=False,
        unit=Unit(1.0, is_exact=True),
        opens=ints(places),
        closes=ints(places, NEVER),
        service=ints(places),
        leaves=ints(kinds),
        due=ints(kinds, NEVER),
        times=ints(0),
    )


def _travel(timing: Timing, costs: Costs) -> Floats | None:
    """Return a new table of times, in which a forbidden leg takes none, if legs are listed."""
    if costs.legs is None:
        return None
    is_road = np.isfinite(costs.legs)
    if timing.travel is None:
        return np.where(is_road, costs.legs, 0.0) * timing.time_per_cost
    return np.where(is_road, np.pad(timing.travel, (0, len(is_road) - len(timing.travel))), 0.0)
