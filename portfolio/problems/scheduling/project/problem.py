"""Projects behind the ``Problem`` seam."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from portfolio.core.arm import Arm, Cost, Solution
from portfolio.core.plan import Plan, PlanRequest
from portfolio.io.tables.writing import with_extras
from portfolio.io.text import Text
from portfolio.problems.scheduling.pictures import Gantt, Profile
from portfolio.problems.scheduling.project.checker import makespan, usage
from portfolio.problems.scheduling.project.instance import ProjectInstance
from portfolio.problems.scheduling.schedule_file import SavedAsSchedule, read_starts, schedule_rows


class ProjectProblem(SavedAsSchedule[ProjectInstance]):
    family = "project"

    @property
    def kind(self) -> str:
        return self.instance.kind

    @property
    def name(self) -> str:
        return self.instance.name

    @property
    def description(self) -> str:
        size, resources = self.instance.demand.shape
        return f"project of {size} activities and {resources} resource{'s' * (resources != 1)}"

    def cost(self, solution: Solution) -> Cost:
        return makespan(self.instance, solution)

    def polished(self, solution: Solution) -> Solution:
        """Return the schedule with no activity that could start earlier by itself."""
        from portfolio.problems.scheduling.project.polishing import left_shifted

        return left_shifted(self.instance, solution)

    def describe(self, solution: Solution) -> dict[str, Any]:
        instance = self.instance
        start = solution + instance.release
        rows = schedule_rows(instance.names, start, instance.duration, instance.ticks)
        return {"schedule": with_extras(rows, instance.extras, range(instance.size))}

    def picture(self, solution: Solution) -> Gantt:
        instance = self.instance
        start = solution + instance.release
        end = start + instance.duration
        order = np.lexsort((end, start))
        times, used = usage(instance, start)
        profiles = [
            Profile(name, times / instance.ticks, column / parts, capacity / parts)
            for name, column, capacity, parts in zip(
                instance.resource_names,
                used.T,
                instance.capacity.tolist(),
                instance.parts,
                strict=True,
            )
        ]
        lanes = [instance.names[activity] for activity in order.tolist()]
        bars = order.argsort(), start / instance.ticks, end / instance.ticks, 0 * order
        return Gantt(lanes, "activity", *bars, profiles=profiles)

    def read_solution(self, text: Text) -> Solution:
        instance = self.instance
        start = read_starts(text, instance.names, instance.duration, instance.ticks)[0]
        return start - instance.release

    def descriptors(self) -> Sequence[float]:
        """Return the size, arcs per activity, share and load of resources used, and kind."""
        instance = self.instance
        load = instance.demand / instance.capacity.clip(1)
        return [
            math.log10(instance.size) - 2,
            math.log10(1 + len(instance.arcs) / instance.size),
            float((load > 0).sum() / max(load.size, 1)),
            float(load.clip(0, 1).sum() / max(load.size, 1)),
            float(self.kind == "rcpspmax"),
        ]

    def arms(self) -> Sequence[Arm]:
        return arms()

    def plan(self, request: PlanRequest) -> Plan:
        from portfolio.problems.scheduling.project.planning import plan

        return plan(self.instance, self.admitted_arms(), request)


def arms() -> Sequence[Arm]:
    from portfolio.problems.scheduling.project.arms import ARMS

    return ARMS
