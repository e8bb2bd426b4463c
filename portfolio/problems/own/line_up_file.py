"""A line-up as TOML: an ``[[arms]]`` table per arm, with its ``name``.

An arm with a ``function`` or a ``command`` is the user's own. Any other is one of ours.
"""

import json
import os
import shlex
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.specs import ArmSpec, Spec
from portfolio.io.text import Text, read_text
from portfolio.problems.own.plugin import Plugin

_MAX_ARMS, _MAX_LENGTH = 1000, 1_000_000


def read_toml(text: Text) -> dict[str, Any]:
    if len(text.content) > _MAX_LENGTH:
        raise text.error("is longer than a line-up may be, which is 1 MB")
    try:
        return tomllib.loads(text.content)
    except (ValueError, RecursionError) as error:
        raise text.error(str(error)) from None


def read_line_up(path: Path) -> list[ArmSpec]:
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
    arms: list[ArmSpec] = [
        _own(text, arm) if "function" in arm or "command" in arm else _built_in(text, arm)
        for arm in tables
    ]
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


def _built_in(text: Text, arm: dict[str, Any]) -> Spec:
    name = str(arm.pop("name"))
    parts = [name]
    for key, value in arm.items():
        ends = value if isinstance(value, list) and len(value) == 2 else [value]
        if not all(type(number) in (int, float) for number in ends):
            raise text.error(f"{key} of {name} must be a number, or a range as in [2, 12]")
        parts.append(f"{key}={'..'.join(map(str, ends))}")
    return Spec.parse(":".join(parts))


def _own(text: Text, arm: dict[str, Any]) -> Plugin:
    name, file = str(arm.pop("name")), text.path.resolve()
    function, command, timeout = (arm.pop(key, None) for key in ("function", "command", "timeout"))
    if timeout is not None and not (type(timeout) in (int, float) and timeout > 0):
        raise text.error(f"the timeout of {name} must be a number of seconds above 0")
    if command is None:
        if not isinstance(function, str) or not all(function.rpartition(":")):
            raise text.error(f'write the function of {name} as "file.py:name" or "module:name"')
        return Plugin(name, function, (), json.dumps(arm, default=str), timeout, str(file))
    if function is not None or arm:
        raise text.error(f"{name} has a command, so it takes no {next(iter(arm), 'function')}")
    if isinstance(command, str):
        with suppress(ValueError):
            command = shlex.split(command.replace(os.sep, "/"))
    if not isinstance(command, list) or not command:
        raise text.error(f"the command of {name} must be a list of words")
    return Plugin(name, None, tuple(map(str, command)), timeout=timeout, file=str(file))


def _require_runnable(text: Text, plugin: Plugin) -> None:
    if plugin.function:
        try:
            plugin.load()
        except (Exception, SystemExit) as error:
            raise text.error(f"{plugin.function} cannot be loaded: {error}") from None
        return
    word = plugin.command[0]
    program = word if word == Path(word).name else plugin.folder / word
    if word != "{python}" and ("\0" in word or not shutil.which(program)):
        raise text.error(f"{plugin.name} runs {word}, which is no program here")
