"""Cycle structures: groups of activities that maximum lags tie to one another.

A project has a schedule exactly if each of them has one, since they can then follow one another.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from portfolio.problems.scheduling.project.activities import Activities
from portfolio.problems.scheduling.ticks import Indices

#: Tightening takes cubic time, so it stops at this many steps in all.
_MOST_STEPS = 500_000_000


class Clash(Exception):
    """Two activities that cannot overlap, and that the lags leave no way to keep apart."""


def labels(instance: Activities) -> Indices:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first, second, _ = instance.arcs.T
    graph = coo_array((np.ones(len(first)), (first, second)), (instance.size,) * 2)
    return connected_components(graph, connection="strong")[1].astype(np.int64)


def structures(instance: Activities, group: Indices) -> Iterator[tuple[Indices, Activities]]:
    """Yield the members of each that has several, and the project of those alone; small first."""
    sizes = np.bincount(group)
    inner = instance.arcs[group[instance.arcs[:, 0]] == group[instance.arcs[:, 1]]]
    for label in sorted(np.flatnonzero(sizes > 1), key=sizes.__getitem__):
        members, arcs = np.flatnonzero(group == label), inner[group[inner[:, 0]] == label]
        arcs[:, :2] = np.searchsorted(members, arcs[:, :2])
        names = [instance.names[member] for member in members.tolist()]
        parts = {"duration": instance.duration[members], "demand": instance.demand[members]}
        yield members, replace(instance, names=names, arcs=arcs, **parts)


def tightened(instance: Activities, group: Indices) -> Activities:
    """Add an arc wherever two activities cannot overlap and the lags allow only one order.

    Raise ``Clash``. The lags alone must have no cycle.
    """
    arcs, steps = [instance.arcs], 0
    for members, part in structures(instance, group):
        if (steps := steps + part.size**3) > _MOST_STEPS:
            break
        for first, second in _forced_orders(part):
            arcs.append(np.array([[members[first], members[second], part.duration[first]]]))
    return replace(instance, arcs=np.concatenate(arcs))


def _forced_orders(part: Activities) -> Iterator[tuple[int, int]]:
    duration, least = part.duration, np.full((part.size, part.size), -(2**61))
    np.fill_diagonal(least, 0)
    np.maximum.at(least, (part.arcs[:, 0], part.arcs[:, 1]), part.arcs[:, 2])
    for between in range(part.size):
        np.maximum(least, least[:, between, None] + least[between], out=least)
    apart = np.zeros(least.shape, np.bool_)
    for demand, capacity in zip(part.demand.T * (duration > 0), part.capacity, strict=True):
        apart |= demand[:, None] + demand > capacity
    np.fill_diagonal(apart, False)
    for _ in range(3 * part.size):
        # Where the second cannot end before the first starts, the first must end before it.
        gain = (duration[:, None] - least) * (apart & (least > -duration))
        first, second = divmod(int(gain.argmax()), part.size)
        if gain[first, second] <= 0:
            return
        if duration[first] + least[second, first] > 0:
            raise Clash(part.names[first], part.names[second])
        np.maximum(least, least[:, first, None] + duration[first] + least[second], out=least)
        yield first, second
