"""Tabu search on the N7 neighbourhood, with moves between machines.

Only a change to a critical path can shorten a schedule. N7 moves an operation from inside one of
the path's machine blocks to an end of it, or one from an end to the inside. Each move is weighed
in constant time by the longest path through the operations that it shifts.
"""

import math
from typing import NamedTuple

from portfolio.kernels.jit import (
    HUGE,
    Ints,
    Rng,
    at,
    below,
    halted,
    inline,
    ints,
    kernel,
    new_rng,
    random_bits,
    uniform,
)
from portfolio.problems.scheduling.job_shop.graph import Graph, move, new_graph
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing, Shop

_TABU_SLOTS = 2**13
#: The fields of ``_Search.state``. The best move so far takes the path's operation at FROM past
#: the one at TO, or, where OPTION is not negative, to that option after the operation TO.
_STEP, _RECORD, _HEAT, _ESTIMATE, _TIES, _FROM, _TO, _OPTION, _WORK = range(9)
#: What each step costs in work, beside the operations that it retimes.
_STEP_WORK, _PATH_WORK, _RETIME_WORK, _SCAN_WORK = 100, 22, 1.5, 3


class _Search(NamedTuple):
    path: Ints
    tabu: Ints  # by a hash of a machine arc, the step until which it may not come back
    left_at: Ints  # per option, the step until which it may not come back
    state: Ints
    rng: Rng


def tabu_search(
    model: JobShopModel,
    start: Sequencing,
    work: int,
    seed: int,
    halt: Ints,
    tenure: int,
    heat: float = 0.0,
) -> Sequencing:
    """Return the best schedule seen. A move is not undone for one to two tenures.

    With ``heat``, a temperature in ticks that falls to nothing, moves are drawn by Boltzmann's
    rule instead of taking the best.
    """
    best = Sequencing(start.order.copy(), start.option.copy())
    options = len(model.shop.machine)
    search = _Search(
        ints(len(start.order)), ints(_TABU_SLOTS), ints(options), ints(9), new_rng(seed)
    )
    graph = new_graph(model, start)
    _search(model.shop, graph, search, best, work, tenure, float(heat), halt)
    return best


@kernel
def _search(
    shop: Shop,
    graph: Graph,
    search: _Search,
    best: Sequencing,
    work: int,
    tenure: int,
    heat: float,
    halt: Ints,
) -> None:
    path, tabu, left_at, state, rng = search
    state[_RECORD] = HUGE
    while True:
        makespan, length = _critical_path(shop, graph, path, rng)
        if makespan < state[_RECORD]:
            state[_RECORD] = makespan
            for i in range(len(graph.order)):
                best.order[i] = graph.order[i]
            for i in range(len(graph.option)):
                best.option[i] = graph.option[i]
        if makespan <= shop.bound or state[_WORK] >= work or halted(halt):
            return
        state[_STEP] += 1
        state[_HEAT] = int(1024 * heat * (1 - state[_WORK] / work))
        state[_ESTIMATE], state[_TIES], state[_FROM] = HUGE, 0, -1
        start = 0
        for end in range(length):
            if end + 1 == length or graph.after[path[end]] != path[end + 1]:
                if start < end:
                    if start:
                        _weigh_block(graph, search, start, end, 1)
                    if end + 1 < length or not start:
                        _weigh_block(graph, search, end, start, -1)
                start = end + 1
        if len(shop.machine) > len(graph.order):
            for i in range(length):
                _weigh_machines(shop, graph, search, i)
        state[_WORK] += _STEP_WORK + _PATH_WORK * length + len(shop.job_starts)
        source, target, option = state[_FROM], state[_TO], state[_OPTION]
        if source < 0:
            continue
        operation = path[source]
        until = state[_STEP] + tenure + below(rng, tenure + 1)
        if option >= 0:
            left_at[graph.option[operation]], previous = until, target
        else:
            for i in range(source + 1, target + 1):
                tabu[_arc(operation, path[i])] = until
            for i in range(target, source):
                tabu[_arc(path[i], operation)] = until
            option = graph.option[operation]
            previous = path[target] if target > source else graph.before[path[target]]
        state[_WORK] += int(_RETIME_WORK * move(shop, graph, operation, option, previous))


@inline
def _arc(a: int, b: int) -> int:
    return ((a * 40503 + b) * 2654435761 >> 13) & (_TABU_SLOTS - 1)


@inline
def _critical_path(shop: Shop, graph: Graph, path: Ints, rng: Rng) -> tuple[int, int]:
    """Fill ``path`` with a random longest path. Return the makespan and the path's length."""
    tail, makespan, operation, bits = graph.tail, -1, 0, random_bits(rng)
    for first in shop.job_starts:
        makespan = max(makespan, at(tail, first))
    for first in shop.job_starts:
        if at(tail, first) == makespan and (not operation or random_bits(rng) & 1):
            operation = first
    rest, length = makespan, 0
    while rest:
        path[length] = operation
        length += 1
        rest -= at(graph.duration, operation)
        following = at(graph.after, operation)
        by_job = 2 * at(tail, operation + 1) + (bits >> (length & 31) & 1) > 2 * at(tail, following)
        operation = operation + 1 if by_job else following
    return makespan, length


