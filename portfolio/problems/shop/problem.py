"""Shops behind the ``Problem`` seam."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from portfolio.problems.formats import ReadOptions
from portfolio.problems.schedule_file import read_schedule, render_schedule
from portfolio.problems.shop.checker import from_rows, makespan
from portfolio.problems.shop.instance import ShopInstance
from portfolio.problems.shop.layouts import read_shop
from portfolio.protocols import Arm, Cost, Plan, Request, Solution, Source
from portfolio.text import Text

_KINDS = {"jobshop": "job shop", "fjsp": "flexible job shop", "flowshop": "flow shop"}


@dataclass(frozen=True, eq=False)
class ShopProblem:
    instance: ShopInstance
    source: Source

    @property
    def kind(self) -> str:
        return self.instance.kind

    @property
    def name(self) -> str:
        return self.instance.name

    @property
    def description(self) -> str:
        instance = self.instance
        return f"{_KINDS[self.kind]} of {instance.jobs} jobs on {instance.machines} machines"

    def cost(self, solution: Solution) -> Cost:
        return makespan(self.instance, solution)

    def describe(self, solution: Solution) -> dict[str, Any]:
        instance = self.instance
        option, start = solution.reshape(2, -1)
        first = instance.first_operation.tolist()
        columns = (
            instance.job_of,
            instance.machine[option],
            start,
            start + instance.duration[option],
        )
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return {
            "schedule": [
                {
                    "job": job + 1,
                    "operation": operation - first[job] + 1,
                    "machine": instance.machine_names[machine],
                    "start": instance.in_units(begin),
                    "end": instance.in_units(end),
                }
                for operation, (job, machine, begin, end) in enumerate(rows)
            ]
        }

    def render(self, solution: Solution) -> tuple[str, str]:
        return "schedule.csv", render_schedule(self.describe(solution)["schedule"])

    def read_solution(self, text: Text) -> Solution:
        return from_rows(self.instance, read_schedule(text))

    def features(self) -> Sequence[float]:
        """Return the size, shape, options per operation, spread of times, and kind."""
        instance, times = self.instance, self.instance.duration
        return [
            math.log10(instance.operations) - 2.5,
            math.log10(instance.jobs / instance.machines),
            math.log10(len(times) / instance.operations),
            float(times.std() / times.mean()) if times.any() else 0.0,
            float(self.kind == "flowshop"),
        ]

    def arms(self) -> Sequence[Arm]:
        return flow_shop_arms() if self.kind == "flowshop" else job_shop_arms()

    def plan(self, request: Request) -> Plan:
        if self.kind == "flowshop":
            from portfolio.problems.shop.flow_shop.planning import plan
        else:
            from portfolio.problems.shop.job_shop.planning import plan
        return plan(self.instance, [arm for arm in self.arms() if arm.suits(self)], request)


# Arms and plans are imported late, so that reading and checking do not wait for numba.
def job_shop_arms() -> Sequence[Arm]:
    from portfolio.problems.shop.job_shop.arms import ARMS

    return ARMS


def flow_shop_arms() -> Sequence[Arm]:
    from portfolio.problems.shop.flow_shop.arms import ARMS

    return ARMS


def read(kind: str, text: Text, options: ReadOptions, source: Source) -> ShopProblem:
    options.allow_only("instance", kind="a shop")
    return ShopProblem(read_shop(kind, text, options.instance), source)
