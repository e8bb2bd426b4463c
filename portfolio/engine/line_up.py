"""Finds the arms that the user has asked for.

A range, as in ``tabu:tenure=2..12``, stands for an arm at each of several values.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from portfolio.core.arm import Arm
from portfolio.core.errors import InputError
from portfolio.core.parameters import bounded
from portfolio.core.problem import Problem
from portfolio.core.specs import ArmSpec, OwnSolver, Range, Spec

_VALUES_IN_RANGE = 9


def choose_arms(problem: Problem, specs: Sequence[ArmSpec], combine: bool) -> tuple[Arm, ...]:
    """Return the arms that were asked for. Without ``combine``, seeded ones are left out."""
    built_in = problem.arms()
    chosen: dict[str, Arm] = {}
    for spec in specs:
        if isinstance(spec, Spec):
            for arm in _named(problem, built_in, spec):
                chosen |= {variant.name: variant for variant in _variants(arm, spec)}
        else:
            _require_new_name(spec, [*built_in, *chosen.values()])
            chosen[spec.name] = spec.arm()
    arms = tuple(arm for arm in chosen.values() if combine or arm.role != "seeded")
    if not arms:
        raise InputError("--arms must name an arm, and with --no-combine one that starts afresh")
    return arms


def _require_new_name(solver: OwnSolver, others: Sequence[Arm]) -> None:
    if any(arm.name == solver.name for arm in others):
        raise InputError(f"two arms are named {solver.name}; give yours another name")


def _named(problem: Problem, built_in: Sequence[Arm], spec: Spec) -> list[Arm]:
    """Return the arm of that name, or those of the group of that name that can run here."""
    named = [arm for arm in built_in if spec.name in (arm.name, arm.group)]
    if not named:
        names = [arm.name for arm in built_in if problem.admits(arm)]
        groups = [arm.group for arm in built_in if arm.group]
        known = ", ".join(dict.fromkeys(names + groups))
        raise InputError(f"there is no arm {spec.name!r}; choose from {known}")
    admitted = [arm for arm in named if problem.admits(arm)]
    if not admitted:
        raise InputError(f"{spec.name} does not suit a {problem.description}")
    return admitted


def _variants(arm: Arm, spec: Spec) -> list[Arm]:
    """Return the arm with the given values: once, or once for each value in a range."""
    values = spec.checked_values()
    ranges = {key: value for key, value in values.items() if isinstance(value, Range)}
    fixed = {key: value for key, value in values.items() if not isinstance(value, Range)}
    if len(ranges) > 1:
        raise InputError(f"only one parameter of an arm can be a range, unlike in {spec}")
    bounded(arm.name, arm.parameters, fixed)
    if not ranges:
        return [_with_values(arm, fixed)]
    [(key, ends)] = ranges.items()
    for end in ends:
        bounded(arm.name, arm.parameters, {key: end})
    variants = []
    for value in np.linspace(ends.first, ends.last, _VALUES_IN_RANGE).tolist():
        in_given_order = {name: fixed.get(name, value) for name in values}
        variants.append(_with_values(arm, in_given_order))
    return variants


def _with_values(arm: Arm, values: Mapping[str, float]) -> Arm:
    """Return the arm with these values. They are rounded to what its new name shows of them."""
    rounded: dict[str, float] = {}
    for key, value in values.items():
        shown = float(f"{value:.6g}")
        rounded[key] = round(shown) if arm.parameters[key].whole else shown
    settings = [f"{key}={value:g}" for key, value in rounded.items()]
    return replace(arm, name=":".join([arm.name, *settings]), run=partial(arm.run, **rounded))
