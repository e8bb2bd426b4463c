"""What a file format and a family of problems must offer to be registered."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.problem import Arm, Problem, Source
from portfolio.io.tables.cells import Layout, find_header
from portfolio.io.text import Text

#: How sure a format can be of a file: a guess, a layout that fits, a header that names its
#: columns, or a telltale name or keyword.
UNLIKE, GUESSED, FITTING, HEADED, CERTAIN = range(5)


@dataclass(frozen=True)
class ReadOptions:
    """The options that change what a file means."""

    format: str | None = None
    instance: str | None = None
    open: bool = False
    start: str | int | None = None
    end: str | int | None = None
    jobs: int | None = None
    setups: Sequence[str] | None = None  #: a file's name and text, so that a record stands alone
    ignore_columns: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in "start", "end", "instance":
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        object.__setattr__(self, "open", bool(self.open))
        object.__setattr__(self, "ignore_columns", tuple(self.ignore_columns))

    def allow_only(self, *names: str, kind: str) -> None:
        for option in fields(self):
            is_given = getattr(self, option.name) != option.default
            if is_given and option.name not in (*names, "format", "ignore_columns"):
                raise InputError(f"--{option.name} does not apply to {kind}")


def has_header(layout: Layout, text: Text, options: ReadOptions) -> int:
    return HEADED * bool(find_header(text, layout, options.ignore_columns))


@dataclass(frozen=True)
class Format:
    name: str
    summary: str
    #: How sure it is that the file is in this format. The surest one reads it.
    recognises: Callable[[Text, ReadOptions], int]
    read: Callable[[Text, ReadOptions, Source], Problem]


def reader(
    problem: Callable[[Any, Source], Problem],
    layout: Callable[[Text, ReadOptions], Any],
    *allowed: str,
    kind: str,
) -> Callable[[Text, ReadOptions, Source], Problem]:
    """Make a format's ``read`` from a function that returns the instance."""

    def read(text: Text, options: ReadOptions, source: Source) -> Problem:
        options.allow_only(*allowed, kind=kind)
        return problem(layout(text, options), source)

    return read


@dataclass(frozen=True)
class Family:
    """The problems that share a model and its arms."""

    name: str
    formats: Sequence[Format]
    arms: Callable[[], Sequence[Arm]]
    #: By kind of problem. Each takes the size, ``rng`` and its own options, and returns a file.
    generators: Mapping[str, Callable[..., str]]
