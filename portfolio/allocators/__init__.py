"""Allocators decide which arm gets the next run. Arm numbers and costs in, arm numbers out."""

from collections.abc import Sequence
from importlib import import_module

from portfolio.allocators.base import Abilities, Definition
from portfolio.allocators.compiled_allocator import CompiledAllocator
from portfolio.allocators.protocol import Allocator
from portfolio.core.errors import InputError
from portfolio.core.parameters import bounded
from portfolio.core.specs import AllocatorSpec, Spec

__all__ = ["NAMES", "Allocator", "definition", "make_allocator", "parsed"]

#: Each module's allocators. A module is imported when one of them is asked for.
_MODULES = {
    "double_exponential": ["double-exponential"],
    "expected_best": ["expected-best"],
    "qd_beacon": [f"qd-beacon{x}" for x in ("", "-slower", "-faster", "-normal", "-kde", "-gev")],
    "threshold_ascent": ["threshold-ascent"],
    "max_median": ["max-median"],
    "qomax_sda": ["qomax-sda"],
    "max_ucb": ["max-ucb"],
    "round_robin": ["round-robin"],
    "explore_commit": ["explore-commit"],
    "epsilon_greedy": ["epsilon-greedy", "annealed-epsilon-greedy", "ab-test"],
    "softmax": ["softmax", "annealed-softmax"],
    "ucb1": ["ucb1"],
    "thompson": ["thompson"],
    "forgetful_thompson": ["discounted-thompson", "dynamic-thompson"],
    "exp3": ["exp3"],
    "contextual": ["lin-ucb", "glm-ucb", "logistic-thompson"],
    "gp_thompson": ["gp-thompson"],
}
NAMES = {name: module for module, names in _MODULES.items() for name in names}


def definition(name: str) -> Definition:
    """Return the rule of that name. Raise ``InputError`` if there is none."""
    if name not in NAMES:
        raise InputError(f"there is no allocator {name!r}; choose from {', '.join(NAMES)}")
    return import_module(f"portfolio.allocators.rules.{NAMES[name]}").ALLOCATORS[name]


def parsed(spec: AllocatorSpec | str) -> Abilities:
    """Return what an allocator can do. Raise ``InputError`` for a bad name or value."""
    if not isinstance(spec, Spec | str):
        return Abilities()
    return make_allocator(spec, 1, 1).definition


def make_allocator(
    spec: Spec | str, arms: int, budget: int, seed: int = 0, drifting: Sequence[int] = ()
) -> CompiledAllocator:
    """Build the allocator that is asked for, as data or as ``NAME[:key=value...]``."""
    if isinstance(spec, str):
        spec = Spec.parse(spec)
    rule = definition(spec.name)
    values = bounded("the allocator", rule.parameters, spec.numbers())
    return CompiledAllocator(rule, values, arms, budget, seed, drifting)
