"""Chooses the next move of tabu search: from the N7 neighbourhood, or to another machine.

Only a change to a critical path can shorten a schedule. A block is a stretch of that path on one
machine. N7 shifts an operation from inside a block to an end of it, or one from an end to the
inside. A move's estimate is the longest path through the operations that it shifts.
"""

import math
from typing import NamedTuple

from portfolio.kernels.jit import HUGE, Ints, Rng, at, below, inline, uniform
from portfolio.problems.scheduling.job_shop.graph import (
    BACKWARD,
    FORWARD,
    NO_MACHINE,
    NO_OPERATION,
    Graph,
    lies_beyond,
)
from portfolio.problems.scheduling.job_shop.model import Shop

#: The size of the hash table of tabu arcs: a power of two.
TABU_SLOTS = 2**13
#: Temperatures are whole numbers of so many parts of a tick.
TEMPERATURE_SCALE = 1024
#: In ``Move.source`` when there is no move, and in ``Move.option`` for a shift within a block.
NO_MOVE = -1
SAME_OPTION = -1

_NO_PLACE = -1
#: The estimate of a tabu move: worse than any other, but better than none.
_LAST_RESORT = HUGE - 1
#: The work of looking at another machine, of passing an operation there, and of weighing a place.
_MACHINE_WORK = 12
_PASS_WORK = 3
_PLACE_WORK = 9


class Move:
    """The best move that has been offered in this step."""

    estimate: int
    ties: int  # how many moves had that estimate
    source: int  # the position on the path of the operation to move
    target: int  # the position on the path to shift it past, or the operation that it is to follow
    option: int  # the option that it changes to


class Progress:
    """How far a search has come."""

    step: int
    work: int
    shortest: int  # the best makespan so far
    temperature: int


class Search(NamedTuple):
    """What tabu search keeps beside the graph."""

    path: Ints  # the operations of a critical path
    entries: Ints  # the first operation that may move, of each job that has one
    anchors: Ints  # per machine: its last operation before the window, if any
    is_window: bool  # whether some operations may not move
    arc_tabu: Ints  # by ``arc_slot``: the step until which a machine arc may not come back
    option_tabu: Ints  # per option: the step until which it may not come back
    chosen: Move
    progress: Progress
    rng: Rng


@inline
def choose_move(shop: Shop, graph: Graph, search: Search, length: int) -> None:
    """Weigh the moves on the path, which has ``length`` operations, and set ``search.chosen``."""
    path = search.path
    search.chosen.estimate = HUGE
    search.chosen.ties = 0
    search.chosen.source = NO_MOVE
    first = 0
    for last in range(length):
        ends_path = last + 1 == length
        if ends_path or graph.successor[path[last]] != path[last + 1]:
            if first < last:
                # A shift at the very start or end of the whole path cannot shorten it.
                if first > 0 or search.is_window:
                    _weigh_shifts(graph, search, first, last, FORWARD)
                if not ends_path or first == 0 or search.is_window:
                    _weigh_shifts(graph, search, last, first, BACKWARD)
            first = last + 1
    is_flexible = len(shop.machine) > len(graph.option) - len(shop.job_starts) - 1
    if is_flexible:
        for source in range(length):
            _weigh_other_machines(shop, graph, search, source)


@inline
def arc_slot(first: int, second: int) -> int:
    """Return the slot in ``Search.arc_tabu`` for one operation coming before another."""
    return ((first * 40503 + second) * 2654435761 >> 13) & (TABU_SLOTS - 1)


@inline
def _weigh_shifts(graph: Graph, search: Search, near: int, far: int, direction: int) -> None:
    """Offer the shifts at the end ``near`` of a block, each in constant time.

    The names are those for a block's start. Its end is the start in the mirrored graph.
    """
    is_forward = direction == FORWARD
    end = graph.end if is_forward else graph.tail
    tail = graph.tail if is_forward else graph.end
    predecessor = graph.predecessor if is_forward else graph.successor
    successor = graph.successor if is_forward else graph.predecessor

    first = at(search.path, near)
    machine_ready = at(end, at(predecessor, first))
    first_duration = at(graph.duration, first)
    first_ready = at(end, first - direction)
    first_rest = at(tail, first + direction)
    # With the first operation taken out: when the others end, and the longest path off them.
    others_end = machine_ready
    off_others = 0
    # The longest paths over the block so far: through it, in by a job arc, out by one, or both.
    through = first_duration
    entering = first_ready + first_duration
    leaving = first_duration + first_rest
    crossing = entering + first_rest

    for distance in range(1, direction * (far - near) + 1):
        position = near + direction * distance
        other = at(search.path, position)
        duration = at(graph.duration, other)
        ready = at(end, other - direction)
        rest = at(tail, other + direction)
        machine_rest = at(tail, at(successor, other))
        # Noise can make any move the best.
        limit = HUGE if search.progress.temperature else search.chosen.estimate

        # Shift the first operation to just after the other.
        others_end = max(others_end, ready) + duration
        off_others = max(off_others, others_end + rest)
        first_end = max(others_end, first_ready) + first_duration
        estimate = max(off_others, first_end + max(first_rest, machine_rest))
        if estimate <= limit and _no_path(graph, end, tail, direction, first + direction, other):
            _offer_shift(search, estimate, near, position)

        # Shift the other to just before the first. For neighbours, that is the same move.
        other_end = max(machine_ready, ready) + duration
        block_end = max(other_end + through, entering)
        estimate = max(other_end + max(rest, leaving), crossing, block_end + machine_rest)
        if (
            estimate <= limit
            and distance > 1
            and _no_path(graph, end, tail, direction, first, other - direction)
        ):
            _offer_shift(search, estimate, position, near)

        through += duration
        entering = max(entering, ready) + duration
        leaving = max(leaving, through + rest)
        crossing = max(crossing, entering + rest)


