"""Beam search that builds the order from both ends, after Libralesso and others (2022).

A partial order's bound is the most, over machines, of its front, the work left and its back. Each
node grows at the end where fewer children stay under the best known makespan. Nodes are ranked by
their share of idle time at first, and more and more by their bound.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.kernels.jit import Flags, Ints, halted, helper, inline, ints, kernel
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel

#: Single precision, so that the processor weighs eight children at a time.
Singles = NDArray[np.float32]
_EXACT_BELOW = 2**24
#: A node's rows, with a value per machine: the front and back, their idle times, the work left.
_TIME, _IDLE, _LEFT, _ROWS = 0, 2, 4, 5
#: The rows of ``_Beam.children``, each with a value per job. The last two have a row per end.
_CLOCK, _SHARE, _BOUND = 0, 1, 3
#: The fields of ``_Beam.counts``: whether a child was left out for lack of room; nodes weighed.
_CUT, _WEIGHED = range(2)
_MAX_CELLS = 20_000_000


class _Beam(NamedTuple):
    times: Singles  # (machines, jobs)
    nodes: Singles  # (2, width, _ROWS, machines): this level and the next
    placed: NDArray[np.bool_]  # (2, width, jobs)
    moves: NDArray[np.int32]  # (jobs, width) per level: (parent * jobs + job) * 2 + end
    children: Singles
    guides: Singles  # (width) a heap of the children kept, the worst on top
    kept: Ints  # their moves
    counts: Ints


def descend_by_beams(
    model: FlowShopModel, order: Ints, work: int, rng: np.random.Generator, halt: Ints
) -> tuple[Ints, int]:
    """Return an order at least as good, and a lower bound.

    A beam tends to end just under its target, however much lower it could go. So the target is set
    well below the best makespan, and creeps back up on failure. Then the beam widens.
    """
    jobs, machines = model.times.shape
    node_work = 0.7 * (jobs + 30) * machines + 8 * jobs + 250
    left, bound, makespan = work / node_work, model.bound, model.makespan(order)
    width = max(1.0, left / jobs / 24)
    while left > 0 and bound < makespan and not halt[0]:
        aim = min(makespan * rng.uniform(0.001, 0.004), (makespan - bound) / 2)
        while left > 0 and bound < makespan and not halt[0]:
            target, weight = makespan - int(aim), np.exp(rng.uniform(-4, 0))
            found, complete, nodes = _beam_search(
                model, int(min(width, left / jobs + 1)), target, weight, halt
            )
            left -= nodes + 100_000 / node_work
            reached = target if found is None else model.makespan(found)
            bound = max(bound, reached) if complete else bound
            if found is not None and reached < makespan:
                order, makespan, aim = found, reached, min(aim, (reached - bound) / 2)
            elif aim < 1:
                break
            else:
                aim = aim / 3 if aim > makespan * 3e-4 else 0.0
        width *= 3
    return order, bound


def _beam_search(
    model: FlowShopModel, width: int, makespan: int, weight: float, halt: Ints
) -> tuple[Ints | None, bool, int]:
    """Return an order under the makespan, whether no node was left out, and the nodes weighed."""
    jobs, machines = model.times.shape
    width = max(1, min(width, _MAX_CELLS // max(jobs, _ROWS * machines)))
    beam = _Beam(
        np.ascontiguousarray(model.times.T, np.float32),
        np.zeros((2, width, _ROWS, machines), np.float32),
        np.zeros((2, width, jobs), np.bool_),
        np.zeros((jobs, width), np.int32),
        np.zeros((5, jobs), np.float32),
        np.zeros(width, np.float32),
        ints(width),
        ints(2),
    )
    beam.nodes[0, 0, _LEFT] = model.times.sum(axis=0)
    count = _search(beam, np.float32(makespan), np.float32(weight), halt)
    complete = not beam.counts[_CUT] and not halt[0] and int(model.times.sum()) < _EXACT_BELOW
    if not count:
        return None, complete, int(beam.counts[_WEIGHED])
    last = beam.nodes[jobs % 2, :count]
    node = int((last[:, _TIME] + last[:, _TIME + 1]).max(axis=1).argmin())
    ends: tuple[list[int], list[int]] = [], []
    for level in reversed(range(jobs)):
        rest, end = divmod(int(beam.moves[level, node]), 2)
        node, job = divmod(rest, jobs)
        ends[end].append(job)
    return np.array(ends[0][::-1] + ends[1], np.int64), complete, int(beam.counts[_WEIGHED])


@kernel
def _search(beam: _Beam, makespan: np.float32, weight: np.float32, halt: Ints) -> int:
    """Return how many complete orders were reached."""
    machines, jobs = beam.times.shape
    count = 1
    for level in range(jobs):
        nodes, placed, kept = beam.nodes[level & 1], beam.placed[level & 1], 0
        depth = np.float32((level + 1) / jobs)
        for parent in range(count):
            if halted(halt):
                return 0
            node = nodes[parent]
            end, fewest, highest = 0, jobs + 1, 0
            for side in range(2):
                _weigh_children(beam, node, placed[parent], side)
                viable, total = _viable(beam.children[_BOUND + side], makespan)
                if level == side or (
                    level > 1 and (viable < fewest or (viable == fewest and total > highest))
                ):
                    end, fewest, highest = side, viable, total
            other = np.float32(0)
            for k in range(machines):
                other += node[_IDLE + 1 - end, k] / max(node[_TIME + 1 - end, k], np.float32(1))
            bounds, guides = beam.children[_BOUND + end], beam.children[_SHARE + end]
            for job in range(jobs):
                idle = weight * (other + guides[job])
                guide = bounds[job] * (depth + (np.float32(1) - depth) * idle)
                guides[job] = guide if bounds[job] < makespan else np.float32(np.inf)
            room = len(beam.guides) - kept
            beam.counts[_CUT] |= fewest > room
            worst = np.float32(np.inf) if room else beam.guides[0]
            for job in range(jobs):
                if guides[job] < worst:
                    kept = _keep(beam, kept, guides[job], (parent * jobs + job) * 2 + end)
                    worst = beam.guides[0] if kept == len(beam.guides) else worst
        for i in range(kept):
            _grow(beam, level, i)
        beam.counts[_WEIGHED] += count
        count = kept
    return count


@inline
def _weigh_children(beam: _Beam, node: Singles, placed: Flags, end: int) -> None:
    """Find the bound and the idle share of adding each job at one end."""
    machines, jobs = beam.times.shape
    clock, share, bound = (
        beam.children[_CLOCK],
        beam.children[_SHARE + end],
        beam.children[_BOUND + end],
    )
    for job in range(jobs):
        clock[job] = share[job] = 0
        bound[job] = np.float32(np.inf) if placed[job] else np.float32(0)
    for step in range(machines):
        k = machines - 1 - step if end else step
        free, times = node[_TIME + end, k], beam.times[k]
        idle, rest = node[_IDLE + end, k] - free, node[_LEFT, k] + node[_TIME + 1 - end, k]
        for job in range(jobs):
            start = clock[job] if clock[job] > free else free
            clock[job] = finish = start + times[job]
            bound[job] = bound[job] if bound[job] > start + rest else start + rest
            share[job] += (idle + start) / (finish + np.float32(1e-3))


@inline
def _viable(bounds: Singles, makespan: np.float32) -> tuple[int, int]:
    """Return how many children stay under the makespan, and the sum of their bounds."""
    count = total = 0
    for job in range(len(bounds)):
        count += bounds[job] < makespan
        total += int(np.int32(min(bounds[job], np.float32(2**30)))) * (bounds[job] < makespan)
    return count, total


@helper
def _keep(beam: _Beam, count: int, guide: np.float32, move: int) -> int:
    """Add a child to the heap, in place of the worst if it is full. Return the heap's size."""
    guides, kept = beam.guides, beam.kept
    if count < len(guides):
        i, count = count, count + 1
        while i and guides[(i - 1) >> 1] < guide:
            guides[i], kept[i] = guides[(i - 1) >> 1], kept[(i - 1) >> 1]
            i = (i - 1) >> 1
    else:
        i = 0
        while 2 * i + 1 < count:
            worse = 2 * i + 1 + (guides[min(2 * i + 2, count - 1)] > guides[2 * i + 1])
            if guides[worse] <= guide:
                break
            guides[i], kept[i] = guides[worse], kept[worse]
            i = worse
    guides[i], kept[i] = guide, move
    return count


@inline
def _grow(beam: _Beam, level: int, i: int) -> None:
    machines, jobs = beam.times.shape
    move = beam.moves[level, i] = beam.kept[i]
    parent, job, end = (move >> 1) // jobs, (move >> 1) % jobs, move & 1
    old, new = beam.nodes[level & 1, parent], beam.nodes[~level & 1, i]
    was_placed, placed = beam.placed[level & 1, parent], beam.placed[~level & 1, i]
    for other in range(jobs):
        placed[other] = was_placed[other]
    placed[job], clock = True, np.float32(0)
    for step in range(machines):
        k = machines - 1 - step if end else step
        start = max(clock, old[_TIME + end, k])
        new[_TIME + end, k] = clock = start + beam.times[k, job]
        new[_IDLE + end, k] = old[_IDLE + end, k] + start - old[_TIME + end, k]
        new[_TIME + 1 - end, k], new[_IDLE + 1 - end, k] = (
            old[_TIME + 1 - end, k],
            old[_IDLE + 1 - end, k],
        )
        new[_LEFT, k] = old[_LEFT, k] - beam.times[k, job]
