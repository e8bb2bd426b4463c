"""What every tour arm is given."""

import math
import sys
from dataclasses import dataclass
from functools import cached_property

from portfolio.core.arm import ArmOutput
from portfolio.kernels.jit import Ints
from portfolio.problems.routing.checker import tour_cost
from portfolio.problems.routing.tour.candidates import Candidates
from portfolio.problems.routing.tour.magnitudes import largest_size
from portfolio.problems.routing.tour.model import TourModel

#: The work of a standard run, counted in candidate edges weighed.
WORK_PER_NODE = 400
#: About how long one unit of work takes on a current core. It only sizes runs under a time limit.
SECONDS_PER_WORK = 18e-9
#: The statistics of a solve are floats.
MAX_COST = sys.float_info.max


@dataclass(frozen=True, eq=False)
class TourSearch:
    model: TourModel
    candidates: Candidates

    def work(self, effort: float) -> int:
        return standard_work(self.model.size, effort)

    def outcome(self, order: Ints | None, bound: float = -math.inf) -> ArmOutput:
        """Translate a model tour and a bound on model lengths. A forbidden leg fails the run."""
        model = self.model
        if order is not None and model.units.penalty and model.is_forbidden(model.length(order)):
            order = None
        tour = None if order is None else model.decode(order)
        if tour is not None and self._may_overflow and tour_cost(model.instance, tour) > MAX_COST:
            tour = None
        return ArmOutput(tour, None if bound == -math.inf else model.cost_bound(bound))

    @cached_property
    def _may_overflow(self) -> bool:
        instance = self.model.instance
        return (
            instance.costs is not None and largest_size(instance.costs) > MAX_COST / instance.size
        )


def standard_work(size: int, effort: float = 1.0) -> int:
    return int(effort * WORK_PER_NODE * max(size, 50))
