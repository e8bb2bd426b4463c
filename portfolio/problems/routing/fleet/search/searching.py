"""Ruin and recreate as Python calls it: from a solution to a better one."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt, Solution
from portfolio.kernels.jit import HUGE, Ints, ints
from portfolio.problems.routing.fleet.search.annealing import (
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
#: After so many rounds in a row that break a limit, annealing goes back to the last sound plan.
_PATIENCE = 50
_USUAL = Tactics()
_by_rank = attrgetter("rank")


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
        self._rng = np.random.default_rng(seed)
        self._routes = load(model, solution)
        self._step = new_step(self._routes, tactics, int(self._rng.integers(2**63)))
        net = model.net
        usual_demand = max(float(net.demand.mean()), 1.0)
        self._excess_price = _USUAL_PRICE * model.short_leg / usual_demand
        self._warp_price = _USUAL_PRICE * model.cost_per_time
        self._step.prices.excess = self._excess_price
        self._step.prices.warp = self._warp_price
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
        course = self._course(work, hot, cold)._replace(patience=_PATIENCE)
        if around is not None and len(around):
            course = course._replace(seeds=np.array(around, np.int64))
        if log is not None:
            course = course._replace(log=log)
        best = self.found()
        is_done = False
        while not is_done:
            is_done, last, lately = self._run(course)
            best = min(best, self._found_in(lately), key=_by_rank)
            if not is_sound(self._routes.totals):
                self._go_to(unload(self._routes, last.links))
        present = self.found()
        return Stretch(present, min(best, present, key=_by_rank))

    def serve_all(self, work: int, temperature: float) -> int:
        """Force the absent customers in, and search until no limit is broken. Return the work left.

        If the work runs out first, the plan serves no fewer than it did.
        """
        before = self.found()
        course = self._course(work, temperature, temperature)._replace(ends_when_served=True)
        self._mend(is_strict=False)
        self._run(course)
        self._mend(is_strict=True)
        if self.unserved > before.unserved:
            self._go_to(before.solution)
        return self._work_left(course)

    def serve_more(self, work: int, temperature: float) -> int:
        """Serve as many as can be, preferring those who were long absent. Return the work left."""
        course = self._course(work, temperature, temperature)
        _, _, best = self._run(course._replace(counts_absences=True, ends_when_served=True))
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
            usual_excess_price=self._excess_price,
            usual_warp_price=self._warp_price,
            patience=HUGE,
            counts_absences=False,
            ends_when_served=False,
        )

    def _work_left(self, course: Course) -> int:
        return max(0, course.ends - int(self._routes.totals.work))

    def _run(self, course: Course) -> tuple[bool, Copy, Copy]:
        """Return whether the course came to its end, and its last and its best sound plan."""
        last = new_copy(self._routes)
        best = new_copy(self._routes)
        is_done = run_course(self._model.net, self._routes, self._step, course, last, best)
        return is_done, last, best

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

    def _found_in(self, copy: Copy) -> Found:
        unserved = self._model.size - int(copy.score.served)
        return Found(unload(self._routes, copy.links), unserved, int(copy.score.cost))
