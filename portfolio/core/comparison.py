"""What a comparison of allocators returns. Fields are the keys of its JSON, in their order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

Mode = Literal["replay", "live"]
#: A value at each checkpoint, or None where there is none.
Series = list[float | None]
#: The fields that need a best single arm, which only a replay knows.
_OF_REPLAY = ("best_arm", "round_robin_regret", "regret", "share_on_best_arm")


class Row(Mapping[str, Any]):
    """A dataclass that also reads like its JSON: ``row.regret`` is ``row["regret"]``."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__dataclass_fields__)

    def __len__(self) -> int:
        return sum(1 for _ in self)


@dataclass(frozen=True, kw_only=True)
class InstanceResult(Row):
    """How one allocator did on one instance."""

    instance: str
    allocator: str
    budget: int
    mean_best: float  #: the best cost of a solve, averaged over the repeats
    repeats: int
    low: float | None  #: with ``high``, the 95% interval of ``mean_best``
    high: float | None
    mean_reward: float  #: of a run, from 0 for the instance's worst cost to 1 for its best
    cumulative_reward: float
    share_reaching_target: float
    runs_to_target: float | None  #: the median; None if most repeats miss the target
    curve: list[float]  #: the mean best cost at each checkpoint
    curve_low: Series
    curve_high: Series
    curve_bias: Series  #: by how much a recording is likely to overstate the curve
    best_arm: str | None = None  #: the arm that would do best with the whole budget
    target: float | None
    unit: float  #: costs are divided by this before instances are compared
    round_robin_regret: float | None = None
    regret: float | None = None  #: how far ``mean_best`` is above that of the best arm
    share_on_best_arm: float | None = None

    def __iter__(self) -> Iterator[str]:
        is_replay = self.best_arm is not None
        return (key for key in super().__iter__() if is_replay or key not in _OF_REPLAY)


@dataclass(frozen=True)
class OverallResult(Row):
    """How one allocator did over all the instances."""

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
    budget: int
    window: int
    results: list[InstanceResult]  #: by instance, and within that by allocator
    overall: list[OverallResult]  #: best rank first
    tests: list[PairedTest]  #: lowest p first
    fits: list[ArmFit]
    checkpoints: list[int]  #: the runs at which curves give the best cost
    curves: dict[str, Curve]  #: by allocator
    folder: Path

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
        }
