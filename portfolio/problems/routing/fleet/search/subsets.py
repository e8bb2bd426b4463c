"""Dynamic programs over the subsets of a few customers, each subset a mask of bits.

They work on the user's own numbers, so that their answer is a proof.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.kernels.jit import Flags, Floats, Ints, halted, helper, ints, kernel
from portfolio.problems.search.structs import Structs, new_structs

#: In place of the label before a route's first customer.
_AT_DEPOT = 0


class Trip(NamedTuple):
    """What one kind of vehicle faces. The customers come first, then its first and last depot."""

    legs: Floats  #: (stops, stops); infinite where there is no road
    durations: Floats  #: (stops, stops): from the start of service to the arrival at the next
    opens: Floats
    latest: Floats  #: the last moment at which service may begin
    leaves: float
    fits: Flags  #: for each subset, whether the vehicle can carry it


class _Label:
    """A way from the depot through a subset."""

    cost: float
    begins: float  #: when service begins at its last stop
    stop: int
    before: int  #: the label that it extends


class CheapestRoutes(NamedTuple):
    """The cheapest route through each subset."""

    costs: Floats  #: infinite where there is none
    last_labels: Ints
    labels: Structs

    def stops(self, subset: int) -> list[int]:
        """Return the customers of a subset in the order of travel."""
        backwards = []
        label = self.last_labels[subset]
        while label != _AT_DEPOT:
            backwards.append(int(self.labels["stop"][label]))
            label = self.labels["before"][label]
        return backwards[::-1]


def cheapest_routes(trip: Trip, most_labels: int, halt: Ints) -> CheapestRoutes | None:
    """Find the cheapest route through each subset. Return None if halted, or short of labels.

    This is the recursion of Held and Karp. With windows, a subset and its last stop keep every way
    that no other beats in both cost and time.
    """
    subsets = len(trip.fits)
    customers = len(trip.legs) - 2
    found = CheapestRoutes(
        np.full(subsets, math.inf), ints(subsets), new_structs(_Label, most_labels)
    )
    is_complete = _label_subsets(trip, found, ints(subsets + 1), customers, halt)
    return found if is_complete else None


@kernel
def _label_subsets(
    trip: Trip, found: CheapestRoutes, first_label: Ints, customers: int, halt: Ints
) -> bool:
    labels = found.labels
    labels[_AT_DEPOT].begins = trip.leaves
    labels[_AT_DEPOT].stop = customers
    last_depot = customers + 1
    used = 1
    first_label[1] = used
    for subset in range(1, len(trip.fits)):
        if halted(halt):
            return False
        for stop in range(customers):
            if not (trip.fits[subset] and subset >> stop & 1):
                continue
            others = subset ^ (1 << stop)
            if used + first_label[others + 1] - first_label[others] > len(labels):
                return False
            used = _extend(trip, labels, first_label[others], first_label[others + 1], stop, used)
        first_label[subset + 1] = used
        for index in range(first_label[subset], used):
            label = labels[index]
            cost = label.cost + trip.legs[label.stop, last_depot]
            arrival = label.begins + trip.durations[label.stop, last_depot]
            back = max(arrival, trip.opens[last_depot])
            if back <= trip.latest[last_depot] and cost < found.costs[subset]:
                found.costs[subset] = cost
                found.last_labels[subset] = index
    return True


@helper
def _extend(trip: Trip, labels: Structs, first: int, end: int, stop: int, used: int) -> int:
    """Add the unbeaten ways to a stop from a range of labels. Return how many are then in use."""
    first_new = used
    for before in range(first, end):
        origin = labels[before].stop
        cost = labels[before].cost + trip.legs[origin, stop]
        begins = max(labels[before].begins + trip.durations[origin, stop], trip.opens[stop])
        if cost == math.inf or begins > trip.latest[stop]:
            continue
        is_beaten = False
        for rival in range(first_new, used):
            is_beaten |= labels[rival].cost <= cost and labels[rival].begins <= begins
        if is_beaten:
            continue
        kept = first_new
        for rival in range(first_new, used):
            if labels[rival].cost < cost or labels[rival].begins < begins:
                labels[kept] = labels[rival]
                kept += 1
        labels[kept].cost = cost
        labels[kept].begins = begins
        labels[kept].stop = stop
        labels[kept].before = before
        used = kept + 1
    return used


def add_vehicle(plan_costs: Floats, route_costs: Floats, halt: Ints) -> NDArray[np.int32]:
    """Lower the cost of serving exactly each subset, now that there is one more vehicle.

    Return the part of each subset that the new vehicle takes, which may be none.
    """
    taken = np.zeros(len(plan_costs), np.int32)
    _add_vehicle(plan_costs.copy(), route_costs, plan_costs, taken, halt)
    return taken


@kernel
def _add_vehicle(
    before: Floats, route_costs: Floats, after: Floats, taken: NDArray[np.int32], halt: Ints
) -> None:
    everyone = len(before) - 1
    for route in range(1, everyone + 1):
        if route_costs[route] == math.inf or halted(halt):
            continue
        outside = everyone ^ route
        others = outside
        while True:
            cost = before[others] + route_costs[route]
            if cost < after[others | route]:
                after[others | route] = cost
                taken[others | route] = route
            if others == 0:
                break
            others = (others - 1) & outside
