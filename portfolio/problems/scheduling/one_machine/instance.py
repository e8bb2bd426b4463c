"""Jobs on one machine, as the user stated them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from portfolio.problems.scheduling.ticks import Indices

MAX_JOBS = 10_000


@dataclass(frozen=True, eq=False)
class TardinessInstance:
    """A solution is the jobs in their order, followed by the start of every job, in ticks."""

    name: str
    names: Sequence[int | str]
    duration: Indices
    weight: Indices
    due: Indices
    setup: Indices | None = (
        None  #: (jobs + 1, jobs), from and to; the last row is for the first job
    )
    ticks: int = 1  #: per unit of the file's time
    parts: int = 1  #: per unit of the file's weights
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)  #: columns to hand back

    @property
    def size(self) -> int:
        return len(self.duration)

    def timed(self, order: Indices) -> Indices:
        """Return the solution with this order of jobs in which no job waits."""
        setups = 0 if self.setup is None else self.setup[np.append(-1, order[:-1]), order]
        start = np.empty_like(order)
        start[order] = (self.duration[order] + setups).cumsum() - self.duration[order]
        return np.concatenate((order, start))
