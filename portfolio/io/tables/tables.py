"""The sheets that state one problem, and the account of what was read from them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from portfolio.core.account import TableAccount, UnusedRows
from portfolio.io.tables.doubts import constraint_doubts
from portfolio.io.tables.matrix import Matrix, read_matrix
from portfolio.io.tables.roles import (
    ColumnChoices,
    Header,
    TableKind,
    match_header,
    match_titles,
)
from portfolio.io.tables.sheets import Sheet, TitleRow, TypedSheet, sheets_of_text
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of, listed, places_named
from portfolio.io.text import Text

#: A sheet's name counts for as much as this many columns in telling its kind.
_NAME_WEIGHT = 3
_SHAPE_WEIGHT = 2


def fit(sheet: Sheet, kind: TableKind, choices: ColumnChoices) -> int:
    """Return how well a sheet fits a kind of table by its columns, shape and name, or else 0."""
    if kind.only_by_name and not kind.is_named_by(sheet):
        return 0
    header = match_header(sheet, kind, choices)
    score = header.score if header and not header.missing else 0
    if kind.shape and not (score and kind.required):
        score = score + _SHAPE_WEIGHT if kind.shape(sheet) else 0
    if kind.is_named_by(sheet) and (score or (header and len(sheet.top) > 1)):
        score += _NAME_WEIGHT
    return score


class Tables:
    """Hands a reader its main sheet and those that go with it."""

    def __init__(
        self,
        main: Sheet,
        kind: TableKind,
        others: Sequence[Sheet] = (),
        companions: Sequence[TableKind] = (),
        choices: ColumnChoices | None = None,
        constraints: str = "(?!)",
        is_picked: bool = False,
    ) -> None:
        """Each of ``others`` gets the kind among ``companions`` that it fits best, if any.

        ``constraints`` is found in the key of a column that must not be passed over.
        """
        self.main = main
        self.kind = kind
        self.choices = choices or ColumnChoices()
        self.is_picked = is_picked  #: whether the user has said which sheet is the main one
        self._constraints = constraints
        self._kinds = {main: kind}
        self._read: dict[Sheet, Table | Matrix] = {}
        for sheet in others:
            best = max(companions, key=lambda each: fit(sheet, each, self.choices), default=None)
            if best and fit(sheet, best, self.choices):
                self._kinds[sheet] = best
        #: Those of ``others`` that fit no kind.
        self.strangers = [sheet for sheet in others if sheet not in self._kinds]

    @property
    def name(self) -> str:
        """The name of the instance: the folder's, if its files are only named for their kinds."""
        return self.name_after(self.main, self.kind)

    def name_after(self, lead: Sheet, kind: TableKind) -> str:
        """Return the name that the instance would have if this sheet were the main one."""
        folders = {sheet.path.resolve().parent for sheet in self._kinds}
        has_several_files = len({sheet.path for sheet in self._kinds}) > 1
        if has_several_files and len(folders) == 1 and key_of(lead.stem) == kind.name:
            return folders.pop().name or lead.stem
        return lead.stem

    def kind_of(self, sheet: Sheet) -> TableKind | None:
        """Return the kind that a sheet has here, or None if it has no part."""
        return self._kinds.get(sheet)

    def sheets(self, kind: TableKind) -> list[Sheet]:
        """Return the sheets of a kind."""
        return [sheet for sheet, own in self._kinds.items() if own is kind]

    def sheet(self, kind: TableKind) -> Sheet | None:
        """Return the sheet of a kind, if there is one. Refuse several."""
        sheets = self.sheets(kind)
        if len(sheets) > 1:
            raise sheets[1].error(
                f"{listed([sheet.title for sheet in sheets])} each seem to be a table of "
                f"{kind.name}; set all but one aside with --ignore-sheets"
            )
        return next(iter(sheets), None)

    def take_from(self, text: Text, kind: TableKind) -> None:
        """Let a file that an option names be the sheet of a kind, in place of any other."""
        sheets = sheets_of_text(text)
        if len(sheets) > 1:
            named = [sheet for sheet in sheets if kind.is_named_by(sheet)]
            sheets = named or [sheet for sheet in sheets if fit(sheet, kind, self.choices)]
        if len(sheets) != 1:
            raise text.error(f"has several sheets; name the one that is meant {kind.name!r}")
        self._kinds = {sheet: own for sheet, own in self._kinds.items() if own is not kind}
        self._kinds[sheets[0].with_hidden_rows(self.choices.hidden_rows)] = kind

    def has_titles(self, sheet: Sheet, kind: TableKind) -> bool:
        """Tell whether a sheet has the columns that a kind requires, and so is no matrix."""
        header = match_header(sheet, kind, self.choices)
        return header is not None and not header.missing

    def table(
        self,
        sheet: Sheet | None = None,
        kind: TableKind | None = None,
        titles: Sequence[str] | None = None,
    ) -> Table:
        """Read a sheet, by default the main one, as a table of its kind or of another.

        If no row has the kind's titles, the first full one is the header. A sheet that has no
        header needs ``titles``.
        """
        sheet = sheet or self.main
        table = Table(self._header(sheet, kind or self._kinds[sheet], titles), self._constraints)
        if titles is not None:
            table.notes.append("there is no header, so the columns go by their order")
        self._read[sheet] = table
        return table

    def matrix(
        self, sheet: Sheet | None = None, sources: Sequence[str] = (), allow_huge: bool = False
    ) -> Matrix:
        """Read a sheet, by default the main one, as ``read_matrix`` does."""
        sheet = sheet or self.main
        matrix = read_matrix(sheet, sources, allow_huge, self.choices.ignored)
        titles = list(matrix.unused_columns)
        ignored = {place for name in self.choices.ignored for place in places_named(name, titles)}
        refused = [
            title
            for place, title in enumerate(titles)
            if place not in ignored and re.search(self._constraints, key_of(title))
        ]
        if refused:
            raise sheet.error(f"this seems to be a matrix, but {constraint_doubts(refused)[0]}")
        self._read[sheet] = matrix
        return matrix

    def has_read(self, sheet: Sheet) -> bool:
        """Tell whether a sheet was read, perhaps through ``take_from``."""
        namesakes = (each for each in self._read if each.name == sheet.name)
        return any(each.path.resolve() == sheet.path.resolve() for each in namesakes)

    def finish(self) -> list[TableAccount]:
        """Refuse what is still unclear in the sheets that were read, and return their accounts."""
        accounts = []
        for sheet in sorted(self._read, key=lambda sheet: sheet is not self.main):
            read = self._read[sheet]
            if isinstance(read, Table):
                read.settle()
                account = read.account()
            else:
                account = read.account(self._kinds[sheet].name)
            if isinstance(sheet, TypedSheet) and sheet.skipped:
                hidden = UnusedRows("hidden", list(sheet.skipped))
                account = replace(account, unused_rows=[*account.unused_rows, hidden])
            accounts.append(account)
        self._refuse_idle_choices()
        return accounts

    def _header(self, sheet: Sheet, kind: TableKind, titles: Sequence[str] | None) -> Header:
        header = match_header(sheet, kind, self.choices) if titles is None else None
        if header:
            return header
        if not sheet.top:
            raise sheet.error(f"expected a table of {kind.name}, found no row of several cells")
        line, first = sheet.top[0]
        if titles is not None:
            line -= 1
        row = TitleRow(line, sheet.separator, list(first if titles is None else titles))
        return match_titles(sheet, kind, row, self.choices)

    def _refuse_idle_choices(self) -> None:
        """Refuse a ``--column`` that has had no effect."""
        tables = [read for read in self._read.values() if isinstance(read, Table)]
        for role, title in self.choices.named:
            if any((role, title) in table.header.named for table in tables):
                continue
            having = [table for table in tables if table.kind.role(role)]
            if having:
                titles = [column.title for table in having for column in table.columns]
                reason = f"no column is titled {title!r}; there are {listed(titles)}"
            elif tables:
                roles = [
                    each.name for table in tables for each in table.kind.roles if each.honoured
                ]
                reason = f"there is no such role; choose from {', '.join(dict.fromkeys(roles))}"
            else:
                reason = "the columns of a matrix have no roles"
            raise self.main.error(f"--column {role}={title}: {reason}")
