"""Which specialist searches each kind of instance.

A specialist is a package with the modules ``arms``, ``planning`` and ``polishing``. They are
imported only when asked for, so that reading and checking do not wait for numba.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import get_args

from portfolio.core.arm import Arm, Solution
from portfolio.core.plan import Plan, PlanRequest
from portfolio.problems.scheduling.data import Kind, SchedulingData


@dataclass(frozen=True)
class Specialist:
    package: str
    title: str  #: as ``portfolio list`` shows it
    kinds: Sequence[Kind]
    generator: str | None = None  #: of instances that it searches, unless that is named as the kind

    @property
    def is_general(self) -> bool:
        """Whether it is the search for all that no other honours."""
        return self.package == "general"

    def generator_for(self, data: SchedulingData) -> str:
        """Return the generator of instances that need the same kernels as this one."""
        if data.kind == "fjsp" and self.package == "job_shop":
            return "hybrid" if self._module("staged.stages").find_stages(data) else "fjsp"
        return self.generator or data.kind

    def arms(self) -> Sequence[Arm]:
        return self._module("arms").ARMS

    def plan(self, data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
        return self._module("planning").plan(data, admitted, request)

    def polished(self, data: SchedulingData, solution: Solution) -> Solution:
        """Return a schedule that is no worse, and in which no task waits for nothing."""
        return self._module("polishing").polished(data, solution)

    def _module(self, name: str) -> ModuleType:
        return import_module(f"portfolio.problems.scheduling.{self.package}.{name}")


SPECIALISTS = (
    Specialist("project", "projects", ["rcpsp", "rcpspmax"]),
    Specialist("multi_mode", "projects with modes", ["rcpsp"], generator="multimode"),
    Specialist("one_machine", "tardiness", ["tardiness"]),
    Specialist("job_shop", "job shops", ["jobshop", "fjsp"]),
    Specialist("flow_shop", "flow shops", ["flowshop"]),
    Specialist("general", "plants", get_args(Kind), generator="plant"),
)


def specialist_for(data: SchedulingData) -> Specialist:
    """Return the first specialist for the instance's kind that honours all of its features.

    If there is none, return the last one for its kind, which will admit no arm.
    """
    candidates = [each for each in SPECIALISTS if data.kind in each.kinds]
    for specialist in candidates:
        if any(data.features <= arm.honours for arm in specialist.arms()):
            return specialist
    return candidates[-1]
