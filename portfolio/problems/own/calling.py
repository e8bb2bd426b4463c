"""Makes one run of a user's solver, on a problem of ours or of their own."""

import copy
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from portfolio.core.arm import ArmOutput, RunContext, Solution
from portfolio.core.errors import InputError, InvalidSolution
from portfolio.core.plain_data import as_json
from portfolio.core.problem import InstanceFile, Problem
from portfolio.io.text import Text
from portfolio.problems.own.code import UserCode
from portfolio.problems.own.command import Invocation, run_command
from portfolio.problems.own.masking import masked

if TYPE_CHECKING:
    from portfolio.problems.own.plugin import Plugin

DEFAULT_TIMEOUT = 600.0
#: What a solver is told if it needs its seconds, and the solve has no time limit.
_DEFAULT_SECONDS = 1.0


class SolverFailed(Exception):
    """Stands for an error whose own message gives a secret away."""


class Exchange(Protocol):
    """How instances and solutions pass between a problem and users' solvers."""

    @property
    def argument_names(self) -> Sequence[str]:
        """What a function is given before the seed."""

    def arguments(self) -> Sequence[Any]:
        """Return those arguments. The function may change them."""

    def parent_objects(self, parents: Sequence[Solution]) -> list[Any]:
        """Return solutions as a function is given them."""

    def parent_files(self, parents: Sequence[Solution]) -> list[InstanceFile]:
        """Return solutions as a command is given them."""

    def returned(self, found: Any) -> ArmOutput:
        """Read what a function has returned. Raise ``InvalidSolution``."""

    def printed(self, text: Text) -> ArmOutput:
        """Read what a command has written. Raise ``InvalidSolution``."""


class _WithOurProblem:
    """Solutions pass in the user's names, as in the JSON of a result."""

    argument_names = ("problem",)

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def arguments(self) -> Sequence[Any]:
        return [copy.deepcopy(self._problem)]

    def parent_objects(self, parents: Sequence[Solution]) -> list[Any]:
        return [self._problem.describe(parent)[self._problem.solution_key] for parent in parents]

    def parent_files(self, parents: Sequence[Solution]) -> list[InstanceFile]:
        name = self._problem.files[0]
        return [InstanceFile(Path(name), self._problem.render(parent)[name]) for parent in parents]

    def returned(self, found: Any) -> ArmOutput:
        parts = found if isinstance(found, dict) else {self._problem.solution_key: list(found)}
        return self.printed(Text(as_json({"solution": parts}), Path("its result")))

    def printed(self, text: Text) -> ArmOutput:
        try:
            return ArmOutput(self._problem.read_solution(text))
        except InputError as error:
            raise InvalidSolution(str(error)) from None


