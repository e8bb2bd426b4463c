"""Finds the customers that go best before or after each place."""

import numpy as np

from portfolio.kernels.jit import Floats, Ints, at, inline, ints, kernel
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.search.network import Network, drive, leg
from portfolio.problems.routing.tour.geometry import embedding, nearest_pairs

#: How many each place has.
_NEIGHBOURS = 48
#: Without a table, they are picked from so many times as many that are nearest on the map.
_TIMED_CANDIDATES = 3
#: What a unit of waiting and of lateness count, beside one of driving. Neighbours are ranked
#: leniently, since other stops may fill a wait.
_LENIENT = np.array([0.03, 0.25])
#: These tell better who follows whom directly (Vidal and others, 2013).
_STRICT = np.array([0.2, 1.0])


def find_neighbours(data: RoutingData, net: Network, customers: Ints, cost_per_time: float) -> Ints:
    """Return ``Network.near``. With very few customers, a row ends with its own place."""
    count = min(_NEIGHBOURS, len(customers))
    if len(net.space.table):
        candidates = customers[None, :]
    else:
        wanted = _TIMED_CANDIDATES * count if net.is_timed else count
        pairs = nearest_pairs(embedding(data)[customers], wanted)
        nearest = customers[pairs[:, 1]].reshape(len(customers), -1)
        # Depots are ranked against the first customer's candidates, since nobody asks for theirs.
        candidates = np.tile(nearest[0], (net.places, 1))
        candidates[customers] = nearest
    near = ints((net.places, count))
    _rank(net, candidates, cost_per_time * _LENIENT, np.zeros(count), near)
    return near


def direct_neighbours(net: Network, cost_per_time: float) -> Ints:
    """Return ``net.near`` with those first who can come right before or after each place."""
    near = np.empty_like(net.near)
    _rank(net, net.near, cost_per_time * _STRICT, np.zeros(near.shape[1]), near)
    return near


@kernel
def _rank(net: Network, candidates: Ints, prices: Floats, gaps: Floats, near: Ints) -> None:
    """Fill ``near`` from each place's row of ``candidates``, or from their only row."""
    count = near.shape[1]
    for place in range(net.places if count else 0):
        row = min(place, len(candidates) - 1)
        for rank in range(count):
            gaps[rank] = np.inf
            near[place, rank] = place
        for i in range(candidates.shape[1]):
            other = candidates[row, i]
            gap = min(_gap(net, place, other, prices), _gap(net, other, place, prices))
            if other == place or gap >= gaps[count - 1]:
                continue
            rank = count - 1
            while rank > 0 and gaps[rank - 1] > gap:
                gaps[rank] = gaps[rank - 1]
                near[place, rank] = near[place, rank - 1]
                rank -= 1
            gaps[rank] = gap
            near[place, rank] = other


@inline
def _gap(net: Network, origin: int, end: int, prices: Floats) -> float:
    """Return how badly ``end`` follows ``origin``, at the prices of waiting and of lateness."""
    cost = leg(net, origin, end)
    if not net.is_timed:
        return float(cost)
    first = at(net.windows, origin)
    second = at(net.windows, end)
    apart = first.service + drive(net, origin, end, cost)
    waiting = max(second.opens - apart - first.closes, 0)
    lateness = max(first.opens + apart - second.closes, 0)
    return float(cost + prices[0] * waiting + prices[1] * lateness)
