"""The best solution and the best lower bound so far."""

import math
from collections.abc import Mapping

import msgspec

from portfolio.core.arm import Cost, Shortfall, Solution
from portfolio.core.result import Improvement
from portfolio.core.spaces import PlainValue

#: A bound and a cost that are summed in another order may differ by this share.
_ROUNDING = 1e-12


class Incumbent(msgspec.Struct):
    """What a solve would answer if it ended now. A source is an arm or a stage, by name.

    Solutions are ranked by how much they leave out, which for most problems is always 0, and then
    by cost. A source's bound is such a pair too: its floor, and a cost for solutions on that floor.
    """

    solution: Solution | None = None
    cost: Cost | None = None
    source: str | None = None  #: of the solution
    parameters: dict[str, PlainValue] = {}  #: the searched ones of the run that found it
    improvements: list[Improvement] = []
    bounds: dict[str, Cost] = {}  #: the best of each source
    refuted: dict[str, str] = {}  #: why a source's bounds do not count
    tie_break: int | None = None  #: of the solution, if the problem breaks ties
    tie_bound: int | None = None
    shortfall: Shortfall | None = None  #: of the nearest miss
    cause: str | None = None  #: why no solution exists
    unserved: int = 0  #: how much the solution leaves out
    floors: dict[str, int] = {}  #: the least that a solution leaves out, by each source; else 0

    @property
    def least_unserved(self) -> int:
        """How much every solution is known to leave out."""
        return max(self.floors.values(), default=0)

    @property
    def lower_bound(self) -> Cost | None:
        """The best bound for solutions that leave out as much as ours. Infinite if none exists."""
        bounds = self.bounds.items()
        usable = (bound for source, bound in bounds if self.floors.get(source, 0) == self.unserved)
        return max(usable, default=None)

    @property
    def is_proved(self) -> bool:
        """Whether the solution is known to be optimal, or none is known to exist."""
        bound = self.lower_bound
        if bound is None:
            return False
        return bound >= (math.inf if self.cost is None else self.cost)

    @property
    def may_lose_a_tie(self) -> bool:
        """Whether another solution of the same cost may be better."""
        if self.tie_break is None:
            return False
        return self.tie_bound is None or self.tie_bound < self.tie_break

    def loses_to(self, unserved: int, cost: Cost | None) -> bool:
        """Tell whether another solution leaves out less, or as much at a lower cost."""
        if cost is None:
            return False
        return self.cost is None or (unserved, cost) < (self.unserved, self.cost)

    def loses_tie_to(self, unserved: int, cost: Cost | None, tie_break: int | None) -> bool:
        """Tell whether another solution has the same cost, and is better."""
        if tie_break is None or self.tie_break is None:
            return False
        return (unserved, cost) == (self.unserved, self.cost) and tie_break < self.tie_break

    def improve(
        self,
        improvement: Improvement,
        solution: Solution | None,
        parameters: Mapping[str, PlainValue],
    ) -> None:
        """Take a better solution."""
        self.solution = solution
        self.cost = improvement.cost
        self.unserved = improvement.unserved
        self.source = improvement.source
        self.parameters = dict(parameters)
        self.improvements.append(improvement)
        self._refute_bounds()

    def raise_bound(self, source: str, bound: Cost | None, floor: int = 0) -> None:
        """Take a lower bound or a floor, unless its source has given a false one."""
        old_floor = self.floors.get(source, 0)
        if source in self.refuted or floor < old_floor:
            return
        if floor > old_floor:
            self.floors[source] = floor
            self.bounds.pop(source, None)
        if bound is not None:
            self.bounds[source] = max(bound, self.bounds.get(source, bound))
        self._refute_bounds()

    def _refute_bounds(self) -> None:
        """Discard each bound that lies above a checked solution. Its source is at fault."""
        for source in [*self.bounds, *self.floors]:
            if self._is_refuted(source):
                self.bounds.pop(source, None)
                self.floors.pop(source, None)
                # Without the numbers, whose sign users may know the other way round.
                self.refuted[source] = "a checked solution is better than the bound that it gave"

    def _is_refuted(self, source: str) -> bool:
        if self.cost is None:
            return False
        floor = self.floors.get(source, 0)
        bound = self.bounds.get(source)
        if floor != self.unserved or bound is None:
            return floor > self.unserved
        is_exact = isinstance(bound, int) and isinstance(self.cost, int)
        tolerance = 0 if is_exact else _ROUNDING * abs(self.cost)
        return bound - self.cost > tolerance