@inline
def _weigh_other_machines(shop: Shop, graph: Graph, search: Search, source: int) -> None:
    """Offer to move the path's operation at ``source`` to its best place on each other machine."""
    operation = search.path[source]
    ready = at(graph.end, operation - 1)
    rest = at(graph.tail, operation + 1)
    for option in range(at(shop.first_option, operation), at(shop.first_option, operation + 1)):
        machine = at(shop.machine, option)
        duration = at(shop.duration, option)
        tabu_until = at(search.option_tabu, option)
        limit = search.chosen.estimate
        if tabu_until > search.progress.step:
            limit = min(limit, search.progress.shortest - 1)
        if machine == graph.machine[operation] or ready + duration + rest > limit:
            continue
        anchor = at(search.anchors, machine)
        previous, estimate, work = _best_place(graph, operation, machine, anchor, duration)
        search.progress.work += work
        if previous != _NO_PLACE:
            _offer(search, estimate, tabu_until, source, previous, option)


@inline
def _best_place(
    graph: Graph, operation: int, machine: int, anchor: int, duration: int
) -> tuple[int, int, int]:
    """Return what an operation should follow on a machine, the estimate there, and the work.

    The first is ``_NO_PLACE`` if every place after ``anchor`` might close a cycle.
    """
    end = graph.end
    tail = graph.tail
    ready = at(end, operation - 1)
    rest = at(tail, operation + 1)
    work = _MACHINE_WORK
    previous = anchor
    following = at(graph.first, machine) if anchor == NO_OPERATION else at(graph.successor, anchor)
    # Going after an operation costs nothing if it has ended by the time that the job is ready.
    while (
        not lies_beyond(graph, following)
        and at(end, following) <= ready
        and at(tail, following) > rest
    ):
        previous = following
        following = at(graph.successor, following)
        work += _PASS_WORK
    best = _NO_PLACE
    lowest = HUGE
    while _no_path(graph, end, tail, FORWARD, operation + 1, previous) or previous == NO_OPERATION:
        estimate = max(ready, at(end, previous)) + duration + max(rest, at(tail, following))
        work += _PLACE_WORK
        is_last = lies_beyond(graph, following)
        if estimate < lowest and (
            is_last or _no_path(graph, end, tail, FORWARD, following, operation - 1)
        ):
            best = previous
            lowest = estimate
        # Once the job's own tail is the longer one, a later place can only start later.
        if is_last or (best != _NO_PLACE and at(tail, following) <= rest):
            break
        previous = following
        following = at(graph.successor, following)
    return best, lowest, work


@inline
def _no_path(graph: Graph, end: Ints, tail: Ints, direction: int, origin: int, goal: int) -> bool:
    """Tell whether the times or the order prove that no path leads from ``origin`` to ``goal``.

    ``end`` and ``tail`` are those of the direction. The operators are bitwise to avoid branches.
    """
    return (origin != goal) & (
        (at(tail, origin) - at(graph.duration, origin) < at(tail, goal))
        | (at(end, origin) > at(end, goal) - at(graph.duration, goal))
        | (direction * at(graph.position, origin) > direction * at(graph.position, goal))
        | (min(at(graph.machine, origin), at(graph.machine, goal)) <= NO_MACHINE)
    )


@inline
def _offer_shift(search: Search, estimate: int, source: int, target: int) -> None:
    """Offer a shift within a block. It is tabu as long as any arc that it makes is."""
    operation = at(search.path, source)
    tabu_until = 0
    for passed in range(source + 1, target + 1):
        slot = arc_slot(at(search.path, passed), operation)
        tabu_until = max(tabu_until, at(search.arc_tabu, slot))
    for passed in range(target, source):
        slot = arc_slot(operation, at(search.path, passed))
        tabu_until = max(tabu_until, at(search.arc_tabu, slot))
    _offer(search, estimate, tabu_until, source, target, SAME_OPTION)


@inline
def _offer(
    search: Search, estimate: int, tabu_until: int, source: int, target: int, option: int
) -> None:
    """Keep a move if it is the best so far; of equal moves, keep a random one.

    A tabu move is a last resort, unless it promises a new best makespan.
    """
    progress = search.progress
    chosen = search.chosen
    if tabu_until > progress.step and estimate >= progress.shortest:
        estimate = _LAST_RESORT
    elif progress.temperature:
        # Taking the least estimate under Gumbel noise is a draw by Boltzmann's rule.
        noise = math.log(-math.log(uniform(search.rng)))
        estimate += int(progress.temperature / TEMPERATURE_SCALE * noise)
    if estimate <= chosen.estimate:
        chosen.ties = 1 if estimate < chosen.estimate else chosen.ties + 1
        if chosen.ties == 1 or below(search.rng, chosen.ties) == 0:
            chosen.estimate = estimate
            chosen.source = source
            chosen.target = target
            chosen.option = option
