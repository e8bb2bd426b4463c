"""All that a solve has learnt. It can be saved between any two runs.

The record stores these fields, and those of their types, by name: see ``storage.schema``.
"""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from portfolio.core.arm import Cost
from portfolio.core.moments import Moments
from portfolio.core.result import Improvement, StopReason
from portfolio.core.spaces import PlainValue
from portfolio.engine.arm_record import ArmRecord
from portfolio.engine.incumbent import Incumbent
from portfolio.engine.pool import Pool
from portfolio.engine.run_scale import RunScale
from portfolio.engine.tasks import Task
from portfolio.engine.worker import CheckedRun


class State(msgspec.Struct):
    """A solve at one moment, as plain data."""

    incumbent: Incumbent = msgspec.field(default_factory=Incumbent)
    pool: Pool = msgspec.field(default_factory=Pool)
    arms: list[ArmRecord] = []
    allocator: dict[str, np.ndarray] = {}  #: its last snapshot
    #: The first cost of a run. Moments count from it, so a large common part costs no precision.
    origin: float | None = None
    best_fresh_cost: Cost | None = None  #: of the runs that had no parents
    best_fresh_unserved: int = 0  #: what that run left out
    scale: RunScale = msgspec.field(default_factory=RunScale)

    # Counts of runs.
    launched: int = 0
    dropped: int = 0  #: launched, and given up without a result
    told: int = 0
    stalled: int = 0  #: told since the best solution last improved

    pending: list[Task] = []  #: a heap, by when they are due
    finished: dict[int, CheckedRun] = {}  #: by number: pending tasks that need not be run again

    runs_ended_by: StopReason | None = None  #: set while combining
    combining: dict[str, Any] = {}  #: the combiner's last snapshot
    ended_by: StopReason | None = None  #: set once the solve has finished

    workers: int = 1
    seconds: float = 0.0
    busy_seconds: float = 0.0  #: that workers spent on tasks
    worker_seconds: float = 0.0  #: workers times the time for which runs were on

    @property
    def made(self) -> int:
        """How many runs count against the budget."""
        return self.launched - self.dropped

    @property
    def has_only_failed(self) -> bool:
        """Whether runs were made, and every one ended in an error."""
        return 0 < self.told == sum(arm.failures for arm in self.arms)

    def learn(
        self,
        source: str,
        run: CheckedRun,
        seconds: float,
        parameters: Mapping[str, PlainValue] | None = None,
    ) -> bool:
        """Offer a solution and a bound to the incumbent. Return whether anything changed."""
        best = self.incumbent
        old_bound = (best.least_unserved, best.lower_bound)
        is_better = best.loses_to(run.unserved, run.cost)
        if is_better:
            assert run.cost is not None
            improvement = Improvement(round(seconds, 4), run.cost, source, self.told, run.unserved)
            best.improve(improvement, run.solution, parameters or {})
        elif best.loses_tie_to(run.unserved, run.cost, run.tie_break):
            is_better = True
            best.solution = run.solution
            best.source = source
            best.parameters = dict(parameters or {})
        if is_better:
            best.tie_break = run.tie_break
            self.stalled = 0
        if run.tie_bound is not None and (best.tie_bound is None or run.tie_bound > best.tie_bound):
            best.tie_bound = run.tie_bound
        if run.shortfall and (not best.shortfall or run.shortfall.amount < best.shortfall.amount):
            best.shortfall = run.shortfall
        best.cause = best.cause or run.cause
        if run.lower_bound is not None or run.least_unserved:
            best.raise_bound(source, run.lower_bound, run.least_unserved)
        if best.refuted:
            for arm in self.arms:
                arm.error = best.refuted.get(arm.name, arm.error)
        return is_better or (best.least_unserved, best.lower_bound) != old_bound

    def count_run(
        self, arm: int, run: CheckedRun, is_fresh: bool, parameters: Mapping[str, PlainValue]
    ) -> None:
        """Add a finished run to the totals."""
        self.told += 1
        self.stalled += 1
        record = self.arms[arm]
        record.count_run(run.error)
        record.seconds += run.seconds
        if run.cost is None:
            return
        if self.origin is None:
            self.origin = float(run.cost)
        if _is_better(run, record.unserved, record.best):
            if run.unserved < record.unserved:
                record.costs = Moments()  # they were those of solutions that left out more
            record.unserved = run.unserved
            record.best = run.cost
            record.best_parameters = dict(parameters)
        if run.unserved == record.unserved:
            record.costs.add(float(run.cost) - self.origin)
        if is_fresh and _is_better(run, self.best_fresh_unserved, self.best_fresh_cost):
            self.best_fresh_unserved = run.unserved
            self.best_fresh_cost = run.cost

    def give_up_pending(self) -> None:
        """Forget the tasks that have no result. They do not count against the budget."""
        self.pending.clear()
        self.dropped = self.launched - self.told

    def reopen(self) -> None:
        """Let a solve that has ended, or was combining, make runs again."""
        self.ended_by = None
        self.runs_ended_by = None
        self.combining = {}
        self.stalled = 0


def _is_better(run: CheckedRun, unserved: int, cost: Cost | None) -> bool:
    """Tell whether a run that found a solution beats the best so far, if there is one."""
    return cost is None or (run.unserved, run.cost) < (unserved, cost)
