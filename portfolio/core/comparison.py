"""What a comparison returns. Fields are the keys of its JSON, in their order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Literal

Mode = Literal["replay", "live"]
#: A value at each checkpoint, or None where there is none.
Series = list[float | None]
#: The fields that need a best single arm, which only a replay knows.
_OF_REPLAY = ("best_arm", "round_robin_regret", "regret", "share_on_best_arm")
#: The fields that only real solves have.
_OF_LIVE = ("runs", "seconds", "seconds_to_target")


class Row(Mapping[str, Any]):
    """A dataclass that also reads like its JSON: ``row.regret`` is ``row["regret"]``."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __getitem__(self, key: str) -> Any:
        if key not in self.__dataclass_fields__:
            raise KeyError(key)
        return getattr(self, key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.__dataclass_fields__)

    def __len__(self) -> int:
        return sum(1 for _ in self)


@dataclass(frozen=True, kw_only=True)
class InstanceResult(Row):
    """How one rival did on one instance. If that ``maximises``, each cost is a score."""

    instance: str
    allocator: str  #: the rival's name
    budget: int | None
    mean_best: float  #: the best cost of a solve, averaged over the repeats
    repeats: int
    low: float | None  #: with ``high``, the 95% interval of ``mean_best``
    high: float | None
    mean_reward: float  #: of a run, from 0 for the instance's worst cost to 1 for its best
    cumulative_reward: float
    share_reaching_target: float
    runs_to_target: float | None  #: the median; None if most repeats miss the target
    curve: Series  #: the mean best cost at each checkpoint, once every solve has one
    curve_low: Series
    curve_high: Series
    curve_bias: Series  #: by how much a recording is likely to overstate the curve
    best_arm: str | None = None  #: the arm that would do best with the whole budget
    target: float | None
    unit: float  #: costs are divided by this before instances are compared
    round_robin_regret: float | None = None
    regret: float | None = None  #: how far ``mean_best`` is above that of the best arm
    share_on_best_arm: float | None = None
    runs: float | None = None  #: of an average solve, like ``seconds``
    seconds: float | None = None
    seconds_to_target: float | None = None  #: the median, under a time limit
    maximises: bool = False

    def __iter__(self) -> Iterator[str]:
        left_out = _OF_REPLAY if self.best_arm is None else _OF_LIVE
        return (key for key in super().__iter__() if key not in left_out)


@dataclass(frozen=True)
class OverallResult(Row):
    """How one rival did over all the instances."""

    allocator: str
    mean_rank: float
    regret: float | None = None  #: as a share of round robin's
    regret_low: float | None = None  #: with ``regret_high``, its 95% interval
    regret_high: float | None = None
    share_on_best_arm: float | None = None
    share_reaching_target: float | None = None
    mean_reward: float | None = None
    cumulative_reward: float | None = None
    runs_to_target: float | None = None  #: the median over the instances
    seconds_to_target: float | None = None  #: likewise
    seconds: float | None = None  #: of an average live solve
    gap: float | None = None  #: the mean percent behind the virtual best
    #: Of the distance from the single best to the virtual best: 0 at the one, and 1 at the other.
    closed: float | None = None
    closed_low: float | None = None  #: with ``closed_high``, its 95% interval
    closed_high: float | None = None


@dataclass(frozen=True)
class ArmsOnInstance(Row):
    """What each arm gets on one instance, with all the runs or seconds to itself."""

    instance: str
    virtual_best_arm: str  #: the best on this instance
    virtual_best: float
    single_best_arm: str  #: the best over all instances of its kind
    single_best: float
    costs: dict[str, float | None]  #: by arm, the mean best; None if it never found a solution
    gaps: dict[str, float]  #: by arm, the percent behind the virtual best
    scale: float  #: what gaps are a percentage of


@dataclass(frozen=True)
class FriedmanTest(Row):
    """Friedman's test of whether any rivals differ, and Nemenyi's of which do, at 5%."""

    instances: int
    instances_needed: int  #: with fewer, no results whatever could tell two rivals apart
    chi_square: float
    f: float | None  #: Iman and Davenport's statistic; None if all instances rank alike
    p: float
    critical_difference: float  #: of mean ranks
    mean_ranks: dict[str, float]  #: best first
    groups: list[list[str]]  #: of rivals that cannot be told apart


@dataclass(frozen=True)
class LiveSolve(Row):
    """One solve by a rival."""

    instance: str
    allocator: str  #: the rival's name
    seed: int
    cost: int | float | None
    runs: int | None
    seconds: float | None
    folder: str  #: from the comparison's folder
    unserved: int = 0


@dataclass(frozen=True)
class PairedTest(Row):
    """Wilcoxon's signed-rank test of two allocators, over the instances."""

    better: str
    worse: str
    wins: int  #: the instances on which ``better`` had the lower cost
    losses: int
    p: float
    p_holm: float  #: with Holm's correction over all pairs


@dataclass(frozen=True)
class ArmFit(Row):
    """One arm's costs on one instance, and their Gumbel fit by moments."""

    instance: str
    arm: str
    runs: int
    feasible: int  #: the runs that found a solution
    location: float | None  #: None, like ``scale``, unless the costs vary
    scale: float | None
    #: The bins' densities, and their edges. Costs that do not vary have one edge and no bin.
    histogram: list[list[float]]
    ks_distance: float | None = None  #: Kolmogorov and Smirnov's distance from the fit

    def mirrored(self) -> "ArmFit":
        """Return the fit of the negated values, which turns costs into scores and back."""
        densities, edges = self.histogram
        histogram = [densities[::-1], [0 - edge for edge in reversed(edges)]]
        location = None if self.location is None else 0 - self.location
        return replace(self, location=location, histogram=histogram)


@dataclass(frozen=True)
class Curve(Row):
    """An allocator's best cost at each checkpoint, over all instances, with its 95% interval."""

    mean: Series
    low: Series
    high: Series


@dataclass(frozen=True)
class Comparison:
    """A finished comparison."""

    mode: Mode
    budget: int | None
    window: int
    results: list[InstanceResult]  #: by instance, and within that by allocator
    overall: list[OverallResult]  #: best rank first
    tests: list[PairedTest]  #: lowest p first
    fits: list[ArmFit]
    checkpoints: list[int | float]  #: of the curves: runs, or under a time limit seconds
    curves: dict[str, Curve]  #: by allocator
    folder: Path
    time_limit: float | None = None
    by_arm: list[ArmsOnInstance] = field(default_factory=list)
    #: How many stops the best plan leaves out, for each instance of which no plan was full.
    unserved: dict[str, int] = field(default_factory=dict)
    single_best_gap: float | None = None  #: the mean percent behind the virtual best
    friedman: FriedmanTest | None = None  #: it takes two rivals and two instances
    rivals: dict[str, dict[str, Any]] = field(default_factory=dict)  #: if named: their options
    solves: list[LiveSolve] = field(default_factory=list)

    @property
    def instance_count(self) -> int:
        """The number of instances that were compared on."""
        return len(self.results) // len(self.overall)

    def to_json(self) -> dict[str, Any]:
        """Return what ``portfolio compare --json`` prints."""
        return vars(self) | {
            "results": [dict(row) for row in self.results],
            "overall": [dict(row) for row in self.overall],
            "tests": [dict(row) for row in self.tests],
            "fits": [dict(row) for row in self.fits],
            "curves": {name: dict(curve) for name, curve in self.curves.items()},
            "folder": str(self.folder),
            "by_arm": [dict(row) for row in self.by_arm],
            "friedman": self.friedman and dict(self.friedman),
            "solves": [dict(row) for row in self.solves],
        }
