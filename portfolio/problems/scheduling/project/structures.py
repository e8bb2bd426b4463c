"""Cycle structures: groups of activities that maximum lags tie to one another.

A project has a schedule exactly if each of them has one, since they can then follow one another.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.project.activities import Activities
from portfolio.problems.scheduling.ticks import Indices

#: Tightening takes cubic time, so it stops at this many steps in all.
_MOST_STEPS = 500_000_000
#: It adds up to so many arcs per activity.
_ARCS_PER_ACTIVITY = 3
#: The distance where no path leads. Twice this still fits 64 bits.
_NO_PATH = -(2**61)


class Clash(Exception):
    """Two activities that cannot overlap, and that the lags leave no way to keep apart.

    Its arguments are their names.
    """


def labels(activities: Activities) -> Indices:
    """Return the number of each activity's cycle structure: its strong component."""
    # Imported late: it is slow to load, and only projects with maximum lags need it.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first, second, _ = activities.arcs.T
    graph = coo_array((np.ones(len(first)), (first, second)), (activities.size, activities.size))
    _, components = connected_components(graph, connection="strong")
    return components.astype(np.int64)


def structures(activities: Activities, structure: Indices) -> Iterator[tuple[Indices, Activities]]:
    """Yield the members of each structure that has several, and the project of those alone.

    ``structure`` is what ``labels`` returns. Small structures come first.
    """
    sizes = np.bincount(structure)
    first, second, _ = activities.arcs.T
    inner_arcs = activities.arcs[structure[first] == structure[second]]
    arc_structure = structure[inner_arcs[:, 0]]
    for label in sorted(np.flatnonzero(sizes > 1), key=lambda label: sizes[label]):
        members = np.flatnonzero(structure == label)
        arcs = inner_arcs[arc_structure == label]
        arcs[:, :2] = np.searchsorted(members, arcs[:, :2])
        part = replace(
            activities,
            names=[activities.names[member] for member in members.tolist()],
            duration=activities.duration[members],
            arcs=arcs,
            demand=activities.demand[members],
        )
        yield members, part


def tightened(activities: Activities, structure: Indices) -> Activities:
    """Add an arc wherever two activities cannot overlap and the lags allow only one order.

    Raise ``Clash`` if they allow neither. The lags alone must have no cycle.
    """
    arcs = [activities.arcs]
    steps = 0
    for members, part in structures(activities, structure):
        steps += part.size**3
        if steps > _MOST_STEPS:
            break
        for first, second in _forced_orders(part):
            arcs.append(np.array([[members[first], members[second], part.duration[first]]]))
    return replace(activities, arcs=np.concatenate(arcs))


def _forced_orders(part: Activities) -> Iterator[tuple[int, int]]:
    """Yield pairs of which the first must end before the second starts, the most telling first."""
    duration = part.duration
    distance = _distances(part)
    cannot_overlap = _cannot_overlap(part)
    for _ in range(_ARCS_PER_ACTIVITY * part.size):
        # Where the second cannot end before the first starts, the first must end before it.
        is_forced = cannot_overlap & (distance > -duration)
        gain = np.where(is_forced, duration[:, None] - distance, 0)
        first, second = divmod(int(gain.argmax()), part.size)
        if gain[first, second] <= 0:
            return
        if duration[first] + distance[second, first] > 0:
            raise Clash(part.names[first], part.names[second])
        by_new_arc = distance[:, first, None] + duration[first] + distance[second]
        np.maximum(distance, by_new_arc, out=distance)
        yield first, second


def _distances(part: Activities) -> Indices:
    """Return the least time from each start to each other one, by Floyd and Warshall."""
    first, second, lag = part.arcs.T
    distance = np.full((part.size, part.size), _NO_PATH)
    np.fill_diagonal(distance, 0)
    np.maximum.at(distance, (first, second), lag)
    for between in range(part.size):
        np.maximum(distance, distance[:, between, None] + distance[between], out=distance)
    return distance


def _cannot_overlap(part: Activities) -> NDArray[np.bool_]:
    """Return for each pair of activities whether together they need more than some capacity."""
    too_much = np.zeros((part.size, part.size), np.bool_)
    for demand, capacity in zip(part.held.T, part.capacity, strict=True):
        too_much |= demand[:, None] + demand > capacity
    np.fill_diagonal(too_much, False)
    return too_much
