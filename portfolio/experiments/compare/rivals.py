"""The rivals of a comparison: allocators, or any named settings of a solve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from portfolio.allocators import parsed
from portfolio.core.errors import InputError
from portfolio.core.plain_data import digest
from portfolio.core.problem import Problem
from portfolio.core.settings import Settings
from portfolio.core.specs import Spec
from portfolio.engine.line_up import choose_arms
from portfolio.problems.own.arguments import arm_specs
from portfolio.problems.own.plugin import Plugin
from portfolio.solving.arguments import experience_sources, with_allocator
from portfolio.solving.own_allocator import GivenAllocator, split_allocators
from portfolio.storage.past_solves import read_experience, require_learner

DEFAULT_ALLOCATORS = (
    "double-exponential", "round-robin", "epsilon-greedy", "ucb1",
    "threshold-ascent", "max-ucb", "max-median", "qomax-sda",
)  # fmt: skip
#: The options in which rivals may differ. All share the limits and the seeds.
_OPTIONS = ("allocator", "arms", "effort", "combine", "window", "experience")

GivenAllocators = GivenAllocator | Sequence[GivenAllocator]
#: By name, the options of ``solve`` that each rival sets for itself.
GivenRivals = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Rival:
    """One way to solve."""

    name: str
    settings: Settings
    experience: Sequence[Path] | None = None  #: None is the default, and an empty list is none
    learnt: str | None = None  #: a digest of what that experience holds

    def stated(self) -> dict[str, Any]:
        """Return the options in which rivals may differ, fit for JSON."""
        essentials = self.settings.essentials()
        essentials["experience"] = self.experience and [str(path) for path in self.experience]
        return {option: essentials[option] for option in _OPTIONS}

    def key(self) -> str:
        """Return a digest of its settings and experience."""
        sources = self.experience and [path.resolve() for path in self.experience]
        return digest(self.settings.essentials(), sources, self.learnt)

    def version(self) -> str:
        """Return a digest of all that decides its results, the user's code included."""
        allocator = self.settings.allocator
        solvers = [arm.version for arm in self.settings.arms or () if isinstance(arm, Plugin)]
        return digest(
            self.key(), solvers, None if isinstance(allocator, Spec) else allocator.version
        )

    def require_suits(self, problem: Problem) -> None:
        """Raise ``InputError`` if its arms cannot run on a problem."""
        specs = problem.requested_arms(self.settings.arms)
        if specs is not None:
            choose_arms(problem, specs, self.settings.combine)


def rivals_of(
    allocators: GivenAllocators | None,
    named: GivenRivals | None,
    settings: Settings,
    experience: Sequence[Path] | None,
) -> list[Rival]:
    """Return a rival for each allocator and each named setting. Raise ``InputError``.

    They start from the comparison's own ``settings`` and ``experience``.
    """
    if named is not None and not isinstance(named, Mapping):
        raise InputError("rivals must be a dictionary, as in {'quick': {'effort': 0.2}}")
    if allocators is None:
        allocators = () if named else DEFAULT_ALLOCATORS
    common = Rival("", replace(settings, target=None), experience, _digest_of(experience))
    rivals = _of_allocators(allocators, common)
    for name, options in (named or {}).items():
        if any(rival.name == str(name) for rival in rivals):
            raise InputError(f"two rivals are named {name}")
        try:
            rivals.append(_with_options(replace(common, name=str(name)), options))
        except InputError as error:
            raise InputError(f"the rival {str(name)!r}: {error.with_flags}") from None
    if not rivals:
        raise InputError("name at least one allocator to compare")
    if experience:
        require_learner(*(rival.settings.allocator for rival in rivals))
    return rivals


def _of_allocators(allocators: GivenAllocators, common: Rival) -> list[Rival]:
    """Return each allocator once. Classes of the same name are told apart by their places."""
    if isinstance(allocators, str):
        allocators = split_allocators(allocators)
    elif not isinstance(allocators, Sequence):
        allocators = [allocators]
    rivals: dict[str, Rival] = {}
    for place, given in enumerate(allocators, 1):
        settings = with_allocator(common.settings, given)
        if isinstance(settings.allocator, Spec):
            settings = with_allocator(settings, settings.allocator.text.strip().lower())
        parsed(settings.allocator)  # refuses an unknown name or parameter
        name = settings.allocator.text
        if name in rivals and rivals[name].settings != settings:
            name = f"{name}-{place}"
        rivals[name] = replace(common, name=name, settings=settings)
    return list(rivals.values())


def _with_options(rival: Rival, options: Mapping[str, Any]) -> Rival:
    if not isinstance(options, Mapping):
        raise InputError("its options must be a dictionary, as in {'effort': 0.2}")
    for option in options:
        if option not in _OPTIONS:
            raise InputError(f"it can set {', '.join(_OPTIONS)}, but not {option}")
    plain = {key: options[key] for key in ("effort", "combine", "window") if key in options}
    settings = replace(rival.settings, **plain)
    if "arms" in options:
        settings = replace(settings, arms=arm_specs(options["arms"]))
    if "allocator" in options:
        settings = with_allocator(settings, options["allocator"])
        parsed(settings.allocator)
    if "experience" not in options:
        return replace(rival, settings=settings)
    experience = experience_sources(options["experience"])
    if experience:
        require_learner(settings.allocator)
    return Rival(rival.name, settings, experience, _digest_of(experience))


def _digest_of(experience: Sequence[Path] | None) -> str | None:
    if experience is None:
        return None
    return digest({kind: each.to_data() for kind, each in read_experience(experience).items()})
