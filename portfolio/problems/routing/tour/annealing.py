"""Simulated annealing with random 2-opt moves and segment swaps along candidate edges."""

import math

from portfolio.kernels.jit import (
    Ints,
    Rng,
    at,
    below,
    halted,
    kernel,
    new_rng,
    random_bits,
    uniform,
)
from portfolio.problems.routing.tour.candidates import WIDTH, Candidates, Neighbours
from portfolio.problems.routing.tour.moves import LOGGED, Journal, apply_three, new_journal
from portfolio.problems.routing.tour.space import FIXED, Space, distance
from portfolio.problems.routing.tour.two_level import (
    Tour,
    between,
    new_tour,
    position,
    step,
    tour_order,
)

#: Temperatures, in typical edge lengths.
_HOT, _COLD = 0.25, 0.01
_STAGES = 200


def anneal(
    space: Space, candidates: Candidates, order: Ints, proposals: int, seed: int, halt: Ints
) -> Ints:
    tour, journal, rng = new_tour(order), new_journal(space.size), new_rng(seed)
    unit = candidates.typical_length
    _anneal(space, candidates.neighbours, tour, journal, unit, proposals // _STAGES, rng, halt)
    return tour_order(tour)


@kernel
def _anneal(
    space: Space,
    neighbours: Neighbours,
    tour: Tour,
    journal: Journal,
    unit: float,
    proposals: int,
    rng: Rng,
    halt: Ints,
) -> None:
    for stage in range(_STAGES):
        temperature = unit * _HOT * (_COLD / _HOT) ** (stage / _STAGES)
        for _ in range(proposals):
            if halted(halt):
                return
            t1, bits = below(rng, space.size), random_bits(rng)
            back, looped = bits & 1, bits >> 1 & 1
            t2 = step(tour, t1, back)
            slot = t2 * WIDTH + min(below(rng, WIDTH), below(rng, WIDTH))
            t3 = at(neighbours.nodes, slot)
            t4, t5, t6 = step(tour, t3, back ^ looped ^ 1), -1, -1
            first, second = distance(space, t1, t2), distance(space, t3, t4)
            if min(first, second) == FIXED or t3 in (t1, t2, step(tour, t2, back)):
                continue
            gain = first + second - at(neighbours.lengths, slot)
            if looped:
                slot = t4 * WIDTH + min(below(rng, WIDTH), below(rng, WIDTH))
                t5, sign = at(neighbours.nodes, slot), 1 - 2 * back
                inside = between(
                    sign * position(tour, t2), sign * position(tour, t5), sign * position(tour, t3)
                )
                if not inside or t5 == t3:
                    continue
                t6 = step(tour, t5, back)
                third = distance(space, t5, t6)
                if third == FIXED:
                    continue
                gain += third - at(neighbours.lengths, slot)
            gain -= distance(space, t6 if looped else t4, t1)
            if gain >= 0 or (
                gain > -9 * temperature and gain > temperature * math.log(uniform(rng))
            ):
                journal.counts[LOGGED] = 0
                apply_three(tour, journal, t1, t2, t3, t4, t5, t6)
