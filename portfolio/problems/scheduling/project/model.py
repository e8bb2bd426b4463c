"""A project as the kernels see it: forward and backward in time, with demands packed in words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.pacing import RunLength
from portfolio.problems.scheduling.project import network, structures
from portfolio.problems.scheduling.project.activities import Activities
from portfolio.problems.scheduling.project.packing import pack
from portfolio.problems.scheduling.project.tick_profile import (
    TickDemands,
    no_tick_demands,
    tick_demands,
)
from portfolio.problems.scheduling.schedule import Schedule

#: The direction of time. Backward is ``1 - FORWARD``.
FORWARD = 0
_WORK_PER_ACTIVITY = 150_000
_WORK_PER_COUNT = 1.6


class Project(NamedTuple):
    """The instance, never written.

    Each activity has a row for each direction of time: ``direction * size + activity``.
    """

    duration: Ints
    first: Ints  # per row: where the arcs into it begin; and the total
    origin: Ints  # per arc: an activity
    lag: Ints  # per arc
    head: Ints  # per row: the earliest start that the lags allow
    need: Ints  # this and the next two are as in ``Packed``
    full: Ints
    guards: Ints
    tied: bool  # whether an activity's start can force one that is placed already to move
    ticks: TickDemands


@dataclass(frozen=True, eq=False)
class ProjectModel:
    """A project for the kernels, and the way between their lists and starts and solutions."""

    data: SchedulingData
    activities: Activities  #: with the arcs that follow from its resources
    project: Project
    ranks: Ints  #: each activity's place in an order that follows the lags
    least_lag: int  #: an arc with this lag or more puts its activities in that order
    successors: Ints  #: how many each activity has, direct or not
    structure: Ints  #: each activity's cycle structure
    bound: int  #: no makespan is lower

    @property
    def run_length(self) -> RunLength:
        return RunLength(self.activities.size, _WORK_PER_ACTIVITY, _WORK_PER_COUNT)

    @property
    def heads(self) -> Ints:
        """The least time from the start of the project to each activity's start."""
        return self.project.head[: self.activities.size]

    @property
    def tails(self) -> Ints:
        """The least time from each activity's start to the end of the project."""
        return self.project.head[self.activities.size :] + self.activities.duration

    def listed_by(self, times: Ints) -> Ints:
        """Return the activities sorted by these times. Ties follow the lags."""
        return np.lexsort((self.ranks, times))

    def encode(self, solution: Solution) -> Ints:
        """Return a solution's activities in the order of their starts."""
        return self.listed_by(self.starts(solution))

    def starts(self, solution: Solution) -> Ints:
        """Return a solution's starts as the kernels count them, from the release."""
        return Schedule.from_solution(self.data, solution).start - self.data.release

    def solution(self, start: Ints | None) -> Solution | None:
        """Return the solution with these starts of the kernels, if they found any."""
        if start is None:
            return None
        return Schedule.from_starts(self.data, start + self.data.release).to_solution()

    def distance(self, a: Solution, b: Solution) -> float:
        """Return how far an activity's two starts lie apart, on average."""
        return float(np.abs(self.starts(a) - self.starts(b)).mean())


def build_model(data: SchedulingData) -> ProjectModel:
    """Work out what the lags and resources imply, and lay the project out for the kernels.

    Raise ``Cycle`` or ``Clash`` if that shows there is no schedule. No demand may be above its
    capacity.
    """
    activities = Activities.of(data)
    model = _model(data, activities, structure=np.arange(activities.size))
    if not model.project.tied:
        return model
    structure = structures.labels(activities)
    return _model(data, structures.tightened(activities, structure), structure)


def build_project(activities: Activities, heads: Ints, least_lag: int) -> Project:
    """Lay activities out for the kernels.

    ``heads`` has a value per row, and ``least_lag`` is what ``network.ordering`` returns.
    """
    size = activities.size
    backward_arcs = network.mirrored(activities.arcs, activities.duration)
    origin, row, lag = np.concatenate((activities.arcs, backward_arcs)).T
    row[len(activities.arcs) :] += size
    by_row = row.argsort(kind="stable")
    packed = pack(activities.held, activities.capacity)
    tied = least_lag > 0 or bool((lag < 0).any())
    return Project(
        duration=activities.duration.copy(),
        first=np.searchsorted(row[by_row], np.arange(2 * size + 1)).astype(np.int64),
        origin=origin[by_row],
        lag=lag[by_row],
        head=heads,
        need=packed.need,
        full=packed.full,
        guards=packed.guards,
        tied=tied,
        ticks=no_tick_demands() if tied else tick_demands(activities),
    )


def _model(data: SchedulingData, activities: Activities, structure: Ints) -> ProjectModel:
    arcs = activities.arcs
    order, least_lag = network.ordering(arcs, activities.size)
    heads = network.earliest_starts(arcs, order)
    backward_arcs = network.mirrored(arcs, activities.duration)
    backward_order, _ = network.ordering(backward_arcs, activities.size)
    backward_heads = network.earliest_starts(backward_arcs, backward_order)
    return ProjectModel(
        data=data,
        activities=activities,
        project=build_project(activities, np.concatenate((heads, backward_heads)), least_lag),
        ranks=order.argsort(),
        least_lag=least_lag,
        successors=network.successor_counts(network.precedences(arcs, least_lag), order),
        structure=structure,
        bound=_bound(activities, heads, backward_heads),
    )


def _bound(activities: Activities, before: Ints, after: Ints) -> int:
    """Return the longest path, or what a resource needs if that is more.

    ``before`` and ``after`` are the least times before each activity's start and after its end.
    """
    duration = activities.duration
    bound = int((before + duration + after).max())
    for demand, capacity in zip(activities.held.T, activities.capacity.tolist(), strict=True):
        forward = _resource_bound(duration, demand, capacity, before, after)
        backward = _resource_bound(duration, demand, capacity, after, before)
        bound = max(bound, forward, backward)
    return bound


def _resource_bound(duration: Ints, demand: Ints, capacity: int, before: Ints, after: Ints) -> int:
    """Return the most, over its users, that a resource needs for all that start no earlier."""
    users = np.flatnonzero(demand)
    latest_first = users[np.argsort(-before[users], kind="stable")]
    # As Python's integers, the products cannot overflow.
    energy = (duration[latest_first].astype(object) * demand[latest_first]).cumsum()
    busy = (energy + capacity - 1) // capacity
    spans = before[latest_first] + busy + np.minimum.accumulate(after[latest_first])
    return int(spans.max(initial=0))
