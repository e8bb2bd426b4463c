"""The second stage of a fleet's solve: a few plans are cooled, and then bred into one."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from portfolio.core.arm import Halt, Solution
from portfolio.problems.routing.fleet.search.breeding import TACTICS
from portfolio.problems.routing.fleet.search.exchange import better_groups
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.regions import split
from portfolio.problems.routing.fleet.search.route_sets import RouteSet, costed, joined
from portfolio.problems.routing.fleet.search.schedule import Schedule
from portfolio.problems.routing.fleet.search.seen import newest
from portfolio.problems.routing.fleet.search.survivors import distances, survivors
from portfolio.problems.routing.fleet.search.tasks import (
    Breeding,
    Cooling,
    OnEveryThread,
    do_all,
    partition_a_region,
)

#: The store holds routes with so many stops in all.
_STORED_STOPS = 150_000
#: Members that breed keep this share of their first distance apart, and less as time runs out.
_RADIUS = 0.7


class FleetCombiner:
    """A ``Combiner`` of plans. Each step is a list of tasks, which threads take in any order."""

    def __init__(
        self, model: FleetModel, schedule: Schedule, seed: int, halt: Halt, pool: Sequence[Solution]
    ) -> None:
        self._model = model
        self._schedule = schedule
        self._seed = seed
        self._halt = halt
        plans = [costed(model, solution) for solution in pool]
        self._reported = plans[0].rank
        self._store = newest(plans, _STORED_STOPS)
        rng = np.random.default_rng(seed)
        plans[0] = partition_a_region(model, plans[0], self._store, rng, halt)
        fullest = [plan for plan in plans if len(plan.stops) >= len(plans[0].stops)]
        # Members may get worse while they cool, and break limits. Each one's best is kept too.
        self._members = list(islice(cycle(fullest), schedule.members))
        self._bests = list(self._members)
        self._weights = np.ones((schedule.members, 2, model.net.places))
        self._spread = 0.0  # the mean distance between members when breeding began
        self._steps_done = 0
        self._progress = 0.0  # the share of the stage that is over
        self._resumed_at = 0.0
        self.cut_short = schedule.is_timed

    def step(self, on_every_thread: OnEveryThread, time_used: float) -> bool:
        """Cool a little further, or breed a generation. Return whether to go on."""
        schedule = self._schedule
        stride = 1 / schedule.steps
        by_clock = self._resumed_at + time_used * (1 - self._resumed_at)
        if schedule.is_timed or by_clock > self._progress + stride:
            self._progress = by_clock
            self.cut_short = True
        rng = np.random.default_rng((self._seed, self._steps_done))
        if self._progress + stride / 2 < schedule.cooling or schedule.cooling == 1:
            self._cool(on_every_thread, rng)
        else:
            self._breed(on_every_thread, rng)
        self._steps_done += 1
        self._progress += stride
        return schedule.is_timed or self._progress + stride / 2 < 1

    def take_improvement(self) -> Solution | None:
        """Return the best plan if it has improved since the last call."""
        best = min(self._bests, key=lambda plan: plan.rank)
        if best.rank >= self._reported:
            return None
        self._reported = best.rank
        return best.solution()

    def snapshot(self) -> dict[str, Any]:
        """Return a copy of all that ``restore`` needs."""
        plans = [*self._members, *self._bests]
        return {
            "steps_done": self._steps_done,
            "progress": self._progress,
            "spread": self._spread,
            "weights": self._weights.flatten(),
            "sizes": np.array([plan.size for plan in plans]),
            **joined([*plans, self._store])._asdict(),
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Go on from a snapshot."""
        self._steps_done = snapshot["steps_done"]
        self._progress = self._resumed_at = snapshot["progress"]
        self._spread = snapshot["spread"]
        self._weights = np.array(snapshot["weights"]).reshape(-1, *self._weights.shape[1:])
        routes = RouteSet(*(np.array(snapshot[name], np.int64) for name in RouteSet._fields))
        pieces = np.split(np.arange(routes.size), np.cumsum(snapshot["sizes"]))
        *plans, self._store = map(routes.take, pieces)
        self._members = plans[: len(plans) // 2]
        self._bests = plans[len(plans) // 2 :]

    def _cool(self, on_every_thread: OnEveryThread, rng: np.random.Generator) -> None:
        """Anneal every region of every member for one step."""
        model = self._model
        schedule = self._schedule
        begin = min(self._progress / schedule.cooling, 1.0)
        end = min((self._progress + 1 / schedule.steps) / schedule.cooling, 1.0)
        splits = [split(model, member, schedule.regions, rng) for member in self._members]
        work = schedule.work // sum(map(len, splits))
        tasks = [
            Cooling(region, begin, end, work, tactics, schedule.cooling < 1, weights)
            for regions, weights, tactics in zip(splits, self._weights, cycle(TACTICS))
            for region in regions
        ]
        outcomes = do_all(tasks, rng, self._halt, on_every_thread)
        in_order = iter(outcomes)
        for member, regions in enumerate(splits):
            own = list(islice(in_order, len(regions)))
            self._members[member] = joined([outcome.last for outcome in own])
            best = joined([outcome.best for outcome in own])
            self._bests[member] = better_groups(model, best, self._bests[member])
        self._remember([outcome.seen for outcome in outcomes])

    def _breed(self, on_every_thread: OnEveryThread, rng: np.random.Generator) -> None:
        """Improve each member with the others' routes. The worst drop out as the stage goes on."""
        model = self._model
        places = model.net.places
        schedule = self._schedule
        left = max(1 - self._progress, 0.0) / (1 - schedule.cooling)
        kept = max(2, round(1 + schedule.members * left))
        # A child that has come too near a better plan may have to make way for its parent.
        candidates = self._members + self._bests if self._spread else self._bests
        if not self._spread:
            self._spread = float(distances(self._bests, places).mean())
        members = survivors(candidates, kept, _RADIUS * self._spread * left, places)
        count = schedule.lanes * math.ceil(len(members) / schedule.lanes)
        turns = [task % len(members) for task in range(count)]
        work = schedule.work // count
        tasks = [
            Breeding(model, members[turn], members[:turn] + members[turn + 1 :], self._store, work)
            for turn in turns
        ]
        outcomes = do_all(tasks, rng, self._halt, on_every_thread)
        children = list(members)
        for turn, outcome in zip(turns, outcomes, strict=True):
            # If two tasks have had one member, their gains add up where they are apart.
            children[turn] = better_groups(model, outcome.best, children[turn])
        self._members = members
        self._bests = children
        self._remember([*children, *(outcome.seen for outcome in outcomes)])

    def _remember(self, seen: Sequence[RouteSet]) -> None:
        self._store = newest([*seen, self._store], _STORED_STOPS)
