"""The errors that users are meant to see, each as one line."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from portfolio.core.result import Result


#: ``--column`` with a role and a title, in each of the ways that a shell takes them.
_COLUMN = r"""--column[ ] (?: "\w+=[^"]*" | \w+="[^"]*" | \w+=[^\s;:()]*[^\s;:().,] )"""
_FLAG = re.compile(
    rf"""
    (?<!\w) '[^']*'                   # A quoted text of the user's, which stays as it is. Or else
    | (?: ^ | (?<=:[ ]) ) (?P<echo> --column[ ] \w+=.+? ) (?=:[ ])   # their own option, unquoted,
    | (?P<columns> {_COLUMN} (?: [ ] {_COLUMN} )* )                  # roles for columns, or
    | (?<![\w/.-]) --(?P<name> [a-z]+ (?:-[a-z]+)* ) \b   # a flag,
      (?: [ ] (?P<value>              # perhaps with its value:
          "[^"]*" | '[^']*'           # in quotes, or a word that ends a phrase
          | (?!(?:and|or|if|to|for)\b|--) [^\s;:()]*? [^\s;:().,]
            (?= [.,]? (?:$|[ ](?:and|or|if|to|for)\b) | [;)] | [.,][ ] )
      ) )?
    """,
    re.VERBOSE,
)


class InputError(ValueError):
    """A file or an option that cannot be used. The message names the place and the cause.

    Messages are written with the command's flags. ``naming_keywords`` translates them for Python.
    """

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        if path is not None:
            place = path if line is None else f"{path}, line {line}"
            message = f"{place}: {message}"
        super().__init__(message)
        self.with_flags = message


@contextmanager
def naming_keywords() -> Iterator[None]:
    """Let errors name Python's keywords in place of the command's flags. It can decorate."""
    try:
        yield
    except InputError as error:
        error.args = (with_keywords(error.with_flags),)
        raise


def with_keywords(message: str) -> str:
    """Return a message with Python's keywords in place of the command's flags."""
    return _FLAG.sub(_as_keyword, message)


def _as_keyword(found: re.Match[str]) -> str:
    if found["echo"]:
        return _column_keyword([found["echo"].removeprefix("--column ")])
    if found["columns"]:
        options = re.findall(_COLUMN, found["columns"], re.VERBOSE)
        return _column_keyword(
            [each.removeprefix("--column ").replace('"', "") for each in options]
        )
    name = found["name"]
    if name is None:
        return found[0]
    if name == "no-combine":
        return found[0].replace("--no-combine", "`combine=False`")
    keyword = name.replace("-", "_")
    value = found["value"]
    if value is None:
        return f"`{keyword}`"
    is_literal = re.fullmatch(r"""-?[0-9.]+|["'].*""", value)
    return f"`{keyword}={value}`" if is_literal else f'`{keyword}="{value}"`'


def _column_keyword(choices: list[str]) -> str:
    """Return the keyword for some ``ROLE=TITLE``. A role with several titles gets a list."""
    titles: dict[str, list[str]] = {}
    for choice in choices:
        role, _, title = choice.partition("=")
        titles.setdefault(role, []).append(title)
    value = {role: own[0] if len(own) == 1 else own for role, own in titles.items()}
    return f"`column={json.dumps(value, ensure_ascii=False)}`"


def one_line(error: BaseException) -> str:
    """Return the type of any error, and the first line of its message."""
    return f"{type(error).__name__}: {error}".splitlines()[0]


class AllocatorFailed(InputError):
    """A user's allocator raised an error, or chose an arm that it was not offered."""


class InvalidSolution(ValueError):
    """A solution that breaks a rule of its problem."""


class PartialSolution(InvalidSolution):
    """A solution that keeps every rule, but leaves ``unserved`` things out. It costs ``cost``."""

    cost: int | float
    unserved: int


class WorkersLost(RuntimeError):
    """The workers can no longer be reached. From a solve, ``result`` holds the best so far."""

    result: "Result | None" = None


class Terminated(BaseException):
    """SIGTERM or SIGHUP ended a batch or a comparison. It is how a cluster pre-empts a job."""

    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal
