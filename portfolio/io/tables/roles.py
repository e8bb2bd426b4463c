"""Kinds of table, the roles of their columns, and how titles are matched to those."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec

from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.sheets import Sheet, TitleRow
from portfolio.io.tables.titles import key_of, places_named, squeezed

#: A column that the user has named counts for more than any number that we have recognised.
_NAMED_WEIGHT = 100


class Role(msgspec.Struct, frozen=True):
    """What a column can mean."""

    name: str  #: as in ``--column name=TITLE``
    titles: str  #: its usual titles as ``key_of`` gives them, the likeliest first, with spaces
    #: Whether several columns may have it, under one title or as ``Machine 1``, ``Machine 2``.
    repeats: bool = False
    #: If not, such a column helps to recognise the table, and is then refused by name.
    honoured: bool = True
    #: If not, it is no sign of a table that lacks a required column, as other tables have it too.
    is_telling: bool = True


@dataclass(frozen=True, eq=False)
class TableKind:
    """A table that a problem can use."""

    name: str  #: completes "a table of ...", such as ``operations``
    roles: Sequence[Role]
    #: Each entry names a role that must be there, or several with spaces of which any will do.
    required: Sequence[str]
    max_rows: int = 1_000_000
    #: Matches the whole key of any other column that would change the problem if we honoured it.
    constraints: str = "(?!)"
    #: Found in the key of a sheet's name, it says that the sheet is of this kind.
    sheet_names: str = "(?!)"
    #: Tells a sheet of this kind that has no such titles, such as a matrix.
    shape: Callable[[Sheet], bool] | None = None
    across: bool = False  #: whether the titles may also run down the first column
    only_by_name: bool = False  #: whether a sheet must have one of ``sheet_names`` to be one

    def role(self, name: str) -> Role | None:
        """Return the role that a user means by a name."""
        return next((role for role in self.roles if squeezed(role.name) == squeezed(name)), None)

    def is_named_by(self, sheet: Sheet) -> bool:
        return bool(re.search(self.sheet_names, key_of(sheet.title)))

    def is_named_by_word(self, word: str) -> bool:
        return bool(re.search(self.sheet_names, word))

    @cached_property
    def meanings(self) -> dict[str, list[tuple[int, Role]]]:
        """The roles that a title can have, each with the title's rank among its usual ones."""
        meanings: dict[str, list[tuple[int, Role]]] = {}
        for role in self.roles:
            for rank, title in enumerate(dict.fromkeys(role.titles.replace("_", "").split())):
                meanings.setdefault(title, []).append((rank, role))
        return meanings


class ColumnChoices(msgspec.Struct, frozen=True):
    """What the user has said about columns, and about the rows that are not shown."""

    named: Sequence[tuple[str, str]] = ()  #: pairs of a role and a title
    ignored: Sequence[str] = ()
    hidden_rows: str | None = None  #: ``keep`` or ``skip``


class Header(msgspec.Struct, frozen=True):
    """A row of titles, matched to the roles of a kind of table."""

    sheet: Sheet  #: transposed, if the titles run down its first column
    kind: TableKind
    row: TitleRow
    places: Mapping[str, Sequence[int]]  #: by role; several only if it repeats
    #: By role, all columns that have one of its titles, the likeliest first.
    candidates: Mapping[str, Sequence[int]]
    ignored: frozenset[int]
    named: Sequence[tuple[str, str]]  #: those of the user's choices that apply here

    @property
    def missing(self) -> list[str]:
        """The entries of ``kind.required`` that no column meets."""
        return [entry for entry in self.kind.required if not self.places.keys() & entry.split()]

    @property
    def score(self) -> int:
        """How much of the table this reading explains."""
        if not self.missing:
            return sum(map(len, self.places.values())) + _NAMED_WEIGHT * len(self.named)
        telling = [role for role in self.kind.roles if role.is_telling]
        named = [name for name, _ in self.named if self.kind.role(name) in telling]
        found = sum(len(self.places.get(role.name, ())) for role in telling)
        return found + _NAMED_WEIGHT * len(named)


def match_header(sheet: Sheet, kind: TableKind, choices: ColumnChoices) -> Header | None:
    """Return the row that best fits a kind of table, or None if none has any of its titles."""
    best = _best_header(sheet, kind, choices)
    if kind.across and (best is None or best.missing) and sheet.transposed:
        across = _best_header(sheet.transposed, kind, choices)
        if across and not across.missing:
            return across
    return best


def _best_header(sheet: Sheet, kind: TableKind, choices: ColumnChoices) -> Header | None:
    headers = [match_titles(sheet, kind, row, choices) for row in sheet.title_rows if row.keys]
    likely = [header for header in headers if header.places and not _is_data(header)]
    return max(likely, key=lambda header: (not header.missing, header.score), default=None)


def _is_data(header: Header) -> bool:
    """Tell a row of data that happens to hold a word such as ``x``: it has numbers too."""
    is_first = bool(header.sheet.top) and header.row.line <= header.sheet.top[0][0]
    is_complete = len(header.places) > 1 and not header.missing
    if len(header.places) > 2 or header.named or (is_first and is_complete):
        return False
    return any(map(is_number, header.row.titles)) or (len(header.places) == 1 and not is_first)


def match_titles(sheet: Sheet, kind: TableKind, row: TitleRow, choices: ColumnChoices) -> Header:
    """Give each role the user's choice, or else the likeliest column that no earlier role has."""
    ignored = frozenset(p for name in choices.ignored for p in places_named(name, row.titles))
    places: dict[str, list[int]] = {}
    named = []
    for name, title in choices.named:
        chosen = kind.role(name)
        found = places_named(title, row.titles)
        if chosen and found:
            places.setdefault(chosen.name, []).extend(found)
            named.append((name, title))
    taken = {*ignored, *(place for found in places.values() for place in found)}
    candidates = _candidates(kind, row)
    for role in kind.roles:
        free = [place for place in candidates.get(role.name, ()) if place not in taken]
        if free and role.name not in places:
            stem = _unnumbered if role.repeats else str
            alike = [place for place in free if stem(row.keys[place]) == stem(row.keys[free[0]])]
            places[role.name] = sorted(alike)
            taken.update(alike)
    return Header(sheet, kind, row, places, candidates, ignored, named)


def _candidates(kind: TableKind, row: TitleRow) -> dict[str, list[int]]:
    ranked: dict[str, list[tuple[int, int]]] = {}
    repeats = any(role.repeats for role in kind.roles)
    for place, key in row.keys.items():
        # A unit may be a part of the title, as Machine hours are no machines.
        meanings = kind.meanings.get(row.keys_with_units[place]) or kind.meanings.get(key)
        if meanings is None and repeats:
            numbered = kind.meanings.get(_unnumbered(key), [])
            meanings = [(rank, role) for rank, role in numbered if role.repeats]
        for rank, role in meanings or ():
            ranked.setdefault(role.name, []).append((rank, place))
    return {name: [place for _, place in sorted(set(found))] for name, found in ranked.items()}


def _unnumbered(key: str) -> str:
    """Return ``machine`` for ``machine2``, ``2ndmachine``, ``op2machine`` or ``step2machine``."""
    return re.sub(
        r"^(?:op|operation|step|stage)\d+(?=\D)|\d+(?:st|nd|rd|th)?(?=mach|time|dur|proc)|\d+$",
        "",
        key,
    )
