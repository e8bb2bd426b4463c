"""Ruin and recreate as Python calls it: from a solution to a better one."""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt, Solution
from portfolio.kernels.jit import HUGE, Floats, Ints, ints
from portfolio.problems.routing.fleet.search.annealing import (
    MOST_WEIGHT,
    Course,
    mend,
    run_course,
)
from portfolio.problems.routing.fleet.search.loading import load, unload
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.records import Copy, new_copy
from portfolio.problems.routing.fleet.search.routes import is_sound
from portfolio.problems.routing.fleet.search.step import Tactics, new_step

#: A unit of work takes about this long on a current core.
SECONDS_PER_WORK = 1.1e-9
#: The first and the last temperature of a whole cooling, in the model's ``short_leg``.
HOT = 2.0
COLD = 0.09
#: For each customer, so much work may go into trying absent ones in every route.
_THOROUGH_WORK = 20_000
#: What it takes to go back to an earlier plan, besides loading that.
_RETURNING_WORK = 200_000
#: At first, a usual customer's load in excess costs so many short legs, and lateness costs so many
#: times as much as driving.
_USUAL_PRICE = 10.0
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

    last: Found  #: mended, if it broke a limit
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
    """A plan under ruin and recreate. Each method leaves it within all limits."""

    def __init__(
        self,
        model: FleetModel,
        solution: Solution,
        seed: int,
        halt: Halt,
        tactics: Tactics = _USUAL,
        weights: Floats | None = None,
    ) -> None:
        """Take a solution in, drop what breaks a limit, and insert whoever is absent and fits.

        With the ``weights`` of an earlier search, the solution may go on breaking limits.
        """
        self._model = model
        self._halt = halt
        self._rng = np.random.default_rng(seed)
        self._routes = load(model, solution)
        self._step = new_step(self._routes, tactics, int(self._rng.integers(2**63)))
        net = model.net
        usual_demand = max(float(net.demand.mean()), 1.0)
        self._step.prices.excess = _USUAL_PRICE * model.short_leg / usual_demand
        self._step.prices.warp = _USUAL_PRICE * model.cost_per_time
        if weights is not None:
            stops, routes = self._visits()
            self._step.excess_weight[routes], self._step.warp_weight[routes] = weights[:, stops]
        if weights is None or self.unserved:
            self._mend(is_strict=True)

    @property
    def unserved(self) -> int:
        """How many of the model's customers are in no route."""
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
        course = self._course(work, hot, cold)
        if around is not None and len(around):
            course = course._replace(seeds=np.array(around, np.int64))
        best = self._run(course, log)
        last = self._settled()
        return Stretch(last, self._better(last, best))

    def drift(
        self, work: int, heat: tuple[float, float], shares: tuple[float, float], log: Ints
    ) -> tuple[Solution, Found]:
        """Anneal from one share of a whole cooling to another, between two temperatures.

        Return the last solution, which may break limits, and the best that does not.
        """
        course = self._course(work, *heat)._replace(first_share=shares[0], last_share=shares[1])
        best = self._run(course, log)
        last = unload(self._routes)
        return last, self._better(self._settled(), best)

    def write_weights(self, weights: Floats) -> None:
        """Note for each served stop how much its route's overload and lateness weigh."""
        stops, routes = self._visits()
        weights[:, stops] = self._step.excess_weight[routes], self._step.warp_weight[routes]

    def serve_all(self, work: int, temperature: float) -> int:
        """Force the absent customers in, and search until no limit is broken. Return the work left.

        If the work runs out first, the plan serves no fewer than it did.
        """
        before = self.found()
        course = self._course(work, temperature, temperature)._replace(ends_when_served=True)
        self._mend(is_strict=False)
        self._run(course._replace(ends=(course.begins + course.ends) // 2, first_share=0.5))
        if not is_sound(self._routes.totals):
            # At one high price for all routes, what is left of the violations shrinks to the least.
            self._step.excess_weight[:] = self._step.warp_weight[:] = MOST_WEIGHT
            self._run(course._replace(first_share=1.0))
        self._step.excess_weight[:] = self._step.warp_weight[:] = 1.0
        self._mend(is_strict=True)
        if self.unserved > before.unserved:
            self._go_to(before.solution)
        return self._work_left(course)

    def serve_more(self, work: int, temperature: float) -> int:
        """Serve as many as can be, preferring those who were long absent. Return the work left."""
        course = self._course(work, temperature, temperature)
        best = self._run(course._replace(counts_absences=True, ends_when_served=True))
        self._step.weight[:] = 1
        self._go_to(unload(self._routes, best.links))
        return self._work_left(course)

    def _course(self, work: int, hot: float, cold: float) -> Course:
        model = self._model
        begins = int(self._routes.totals.work)
        return Course(
            hot=float(hot * model.short_leg),
            cold=float(cold * model.short_leg),
            begins=begins,
            ends=min(begins + int(work), HUGE) if model.size else begins,
            seeds=model.customers,
            halt=self._halt,
            log=ints(0),
            first_share=0.0,
            last_share=1.0,
            counts_absences=False,
            ends_when_served=False,
        )

    def _work_left(self, course: Course) -> int:
        return max(0, course.ends - int(self._routes.totals.work))

    def _run(self, course: Course, log: Ints | None = None) -> Copy:
        """Return the best sound plan of a course, if it has passed any."""
        best = new_copy(self._routes)
        course = course if log is None else course._replace(log=log)
        run_course(self._model.net, self._routes, self._step, course, best)
        return best

    def _settled(self) -> Found:
        if not is_sound(self._routes.totals):
            self._mend(is_strict=True)
        return self.found()

    def _visits(self) -> tuple[Ints, Ints]:
        """Return the served customers, and the route of each."""
        customers = self._model.customers
        routes = self._routes.nodes["route"][customers]
        return customers[routes >= 0], routes[routes >= 0]

    def _go_to(self, solution: Solution) -> None:
        """Go on from another sound plan."""
        work = self._routes.totals.work
        self._routes = load(self._model, solution)
        self._routes.totals.work += work + _RETURNING_WORK
        self._step.absent_at[:] = -1
        self._step.tally.absent = 0
        self._mend(is_strict=True)

    def _mend(self, is_strict: bool) -> None:
        model = self._model
        customers = self._rng.permutation(model.customers)
        thorough_work = int(self._routes.totals.work) + _THOROUGH_WORK * model.size
        mend(model.net, self._routes, self._step, customers, is_strict, thorough_work, self._halt)

    def _better(self, found: Found, copy: Copy) -> Found:
        unserved = self._model.size - int(copy.score.served)
        cost = int(copy.score.cost)
        if found.rank <= (unserved, cost):
            return found
        return Found(unload(self._routes, copy.links), unserved, cost)
