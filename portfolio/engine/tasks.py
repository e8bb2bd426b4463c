"""Work that has been decided on, and whose result has not been told yet."""

import msgspec

from portfolio.core.arm import Cost, Solution
from portfolio.core.spaces import Position
from portfolio.engine.seeds import SLOW_BOUND


class _Task(msgspec.Struct, frozen=True, eq=False, kw_only=True):
    #: Its result is told before the run with this number is decided.
    #: If that is infinite, it is told whenever it comes in.
    due: float
    number: int

    def __lt__(self, other: "_Task") -> bool:
        """Order tasks as their results are told."""
        return (self.due, self.number) < (other.due, other.number)


class PendingRun(_Task, frozen=True, kw_only=True, tag="run"):
    """A run of an arm."""

    arm: int
    effort: float
    progress: float  #: the share of the solve that had passed when it was decided
    parents: tuple[Solution, ...] = ()
    parent_cost: Cost | None = None  #: of the best of them, on the ``RunScale``
    position: Position = ()  #: in the arm's space


class PendingBound(_Task, frozen=True, kw_only=True, tag="bound"):
    """The plan's slow lower bound. It takes a worker, but nothing of the budget."""

    number: int = SLOW_BOUND


Task = PendingRun | PendingBound