@inline
def _cannot_reach(graph: Graph, done: Ints, tail: Ints, sign: int, a: int, b: int) -> bool:
    """Tell whether the times or the order prove that no path leads from a to b."""
    return (a != b) & (
        (at(tail, a) - at(graph.duration, a) < at(tail, b))
        | (at(done, a) > at(done, b) - at(graph.duration, b))
        | (sign * at(graph.place, a) > sign * at(graph.place, b))
        | (min(at(graph.machine, a), at(graph.machine, b)) < 0)
    )


@inline
def _weigh_block(graph: Graph, search: _Search, start: int, end: int, sign: int) -> None:
    """Weigh the moves at one end of a block. The last end is the first of the mirrored graph."""
    done, tail = (graph.done, graph.tail) if sign > 0 else (graph.tail, graph.done)
    before, after = (graph.before, graph.after) if sign > 0 else (graph.after, graph.before)
    first = at(search.path, start)
    entry, own = at(done, at(before, first)), at(graph.duration, first)
    first_ready, first_rest = at(done, first - sign), at(tail, first + sign)
    # With the first operation taken out: when the others end, and the longest path off them.
    shifted, off_shifted = entry, 0
    # The longest paths over the block so far: through it, in by a job arc, out by one, or both.
    through, entering, leaving = own, first_ready + own, own + first_rest
    crossing = entering + first_rest
    for i in range(1, sign * (end - start) + 1):
        other = at(search.path, start + sign * i)
        time, ready, rest = (
            at(graph.duration, other),
            at(done, other - sign),
            at(tail, other + sign),
        )
        onward = at(tail, at(after, other))
        shifted = max(shifted, ready) + time
        off_shifted = max(off_shifted, shifted + rest)
        estimate = max(off_shifted, max(shifted, first_ready) + own + max(first_rest, onward))
        limit = HUGE if search.state[_HEAT] else search.state[_ESTIMATE]
        if estimate <= limit and _cannot_reach(graph, done, tail, sign, first + sign, other):
            _offer_shift(search, estimate, start, start + sign * i)
        ahead = max(entry, ready) + time
        estimate = max(
            ahead + max(rest, leaving), crossing, max(ahead + through, entering) + onward
        )
        if (
            estimate <= limit
            and i > 1
            and _cannot_reach(graph, done, tail, sign, first, other - sign)
        ):
            _offer_shift(search, estimate, start + sign * i, start)
        through, entering = through + time, max(entering, ready) + time
        leaving, crossing = max(leaving, through + rest), max(crossing, entering + rest)


@inline
def _offer_shift(search: _Search, estimate: int, source: int, target: int) -> None:
    operation, until = at(search.path, source), 0
    for i in range(source + 1, target + 1):
        until = max(until, at(search.tabu, _arc(at(search.path, i), operation)))
    for i in range(target, source):
        until = max(until, at(search.tabu, _arc(operation, at(search.path, i))))
    _offer(search, estimate, until, source, target, -1)


@inline
def _offer(
    search: _Search, estimate: int, until: int, source: int, target: int, option: int
) -> None:
    """Keep the best move, a random one of equals. Tabu moves are a last resort, drawn at random."""
    state = search.state
    if until > state[_STEP] and estimate >= state[_RECORD]:
        estimate = HUGE - 1
    elif state[_HEAT]:
        estimate += int(state[_HEAT] / 1024 * math.log(-math.log(uniform(search.rng))))
    if estimate <= state[_ESTIMATE]:
        state[_TIES] = 1 if estimate < state[_ESTIMATE] else state[_TIES] + 1
        if state[_TIES] == 1 or not below(search.rng, state[_TIES]):
            state[_ESTIMATE], state[_FROM], state[_TO] = estimate, source, target
            state[_OPTION] = option


@inline
def _weigh_machines(shop: Shop, graph: Graph, search: _Search, source: int) -> None:
    """Weigh moving a critical operation to its best place on each of its other machines."""
    done, tail, state = graph.done, graph.tail, search.state
    operation = search.path[source]
    ready, rest = at(done, operation - 1), at(tail, operation + 1)
    for option in range(at(shop.first_option, operation), at(shop.first_option, operation + 1)):
        machine, time = at(shop.machine, option), at(shop.duration, option)
        until = at(search.left_at, option)
        hopeless = ready + time + rest > (
            min(state[_ESTIMATE], state[_RECORD] - 1) if until > state[_STEP] else state[_ESTIMATE]
        )
        if machine == graph.machine[operation] or hopeless:
            continue
        previous, following, scanned = 0, at(graph.first, machine), 4
        while following and at(done, following) <= ready and at(tail, following) > rest:
            previous, following = following, at(graph.after, following)
            scanned += 1
        lowest, best = HUGE, -1
        while _cannot_reach(graph, done, tail, 1, operation + 1, previous) or not previous:
            estimate = max(ready, at(done, previous)) + time + max(rest, at(tail, following))
            scanned += 3
            if estimate < lowest and (
                not following or _cannot_reach(graph, done, tail, 1, following, operation - 1)
            ):
                lowest, best = estimate, previous
            if not following or (best >= 0 and at(tail, following) <= rest):
                break
            previous, following = following, at(graph.after, following)
        state[_WORK] += _SCAN_WORK * scanned
        if best >= 0:
            _offer(search, lowest, until, source, best, option)
