"""Scheduling behind the ``Problem`` seam."""

from collections.abc import Sequence
from typing import Any

from portfolio.core.arm import Arm, Cost, Solution
from portfolio.core.charts import Chart
from portfolio.core.errors import InputError
from portfolio.core.plan import Plan, PlanRequest
from portfolio.core.problem import InstanceFile, Problem, TextRows
from portfolio.io.tables.writing import render_rows
from portfolio.io.text import Text
from portfolio.problems.scheduling import checker, describing
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats.writing import instance_file
from portfolio.problems.scheduling.instance_view import InstanceView
from portfolio.problems.scheduling.pictures import gantt_of
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.schedule_file import read_schedule, schedule_rows
from portfolio.problems.scheduling.specialists import specialist_for


class SchedulingProblem(Problem[SchedulingData]):
    family = "scheduling"
    solution_key = "schedule"

    @property
    def kind(self) -> str:
        return self.data.kind

    @property
    def name(self) -> str:
        return self.data.name

    @property
    def description(self) -> str:
        return describing.description(self.data)

    @property
    def files(self) -> Sequence[str]:
        return ["schedule.csv"]

    @property
    def features(self) -> frozenset[str]:
        return self.data.features

    @property
    def instance(self) -> InstanceView:
        """The data as users' own functions know it."""
        return InstanceView.of(self.data)

    def cost(self, solution: Solution) -> Cost:
        schedule = self._schedule(solution)
        checker.check(schedule)
        return self.data.cost_in_units(checker.objective_value(schedule))

    def describe(self, solution: Solution) -> dict[str, Any]:
        return {self.solution_key: schedule_rows(self._schedule(solution))}

    def render(self, solution: Solution) -> dict[str, str]:
        return {self.files[0]: render_rows(schedule_rows(self._schedule(solution)))}

    def read_solution(self, text: Text) -> Solution:
        return read_schedule(self.data, text).to_solution()

    def rows(self, solution: Solution) -> list[dict[str, Any]]:
        return schedule_rows(self._schedule(solution))

    def tables(self, solution: Solution) -> dict[str, TextRows]:
        rows = schedule_rows(self._schedule(solution))
        keys = [key for key in rows[0] if rows[0][key] is not None]
        return {"Schedule": [keys, *([str(row[key]) for key in keys] for row in rows)]}

    def charts(self, solution: Solution) -> list[Chart]:
        # Imported late, since matplotlib takes long to load.
        from portfolio.problems.scheduling.drawing import gantt_charts

        return gantt_charts(gantt_of(self._schedule(solution)))

    def descriptors(self) -> Sequence[float]:
        return describing.descriptors(self.data)

    def written_out(self) -> InstanceFile:
        return instance_file(self.data)

    def arms(self) -> Sequence[Arm]:
        return specialist_for(self.data).arms()

    def plan(self, request: PlanRequest) -> Plan:
        admitted = self.admitted_arms()
        if not admitted:
            raise InputError(f"we cannot schedule {', '.join(sorted(self.features))} together")
        return specialist_for(self.data).plan(self.data, admitted, request)

    def polished(self, solution: Solution) -> Solution:
        return specialist_for(self.data).polished(self.data, solution)

    def _schedule(self, solution: Solution) -> Schedule:
        return Schedule.from_solution(self.data, solution)
