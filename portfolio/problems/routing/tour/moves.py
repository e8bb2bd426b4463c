"""Improving moves on a tour: 2-opt, Or-opt, 3-opt, and Lin-Kernighan chains of them.

As in Lin and Kernighan (1973), a move removes the edges t1-t2, t3-t4 and t5-t6, and adds t2-t3,
t4-t5 and t6-t1. Its *credit* is the length removed so far, less the length added, before the edge
back to t1 closes the tour. Only moves whose credit stays positive are followed up.
"""

from typing import NamedTuple

from portfolio.kernels.jit import at, inline
from portfolio.problems.routing.tour.candidates import WIDTH, Neighbours
from portfolio.problems.routing.tour.exchanges import (
    CHAINS,
    LOG_SIZE,
    LOGGED,
    NO_NODE,
    WORK,
    ExchangeLog,
    apply_move,
    undo,
)
from portfolio.problems.routing.tour.space import FIXED, Space, distance
from portfolio.problems.routing.tour.two_level import FORWARD, Tour, between, position, step

#: The kinds of move. Or-opt is 2-opt, and those 3-opt moves that shift at most three nodes.
TWO_OPT, OR_OPT, THREE_OPT = range(3)
#: The most moves in a chain.
MAX_DEPTH = 30
#: A move is up to three exchanges, each of which logs four nodes.
_LONGEST_CHAIN_LOG = 3 * 4 * MAX_DEPTH


class _Move(NamedTuple):
    """The outcome of a search from one edge. The nodes that it lacks are ``NO_NODE``."""

    t3: int
    t4: int
    t5: int
    t6: int
    credit: int
    gain: int  # if it is positive, by how much the move shortens the tour
    work: int  # that the search took


@inline
def has_room(log: ExchangeLog) -> bool:
    """Tell whether the log can take the longest chain."""
    return log.counts[LOGGED] + _LONGEST_CHAIN_LOG < LOG_SIZE


@inline
def improve_from(
    space: Space,
    neighbours: Neighbours,
    tour: Tour,
    log: ExchangeLog,
    t1: int,
    t2: int,
    kind: int,
    depth: int,
) -> int:
    """Make an improving chain of moves that removes t1-t2 and return its gain, or else return 0.

    When no move improves, the most promising one is made on trial and the search goes on from
    its loose end, up to ``depth`` moves in all. A chain that fails is taken back.
    """
    credit = distance(space, t1, t2)
    mark = log.counts[LOGGED]
    chain = log.counts[CHAINS] + 1
    log.counts[CHAINS] = chain
    work = 1
    gain = 0
    for level in range(depth):
        move = _best_move(space, neighbours, tour, log, chain, t1, t2, credit, kind)
        work += move.work
        loose_end = move.t4 if move.t5 == NO_NODE else move.t6
        is_hopeless = (
            level + 1 == depth
            or move.t3 == NO_NODE
            # Even the shortest edge at the loose end would use the credit up.
            or move.credit <= at(neighbours.lengths, loose_end * WIDTH)
        )
        if move.gain <= 0 and is_hopeless:
            undo(tour, log, mark)
            break
        apply_move(tour, log, t1, t2, move.t3, move.t4, move.t5, move.t6)
        if move.gain > 0:
            gain = move.gain
            break
        _note_added(log, chain, t2, move.t3)
        if move.t5 != NO_NODE:
            _note_added(log, chain, move.t4, move.t5)
        t2 = loose_end
        credit = move.credit
    log.counts[WORK] += work
    return gain


@inline
def _best_move(
    space: Space,
    neighbours: Neighbours,
    tour: Tour,
    log: ExchangeLog,
    chain: int,
    t1: int,
    t2: int,
    credit: int,
    kind: int,
) -> _Move:
    """Return the first move that improves the tour, or else the one with the most credit.

    "Before" and "after" are meant in the direction from t1 to t2.
    """
    ahead = int(step(tour, t1, FORWARD) != t2)
    sign = 1 - 2 * ahead  # makes positions rise in that direction
    after_t2 = step(tour, t2, ahead)
    position2 = sign * position(tour, t2)
    best = (NO_NODE, NO_NODE, NO_NODE, NO_NODE)
    best_credit = 0
    gain = 0
    work = 0
    for slot3 in range(t2 * WIDTH, (t2 + 1) * WIDTH):
        t3 = at(neighbours.nodes, slot3)
        credit3 = credit - at(neighbours.lengths, slot3)
        if credit3 <= 0 or gain > 0:
            break
        if t3 == t1 or t3 == after_t2:
            continue
        position3 = sign * position(tour, t3)
        # With t4 before t3 the tour can be closed at once. With t4 after it, t2..t3 becomes a
        # loop, which removing t5-t6 must open.
        for makes_loop in range(1 if kind == TWO_OPT else 2):
            t4 = step(tour, t3, ahead ^ makes_loop ^ 1)
            length34 = distance(space, t3, t4)
            work += 1
            if gain > 0 or length34 == FIXED or _was_added(log, chain, t3, t4):
                continue
            credit4 = credit3 + length34
            if not makes_loop:
                gain = credit4 - distance(space, t4, t1)
                if gain > 0 or (kind == TWO_OPT and credit4 > best_credit):
                    best = (t3, t4, NO_NODE, NO_NODE)
                    best_credit = credit4
                if gain > 0 or kind == TWO_OPT:
                    continue
            for slot5 in range(t4 * WIDTH, (t4 + 1) * WIDTH):
                t5 = at(neighbours.nodes, slot5)
                credit5 = credit4 - at(neighbours.lengths, slot5)
                if credit5 <= 0 or gain > 0:
                    break
                work += 1
                if t5 == t3 or t5 == t1:
                    continue
                is_inside = between(position2, sign * position(tour, t5), position3)
                if makes_loop and not is_inside:
                    continue
                # Either edge at t5 opens a loop. Without a loop, only one gives a tour.
                for side in range(1 + makes_loop):
                    is_t6_before = side if makes_loop else int(not is_inside)
                    t6 = step(tour, t5, ahead ^ is_t6_before)
                    if t6 == t4 or t6 == t1:
                        continue
                    if kind == OR_OPT:
                        last_shifted = t3 if makes_loop else t5
                        if not (is_inside and _is_short_path(tour, t2, last_shifted, ahead)):
                            continue
                    length56 = distance(space, t5, t6)
                    if length56 == FIXED or _was_added(log, chain, t5, t6):
                        continue
                    credit6 = credit5 + length56
                    gain = credit6 - distance(space, t6, t1)
                    if gain > 0 or credit6 > best_credit:
                        best = (t3, t4, t5, t6)
                        best_credit = credit6
                    if gain > 0:
                        break
    t3, t4, t5, t6 = best
    return _Move(t3, t4, t5, t6, best_credit, gain, work)


@inline
def _note_added(log: ExchangeLog, chain: int, a: int, b: int) -> None:
    log.added[2 * a] = chain
    log.added[2 * a + 1] = b


@inline
def _was_added(log: ExchangeLog, chain: int, a: int, b: int) -> bool:
    """Tell whether this chain has added edge a-b. Removing it again could go round in circles."""
    added = log.added
    if at(added, 2 * a) == chain and at(added, 2 * a + 1) == b:
        return True
    return at(added, 2 * b) == chain and at(added, 2 * b + 1) == a


@inline
def _is_short_path(tour: Tour, first: int, last: int, direction: int) -> bool:
    """Tell whether the path from ``first`` to ``last`` has at most three nodes."""
    second = step(tour, first, direction)
    return last == first or last == second or last == step(tour, second, direction)
