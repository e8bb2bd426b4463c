"""A project as the user stated it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from portfolio.core.arm import Cost
from portfolio.problems.scheduling.ticks import Indices, in_units

MAX_ACTIVITIES = 20_000
MAX_RESOURCES = 1000


@dataclass(frozen=True, eq=False)
class ProjectInstance:
    """Activities that share renewable resources.

    A solution is the start of each, in ticks from the project's release.
    """

    name: str
    kind: str  #: ``rcpsp``, or ``rcpspmax`` where lags are other than "after it has ended"
    names: Sequence[int | str]
    duration: Indices
    arcs: Indices  #: rows of i, j and a lag: j starts at least that long after i does
    demand: Indices  #: (activities, resources)
    capacity: Indices
    resource_names: Sequence[str]
    ticks: int  #: per unit of the file's time
    parts: Sequence[int]  #: per unit of the file's demands, for each resource
    release: int = 0  #: the time before which nothing starts
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)  #: columns to hand back

    @property
    def size(self) -> int:
        return len(self.duration)

    def time(self, ticks: int) -> Cost:
        """Return the time of a solution or a bound as the user counts it."""
        return in_units(self.release + ticks, self.ticks)

    def amount(self, parts: int, resource: int) -> Cost:
        """Return an amount of a resource in the user's unit."""
        return in_units(parts, self.parts[resource])
