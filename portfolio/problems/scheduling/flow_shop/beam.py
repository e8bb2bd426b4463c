"""Beam search that builds the order from both ends, after Libralesso and others (2022).

A node is a partial order: some jobs at the front, and some at the back. Its bound is the most, over
machines, of its front, the work left and its back. Each node grows at the side where fewer children
stay under a target makespan. Children are ranked by a guide: their share of idle time at first,
and more and more their bound.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Flags, Ints, at, halted, helper, inline, ints, kernel
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel

#: Single precision, so that the processor weighs eight children at a time.
Singles = NDArray[np.float32]
#: Whole numbers below this are exact in single precision. Beyond it, a beam proves nothing.
_EXACT_BELOW = 2**24
#: Kernels would widen a sum with a plain 0.0 or 1.0 to double precision.
_ZERO = np.float32(0)
_ONE = np.float32(1)
_INFINITY = np.float32(np.inf)
_TINY = np.float32(1e-3)
#: A bound counts for at most this in a sum of bounds, which keeps it within 32 bits.
_HIGHEST_SUMMED = np.float32(2**30)

#: The sides of an order. Time runs backward at the back.
_FRONT = 0
_BACK = 1
#: The width is cut so that neither the moves nor a level's times take more cells than this.
_MAX_CELLS = 20_000_000
_CELLS_PER_MACHINE = 5


class BeamResult(NamedTuple):
    order: Ints | None  #: with a makespan under the target, if one was found
    is_exhaustive: bool  #: whether no node was left out, so that there is no better order
    nodes: int  #: how many were expanded


class _Level(NamedTuple):
    """The nodes that have placed the same number of jobs."""

    busy_until: Singles  # (width, sides, machines)
    idle: Singles  # (width, sides, machines)
    work_left: Singles  # (width, machines)
    is_placed: Flags  # (width, jobs)


class _Children(NamedTuple):
    """Scratch for the children of one node: one for each job at each side."""

    clock: Singles  # (jobs) when the job leaves the machine that is being weighed
    idle_share: Singles  # (sides, jobs) summed over machines
    bound: Singles  # (sides, jobs)
    guide: Singles  # (jobs) at the side that grows. Lower is better, and infinite is not viable.


class _Heap(NamedTuple):
    """The children kept for the next level, with the worst guide on top."""

    guides: Singles  # (width)
    moves: Ints  # (width)


class _Beam(NamedTuple):
    times: Singles  # (machines, jobs), never written
    target: np.float32
    idle_weight: np.float32
    moves: NDArray[np.int32]  # (jobs, width) per level and node: (parent * jobs + job) * 2 + side
    children: _Children
    heap: _Heap


def beam_search(
    model: FlowShopModel, width: int, target: int, idle_weight: float, halt: Halt
) -> BeamResult:
    """Look for an order with a makespan under ``target``, keeping ``width`` nodes per level.

    ``idle_weight`` says how much idle time counts in the guide, against the bound.
    """
    jobs, machines = model.times.shape
    width = max(1, min(width, _MAX_CELLS // max(jobs, _CELLS_PER_MACHINE * machines)))
    beam = _Beam(
        times=np.ascontiguousarray(model.times.T, np.float32),
        target=np.float32(target),
        idle_weight=np.float32(idle_weight),
        moves=np.zeros((jobs, width), np.int32),
        children=_Children(_singles(jobs), _singles(2, jobs), _singles(2, jobs), _singles(jobs)),
        heap=_Heap(_singles(width), ints(width)),
    )
    even = _new_level(width, jobs, machines)
    odd = _new_level(width, jobs, machines)
    even.work_left[0] = model.loads
    leaves, nodes, has_cut = _search(beam, even, odd, halt)

    order = None
    if leaves:
        busy_until = (odd if jobs % 2 else even).busy_until[:leaves]
        makespans = (busy_until[:, _FRONT] + busy_until[:, _BACK]).max(axis=1)
        order = _order_of(beam, int(makespans.argmin()))
    is_exact = model.total_time < _EXACT_BELOW
    return BeamResult(order, is_exact and not has_cut and not halt[0], nodes)


def _singles(*shape: int) -> Singles:
    return np.zeros(shape, np.float32)


def _new_level(width: int, jobs: int, machines: int) -> _Level:
    return _Level(
        busy_until=_singles(width, 2, machines),
        idle=_singles(width, 2, machines),
        work_left=_singles(width, machines),
        is_placed=np.zeros((width, jobs), np.bool_),
    )


def _order_of(beam: _Beam, leaf: int) -> Ints:
    """Return the order of jobs that a node of the last level stands for."""
    jobs = ints(len(beam.moves))
    sides = ints(len(beam.moves))
    _trace(beam.moves, leaf, jobs, sides)
    return np.concatenate((jobs[sides == _FRONT], jobs[sides == _BACK][::-1]))


@kernel
def _trace(moves: NDArray[np.int32], leaf: int, jobs: Ints, sides: Ints) -> None:
    """Write the job and the side of each move on the way from the root to a leaf."""
    node = leaf
    for depth in range(len(moves) - 1, -1, -1):
        node, jobs[depth], sides[depth] = _unpack(int(moves[depth, node]), len(moves))


@inline
def _unpack(move: int, jobs: int) -> tuple[int, int, int]:
    """Return a move's parent, job and side."""
    return (move >> 1) // jobs, (move >> 1) % jobs, move & 1


