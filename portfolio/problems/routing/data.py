"""A tour problem as the user stated it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.names import Name, Names
from portfolio.problems.routing.metrics import METRICS

EXPLICIT = "EXPLICIT"


@dataclass(frozen=True, eq=False)
class RoutingData:
    """Stops and the legs between them. Stops are indexed from 0 in the file's order."""

    name: str
    stops: Sequence[Name]  #: each stop's name in the file
    metric: str  #: a key of ``METRICS``, or ``EXPLICIT``
    data: NDArray[np.float64]  #: a point per stop, or a matrix (row = from; inf = forbidden)
    directed: bool = False
    fixed_edges: NDArray[np.int64] = field(default_factory=lambda: np.empty((0, 2), np.int64))
    open: bool = False
    start: int | None = None
    end: int | None = None
    axes: Sequence[str] | None = None  #: for a user's table, the titles of its coordinates
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)  #: columns to hand back

    @property
    def size(self) -> int:
        return len(self.stops)

    @cached_property
    def forbidden(self) -> int:
        """How many legs may not be used. In a symmetric matrix, both ways count as one."""
        count = np.count_nonzero(np.isinf(self.data)) if self.metric == EXPLICIT else 0
        return int(count) // (2 - self.directed)

    @cached_property
    def names(self) -> Names:
        return Names(self.stops)

    def matrix(self) -> NDArray[np.float64]:
        """Return the cost of every leg, with a row for each origin."""
        everyone = np.arange(self.size)
        return np.array([self.legs(np.full(self.size, stop), everyone) for stop in everyone])

    def legs(self, origins: NDArray[np.integer], ends: NDArray[np.integer]) -> NDArray[np.float64]:
        """Return the cost of each leg, in the file's units."""
        if self.metric == EXPLICIT:
            return self.data[origins, ends]
        return METRICS[self.metric].distance(self.data.take(origins, 0), self.data.take(ends, 0))

    def with_ends(
        self, open: bool, start: str | int | None, end: str | int | None
    ) -> "RoutingData":
        """Return the instance as a path or a rotated round trip. An end makes it a path."""
        first, last = self._index("start", start), self._index("end", end)
        if first is not None and first == last and self.size > 1:
            if open:
                raise InputError(f"an open path cannot both start and end at {start}")
            last = None
        routed = replace(self, open=open or last is not None, start=first, end=last)
        if routed.open and (fault := routed.fixed_edge_fault()):
            raise InputError(f"no open path with these ends keeps the fixed edges: {fault[1]}")
        return routed

    def rotated(self, tour: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return a round trip from its start, if it has one."""
        return np.roll(tour, -int((tour == self.start).argmax())) if len(tour) else tour

    def _index(self, option: str, stop: str | int | None) -> int | None:
        if stop is None:
            return None
        index = self.names.find(stop)
        if index is None:
            words = [name for name in self.stops[:5000] if isinstance(name, str)]
            hints = "".join(
                f"; did you mean {name!r}?" for name in get_close_matches(str(stop), words, 1)
            )
            raise InputError(f"--{option} {stop} names no stop of {self.name}{hints}")
        return index

    def required_edges(self) -> list[tuple[int, int]]:
        """Return the fixed edges, and those that tie a path's ends to a dummy stop, ``size``."""
        edges = [(a, b) for a, b in self.fixed_edges.tolist()]
        if self.open and self.start is not None:
            edges.append((self.size, self.start))
        if self.open and self.end is not None:
            edges.append((self.end, self.size))
        return edges

    def fixed_edge_fault(self) -> tuple[int, str] | None:
        """Return the first required edge that no tour can add to the earlier ones, and why."""
        far_end: dict[int, int] = {}
        uses: dict[tuple[int, int], int] = {}
        for number, (a, b) in enumerate(self.required_edges()):
            for side, stop in enumerate((a, b)):
                key = stop, side * self.directed
                uses[key] = uses.get(key, 0) + 1
                if uses[key] > 2 - self.directed:
                    return number, f"stop {self.stops[stop]} has too many fixed edges"
            head, tail = far_end.get(a, a), far_end.get(b, b)
            if head == b and number + 1 < self.size + self.open:
                return number, "fixed edges close a loop that leaves out some stops"
            if head == b and self.open and self.start is None and self.end is None:
                return number, "fixed edges close a loop"
            far_end[head], far_end[tail] = tail, head
        return None
