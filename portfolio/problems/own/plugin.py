"""A user's solver: a function or a command, with its settings."""

import json
import math
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from portfolio.core.arm import Arm, OnProblem
from portfolio.core.errors import InputError
from portfolio.core.plain_data import digest
from portfolio.core.problem import Problem
from portfolio.core.spaces import Between, OneOf, Space, plain_value
from portfolio.problems.own.calling import Caller, require_fitting
from portfolio.problems.own.code import Pickled, UserCode, stamp
from portfolio.problems.own.command import RESERVED, placeholders_in
from portfolio.problems.own.sources import find_sources

_MOST_PARENTS = 100
_MOST_SEARCHED = 100
#: Stands for a function that was passed in Python, wherever settings are written down.
_PYTHON_OBJECT = "(an object)"


@dataclass(frozen=True)
class Plugin:
    """A user's solver. It has either a function or a command."""

    name: str
    function: UserCode | None = None
    command: tuple[str, ...] = ()
    #: The parameters that have one value, and those whose values the solve searches.
    keywords: Mapping[str, Any] = field(default_factory=dict, compare=False)
    space: Space = field(default_factory=Space, compare=False)
    parents: int = 0  #: how many solutions from the pool it starts from
    timeout: float | None = None
    file: str | None = None  #: the line-up that names it; paths count from its folder

    @classmethod
    def of(
        cls,
        solver: Any,
        name: str,
        parameters: Mapping[str, Any] | None = None,
        parents: Any = 0,
        timeout: Any = None,
        file: str | None = None,
    ) -> "Plugin":
        """Take a function, or a command as a list of words. Raise ``InputError``."""
        if isinstance(parents, bool) or not isinstance(parents, Integral) or parents < 0:
            raise InputError(f"the parents of {name} must be a whole number, not {parents!r}")
        if int(parents) > _MOST_PARENTS:
            raise InputError(f"{name} can have at most {_MOST_PARENTS} parents")
        is_number = isinstance(timeout, Real) and not isinstance(timeout, bool)
        if timeout is not None and not (is_number and timeout > 0):
            raise InputError(f"the timeout of {name} must be a number of seconds above 0")
        parameters = parameters or {}
        space = Space({key: x for key, x in parameters.items() if isinstance(x, Between | OneOf)})
        if len(space) > _MOST_SEARCHED:
            raise InputError(f"{name} can have at most {_MOST_SEARCHED} ranges and choices")
        keywords = {key: x for key, x in parameters.items() if key not in space.dimensions}
        function = None
        command: tuple[str, ...] = ()
        if isinstance(solver, UserCode):
            function = solver
        elif callable(solver):
            function = UserCode(solver, Path.cwd())
        elif isinstance(solver, list | tuple) and solver and isinstance(solver[0], str | PathLike):
            command = tuple(map(str, solver))
            _require_placeholders(name, command, parameters, int(parents))
        else:
            raise InputError(f"{name} must be a function, or a command as a list of words")
        return cls(name, function, command, keywords, space, int(parents), timeout, file)

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return Path(self.file).parent if self.file else Path.cwd()

    def require_program(self) -> None:
        """Raise ``InputError`` if its command begins with no program."""
        word = self.command[0]
        program = word if word == Path(word).name else self.folder / word
        if not placeholders_in([word]) and ("\0" in word or not shutil.which(program)):
            raise InputError(f"{self.name} runs {word}, which is no program here", self.file)

    def to_data(self) -> dict[str, str]:
        """Return what may be saved of it. Its settings may hold secrets, so they are a digest."""
        function = self.function and self.function.target
        if callable(function):
            function = _PYTHON_OBJECT
        settings = {
            "name": self.name,
            "function": function,
            "command": self.command,
            "keywords": self._keywords_as_text(),
            "timeout": self.timeout,
        }
        searched = [self.parents, _outline(self.space)] if self.parents or self.space else []
        return _redacted(settings, *searched)

    @cached_property
    def version(self) -> str:
        """A digest of its settings and its code, so that results of other code are not reused."""
        values = Pickled((self.keywords, self.space))
        sources = sorted(find_sources([], values.modules, self.folder).items())
        code = self.function.version if self.function else self._command_version()
        return digest(self.to_data(), self.file, values.digest, sources, code)

    def arm(self, problem: Problem) -> Arm:
        """Return it as an arm. Raise ``InputError`` if it cannot be called on the problem."""
        require_fitting(self, problem)
        if self.command:
            self.require_program()
        # A command ends itself; only a function needs its worker to be stopped.
        timeout = math.inf if self.command else self.timeout or math.inf
        return Arm(
            self.name,
            "your own",
            OnProblem(partial(Caller, self)),
            role="seeded" if self.parents else "fresh",
            parents=self.parents,
            space=self.space,
            holds_gil=not self.command,
            uses_kernels=False,
            version=self.version,
            timeout=timeout,
        )

    def _keywords_as_text(self) -> str:
        if self.file is not None:
            return json.dumps(self.keywords, default=str)
        # The text of an object may hold an address, which differs in the next process.
        plain = {
            key: value if plain_value(value) is value else _PYTHON_OBJECT
            for key, value in self.keywords.items()
        }
        return json.dumps(plain)

    def _command_version(self) -> str:
        """Return a digest of the program, and of the scripts and files that the command names."""
        scripts = [self.folder / word for word in self.command if word.endswith(".py")]
        modules = [word for flag, word in pairwise(self.command) if flag == "-m"]
        sources = sorted(find_sources(scripts, modules, self.folder).items())
        files = [self.folder / word for word in self.command if not word.endswith(".py")]
        program = shutil.which(self.command[0])
        if program:
            files.append(Path(program))
        return digest(sources, [stamp(file) for file in files])


def name_of(function: Callable[..., Any]) -> str:
    """Return what results call a function."""
    if isinstance(function, partial):
        function = function.func
    return getattr(function, "__name__", "solver").strip("<>")


def without_secrets(arms: list[Any] | None) -> list[Any] | None:
    """Return saved arms in today's form. Release 0.1.0 saved plug-ins in full."""
    return arms and [_redacted(x) if isinstance(x, dict) and "command" in x else x for x in arms]


def _redacted(settings: Mapping[str, Any], *more: Any) -> dict[str, str]:
    """Return a plug-in's name and a digest of its other fields, but for where its line-up is."""
    fields = [settings[key] for key in ("function", "command", "keywords", "timeout")]
    return {"name": settings["name"], "digest": digest(*fields, *more)}


def _outline(space: Space) -> list[Any]:
    """Return what the positions in a record depend on."""
    outline: list[Any] = []
    for name, dimension in space.dimensions.items():
        if isinstance(dimension, Between):
            outline.append([name, dimension.low, dimension.high, dimension.log])
        else:
            outline.append([name, *map(plain_value, dimension.choices)])
    return outline


def _require_placeholders(
    name: str, command: tuple[str, ...], parameters: Mapping[str, Any], parents: int
) -> None:
    """Refuse a command that would never be given one of its parameters, or its parents."""
    used = placeholders_in(command)
    for key in parameters:
        if key in RESERVED - {"seconds"}:
            raise InputError(f"{name} cannot have a parameter {key}: that placeholder is taken")
        if key not in used:
            raise InputError(f"{name} has a parameter {key}, but its command has no {{{key}}}")
    if parents and not {"parent", "parents"} & used:
        raise InputError(f"{name} has parents, but its command has no {{parents}}")
    if not parents and {"parent", "parents"} & used:
        raise InputError(f"the command of {name} takes parents, so give it parents = 1, or more")
