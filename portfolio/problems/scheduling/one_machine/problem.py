"""Weighted tardiness behind the ``Problem`` seam."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from portfolio.core.arm import Arm, Cost, Solution
from portfolio.core.plan import Plan, PlanRequest
from portfolio.io.tables.writing import with_extras
from portfolio.io.text import Text
from portfolio.problems.scheduling.one_machine.checker import weighted_tardiness
from portfolio.problems.scheduling.one_machine.instance import TardinessInstance
from portfolio.problems.scheduling.pictures import Gantt
from portfolio.problems.scheduling.schedule_file import SavedAsSchedule, read_starts, schedule_rows
from portfolio.problems.scheduling.ticks import in_units


class TardinessProblem(SavedAsSchedule[TardinessInstance]):
    family = "one_machine"

    @property
    def kind(self) -> str:
        return "tardiness"

    @property
    def name(self) -> str:
        return self.instance.name

    @property
    def description(self) -> str:
        setups = " and setups" * (self.instance.setup is not None)
        return f"sequence of {self.instance.size} jobs with due dates{setups}"

    def cost(self, solution: Solution) -> Cost:
        return weighted_tardiness(self.instance, solution)

    def polished(self, solution: Solution) -> Solution:
        """Return the schedule in which no job waits for anything but its setup."""
        instance = self.instance
        order = solution[: instance.size]
        if instance.setup is None:
            # A job that takes no time delays no other.
            order = order[np.argsort(instance.duration[order] > 0, kind="stable")]
        return instance.timed(order)

    def describe(self, solution: Solution) -> dict[str, Any]:
        instance, (order, start) = self.instance, solution.reshape(2, -1)
        rows = schedule_rows(instance.names, start, instance.duration, instance.ticks)
        lateness = (start + instance.duration - instance.due).clip(0).tolist()
        for row, position, late in zip(rows, order.argsort().tolist(), lateness, strict=True):
            row.update(position=position + 1, tardiness=in_units(late, instance.ticks))
        return {"schedule": with_extras(rows, instance.extras, range(instance.size))}

    def picture(self, solution: Solution) -> Gantt:
        instance, (order, start) = self.instance, solution.reshape(2, -1)
        end, lanes = start + instance.duration, [instance.names[job] for job in order.tolist()]
        times, late = (start / instance.ticks, end / instance.ticks), (end > instance.due) * 1
        due = instance.due / instance.ticks
        return Gantt(
            lanes, "job", order.argsort(), *times, late, legend=("on time", "late"), due=due
        )

    def read_solution(self, text: Text) -> Solution:
        instance = self.instance
        start, positions = read_starts(text, instance.names, instance.duration, instance.ticks)
        return np.concatenate((np.lexsort((np.array(positions), instance.duration, start)), start))

    def descriptors(self) -> Sequence[float]:
        """Return the size, how tight and how spread the due dates are, and the setups' share."""
        instance = self.instance
        total = max(float(instance.duration.sum()), 1.0)
        due = (instance.due / total).clip(-1, 2)
        setup = 0.0 if instance.setup is None else float(instance.setup.mean()) * instance.size
        return [
            math.log10(instance.size) - 2,
            float(1 - due.mean()),
            float(np.ptp(due)),
            setup / (setup + total),
        ]

    def arms(self) -> Sequence[Arm]:
        return arms()

    def plan(self, request: PlanRequest) -> Plan:
        from portfolio.problems.scheduling.one_machine.planning import plan

        return plan(self.instance, self.admitted_arms(), request)


def arms() -> Sequence[Arm]:
    from portfolio.problems.scheduling.one_machine.arms import ARMS

    return ARMS
