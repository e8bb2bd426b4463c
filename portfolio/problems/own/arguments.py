"""Reads what users pass as ``arms`` and as ``problem``."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.specs import ArmSpec, Spec
from portfolio.io.text import read_text
from portfolio.problems.own.definition import OwnDefinition, runnable_definition
from portfolio.problems.own.line_up_file import read_line_up
from portfolio.problems.own.plugin import Plugin, name_of

#: One of our arms by name, a function, a command as a list of words, or what ``arm`` returns.
Solver = str | Callable[..., Any] | Sequence[str] | ArmSpec
#: Names with commas, a line-up's file, or solvers: in a list, or by the names to give them.
Arms = str | PathLike[str] | Sequence[Solver] | Mapping[str, Solver]


def arm(
    solver: str | Callable[..., Any] | Sequence[str],
    /,
    *,
    name: str | None = None,
    parents: int = 0,
    timeout: float | None = None,
    **parameters: Any,
) -> ArmSpec:
    """Return a solver with its parameters, to pass among the ``arms``.

    Args:
        solver: A function, a command as a list of words, or the name of one of our arms.
        name: What results call it. By default, the function's name.
        parents: How many of the best solutions so far it starts from. A function is given them as
            the list ``parents``, and a command as the files ``{parents}``.
        timeout: The seconds after which a run is given up.
        parameters: Each is a value, or else a ``between`` or a ``one_of`` for the solve to search.
            A function is given them as keywords, and a command by placeholders such as ``{heat}``.
    """
    if not isinstance(solver, str):
        name = str(name or (name_of(solver) if callable(solver) else "solver"))
        return Plugin.of(solver, name, parameters, parents, timeout)
    if name is not None or parents or timeout is not None:
        raise InputError(f"{solver} is one of our arms, so it takes no name, parents or timeout")
    return Spec.of(solver, parameters)


def arm_specs(arms: Arms | None) -> tuple[ArmSpec, ...] | None:
    """Return the arms as data. None stands for the problem's default line-up."""
    if arms is None:
        return None
    if isinstance(arms, str | PathLike):
        if is_line_up(arms):
            return tuple(read_line_up(Path(arms)))
        return tuple(Spec.parse(text) for text in str(arms).replace(",", " ").split())
    if isinstance(arms, Mapping):
        return tuple(_named(solver, str(name)) for name, solver in arms.items())
    return _listed([arms] if callable(arms) or isinstance(arms, Spec | Plugin) else arms)


def own_definition(problem: Any, arms: Any) -> OwnDefinition | None:
    """Return the problem that is given, or else the one that a line-up of arms states, if any."""
    if isinstance(problem, OwnDefinition):
        return problem
    if problem is None:
        return runnable_definition(read_text(Path(arms))) if is_line_up(arms) else None
    if not isinstance(problem, str | PathLike) or not str(problem).lower().endswith(".toml"):
        raise InputError("--problem takes a line-up's FILE.toml, or what own_problem() returns")
    definition = runnable_definition(read_text(Path(problem)))
    if definition is None:
        raise InputError("has no [problem] table", problem)
    return definition


def is_line_up(value: Any) -> bool:
    """Tell a line-up's file from names of arms."""
    return isinstance(value, PathLike) or (
        isinstance(value, str) and value.lower().endswith(".toml")
    )


def _named(solver: Any, name: str) -> ArmSpec:
    return replace(solver, name=name) if isinstance(solver, Plugin) else Plugin.of(solver, name)


def _listed(arms: Sequence[Any]) -> tuple[ArmSpec, ...]:
    """Return the arms of a list. Solvers of the same name are told apart by their places."""
    specs: list[ArmSpec] = []
    solver_names = set()
    for place, solver in enumerate(arms, 1):
        if isinstance(solver, str | Spec):
            specs.append(Spec.parse(str(solver)))
            continue
        name = solver.name if isinstance(solver, Plugin) else name_of(solver)
        if name in solver_names:
            name = f"{name}-{place}"
        solver_names.add(name)
        specs.append(_named(solver, name))
    return tuple(specs)
