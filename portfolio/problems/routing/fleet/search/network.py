"""An instance in whole numbers, as kernels see it. It is never written.

Places are the user's stops, in their order. If some routes do not return, one more place follows,
which is no distance from any other. Those routes end there.
"""

import math
from typing import NamedTuple

from portfolio.kernels.jit import Ints, at, helper, inline
from portfolio.kernels.references import by_reference
from portfolio.problems.routing.tour.space import Space, distance
from portfolio.problems.search.structs import Structs

#: When a window without an end closes.
NEVER = 2**61


class Window:
    """When a place can be served, and how long that takes."""

    opens: int
    closes: int
    service: int


class Kind:
    """A kind of vehicle."""

    start: int  # a place
    end: int
    fixed_cost: int
    leaves: int  # the earliest time
    due: int  # the latest time at its end


@by_reference
class Network(NamedTuple):
    """Places, legs and kinds of vehicle."""

    places: int
    space: Space  # gives the costs of legs, from a table or from coordinates
    costs: Ints  # (places * places) that table, by origin, or empty
    no_road: int  # the cost of a forbidden leg, which is above that of any detour
    is_directed: bool  # whether a leg and the way back may differ, in cost or in time
    is_plain: bool  # whether tables have all costs and times, and no leg is forbidden
    # A leg is also at ``origin * origin_stride + end * end_stride`` in those tables. That is in the
    # row of its end unless legs are directed.
    origin_stride: int
    end_stride: int
    is_metric: bool  # whether serving one more customer hardly ever makes a route cheaper
    is_timed: bool  # whether anyone can be late
    times: Ints  # (places * places) by origin; empty if times follow from costs
    time_per_cost: float
    time_margin: float  # added to a time that follows from a rounded cost
    windows: Structs  # (places) of ``Window``
    loads: int  # how many kinds of load there are; at least one
    demand: Ints  # (loads * places), by load. Each load's unit gives it about the same total.
    kinds: Structs  # of ``Kind``
    capacity: Ints  # (kinds, loads)
    near: Ints  # (places, some) the customers that go best before or after each, best first


@inline
def leg(net: Network, origin: int, end: int) -> int:
    """Return the cost of the leg between two places."""
    if len(net.costs):
        return at(net.costs, origin * net.places + end)
    return _computed_leg(net, origin, end)


@helper
def _computed_leg(net: Network, origin: int, end: int) -> int:
    return distance(net.space, origin, end)


@inline
def drive(net: Network, origin: int, end: int, cost: int) -> int:
    """Return the time of the leg between two places, whose cost is known already."""
    if len(net.times):
        return at(net.times, origin * net.places + end)
    return _computed_drive(net, end, cost)


@helper
def _computed_drive(net: Network, end: int, cost: int) -> int:
    if cost == 0 and end == net.space.dummy:
        return 0
    return math.ceil(min(cost * net.time_per_cost + net.time_margin, NEVER / net.places / 8))


@inline
def demand_of(net: Network, customer: int, load: int) -> int:
    return at(net.demand, load * net.places + customer)
