"""The families of problems that we know.

A family is a package. Its ``__init__`` declares ``READING_OPTIONS`` and ``GENERATING_OPTIONS``, and
imports nothing slow, since ``--help`` needs them. Its module ``family`` holds its ``FAMILY``.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from portfolio.core.options import Option

if TYPE_CHECKING:
    from portfolio.problems.family import Family, Format, Generated

PACKAGES = [
    "portfolio.problems.own",
    "portfolio.problems.routing",
    "portfolio.problems.scheduling",
]
_COMMON_READING_OPTIONS = (
    Option("format", "text", "One of 'portfolio list formats'.", "NAME"),
    Option("instance", "text", "Which one, or which sheet, of several.", "NAME"),
    Option("ignore_columns", "names", "Columns to keep in the output, but not to honour.", "A,B"),
    Option("column", "pairs", "Give a column a role. It may be repeated.", "ROLE=TITLE"),
    Option("ignore_sheets", "names", "Sheets that are no part of the problem.", "A,B"),
    Option("hidden_rows", "text", "What to do with a workbook's hidden rows.", "keep|skip"),
    Option("date_order", "text", "Whether 01/02 has its day or its month first.", "dmy|mdy"),
    Option("time_unit", "text", "Of durations that state none.", "min|h|day"),
)


def families() -> dict[str, "Family"]:
    """Return every family, by name."""
    found = [import_module(f"{package}.family").FAMILY for package in PACKAGES]
    return {family.name: family for family in found}


def formats() -> dict[str, tuple["Family", "Format"]]:
    """Return every file format with its family, by name."""
    return {each.name: (family, each) for family in families().values() for each in family.formats}


def generators() -> dict[str, Callable[..., "Generated"]]:
    """Return every generator of instances, by the kind of problem that it makes."""
    return {kind: make for each in families().values() for kind, make in each.generators.items()}


def reading_options() -> dict[str, Option]:
    """Return the options that change what a file means, by name."""
    common = {option.name: option for option in _COMMON_READING_OPTIONS}
    return common | _declared("READING_OPTIONS")


def generating_options() -> dict[str, Option]:
    """Return the options that shape a generated instance, by name."""
    return _declared("GENERATING_OPTIONS")


def _declared(attribute: str) -> dict[str, Option]:
    options: dict[str, Option] = {}
    for package in PACKAGES:
        for option in getattr(import_module(package), attribute):
            options[option.name] = option
    return options
