"""Tours behind the ``Problem`` seam."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from portfolio.problems.formats import ReadOptions
from portfolio.problems.tour.checker import tour_cost
from portfolio.problems.tour.instance import EXPLICIT, TourInstance
from portfolio.problems.tour.tour_file import read_tour, render_tour
from portfolio.problems.tour.tsplib import read_tsplib
from portfolio.protocols import Arm, Cost, Plan, Request, Solution, Source
from portfolio.text import Text


@dataclass(frozen=True, eq=False)
class TourProblem:
    """A solution lists the index of every stop once, in the order of travel."""

    instance: TourInstance
    source: Source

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
        return f"{'one-way ' * instance.directed}{shape} of {stops}"

    def cost(self, solution: Solution) -> Cost:
        return tour_cost(self.instance, solution)

    def describe(self, solution: Solution) -> dict[str, Any]:
        return {"tour": [self.instance.stops[i] for i in solution.tolist()]}

    def render(self, solution: Solution) -> tuple[str, str]:
        return f"{self.name}.tour", render_tour(self.instance, solution, self.cost(solution))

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
        spread = float(nearest.std() / nearest.mean()) if nearest.any() else 0.0
        return [
            math.log10(instance.size) - 2.5,
            float(instance.directed),
            float(instance.metric == EXPLICIT),
            spread,
        ]

    def arms(self) -> Sequence[Arm]:
        return arms()

    def plan(self, request: Request) -> Plan:
        from portfolio.problems.tour.planning import plan_tour

        return plan_tour(self.instance, [arm for arm in arms() if arm.suits(self)], request)


def arms() -> Sequence[Arm]:
    # Imported late, like the plan, so that reading and checking do not wait for numba.
    from portfolio.problems.tour.arms import ARMS

    return ARMS


def read(text: Text, options: ReadOptions, source: Source) -> TourProblem:
    options.allow_only("open", "start", "end", kind="a tour")
    return TourProblem(
        read_tsplib(text).with_ends(options.open, options.start, options.end), source
    )
