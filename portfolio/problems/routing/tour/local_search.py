"""Descent to a local optimum, and iterated search that kicks it with double bridges."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Ints, Rng, below, halted, helper, ints, kernel, new_rng, shuffle
from portfolio.problems.routing.tour.candidates import WIDTH, Neighbours
from portfolio.problems.routing.tour.moves import (
    LOGGED,
    WORK,
    Journal,
    apply,
    has_room,
    improve_from,
    new_journal,
    undo,
)
from portfolio.problems.routing.tour.search import TourSearch
from portfolio.problems.routing.tour.space import FIXED, Space, distance
from portfolio.problems.routing.tour.two_level import Tour, new_tour, position, step, tour_order

#: Steps along candidate edges between the cuts of a kick.
_WALK = 12


class _Awake(NamedTuple):
    """A queue of the nodes whose edges have changed since they were last searched."""

    queue: Ints
    queued: Ints
    ends: Ints  # how many were taken out, and how many put in


def improve(
    search: TourSearch, order: Ints, kind: int, depth: int, work: int, seed: int, halt: Ints
) -> tuple[Ints, int]:
    """Descend, then kick until ``work`` is spent. Return the tour and the work done."""
    space, neighbours = search.model.space, search.candidates.neighbours
    size = space.size
    tour, journal = new_tour(order), new_journal(size)
    queue = np.concatenate((order, ints((1 << size.bit_length()) - size)))
    awake = _Awake(queue, ints(size, 1), np.array([0, size], np.int64))
    _iterate(
        space, neighbours, tour, journal, awake, ints(4), kind, depth, work, new_rng(seed), halt
    )
    return tour_order(tour), int(journal.counts[WORK])


@kernel
def _iterate(
    space: Space,
    neighbours: Neighbours,
    tour: Tour,
    journal: Journal,
    awake: _Awake,
    cuts: Ints,
    kind: int,
    depth: int,
    work: int,
    rng: Rng,
    halt: Ints,
) -> None:
    queue, queued, ends = awake
    counts = journal.counts
    shuffle(rng, queue, min(space.size, 1000))
    gain, on_trial = 0, False
    while True:
        while ends[0] < ends[1] and not halted(halt):
            t1 = queue[ends[0] & (len(queue) - 1)]
            queued[t1] = 0
            ends[0] += 1
            if not on_trial:
                counts[LOGGED] = 0
            for back in range(2):
                mark = counts[LOGGED]
                if has_room(journal):
                    t2 = step(tour, t1, back)
                    gain += improve_from(space, neighbours, tour, journal, t1, t2, kind, depth)
                    _wake(awake, journal, mark)
        if gain < 0:
            undo(tour, journal, 0)
        if counts[WORK] >= work or halted(halt):
            return
        counts[LOGGED], on_trial = 0, True
        gain = _kick(space, neighbours, tour, journal, cuts, rng)
        _wake(awake, journal, 0)


@helper
def _wake(awake: _Awake, journal: Journal, mark: int) -> None:
    for i in range(mark, journal.counts[LOGGED]):
        node = journal.log[i]
        if not awake.queued[node]:
            awake.queued[node] = 1
            awake.queue[awake.ends[1] & (len(awake.queue) - 1)] = node
            awake.ends[1] += 1


@helper
def _kick(
    space: Space, neighbours: Neighbours, tour: Tour, journal: Journal, cuts: Ints, rng: Rng
) -> int:
    """Make a double bridge at four nodes that a random walk visits. Return the gain."""
    journal.counts[WORK] += _WALK
    node = below(rng, space.size)
    for count in range(4):
        for _ in range(_WALK):
            node = neighbours.nodes[node * WIDTH + below(rng, WIDTH)]
        for _ in range(20):
            usable = distance(space, node, step(tour, node, 0)) != FIXED
            for i in range(count):
                usable &= cuts[i] != node
            if usable:
                break
            node = step(tour, node, 0)
        else:
            return 0
        i = count
        while i and position(tour, cuts[i - 1]) > position(tour, node):
            cuts[i] = cuts[i - 1]
            i -= 1
        cuts[i] = node
    gain = 0
    for i in range(4):
        gain += distance(space, cuts[i], step(tour, cuts[i], 0))
        gain -= distance(space, cuts[i], step(tour, cuts[i - 2], 0))
    a, b, c, d = cuts[0], cuts[1], cuts[2], cuts[3]
    after_a, after_b = step(tour, a, 0), step(tour, b, 0)
    after_c, after_d = step(tour, c, 0), step(tour, d, 0)
    # Turn the three paths as a whole, then each one back.
    apply(tour, journal, a, after_a, d, after_d)
    apply(tour, journal, a, d, after_c, c)
    apply(tour, journal, d, c, after_b, b)
    apply(tour, journal, c, b, after_a, after_d)
    return gain
