"""One generation: each member takes from a mate whatever lowers the population's free energy.

Free energy is total length minus temperature times edge entropy. While it is warm, a change
that makes the members more alike must save much length; when cold, any saving will do.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import (
    Ints,
    Rng,
    below,
    halted,
    helper,
    inline,
    ints,
    kernel,
    next_ticket,
)
from portfolio.problems.routing.tour.candidates import Neighbours
from portfolio.problems.routing.tour.eax.blocks import (
    Blocks,
    choose_block,
    find_borders,
    new_blocks,
)
from portfolio.problems.routing.tour.eax.child import (
    Child,
    add_cycle,
    added_entropy,
    clear,
    new_child,
    replace_parent,
)
from portfolio.problems.routing.tour.eax.cycles import Cycles, find_cycles, new_cycles
from portfolio.problems.routing.tour.eax.edge_counts import EdgeCounts, Nodes, entropy_change
from portfolio.problems.routing.tour.eax.population import Population, note_changed
from portfolio.problems.routing.tour.eax.subtours import join_subtours
from portfolio.problems.routing.tour.space import Space, distance

#: Longer cycles would take time in the square of their length, and hardly ever pay.
_LONGEST_CYCLE = 2000


class Generation(NamedTuple):
    """What all threads share for one generation."""

    members: Ints  # in a random ring, where each one's mate is the one before
    seeds: Rng  # one for each, so that it does not matter which thread takes it
    ticket: Ints  # one cell: how many members have been taken by a thread
    temperature: float
    block_share: float  # the chance that a cycle is tried as the centre of a block


class Scratch(NamedTuple):
    """What one thread needs to itself."""

    cycles: Cycles
    blocks: Blocks
    child: Child
    chosen: Ints  # the cycles to swap into the child
    rng: Rng


def new_scratch(size: int) -> Scratch:
    """Return one thread's arrays, for tours of so many nodes."""
    rng = np.zeros(1, np.uint64)
    return Scratch(new_cycles(size), new_blocks(size), new_child(size), ints(size), rng)


@kernel
def breed(
    space: Space,
    neighbours: Neighbours,
    population: Population,
    generation: Generation,
    scratch: Scratch,
    halt: Ints,
) -> None:
    """Improve members in place until none is left. Any number of threads can share the work."""
    cycles, blocks, child, chosen, rng = scratch
    counts = population.edge_counts
    temperature = generation.temperature
    while not halted(halt):
        turn = next_ticket(generation.ticket)
        if turn >= len(generation.members):
            return
        member = generation.members[turn]
        mate = generation.members[turn - 1]
        order = population.orders[member]
        places = population.places[member]
        rng[0] = generation.seeds[turn]
        num_cycles = find_cycles(cycles, population.links[member], population.links[mate], rng)
        if num_cycles > 0 and generation.block_share > 0:
            find_borders(blocks, cycles, num_cycles, places)
        for cycle in range(num_cycles):
            if cycles.starts[cycle + 1] - cycles.starts[cycle] > _LONGEST_CYCLE:
                continue
            if below(rng, 1000) < 1000 * generation.block_share:
                num_chosen = choose_block(blocks, cycles.starts, cycle, rng, chosen)
            else:
                chosen[0] = cycle
                num_chosen = 1
            gain, entropy = _weigh(space, counts, cycles, chosen[:num_chosen])
            # Joining subtours seldom saves length or adds entropy, so most children end here.
            allowance = gain + int(min(temperature * entropy, 0.0))
            if allowance < 0:
                continue
            if _add_cycles(child, cycles, chosen[:num_chosen], order, places):
                gain -= join_subtours(space, neighbours, child, order, places, allowance)
                if gain >= 0 and gain + temperature * added_entropy(child, counts) > 0:
                    _accept(population, member, child, gain)
            clear(child)


@helper
def _weigh(space: Space, counts: EdgeCounts, cycles: Cycles, chosen: Ints) -> tuple[int, float]:
    """Return the length saved and the entropy added by swapping cycles, before any joining."""
    gain = 0
    entropy = 0.0
    for cycle in chosen:
        start = cycles.starts[cycle]
        stop = cycles.starts[cycle + 1]
        a = cycles.nodes[stop - 1]
        for i in range(start, stop):
            b = cycles.nodes[i]
            change = 1 - 2 * (i & 1)  # a B-edge ends at each even index, and is added
            gain -= change * distance(space, a, b)
            entropy += entropy_change(counts, a, b, change)
            a = b
    return gain, entropy


@inline
def _add_cycles(child: Child, cycles: Cycles, chosen: Ints, order: Nodes, places: Nodes) -> bool:
    """Swap the cycles into the child, and return whether all of them fit."""
    for cycle in chosen:  # noqa: SIM110 (numba cannot compile ``all`` of a generator)
        if not add_cycle(child, cycles, cycle, order, places):
            return False
    return True


@helper
def _accept(population: Population, member: int, child: Child, gain: int) -> None:
    """Replace a member by its child."""
    replace_parent(child, population.orders[member], population.places[member])
    population.lengths[member] -= gain
    for end in range(2 * child.num_cuts[0]):
        note_changed(population, member, child.node[end])
