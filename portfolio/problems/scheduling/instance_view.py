"""The data under the names that ``docs/extending.md`` promises to users' own functions."""

from collections.abc import Sequence
from dataclasses import dataclass

from portfolio.io.names import Name
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.project.activities import arcs_between_starts
from portfolio.problems.scheduling.ticks import Indices


@dataclass(frozen=True, eq=False)
class InstanceView:
    """What ``problem.instance`` is. An operation is a task, and an option is a mode."""

    ticks: int
    duration: Indices
    # Of a shop.
    job_names: Sequence[Name]
    machine_names: Sequence[Name | None]
    first_operation: Indices
    first_option: Indices
    machine: Indices
    # Of a project.
    names: Sequence[Name]
    arcs: Indices
    demand: Indices
    capacity: Indices
    # Of jobs on one machine, which have ``names`` too.
    due: Indices | None
    weight: Indices | None
    setup: Indices | None

    @classmethod
    def of(cls, data: SchedulingData) -> "InstanceView":
        return cls(
            ticks=data.ticks,
            duration=data.duration,
            job_names=data.job_names,
            machine_names=data.machine_names,
            first_operation=data.first_task,
            first_option=data.first_mode,
            machine=data.machine,
            names=data.job_names,
            arcs=arcs_between_starts(data),
            demand=data.resources.demand,
            capacity=data.resources.capacity,
            due=data.jobs.due if data.has_due_dates else None,
            weight=data.jobs.weight if data.has_due_dates else None,
            setup=data.setups.by_task if data.setups and data.kind == "tardiness" else None,
        )
