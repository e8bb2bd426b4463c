"""The toy's data, checker, solution file and picture."""

from dataclasses import dataclass

import numpy as np

from portfolio.core.charts import Chart
from portfolio.core.errors import InvalidSolution
from portfolio.core.plan import Plan
from portfolio.core.problem import Problem
from toy.arms import ARMS


@dataclass(frozen=True)
class ToyData:
    fees: tuple[int, ...] = ()
    discount: int = 0


@dataclass(frozen=True, eq=False)
class Toy(Problem):
    data: ToyData = ToyData()
    more_arms: tuple = ()
    family = kind = name = description = "toy"
    solution_key = "value"
    files = ("toy.txt",)

    def cost(self, solution):
        if solution[0] < 0:
            raise InvalidSolution("it is negative")
        return int(solution[0]) + sum(self.data.fees) - self.data.discount

    def describe(self, solution):
        return {"value": int(solution[0])}

    def render(self, solution):
        return {"toy.txt": str(solution[0])}

    def read_solution(self, text):
        return np.array([int(text.content)])

    def charts(self, solution):
        def draw(axes):
            axes.barh(["value", "fees"], [solution[0], sum(self.data.fees)])

        return [Chart("solution", "What the toy costs", draw, height=2)]

    def descriptors(self):
        return [0.5]

    def arms(self):
        return [*ARMS, *self.more_arms]

    def plan(self, request):
        return Plan(None, request.arms or ARMS[:2], pool_size=4, run_seconds=0.001)
