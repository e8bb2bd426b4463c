"""What a solve returns."""

import math
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from portfolio.core.arm import Cost
from portfolio.core.spaces import PlainValue
from portfolio.core.topics import Overview, Topic

if TYPE_CHECKING:
    import pandas

Status = Literal["optimal", "feasible", "partial", "infeasible", "unknown"]
StopReason = Literal["budget", "time-limit", "target", "stall", "proof", "interrupt", "error"]
Stage = Literal["compiling", "preparing", "running", "combining"]


class RunRecord(NamedTuple):
    """A run as it is recorded. Its cost is the one that is minimised; None if it found nothing."""

    number: int
    arm: str
    role: str
    seed: int
    cost: Cost | None
    seconds: float
    parameters: Mapping[str, PlainValue]  #: those that the solve chose
    unserved: int = 0  #: how much its solution leaves out


class Improvement(NamedTuple):
    """A new best solution, with the cost that is minimised. Format 1 has only two fields."""

    seconds: float
    cost: Cost
    source: str | None = None  #: the arm or stage that found it
    runs: int | None = None  #: that had ended by then
    unserved: int = 0  #: as this falls, the cost may rise


@dataclass(frozen=True)
class ArmResult:
    """What one arm did in a solve."""

    name: str
    runs: int
    best: Cost | None
    mean: float | None
    gumbel_location: float | None
    gumbel_scale: float | None
    error: str | None  #: why the arm was dropped, or why all its runs failed
    failures: int = 0  #: runs that ended in an error
    parameters: Mapping[str, PlainValue] = field(default_factory=dict)  #: of its best run
    #: The least that any of its runs left out. Its costs are those of the runs that did as well.
    unserved: int = 0


@dataclass(frozen=True)
class Progress:
    """A solve under way."""

    stage: Stage
    seconds: float
    share: float  #: of the budget or the time
    runs: int = 0
    cost: Cost | None = None
    lower_bound: Cost | None = None
    arms: tuple[ArmResult, ...] = ()
    unserved: int = 0  #: how much the best solution leaves out
    #: About how long it will go on, unless a proof or a target ends it. None while it prepares.
    seconds_left: float | None = None
    #: Whether that is only the least to expect: no run has ended yet, or only a stall will end it.
    may_take_longer: bool = False
    time_limit: float | None = None


@dataclass
class History:
    """What figures need beyond the totals. Costs are those minimised; NaN is a failed run."""

    arms: list[str] = field(default_factory=list)  #: per run
    costs: "array[float]" = field(default_factory=lambda: array("d"))
    unserved: "array[int]" = field(default_factory=lambda: array("q"))
    improvements: Sequence[Improvement] = ()
    topics: Callable[[], list[Topic]] = list  #: of the best solution
    rows: Callable[[], list[dict[str, Any]]] = list  #: of the best solution
    overview: Callable[[], Overview] = Overview  #: of the best solution

    def add(self, run: RunRecord) -> None:
        self.arms.append(run.arm)
        self.costs.append(math.nan if run.cost is None else float(run.cost))
        self.unserved.append(run.unserved)

    def comparable_costs(self, unserved: int) -> list[float]:
        """Return the runs' costs, with NaN for any that left out more, and may well cost less."""
        runs = zip(self.costs, self.unserved, strict=True)
        return [cost if left_out <= unserved else math.nan for cost, left_out in runs]


@dataclass(frozen=True)
class Result:
    """A finished solve. Costs are in the file's own units."""

    problem: str
    instance: str
    description: str
    maximises: bool  #: if so, each cost here is a score, and higher is better
    status: Status
    cost: Cost | None
    lower_bound: Cost | None
    best_fresh_cost: Cost | None
    winner: str | None  #: the arm or stage that found the solution
    runs: int
    seconds: float
    seed: int
    allocator: str
    budget: int | None
    time_limit: float | None
    stopped_by: StopReason
    workers: int
    window: int
    busy: float | None  #: the share of the workers' time that went into runs, while runs were on
    arms: tuple[ArmResult, ...]
    notes: tuple[str, ...]
    features: tuple[float, ...]  #: of the instance, for allocators that learn across solves
    solution: dict[str, Any] | None
    #: The values of the winning run's parameters, of those that the solve searched.
    parameters: Mapping[str, PlainValue] = field(default_factory=dict)
    #: How many stops the solution leaves out. If any, its status is ``partial``, and the other
    #: costs and the bound are those of solutions that leave out just as many.
    unserved: int = 0
    least_unserved: int = 0  #: it is proved that every solution leaves out so many
    #: Every measure that could have been the cost, if the problem has several.
    objectives: Mapping[str, Cost] | None = None
    read: Mapping[str, Any] | None = None  #: what reading made of the user's tables
    saved: Path | None = None  #: the solution's file
    fingerprint: str | None = None  #: the same for all saved solves of one instance
    save_error: str | None = None  #: why the record or a file could not be saved
    history: History = field(default_factory=History, compare=False)

    def __repr__(self) -> str:
        shown = "instance", "status", "cost", "lower_bound", "runs", "stopped_by"
        return f"Result({', '.join(f'{key}={getattr(self, key)!r}' for key in shown)})"

    def unsaved(self, reason: str) -> "Result":
        """Return a copy which says that something could not be saved."""
        return replace(self, save_error=reason, notes=(*self.notes, reason))

    def rows(self) -> list[dict[str, Any]]:
        """Return a row per visit of a route, or per task of a schedule, with the user's columns."""
        return self.history.rows()

    def progress(self) -> list[dict[str, Any]]:
        """Return a row per new best solution: its ``seconds``, ``cost``, ``source`` and ``runs``.

        If any of them was partial, the rows have ``unserved`` too.
        """
        sense = -1 if self.maximises else 1
        improvements = self.history.improvements
        rows = [each._replace(cost=signed(each.cost, sense))._asdict() for each in improvements]
        return without_unused(rows, "unserved")

    def to_frame(self) -> "pandas.DataFrame":
        """Return ``rows`` as a data frame. This needs pandas."""
        import pandas

        return pandas.DataFrame(self.rows())

    def to_json(self) -> dict[str, Any]:
        """Return what ``portfolio solve --json`` prints."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        del values["history"]
        arms = [asdict(arm) for arm in self.arms]
        return values | {
            "arms": arms,
            "notes": list(self.notes),
            "features": list(self.features),
            "saved": self.saved and str(self.saved),
        }


def without_unused(rows: list[dict[str, Any]], key: str) -> list[dict[str, Any]]:
    """Take a column out of the rows if it is 0 in all of them, and return them."""
    if not any(row[key] for row in rows):
        for row in rows:
            del row[key]
    return rows


def signed(cost: Any, sense: int) -> Any:
    """Return a cost as users see it: a score if they maximise. Subtracting avoids -0.0."""
    return cost if cost is None or sense > 0 else 0 - cost


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, SIGTERM or SIGHUP ended a solve. ``result`` holds the best so far."""

    def __init__(self, result: Result, signal: int) -> None:
        super().__init__(result, signal)
        self.result = result
        self.signal = signal
