"""What every tour arm is given."""

import math
import sys
from dataclasses import dataclass
from functools import cached_property

from portfolio.core.arm import ArmOutput
from portfolio.kernels.jit import Ints
from portfolio.problems.routing.checker import tour_cost
from portfolio.problems.routing.tour.candidates import Candidates
from portfolio.problems.routing.tour.magnitudes import largest_magnitude
from portfolio.problems.routing.tour.model import TourModel

#: The work of a standard run, counted in candidate edges weighed.
_WORK_PER_NODE = 400
#: A smaller model gets as much work as one of this size, so that a run is worth starting.
_LEAST_NODES = 50
#: About how long one unit of work takes on a current core. It only sizes runs under a time limit.
SECONDS_PER_WORK = 18e-9
#: The statistics of a solve are floats, so no cost may be higher.
MAX_COST = sys.float_info.max


@dataclass(frozen=True, eq=False)
class TourSearch:
    """A model with its candidate edges."""

    model: TourModel
    candidates: Candidates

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
