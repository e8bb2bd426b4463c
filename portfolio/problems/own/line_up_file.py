"""A line-up as TOML: an ``[[arms]]`` table per arm, with its ``name``.

An arm with a ``function`` or a ``command`` is the user's own. Any other is one of ours.
"""

import os
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.spaces import Between, OneOf
from portfolio.core.specs import ArmSpec, Range, Spec
from portfolio.io.text import Text, read_text
from portfolio.problems.own.code import UserCode, is_reference
from portfolio.problems.own.plugin import Plugin

_MAX_ARMS = 1000
_MAX_LENGTH = 1_000_000


def read_toml(text: Text) -> dict[str, Any]:
    """Return the tables of a line-up."""
    if len(text.content) > _MAX_LENGTH:
        raise text.error("is longer than a line-up may be, which is 1 MB")
    try:
        return tomllib.loads(text.content)
    except (ValueError, RecursionError) as error:
        raise text.error(str(error)) from None


def read_line_up(path: Path) -> list[ArmSpec]:
    """Return the arms of a line-up's file. This runs the modules that it names."""
    return parse_line_up(read_text(path))


def parse_line_up(text: Text) -> list[ArmSpec]:
    """Return the arms of a line-up, having made sure that the user's own can be run."""
    arms = stated_arms(text)
    for arm in arms:
        if isinstance(arm, Plugin):
            _require_runnable(text, arm)
    return arms


def stated_arms(text: Text) -> list[ArmSpec]:
    """Return the arms of a line-up, and run nothing. Ours are named as ``--arms`` would."""
    tables = read_toml(text).get("arms")
    if (
        not isinstance(tables, list)
        or not 1 <= len(tables) <= _MAX_ARMS
        or not all(isinstance(arm, dict) and "name" in arm for arm in tables)
    ):
        raise text.error(f"expected from 1 to {_MAX_ARMS} [[arms]] tables, each with a name")
    arms = [_arm(text, table) for table in tables]
    names = [arm.name for arm in arms if isinstance(arm, Plugin)]
    for name in names:
        if names.count(name) > 1:
            raise text.error(f"two arms are named {name}")
    return arms


def own_problem_arms(
    line_up: Text | None, chosen: tuple[ArmSpec, ...] | None
) -> tuple[ArmSpec, ...] | None:
    """Return the arms for a problem that the line-up states: its solvers, or the chosen of them.

    Without a line-up, return the chosen arms as they are.
    """
    if line_up is None:
        return chosen
    if chosen and not any(isinstance(arm, Spec) for arm in chosen):
        return chosen
    solvers = {}
    for arm in parse_line_up(line_up):
        if isinstance(arm, Spec):
            raise line_up.error(f"{arm} needs a function or a command")
        solvers[arm.name] = arm
    if not chosen:
        return tuple(solvers.values())
    for arm in chosen:
        if isinstance(arm, Spec) and arm.text not in solvers:
            raise InputError(f"there is no arm {arm.text!r}; choose from {', '.join(solvers)}")
    return tuple(solvers[arm.text] if isinstance(arm, Spec) else arm for arm in chosen)


def named_again(
    recorded: Sequence[str | Mapping[str, str]], given: Sequence[ArmSpec] | None
) -> tuple[ArmSpec, ...]:
    """Return the arms of a record. A record never decides what is run, so plug-ins are given."""
    plugins = {arm.name: arm for arm in given or () if isinstance(arm, Plugin)}
    arms: list[ArmSpec] = []
    for arm in recorded:
        if isinstance(arm, str):
            arms.append(Spec.parse(arm))
            continue
        name = arm["name"]
        if name not in plugins:
            raise InputError(
                f"this solve ran {name}, a solver of your own; to go on, name its line-up "
                "again with --arms FILE.toml, or in Python pass the same arms"
            )
        if plugins[name].to_data() != arm:
            raise InputError(
                f"the arm {name} has changed since the solve began", plugins[name].file
            )
        arms.append(plugins[name])
    return tuple(arms)


def loaded(code: UserCode, text: Text) -> None:
    """Load what a line-up names, so that a mistake shows before any search."""
    try:
        code.load()
    except (Exception, SystemExit) as error:
        raise text.error(f"{code.target} cannot be loaded: {error}") from None


def _arm(text: Text, table: dict[str, Any]) -> ArmSpec:
    name = str(table.pop("name"))
    try:
        if "function" in table or "command" in table:
            return _own(name, table, text.path.resolve())
        return _built_in(name, table)
    except InputError as error:
        raise text.error(str(error)) from None


def _built_in(name: str, table: dict[str, Any]) -> Spec:
    values = {}
    for key, value in table.items():
        is_pair = isinstance(value, list) and len(value) == 2 and all(map(_is_number, value))
        values[key] = Range(*value) if is_pair else _parameter(name, key, value)
    return Spec.of(name, values)


def _own(name: str, table: dict[str, Any], file: Path) -> Plugin:
    function = table.pop("function", None)
    command = table.pop("command", None)
    parents = table.pop("parents", 0)
    timeout = table.pop("timeout", None)
    solver: Any
    if command is None:
        if not is_reference(function):
            raise InputError(f'write the function of {name} as "file.py:name" or "module:name"')
        solver = UserCode(function, file.parent)
    elif function is None:
        solver = _words(name, command)
    else:
        raise InputError(f"{name} has a command, so it takes no function")
    parameters = {key: _parameter(name, key, value) for key, value in table.items()}
    return Plugin.of(solver, name, parameters, parents, timeout, str(file))


def _words(name: str, command: Any) -> list[Any]:
    if isinstance(command, str):
        with suppress(ValueError):
            command = shlex.split(command.replace(os.sep, "/"))
    if not isinstance(command, list) or not command:
        raise InputError(f"the command of {name} must be a list of words")
    return command


def _parameter(name: str, key: str, value: Any) -> Any:
    """Read ``{ between = [1, 9], log = true }`` and ``{ one_of = [...] }``. Others stay."""
    if not isinstance(value, dict) or not value.keys() & {"between", "one_of"}:
        return value
    choices = value.get("one_of")
    ends = value.get("between")
    log = value.get("log", False)
    try:
        if value.keys() == {"one_of"} and isinstance(choices, list):
            return OneOf(tuple(choices))
        is_pair = isinstance(ends, list) and len(ends) == 2
        if value.keys() <= {"between", "log"} and is_pair and isinstance(log, bool):
            return Between(value["between"][0], value["between"][1], log)
    except InputError as error:
        raise InputError(f"{key} of {name}: {error}") from None
    raise InputError(
        f"write {key} of {name} as {{ between = [1, 100], log = true }} or {{ one_of = [1, 2] }}"
    )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _require_runnable(text: Text, plugin: Plugin) -> None:
    if plugin.function:
        loaded(plugin.function, text)
    else:
        plugin.require_program()
