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
from portfolio.core.problem import InstanceFile, Problem
from portfolio.core.topics import TextRows
from portfolio.core.words import counted
from portfolio.io.tables.writing import render_rows
from portfolio.io.text import Text
from portfolio.problems.routing.checker import tour_cost
from portfolio.problems.routing.data import EXPLICIT, RoutingData
from portfolio.problems.routing.formats.geojson import is_on_globe, render_geojson
from portfolio.problems.routing.formats.tour_file import read_tour, render_tour
from portfolio.problems.routing.itinerary import itinerary
from portfolio.problems.routing.metrics import SPHERE
from portfolio.problems.routing.picture import route_chart, route_of

_TABLE_FILE = "tour.csv"
_MAP_FILE = "tour.geojson"
#: The spread of short legs is estimated from so many stops, with so many legs each.
_SAMPLES = 64


class TourProblem(Problem[RoutingData]):
    """One vehicle visits every stop. A solution lists their indices in the order of travel."""

    family = "routing"
    solution_key = "tour"

    @property
    def instance(self) -> RoutingData:
        """The data, under the name by which users' functions know it."""
        return self.data

    @property
    def kind(self) -> str:
        return "atsp" if self.data.directed else "tsp"

    @property
    def name(self) -> str:
        return self.data.name

    @property
    def description(self) -> str:
        data = self.data
        shape = "path" if data.open else "round trip"
        if data.directed:
            shape = f"one-way {shape}"
        parts = [f"{shape} of {counted(data.size, 'stop')}"]
        if data.metric == SPHERE:
            parts.append("in km")
        if data.forbidden_legs:
            parts.append(f"with {counted(data.forbidden_legs, 'forbidden leg')}")
        return ", ".join(parts)

    @property
    def features(self) -> frozenset[str]:
        return self.data.features

    @property
    def files(self) -> Sequence[str]:
        if self.data.solution_format == "tsplib":
            return [f"{self.name}.tour"]
        if is_on_globe(self.data):
            return [_TABLE_FILE, _MAP_FILE]
        return [_TABLE_FILE]

    def cost(self, solution: Solution) -> Cost:
        return tour_cost(self.data, solution)

    def describe(self, solution: Solution) -> dict[str, Any]:
        return {"tour": [self.data.stops[stop] for stop in solution.tolist()]}

    def render(self, solution: Solution) -> dict[str, str]:
        if self.data.solution_format == "tsplib":
            return {self.files[0]: render_tour(self.data, solution, self.cost(solution))}
        rows = itinerary(self.data, solution)
        files = {_TABLE_FILE: render_rows(rows)}
        if _MAP_FILE in self.files:
            files[_MAP_FILE] = render_geojson(self.data, solution, rows)
        return files

    def read_solution(self, text: Text) -> Solution:
        return read_tour(self.data, text)

    def charts(self, solution: Solution) -> list[Chart]:
        return [route_chart(route_of(self.data, solution))]

    def rows(self, solution: Solution) -> list[dict[str, Any]]:
        return itinerary(self.data, solution)

    def tables(self, solution: Solution) -> dict[str, TextRows]:
        stops = self.describe(solution)["tour"]
        rows = [(str(order), str(stop)) for order, stop in enumerate(stops, 1)]
        return {"Stops": [("order", "stop"), *rows]}

    def written_out(self) -> InstanceFile:
        """Return a table of what gives the costs: the matrix, or else the coordinates."""
        data = self.data
        titles: Sequence[object]
        if data.costs is not None:
            name, titles, values = "matrix.csv", data.stops, data.costs
        elif data.metric == SPHERE:
            name, titles, values = "places.csv", ("lat", "lon"), data.points
        else:
            name, titles, values = "points.csv", "xyz"[: data.points.shape[1]], data.points
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["name", *titles])
        for stop, row in zip(data.stops, values, strict=True):
            writer.writerow([stop, *row.tolist()])
        return InstanceFile(Path(name), text.getvalue())

    def descriptors(self) -> Sequence[float]:
        """Return the size, whether legs are one-way or listed, and the spread of short legs."""
        return [
            math.log10(self.data.size) - 2.5,
            float(self.data.directed),
            float(self.data.metric == EXPLICIT),
            _spread_of_short_legs(self.data),
        ]

    def arms(self) -> Sequence[Arm]:
        return tour_arms()

    def plan(self, request: PlanRequest) -> Plan:
        from portfolio.problems.routing.tour.planning import plan_tour

        return plan_tour(self.data, self.admitted_arms(), request)


def tour_arms() -> Sequence[Arm]:
    """Return every arm for tours."""
    # Imported late, like the plan, so that reading and checking do not wait for numba.
    from portfolio.problems.routing.tour.arms import ARMS

    return ARMS


def _spread_of_short_legs(data: RoutingData) -> float:
    """Estimate how much the distance to a near stop varies, as a share of its mean."""
    origins, ends = np.random.default_rng(0).integers(data.size, size=(2, _SAMPLES, _SAMPLES))
    legs = data.legs(origins[:, 0].repeat(_SAMPLES), ends.ravel()).reshape(_SAMPLES, _SAMPLES)
    # The second shortest, since the shortest may lead from the stop to itself.
    short = np.sort(legs, axis=1)[:, 1]
    short = np.abs(short[np.isfinite(short)])
    if not short.any():
        return 0.0
    short /= short.max()  # the squares of huge weights would overflow
    return float(short.std() / short.mean())
