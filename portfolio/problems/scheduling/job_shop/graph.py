"""A schedule as a graph of job and machine arcs, with every operation's longest paths.

It keeps a topological order, so after a move only the paths from the changed place are redone.
"""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Ints, at, helper, inline, ints, kernel
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing, Shop


class Graph(NamedTuple):
    """Per operation or gap, unless noted."""

    order: Ints  # the operations, topologically
    place: Ints  # in that order
    option: Ints
    machine: Ints  # -1 for a gap
    duration: Ints
    before: Ints  # on its machine, or 0
    after: Ints
    first: Ints  # per machine
    done: Ints  # its earliest end
    tail: Ints  # the longest path from its start to the end
    marked: Ints  # scratch, all 0
    held: Ints  # scratch


def new_graph(model: JobShopModel, sequencing: Sequencing) -> Graph:
    size = len(sequencing.option)
    graph = Graph(
        order=sequencing.order.copy(),
        place=ints(size),
        option=sequencing.option.copy(),
        machine=ints(size, -1),
        duration=ints(size),
        before=ints(size),
        after=ints(size),
        first=ints(model.shop.machines),
        done=ints(size),
        tail=ints(size),
        marked=ints(size),
        held=ints(size),
    )
    _load(model.shop, graph)
    return graph


def timed(model: JobShopModel, sequencing: Sequencing) -> Solution:
    """Return the solution in which every operation starts as early as it can."""
    graph = new_graph(model, sequencing)
    starts = graph.done - graph.duration
    return np.concatenate((graph.option[model.numbers], starts[model.numbers]))


@kernel
def _load(shop: Shop, graph: Graph) -> None:
    for i in range(len(graph.order) - 1, -1, -1):
        operation = graph.order[i]
        graph.place[operation] = i
        _insert(shop, graph, operation, graph.option[operation], 0)
    _retime(graph, 0, len(graph.order) - 1)


@inline
def _insert(shop: Shop, graph: Graph, operation: int, option: int, previous: int) -> None:
    machine = shop.machine[option]
    graph.option[operation], graph.machine[operation] = option, machine
    graph.duration[operation] = shop.duration[option]
    following = graph.after[previous] if previous else graph.first[machine]
    graph.before[operation], graph.after[operation] = previous, following
    graph.before[following] = graph.after[previous] = operation
    if not previous:
        graph.first[machine] = operation


@inline
def _retime(graph: Graph, low: int, high: int) -> None:
    order, done, tail, duration = graph.order, graph.done, graph.tail, graph.duration
    for i in range(low, len(order)):
        o = at(order, i)
        done[np.uint64(o)] = max(at(done, o - 1), at(done, at(graph.before, o))) + at(duration, o)
    for i in range(high, -1, -1):
        o = at(order, i)
        tail[np.uint64(o)] = max(at(tail, o + 1), at(tail, at(graph.after, o))) + at(duration, o)


@helper
def move(shop: Shop, graph: Graph, operation: int, option: int, previous: int) -> int:
    """Put an operation after ``previous`` on its option's machine, or first if that is 0.

    The move must not close a cycle. Return how many operations were retimed.
    """
    before, after = graph.before[operation], graph.after[operation]
    graph.after[before], graph.before[after] = after, before
    if not before:
        graph.first[graph.machine[operation]] = after
    _insert(shop, graph, operation, option, previous)
    low = high = graph.place[operation]
    following = graph.after[operation]
    if previous and graph.place[previous] > high:
        high = graph.place[previous]
        _carry(graph, graph.before, low, high, 1)
    elif following and graph.place[following] < low:
        low = graph.place[following]
        _carry(graph, graph.after, high, low, -1)
    _retime(graph, low, high)
    return len(graph.order) + 2 * (high - low)


@inline
def _carry(graph: Graph, behind: Ints, start: int, stop: int, sign: int) -> None:
    """Carry the operation at ``start``, and all that depends on it, past the place ``stop``."""
    order, place, marked, held = graph.order, graph.place, graph.marked, graph.held
    held[0], count, free = order[start], 1, start
    marked[held[0]] = 1
    for i in range(1, sign * (stop - start) + 1):
        o = at(order, start + sign * i)
        depends = at(marked, o - sign) | at(marked, at(behind, o))
        marked[np.uint64(o)], held[np.uint64(count)] = depends, o
        order[np.uint64(free)], place[np.uint64(o)] = o, free
        count += depends
        free += sign * (1 - depends)
    for i in range(count):
        o = held[i]
        order[np.uint64(free)], place[np.uint64(o)], marked[np.uint64(o)] = o, free, 0
        free += sign
