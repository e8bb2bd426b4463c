"""A user's own kind of problem: how to read its files, and what a solution costs."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from portfolio.core.errors import InputError, one_line
from portfolio.core.plain_data import digest
from portfolio.core.problem import InstanceFile, Problem
from portfolio.io.text import Text
from portfolio.problems.own.calling import require_takes
from portfolio.problems.own.code import Pickled, UserCode, is_reference
from portfolio.problems.own.instance import FileInstance, GivenInstance, Instance, content_digest
from portfolio.problems.own.line_up_file import loaded, read_toml
from portfolio.problems.own.problem import OwnData, OwnProblem

_FUNCTIONS = ("read", "cost", "features")
_LARGEST_FILE = 2**30
_MOST_FEATURES = 1000


@dataclass(frozen=True)
class OwnDefinition:
    """What ``portfolio.own_problem`` returns, and what a line-up's ``[problem]`` table says."""

    name: str
    maximises: bool
    read: UserCode | None = None
    cost: UserCode | None = None
    features: UserCode | None = None
    line_up: Text | None = None  #: the file that states it, and names its solvers

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not re.fullmatch(r"\w[\w -]{0,99}", self.name):
            raise self._error("the name must be letters, digits, spaces and dashes")

    @property
    def version(self) -> str:
        """A digest of all of it, code included."""
        functions = self.read, self.cost, self.features
        return digest(self.name, self.maximises, [code and code.version for code in functions])

    def open(self, path: Path) -> InstanceFile:
        """Return an instance's file as it is. Only the user's code knows what is in it."""
        try:
            if path.stat().st_size > _LARGEST_FILE:
                raise InputError("is larger than an instance may be, which is 1 GB", path)
            return InstanceFile(path, path.read_bytes())
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", path) from None

    def problem(self, source: Any) -> OwnProblem:
        """Return the problem of a file, of an instance that is an object, or of None."""
        if isinstance(source, list | tuple) and source and all(map(_is_path, source)):
            if len(source) > 1:
                raise InputError("an instance of your own problem is one file; for more, use batch")
            source = source[0]
        if _is_path(source):
            source = self.open(Path(source))
        if isinstance(source, InstanceFile):
            return self._of_file(source)
        return self.of_object(source)

    def of_object(self, value: Any) -> OwnProblem:
        """Return the problem of an instance that has been read. None is no instance at all."""
        data = OwnData(self.name, self.name, self.maximises)
        if value is None:
            if self.read is not None:
                raise self._error("has a read function, so name an instance's file and --problem")
            return self._with_code(data, None)
        data = replace(
            data, object_digest=Pickled(value).digest, object_content=content_digest(value)
        )
        return self._with_code(data, GivenInstance(value))

    def revived(self, stored: OwnProblem, value: Any) -> OwnProblem:
        """Give a problem from a record its code again, and its instance if that is an object."""
        data = stored.data
        instance: Instance | None = None
        if data.file_name is not None and data.content is not None:
            instance = FileInstance(Path(data.file_name), data.content.tobytes(), self.read)
        elif data.object_digest is not None:
            if value is None:
                raise InputError("this solve had an instance; to go on, pass it as `instance`")
            if data.object_content not in (None, content_digest(value)):
                raise InputError("the instance has changed since the solve began")
            instance = GivenInstance(value)
        missing = [name for name in data.functions if getattr(self, name) is None]
        if missing and data.object_digest is not None:
            raise InputError("this solve had a cost function; to go on, pass it as `cost`")
        if missing:
            raise InputError(
                f"this solve had a {' and a '.join(missing)} function of your own; to go on, name "
                "its line-up again with --arms FILE.toml, or in Python pass the same `problem`"
            )
        recount = self.cost if "cost" in data.functions else None
        return replace(stored, instance=instance, recount=recount, line_up=self.line_up)

    def _of_file(self, file: InstanceFile) -> OwnProblem:
        if self.read is not None:
            require_takes(self.read, "the read function", ["path"])
        instance = FileInstance(file.path.resolve(), file.as_bytes(), self.read)
        _calling("the read function", lambda: instance.original, file.path)
        data = OwnData(
            kind=self.name,
            name=Path(file.path.name.removesuffix(".gz")).stem,
            maximises=self.maximises,
            file_name=file.path.name,
            content=np.frombuffer(file.as_bytes(), np.uint8),
        )
        return self._with_code(data, instance)

    def _with_code(self, data: OwnData, instance: Instance | None) -> OwnProblem:
        functions = []
        if self.read is not None and data.file_name is not None:
            functions.append("read")
        if self.cost is not None:
            arguments = ["solution"] if instance is None else ["instance", "solution"]
            require_takes(self.cost, "the cost function", arguments)
            functions.append("cost")
        data = replace(
            data,
            features=self._features_of(instance, data.file_name),
            functions=tuple(functions),
            gives_objects=self.line_up is None,
        )
        return OwnProblem(
            data, instance=instance, recount=self.cost, line_up=self.line_up, version=self.version
        )

    def _features_of(self, instance: Instance | None, file_name: str | None) -> tuple[float, ...]:
        if self.features is None or instance is None:
            return ()
        require_takes(self.features, "the features function", ["instance"])
        function = self.features.load()
        found = _calling("the features function", lambda: function(instance.copy()), file_name)
        if isinstance(found, Mapping):
            found = found.values()
        values = list(found) if isinstance(found, Iterable) else [found]
        are_finite = all(isinstance(x, Real) and np.isfinite(float(x)) for x in values)
        if not are_finite or len(values) > _MOST_FEATURES:
            wanted = f"from 1 to {_MOST_FEATURES} finite numbers"
            raise InputError(f"the features must be {wanted}, not {found!r:.60}", file_name)
        return tuple(map(float, values))

    def _error(self, message: str) -> InputError:
        return InputError(message, None if self.line_up is None else self.line_up.path)


