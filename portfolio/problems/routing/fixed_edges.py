"""The edges that every tour must use, and whether any tour can use them all."""

from collections import Counter
from typing import NamedTuple

from portfolio.problems.routing.data import RoutingData


class Conflict(NamedTuple):
    """A required edge that no tour can add to those before it."""

    edge: int  #: its index among ``required_edges``
    cause: str


def required_edges(instance: RoutingData) -> list[tuple[int, int]]:
    """Return the fixed edges, then those that tie a path's given ends to a dummy stop.

    The dummy, whose index is ``instance.size``, closes a path into a round trip.
    """
    dummy = instance.size
    edges = [(origin, end) for origin, end in instance.fixed_edges.tolist()]
    if instance.open and instance.start is not None:
        edges.append((dummy, instance.start))
    if instance.open and instance.end is not None:
        edges.append((instance.end, dummy))
    return edges


def first_conflict(instance: RoutingData) -> Conflict | None:
    """Return the first required edge that overloads a stop or closes a loop too early."""
    edges_in_a_tour = instance.size + 1 if instance.open else instance.size
    has_free_ends = instance.open and instance.start is None and instance.end is None
    leaving: Counter[int] = Counter()
    entering: Counter[int] = Counter()
    far_end: dict[int, int] = {}  # for each end of a chain of edges, its other end
    for index, (origin, end) in enumerate(required_edges(instance)):
        leaving[origin] += 1
        entering[end] += 1
        for stop in origin, end:
            if instance.directed:
                is_overloaded = leaving[stop] > 1 or entering[stop] > 1
            else:
                is_overloaded = leaving[stop] + entering[stop] > 2
            if is_overloaded:
                return Conflict(index, f"stop {instance.stops[stop]} has too many fixed edges")
        head = far_end.get(origin, origin)
        tail = far_end.get(end, end)
        closes_loop = head == end
        if closes_loop and index + 1 < edges_in_a_tour:
            return Conflict(index, "fixed edges close a loop that leaves out some stops")
        if closes_loop and has_free_ends:
            return Conflict(index, "fixed edges close a loop")
        far_end[head] = tail
        far_end[tail] = head
    return None
