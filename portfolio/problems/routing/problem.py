"""Tours behind the ``Problem`` seam."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from portfolio.core.pictures import Route
from portfolio.core.problem import Arm, Cost, Plan, PlanRequest, Solution, Source
from portfolio.io.tables.writing import render_rows
from portfolio.io.text import Text
from portfolio.problems.routing.checker import tour_cost
from portfolio.problems.routing.data import EXPLICIT, TourInstance
from portfolio.problems.routing.formats.tour_file import read_tour, render_tour
from portfolio.problems.routing.itinerary import geojson, itinerary, route
from portfolio.problems.routing.metrics import SPHERE


@dataclass(frozen=True, eq=False)
class TourProblem:
    """A solution lists the index of every stop once, in the order of travel."""

    instance: TourInstance
    origin: Source | Callable[[], Source]  #: a large array is written out only if need be
    sense = 1

    @cached_property
    def source(self) -> Source:
        return self.origin() if callable(self.origin) else self.origin

    @property
    def kind(self) -> str:
        return "atsp" if self.instance.directed else "tsp"

    @property
    def name(self) -> str:
        return self.instance.name

    @property
    def description(self) -> str:
        instance = self.instance
        shape = "path" if instance.open else "round trip"
        stops = f"{instance.size} stop{'s' * (instance.size != 1)}"
        legs = f", with {instance.forbidden} forbidden leg{'s' * (instance.forbidden != 1)}"
        remarks = ", in km" * (instance.metric == SPHERE) + legs * bool(instance.forbidden)
        return f"{'one-way ' * instance.directed}{shape} of {stops}{remarks}"

    @property
    def files(self) -> Sequence[str]:
        if self.instance.axes is None:
            return [f"{self.name}.tour"]
        return ["tour.csv", "tour.geojson"][: 1 + (self.instance.metric == SPHERE)]

    def cost(self, solution: Solution) -> Cost:
        return tour_cost(self.instance, solution)

    def describe(self, solution: Solution) -> dict[str, Any]:
        return {"tour": [self.instance.stops[i] for i in solution.tolist()]}

    def render(self, solution: Solution) -> dict[str, str]:
        instance = self.instance
        if instance.axes is None:
            return {self.files[0]: render_tour(instance, solution, self.cost(solution))}
        rows = itinerary(instance, solution)
        files = {self.files[0]: render_rows(rows)}
        if instance.metric == SPHERE:
            files[self.files[1]] = geojson(instance, solution, rows)
        return files

    def picture(self, solution: Solution) -> Route:
        return route(self.instance, solution)

    def read_solution(self, text: Text) -> Solution:
        tour, instance = read_tour(self.instance, text), self.instance
        return tour if instance.open else instance.rotated(tour)

    def features(self) -> Sequence[float]:
        """Return the size, whether legs are one-way or listed, and the spread of short legs."""
        instance, rng = self.instance, np.random.default_rng(0)
        origins, ends = rng.integers(instance.size, size=(2, 64, 64))
        legs = instance.legs(origins[:, :1].repeat(64), ends.ravel()).reshape(64, 64)
        nearest = np.sort(legs, axis=1)[:, 1]
        nearest = np.abs(nearest[np.isfinite(nearest)])
        spread = 0.0
        if nearest.any():
            nearest /= nearest.max()  # the squares of huge weights would overflow
            spread = float(nearest.std() / nearest.mean())
        return [
            math.log10(instance.size) - 2.5,
            float(instance.directed),
            float(instance.metric == EXPLICIT),
            spread,
        ]

    def arms(self) -> Sequence[Arm]:
        return arms()

    def plan(self, request: PlanRequest) -> Plan:
        from portfolio.problems.routing.tour.planning import plan_tour

        return plan_tour(self.instance, [arm for arm in arms() if arm.suits(self)], request)


def arms() -> Sequence[Arm]:
    # Imported late, like the plan, so that reading and checking do not wait for numba.
    from portfolio.problems.routing.tour.arms import ARMS

    return ARMS
