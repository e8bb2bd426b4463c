"""The best solution and the best lower bound so far."""

import math

import msgspec

from portfolio.core.arm import Cost, Solution
from portfolio.engine.worker import CheckedRun

#: A bound and a cost that are summed in another order may differ by this share.
_ROUNDING = 1e-12


class Incumbent(msgspec.Struct):
    """What a solve would answer if it ended now. A source is an arm or a stage, by name."""

    solution: Solution | None = None
    cost: Cost | None = None
    source: str | None = None  #: of the solution
    improvements: list[tuple[float, Cost]] = []  #: the seconds and the cost of each
    bounds: dict[str, Cost] = {}  #: the best of each source
    refuted: dict[str, str] = {}  #: why a source's bounds do not count

    @property
    def lower_bound(self) -> Cost | None:
        """The best bound. It is infinite if no solution exists."""
        return max(self.bounds.values(), default=None)

    @property
    def is_proved(self) -> bool:
        """Whether the solution is known to be optimal, or none is known to exist."""
        bound = self.lower_bound
        if bound is None:
            return False
        return bound >= (math.inf if self.cost is None else self.cost)

    def is_beaten_by(self, run: CheckedRun) -> bool:
        return run.cost is not None and (self.cost is None or run.cost < self.cost)

    def learn(self, source: str, run: CheckedRun, seconds: float) -> bool:
        """Keep a run's solution and bound where they are better. Return whether either changed."""
        old_bound = self.lower_bound
        is_better = self.is_beaten_by(run)
        if is_better:
            assert run.cost is not None
            self.solution = run.solution
            self.cost = run.cost
            self.source = source
            self.improvements.append((round(seconds, 4), run.cost))
        if run.lower_bound is not None and source not in self.refuted:
            self.bounds[source] = max(run.lower_bound, self.bounds.get(source, -math.inf))
        self._refute_bounds()
        return is_better or self.lower_bound != old_bound

    def _refute_bounds(self) -> None:
        """Discard each bound that lies above a checked solution. Its source is at fault."""
        if self.cost is None:
            return
        for source, bound in list(self.bounds.items()):
            is_exact = isinstance(bound, int) and isinstance(self.cost, int)
            tolerance = 0 if is_exact else _ROUNDING * abs(self.cost)
            if bound - self.cost > tolerance:
                del self.bounds[source]
                reason = f"its lower bound {bound} lies above a solution of {self.cost}"
                self.refuted[source] = reason
