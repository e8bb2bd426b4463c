"""All that the contract tests know of the package's insides. The rest use its public names."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from problems.contract.oracles import Case
from problems.routing import fleet_oracle
from problems.scheduling.plant_oracle import random_plant, truth

from portfolio.core.arm import RunContext
from portfolio.core.plan import PlanRequest
from portfolio.problems.generating import generated_problem
from portfolio.problems.registry import families, generators
from portfolio.problems.routing.fleet.problem import FleetProblem
from portfolio.problems.scheduling.building import build
from portfolio.problems.scheduling.problem import SchedulingProblem

KINDS = list(generators())
#: Users' own problems have no arms of ours, and no instances to generate.
FAMILIES_WITHOUT_KINDS = [
    name for name, each in families().items() if each.line_ups and not each.generators
]


@dataclass(frozen=True)
class Claim:
    """What an arm or a plan says, before the engine weighs it. Any part may be None."""

    solution: Any
    cost: Any  #: by the problem's checker, which raises if the solution is invalid
    bound: Any  #: infinite to say that there is no solution


def arm_names(kind):
    """Return the names of all arms of the kind of problem, default or not."""
    problem = generated_problem(kind, 12, 0)
    return [arm.name for arm in problem.arms()]


def plant_case(rng):
    """Return a tiny plant with features that no one file can state, and its optimum."""
    seed = rng.randrange(80)
    draft = random_plant(seed)
    return Case("", repr(draft), truth(seed).cost, problem=SchedulingProblem(build(draft)))


def fleet_case(rng):
    """Return a tiny fleet that can serve everyone, and its optimum."""
    seed = rng.randrange(120)
    while fleet_oracle.truth(seed).unserved:
        seed += 1
    sketch = fleet_oracle.random_fleet(seed)
    problem = FleetProblem(fleet_oracle.build(sketch))
    return Case("", repr(sketch), fleet_oracle.truth(seed).cost, problem=problem)


def report_progress_at_every_chance(monkeypatch):
    monkeypatch.setattr("portfolio.engine.progress._INTERVAL", 0)


def _halt_flag(is_raised):
    return np.array([is_raised], np.int64)


class Search:
    """A problem with its plan, whose arms can be run one at a time."""

    def __init__(self, problem, cut_short=False):
        """``cut_short`` plans as if time were up, which leaves slow bounds for later."""
        self._problem = problem
        self._plan = problem.plan(PlanRequest(budget=500, halt=_halt_flag(cut_short)))
        self._arms = {arm.name: arm for arm in problem.arms() if problem.admits(arm)}

    def arms(self, *roles):
        """Return the names of the arms that can run here: all, or those with one of the roles."""
        if self._plan.is_settled:
            return []
        return [name for name, arm in self._arms.items() if not roles or arm.role in roles]

    def parents_wanted(self, name):
        arm = self._arms[name]
        return 1 if arm.role == "exact" else arm.parents

    def run(self, name, seed, effort, parents=()):
        """Run an arm once. ``parents`` are earlier claims."""
        solutions = tuple(parent.solution for parent in parents)
        job = RunContext(seed, effort, _halt_flag(False), solutions)
        return self._claim(self._arms[name].run(self._plan.model, job))

    def planned_claims(self):
        """Return what the plan says without any arm, by source."""
        outcomes = {**self._plan.known, "fallback": self._plan.fallback()}
        if self._plan.bound:
            slow_bound, _ = self._plan.bound
            outcomes["slow bound"] = slow_bound(
                self._plan.model, RunContext(0, 1.0, _halt_flag(False))
            )
        return {source: self._claim(outcome) for source, outcome in outcomes.items()}

    def _claim(self, outcome):
        cost = None if outcome.solution is None else self._problem.cost(outcome.solution)
        # These tests are about full solutions, which a partial one is not.
        if cost is not None and self._problem.unserved(outcome.solution):
            cost = math.inf
        bound = math.inf if outcome.least_unserved else outcome.lower_bound
        return Claim(outcome.solution, cost, bound)


def numbers(claim):
    """Return a copy of a claim that can be compared."""
    return None if claim.solution is None else claim.solution.tolist(), claim.bound
