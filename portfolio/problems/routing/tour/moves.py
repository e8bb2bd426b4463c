"""Improving moves on a tour: 2-opt, Or-opt, 3-opt, and Lin-Kernighan chains of them.

As in Lin and Kernighan's paper, a move removes the edges t1-t2, t3-t4, t5-t6, and adds t2-t3,
t4-t5, t6-t1. Every change is logged, so that a chain or a kick can be taken back.
"""

from typing import NamedTuple

from portfolio.kernels.jit import Ints, at, helper, inline, ints
from portfolio.problems.routing.tour.candidates import WIDTH, Neighbours
from portfolio.problems.routing.tour.space import FIXED, Space, distance
from portfolio.problems.routing.tour.two_level import Tour, between, exchange, position, step

TWO_OPT, OR_OPT, THREE_OPT = range(3)
MAX_DEPTH = 30
#: The fields of ``Journal.counts``.
LOGGED, WORK, CHAIN = range(3)
#: An exchange takes about as long as weighing this many candidate edges.
_EXCHANGE_WORK = 4
_LOG_SIZE = 8192


class Journal(NamedTuple):
    log: Ints  # four nodes per exchange
    counts: Ints
    added: Ints  # (nodes * 2) the chain that last added an edge at the node, and its other end


def new_journal(size: int) -> Journal:
    return Journal(ints(_LOG_SIZE), ints(3), ints(2 * size))


@inline
def has_room(journal: Journal) -> bool:
    """Tell whether the log can take the longest chain: three exchanges a move."""
    return journal.counts[LOGGED] + 12 * MAX_DEPTH < _LOG_SIZE


@helper
def apply(tour: Tour, journal: Journal, a: int, b: int, c: int, d: int) -> None:
    """Make an exchange and log it."""
    exchange(tour, a, b, c, d)
    log, i = journal.log, journal.counts[LOGGED]
    log[i], log[i + 1], log[i + 2], log[i + 3] = a, b, c, d
    journal.counts[LOGGED] = i + 4
    journal.counts[WORK] += _EXCHANGE_WORK


@helper
def undo(tour: Tour, journal: Journal, mark: int) -> None:
    """Take back the exchanges since the log was ``mark`` long."""
    log = journal.log
    for i in range(journal.counts[LOGGED] - 4, mark - 1, -4):
        exchange(tour, log[i], log[i + 2], log[i + 1], log[i + 3])
        journal.counts[WORK] += _EXCHANGE_WORK
    journal.counts[LOGGED] = mark


@helper
def apply_three(
    tour: Tour, journal: Journal, t1: int, t2: int, t3: int, t4: int, t5: int, t6: int
) -> None:
    """Make a feasible sequential move as exchanges. With ``t5`` = -1 it is a 2-opt move."""
    back = int(step(tour, t1, 0) != t2)
    if step(tour, t4, back) == t3:
        apply(tour, journal, t1, t2, t4, t3)
        if t5 >= 0:
            apply(tour, journal, t1, t4, t6, t5)
    elif step(tour, t6, back) == t5:
        apply(tour, journal, t1, t2, t6, t5)
        apply(tour, journal, t2, t5, t3, t4)
    else:
        apply(tour, journal, t1, t2, t3, t4)
        apply(tour, journal, t1, t3, t6, t5)
        apply(tour, journal, t3, t5, t2, t4)


@inline
def _was_added(journal: Journal, chain: int, a: int, b: int) -> bool:
    added = journal.added
    return (at(added, 2 * a) == chain and at(added, 2 * a + 1) == b) or (
        at(added, 2 * b) == chain and at(added, 2 * b + 1) == a
    )


@inline
def _is_near(tour: Tour, a: int, b: int, back: int) -> bool:
    """Tell whether the path from a on to b has at most three nodes."""
    second = step(tour, a, back)
    return b == a or b == second or b == step(tour, second, back)


@inline
def improve_from(
    space: Space,
    neighbours: Neighbours,
    tour: Tour,
    journal: Journal,
    t1: int,
    t2: int,
    kind: int,
    depth: int,
) -> int:
    """Make an improving move that removes t1-t2 and return its gain, or else return 0.

    When no move improves, the most promising one is made on trial and the search goes on from
    its loose end, up to ``depth`` moves in all.
    """
    credit = distance(space, t1, t2)
    mark, chain, work = journal.counts[LOGGED], journal.counts[CHAIN] + 1, 1
    journal.counts[CHAIN] = chain
    gain = 0
    for level in range(depth):
        back = int(step(tour, t1, 0) != t2)
        sign = 1 - 2 * back
        after_t2, at_t2 = step(tour, t2, back), sign * position(tour, t2)
        best, move = 0, (-1, -1, -1, -1)
        for slot3 in range(t2 * WIDTH, (t2 + 1) * WIDTH):
            t3, credit1 = at(neighbours.nodes, slot3), credit - at(neighbours.lengths, slot3)
            if credit1 <= 0 or gain > 0:
                break
            if t3 == t1 or t3 == after_t2:
                continue
            at_t3 = sign * position(tour, t3)
            # With t4 before t3 the tour can be closed at once. With t4 after it, t2..t3 is a
            # loop, which the third exchange must open.
            for looped in range(1 if kind == TWO_OPT else 2):
                t4 = step(tour, t3, back ^ looped ^ 1)
                length = distance(space, t3, t4)
                work += 1
                if gain > 0 or length == FIXED or _was_added(journal, chain, t3, t4):
                    continue
                credit2 = credit1 + length
                if not looped:
                    gain = credit2 - distance(space, t4, t1)
                    if gain > 0 or (kind == TWO_OPT and credit2 > best):
                        best, move = credit2, (t3, t4, -1, -1)
                    if gain > 0 or kind == TWO_OPT:
                        continue
                for slot5 in range(t4 * WIDTH, (t4 + 1) * WIDTH):
                    t5 = at(neighbours.nodes, slot5)
                    credit3 = credit2 - at(neighbours.lengths, slot5)
                    if credit3 <= 0 or gain > 0:
                        break
                    work += 1
                    if t5 == t3 or t5 == t1:
                        continue
                    inside = between(at_t2, sign * position(tour, t5), at_t3)
                    if looped and not inside:
                        continue
                    for side in range(1 + looped):
                        t6 = step(tour, t5, back ^ (side if looped else int(not inside)))
                        if t6 == t4 or t6 == t1:
                            continue
                        if kind == OR_OPT and not (
                            inside and _is_near(tour, t2, t3 if looped else t5, back)
                        ):
                            continue
                        length = distance(space, t5, t6)
                        if length == FIXED or _was_added(journal, chain, t5, t6):
                            continue
                        gain = credit3 + length - distance(space, t6, t1)
                        if gain > 0 or credit3 + length > best:
                            best, move = credit3 + length, (t3, t4, t5, t6)
                        if gain > 0:
                            break
        t3, t4, t5, t6 = move
        loose = t4 if t5 < 0 else t6
        hopeless = level + 1 == depth or t3 < 0 or best <= at(neighbours.lengths, loose * WIDTH)
        if gain <= 0 and hopeless:
            undo(tour, journal, mark)
            break
        apply_three(tour, journal, t1, t2, t3, t4, t5, t6)
        if gain > 0:
            break
        journal.added[2 * t2], journal.added[2 * t2 + 1] = chain, t3
        if t5 >= 0:
            journal.added[2 * t4], journal.added[2 * t4 + 1] = chain, t5
        t2, credit = loose, best
    journal.counts[WORK] += work
    return max(gain, 0)
