"""The second stage of a tour solve: EAX on the pool, cooled until the tours agree."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.kernels.jit import Ints, ints
from portfolio.problems.routing.tour.eax.generation import Generation, Scratch, breed, new_scratch
from portfolio.problems.routing.tour.eax.population import (
    new_population,
    update_links,
    update_places,
)
from portfolio.problems.routing.tour.search import TourSearch

#: The first temperature, in typical edge lengths. It falls with the cube of what is left.
_HOT = 0.4
#: Cooling ends with this share of the stage's time, to leave some for the cold generations.
_COOLING_TIME = 0.9
#: Cold generations without a better tour that end the stage.
_PATIENCE = 6
#: Single cycles have stalled when a generation changes this share of what the first one did.
_STALLED = 0.3
#: From then on, or once this share of the cooling is over, that share of cycles become blocks.
_BLOCKS_FROM = 0.4
_BLOCK_SHARE = 0.5
#: With fewer members times nodes, handing a generation to threads takes longer than breeding it.
_LEAST_SHARED_NODES = 15_000
#: Saving more would hold up Ctrl-C. Without a snapshot, resuming starts this stage again.
_MAX_SNAPSHOT_NODES = 3_000_000


@dataclass
class _Progress:
    """How far the stage has come. Records store these fields by name."""

    generation: int = 0
    first_changes: int = 0  #: the nodes changed by the first generation that changed any
    blocks: bool = False  #: whether single cycles have stalled
    idle: int = 0  #: cold generations in a row without a better tour


class Eax:
    """A ``Combiner`` of tours, which cools over so many generations, or sooner if it must."""

    def __init__(
        self, search: TourSearch, generations: int, seed: int, halt: Ints, pool: Sequence[Ints]
    ) -> None:
        self._search = search
        self._generations = generations
        self._seed = seed
        self._halt = halt
        orders = [search.model.encode(tour).astype(np.int32) for tour in pool]
        lengths = [search.model.length(order.astype(np.int64)) for order in orders]
        self._population = new_population(orders, lengths)
        self._progress = _Progress()
        self._reported_length = min(lengths)
        self._scratch_of_thread: dict[int, Scratch] = {}
        self.cut_short = False

    def step(self, on_every_thread: Callable[[Callable[[], None]], None], time_used: float) -> bool:
        """Breed one generation, and return whether to go on."""
        progress = self._progress
        population = self._population
        cooled = min((progress.generation + 1) / self._generations, 1.0)
        cooled_by_clock = min(time_used / _COOLING_TIME, 1.0)
        if cooled_by_clock > cooled:
            cooled = cooled_by_clock
            self.cut_short = True

        shortest_before = population.lengths.min()
        generation = self._next_generation(cooled)
        if population.orders.size < _LEAST_SHARED_NODES:
            self._breed(generation)
        else:
            on_every_thread(partial(self._breed, generation))
        changes = int(population.num_changed.sum())
        update_links(population)

        progress.generation += 1
        if progress.first_changes == 0:
            progress.first_changes = changes
        if changes <= _STALLED * progress.first_changes:
            progress.blocks = True
        is_idle = cooled == 1 and population.lengths.min() == shortest_before
        progress.idle = progress.idle + 1 if is_idle else 0
        return progress.idle < _PATIENCE

    def take_improvement(self) -> Ints | None:
        """Return the best tour if it has improved since the last call."""
        lengths = self._population.lengths
        best = lengths.argmin()
        if lengths[best] >= self._reported_length:
            return None
        self._reported_length = lengths[best]
        return self._search.model.decode(self._population.orders[best].astype(np.int64))

    def snapshot(self) -> dict[str, Any]:
        """Return a copy of all that ``restore`` needs, or nothing if that is too much to save."""
        if self._population.orders.size > _MAX_SNAPSHOT_NODES:
            return {}
        arrays = {name: array.copy() for name, array in self._saved_arrays().items()}
        return asdict(self._progress) | arrays

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Go on from a snapshot of a population of the same size."""
        self._progress = _Progress(**{each.name: snapshot[each.name] for each in fields(_Progress)})
        for name, array in self._saved_arrays().items():
            array[...] = snapshot[name]
        update_places(self._population)

    def _saved_arrays(self) -> dict[str, NDArray[Any]]:
        # Links and slots could be rebuilt, but their order steers random choices.
        population = self._population
        return {
            "orders": population.orders,
            "links": population.links,
            "lengths": population.lengths,
            "slots": population.edge_counts.slots,
        }

    def _next_generation(self, cooled: float) -> Generation:
        """Draw the mates, and set the temperature for this share of the cooling."""
        rng = np.random.default_rng((self._seed, self._progress.generation))
        count = len(self._population.lengths)
        uses_blocks = self._progress.blocks or cooled > _BLOCKS_FROM
        return Generation(
            members=rng.permutation(count),
            seeds=rng.integers(2**63, size=count, dtype=np.uint64),
            ticket=ints(1),
            temperature=self._search.candidates.typical_length * _HOT * (1.0 - cooled) ** 3,
            block_share=_BLOCK_SHARE if uses_blocks else 0.0,
        )

    def _breed(self, generation: Generation) -> None:
        space = self._search.model.space
        thread = threading.get_ident()
        if thread not in self._scratch_of_thread:
            self._scratch_of_thread[thread] = new_scratch(space.size)
        scratch = self._scratch_of_thread[thread]
        neighbours = self._search.candidates.neighbours
        breed(space, neighbours, self._population, generation, scratch, self._halt)
