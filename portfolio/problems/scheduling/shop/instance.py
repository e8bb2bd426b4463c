"""A shop as the user stated it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from portfolio.core.arm import Cost
from portfolio.io.names import Name
from portfolio.problems.scheduling.ticks import Indices, in_units


@dataclass(frozen=True, eq=False)
class ShopInstance:
    """Jobs are chains of operations. Each operation has options: a machine and its duration.

    A solution is the option of every operation, followed by the start of every operation.
    """

    name: str
    kind: str  #: ``jobshop``, ``fjsp`` or ``flowshop``, where all machines keep one job order
    first_operation: Indices  #: per job, and the total
    first_option: Indices  #: per operation, and the total
    machine: Indices  #: per option, counted from 0
    duration: Indices  #: per option, in ticks
    machine_names: Sequence[Name]
    job_names: Sequence[Name]
    ticks: int = 1  #: per unit of the file's time
    steps: Sequence[Name] | None = None  #: per operation, where the file names them
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)  #: per option

    @property
    def jobs(self) -> int:
        return len(self.first_operation) - 1

    @property
    def operations(self) -> int:
        return len(self.first_option) - 1

    @property
    def machines(self) -> int:
        return len(self.machine_names)

    @cached_property
    def job_of(self) -> Indices:
        return np.arange(self.jobs).repeat(np.diff(self.first_operation))

    def in_units(self, ticks: int) -> Cost:
        return in_units(ticks, self.ticks)

    @cached_property
    def step_names(self) -> Sequence[Name]:
        places = np.arange(self.operations) - self.first_operation[self.job_of]
        return self.steps or (places + 1).tolist()

    def label(self, operation: int | np.integer) -> str:
        job = self.job_names[self.job_of[operation]]
        return f"operation {self.step_names[int(operation)]} of job {job}"
