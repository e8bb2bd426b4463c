"""Takes out of a matrix the tolls that every tour pays, for leaving and for entering each stop.

Left in, large ones would hide the differences between legs from the search and from the bound.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from portfolio.kernels.jit import Floats
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fixed_edges import required_edges
from portfolio.problems.routing.tour.assignment import MAX_STOPS, duals

#: Tolls are taken out when one is so many times what a choice between legs tends to be worth.
_DOMINANT = 100
#: That worth is estimated from so many random pairs of legs.
_SAMPLES = 2000
#: The assignment takes about n³ steps, so it is solved for at most so many stops.
_ASSIGNED_STOPS = 500
#: Beside larger weights, sums of floats lose whole units.
_LARGEST_EXACT = 2.0**52
#: The sum of two such tolls is still finite.
_LARGEST_TOLL = 2.0**1020


@dataclass(frozen=True)
class Tolls:
    """An amount that every tour pays, and that was taken out of the weights."""

    total: Fraction

    def restore(self, bound: Fraction) -> Fraction:
        """Turn a lower bound on tours without the tolls into one on tours with them."""
        return bound + self.total


def take_tolls(weights: Floats, instance: RoutingData) -> Tolls | None:
    """Subtract the tolls in place, if they are large. Fixed edges must be infinite."""
    legs = weights[: instance.size, : instance.size]
    if not _has_large_tolls(legs):
        return None
    exits, entrances = _estimate(legs, instance.directed)
    if instance.open:
        # The dummy's legs cost nothing so far. Its tolls bring the cheapest free one to 0.
        exits = np.append(exits, _least(weights[-1, :-1] - entrances))
        entrances = np.append(entrances, _least(weights[:-1, -1] - exits[:-1]))
    # On this grid, the sum of two tolls is exact, and whole weights stay whole.
    tolls = np.clip((exits, entrances), -_LARGEST_TOLL, _LARGEST_TOLL)
    grid = max(float(np.spacing(2 * np.abs(tolls).max())), 1.0)
    exits, entrances = np.floor(tolls / grid) * grid
    for row, toll in zip(weights, exits, strict=True):
        row[:] = _minus(row, toll + entrances)
    paid = exits.tolist() + entrances.tolist()
    # A fixed edge has been counted in full already.
    refunded = [exits[origin] + entrances[end] for origin, end in required_edges(instance)]
    return Tolls(Fraction(sum(map(int, paid)) - sum(map(int, refunded))))


def _has_large_tolls(legs: Floats) -> bool:
    """Tell whether a stop's cheapest leg dwarfs what a choice between legs is worth.

    That is measured by swapping the ends of two legs, in which all tolls cancel out.
    """
    cheapest = np.abs(np.concatenate((legs.min(axis=0), legs.min(axis=1))))
    largest = cheapest.max(where=cheapest < np.inf, initial=0.0)
    a, b, c, d = np.random.default_rng(0).integers(len(legs), size=(4, _SAMPLES))
    with np.errstate(invalid="ignore", over="ignore"):
        swaps = np.abs((legs[a, b] - legs[a, d]) - (legs[c, b] - legs[c, d]))
    swaps = swaps[(swaps > 0) & (swaps < np.inf)]
    typical = np.quantile(swaps, 0.25, method="lower") if len(swaps) else 1.0
    return bool(largest / _DOMINANT > typical)


def _estimate(legs: Floats, directed: bool) -> tuple[Floats, Floats]:
    """Return tolls for leaving and entering that no leg undercuts, as high as can be found."""
    try:
        exits, entrances = _assignment_tolls(legs)
    except ValueError:
        return _cheapest_leg_tolls(legs, directed)
    if directed:
        return exits, entrances
    means = (exits + entrances) / 2
    return means, means


def _cheapest_leg_tolls(legs: Floats, directed: bool) -> tuple[Floats, Floats]:
    """Return tolls from the cheapest legs alone.

    They are the second choice, since those legs all lead to the stop with the least toll.
    """
    exits = np.array([_least(row) for row in legs])
    if directed:
        return exits, np.array([_least(column - exits) for column in legs.T])
    # Both ends of a leg share its cost. Then each toll rises as far as the others allow.
    tolls = exits / 2
    for stop in np.argsort(-tolls, kind="stable"):
        tolls[stop] = _least(legs[stop] - tolls)
    return tolls, tolls


def _assignment_tolls(legs: Floats) -> tuple[Floats, Floats]:
    """Return the duals of an assignment. Raise ``ValueError`` if the legs allow none."""
    # Without many legs to spare, only all stops together have an assignment.
    is_sparse = np.isinf(legs).mean() > 0.5 and len(legs) <= MAX_STOPS
    step = 1 if is_sparse else math.ceil(len(legs) / _ASSIGNED_STOPS)
    sample = legs[::step, ::step]
    exits, entrances = duals(np.where(sample < _LARGEST_EXACT, sample, np.inf))
    if step > 1:
        # The sample's exits price all entrances, and those in turn all exits.
        entrances = (legs[::step] - exits[:, None]).min(axis=0)
        if np.isinf(entrances).any():
            raise ValueError("no leg leads from the assigned stops to one of the others")
        exits = np.array([_least(row - entrances) for row in legs])
    return exits, entrances


def _least(values: Floats) -> float:
    """Return the least value, or 0 if none is finite."""
    least = float(values.min())
    return least if least < np.inf else 0.0


def _minus(weights: Floats, tolls: Floats) -> Floats:
    """Subtract, and round down where the result is not exact, so that bounds still hold."""
    with np.errstate(invalid="ignore", over="ignore"):
        rests = np.where(
            weights < np.inf, np.minimum(weights - tolls, np.finfo(np.float64).max), np.inf
        )
        # Knuth's two-sum gives the error of the subtraction.
        taken = weights - rests
        errors = (weights - (rests + taken)) + (taken - tolls)
        return np.where(errors < 0, np.nextafter(rests, -np.inf), rests)
