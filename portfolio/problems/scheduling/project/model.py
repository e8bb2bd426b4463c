"""A project as the kernels see it: forward and backward in time, with demands packed in words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.project import network, structures
from portfolio.problems.scheduling.project.activities import Activities
from portfolio.problems.scheduling.schedule import Schedule

FORWARD, BACKWARD = 0, 1
_WORK_PER_ACTIVITY, _MOST_WORK = 150_000, 400_000_000
_WORK_PER_STEP = 1.6


class Project(NamedTuple):
    """Row ``direction * size + activity`` of ``first`` and ``head`` is for that direction."""

    duration: Ints
    first: Ints  # where the arcs into each row begin
    origin: Ints  # per arc
    lag: Ints
    head: Ints  # the earliest start that the lags allow
    # Each resource is a field of bits in a word, under a guard bit. Taking more than is free
    # clears the guard, so one subtraction tests all resources of a word.
    need: Ints  # (activities * words)
    full: Ints  # per word: the capacities, and the guards
    guards: Ints
    tied: bool  # whether an activity's start can force one that is placed already to move


@dataclass(frozen=True, eq=False)
class ProjectModel:
    data: SchedulingData
    instance: Activities  #: with the arcs that follow from its resources
    project: Project
    ranks: Ints  #: (2, activities): places in an order that follows the lags, per direction
    least_lag: int  #: forward, an arc with this lag or more puts its activities in order
    successors: Ints
    group: Ints  #: each activity's cycle structure
    bound: int

    def work(self, effort: float = 1.0) -> int:
        return int(effort * min(_WORK_PER_ACTIVITY * self.instance.size, _MOST_WORK))

    def steps(self, effort: float) -> int:
        """Return the work of a run as the kernels count it."""
        return int(self.work(effort) / _WORK_PER_STEP)

    @property
    def heads(self) -> Ints:
        return self.project.head[: self.instance.size]

    @property
    def tails(self) -> Ints:
        """The least time from each activity's start to the end of the project."""
        return self.project.head[self.instance.size :] + self.instance.duration

    def lists(self, start: Ints) -> Ints:
        """Return the activities of a schedule in their order, forward and backward."""
        times = start, -start - self.instance.duration
        return np.array([np.lexsort(keys) for keys in zip(self.ranks, times, strict=True)])

    def starts(self, solution: Solution) -> Ints:
        """Return a solution's starts as the kernels count them, from the release."""
        return Schedule.from_solution(self.data, solution).start - self.data.release

    def solution(self, start: Ints | None) -> Solution | None:
        """Return the solution with these starts of the kernels, if they found any."""
        if start is None:
            return None
        return Schedule.from_starts(self.data, start + self.data.release).to_solution()

    def distance(self, a: Solution, b: Solution) -> float:
        return float(np.abs(self.starts(a) - self.starts(b)).mean())


def build_model(data: SchedulingData) -> ProjectModel:
    """Raise ``Cycle`` or ``Clash``. No demand may be above its capacity."""
    instance = Activities.of(data)
    model = _model(data, instance, np.arange(instance.size))
    if not model.project.tied:
        return model
    group = structures.labels(instance)
    return _model(data, structures.tightened(instance, group), group)


def _model(data: SchedulingData, instance: Activities, group: Ints) -> ProjectModel:
    size, duration = instance.size, instance.duration
    both = instance.arcs, network.mirrored(instance.arcs, duration)
    forward, least_lag = network.ordering(both[0], size)
    heads = [network.earliest_starts(both[0], forward)]
    backward = network.ordering(both[1], size)[0]
    heads.append(network.earliest_starts(both[1], backward))
    demand = instance.demand * (duration > 0)[:, None]
    return ProjectModel(
        data,
        instance,
        build_project(instance, np.ravel(heads), least_lag),
        np.argsort((forward, backward)),
        least_lag,
        network.successor_counts(network.precedences(both[0], least_lag), forward),
        group,
        _bound(duration, demand, instance.capacity, *heads),
    )


def build_project(instance: Activities, heads: Ints, least_lag: int) -> Project:
    """Lay an instance out for the kernels. ``least_lag`` is what ``network.ordering`` returns."""
    size, duration = instance.size, instance.duration
    backward = network.mirrored(instance.arcs, duration) + np.array([0, size, 0], np.int64)
    arcs: Ints = np.concatenate((instance.arcs, backward))
    arcs = arcs[arcs[:, 1].argsort(kind="stable")]
    tied = bool(least_lag or (arcs[:, 2] < 0).any())
    first = np.searchsorted(arcs[:, 1], np.arange(2 * size + 1)).astype(np.int64)
    packed = _packed(instance.demand * (duration > 0)[:, None], instance.capacity)
    return Project(
        duration.copy(), first, arcs[:, 0].copy(), arcs[:, 2].copy(), heads, *packed, tied
    )


def _packed(demand: Ints, capacity: Ints) -> tuple[Ints, Ints, Ints]:
    needs, full, guards, shift = [np.zeros(len(demand), np.int64)], [0], [0], 0
    for resource in np.flatnonzero(demand.sum(axis=0) > capacity):
        amount = int(capacity[resource])
        bits = amount.bit_length()
        if shift + bits >= 63:
            needs, full, guards, shift = [*needs, 0 * needs[0]], [*full, 0], [*guards, 0], 0
        needs[-1] += demand[:, resource] << shift
        full[-1] |= (amount | 1 << bits) << shift
        guards[-1] |= 1 << bits << shift
        shift += bits + 1
    return np.column_stack(needs).ravel(), np.array(full, np.int64), np.array(guards, np.int64)


def _bound(duration: Ints, demand: Ints, capacity: Ints, head: Ints, after: Ints) -> int:
    """The longest path, or the time that a resource needs for all that cannot start earlier."""
    bound = int((head + duration + after).max())
    for column, amount in zip(demand.T, capacity.tolist(), strict=True):
        users = np.flatnonzero(column)
        for before, behind in (head, after), (after, head):
            late = users[np.argsort(-before[users], kind="stable")]
            energy = (duration[late].astype(object) * column[late]).cumsum()
            spans = before[late] - (-energy // amount) + np.minimum.accumulate(behind[late])
            bound = max(bound, spans.max(initial=0))
    return int(bound)
