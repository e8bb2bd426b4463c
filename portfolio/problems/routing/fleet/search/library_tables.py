"""A model's legs as full tables, for libraries that cannot ask for one leg at a time."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Flags, Ints, ints, kernel
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.network import Network, drive, leg

#: Libraries add penalties to costs, so ours must leave room. A short leg costs at most this.
_SHORT_LEG = 1000
#: And nothing costs more than this.
HIGHEST_COST = 2**34


class LibraryTables(NamedTuple):
    """The legs between places, with a row for each origin. A forbidden leg has no cost or time."""

    costs: Ints  #: perhaps coarser than the model's
    times: Ints  #: the model's own; 0 if nobody can be late
    is_forbidden: Flags
    fixed_costs: Ints  #: for each kind of vehicle


def library_tables(model: FleetModel) -> LibraryTables:
    """Return new tables of a model's legs."""
    net = model.net
    costs = ints((net.places, net.places))
    times = ints((net.places, net.places))
    _fill(net, costs, times)
    is_forbidden = costs >= net.no_road
    # Only a vehicle that stays at home goes from depot to depot, and it neither drives nor pays.
    is_free = np.zeros_like(is_forbidden)
    is_free[net.kinds["start"], net.kinds["end"]] = True
    np.fill_diagonal(is_free, True)
    is_forbidden &= ~is_free
    costs[is_free | is_forbidden] = 0
    times[is_free | is_forbidden] = 0

    step = max(1.0, model.short_leg / _SHORT_LEG)
    fixed_costs = _coarse(net.kinds["fixed_cost"], step)
    return LibraryTables(_coarse(costs, step), times, is_forbidden, fixed_costs)


def _coarse(costs: Ints, step: float) -> Ints:
    return np.rint(np.minimum(costs / step, HIGHEST_COST)).astype(np.int64)


@kernel
def _fill(net: Network, costs: Ints, times: Ints) -> None:
    for origin in range(net.places):
        for end in range(net.places):
            cost = leg(net, origin, end)
            costs[origin, end] = cost
            if net.is_timed:
                times[origin, end] = drive(net, origin, end, cost)
