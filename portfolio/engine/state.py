"""All that a solve has learnt, as plain data."""

import math
from dataclasses import dataclass, field
from typing import Any

from portfolio.allocators.tally import TOLD, Tally
from portfolio.core.arm import Cost, Solution
from portfolio.core.result import StopReason
from portfolio.engine.pool import Member
from portfolio.engine.worker import CheckedRun

#: In place of an arm's number: the plan's slow lower bound, which is no run.
BOUND = -1
#: An arm is dropped after so many failed runs in a row: few if none of its runs has worked.
_FAILURES_FROM_THE_START, _FAILURES_IN_A_ROW = 3, 20
#: A bound and a cost that are summed in another order may differ by this share.
_ROUNDING = 1e-12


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
    failures: int = 0  #: runs that ended in an error
    failures_in_a_row: int = 0
    last_failure: str | None = None
    retries: int = 0  #: runs that it is owed, in place of failed ones
    # For an exact arm: its attempts, their length in runs, and whether the last brought progress.
    attempts: int = 0
    spent: int = 0
    pays: bool = False

    def count_run(self, error: str | None, runs: int) -> None:
        """Take note of the arm's latest run, of so many in all. Drop it if it keeps failing."""
        if error is None:
            self.failures_in_a_row = 0
            return
        self.failures += 1
        self.failures_in_a_row += 1
        self.last_failure = error
        limit = _FAILURES_FROM_THE_START if self.failures == runs else _FAILURES_IN_A_ROW
        if self.failures_in_a_row >= limit:
            self.error = self.error or error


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
    finished: dict[int, CheckedRun] = field(
        default_factory=dict
    )  #: pending runs that need no rerun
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
    bounds: dict[str, Cost] = field(default_factory=dict)  #: the best of each source
    refuted: dict[str, str] = field(default_factory=dict)  #: why a source's bounds do not count
    improvements: list[Any] = field(default_factory=list)  #: the seconds and cost of each
    seconds: float = 0.0
    busy_seconds: float = 0.0
    worker_seconds: float = 0.0  #: workers times the time for which runs were on

    def learn(self, source: str, report: CheckedRun, seconds: float) -> bool:
        """Keep the report's solution and bound where they are better. Return whether any was."""
        better = report.cost is not None and (self.cost is None or report.cost < self.cost)
        if better:
            self.best, self.cost, self.winner = report.solution, report.cost, source
            self.stalled = 0
            self.improvements.append((round(seconds, 4), report.cost))
        bound = report.lower_bound
        if bound is not None and source not in self.refuted:
            self.bounds[source] = max(bound, self.bounds.get(source, bound))
        self._refute_bounds()
        before = self.lower_bound
        self.lower_bound = max(self.bounds.values(), default=None)
        return better or self.lower_bound != before

    def has_only_failed(self, arm: int) -> bool:
        """Tell whether an arm has run, and every run ended in an error."""
        return bool(0 < self.arms[arm].failures == self.totals.arms[arm, TOLD])

    def _refute_bounds(self) -> None:
        """Discard each bound that lies above a checked solution, and drop the arm that gave it."""
        if self.cost is None:
            return
        for source, bound in list(self.bounds.items()):
            is_exact = isinstance(bound, int) and isinstance(self.cost, int)
            if bound - self.cost > (0 if is_exact else _ROUNDING * abs(self.cost)):
                del self.bounds[source]
                self.refuted[source] = (
                    f"its lower bound {bound} lies above a solution of {self.cost}"
                )
        for arm in self.arms if self.refuted else ():
            arm.error = self.refuted.get(arm.name, arm.error)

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
            "finished": {number: CheckedRun(**report) for number, report in data["finished"]},
        }
        if "bounds" not in data and data["lower_bound"] is not None:
            parts["bounds"] = {"bound": data["lower_bound"]}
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