class Caller:
    """The runner of a plug-in. Building it imports the user's code."""

    def __init__(self, plugin: "Plugin") -> None:
        self._plugin = plugin
        self._function = None if plugin.function is None else plugin.function.load()
        self._names_seed = _takes_seed_by_name(plugin)

    def __call__(self, problem: Problem, context: RunContext) -> ArmOutput:
        try:
            return self._run(problem, context)
        except (Exception, SystemExit) as error:
            message = masked(str(error), self._plugin.command, self._plugin.keywords)
            if message == str(error):
                raise
            raise SolverFailed(f"{type(error).__name__}: {message}") from None

    def _run(self, problem: Problem, context: RunContext) -> ArmOutput:
        plugin = self._plugin
        if plugin.parents and not context.parents:
            return ArmOutput()
        values = {**plugin.keywords, **plugin.space.values(context.position)}
        if self._function is None:
            return self._run_command(problem, context, values)
        return self._call(self._function, _exchange(problem), context, values)

    def _call(
        self,
        function: Callable[..., Any],
        exchange: Exchange,
        context: RunContext,
        values: dict[str, Any],
    ) -> ArmOutput:
        if self._plugin.parents:
            values["parents"] = exchange.parent_objects(self._parents(context))
            if not values["parents"]:
                return ArmOutput()
        seconds = _seconds_parameter(function)
        if seconds and (context.seconds or seconds.default is seconds.empty):
            values.setdefault("seconds", context.seconds or _DEFAULT_SECONDS)
        if self._names_seed:
            found = function(*exchange.arguments(), seed=context.seed, **values)
        else:
            found = function(*exchange.arguments(), context.seed, **values)
        return ArmOutput() if found is None else exchange.returned(found)

    def _run_command(
        self, problem: Problem, context: RunContext, values: dict[str, Any]
    ) -> ArmOutput:
        plugin = self._plugin
        exchange = _exchange(problem)
        seconds = f"{context.seconds or _DEFAULT_SECONDS:.3g}"
        invocation = Invocation(
            words=plugin.command,
            folder=plugin.folder,
            values={"seconds": seconds, **values, "seed": context.seed},
            instance=problem.as_file,
            parents=exchange.parent_files(self._parents(context)),
            timeout=plugin.timeout or DEFAULT_TIMEOUT,
        )
        text = run_command(invocation, context.halt)
        return ArmOutput() if text is None else exchange.printed(text)

    def _parents(self, context: RunContext) -> list[Solution]:
        """Return as many parents as the solver takes. While the pool is short, some repeat."""
        parents = context.parents
        return [parents[place % len(parents)] for place in range(self._plugin.parents)]


def require_fitting(plugin: "Plugin", problem: Problem) -> None:
    """Raise ``InputError`` if a plug-in's function cannot be called as a run would call it."""
    if plugin.function is None:
        return
    keywords = [*plugin.keywords, *plugin.space.dimensions]
    if plugin.parents:
        keywords.append("parents")
    if _seconds_parameter(plugin.function.load()) and "seconds" not in keywords:
        keywords.append("seconds")
    positional = list(_exchange(problem).argument_names)
    if _takes_seed_by_name(plugin):
        keywords.insert(0, "seed")
    else:
        positional.append("seed")
    require_takes(plugin.function, plugin.name, positional, keywords)


def require_takes(
    code: UserCode, name: str, positional: Sequence[str], keywords: Sequence[str] = ()
) -> None:
    """Raise ``InputError`` unless a function can be called with arguments of these names."""
    signature = _signature(code.load())
    if signature is None:
        return
    try:
        signature.bind(*positional, **dict.fromkeys(keywords))
    except TypeError as error:
        takes = ", ".join(signature.parameters)
        call = ", ".join(
            [*positional, *(key if key == "seed" else f"{key}=..." for key in keywords)]
        )
        message = f"{name} takes ({takes}), but would be called with ({call}): {error}"
        raise InputError(message) from None


def _exchange(problem: Problem) -> Exchange:
    """A user's own problem brings its own."""
    return getattr(problem, "exchange", None) or _WithOurProblem(problem)


def _signature(function: Callable[..., Any]) -> inspect.Signature | None:
    """Return None for a function in C that does not tell its parameters."""
    try:
        return inspect.signature(function, follow_wrapped=not inspect.isfunction(function))
    except (ValueError, TypeError):
        return None


def _takes_seed_by_name(plugin: "Plugin") -> bool:
    """Tell whether a function has a parameter ``seed``, which need not be its second."""
    if plugin.function is None or "seed" in (*plugin.keywords, *plugin.space.dimensions):
        return False
    signature = _signature(plugin.function.load())
    seed = None if signature is None else signature.parameters.get("seed")
    return seed is not None and seed.kind in (seed.POSITIONAL_OR_KEYWORD, seed.KEYWORD_ONLY)


def _seconds_parameter(function: Callable[..., Any]) -> inspect.Parameter | None:
    """Return a function's parameter ``seconds``, unless ``functools.partial`` has set it."""
    if "seconds" in getattr(function, "keywords", ()):
        return None
    signature = _signature(inspect.unwrap(function))
    return None if signature is None else signature.parameters.get("seconds")
