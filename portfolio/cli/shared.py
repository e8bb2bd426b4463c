"""Lets several commands take one group of options without each spelling it out."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from portfolio.cli import options as o
from portfolio.core.options import Option
from portfolio.core.parameters import DEFAULT_ALLOCATOR
from portfolio.problems import registry


def solve_options(
    budget: o.Budget = None,
    time_limit: o.TimeLimit = None,
    target: o.Target = None,
    stall: o.Stall = None,
    seed: o.Seed = 0,
    allocator: o.Allocator = DEFAULT_ALLOCATOR,
    arms: o.Arms = None,
    effort: o.Effort = 1.0,
    no_combine: o.NoCombine = False,
    window: o.Window = None,
    initial: o.Initial = None,
    experience: o.Experience = None,
) -> dict[str, Any]:
    options = dict(locals())
    options["combine"] = not options.pop("no_combine")
    return options


def _group_of(declared: Mapping[str, Option]) -> Callable[..., dict[str, Any]]:
    """Return a group of the options that problems have declared."""

    def group(**given: Any) -> dict[str, Any]:
        return given

    parameters = [o.declared(option) for option in declared.values()]
    group.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return group


reading_options = _group_of(registry.reading_options())
generating_options = _group_of(registry.generating_options())


def own_options(problem: o.OwnProblem = None) -> dict[str, Any]:
    return {"problem": problem}


def worker_options(
    workers: o.Workers = None, backend: o.Backend = None, scheduler: o.Scheduler = None
) -> dict[str, Any]:
    return {"workers": workers, "backend": backend, "scheduler": scheduler}


def takes(
    *groups: Callable[..., dict[str, Any]],
) -> Callable[[Callable[..., int]], Callable[..., int]]:
    """Add the groups' options to a command, whose ``**options`` are then those of the API."""
    wanted = [inspect.signature(group).parameters for group in groups]

    def decorate(command: Callable[..., int]) -> Callable[..., int]:
        @wraps(command)
        def call(**given: Any) -> int:
            for group, names in zip(groups, wanted, strict=True):
                values = {name: given.pop(name) for name in names}
                given |= group(**values)
            return command(**given)

        *own, _ = inspect.signature(command).parameters.values()
        needed = sum(parameter.default is parameter.empty for parameter in own)
        parameters = [
            *own[:needed],
            *(p for names in wanted for p in names.values()),
            *own[needed:],
        ]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call

    return decorate