def own_problem(
    *,
    read: Callable[[Path], Any] | None = None,
    cost: Callable[..., Any] | None = None,
    features: Callable[[Any], Any] | None = None,
    maximise: bool = False,
    name: str = "custom",
) -> OwnDefinition:
    """Define a problem of your own, to pass to ``solve``, ``batch`` or ``compare`` as ``problem``.

    Args:
        read: Takes a file's path, and returns the instance that solvers are given. Without it,
            they are given the path.
        cost: Takes an instance and a solution, and returns the cost. With it, every solution is
            recounted. For an invalid one, it raises an exception or returns None.
        features: Takes an instance, and returns a number or a few, by which experience of other
            instances is weighed.
        maximise: Whether higher costs are better.
        name: What results call the problem. Experience is kept apart by this name.
    """
    functions = {}
    for role, function in zip(_FUNCTIONS, (read, cost, features), strict=True):
        if function is not None and not callable(function):
            raise InputError(f"`{role}` must be a function, not {function!r:.60}")
        functions[role] = None if function is None else UserCode(function, Path.cwd())
    return OwnDefinition(
        name, bool(maximise), functions["read"], functions["cost"], functions["features"]
    )


def stated_definition(text: Text) -> OwnDefinition | None:
    """Return what a line-up's ``[problem]`` table says, if it has one. Nothing is run."""
    table = read_toml(text).get("problem")
    if not isinstance(table, dict):
        return None
    name = str(table.pop("name", text.stem))
    goal = str(table.pop("goal", "minimise")).lower()
    if not re.fullmatch(r"(min|max)(imi[sz]e)?", goal):
        raise text.error(f"the goal must be minimise or maximise, not {goal!r}")
    functions = {}
    for role, reference in table.items():
        if role not in _FUNCTIONS:
            raise text.error(f"[problem] takes name, goal, read, cost and features, and no {role}")
        if not is_reference(reference):
            raise text.error(f'write {role} as "file.py:name" or "module:name"')
        functions[role] = UserCode(reference, text.path.resolve().parent)
    return OwnDefinition(name, goal.startswith("max"), line_up=text, **functions)


def runnable_definition(text: Text) -> OwnDefinition | None:
    """Return what a line-up's ``[problem]`` table says, having loaded its functions."""
    definition = stated_definition(text)
    for role in _FUNCTIONS:
        code = getattr(definition, role, None)
        if code is not None:
            loaded(code, text)
    return definition


def with_code_again(problem: Problem, definition: OwnDefinition | None, instance: Any) -> Problem:
    """Return a record's problem, ready to go on. One of the user's own needs their code again."""
    if not isinstance(problem, OwnProblem):
        return problem
    definition = definition or OwnDefinition(problem.kind, problem.data.maximises)
    return definition.revived(problem, instance)


def _is_path(value: Any) -> bool:
    return isinstance(value, str | PathLike)


def _calling(what: str, call: Callable[[], Any], path: str | Path | None) -> Any:
    """Call the user's code before any search. A failure is theirs to mend, so it gets one line."""
    try:
        return call()
    except (Exception, SystemExit) as error:
        raise InputError(f"{what} raised {one_line(error)}", path) from error
