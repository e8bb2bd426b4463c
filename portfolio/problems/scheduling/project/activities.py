"""A project in the compact form that its search works on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from portfolio.io.names import Name
from portfolio.problems.scheduling.data import (
    NO_MACHINE,
    JobDates,
    Links,
    Resources,
    SchedulingData,
)
from portfolio.problems.scheduling.objectives import Objective
from portfolio.problems.scheduling.ticks import Indices


@dataclass(frozen=True, eq=False)
class Activities:
    """Tasks of one mode each, whose links all count from start to start. Time 0 is the release."""

    names: Sequence[Name]
    duration: Indices
    arcs: Indices  #: rows of i, j and a lag: j starts at least that long after i does
    demand: Indices  #: (activities, resources)
    capacity: Indices

    @classmethod
    def of(cls, data: SchedulingData) -> "Activities":
        arcs = arcs_between_starts(data)
        resources = data.resources
        return cls(data.job_names, data.duration, arcs, resources.demand, resources.capacity)

    @property
    def size(self) -> int:
        return len(self.duration)

    @property
    def held(self) -> Indices:
        """The demands, with none for an activity that takes no time and so holds nothing."""
        return np.where(self.duration[:, None] > 0, self.demand, 0)

    def links(self) -> Links:
        never = np.zeros(len(self.arcs), np.bool_)
        before, after, lag = self.arcs.T
        return Links(before, after, lag, from_end=never, to_end=never)

    def as_data(self) -> SchedulingData:
        """Return these activities as a project of their own, in ticks and parts."""
        count = len(self.capacity)
        return SchedulingData(
            name="activities",
            kind="rcpspmax",
            objective=Objective.default(has_due_dates=False),
            ticks=1,
            job_names=self.names,
            first_task=np.arange(self.size + 1),
            task_names=None,
            first_mode=np.arange(self.size + 1),
            duration=self.duration,
            machine=np.full(self.size, NO_MACHINE),
            machine_names=[],
            links=self.links(),
            resources=Resources(range(count), self.capacity, self.demand, parts=[1] * count),
            stocks=Resources([], self.capacity[:0], self.demand[:, :0], parts=[]),
            jobs=JobDates.none(self.size),
            may_pause=np.ones(self.size, np.bool_),
        )


def arcs_between_starts(data: SchedulingData) -> Indices:
    """Return the links as rows of two tasks and the least time between their starts.

    A linked task must have only one mode.
    """
    links = data.links
    duration = data.duration[data.first_mode[:-1]]
    lag = links.lag + np.where(links.from_end, duration[links.before], 0)
    lag -= np.where(links.to_end, duration[links.after], 0)
    return np.column_stack((links.before, links.after, lag))
