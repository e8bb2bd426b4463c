"""Routes for a fleet, behind the ``Problem`` seam."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, Cost, Solution
from portfolio.core.plan import Plan, PlanRequest
from portfolio.core.problem import InstanceFile, Problem
from portfolio.core.topics import Overview, Topic
from portfolio.core.words import counted
from portfolio.io.tables.writing import render_rows
from portfolio.io.text import Text
from portfolio.problems.routing.data import EXPLICIT, RoutingData
from portfolio.problems.routing.fleet.checker import plan_cost, unserved_count
from portfolio.problems.routing.fleet.data import Fleet
from portfolio.problems.routing.fleet.describing import described, visit_rows
from portfolio.problems.routing.fleet.files.reading import read_old_plan, read_plan
from portfolio.problems.routing.fleet.files.sol import render_sol
from portfolio.problems.routing.fleet.handout import geojson, workbook
from portfolio.problems.routing.fleet.handout.dispatch import Dispatch
from portfolio.problems.routing.fleet.handout.overview import overview_of
from portfolio.problems.routing.fleet.instance_json import instance_json
from portfolio.problems.routing.fleet.solution import solution_of
from portfolio.problems.routing.fleet.timetable import fleet_of
from portfolio.problems.routing.fleet.unservable import least_unserved
from portfolio.problems.routing.fleet.unserved import unserved_in_words
from portfolio.problems.routing.formats.geojson import is_on_globe

_TABLE_FILE = "routes.csv"
#: How long it takes to write a stop into the table and the map.
_TABLE_SECONDS_PER_STOP = 1e-4


class FleetProblem(Problem[RoutingData]):
    """Vehicles serve as many customers as they can, at the least cost. See ``solution``."""

    family = "routing"
    solution_key = "routes"
    may_be_partial = True

    @property
    def instance(self) -> RoutingData:
        """The data, under the name by which users' functions know it."""
        return self.data

    @property
    def fleet(self) -> Fleet:
        """The vehicles, loads and times."""
        return fleet_of(self.data)

    @property
    def kind(self) -> str:
        return "vrp"

    @property
    def name(self) -> str:
        return self.data.name

    @property
    def description(self) -> str:
        fleet = self.fleet
        customers = len(fleet.customers)
        count = int(fleet.vehicles.count.sum())
        is_unlimited = len(fleet.vehicles) == 1 and count >= customers > 1
        vehicles = "any number of vehicles" if is_unlimited else counted(count, "vehicle")
        parts = [f"{counted(customers, 'stop')} for {vehicles}"]
        if len(fleet.depots) > 1:
            parts.append(f"from {len(fleet.depots)} depots")
        limits = []
        if np.isfinite(fleet.vehicles.capacity).any():
            limits.append("capacities")
        if self._share_with_windows():
            limits.append("time windows")
        if limits:
            parts.append(f"with {' and '.join(limits)}")
        return ", ".join(parts)

    @property
    def features(self) -> frozenset[str]:
        return self.data.features

    @property
    def files(self) -> Sequence[str]:
        if self.data.solution_format == "tsplib":
            return [f"{self.name}.sol"]
        return [_TABLE_FILE, geojson.FILE] if is_on_globe(self.data) else [_TABLE_FILE]

    @property
    def handouts(self) -> Sequence[str]:
        return [workbook.FILE] if workbook.is_wanted(self.data) else []

    @property
    def seconds_for_handouts(self) -> float:
        return workbook.seconds_to_write(self.data) if self.handouts else 0.0

    def cost(self, solution: Solution) -> Cost:
        return plan_cost(self.data, solution)

    def unserved(self, solution: Solution) -> int:
        return unserved_count(self.data, solution)

    def unserved_words(self, solution: Solution) -> str:
        return unserved_in_words(self.data, solution)

    def describe(self, solution: Solution) -> dict[str, Any]:
        return described(self.data, solution)

    def render(self, solution: Solution) -> dict[str, str]:
        if self.data.solution_format == "tsplib":
            return {self.files[0]: render_sol(self.data, solution, self.cost(solution))}
        files = {_TABLE_FILE: render_rows(self.rows(solution))}
        if geojson.FILE in self.files:
            files[geojson.FILE] = geojson.plan_geojson(Dispatch(self.data, solution))
        return files

    def render_handouts(self, solution: Solution) -> dict[str, bytes]:
        dispatch = Dispatch(self.data, solution)
        return {name: workbook.plan_workbook(dispatch) for name in self.handouts}

    def read_solution(self, text: Text) -> Solution:
        return read_plan(self.data, text)

    def read_initial(self, text: Text) -> Solution:
        return read_old_plan(self.data, text)

    def rows(self, solution: Solution) -> list[dict[str, Any]]:
        return visit_rows(self.data, solution)

    def overview(self, solution: Solution) -> Overview:
        return overview_of(Dispatch(self.data, solution))

    def topics(self, solution: Solution) -> list[Topic]:
        # Imported late, since matplotlib takes long to load.
        from portfolio.problems.routing.fleet.handout.topics import topics_of

        return topics_of(Dispatch(self.data, solution))

    def as_file(self) -> InstanceFile:
        # A table may lack its vehicles and its speed, which were then given as options.
        return super().as_file() if self.data.solution_format == "tsplib" else self.written_out()

    def written_out(self) -> InstanceFile:
        return InstanceFile(Path("instance.json"), instance_json(self.data))

    def descriptors(self) -> Sequence[float]:
        """Return the size, the length of routes, the share of windows, and what else is used."""
        fleet = self.fleet
        return [
            math.log10(len(fleet.customers)) - 2.5,
            math.log10(self._stops_per_route()) - 1.0,
            self._share_with_windows(),
            float(len(fleet.vehicles) > 1),
            float(self.data.metric == EXPLICIT),
        ]

    def arms(self) -> Sequence[Arm]:
        return fleet_arms()

    def plan(self, request: PlanRequest) -> Plan:
        least = least_unserved(self.data)
        if least == len(self.fleet.customers):
            no_routes = ArmOutput(solution_of([]), lower_bound=0, least_unserved=least)
            return Plan(None, (), known={"reading": no_routes})

        from portfolio.problems.routing.fleet.search.planning import plan_fleet
        from portfolio.problems.routing.fleet.search.searching import Search

        plan = plan_fleet(self.data, self.admitted_arms(), request)
        known = dict(plan.known)
        if least:
            known["counting"] = ArmOutput(least_unserved=least)
        initial = request.initial
        if initial is not None and self.unserved(initial) > least and not plan.is_settled:
            # Any full plan would push it out of the pool, so put the new stops into its routes.
            completed = Search(plan.model, initial, request.seed, request.halt).found()
            known["initial"] = ArmOutput(completed.solution)
        if self.data.solution_format == "table":
            seconds = max(plan.wrap_up_seconds, _TABLE_SECONDS_PER_STOP * self.data.size)
            plan = replace(plan, wrap_up_seconds=seconds)
        return replace(plan, known=known)

    def _share_with_windows(self) -> float:
        timing = self.fleet.timing
        if timing is None:
            return 0.0
        has_window = np.isfinite(timing.closes) | (timing.opens > 0)
        return float(has_window[self.fleet.customers].mean())

    def _stops_per_route(self) -> float:
        """Estimate it from the loads alone."""
        fleet = self.fleet
        largest = fleet.vehicles.capacity.max(axis=0)
        is_carried = largest > 0
        loads = fleet.demand.sum(axis=0)[is_carried] / largest[is_carried]
        routes = min(loads.max(initial=1.0), fleet.vehicles.count.sum())
        return max(len(fleet.customers) / routes, 1.0)


def fleet_arms() -> Sequence[Arm]:
    """Return every arm for fleets."""
    # Imported late, like the plan, so that reading and checking do not wait for numba.
    from portfolio.problems.routing.fleet.search.arms import ARMS

    return ARMS
