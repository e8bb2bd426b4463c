"""Scheduling behind the ``Problem`` seam."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from portfolio.core.arm import Arm, ArmOutput, Cost, Shortfall, Solution
from portfolio.core.errors import InputError
from portfolio.core.plan import Plan, PlanRequest
from portfolio.core.problem import InstanceFile, Problem
from portfolio.core.topics import Overview, Topic
from portfolio.io.tables.writing import render_rows
from portfolio.io.text import Text
from portfolio.problems.scheduling import checker, describing, infeasibility
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.handout import workbook
from portfolio.problems.scheduling.handout.overview import overview_of
from portfolio.problems.scheduling.instance_view import InstanceView
from portfolio.problems.scheduling.objectives import NAMES, NEED_DUE_DATES
from portfolio.problems.scheduling.relaxation import relaxation_of
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.schedule_file import read_schedule, schedule_rows
from portfolio.problems.scheduling.specialists import specialist_for
from portfolio.problems.scheduling.ticks import in_units


class SchedulingProblem(Problem[SchedulingData]):
    family = "scheduling"
    solution_key = "schedule"

    @property
    def kind(self) -> str:
        return self.data.kind

    @property
    def generator(self) -> str:
        return specialist_for(self.data).generator_for(self.data)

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
    def handouts(self) -> Sequence[str]:
        is_from_tables = bool(self.account and self.account["tables"])
        return [workbook.FILE] if workbook.is_wanted(self.data, is_from_tables) else []

    @property
    def seconds_for_handouts(self) -> float:
        return workbook.seconds_to_write(self.data) if self.handouts else 0.0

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

    def tie_break(self, solution: Solution) -> int | None:
        return int(self._schedule(solution).end.max()) if self._breaks_ties else None

    def shortfall(self, near_miss: Solution) -> Shortfall | None:
        return infeasibility.shortfall(self._schedule(near_miss))

    def objectives(self, solution: Solution) -> dict[str, Cost]:
        measures = checker.measures(self._schedule(solution))
        return {
            name: in_units(value, scale)
            for name, value, scale in zip(NAMES, measures, self.data.term_scales, strict=True)
            if self.data.has_due_dates or name not in NEED_DUE_DATES
        }

    def describe(self, solution: Solution) -> dict[str, Any]:
        return {self.solution_key: schedule_rows(self._schedule(solution), dates_as_text=True)}

    def render(self, solution: Solution) -> dict[str, str]:
        # A spreadsheet leaves ISO 8601 as it is, and would save other dates without their seconds.
        rows = schedule_rows(self._schedule(solution), dates_as_text=True)
        return {self.files[0]: render_rows(rows)}

    def read_solution(self, text: Text) -> Solution:
        return read_schedule(self.data, text).to_solution()

    def rows(self, solution: Solution) -> list[dict[str, Any]]:
        return schedule_rows(self._schedule(solution))

    def topics(self, solution: Solution) -> list[Topic]:
        # Imported late, since matplotlib takes long to load.
        from portfolio.problems.scheduling.handout.topics import topics_of

        return topics_of(self._schedule(solution))

    def overview(self, solution: Solution) -> Overview:
        return overview_of(self._schedule(solution))

    def render_handouts(self, solution: Solution) -> dict[str, bytes]:
        return {name: workbook.plan_workbook(self._schedule(solution)) for name in self.handouts}

    def descriptors(self) -> Sequence[float]:
        return describing.descriptors(self.data)

    def written_out(self) -> InstanceFile:
        from portfolio.problems.scheduling.formats.writing import instance_file

        return instance_file(self.data)

    def arms(self) -> Sequence[Arm]:
        return specialist_for(self.data).arms()

    def plan(self, request: PlanRequest) -> Plan:
        plan = self._plan(request)
        if self.data.former is None or plan.model is None:
            return plan
        # Imported late, to spare every other solve the time.
        from portfolio.problems.scheduling.replanning import old_plan

        return replace(plan, known={"kept": old_plan(self.data), **plan.known})

    def _plan(self, request: PlanRequest) -> Plan:
        admitted = self.admitted_arms()
        if not admitted:
            raise InputError(f"we cannot schedule {', '.join(sorted(self.features))} together")
        specialist = specialist_for(self.data)
        if not specialist.is_general:
            return specialist.plan(self.data, admitted, request)
        cause = infeasibility.plain_cause(self.data)
        if cause:
            return Plan.infeasible(cause)
        plan = specialist.plan(self.data, admitted, request)
        relaxed = relaxation_of(self.data)
        bounds = ArmOutput(
            lower_bound=self.data.cost_in_units(relaxed.value), tie_bound=relaxed.least.makespan
        )
        return replace(plan, known={**plan.known, "relaxation": bounds})

    def polished(self, solution: Solution) -> Solution:
        return specialist_for(self.data).polished(self.data, solution)

    @cached_property
    def _breaks_ties(self) -> bool:
        return self.data.objective.ties_to_makespan and specialist_for(self.data).is_general

    def _schedule(self, solution: Solution) -> Schedule:
        return Schedule.from_solution(self.data, solution)
