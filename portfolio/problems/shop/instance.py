"""A shop as the user stated it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from portfolio.protocols import Cost

Indices = NDArray[np.int64]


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
    machine_names: tuple[int, ...]
    ticks: int = 1  #: per unit of the file's time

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
        return int(ticks) // self.ticks if ticks % self.ticks == 0 else int(ticks) / self.ticks

    def label(self, operation: int | np.integer) -> str:
        job = self.job_of[operation]
        return f"operation {operation - self.first_operation[job] + 1} of job {job + 1}"