@kernel
def _search(beam: _Beam, level: _Level, next_level: _Level, halt: Halt) -> tuple[int, int, bool]:
    """Grow the root, which is the first node of ``level``. The two levels take turns.

    Return how many leaves were reached, how many nodes were expanded, and whether any child was
    left out for lack of room.
    """
    jobs = len(beam.moves)
    count = 1
    expanded = 0
    has_cut = False
    for depth in range(jobs):
        kept = 0
        for node in range(count):
            if halted(halt):
                return 0, expanded, has_cut
            side, viable = _choose_side(beam, level, node, depth)
            has_cut |= viable > len(beam.heap.guides) - kept
            _set_guides(beam, level, node, side, depth)
            kept = _keep_best(beam.heap, kept, beam.children.guide, node, side)
        for child in range(kept):
            beam.moves[depth, child] = beam.heap.moves[child]
            _make_child(beam, level, next_level, child)
        expanded += count
        count = kept
        level, next_level = next_level, level
    return count, expanded, has_cut


@inline
def _choose_side(beam: _Beam, level: _Level, node: int, depth: int) -> tuple[int, int]:
    """Weigh a node's children. Return the side to grow, and how many children are viable there.

    The first job goes to the front and the second to the back. After that, the side with fewer
    viable children wins, and then the one with higher bounds.
    """
    chosen = _FRONT
    fewest = len(beam.moves) + 1
    highest = 0
    for side in range(2):
        _weigh_children(beam, level, node, side)
        viable, total = _count_viable(beam.children.bound[side], beam.target)
        is_tighter = viable < fewest or (viable == fewest and total > highest)
        if depth == side or (depth > 1 and is_tighter):
            chosen = side
            fewest = viable
            highest = total
    return chosen, fewest


@inline
def _weigh_children(beam: _Beam, level: _Level, node: int, side: int) -> None:
    """Find the bound and the idle share of adding each job at one side."""
    machines, jobs = beam.times.shape
    clock = beam.children.clock
    idle_share = beam.children.idle_share[side]
    bound = beam.children.bound[side]
    is_placed = level.is_placed[node]
    busy_until = level.busy_until[node, side]
    opposite = level.busy_until[node, 1 - side]
    idle = level.idle[node, side]
    work_left = level.work_left[node]
    for job in range(jobs):
        clock[job] = _ZERO
        idle_share[job] = _ZERO
        bound[job] = _INFINITY if is_placed[job] else _ZERO
    for step in range(machines):
        machine = step if side == _FRONT else machines - 1 - step
        times = beam.times[machine]
        free = at(busy_until, machine)
        minus_load = at(idle, machine) - free
        rest = at(work_left, machine) + at(opposite, machine)
        # Conditions in place of max() let the compiler turn this loop into vector code.
        for job in range(jobs):
            start = clock[job] if clock[job] > free else free
            end = start + times[job]
            clock[job] = end
            bound[job] = bound[job] if bound[job] > start + rest else start + rest
            idle_share[job] += (minus_load + start) / (end + _TINY)


