"""The second stage of a tour solve: EAX on the pool, cooled until the tours agree."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from portfolio.kernels.jit import Ints, ints
from portfolio.problems.routing.tour.eax.generation import Round, Scratch, breed, new_scratch
from portfolio.problems.routing.tour.eax.population import new_population, publish
from portfolio.problems.routing.tour.search import TourSearch

#: The first temperature, in typical edge lengths. It falls with the cube of what is left.
_HOT = 0.4
#: Cooling ends with this share of the stage's time, to leave some for the cold generations.
_COOLING_TIME = 0.9
#: Cold generations without a better tour that end the stage.
_PATIENCE = 6
#: Single cycles have stalled when a generation changes this share of what the first one did.
_STALLED = 0.3
_BLOCK_SHARE = 0.5
#: Saving more would hold up Ctrl-C. Without a snapshot, resuming starts this stage again.
_MAX_SNAPSHOT_NODES = 3_000_000


class Eax:
    def __init__(
        self,
        search: TourSearch,
        generations: int,
        seed: int,
        halt: Ints,
        pool: Sequence[Ints],
    ) -> None:
        self._search, self._generations, self._seed, self._halt = search, generations, seed, halt
        orders = [search.model.encode(tour).astype(np.int32) for tour in pool]
        lengths = [search.model.length(order.astype(np.int64)) for order in orders]
        self._population = new_population(orders, lengths)
        self._scratch: dict[int, Scratch] = {}
        self._reported = min(lengths)
        self.cut_short = False
        self._state: dict[str, Any] = {
            "generation": 0,
            "first_changes": 0,
            "blocks": False,
            "idle": 0,
        }

    def step(self, on_every_thread: Callable[[Callable[[], None]], None], time_used: float) -> bool:
        state, population = self._state, self._population
        cooled = min((state["generation"] + 1) / self._generations, 1.0)
        if time_used / _COOLING_TIME > cooled and cooled < 1:
            cooled, self.cut_short = min(time_used / _COOLING_TIME, 1.0), True
        rng = np.random.default_rng((self._seed, state["generation"]))
        members = len(population.lengths)
        plan = Round(
            rng.permutation(members),
            rng.integers(2**63, size=members, dtype=np.uint64),
            ints(1),
            self._search.candidates.typical_length * _HOT * (1.0 - cooled) ** 3,
            _BLOCK_SHARE if state["blocks"] or cooled > 0.4 else 0.0,
        )
        before = population.lengths.min()
        on_every_thread(partial(self._breed, plan))
        changes = int(population.changes.sum())
        publish(population)
        state["generation"] += 1
        state["first_changes"] = state["first_changes"] or changes
        state["blocks"] |= changes <= _STALLED * state["first_changes"]
        state["idle"] = (
            state["idle"] + 1 if cooled == 1 and population.lengths.min() == before else 0
        )
        return state["idle"] < _PATIENCE

    def snapshot(self) -> dict[str, Any]:
        if self._population.orders.size > _MAX_SNAPSHOT_NODES:
            return {}
        return self._state | {name: array.copy() for name, array in self._arrays().items()}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        self._state = {key: snapshot[key] for key in self._state}
        population = self._population
        for name, array in self._arrays().items():
            array[...] = snapshot[name]
        np.put_along_axis(
            population.places, population.orders, np.arange(self._search.model.size), 1
        )

    def _arrays(self) -> dict[str, Any]:
        # Links and slots could be rebuilt, but their order steers random choices.
        orders, _, links, _, _, lengths, census = self._population
        return {"orders": orders, "links": links, "lengths": lengths, "slots": census.slots}

    def take_improvement(self) -> Ints | None:
        best = self._population.lengths.argmin()
        if self._population.lengths[best] >= self._reported:
            return None
        self._reported = self._population.lengths[best]
        return self._search.model.decode(self._population.orders[best].astype(np.int64))

    def _breed(self, plan: Round) -> None:
        space, thread = self._search.model.space, threading.get_ident()
        if thread not in self._scratch:
            self._scratch[thread] = new_scratch(space.size)
        neighbours = self._search.candidates.neighbours
        breed(space, neighbours, self._population, plan, self._scratch[thread], self._halt)
