"""All that a solve has learnt, as plain data."""

import math
from dataclasses import dataclass, field
from typing import Any

from portfolio.allocators.tally import Tally
from portfolio.engine.pool import Member
from portfolio.engine.worker import Report
from portfolio.protocols import Cost, Solution

#: In place of an arm's number: the plan's slow lower bound, which is no run.
BOUND = -1


@dataclass(frozen=True, order=True)
class Pending:
    """A run that has been decided and not yet told."""

    due: float  #: it is told before this decision; if infinite, whenever it has finished
    number: int
    arm: int
    effort: float
    progress: float
    parents: tuple[Solution, ...] = field(default=(), compare=False)


@dataclass
class ArmRecord:
    best: Cost | None = None
    error: str | None = None  #: why it was dropped


@dataclass
class ExactRecord:
    span: int  #: the length of the next attempt, in runs
    spent: int = 0
    pays: bool = False  #: whether the last attempt improved the cost or the bound


@dataclass
class State:
    arms: list[ArmRecord]
    totals: Tally  #: of every run; the allocator keeps its own, which may forget
    allocator: Tally
    exact: ExactRecord
    launched: int = 0
    told: int = 0
    stalled: int = 0  #: runs told since the best cost last fell
    pending: list[Pending] = field(default_factory=list)  #: a heap
    pool: list[Member] = field(default_factory=list)
    combining: dict[str, Any] = field(default_factory=dict)
    best: Solution | None = None
    cost: Cost | None = None
    winner: str | None = None
    best_fresh_cost: Cost | None = None
    lower_bound: Cost | None = None
    busy_seconds: float = 0.0
    run_stage_seconds: float = 0.0

    def learn(self, source: str, report: Report) -> bool:
        """Keep the report's solution and bound where they are better. Return whether any was."""
        better = report.cost is not None and (self.cost is None or report.cost < self.cost)
        if better:
            self.best, self.cost, self.winner = report.solution, report.cost, source
            self.stalled = 0
        bound = report.lower_bound
        if bound is not None and (self.lower_bound is None or bound > self.lower_bound):
            self.lower_bound, better = bound, True
        return better

    @property
    def is_proved(self) -> bool:
        if self.lower_bound is None:
            return False
        return self.lower_bound >= (math.inf if self.cost is None else self.cost)
