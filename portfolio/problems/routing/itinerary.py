"""A tour as a table, in the user's own terms."""

from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.core.arm import Solution
from portfolio.io.tables.writing import with_extras
from portfolio.problems.routing.checker import SMALL_COST, as_cost
from portfolio.problems.routing.data import RoutingData


def visits_of(instance: RoutingData, tour: Solution) -> Solution:
    """Return the stops in the order of travel. A round trip ends with its start again."""
    return tour if instance.open or len(tour) == 1 else np.append(tour, tour[0])


def itinerary(instance: RoutingData, tour: Solution) -> list[dict[str, Any]]:
    """Return a row for each visit, with the leg that leads to it and the total so far."""
    visits = visits_of(instance, tour)
    legs = np.append(0.0, instance.legs(visits[:-1], visits[1:]))
    columns = zip(visits.tolist(), legs.tolist(), _running_totals(legs), strict=True)
    rows = [
        {"order": order, "name": instance.stops[stop], "leg": _tidy(leg), "total": total}
        for order, (stop, leg, total) in enumerate(columns, 1)
    ]
    if instance.coordinates is not None:
        for axis, title in enumerate(instance.coordinates.titles):
            for row, value in zip(rows, instance.points[visits, axis].tolist(), strict=True):
                row[title] = _tidy(value)
    return with_extras(rows, instance.extras, visits.tolist())


def _running_totals(legs: NDArray[np.float64]) -> list[int | float]:
    """Return the length so far after each leg."""
    if np.abs(legs).max() < SMALL_COST / len(legs):
        totals = legs.astype(np.longdouble).cumsum().astype(np.float64)
        return [_tidy(total) for total in totals.tolist()]
    # Beside a huge leg, a float would lose the others.
    exact = accumulate(map(Fraction, legs.tolist()))
    return [int(total) if total.denominator == 1 else as_cost(total) for total in exact]


def _tidy(value: float) -> int | float:
    """Drop a whole number's ``.0``, and the noise past the 15th digit of any other."""
    return int(value) if value.is_integer() else float(f"{value:.15g}")