@inline
def _count_viable(bounds: Singles, target: np.float32) -> tuple[int, int]:
    """Return how many children stay under the target, and the sum of their bounds."""
    count = 0
    total = 0
    for job in range(len(bounds)):
        is_viable = bounds[job] < target
        count += is_viable
        total += int(np.int32(min(bounds[job], _HIGHEST_SUMMED))) * is_viable
    return count, total


@inline
def _set_guides(beam: _Beam, level: _Level, node: int, side: int, depth: int) -> None:
    """Work out the guide of each child at one side, from its bound and its idle share."""
    machines, jobs = beam.times.shape
    progress = np.float32((depth + 1) / jobs)
    opposite_share = _ZERO
    for machine in range(machines):
        span = max(level.busy_until[node, 1 - side, machine], _ONE)
        opposite_share += level.idle[node, 1 - side, machine] / span
    bounds = beam.children.bound[side]
    idle_share = beam.children.idle_share[side]
    for job in range(jobs):
        idleness = beam.idle_weight * (opposite_share + idle_share[job])
        guide = bounds[job] * (progress + (_ONE - progress) * idleness)
        beam.children.guide[job] = guide if bounds[job] < beam.target else _INFINITY


@inline
def _keep_best(heap: _Heap, size: int, guides: Singles, node: int, side: int) -> int:
    """Add a node's children to the heap, as far as they beat its worst. Return its new size."""
    jobs = len(guides)
    width = len(heap.guides)
    worst = heap.guides[0] if size == width else _INFINITY
    for job in range(jobs):
        if guides[job] < worst:
            size = _push(heap, size, guides[job], (node * jobs + job) * 2 + side)
            if size == width:
                worst = heap.guides[0]
    return size


@helper
def _push(heap: _Heap, size: int, guide: np.float32, move: int) -> int:
    """Add a child to the heap, in place of the worst if it is full. Return the heap's size."""
    guides, moves = heap
    if size < len(guides):
        hole = size
        size += 1
        while hole > 0:
            above = (hole - 1) >> 1
            if guides[above] >= guide:
                break
            guides[hole] = guides[above]
            moves[hole] = moves[above]
            hole = above
    else:
        hole = 0
        while 2 * hole + 1 < size:
            left = 2 * hole + 1
            right = min(left + 1, size - 1)
            # Adding the comparison avoids a branch that is hard to predict.
            worse = left + (guides[right] > guides[left])
            if guides[worse] <= guide:
                break
            guides[hole] = guides[worse]
            moves[hole] = moves[worse]
            hole = worse
    guides[hole] = guide
    moves[hole] = move
    return size


@inline
def _make_child(beam: _Beam, old: _Level, new: _Level, child: int) -> None:
    """Write the node that a move of the heap leads to, at the same index of the next level."""
    machines, jobs = beam.times.shape
    parent, job, side = _unpack(beam.heap.moves[child], jobs)
    was_placed = old.is_placed[parent]
    is_placed = new.is_placed[child]
    for other in range(jobs):
        is_placed[other] = was_placed[other]
    is_placed[job] = True
    end = _ZERO
    for step in range(machines):
        machine = step if side == _FRONT else machines - 1 - step
        duration = beam.times[machine, job]
        free = old.busy_until[parent, side, machine]
        start = max(end, free)
        end = start + duration
        new.busy_until[child, side, machine] = end
        new.idle[child, side, machine] = old.idle[parent, side, machine] + start - free
        new.busy_until[child, 1 - side, machine] = old.busy_until[parent, 1 - side, machine]
        new.idle[child, 1 - side, machine] = old.idle[parent, 1 - side, machine]
        new.work_left[child, machine] = old.work_left[parent, machine] - duration
