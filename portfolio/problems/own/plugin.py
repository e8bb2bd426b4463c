"""A user's solver, and how to call it."""

import copy
import hashlib
import importlib
import importlib.util
import io
import json
import math
import pickle
import shutil
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, Protocol, runtime_checkable

import cloudpickle

from portfolio.core.arm import Arm, ArmOutput, OnProblem, RunContext
from portfolio.core.errors import InputError, InvalidSolution
from portfolio.core.plain_data import as_json, digest
from portfolio.core.problem import InstanceFile, Problem
from portfolio.io.text import Text
from portfolio.problems.own.command import run_command
from portfolio.problems.own.sources import Sources, find_sources, make_importable

DEFAULT_TIMEOUT = 600.0
#: Stands for a function that was passed in Python, wherever settings are written down.
_PYTHON_OBJECT = "(an object)"


@dataclass(frozen=True)
class Plugin:
    """A user's solver. It has either a function or a command."""

    name: str
    function: str | Callable[..., Any] | None = None  #: or ``file.py:name`` or ``module:name``
    command: tuple[str, ...] = ()
    keywords: str = "{}"  #: for the function, as JSON
    timeout: float | None = None
    file: str | None = None  #: the line-up that names it; paths count from its folder

    @classmethod
    def of(cls, solver: Any, name: str) -> "Plugin":
        """Take a function, or a command as a list of words."""
        if callable(solver):
            return cls(name, solver)
        if not isinstance(solver, list | tuple) or not solver:
            raise InputError(f"{name} must be a function, or a command as a list of words")
        return cls(name, command=tuple(map(str, solver)))

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return Path(self.file).parent if self.file else Path.cwd()

    def to_data(self) -> dict[str, str]:
        """Return what may be saved of it. Its settings may hold secrets, so they are a digest."""
        function = _PYTHON_OBJECT if callable(self.function) else self.function
        return _redacted(vars(self) | {"function": function})

    def load(self) -> Callable[..., Any]:
        """Return the function, with its keywords. This runs the user's module."""
        if callable(self.function):
            return self.function
        make_importable(self.sources, self._script.parent if self._script else self.folder)
        function = _imported(str(self.function), self._script, self.version)
        return partial(function, **json.loads(self.keywords))

    @cached_property
    def sources(self) -> Sources:
        """The user's Python files that it runs."""
        scripts = [self.folder / word for word in self.command if word.endswith(".py")]
        modules = [word for flag, word in pairwise(self.command) if flag == "-m"]
        if callable(self.function):
            modules += self._pickled.modules
            main = getattr(sys.modules["__main__"], "__file__", None)
            if "__main__" in modules and main:
                scripts.append(Path(main))
        elif self._script:
            scripts.append(self._script)
        elif self.function:
            modules.append(self.function.rpartition(":")[0])
        return find_sources(scripts, modules, self.folder)

    @cached_property
    def version(self) -> str:
        """A digest of its settings and its code, so that results of other code are not reused."""
        files = [self.folder / word for word in self.command if not word.endswith(".py")]
        if self.command and (program := shutil.which(self.command[0])):
            files.append(Path(program))
        if isinstance(self.function, str) and not self.sources:
            files.append(_installed_file(self.function.rpartition(":")[0]))
        pickled = self._pickled.digest if callable(self.function) else None
        sources = sorted(self.sources.items())
        return digest(self.to_data(), self.file, pickled, sources, list(map(_stamp, files)))

    def arm(self) -> Arm:
        run = OnProblem(partial(_loaded, self))
        # A command ends itself; only a function needs its worker to be stopped.
        timeout = math.inf if self.command else self.timeout or math.inf
        return Arm(
            self.name,
            "your own",
            run,
            holds_gil=not self.command,
            uses_kernels=False,
            version=self.version,
            timeout=timeout,
        )

    def output(self, file: InstanceFile, context: RunContext) -> Text | None:
        """Run the command. Return what it wrote, or None if it was halted or wrote nothing."""
        timeout = self.timeout or DEFAULT_TIMEOUT
        return run_command(self.command, self.folder, file, context.seed, timeout, context.halt)

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel with the sources, since a worker may have imported older ones."""
        known = {"sources": self.sources, "version": self.version}
        settings = self.command, self.keywords, self.timeout, self.file
        return _received, (self.name, cloudpickle.dumps(self.function), settings, known)

    @property
    def _script(self) -> Path | None:
        """The file of a function that is named as ``file.py:name``."""
        module = str(self.function).rpartition(":")[0]
        is_script = isinstance(self.function, str) and module.endswith(".py")
        return self.folder / module if is_script else None

    @cached_property
    def _pickled(self) -> "_Pickled":
        return _Pickled(self.function)


def without_secrets(arms: list[Any] | None) -> list[Any] | None:
    """Return saved arms in today's form. Release 0.1.0 saved plug-ins in full."""
    return arms and [_redacted(x) if isinstance(x, dict) and "command" in x else x for x in arms]


