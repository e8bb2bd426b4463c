"""What a solve knows of one arm."""

import msgspec
import numpy as np

from portfolio.core.arm import Cost
from portfolio.core.moments import Moments
from portfolio.core.spaces import PlainValue

#: An arm is dropped after so many failed runs in a row.
_MOST_FAILURES_IN_A_ROW = 20
#: If none of its runs has ever worked, it is dropped sooner.
_MOST_FAILURES_FROM_THE_START = 3
#: A seeded arm may be stuck after so many runs in a row that end at their parent's cost.
_FEWEST_REPEATS = 20


class ArmRecord(msgspec.Struct):
    """The totals of an arm's runs. The allocator keeps its own, which may forget old runs."""

    name: str
    runs: int = 0
    seconds: float = 0.0
    best: Cost | None = None
    unserved: int = 0  #: what its best run left out. ``costs`` has only the runs that did as well.
    best_parameters: dict[str, PlainValue] = {}  #: those of its best run
    search: dict[str, np.ndarray] = {}  #: the last snapshot of its parameter search
    costs: Moments = msgspec.field(default_factory=Moments)  #: less ``State.origin``

    failures: int = 0  #: runs that ended in an error
    failures_in_a_row: int = 0
    last_failure: str | None = None
    retries: int = 0  #: runs that it is owed, in place of failed ones
    error: str | None = None  #: why it was dropped

    #: For a user's seeded arm: the runs in a row that ended at the cost of their best parent.
    repeats: int = 0

    # For an exact arm.
    attempts: int = 0
    total_span: int = 0  #: the length of all its attempts, in runs
    last_attempt_improved: bool = False  #: the solution or the bound

    @property
    def has_only_failed(self) -> bool:
        """Whether it has run, and every run ended in an error."""
        return 0 < self.failures == self.runs

    @property
    def is_stuck(self) -> bool:
        """Whether the later half of its runs, and not just a few, only repeated a parent's cost."""
        return self.repeats >= max(_FEWEST_REPEATS, self.runs / 2)

    def count_run(self, error: str | None) -> None:
        """Count a run, which failed if there is an error. Drop the arm if it keeps failing."""
        self.runs += 1
        if error is None:
            self.failures_in_a_row = 0
            return
        self.failures += 1
        self.failures_in_a_row += 1
        self.last_failure = error
        limit = _MOST_FAILURES_FROM_THE_START if self.has_only_failed else _MOST_FAILURES_IN_A_ROW
        if self.failures_in_a_row >= limit and self.error is None:
            self.error = error
