"""Descent to a local optimum, and iterated search that kicks it with double bridges.

This is chained Lin-Kernighan (Martin, Otto and Felten, 1991), with the random-walk kicks of
Applegate, Cook and Rohe (2003).
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import (
    HUGE,
    Ints,
    Rng,
    below,
    halted,
    helper,
    inline,
    ints,
    kernel,
    new_rng,
    shuffle,
)
from portfolio.problems.routing.tour.candidates import WIDTH, Neighbours
from portfolio.problems.routing.tour.exchanges import (
    LOGGED,
    WORK,
    ExchangeLog,
    apply,
    new_log,
    undo,
)
from portfolio.problems.routing.tour.moves import MAX_DEPTH, THREE_OPT, has_room, improve_from
from portfolio.problems.routing.tour.search import TourSearch
from portfolio.problems.routing.tour.space import FIXED, Space, distance
from portfolio.problems.routing.tour.two_level import (
    FORWARD,
    Tour,
    new_tour,
    position,
    step,
    tour_order,
)

#: Steps along candidate edges between the cuts of a kick.
_WALK_STEPS = 12
#: How far along the tour a kick looks for an edge that it may cut.
_CUT_ATTEMPTS = 20
#: So many nodes are searched in a random order, and the rest along the tour, which suits the cache.
_SHUFFLED_NODES = 1000
#: The cells of ``_Queue.counts``.
_TAKEN, _PUT = range(2)


class Neighbourhood(NamedTuple):
    """The moves of a descent."""

    kind: int  #: ``TWO_OPT``, ``OR_OPT`` or ``THREE_OPT``
    depth: int  #: the most moves in a chain; 1 is plain local search


LIN_KERNIGHAN = Neighbourhood(THREE_OPT, MAX_DEPTH)


class _Queue(NamedTuple):
    """The nodes whose edges have changed since they were last searched, first in, first out."""

    ring: Ints  # its length is a power of two, so that a mask wraps an index round
    is_queued: Ints  # (nodes)
    counts: Ints  # (2) how many nodes were ever taken out, and put in


def improve(
    search: TourSearch, order: Ints, moves: Neighbourhood, work: int, seed: int, halt: Ints
) -> tuple[Ints, int]:
    """Descend, then kick until ``work`` is spent. Return the new order and the work done.

    The first descent is always finished, unless ``halt`` is set.
    """
    space = search.model.space
    size = space.size
    tour = new_tour(order)
    log = new_log(size)
    ring = np.concatenate((order, ints((1 << size.bit_length()) - size)))
    queue = _Queue(ring, is_queued=ints(size, 1), counts=np.array([0, size], np.int64))
    neighbours = search.candidates.neighbours
    cuts = ints(4)
    rng = new_rng(seed)
    penalty = search.model.units.penalty or HUGE
    length = search.model.length(order)
    _iterate(space, neighbours, tour, log, queue, cuts, moves, penalty, length, work, rng, halt)
    return tour_order(tour), int(log.counts[WORK])


@kernel
def _iterate(
    space: Space,
    neighbours: Neighbours,
    tour: Tour,
    log: ExchangeLog,
    queue: _Queue,
    cuts: Ints,
    moves: Neighbourhood,
    penalty: int,
    length: int,
    work: int,
    rng: Rng,
    halt: Ints,
) -> None:
    """Improve ``tour`` in place. A kick is taken back if the descent after it ends up longer.

    While the tour, of this ``length``, has forbidden legs, of length ``penalty``, kicks aim at
    those, and only their number counts. So the gaps wander until they can be closed.
    """
    kind, depth = moves
    shuffle(rng, queue.ring, min(space.size, _SHUFFLED_NODES))
    gain = 0
    has_kicked = False
    has_gaps = False
    while True:
        while queue.counts[_TAKEN] < queue.counts[_PUT] and not halted(halt):
            t1 = queue.ring[queue.counts[_TAKEN] & (len(queue.ring) - 1)]
            queue.is_queued[t1] = 0
            queue.counts[_TAKEN] += 1
            if not has_kicked:
                log.counts[LOGGED] = 0  # the first descent is never taken back
            for direction in range(2):
                mark = log.counts[LOGGED]
                if has_room(log):
                    t2 = step(tour, t1, direction)
                    gain += improve_from(space, neighbours, tour, log, t1, t2, kind, depth)
                    _enqueue_changed(queue, log, mark)
        if gain < (-penalty // 2 if has_gaps else 0):
            undo(tour, log, 0)
        else:
            length -= gain
        if log.counts[WORK] >= work or halted(halt):
            return
        log.counts[LOGGED] = 0
        has_kicked = True
        has_gaps = length >= penalty - space.size
        node = below(rng, space.size)
        if has_gaps:
            node = _next_gap(space, tour, node, penalty)
        gain = _kick(space, neighbours, tour, log, cuts, node, rng)
        _enqueue_changed(queue, log, 0)


@inline
def _next_gap(space: Space, tour: Tour, node: int, penalty: int) -> int:
    """Return the first node from this one on that a forbidden leg follows."""
    for _ in range(space.size):
        following = step(tour, node, FORWARD)
        if distance(space, node, following) >= penalty:
            break
        node = following
    return node


@helper
def _enqueue_changed(queue: _Queue, log: ExchangeLog, mark: int) -> None:
    """Queue the nodes of the exchanges that were made since the log was ``mark`` long."""
    for i in range(mark, log.counts[LOGGED]):
        node = log.nodes[i]
        if not queue.is_queued[node]:
            queue.is_queued[node] = 1
            queue.ring[queue.counts[_PUT] & (len(queue.ring) - 1)] = node
            queue.counts[_PUT] += 1


@helper
def _kick(
    space: Space,
    neighbours: Neighbours,
    tour: Tour,
    log: ExchangeLog,
    cuts: Ints,
    node: int,
    rng: Rng,
) -> int:
    """Make a double bridge, if four edges can be cut. Return the gain, which is mostly negative."""
    log.counts[WORK] += _WALK_STEPS
    if not _choose_cuts(space, neighbours, tour, cuts, node, rng):
        return 0
    gain = 0
    for i in range(4):
        gain += distance(space, cuts[i], step(tour, cuts[i], FORWARD))
        gain -= distance(space, cuts[i], step(tour, cuts[i - 2], FORWARD))
    a, b, c, d = cuts
    after_a = step(tour, a, FORWARD)
    after_b = step(tour, b, FORWARD)
    after_c = step(tour, c, FORWARD)
    after_d = step(tour, d, FORWARD)
    # Turn the three paths as a whole, then each one back.
    apply(tour, log, a, after_a, d, after_d)
    apply(tour, log, a, d, after_c, c)
    apply(tour, log, d, c, after_b, b)
    apply(tour, log, c, b, after_a, after_d)
    return gain


@helper
def _choose_cuts(
    space: Space, neighbours: Neighbours, tour: Tour, cuts: Ints, node: int, rng: Rng
) -> bool:
    """Fill ``cuts`` with four nodes of a random walk from ``node``, in the order of the tour.

    The edge after each is to be cut, so it must not be fixed. Return whether four were found.
    """
    for count in range(4):
        for _ in range(_WALK_STEPS if count else 0):
            node = neighbours.nodes[node * WIDTH + below(rng, WIDTH)]
        for _ in range(_CUT_ATTEMPTS):
            is_usable = distance(space, node, step(tour, node, FORWARD)) != FIXED
            for i in range(count):
                is_usable &= cuts[i] != node
            if is_usable:
                break
            node = step(tour, node, FORWARD)
        else:
            return False
        slot = count
        while slot > 0 and position(tour, cuts[slot - 1]) > position(tour, node):
            cuts[slot] = cuts[slot - 1]
            slot -= 1
        cuts[slot] = node
    return True
