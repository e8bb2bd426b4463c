"""A solution with all that its handouts say of it, each part worked out once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from portfolio.core.arm import Solution
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import Fleet, Indices
from portfolio.problems.routing.fleet.timetable import Times, Timetable, fleet_of, timetables
from portfolio.problems.routing.fleet.unserved import left_out, unserved_stops


@dataclass(frozen=True, eq=False)
class Dispatch:
    """The routes of a valid solution, and the customers that they leave out."""

    instance: RoutingData
    solution: Solution

    @property
    def fleet(self) -> Fleet:
        return fleet_of(self.instance)

    @cached_property
    def timetables(self) -> list[Timetable]:
        return timetables(self.instance, self.solution)

    @cached_property
    def times(self) -> list[Times]:
        """Per route. There are none without a clock."""
        return [each.times for each in self.timetables if each.times is not None]

    @cached_property
    def visits(self) -> Indices:
        """The stop of each visit, depots included, one route after the other."""
        return np.concatenate([np.empty(0, np.int64), *(each.visits for each in self.timetables)])

    @cached_property
    def visits_by_route(self) -> list[range]:
        """Per route, the places of its visits in ``visits``."""
        ranges = []
        first = 0
        for timetable in self.timetables:
            ranges.append(range(first, first + len(timetable.visits)))
            first += len(timetable.visits)
        return ranges

    @cached_property
    def is_customer(self) -> NDArray[np.bool_]:
        """Per visit, whether it is to a customer and not to a depot."""
        return ~np.isin(self.visits, self.fleet.depots)

    @cached_property
    def unserved(self) -> Indices:
        """The customers in no route, in the user's order."""
        return left_out(self.instance, self.solution)

    @cached_property
    def reasons(self) -> list[str]:
        """Why each of ``unserved`` is left out."""
        return [each.reason for each in unserved_stops(self.instance, self.solution)]
