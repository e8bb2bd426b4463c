"""Simulated annealing with random 2-opt moves and segment swaps along candidate edges.

The nodes of a move are named as in ``moves``.
"""

import math

from portfolio.kernels.jit import (
    Ints,
    Rng,
    at,
    below,
    halted,
    inline,
    kernel,
    new_rng,
    random_bits,
    uniform,
)
from portfolio.problems.routing.tour.candidates import WIDTH, Neighbours
from portfolio.problems.routing.tour.exchanges import (
    LOGGED,
    NO_NODE,
    ExchangeLog,
    apply_move,
    new_log,
)
from portfolio.problems.routing.tour.search import TourSearch
from portfolio.problems.routing.tour.space import FIXED, Space, distance
from portfolio.problems.routing.tour.two_level import (
    Tour,
    between,
    new_tour,
    position,
    step,
    tour_order,
)

#: The first and the last temperature, in typical edge lengths. It falls geometrically, in stages.
_HOT = 0.25
_COLD = 0.01
_STAGES = 200
#: A move that loses so many temperatures has almost no chance, and is refused without a draw.
_HOPELESS_LOSS = 9


def anneal(search: TourSearch, order: Ints, proposals: int, seed: int, halt: Ints) -> Ints:
    """Return the order that is left after proposing so many moves."""
    space = search.model.space
    candidates = search.candidates
    tour = new_tour(order)
    _anneal(
        space,
        candidates.neighbours,
        tour,
        new_log(space.size),
        candidates.typical_length,
        proposals // _STAGES,
        new_rng(seed),
        halt,
    )
    return tour_order(tour)


@kernel
def _anneal(
    space: Space,
    neighbours: Neighbours,
    tour: Tour,
    log: ExchangeLog,
    typical_length: float,
    proposals_per_stage: int,
    rng: Rng,
    halt: Ints,
) -> None:
    """Change ``tour`` in place."""
    for stage in range(_STAGES):
        temperature = typical_length * _HOT * (_COLD / _HOT) ** (stage / _STAGES)
        for _ in range(proposals_per_stage):
            if halted(halt):
                return
            t1 = below(rng, space.size)
            bits = random_bits(rng)
            ahead = bits & 1
            is_swap = (bits >> 1) & 1
            t2 = step(tour, t1, ahead)
            slot3 = _random_slot(t2, rng)
            t3 = at(neighbours.nodes, slot3)
            # A 2-opt move needs t4 before t3, and a swap after it.
            t4 = step(tour, t3, ahead ^ is_swap ^ 1)
            length12 = distance(space, t1, t2)
            length34 = distance(space, t3, t4)
            if min(length12, length34) == FIXED or t3 in (t1, t2, step(tour, t2, ahead)):
                continue
            gain = length12 + length34 - at(neighbours.lengths, slot3)
            t5 = t6 = NO_NODE
            if is_swap:
                slot5 = _random_slot(t4, rng)
                t5 = at(neighbours.nodes, slot5)
                sign = 1 - 2 * ahead
                is_inside = between(
                    sign * position(tour, t2), sign * position(tour, t5), sign * position(tour, t3)
                )
                if not is_inside or t5 == t3:
                    continue
                t6 = step(tour, t5, ahead)
                length56 = distance(space, t5, t6)
                if length56 == FIXED:
                    continue
                gain += length56 - at(neighbours.lengths, slot5)
            gain -= distance(space, t6 if is_swap else t4, t1)
            if _is_accepted(gain, temperature, rng):
                log.counts[LOGGED] = 0  # no move is taken back
                apply_move(tour, log, t1, t2, t3, t4, t5, t6)


@inline
def _random_slot(node: int, rng: Rng) -> int:
    """Draw one of a node's candidate edges. The lesser of two draws favours the short ones."""
    return node * WIDTH + min(below(rng, WIDTH), below(rng, WIDTH))


@inline
def _is_accepted(gain: int, temperature: float, rng: Rng) -> bool:
    """Apply the Metropolis rule."""
    if gain >= 0:
        return True
    return gain > -_HOPELESS_LOSS * temperature and gain > temperature * math.log(uniform(rng))
