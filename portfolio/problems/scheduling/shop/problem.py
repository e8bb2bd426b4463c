"""Shops behind the ``Problem`` seam."""

import math
from collections.abc import Sequence
from typing import Any

from portfolio.core.arm import Arm, Cost, Solution
from portfolio.core.errors import InputError
from portfolio.core.plan import Plan, PlanRequest
from portfolio.io.tables.writing import with_extras
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions, has_header
from portfolio.problems.scheduling.formats.operations import OPERATIONS, read_operations
from portfolio.problems.scheduling.formats.shop_layouts import read_shop
from portfolio.problems.scheduling.formats.shop_recognising import refuse_open_shop
from portfolio.problems.scheduling.pictures import Gantt
from portfolio.problems.scheduling.schedule_file import (
    SavedAsSchedule,
    read_schedule,
    schedule_rows,
)
from portfolio.problems.scheduling.shop.checker import from_rows, makespan
from portfolio.problems.scheduling.shop.instance import ShopInstance

_KINDS = {"jobshop": "job shop", "fjsp": "flexible job shop", "flowshop": "flow shop"}


class ShopProblem(SavedAsSchedule[ShopInstance]):
    family = "shop"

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

    def polished(self, solution: Solution) -> Solution:
        """Return the schedule with no operation that could start earlier on its machine."""
        if self.kind == "flowshop":
            from portfolio.problems.scheduling.flow_shop.model import build_model

            model = build_model(self.instance)
            return model.timed(model.encode(solution))
        from portfolio.problems.scheduling.job_shop.polishing import left_shifted

        return left_shifted(self.instance, solution)

    def describe(self, solution: Solution) -> dict[str, Any]:
        instance = self.instance
        option, start = solution.reshape(2, -1)
        rows = schedule_rows(
            [instance.job_names[job] for job in instance.job_of.tolist()],
            start,
            instance.duration[option],
            instance.ticks,
            instance.step_names,
            [instance.machine_names[machine] for machine in instance.machine[option].tolist()],
        )
        return {"schedule": with_extras(rows, instance.extras, option.tolist())}

    def picture(self, solution: Solution) -> Gantt:
        instance, (option, start) = self.instance, solution.reshape(2, -1)
        times = start / instance.ticks, (start + instance.duration[option]) / instance.ticks
        lanes, jobs = instance.machine_names, instance.job_names
        return Gantt(lanes, "machine", instance.machine[option], *times, instance.job_of, jobs)

    def read_solution(self, text: Text) -> Solution:
        return from_rows(self.instance, read_schedule(text))

    def descriptors(self) -> Sequence[float]:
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

    def plan(self, request: PlanRequest) -> Plan:
        if self.kind == "flowshop":
            from portfolio.problems.scheduling.flow_shop.planning import plan
        else:
            from portfolio.problems.scheduling.job_shop.planning import plan
        return plan(self.instance, self.admitted_arms(), request)


# Arms and plans are imported late, so that reading and checking do not wait for numba.
def job_shop_arms() -> Sequence[Arm]:
    from portfolio.problems.scheduling.job_shop.arms import ARMS

    return ARMS


def flow_shop_arms() -> Sequence[Arm]:
    from portfolio.problems.scheduling.flow_shop.arms import ARMS

    return ARMS


def read(kind: str, text: Text, options: ReadOptions) -> ShopInstance:
    if kind == "operations" or has_header(OPERATIONS, text, options):
        if options.instance is not None:
            raise InputError("--instance does not apply to a shop")
        return read_operations(text, options, kind == "flowshop")
    if options.format is None:
        refuse_open_shop(text)
    return read_shop(kind, text, options.instance)
