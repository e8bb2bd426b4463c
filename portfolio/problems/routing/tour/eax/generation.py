"""One generation: each member takes from a mate whatever lowers the population's free energy.

Free energy is total length minus temperature times edge entropy. While it is warm, a change
that makes the members more alike must save much length; when cold, any saving will do.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Ints, Rng, below, halted, helper, ints, kernel, next_ticket
from portfolio.problems.routing.tour.candidates import Neighbours
from portfolio.problems.routing.tour.eax.child import (
    Child,
    add_cycle,
    added_entropy,
    clear,
    join_subtours,
    new_child,
    replace_parent,
)
from portfolio.problems.routing.tour.eax.cycles import (
    Blocks,
    Cycles,
    choose_block,
    find_borders,
    find_cycles,
    new_blocks,
    new_cycles,
)
from portfolio.problems.routing.tour.eax.population import Census, Population, entropy_change
from portfolio.problems.routing.tour.space import Space, distance

#: Longer cycles would take time in the square of their length, and hardly ever pay.
_LONGEST_CYCLE = 2000


class Scratch(NamedTuple):
    """What one thread needs to itself."""

    cycles: Cycles
    blocks: Blocks
    child: Child
    chosen: Ints
    rng: Rng


class Round(NamedTuple):
    members: Ints  # a random ring; each one's mate is the next
    seeds: Rng
    ticket: Ints  # one cell: how many members have been taken by a thread
    temperature: float
    block_share: float  # the chance that a cycle is tried as the centre of a block


def new_scratch(size: int) -> Scratch:
    rng = np.zeros(1, np.uint64)
    return Scratch(new_cycles(size), new_blocks(size), new_child(size), ints(size), rng)


@kernel
def breed(
    space: Space,
    neighbours: Neighbours,
    population: Population,
    plan: Round,
    scratch: Scratch,
    halt: Ints,
) -> None:
    """Serve members until none is left. Any number of threads can share the round."""
    cycles, blocks, child, chosen, rng = scratch
    while not halted(halt):
        turn = next_ticket(plan.ticket)
        if turn >= len(plan.members):
            return
        member, mate = plan.members[turn], plan.members[turn - 1]
        order, places = population.orders[member], population.places[member]
        rng[0] = plan.seeds[turn]
        count = find_cycles(cycles, population.links[member], population.links[mate], rng)
        if count and plan.block_share:
            find_borders(blocks, cycles, count, places)
        for cycle in range(count):
            size, chosen[0] = 1, cycle
            if cycles.starts[cycle + 1] - cycles.starts[cycle] > _LONGEST_CYCLE:
                continue
            if below(rng, 1000) < 1000 * plan.block_share:
                size = choose_block(blocks, cycles.starts, cycle, rng, chosen)
            gain, entropy = _weigh(space, population.census, cycles, chosen, size)
            # Joining subtours seldom saves length or adds entropy, so most children end here.
            allowance = gain + int(min(plan.temperature * entropy, 0.0))
            if allowance < 0:
                continue
            for i in range(size):
                if not add_cycle(child, cycles, chosen[i], order, places):
                    break
            else:
                gain -= join_subtours(space, neighbours, child, order, places, allowance)
                if (
                    gain >= 0
                    and gain + plan.temperature * added_entropy(child, population.census) > 0
                ):
                    _accept(population, member, child, gain)
            clear(child)


@helper
def _accept(population: Population, member: int, child: Child, gain: int) -> None:
    replace_parent(child, population.orders[member], population.places[member])
    population.lengths[member] -= gain
    for end in range(2 * child.counts[0]):
        if population.changes[member] < population.changed.shape[1]:
            population.changed[member, population.changes[member]] = child.node[end]
        population.changes[member] += 1


@helper
def _weigh(
    space: Space, census: Census, cycles: Cycles, chosen: Ints, size: int
) -> tuple[int, float]:
    """Return the length saved and the entropy added by swapping cycles, before any joining."""
    gain, entropy = 0, 0.0
    for cycle in chosen[:size]:
        start, stop = cycles.starts[cycle], cycles.starts[cycle + 1]
        a = cycles.nodes[stop - 1]
        for i in range(start, stop):
            b, change = cycles.nodes[i], 1 - 2 * (i & 1)
            gain -= change * distance(space, a, b)
            entropy += entropy_change(census, a, b, change)
            a = b
    return gain, entropy
