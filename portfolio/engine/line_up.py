"""Finds the arms that the user has asked for.

A range, as in ``tabu:tenure=2..12``, stands for an arm at each of several values. With
``tabu:tenure=2~12`` or ``tabu:tenure=2/4/8`` there is one arm, whose values the solve searches.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext, Runner
from portfolio.core.errors import InputError
from portfolio.core.parameters import Parameter, bounded
from portfolio.core.problem import Problem
from portfolio.core.spaces import Between, OneOf, Space
from portfolio.core.specs import ArmSpec, OwnSolver, Range, Spec, Value

_VALUES_IN_RANGE = 9
_DIGITS = 6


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
            chosen[spec.name] = spec.arm(problem)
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
        advice = f"choose from {known}" if known else "this problem has only solvers of your own"
        raise InputError(f"there is no arm {spec.name!r}; {advice}")
    if not any(arm.is_installed for arm in named):
        extra = named[0].extra
        raise InputError(
            f"{spec.name} needs the package {extra}, which is not installed; "
            f'in a clone, run: pip install ".[{extra}]"'
        )
    admitted = [arm for arm in named if problem.admits(arm)]
    if not admitted:
        raise InputError(f"{spec.name} does not suit a {problem.description}")
    return admitted


def _variants(arm: Arm, spec: Spec) -> list[Arm]:
    """Return the arm with the given values: once, or once for each value in a range."""
    values = spec.checked_values()
    for key, value in values.items():
        for number in _extremes(value):
            bounded(arm.name, arm.parameters, {key: number})
    ranges = {key: value for key, value in values.items() if isinstance(value, Range)}
    if len(ranges) > 1:
        raise InputError(
            f"only one parameter of an arm can be a range like 2..12, unlike in {spec}; "
            "to search several, write each as 2~12"
        )
    if not ranges:
        return [_with_values(arm, values)]
    [(key, ends)] = ranges.items()
    steps = np.linspace(ends.first, ends.last, _VALUES_IN_RANGE).tolist()
    return [_with_values(arm, {**values, key: step}) for step in steps]


def _extremes(value: Value) -> Sequence[float]:
    """Return the numbers that must suit a parameter for all of the value to suit it."""
    if isinstance(value, Between):
        return value.low, value.high
    if isinstance(value, OneOf):
        return value.choices
    return value if isinstance(value, Range) else [value]


def _with_values(arm: Arm, values: Mapping[str, Value]) -> Arm:
    """Return the arm with these values, under a name that shows them."""
    given = {key: _as_shown(value, arm.parameters[key]) for key, value in values.items()}
    space = Space({key: x for key, x in given.items() if isinstance(x, Between | OneOf)})
    fixed = {key: value for key, value in given.items() if key not in space.dimensions}
    run: Runner = partial(arm.run, **fixed)
    if space:
        run = partial(_run_at_position, run, space)
    return replace(arm, name=Spec.of(arm.name, given).text, run=run, space=space)


def _as_shown(value: Value, parameter: Parameter) -> Value:
    """Round a value to what the arm's name shows of it, so that a resumed solve gets the same."""

    def rounded(number: float) -> float:
        shown = float(f"{number:.{_DIGITS}g}")
        return round(shown) if parameter.whole else shown

    if isinstance(value, Between):
        return Between(rounded(value.low), rounded(value.high), value.log)
    if isinstance(value, OneOf):
        return OneOf(tuple(map(rounded, value.choices)))
    assert not isinstance(value, Range)
    return rounded(value)


def _run_at_position(
    run: Callable[..., ArmOutput], space: Space, model: Any, context: RunContext
) -> ArmOutput:
    return run(model, context, **space.values(context.position))
