"""What a family of problems and a file format must offer to be registered."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import msgspec

from portfolio.core.arm import Arm, Solution
from portfolio.core.problem import Problem
from portfolio.io.tables.roles import ColumnChoices, TableKind
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.tables import Tables
from portfolio.io.text import Text

if TYPE_CHECKING:
    from portfolio.problems.own.definition import OwnDefinition

#: How sure a format can be of a file: a guess, a header that lacks some columns, a layout that
#: fits, a header that names its columns, or a telltale name or keyword.
UNLIKE, GUESSED, INCOMPLETE, FITTING, HEADED, CERTAIN = range(6)

#: A random instance: the text of its file, or of each of its tables by the name of the file.
Generated = str | Mapping[str, str]


@dataclass(frozen=True)
class ReadOptions:
    """The options that change what a file means."""

    format: str | None = None
    instance: str | None = None  #: which one, or which sheet, of several
    ignore_columns: tuple[str, ...] = ()
    #: The given options that a family has declared, by name. A file is there as its ``Text``.
    declared: Mapping[str, Any] = field(default_factory=dict)
    column: tuple[tuple[str, str], ...] = ()  #: pairs of a role and a title
    ignore_sheets: tuple[str, ...] = ()
    hidden_rows: str | None = None  #: ``keep`` or ``skip``
    own: "OwnDefinition | None" = None  #: the user's own problem, whose code reads the files

    def get(self, name: str) -> Any:
        """Return the value of a family's option, or None if it was not given."""
        return self.declared.get(name)

    @property
    def choices(self) -> ColumnChoices:
        return ColumnChoices(self.column, self.ignore_columns, self.hidden_rows)


@dataclass(frozen=True)
class TableLayout:
    """One way in which tables state an instance: a main table, and those that may go with it."""

    kind: TableKind
    read: Callable[[Tables, ReadOptions], Any]  #: returns the family's data
    companions: Sequence[TableKind] = ()
    #: How sure it is of a main table that is not known by its titles alone.
    recognises: Callable[[Sheet, ReadOptions], int] | None = None
    on_request: bool = False  #: whether it is tried only when ``--format`` names its format
    is_telltale: bool = False  #: whether its required titles rule out the other families' tables


@dataclass(frozen=True)
class Format:
    """What ``--format`` can name: a layout of text, layouts of tables, or both."""

    name: str
    summary: str
    #: How sure it is that a text is in this format. The surest reading of a file is taken.
    recognises: Callable[[Text, ReadOptions], int] | None
    read: Callable[[Text, ReadOptions], Any] | None  #: returns the family's data
    states: str  #: what such a file holds, for messages: ``a tour``
    options: Sequence[str] = ()  #: those that apply to it, ``instance`` included
    layouts: Sequence[TableLayout] = ()

    @classmethod
    def of_tables(
        cls,
        name: str,
        summary: str,
        layouts: Sequence[TableLayout],
        states: str,
        options: Sequence[str] = (),
    ) -> "Format":
        """Return a format that only tables have."""
        return cls(name, summary, None, None, states, options, layouts)


def _unchanged(problem: Problem, solution: Solution) -> Solution:
    return solution


def _as_read(data: Any, options: ReadOptions) -> tuple[Any, list[str]]:
    return data, []


class Family(msgspec.Struct, frozen=True):
    """The problems that share one type of data."""

    name: str  #: stored in records, so it never changes
    data_type: type  #: a frozen dataclass, whose fields are the schema of the stored instance
    problem: Callable[[Any], Problem]  #: makes the problem of such data
    formats: Sequence[Format]
    #: The arms, by the title that ``portfolio list`` shows. They are imported only when called.
    line_ups: Mapping[str, Callable[[], Sequence[Arm]]]
    #: By kind of problem. Each takes the size, ``rng`` and its own options, and returns its files.
    generators: Mapping[str, Callable[..., Generated]]
    #: Converts a solution of record format 1, for a family whose solutions have changed since.
    solution_from_format_1: Callable[[Problem, Solution], Solution] = _unchanged
    #: Applies the options that all its formats share to the data, and says what that did.
    adjusted: Callable[[Any, ReadOptions], tuple[Any, list[str]]] = _as_read
    #: Those options, if they also apply to a problem that was not read from a file.
    adjusting: Sequence[str] = ()
