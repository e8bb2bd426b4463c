"""Squeezes a schedule under a deadline, and then works off the conflicts that this causes.

Links, resources and stocks may all be violated, at a cost. Each activity in turn takes the mode
and the start that cost least. After each such sweep, what is still violated gets more weight, which
drives the search out of local minima. Once nothing is, the deadline moves up by a tick.

Resources are kept tick by tick, so durations should be only a few ticks long.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import (
    Floats,
    Ints,
    Rng,
    at,
    below,
    halted,
    helper,
    inline,
    ints,
    kernel,
    shuffle,
)
from portfolio.problems.scheduling.multi_mode.choice import Choice, new_choice, switch
from portfolio.problems.scheduling.multi_mode.model import Listed, Modes
from portfolio.problems.search.copying import copy

#: An activity is tried up to so many ticks beyond what its links allow.
_REACH = 2
#: A sweep adds this to the weight of what is violated. Weights begin at 1, and never fall below.
_GROWTH = 1.0
#: A stock concerns all activities at once, so its weight grows more slowly.
_STOCK_GROWTH = 0.5
#: A sweep multiplies the other weights by this.
_DECAY = 0.975
#: The work of moving an activity, and of looking at one resource in one tick.
_MOVE_WORK = 80
_CELL_WORK = 2


class _Board(NamedTuple):
    """A schedule with conflicts, and the weights of its constraints."""

    choice: Choice
    start: Ints  # per activity
    end: Ints
    free: Ints  # (resources, ticks); negative where a resource is overloaded
    link: Ints  # per arc of ``Modes.links``: a number that it shares with its mirror image
    scale: Floats  # per resource: 1 / its typical demand
    tick_weight: Floats  # (resources, ticks)
    link_weight: Floats
    stock_weight: Floats
    # Scratch, per tick: what starting there costs, ending there, and running up to there.
    start_cost: Floats
    end_cost: Floats
    running_cost: Floats
    sweep: Ints  # the activities


def squeeze(modes: Modes, listed: Listed, work: int, rng: Rng, halt: Halt) -> Listed:
    """Search from a valid schedule for so much work, and return the shortest valid one met."""
    size = len(listed.mode)
    end = listed.start + modes.placing.duration[listed.mode]
    link = _link_numbers(modes)
    makespan = int(end.max())
    cells = (len(modes.capacity), makespan)
    board = _Board(
        choice=new_choice(modes, listed.mode),
        start=listed.start.copy(),
        end=end,
        free=modes.capacity[:, None] + ints(cells),
        link=link,
        scale=(modes.demand > 0).sum(axis=0) / modes.demand.sum(axis=0),
        tick_weight=np.ones(cells),
        link_weight=np.ones(len(link)),
        stock_weight=np.ones(len(modes.stock)),
        start_cost=np.zeros(makespan + 1),
        end_cost=np.zeros(makespan + 1),
        running_cost=np.zeros(makespan + 1),
        sweep=np.arange(size),
    )
    best = Listed(ints(size), ints(size))
    _squeeze(modes, board, work, best, rng, halt)
    return best


def _link_numbers(modes: Modes) -> Ints:
    links = modes.links
    size = len(links.duration)
    row = np.arange(2 * size).repeat(np.diff(links.first))
    pair = np.where(row < size, links.origin * size + row, (row - size) * size + links.origin)
    return np.unique(pair, return_inverse=True)[1]


@kernel
def _squeeze(modes: Modes, board: _Board, work: int, best: Listed, rng: Rng, halt: Halt) -> None:
    """Write the shortest valid schedule into ``best``. Overwrites the board."""
    for activity in range(len(board.start)):
        _hold(modes, board, activity, 1)
    deadline = 0
    while True:
        if not _weigh_conflicts(modes, board):
            copy(board.choice.mode, best.mode)
            copy(board.start, best.start)
            deadline = _makespan(board) - 1
        work -= len(modes.links.origin) + board.free.size
        shuffle(rng, board.sweep, len(board.sweep))
        for turn in range(len(board.sweep)):
            if deadline < modes.bound or work <= 0 or halted(halt):
                return
            work -= _move(modes, board, board.sweep[turn], deadline, rng)


@inline
def _makespan(board: _Board) -> int:
    makespan = 0
    for activity in range(len(board.end)):
        makespan = max(makespan, board.end[activity])
    return makespan


@inline
def _hold(modes: Modes, board: _Board, activity: int, sign: int) -> None:
    """Take an activity's resources or, with a sign of -1, give them back."""
    mode = at(board.choice.mode, activity)
    for resource in range(len(modes.capacity)):
        demand = sign * modes.demand[mode, resource]
        if demand:
            for tick in range(np.uint64(board.start[activity]), np.uint64(board.end[activity])):
                board.free[resource, tick] -= demand


