"""Gives a solve the allocator that its settings ask for, with any experience."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from portfolio.allocators import make_allocator, parsed
from portfolio.allocators.experience import Experience
from portfolio.allocators.plain_allocator import PlainAllocator
from portfolio.allocators.protocol import ResumableAllocator
from portfolio.allocators.shipped import shipped_experience
from portfolio.core.arm import Arm
from portfolio.core.errors import InputError
from portfolio.core.plan import Plan
from portfolio.core.problem import Problem
from portfolio.core.settings import Settings
from portfolio.core.specs import Spec
from portfolio.engine.line_up import choose_arms
from portfolio.engine.policy import Policy
from portfolio.storage.past_solves import experience_of_kind, read_experience, require_learner

if TYPE_CHECKING:
    from portfolio.allocators.parameter_search.search import ParameterSearch

NO_EXPERIENCE = "The experience knows none of the arms that ran, so the solve began without it."


@dataclass(frozen=True)
class Allocation:
    """Makes the allocator once the arms are planned. Building it checks the allocator's name."""

    problem: Problem
    settings: Settings
    experience: Experience | None

    def __post_init__(self) -> None:
        parsed(self.settings.allocator)

    def __call__(self, plan: Plan, seed: int, notes: list[str]) -> Policy:
        searches = {number: self._search(arm) for number, arm in enumerate(plan.arms) if arm.space}
        return Policy(self._allocator(plan, seed, notes), searches)

    def _search(self, arm: Arm) -> "ParameterSearch":
        guide = None
        if self.experience is not None:
            guide = self.experience.guide(arm.name, arm.space, self.problem.descriptors())
        # Imported late, since most solves have no parameters to search.
        from portfolio.allocators.parameter_search.search import ParameterSearch

        return ParameterSearch(arm.space, arm.role != "fresh", guide)

    def _allocator(self, plan: Plan, seed: int, notes: list[str]) -> ResumableAllocator:
        names = [arm.name for arm in plan.arms]
        # Seeded arms get better as the pool does, and arms with a space as it is searched.
        drifting = [
            number for number, arm in enumerate(plan.arms) if arm.role == "seeded" or arm.space
        ]
        budget = self.settings.planned_runs
        if not isinstance(self.settings.allocator, Spec):
            return PlainAllocator(self.settings.allocator, len(names), budget, seed, notes)
        allocator = make_allocator(self.settings.allocator, len(names), budget, seed, drifting)
        allocator.relate_arms(names)
        allocator.allow_for_tuning([len(arm.space) for arm in plan.arms])
        if self.experience is not None:
            if names and not self.experience.is_shipped and not self.experience.knows_any(names):
                notes.append(NO_EXPERIENCE)
            if len(names) > 1:
                features = self.problem.descriptors()
                knows_budget = not self.settings.is_timed
                allocator.learn_from(self.experience, names, features, knows_budget)
        return allocator


def default_experience(problem: Problem, settings: Settings) -> Experience | None:
    """Return the shipped experience, if the allocator can use it and the line-up is ours.

    Whoever names arms wants each of them tried.
    """
    has_own_line_up = problem.requested_arms(settings.arms) is not None
    if has_own_line_up or not parsed(settings.allocator).uses_chances:
        return None
    return shipped_experience(problem.kind)


def experience_for(
    problem: Problem, settings: Settings, sources: Sequence[Path] | None
) -> Experience | None:
    """Read the experience of the problem's kind. Refuse one that knows none of the arms.

    An empty list of ``sources`` asks for no experience, and None for the default.
    """
    if sources is None:
        return default_experience(problem, settings)
    if not sources:
        return None
    require_learner(settings.allocator)
    specs = problem.requested_arms(settings.arms)
    arms = choose_arms(problem, specs, settings.combine) if specs else problem.arms()
    by_kind = read_experience(sources)
    experience = experience_of_kind(by_kind, problem.kind)
    if not experience.instances and problem.kind not in by_kind and "" not in by_kind:
        known = ", ".join(by_kind)
        raise InputError(f"--experience holds no solve of a {problem.kind}, only of {known}")
    if not experience.knows_any(arm.name for arm in arms):
        raise InputError("--experience has learnt nothing of these arms")
    return experience
