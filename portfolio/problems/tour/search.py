"""What every tour arm is given."""

import math
from dataclasses import dataclass

from portfolio.jit import Ints
from portfolio.problems.tour.candidates import Candidates
from portfolio.problems.tour.model import TourModel
from portfolio.protocols import Outcome

#: The work of a standard run, counted in candidate edges weighed.
WORK_PER_NODE = 400
#: About how long one unit of work takes on a current core. It only sizes runs under a time limit.
SECONDS_PER_WORK = 18e-9


@dataclass(frozen=True, eq=False)
class TourSearch:
    model: TourModel
    candidates: Candidates

    def work(self, effort: float) -> int:
        return standard_work(self.model.size, effort)

    def outcome(self, order: Ints | None, bound: float = -math.inf) -> Outcome:
        """Translate a model tour and a bound on model lengths. A forbidden leg fails the run."""
        model = self.model
        if order is not None and model.units.penalty and model.is_forbidden(model.length(order)):
            order = None
        return Outcome(
            None if order is None else model.decode(order),
            None if bound == -math.inf else model.cost_bound(bound),
        )


def standard_work(size: int, effort: float = 1.0) -> int:
    return int(effort * WORK_PER_NODE * max(size, 50))
