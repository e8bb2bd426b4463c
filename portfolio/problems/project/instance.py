"""A project as the user stated it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from portfolio.problems.ticks import Indices

MAX_ACTIVITIES = 20_000
MAX_RESOURCES = 1000


@dataclass(frozen=True, eq=False)
class ProjectInstance:
    """Activities that share renewable resources. A solution is the start of each, in ticks."""

    name: str
    kind: str  #: ``rcpsp``, or ``rcpspmax`` where lags are other than "after it has ended"
    names: Sequence[int | str]
    duration: Indices
    arcs: Indices  #: rows of i, j and a lag: j starts at least that long after i does
    demand: Indices  #: (activities, resources)
    capacity: Indices
    resource_names: Sequence[str]
    ticks: int = 1  #: per unit of the file's time
    parts: int = 1  #: per unit of the file's demands
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)  #: columns to hand back

    @property
    def size(self) -> int:
        return len(self.duration)
