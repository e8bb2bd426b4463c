"""Finds the arms that the user has named, as ``NAME[:key=value...]``.

A range, as in ``tabu:tenure=2..12``, stands for an arm at each of several values.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from portfolio.allocators import Allocator
from portfolio.allocators.tally import GROUP, PLACE
from portfolio.core.arm import Arm
from portfolio.core.errors import InputError
from portfolio.core.parameters import bounded, name_of, named_with_parameters
from portfolio.core.problem import Problem
from portfolio.problems.own.line_up_file import own_problem_arms
from portfolio.problems.own.plugin import Opaque, Plugin

_RANGE = re.compile(r"=([^:=]+)\.\.([^:=]+)")
_VALUES_IN_RANGE = 9


def with_own_solvers(
    problem: Problem, specs: Sequence[str | Plugin] | None
) -> Sequence[str | Plugin] | None:
    """Return the arms to run. For a user's own problem, they are the solvers of its file."""
    return own_problem_arms(problem.line_up, specs) if isinstance(problem, Opaque) else specs


def choose_arms(problem: Problem, specs: Sequence[str | Plugin], combine: bool) -> tuple[Arm, ...]:
    """Return the named arms. A family's name stands for those of its arms that suit."""
    everything = problem.arms()
    chosen: dict[str, Arm] = {}
    for spec in specs:
        if isinstance(spec, Plugin):
            if spec.name in chosen or any(spec.name == arm.name for arm in everything):
                raise InputError(f"two arms are named {spec.name}; give yours another name")
            chosen[spec.name] = spec.arm()
            continue
        name = name_of(spec)
        named = [arm for arm in everything if name in (arm.name, arm.group)]
        if not named:
            known = dict.fromkeys(arm.name for arm in everything if problem.admits(arm))
            known |= dict.fromkeys(arm.group for arm in everything if arm.group)
            raise InputError(f"there is no arm {name!r}; choose from {', '.join(known)}")
        suited = [arm for arm in named if problem.admits(arm)]
        if not suited:
            raise InputError(f"{name} does not suit a {problem.description}")
        variants = (variant for arm in suited for variant in _variants(arm, spec))
        chosen |= {arm.name: arm for arm in variants if combine or arm.role != "seeded"}
    if not chosen:
        raise InputError("--arms must name an arm, and with --no-combine one that starts afresh")
    return tuple(chosen.values())


def _variants(arm: Arm, spec: str) -> list[Arm]:
    if len(_RANGE.findall(spec)) > 1:
        raise InputError(f"only one parameter of an arm can be a range, unlike in {spec}")
    low, high = (named_with_parameters(_RANGE.sub(end, spec))[1] for end in (r"=\1", r"=\2"))
    for given in low, high:
        bounded(arm.name, arm.parameters, given)
    variants = []
    for share in np.linspace(0, 1, _VALUES_IN_RANGE if low != high else 1).tolist():
        values = {key: float(f"{x + share * (high[key] - x):.6g}") for key, x in low.items()}
        values = {key: round(x) if arm.parameters[key].whole else x for key, x in values.items()}
        name = ":".join([arm.name, *(f"{key}={x:g}" for key, x in values.items())])
        variants.append(replace(arm, name=name, run=partial(arm.run, **values)))
    return variants


def place_arms(allocator: Allocator, names: Sequence[str]) -> None:
    """Tell an allocator which arms differ in one parameter only, and where in its range."""
    families: dict[str, dict[int, list[float]]] = defaultdict(dict)
    for arm, name in enumerate(names):
        numbers = re.findall(r"=(-?\d+\.?\d*(?:e[-+]?\d+)?)(?=:|$)", name)
        if numbers and len(numbers) == name.count("="):
            families[re.sub(r"=[^:]*", "", name)][arm] = list(map(float, numbers))
    for members in families.values():
        arms, values = list(members), np.array(list(members.values()))
        varied = values[:, np.ptp(values, axis=0) > 0]
        if varied.shape[1] == 1:
            allocator.tally.context[arms, GROUP] = arms[0]
            allocator.tally.context[arms, PLACE] = (varied[:, 0] - varied.min()) / np.ptp(varied)