def _redacted(settings: Mapping[str, Any]) -> dict[str, str]:
    """Return a plug-in's name and a digest of its other fields, but for where its line-up is."""
    fields = [settings[key] for key in ("function", "command", "keywords", "timeout")]
    return {"name": settings["name"], "digest": digest(*fields)}


@runtime_checkable
class Opaque(Protocol):
    """A problem whose solvers say what their results cost."""

    def run_plugin(self, plugin: Plugin, function: Any, context: RunContext) -> ArmOutput: ...


class _Pickled(cloudpickle.Pickler):  # type: ignore[misc]
    """The digest of a function's pickle, and the modules whose code that refers to."""

    def __init__(self, function: object) -> None:
        file = io.BytesIO()
        super().__init__(file)
        self.modules: set[str] = set()
        with suppress(Exception):  # on threads, a function need not be picklable
            self.dump(function)
        self.digest = hashlib.sha256(file.getvalue()).hexdigest()

    def reducer_override(self, item: object) -> Any:
        if isinstance(item, ModuleType):
            self.modules.add(item.__name__)
        elif isinstance(item, FunctionType | type) and item.__module__:
            self.modules.add(item.__module__)
        return super().reducer_override(item)


def _received(
    name: str, function: bytes, settings: tuple[Any, ...], known: dict[str, Any]
) -> Plugin:
    """Unpickle a plug-in. If its function cannot be, each of its runs fails with the reason."""
    make_importable(known["sources"])
    try:
        plugin = Plugin(name, pickle.loads(function), *settings)
    except Exception as error:
        plugin = Plugin(name, partial(_raise, error), *settings)
    vars(plugin).update(known)
    return plugin


def _raise(error: Exception, *_: object) -> None:
    raise error


def _stamp(file: Path) -> tuple[int, int] | None:
    """Return the size and age of a program or a data file, which may be too large to read."""
    with suppress(OSError, ValueError):
        if file.is_file():
            return file.stat().st_size, file.stat().st_mtime_ns
    return None


def _installed_file(module: str) -> Path:
    spec = importlib.util.find_spec(module)
    return Path(spec.origin if spec and spec.origin else "")


def _loaded(plugin: Plugin) -> Callable[[Problem, RunContext], ArmOutput]:
    return partial(_run, plugin, None if plugin.command else plugin.load())


@cache
def _imported(reference: str, script: Path | None, version: str) -> Callable[..., Any]:
    """Import a function once for each version of its code."""
    module_name, _, name = reference.rpartition(":")
    if script is None:
        return getattr(importlib.import_module(module_name), name)
    module = ModuleType(script.stem)
    module.__file__ = str(script)
    sys.modules.setdefault(script.stem, module)
    exec(compile(script.read_bytes(), script, "exec"), vars(module))
    return getattr(module, name)


def _run(plugin: Plugin, function: Any, problem: Problem, context: RunContext) -> ArmOutput:
    if isinstance(problem, Opaque):
        return problem.run_plugin(plugin, function, context)
    if function is None:
        text = plugin.output(problem.as_file(), context)
    elif (found := function(copy.deepcopy(problem), context.seed)) is None:
        text = None
    else:
        parts = found if isinstance(found, dict) else {problem.solution_key: list(found)}
        text = Text(as_json({"solution": parts}), Path("its result"))
    try:
        return ArmOutput(None if text is None else problem.read_solution(text))
    except InputError as error:
        raise InvalidSolution(str(error)) from None
