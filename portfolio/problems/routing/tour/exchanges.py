"""Changes a tour by exchanges of two edges, and logs them so that they can be taken back."""

from typing import NamedTuple

from portfolio.kernels.jit import Ints, helper, ints
from portfolio.problems.routing.tour.two_level import FORWARD, Tour, exchange, step

#: The cells of ``ExchangeLog.counts``: how much of the log is in use, the work done so far in
#: candidate edges weighed, and how many Lin-Kernighan chains have been started. A struct
#: in their place makes runs 2 to 9% slower.
LOGGED, WORK, CHAINS = range(3)
LOG_SIZE = 8192
#: Stands for the nodes that a move does not have.
NO_NODE = -1
#: An exchange takes about as long as weighing this many candidate edges.
_EXCHANGE_WORK = 4


class ExchangeLog(NamedTuple):
    """What a search has done to its tour."""

    nodes: Ints  # (LOG_SIZE) the four nodes of each exchange, oldest first
    counts: Ints  # (3)
    added: Ints  # (nodes * 2) the chain that last added an edge at the node, and its other end


def new_log(size: int) -> ExchangeLog:
    """Return an empty log for a tour of so many nodes."""
    return ExchangeLog(ints(LOG_SIZE), ints(3), ints(2 * size))


@helper
def apply(tour: Tour, log: ExchangeLog, a: int, b: int, c: int, d: int) -> None:
    """Replace edges a-b and c-d by a-c and b-d, and log that."""
    exchange(tour, a, b, c, d)
    i = log.counts[LOGGED]
    log.nodes[i] = a
    log.nodes[i + 1] = b
    log.nodes[i + 2] = c
    log.nodes[i + 3] = d
    log.counts[LOGGED] = i + 4
    log.counts[WORK] += _EXCHANGE_WORK


@helper
def undo(tour: Tour, log: ExchangeLog, mark: int) -> None:
    """Take back the exchanges that were made since the log was ``mark`` long."""
    nodes = log.nodes
    for i in range(log.counts[LOGGED] - 4, mark - 1, -4):
        exchange(tour, nodes[i], nodes[i + 2], nodes[i + 1], nodes[i + 3])
        log.counts[WORK] += _EXCHANGE_WORK
    log.counts[LOGGED] = mark


@helper
def apply_move(
    tour: Tour, log: ExchangeLog, t1: int, t2: int, t3: int, t4: int, t5: int, t6: int
) -> None:
    """Replace t1-t2, t3-t4 and t5-t6 by t2-t3, t4-t5 and t6-t1, which must give a tour.

    If ``t5`` is ``NO_NODE``, it is a 2-opt move that ends with t4-t1.
    """
    direction = int(step(tour, t1, FORWARD) != t2)
    if step(tour, t4, direction) == t3:
        # One 2-opt move, or two in a row.
        apply(tour, log, t1, t2, t4, t3)
        if t5 != NO_NODE:
            apply(tour, log, t1, t4, t6, t5)
    elif step(tour, t6, direction) == t5:
        # The paths t2..t6 and t5..t3 are each reversed where they are.
        apply(tour, log, t1, t2, t6, t5)
        apply(tour, log, t2, t5, t3, t4)
    else:
        # The paths t2..t5 and t6..t3 trade places, and keep their direction.
        apply(tour, log, t1, t2, t3, t4)
        apply(tour, log, t1, t3, t6, t5)
        apply(tour, log, t3, t5, t2, t4)
