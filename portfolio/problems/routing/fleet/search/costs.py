"""The costs of legs and vehicles, in whole numbers."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, ints
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.search.units import Unit, find_unit, largest_term
from portfolio.problems.routing.metrics import TENTHS
from portfolio.problems.routing.tour.space import TABLE, Space
from portfolio.problems.routing.tour.space_building import point_space

#: Up to so many stops, the legs between coordinates are worked out beforehand.
_TABLE_SIZE = 1200
#: A cost that is so many times a short leg stands in for "no road", if digits run short.
_STAND_IN_RATIO = 1e6
#: A sum of costs has up to so many terms for each place, with a forbidden leg counting as several.
_TERMS_PER_PLACE = 4


class Costs(NamedTuple):
    """What legs and vehicles cost."""

    space: Space
    fixed: Ints  #: for each kind of vehicle
    no_road: int
    unit: Unit
    #: The most that a leg's whole cost lies from its scaled one. Stand-ins may be far lower.
    error: float
    legs: Floats | None  #: (places, places) in the user's units, unless they are too many


def whole_costs(data: RoutingData, fixed: Floats, places: int) -> Costs:
    """Convert the legs between so many places, and the vehicles' ``fixed`` costs."""
    timing = None if data.fleet is None else data.fleet.timing
    lists_times = timing is not None and timing.travel is not None
    if data.costs is not None or lists_times or data.size <= _TABLE_SIZE:
        return _listed(data, fixed, places)
    return _computed(data, fixed, places)


def _listed(data: RoutingData, fixed: Floats, places: int) -> Costs:
    legs = np.pad(data.matrix() if data.costs is None else data.costs, (0, places - data.size))
    np.fill_diagonal(legs, 0.0)
    is_forbidden = np.isinf(legs)
    finite = np.where(is_forbidden, 0.0, legs)
    terms = _TERMS_PER_PLACE * places
    unit = find_unit([finite, fixed], terms)
    if not unit.is_exact:
        ceiling = _STAND_IN_RATIO * _short_leg(finite)
        finite = _compressed(finite, ceiling)
        fixed = _compressed(fixed, ceiling)
        unit = find_unit([finite, fixed], terms)._replace(is_exact=False)
    table = unit.nearest(finite)
    whole_fixed = unit.nearest(fixed)
    no_road = 3 * int(table.max()) + int(whole_fixed.max(initial=0)) + 1
    table[is_forbidden] = no_road
    space = Space(places, TABLE, False, -1, table.ravel(), np.zeros(0), ints(0))
    return Costs(space, whole_fixed, no_road, unit, 0.0 if unit.is_exact else 0.5, legs)


def _short_leg(legs: Floats) -> float:
    """Return the median of each place's cheapest leg that costs anything."""
    cheapest = legs.min(axis=1, where=legs > 0, initial=math.inf)
    cheapest = np.sort(cheapest[cheapest < math.inf])
    return float(cheapest[(len(cheapest) - 1) // 2]) if len(cheapest) else math.inf


def _compressed(costs: Floats, ceiling: float) -> Floats:
    """Shrink the costs above a ceiling to a few times that, and keep their order."""
    is_above = costs > ceiling
    if not is_above.any():
        return costs
    costs = costs.copy()
    costs[is_above] = ceiling * (1 + np.log(costs[is_above]) - math.log(ceiling))
    return costs


def _computed(data: RoutingData, fixed: Floats, places: int) -> Costs:
    as_tour = replace(data, open=places > data.size)
    space, units = point_space(as_tour, np.arange(places), ints((0, 2)))
    scale = 10.0 if data.metric == TENTHS else units.scale
    scaled_fixed = np.minimum(fixed * scale, largest_term(places))
    whole_fixed = np.rint(scaled_fixed).astype(np.int64)
    is_exact = units.is_whole and bool((whole_fixed / scale == fixed).all())
    # No leg is forbidden, so none may reach this.
    no_road = 2**60
    return Costs(space, whole_fixed, no_road, Unit(scale, is_exact), units.error / places, None)
