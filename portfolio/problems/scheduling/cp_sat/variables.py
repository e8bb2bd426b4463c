"""The variables of the scheduling model for CP-SAT, and the limits that they keep to."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from portfolio.problems.scheduling.data import NO_MACHINE, SchedulingData
from portfolio.problems.scheduling.horizons import horizon
from portfolio.problems.scheduling.ticks import Indices


@dataclass(frozen=True, eq=False)
class Limits:
    """What every schedule of the model keeps to. Tight limits make the search much faster."""

    head: Indices  #: per task, its earliest start
    tail: Indices  #: per task, the least time from its end to the makespan
    horizon: int  #: the latest makespan
    bound: int  #: the least value of the objective
    end_by: Indices | None = None  #: per task, a further limit on its end

    @classmethod
    def of(cls, data: SchedulingData, bound: int = 0) -> "Limits":
        """Return loose limits, which an optimal schedule of any instance keeps to."""
        head = data.earliest_start
        return cls(head, np.zeros_like(head), horizon(data), bound)

    @cached_property
    def latest_end(self) -> Indices:
        """Per task."""
        latest = self.horizon - self.tail
        return latest if self.end_by is None else np.minimum(latest, self.end_by)


@dataclass
class Variables:
    """A CP-SAT model, with the variables that its constraints share."""

    model: Any
    makespan: Any = None
    start: list[Any] = field(default_factory=list)  #: per task
    end: list[Any] = field(default_factory=list)  #: per task
    interval: dict[int, Any] = field(default_factory=dict)  #: by mode, for those that may be used
    is_used: dict[int, Any] = field(default_factory=dict)  #: by mode, where there is a choice
    #: With setups, by two modes of a machine: whether the second comes right after the first.
    is_next: dict[tuple[int, int], Any] = field(default_factory=dict)
    #: For each of those pairs, the setup between them.
    setup: dict[tuple[int, int], int] = field(default_factory=dict)
    #: With one job order, by two jobs: whether the first comes before the second.
    is_ahead: dict[tuple[int, int], Any] = field(default_factory=dict)
    objective: Any = None

    def modes_by_machine(self, data: SchedulingData) -> list[list[int]]:
        """Return the modes that may be used, in a list for each machine that has any."""
        modes = defaultdict(list)
        for mode in self.interval:
            if data.machine[mode] != NO_MACHINE:
                modes[data.machine[mode]].append(mode)
        return list(modes.values())

    def new_int(self, lowest: int, highest: int) -> Any:
        """Return a variable. If it has no room, the model has no solution, but stays valid."""
        if highest < lowest:
            self.model.add_bool_or([])
        return self.model.new_int_var(lowest, max(lowest, highest), "")
