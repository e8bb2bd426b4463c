"""A line-up as TOML: an ``[[arms]]`` table per arm, with its ``name``.

An arm with a ``function`` or a ``command`` is the user's own. Any other is one of ours.
"""

import json
import os
import shlex
import shutil
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from portfolio.errors import InputError
from portfolio.plugins.plugin import Plugin
from portfolio.text import Text, read_text

_MAX_ARMS, _MAX_LENGTH = 1000, 1_000_000


def read_toml(text: Text) -> dict[str, Any]:
    if len(text.content) > _MAX_LENGTH:
        raise text.error("is longer than a line-up may be, which is 1 MB")
    try:
        return tomllib.loads(text.content)
    except (ValueError, RecursionError) as error:
        raise text.error(str(error)) from None


def read_line_up(path: Path) -> list[str | Plugin]:
    return parse_line_up(read_text(path))


def parse_line_up(text: Text) -> list[str | Plugin]:
    """Return our arms as ``--arms`` would name them. A pair of numbers is a range."""
    tables = read_toml(text).get("arms")
    if (
        not isinstance(tables, list)
        or not 1 <= len(tables) <= _MAX_ARMS
        or not all(isinstance(arm, dict) and "name" in arm for arm in tables)
    ):
        raise text.error(f"expected from 1 to {_MAX_ARMS} [[arms]] tables, each with a name")
    arms = [
        _own(text, arm) if "function" in arm or "command" in arm else _built_in(text, arm)
        for arm in tables
    ]
    names = [arm.name for arm in arms if isinstance(arm, Plugin)]
    for name in (name for name in names if names.count(name) > 1):
        raise text.error(f"two arms are named {name}")
    return arms


def plugins_of(text: Text, chosen: Sequence[str | Plugin] | None) -> list[Plugin]:
    """Return the user's solvers that a solve of this file may run."""
    arms = [*(parse_line_up(text) if text.is_named(".toml") else ()), *(chosen or ())]
    return [arm for arm in arms if isinstance(arm, Plugin)]


def recorded_plugin(data: dict[str, Any]) -> Plugin:
    """A record never decides what is run: its plug-in must still stand in the user's line-up."""
    name, file = data["name"], data["file"]
    if file is None:
        raise InputError(
            f"the arm {name} was a Python object; only one from a line-up can be resumed"
        )
    for arm in read_line_up(Path(file)):
        if isinstance(arm, Plugin) and arm.to_data() == data:
            return arm
    raise InputError(f"the arm {name} has changed since the solve began", file)


def _built_in(text: Text, arm: dict[str, Any]) -> str:
    parts = [str(arm.pop("name"))]
    for key, value in arm.items():
        values = value if isinstance(value, list) and len(value) == 2 else [value]
        if not all(type(number) in (int, float) for number in values):
            raise text.error(f"{key} of {parts[0]} must be a number, or a range as in [2, 12]")
        parts.append(f"{key}={'..'.join(map(str, values))}")
    return ":".join(parts)


def _own(text: Text, arm: dict[str, Any]) -> Plugin:
    name, file = str(arm.pop("name")), text.path.resolve()
    function, command, timeout = (arm.pop(key, None) for key in ("function", "command", "timeout"))
    if timeout is not None and not (type(timeout) in (int, float) and timeout > 0):
        raise text.error(f"the timeout of {name} must be a number of seconds above 0")
    if command is None:
        if not isinstance(function, str) or not all(function.rpartition(":")):
            raise text.error(f'write the function of {name} as "file.py:name" or "module:name"')
        plugin = Plugin(name, function, (), json.dumps(arm, default=str), timeout, str(file))
        try:
            plugin.load()
        except (Exception, SystemExit) as error:
            raise text.error(f"{function} cannot be loaded: {error}") from None
        return plugin
    if function is not None or arm:
        raise text.error(f"{name} has a command, so it takes no {next(iter(arm), 'function')}")
    try:
        if isinstance(command, str):
            command = shlex.split(command.replace(os.sep, "/"))
        parts = tuple(map(str, command))
        program = parts[0] if parts[0] == Path(parts[0]).name else file.parent / parts[0]
        is_there = parts[0] == "{python}" or shutil.which(program)
    except (ValueError, TypeError, IndexError):
        raise text.error(f"the command of {name} must be a list of words") from None
    if not is_there:
        raise text.error(f"{name} runs {parts[0]}, which is no program here")
    return Plugin(name, None, parts, timeout=timeout, file=str(file))
