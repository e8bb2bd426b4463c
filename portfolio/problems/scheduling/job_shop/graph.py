"""A schedule as a graph of job and machine arcs, with every operation's longest paths.

It keeps a topological order, so after a move only the paths from the changed place are redone.
The hottest loops write to unsigned indices, which spares numba's test for a negative one.
"""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Ints, at, helper, inline, ints, kernel
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing, Shop

#: The first gap stands for "no operation". Its times are 0, and its links may be overwritten.
NO_OPERATION = 0
NO_MACHINE = -1
#: Directions in time. Adding one to an operation gives the next step of its job that way.
FORWARD = 1
BACKWARD = -1


class Graph(NamedTuple):
    """The disjunctive graph of one schedule. Arrays are per operation or gap, unless noted."""

    order: Ints  # the operations, topologically
    position: Ints  # in that order
    option: Ints
    machine: Ints  # NO_MACHINE for a gap
    duration: Ints
    predecessor: Ints  # on its machine
    successor: Ints  # on its machine
    first: Ints  # per machine: its first operation
    end: Ints  # the earliest: the longest path up to and with the operation
    tail: Ints  # the longest path from its start to the end of the schedule
    is_carried: Ints  # scratch, all 0 between moves
    carried: Ints  # scratch


def new_graph(model: JobShopModel, sequencing: Sequencing) -> Graph:
    """Return the timed graph of a sequencing, which it leaves unchanged."""
    size = len(sequencing.option)
    graph = Graph(
        order=sequencing.order.copy(),
        position=ints(size),
        option=sequencing.option.copy(),
        machine=ints(size, NO_MACHINE),
        duration=ints(size),
        predecessor=ints(size),
        successor=ints(size),
        first=ints(model.shop.machines),
        end=ints(size),
        tail=ints(size),
        is_carried=ints(size),
        carried=ints(size),
    )
    _link_all(model.shop, graph)
    return graph


def narrowed(graph: Graph, low: int, high: int) -> Graph:
    """Return a window on a graph, in which only the operations of ``order[low:high]`` move.

    Those before it keep their ends, and those after it their tails, so a move is retimed within the
    window alone. Their positions lie outside its order. It writes to the graph's own arrays.
    """
    return graph._replace(order=graph.order[low:high], position=graph.position - low)


def timed(model: JobShopModel, sequencing: Sequencing) -> Solution:
    """Return the solution in which every operation starts as early as it can."""
    graph = new_graph(model, sequencing)
    starts = graph.end - graph.duration
    return np.concatenate((graph.option[model.numbers], starts[model.numbers]))


@inline
def lies_beyond(graph: Graph, operation: int) -> bool:
    """Tell whether an operation is none, or comes after the graph's window."""
    return (operation == NO_OPERATION) | (at(graph.position, operation) >= len(graph.order))


@helper
def move(shop: Shop, graph: Graph, operation: int, option: int, previous: int) -> int:
    """Put an operation after ``previous`` on its option's machine, and retime the graph.

    After ``NO_OPERATION`` it goes first. The move must not close a cycle. Return how many
    operations were visited.
    """
    _unlink(graph, operation)
    _link(shop, graph, operation, option, previous)
    low = high = graph.position[operation]
    following = graph.successor[operation]
    if previous != NO_OPERATION and graph.position[previous] > high:
        high = graph.position[previous]
        _carry(graph, graph.predecessor, low, high, FORWARD)
    elif following != NO_OPERATION and graph.position[following] < low:
        low = graph.position[following]
        _carry(graph, graph.successor, high, low, BACKWARD)
    _retime(graph, low, high)
    return len(graph.order) + 2 * (high - low)


@kernel
def _link_all(shop: Shop, graph: Graph) -> None:
    """Fill in a new graph from its ``order`` and ``option``."""
    last = len(graph.order) - 1
    for position in range(last, -1, -1):
        operation = graph.order[position]
        graph.position[operation] = position
        _link(shop, graph, operation, graph.option[operation], NO_OPERATION)
    _retime(graph, 0, last)


@inline
def _unlink(graph: Graph, operation: int) -> None:
    """Take an operation off its machine."""
    previous = graph.predecessor[operation]
    following = graph.successor[operation]
    graph.successor[previous] = following
    graph.predecessor[following] = previous
    if previous == NO_OPERATION:
        graph.first[graph.machine[operation]] = following


@inline
def _link(shop: Shop, graph: Graph, operation: int, option: int, previous: int) -> None:
    """Put an operation on its option's machine, after ``previous``."""
    machine = shop.machine[option]
    graph.option[operation] = option
    graph.machine[operation] = machine
    graph.duration[operation] = shop.duration[option]
    if previous == NO_OPERATION:
        following = graph.first[machine]
        graph.first[machine] = operation
    else:
        following = graph.successor[previous]
        graph.successor[previous] = operation
    graph.predecessor[operation] = previous
    graph.successor[operation] = following
    graph.predecessor[following] = operation


@inline
def _retime(graph: Graph, low: int, high: int) -> None:
    """Redo the ends from position ``low`` on, and the tails from position ``high`` back."""
    for position in range(low, len(graph.order)):
        operation = at(graph.order, position)
        start = max(at(graph.end, operation - 1), at(graph.end, at(graph.predecessor, operation)))
        graph.end[np.uint64(operation)] = start + at(graph.duration, operation)
    for position in range(high, -1, -1):
        operation = at(graph.order, position)
        rest = max(at(graph.tail, operation + 1), at(graph.tail, at(graph.successor, operation)))
        graph.tail[np.uint64(operation)] = rest + at(graph.duration, operation)


@inline
def _carry(graph: Graph, behind: Ints, source: int, target: int, direction: int) -> None:
    """Mend the order: carry the operation at ``source``, and all that wait for it, past ``target``.

    ``behind`` gives each operation's neighbour on its machine, against the direction.
    """
    is_carried = graph.is_carried
    carried = graph.carried
    carried[0] = graph.order[source]
    is_carried[carried[0]] = 1
    count = 1
    vacant = source
    for distance in range(1, direction * (target - source) + 1):
        operation = at(graph.order, source + direction * distance)
        waits = at(is_carried, operation - direction) | at(is_carried, at(behind, operation))
        is_carried[np.uint64(operation)] = waits
        # A branch here is hard to predict. So write to both lists, and advance only one.
        carried[np.uint64(count)] = operation
        graph.order[np.uint64(vacant)] = operation
        graph.position[np.uint64(operation)] = vacant
        count += waits
        vacant += direction * (1 - waits)
    for i in range(count):
        operation = carried[i]
        graph.order[np.uint64(vacant)] = operation
        graph.position[np.uint64(operation)] = vacant
        is_carried[np.uint64(operation)] = 0
        vacant += direction