@helper
def _weigh_conflicts(modes: Modes, board: _Board) -> bool:
    """Raise the weights of what is violated, and lower the others. Tell whether anything is."""
    has_conflict = False
    for resource in range(len(modes.capacity)):
        for tick in range(board.free.shape[1]):
            is_violated = board.free[resource, tick] < 0
            weight = board.tick_weight[resource, tick]
            board.tick_weight[resource, tick] = _reweighed(weight, is_violated, _GROWTH)
            has_conflict |= is_violated
    links = modes.links
    for activity in range(len(board.start)):
        for arc in range(links.first[activity], links.first[activity + 1]):
            is_violated = at(board.end, at(links.origin, arc)) > board.start[activity]
            link = at(board.link, arc)
            board.link_weight[link] = _reweighed(at(board.link_weight, link), is_violated, _GROWTH)
            has_conflict |= is_violated
    for stock in range(len(modes.stock)):
        is_violated = board.choice.left[stock] < 0
        board.stock_weight[stock] = _reweighed(
            board.stock_weight[stock], is_violated, _STOCK_GROWTH
        )
        has_conflict |= is_violated
    return has_conflict


@inline
def _reweighed(weight: float, is_violated: bool, growth: float) -> float:
    return weight + growth if is_violated else max(1.0, weight * _DECAY)


@helper
def _move(modes: Modes, board: _Board, activity: int, deadline: int, rng: Rng) -> int:
    """Give an activity the mode and start that cost least; of equal ones, any. Return the work."""
    _hold(modes, board, activity, -1)
    first, last = _price_links(modes, board, activity, deadline)
    lowest = math.inf
    best_mode = 0
    best_start = 0
    ties = 0
    work = _MOVE_WORK
    for mode in range(modes.first[activity], modes.first[activity + 1]):
        duration = at(modes.placing.duration, mode)
        mode_cost = _stock_cost(modes, board, mode)
        if mode_cost > lowest or duration > last - first:
            continue
        _price_resources(modes, board, mode, first, last)
        work += _CELL_WORK * (last - first) * (1 + len(modes.capacity))
        for start in range(first, last - duration + 1):
            end = start + duration
            cost = at(board.running_cost, end) - at(board.running_cost, start)
            cost += mode_cost + at(board.start_cost, start) + at(board.end_cost, end)
            if cost <= lowest:
                ties = ties + 1 if cost == lowest else 1
                lowest = cost
                if below(rng, ties) == 0:
                    best_mode = mode
                    best_start = start
    switch(modes, board.choice, best_mode)
    board.start[activity] = best_start
    board.end[activity] = best_start + at(modes.placing.duration, best_mode)
    _hold(modes, board, activity, 1)
    return work


@inline
def _price_links(modes: Modes, board: _Board, activity: int, deadline: int) -> tuple[int, int]:
    """Return the ticks between which an activity is tried, and fill in what its links cost there.

    Its shortest mode fits between them.
    """
    links = modes.links
    backward_row = len(board.start) + activity
    arcs_in = range(at(links.first, activity), at(links.first, activity + 1))
    arcs_out = range(at(links.first, backward_row), at(links.first, backward_row + 1))
    earliest = at(links.head, activity)
    latest = deadline - at(links.head, backward_row)
    ready = earliest
    for arc in arcs_in:
        ready = max(ready, at(board.end, at(links.origin, arc)))
    due = latest
    for arc in arcs_out:
        due = min(due, at(board.start, at(links.origin, arc)))
    duration = board.end[activity] - board.start[activity]
    first = max(earliest, min(ready, due - duration) - _REACH)
    last = min(latest, max(due, ready + duration) + _REACH)
    for tick in range(np.uint64(first), np.uint64(last + 1)):
        board.start_cost[tick] = 0.0
        board.end_cost[tick] = 0.0
    for arc in arcs_in:
        end = at(board.end, at(links.origin, arc))
        for tick in range(first, min(end, last + 1)):
            board.start_cost[tick] += at(board.link_weight, at(board.link, arc)) * (end - tick)
    for arc in arcs_out:
        start = at(board.start, at(links.origin, arc))
        for tick in range(max(start + 1, first), last + 1):
            board.end_cost[tick] += at(board.link_weight, at(board.link, arc)) * (tick - start)
    return first, last


@inline
def _price_resources(modes: Modes, board: _Board, mode: int, first: int, last: int) -> None:
    """Fill in what a mode would add to the overloads, from the first tick up to each other."""
    total = 0.0
    board.running_cost[first] = total
    for tick in range(np.uint64(first), np.uint64(last)):
        cost = 0.0
        for resource in range(len(modes.capacity)):
            demand = modes.demand[mode, resource]
            added = min(demand, max(demand - board.free[resource, tick], 0))
            cost += added * board.scale[resource] * board.tick_weight[resource, tick]
        total += cost
        board.running_cost[tick + np.uint64(1)] = total


@inline
def _stock_cost(modes: Modes, board: _Board, mode: int) -> float:
    """Return the weighted overdraft that a switch to this mode would leave."""
    old = at(board.choice.mode, at(modes.activity, mode))
    cost = 0.0
    for stock in range(len(modes.stock)):
        left = board.choice.left[stock] + modes.use[old, stock] - modes.use[mode, stock]
        cost += max(-left, 0) * modes.stock_scale[stock] * board.stock_weight[stock]
    return cost
