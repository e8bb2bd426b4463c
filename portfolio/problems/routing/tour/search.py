"""What every tour arm is given."""

import math
import sys
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from portfolio.core.arm import ArmOutput
from portfolio.kernels.jit import Ints, ints
from portfolio.problems.routing.checker import tour_cost
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.tour.candidates import Candidates, find_candidates
from portfolio.problems.routing.tour.magnitudes import largest_magnitude
from portfolio.problems.routing.tour.model import TourModel, build_model

#: The work of a standard run, counted in candidate edges weighed.
_WORK_PER_NODE = 400
#: A smaller model gets as much work as one of this size, so that a run is worth starting.
_LEAST_NODES = 50
#: About how long one unit of work takes on a current core. It only sizes runs under a time limit.
SECONDS_PER_WORK = 18e-9
#: In the two-way search, a one-way leg costs so many times the dearest leg.
_ONE_WAY_FACTOR = 16
#: The statistics of a solve are floats, so no cost may be higher.
MAX_COST = sys.float_info.max


@dataclass(frozen=True, eq=False)
class TourSearch:
    """A model with its candidate edges."""

    model: TourModel
    candidates: Candidates

    @cached_property
    def two_way(self) -> "TourSearch":
        """The symmetric search in which every leg goes both ways, and one-way legs are dear."""
        instance = self.model.instance
        assert instance.costs is not None
        costs = np.maximum(instance.costs, instance.costs.T)
        is_one_way = np.isinf(instance.costs) != np.isinf(instance.costs.T)
        costs[is_one_way] = min(_ONE_WAY_FACTOR * largest_magnitude(instance.costs) + 1, MAX_COST)
        return quick_search(replace(instance, costs=costs, directed=False), ints(1))

    def work(self, effort: float) -> int:
        """Return the work of a run that is so many times as long as a standard one."""
        return int(effort * _WORK_PER_NODE * max(self.model.size, _LEAST_NODES))

    def output(self, order: Ints | None, bound: float = -math.inf) -> ArmOutput:
        """Translate an order of nodes and a bound on model lengths into the user's terms."""
        tour = None if order is None else self._tour_of(order)
        cost_bound = None if bound == -math.inf else self.model.cost_bound(bound)
        return ArmOutput(tour, cost_bound)

    def _tour_of(self, order: Ints) -> Ints | None:
        """Return the user's tour, or None if it takes a forbidden leg or costs too much."""
        model = self.model
        if model.units.penalty and model.is_forbidden(model.length(order)):
            return None
        tour = model.decode(order)
        if self._may_overflow and tour_cost(model.instance, tour) > MAX_COST:
            return None
        return tour

    @cached_property
    def _may_overflow(self) -> bool:
        costs = self.model.instance.costs
        return costs is not None and largest_magnitude(costs) > MAX_COST / len(costs)


def quick_search(instance: RoutingData, halt: Ints) -> TourSearch:
    """Return a search whose candidates are just the nearest neighbours."""
    model = build_model(instance)
    return TourSearch(model, find_candidates(model, 0, halt))
