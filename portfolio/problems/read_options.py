"""Turns the user's keywords into ``ReadOptions``, and those into what may be saved of them."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.options import Option
from portfolio.core.plain_data import digest
from portfolio.io.text import Text, read_text
from portfolio.problems.family import ReadOptions
from portfolio.problems.registry import reading_options
from portfolio.problems.solution_text import solution_text


def read_options(keywords: Mapping[str, Any]) -> ReadOptions:
    """Check the keywords, and read the files that they name. None and False are not given."""
    known = reading_options()
    values = {}
    for name, value in keywords.items():
        if name not in known:
            raise TypeError(f"there is no option {name!r}")
        if value is not None and value is not False:
            values[name] = _converted(known[name], value)
    return ReadOptions(
        format=values.pop("format", None),
        instance=values.pop("instance", None),
        ignore_columns=values.pop("ignore_columns", ()),
        column=values.pop("column", ()),
        ignore_sheets=values.pop("ignore_sheets", ()),
        hidden_rows=values.pop("hidden_rows", None),
        declared={name: value for name, value in values.items() if value is not False},
    )


def split_off_reading(keywords: Mapping[str, Any]) -> tuple[ReadOptions, dict[str, Any]]:
    """Return the options of reading, and the other keywords."""
    known = reading_options()
    reading = {name: value for name, value in keywords.items() if name in known}
    others = {name: value for name, value in keywords.items() if name not in known}
    return read_options(reading), others


def stated_reading(options: ReadOptions) -> dict[str, Any]:
    """Return the options that were given, fit for JSON. A file is there as a digest."""
    given: dict[str, Any] = {
        "format": options.format,
        "instance": options.instance,
        "ignore_columns": list(options.ignore_columns) or None,
        "column": [list(pair) for pair in options.column] or None,
        "ignore_sheets": list(options.ignore_sheets) or None,
        "hidden_rows": options.hidden_rows,
        "problem": options.own and options.own.name,
    }
    for name, value in options.declared.items():
        given[name] = _digest(value) if isinstance(value, Text) else value
    return {name: value for name, value in given.items() if value is not None}


def _digest(text: Text) -> str:
    return digest((str(text.path), text.content, *text.sheets.items()))


def _converted(option: Option, value: Any) -> Any:
    if option.kind == "flag":
        return bool(value)
    if option.kind == "text" and isinstance(value, Mapping):
        return ",".join(f"{key}={each}" for key, each in value.items())
    if option.kind == "text":
        return str(value)
    if option.kind == "names":
        return tuple(value.split(",") if isinstance(value, str) else map(str, value))
    if option.kind == "pairs":
        return tuple(_pairs(option, value))
    if option.kind == "solution":
        return solution_text(value)
    if option.kind == "file":
        if not isinstance(value, str | PathLike):
            raise InputError(f"{option.flag} takes a file; give a data frame beside the others")
        return read_text(Path(value))
    return value


def _pairs(option: Option, value: Any) -> Iterator[tuple[str, str]]:
    """Take a mapping, whose values may be lists, or what the command gives: ``KEY=VALUE``."""
    if isinstance(value, Mapping):
        for key, each in value.items():
            for one in each if isinstance(each, list | tuple) else [each]:
                yield str(key), str(one)
        return
    for pair in [value] if isinstance(value, str) else value:
        key, _, one = str(pair).partition("=")
        if not key.strip() or not one.strip():
            raise InputError(f"{option.flag} takes {option.metavar}, not {pair!r}")
        yield key.strip(), one.strip()
