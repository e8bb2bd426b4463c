"""Puts the costs of partial and full solutions on the one scale that an allocator needs."""

import msgspec

from portfolio.core.arm import Cost

#: The first run that leaves out less beats the best before it by this share of its own cost.
_MARGIN = 0.01


class RunScale(msgspec.Struct):
    """Turns a run's result into what the allocator is told. Mostly that is simply its cost.

    A solution that leaves out more tends to cost less, so a run that leaves out more than an
    earlier one is told as if it had found nothing. When a run leaves out less than all before it,
    costs are shifted from then on, just enough to make it the best. A penalty would keep the order
    too, but its outliers would make the least reliable arm look the most promising.
    """

    unserved: int = 0  #: the least that a run has left out
    shift: float = 0.0
    best: float | None = None  #: on the scale

    def add(self, unserved: int, cost: Cost | None) -> Cost | None:
        """Take in a run, and return its place on the scale."""
        if cost is None:
            return None
        if self.best is None:
            self.unserved = unserved
        elif unserved < self.unserved:
            self.unserved = unserved
            self.shift = min(0.0, self.best - _MARGIN * (abs(cost) or 1.0) - cost)
        value = self.of(unserved, cost)
        if value is not None and (self.best is None or value < self.best):
            self.best = float(value)
        return value

    def of(self, unserved: int, cost: Cost) -> Cost | None:
        """Return a solution's place on the scale, if it leaves out as much as the best runs."""
        if unserved != self.unserved:
            return None
        return cost + self.shift if self.shift else cost
