"""A user's solver, and how to call it."""

import copy
import hashlib
import importlib
import importlib.util
import inspect
import json
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import cloudpickle

from portfolio.errors import InputError, InvalidSolution
from portfolio.plugins.command import run_command
from portfolio.protocols import Arm, Job, OnProblem, Outcome, Problem
from portfolio.text import Text

DEFAULT_TIMEOUT = 600.0


@dataclass(frozen=True)
class Plugin:
    """Has either a function or a command."""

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

    @property
    def folder(self) -> Path:
        return Path(self.file).parent if self.file else Path.cwd()

    def to_data(self) -> dict[str, Any]:
        function = "(an object)" if callable(self.function) else self.function
        return vars(self) | {"function": function, "command": list(self.command)}

    def load(self) -> Callable[..., Any]:
        if callable(self.function):
            return self.function
        return partial(_imported(str(self.function), self.folder), **json.loads(self.keywords))

    def version(self) -> str:
        """Return a digest of its settings and own files, so that older results are not reused."""
        digest = hashlib.sha256(as_json(self.to_data()).encode())
        files = [self.folder / word for word in self.command]
        with suppress(Exception):  # not every callable has a file, or can be pickled
            function = None if self.command else self.load()
            if callable(self.function):
                digest.update(cloudpickle.dumps(function))
            files.append(Path(inspect.getfile(getattr(function, "func", function))))  # type: ignore[arg-type]
        for file in files:
            with suppress(OSError):
                digest.update(
                    repr((file.stat().st_size, file.stat().st_mtime_ns) * file.is_file()).encode()
                )
        return digest.hexdigest()[:12]

    def arm(self) -> Arm:
        run = OnProblem(partial(_loaded, self))
        # A command ends itself; only a function needs its worker to be stopped.
        timeout = math.inf if self.command else self.timeout or math.inf
        return Arm(
            self.name,
            "your own",
            run,
            holds_gil=not self.command,
            external=self.version(),
            timeout=timeout,
        )

    def output(self, problem: Problem, job: Job) -> Text | None:
        """Run the command. Return what it wrote, or None if it was halted or wrote nothing."""
        timeout = self.timeout or DEFAULT_TIMEOUT
        return run_command(
            self.command, self.folder, problem.source, short_seed(job), timeout, job.halt
        )


def short_seed(job: Job) -> int:
    """Many solvers take no seed of 0, and none above 31 bits."""
    return 1 + job.seed % (2**31 - 2)


def as_json(value: Any) -> str:
    """Arrays become lists, and other objects that JSON lacks their ``repr``."""

    def plain(item: Any) -> Any:
        return item.tolist() if hasattr(item, "tolist") else repr(item)

    def keyed(item: Any) -> Any:
        if isinstance(item, dict):
            return {str(key): keyed(each) for key, each in item.items()}
        return list(map(keyed, item)) if isinstance(item, list | tuple) else item

    try:
        return json.dumps(value, default=plain)
    except TypeError:
        return json.dumps(keyed(value), default=plain)


@runtime_checkable
class Opaque(Protocol):
    """A problem whose solvers say what their results cost."""

    def run_plugin(self, plugin: Plugin, function: Any, job: Job) -> Outcome: ...


def _loaded(plugin: Plugin) -> Callable[[Problem, Job], Outcome]:
    return partial(_run, plugin, None if plugin.command else plugin.load())


@cache
def _imported(reference: str, folder: Path) -> Callable[..., Any]:
    module, _, name = reference.rpartition(":")
    home = (folder / module).parent if module.endswith(".py") else folder
    if str(home) not in sys.path:
        sys.path.append(str(home))
    if not module.endswith(".py"):
        return getattr(importlib.import_module(module), name)
    spec: Any = importlib.util.spec_from_file_location(Path(module).stem, folder / module)
    loaded = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(spec.name, loaded)
    spec.loader.exec_module(loaded)
    return getattr(loaded, name)


def _run(plugin: Plugin, function: Any, problem: Problem, job: Job) -> Outcome:
    if isinstance(problem, Opaque):
        return problem.run_plugin(plugin, function, job)
    if function is None:
        text = plugin.output(problem, job)
    elif (found := function(copy.deepcopy(problem), short_seed(job))) is None:
        text = None
    else:
        parts = found if isinstance(found, dict) else {"tour": list(found), "schedule": found}
        text = Text(as_json({"solution": parts}), Path("its result"))
    try:
        return Outcome(None if text is None else problem.read_solution(text))
    except InputError as error:
        raise InvalidSolution(str(error)) from None
