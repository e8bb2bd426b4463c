"""The pieces of work that the second stage hands to threads."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.routing.fleet.search.breeding import bred
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.partitioning import partitioned
from portfolio.problems.routing.fleet.search.regions import Region, split
from portfolio.problems.routing.fleet.search.route_sets import RouteSet, costed, joined
from portfolio.problems.routing.fleet.search.searching import COLD, Search
from portfolio.problems.routing.fleet.search.seen import logged_routes
from portfolio.problems.routing.fleet.search.step import Tactics

OnEveryThread = Callable[[Callable[[], None]], None]

#: The cells of a task's log of routes.
_LOG_SIZE = 400_000
#: Routes are stored once this share of the cooling is over. Hotter ones seldom fit a good plan.
_STORED_FROM = 0.4
#: Members come from the runs, so they need less heat than a first plan.
_HOTTEST = 1.7
#: Breeding anneals too, and takes the plans the rest of the way.
_COLDEST_BEFORE_BREEDING = 1.5 * COLD
#: Until this share of the cooling is over, half of the work goes to any who are unserved.
_SERVING_UNTIL = 0.5
#: Set partitioning takes on so many customers at a time, once for about so much other work.
_PARTITIONED_SIZE = 600
_WORK_PER_PARTITIONING = 100_000_000


class Outcome(NamedTuple):
    """What a task has made of a plan or a region."""

    last: RouteSet  #: from which a cooling goes on; it may break limits
    best: RouteSet
    seen: RouteSet


@dataclass(frozen=True)
class Cooling:
    """Anneals a region through a stretch of the whole cooling."""

    region: Region
    begin: float  #: the share of the cooling that is over
    end: float
    work: int
    tactics: Tactics
    precedes_breeding: bool
    weights: Floats  #: (2, places) of the member's violations; those of the region are updated

    def __call__(self, rng: np.random.Generator, halt: Halt) -> Outcome:
        model = self.region.model
        coldest = _COLDEST_BEFORE_BREEDING if self.precedes_breeding else COLD
        hot = _HOTTEST * (coldest / _HOTTEST) ** self.begin
        cold = _HOTTEST * (coldest / _HOTTEST) ** self.end
        seed = int(rng.integers(2**63))
        start = self.region.routes.solution()
        search = Search(model, start, seed, halt, self.tactics, self.weights)
        work = self.work
        if search.unserved and self.begin < _SERVING_UNTIL:
            serve = search.serve_all if rng.random() < 0.5 else search.serve_more
            work = work // 2 + serve(work // 2, hot)
        log = _new_log(_LOG_SIZE if self.precedes_breeding and self.begin > _STORED_FROM else 1)
        last, best = search.drift(work, (hot, cold), (self.begin, self.end), log)
        search.write_weights(self.weights)
        return Outcome(costed(model, last), costed(model, best.solution), logged_routes(log))


@dataclass(frozen=True)
class Breeding:
    """Improves a plan with routes of the store, and then with those of other plans."""

    model: FleetModel
    plan: RouteSet
    donors: Sequence[RouteSet]
    store: RouteSet
    work: int

    def __call__(self, rng: np.random.Generator, halt: Halt) -> Outcome:
        plan = self.plan
        if rng.random() < self.work / _WORK_PER_PARTITIONING:
            plan = partition_a_region(self.model, plan, self.store, rng, halt)
        log = _new_log(_LOG_SIZE)
        plan = bred(self.model, plan, self.donors, self.work, rng, halt, log)
        return Outcome(plan, plan, logged_routes(log))


def partition_a_region(
    model: FleetModel, plan: RouteSet, store: RouteSet, rng: np.random.Generator, halt: Halt
) -> RouteSet:
    """Improve a plan by set partitioning: all of it, or a random region of a large one."""
    first, *others = split(model, plan, math.ceil(model.size / _PARTITIONED_SIZE), rng)
    improved = partitioned(first.model, first.routes, store, halt)
    return joined([improved, *(region.routes for region in others)])


def do_all(
    tasks: Sequence[Cooling | Breeding],
    rng: np.random.Generator,
    halt: Halt,
    on_every_thread: OnEveryThread,
) -> list[Outcome]:
    """Return the outcome of each task. Each has random numbers of its own, whoever does it."""
    rngs = rng.spawn(len(tasks))
    waiting = iter(range(len(tasks)))
    outcomes = {}

    def take_tasks() -> None:
        for index in waiting:
            outcomes[index] = tasks[index](rngs[index], halt)

    on_every_thread(take_tasks)
    return [outcomes[index] for index in range(len(tasks))]


def _new_log(size: int) -> Ints:
    log = np.empty(size, np.int64)
    log[0] = 0
    return log
