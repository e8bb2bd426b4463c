"""Ruin and recreate as Python calls it: from a solution to a better one."""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt, Solution
from portfolio.kernels.jit import Ints, ints
from portfolio.problems.routing.fleet.search.annealing import (
    Course,
    insert_each,
    make_sound,
    run_course,
)
from portfolio.problems.routing.fleet.search.loading import load, unload
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.records import new_best
from portfolio.problems.routing.fleet.search.routes import is_sound
from portfolio.problems.routing.fleet.search.step import FORBIDDING, Tactics, new_step

#: A unit of work takes about this long on a current core.
SECONDS_PER_WORK = 2e-9
#: The first and the last temperature of a whole cooling, in the model's ``short_leg``.
HOT = 1.0
COLD = 0.03
#: For each customer, so much work may go into trying absent ones in every route.
_THOROUGH_WORK = 20_000
#: A stretch may take this share more work, to end at a plan that breaks no limit.
_OVERTIME = 0.05
_USUAL = Tactics()


class Found(NamedTuple):
    """A solution that breaks no limit."""

    solution: Solution
    unserved: int  #: of the model's customers
    cost: int  #: in the model's units

    @property
    def rank(self) -> tuple[int, int]:
        """Lower is better."""
        return self.unserved, self.cost


class Stretch(NamedTuple):
    """What a stretch of annealing has led to."""

    last: Found  #: from which the cooling goes on
    best: Found  #: the start included


def anneal(
    model: FleetModel,
    solution: Solution,
    work: int,
    hot: float,
    cold: float,
    seed: int,
    halt: Halt,
    *,
    tactics: Tactics = _USUAL,
    around: Ints | None = None,
    log: Ints | None = None,
) -> Stretch:
    """Mend a solution, and anneal it.

    Args:
        model: The instance, or a part of it.
        solution: Routes of the model's customers and vehicles. They may break limits, and lack
            customers.
        work: How much to do, in units of ``SECONDS_PER_WORK``. With 0, it only mends.
        hot: The first temperature, in the model's ``short_leg``.
        cold: The last.
        seed: For all random choices.
        halt: Ends the search at once.
        tactics: The form of ruin and recreate.
        around: The customers near whom to search; by default, all.
        log: Gets the routes that are passed, as ``records.log_routes`` describes.
    """
    search = Search(model, solution, seed, halt, tactics)
    return search.anneal(work, hot, cold, around, log)


class Search:
    """A plan under ruin and recreate. Between the calls of its methods, it breaks no limit."""

    def __init__(
        self,
        model: FleetModel,
        solution: Solution,
        seed: int,
        halt: Halt,
        tactics: Tactics = _USUAL,
    ) -> None:
        """Take a solution in, drop what breaks a limit, and insert whoever is absent and fits."""
        self._model = model
        self._halt = halt
        self._tactics = tactics
        self._rng = np.random.default_rng(seed)
        self._restart(solution)

    @property
    def unserved(self) -> int:
        return self._model.size - int(self._routes.totals.served)

    def found(self) -> Found:
        """Return the present plan."""
        return Found(unload(self._routes), self.unserved, int(self._routes.totals.cost))

    def anneal(
        self,
        work: int,
        hot: float,
        cold: float,
        around: Ints | None = None,
        log: Ints | None = None,
    ) -> Stretch:
        """Anneal the plan. The function ``anneal`` describes the arguments."""
        self._set_prices(may_break_limits=not self.unserved and self._tactics.sound < 1)
        self._best = new_best(self._routes)
        course = self._course(work, hot, cold)
        if around is not None and len(around):
            course = course._replace(seeds=np.require(around, np.int64, "CW"))
        self._run(course if log is None else course._replace(log=log))
        for _ in range(4):
            if is_sound(self._routes.totals):
                break
            self._step.tally.excess_price *= 3
            self._step.tally.warp_price *= 3
            overtime = self._course(int(_OVERTIME / 4 * work), cold, cold)
            self._run(overtime._replace(ends_when_served=True))
        best = self._best_found()
        if not is_sound(self._routes.totals):
            self._restart(unload(self._routes))
            if self.unserved > best.unserved:
                self._restart(best.solution)
        last = self.found()
        return Stretch(last, min(last, best, key=lambda found: found.rank))

    def serve_all(self, work: int, temperature: float) -> int:
        """Force the absent customers in, and search until no limit is broken. Return the work left.

        If the work runs out first, the plan is no worse than it was.
        """
        before = self.found()
        self._set_prices(may_break_limits=True)
        self._insert_absent()
        self._best = new_best(self._routes)
        course = self._course(work, temperature, temperature)
        if not is_sound(self._routes.totals):
            self._run(course._replace(ends_when_served=True))
        left = max(0, course.work - int(self._routes.totals.work))
        if not is_sound(self._routes.totals):
            self._restart(unload(self._routes))
        if self.unserved > before.unserved:
            self._restart(before.solution)
        return left

    def serve_more(self, work: int, temperature: float) -> int:
        """Serve as many as can be, by preferring those who were long absent. Return the work left."""
        self._set_prices(may_break_limits=False)
        self._best = new_best(self._routes)
        course = self._course(work, temperature, temperature)
        self._run(course._replace(counts_absences=True, ends_when_served=True))
        left = max(0, course.work - int(self._routes.totals.work))
        self._restart(self._best_found().solution)
        return left

    def _restart(self, solution: Solution) -> None:
        self._routes = load(self._model, solution)
        self._step = new_step(self._routes, self._tactics, int(self._rng.integers(2**63)))
        self._set_prices(may_break_limits=False)
        make_sound(self._model.net, self._routes, self._step)
        self._insert_absent()

    def _insert_absent(self) -> None:
        model = self._model
        customers = model.customers
        absent = self._rng.permutation(customers[self._routes.nodes["route"][customers] < 0])
        thorough_work = int(self._routes.totals.work) + _THOROUGH_WORK * model.size
        insert_each(model.net, self._routes, self._step, absent, thorough_work, self._halt)

    def _set_prices(self, may_break_limits: bool) -> None:
        tally = self._step.tally
        tally.excess_price = tally.warp_price = tally.road_price = FORBIDDING
        if may_break_limits:
            model = self._model
            usual_demand = max(model.net.demand.sum() / model.net.loads / model.net.places, 1.0)
            tally.excess_price = 10 * model.short_leg / usual_demand
            tally.warp_price = 10 * model.cost_per_time
            # A forbidden leg's own cost is price enough.
            tally.road_price = 0.0

    def _course(self, work: int, hot: float, cold: float) -> Course:
        model = self._model
        return Course(
            hot=float(hot * model.short_leg),
            cold=float(cold * model.short_leg),
            work=int(self._routes.totals.work) + (int(work) if model.size else 0),
            seeds=model.customers,
            halt=self._halt,
            log=ints(0),
            counts_absences=False,
            ends_when_served=False,
        )

    def _run(self, course: Course) -> None:
        run_course(self._model.net, self._routes, self._step, self._best, course)

    def _best_found(self) -> Found:
        score = self._best.score
        solution = unload(self._routes, self._best.links)
        return Found(solution, self._model.size - int(score.served), int(score.cost))
