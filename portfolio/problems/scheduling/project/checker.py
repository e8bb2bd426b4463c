"""Checks and recounts a schedule from the instance as read. It shares no code with the search."""

import numpy as np

from portfolio.core.arm import Cost, Solution
from portfolio.core.errors import InvalidSolution
from portfolio.problems.scheduling.project.instance import ProjectInstance
from portfolio.problems.scheduling.ticks import Indices


def makespan(instance: ProjectInstance, start: Solution) -> Cost:
    names = instance.names
    if start.shape != (instance.size,):
        raise InvalidSolution(f"expected a start for each of {instance.size} activities")
    if start.min() < 0:
        name = names[int(start.argmin())]
        raise InvalidSolution(f"activity {name} starts before time {instance.time(0)}")
    first, second, lags = instance.arcs.T
    broken = start[second] < start[first] + lags
    if broken.any():
        i, j, lag = instance.arcs[broken.argmax()]
        raise InvalidSolution(
            f"activity {names[j]} starts at {instance.time(start[j])}, but activity {names[i]} "
            f"allows that only from {instance.time(start[i] + lag)}"
        )
    times, used = usage(instance, start)
    overloads = np.argwhere(used > instance.capacity)
    if len(overloads):
        moment, resource = overloads[0]
        needed, there = used[moment, resource], instance.capacity[resource]
        raise InvalidSolution(
            f"at time {instance.time(times[moment])}, {instance.amount(needed, resource)} of "
            f"{instance.resource_names[resource]} are in use, "
            f"and there are {instance.amount(there, resource)}"
        )
    return instance.time((start + instance.duration).max())


def usage(instance: ProjectInstance, start: Solution) -> tuple[Indices, Indices]:
    """Return the times at which anything starts or ends, and each resource's use from then on."""
    events = np.concatenate((start, start + instance.duration))
    order = events.argsort(kind="stable")
    used = np.concatenate((instance.demand, -instance.demand))[order].cumsum(axis=0)
    last = np.append(np.diff(events[order]) > 0, True)
    return events[order][last], used[last]
