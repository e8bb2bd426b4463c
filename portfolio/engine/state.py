"""All that a solve has learnt, as plain data."""

import math
from dataclasses import dataclass, field
from typing import Any

from portfolio.allocators.tally import Tally
from portfolio.engine.pool import Member
from portfolio.engine.result import StopReason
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
    name: str
    best: Cost | None = None
    seconds: float = 0.0
    error: str | None = None  #: why it was dropped
    # For an exact arm: its attempts, their length in runs, and whether the last brought progress.
    attempts: int = 0
    spent: int = 0
    pays: bool = False


@dataclass
class State:
    arms: list[ArmRecord]
    totals: Tally  #: of every run; the allocator keeps its own, which may forget
    allocator: dict[str, Any]  #: its arrays, by name
    launched: int = 0
    dropped: int = 0
    told: int = 0
    stalled: int = 0  #: runs told since the best cost last fell
    pending: list[Pending] = field(default_factory=list)  #: a heap
    pool: list[Member] = field(default_factory=list)
    finished: dict[int, Report] = field(default_factory=dict)  #: pending runs that need no rerun
    spread: float = 0.0  #: the distance between members when the pool first filled
    workers: int = 1
    ended_by: StopReason | None = None  #: set once the solve has finished
    runs_ended_by: StopReason | None = None  #: set while combining
    combining: dict[str, Any] = field(default_factory=dict)  #: the combiner's last snapshot
    best: Solution | None = None
    cost: Cost | None = None
    winner: str | None = None
    best_fresh_cost: Cost | None = None
    lower_bound: Cost | None = None
    improvements: list[Any] = field(default_factory=list)  #: the seconds and cost of each
    seconds: float = 0.0
    busy_seconds: float = 0.0
    worker_seconds: float = 0.0  #: workers times the time for which runs were on

    def learn(self, source: str, report: Report, seconds: float) -> bool:
        """Keep the report's solution and bound where they are better. Return whether any was."""
        better = report.cost is not None and (self.cost is None or report.cost < self.cost)
        if better:
            self.best, self.cost, self.winner = report.solution, report.cost, source
            self.stalled = 0
            self.improvements.append((round(seconds, 4), report.cost))
        bound = report.lower_bound
        if bound is not None and (self.lower_bound is None or bound > self.lower_bound):
            self.lower_bound, better = bound, True
        return better

    def to_data(self) -> dict[str, Any]:
        """Return the state as lists, dictionaries, numbers, text and arrays."""
        return vars(self) | {
            "arms": [vars(arm) for arm in self.arms],
            "totals": list(self.totals),
            "pending": [vars(run) for run in self.pending],
            "pool": [vars(member) for member in self.pool],
            "finished": [[number, vars(report)] for number, report in self.finished.items()],
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "State":
        pending = [Pending(**run | {"parents": tuple(run["parents"])}) for run in data["pending"]]
        parts: dict[str, Any] = {
            "arms": [ArmRecord(**arm) for arm in data["arms"]],
            "totals": Tally(*data["totals"]),
            "pending": pending,
            "pool": [Member(**member) for member in data["pool"]],
            "finished": {number: Report(**report) for number, report in data["finished"]},
        }
        return cls(**data | parts)

    @property
    def made(self) -> int:
        """How many runs count against the budget. Those dropped before they began do not."""
        return self.launched - self.dropped

    @property
    def is_proved(self) -> bool:
        if self.lower_bound is None:
            return False
        return self.lower_bound >= (math.inf if self.cost is None else self.cost)
