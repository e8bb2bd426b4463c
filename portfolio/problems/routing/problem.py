"""Tours behind the ``Problem`` seam."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from portfolio.core.arm import Arm, Cost, Solution
from portfolio.core.charts import Chart
from portfolio.core.plan import Plan, PlanRequest
from portfolio.core.problem import InstanceFile, Problem, TextRows
from portfolio.io.tables.writing import render_rows
from portfolio.io.text import Text
from portfolio.problems.routing.checker import tour_cost
from portfolio.problems.routing.data import EXPLICIT, RoutingData
from portfolio.problems.routing.formats.tour_file import read_tour, render_tour
from portfolio.problems.routing.itinerary import geojson, itinerary, route
from portfolio.problems.routing.metrics import SPHERE
from portfolio.problems.routing.picture import route_chart


class TourProblem(Problem[RoutingData]):
    """A solution lists the index of every stop once, in the order of travel."""

    family = "routing"
    solution_key = "tour"

    @property
    def instance(self) -> RoutingData:
        """The data, under the name by which users' functions know it."""
        return self.data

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

    def charts(self, solution: Solution) -> list[Chart]:
        return [route_chart(route(self.data, solution))]

    def tables(self, solution: Solution) -> dict[str, TextRows]:
        stops = self.describe(solution)["tour"]
        rows = [(str(order), str(stop)) for order, stop in enumerate(stops, 1)]
        return {"Stops": [("order", "stop"), *rows]}

    def written_out(self) -> InstanceFile:
        matrix = self.data.matrix().tolist()
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["name", *self.data.stops])
        writer.writerows([stop, *row] for stop, row in zip(self.data.stops, matrix, strict=True))
        return InstanceFile(Path("matrix.csv"), text.getvalue())

    def read_solution(self, text: Text) -> Solution:
        tour, instance = read_tour(self.instance, text), self.instance
        return tour if instance.open else instance.rotated(tour)

    def descriptors(self) -> Sequence[float]:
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
        return tour_arms()

    def plan(self, request: PlanRequest) -> Plan:
        from portfolio.problems.routing.tour.planning import plan_tour

        return plan_tour(self.instance, self.admitted_arms(), request)


def tour_arms() -> Sequence[Arm]:
    # Imported late, like the plan, so that reading and checking do not wait for numba.
    from portfolio.problems.routing.tour.arms import ARMS

    return ARMS
