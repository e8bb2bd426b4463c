"""Checks and recounts a schedule from the instance as read. It shares no code with the search."""

import numpy as np

from portfolio.errors import InvalidSolution
from portfolio.problems.project.instance import ProjectInstance
from portfolio.problems.ticks import Indices, in_units
from portfolio.protocols import Cost, Solution


def makespan(instance: ProjectInstance, start: Solution) -> Cost:
    names, ticks = instance.names, instance.ticks
    if start.shape != (instance.size,):
        raise InvalidSolution(f"expected a start for each of {instance.size} activities")
    if start.min() < 0:
        raise InvalidSolution(f"activity {names[int(start.argmin())]} starts before time 0")
    first, second, lags = instance.arcs.T
    broken = start[second] < start[first] + lags
    if broken.any():
        i, j, lag = instance.arcs[broken.argmax()]
        raise InvalidSolution(
            f"activity {names[j]} starts at {in_units(start[j], ticks)}, but activity {names[i]} "
            f"allows that only from {in_units(start[i] + lag, ticks)}"
        )
    times, used = usage(instance, start)
    for moment, resource in np.argwhere(used > instance.capacity)[:1]:
        needed, there = used[moment, resource], instance.capacity[resource]
        raise InvalidSolution(
            f"at time {in_units(times[moment], ticks)}, {in_units(needed, instance.parts)} of "
            f"{instance.resource_names[resource]} are in use, "
            f"and there are {in_units(there, instance.parts)}"
        )
    return in_units((start + instance.duration).max(), ticks)


def usage(instance: ProjectInstance, start: Solution) -> tuple[Indices, Indices]:
    """Return the times at which anything starts or ends, and each resource's use from then on."""
    events = np.concatenate((start, start + instance.duration))
    order = events.argsort(kind="stable")
    used = np.concatenate((instance.demand, -instance.demand))[order].cumsum(axis=0)
    last = np.append(np.diff(events[order]) > 0, True)
    return events[order][last], used[last]
