"""Reads what users pass as ``arms``: names, a line-up's file, or their own solvers."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from portfolio.core.specs import ArmSpec, Spec
from portfolio.problems.own.line_up_file import read_line_up
from portfolio.problems.own.plugin import Plugin

#: Names, a line-up's file, or the user's functions: in a list with names, or by their own names.
Arms = str | PathLike[str] | Sequence[str | Callable[..., Any]] | Mapping[str, Callable[..., Any]]


def arm_specs(arms: Arms | None) -> tuple[ArmSpec, ...] | None:
    """Return the arms as data. None stands for the problem's default line-up."""
    if arms is None:
        return None
    if isinstance(arms, PathLike) or (isinstance(arms, str) and arms.lower().endswith(".toml")):
        return tuple(read_line_up(Path(arms)))
    if isinstance(arms, str):
        return tuple(Spec.parse(text) for text in arms.replace(",", " ").split())
    if isinstance(arms, Mapping):
        return tuple(Plugin.of(solver, str(name)) for name, solver in arms.items())
    return _listed([arms] if callable(arms) else arms)


def _listed(arms: Sequence[Any]) -> tuple[ArmSpec, ...]:
    """Return the arms of a list. Functions of the same name are told apart by their places."""
    specs: list[ArmSpec] = []
    solver_names = set()
    for place, arm in enumerate(arms, 1):
        if isinstance(arm, str | Spec):
            specs.append(Spec.parse(str(arm)))
            continue
        name = getattr(arm, "__name__", "solver").strip("<>")
        if name in solver_names:
            name = f"{name}-{place}"
        solver_names.add(name)
        specs.append(Plugin.of(arm, name))
    return tuple(specs)
