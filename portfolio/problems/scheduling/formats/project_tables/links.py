"""Links between rows, from cells such as ``12FS+2 days`` or from a table of their own."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from portfolio.io.tables import units
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of
from portfolio.problems.scheduling.building import Link
from portfolio.problems.scheduling.formats.project_tables.durations import TaskTimes
from portfolio.problems.scheduling.formats.project_tables.references import References, parse_list

#: By ``from_end`` and ``to_end``: in English, German, French and Spanish, and in words.
_TYPE_NAMES = {
    (True, False): "fs ea fd fc pr_fs finish_to_start finish_start",
    (False, False): "ss aa dd cc pr_ss start_to_start start_start",
    (True, True): "ff ee pr_ff finish_to_finish finish_finish",
    (False, True): "sf ae df cf pr_sf start_to_finish start_finish",
}
_TYPES = {name: ends for ends, names in _TYPE_NAMES.items() for name in names.split()}
_CODE = "|".join(name for name in _TYPES if len(name) == 2)
_AMOUNT = rf"(?:\d+(?:[.,]\d+)?|\.\d+) ?(?!(?:{_CODE})\b)(?:e?%|[^\W\d]+\.?)\??"
#: What follows the task in ``3FS+2d``, ``3 (SS)``, ``A10: FF 2``, ``3-FS=P2D`` or ``3+2d``.
_ENDINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"-(?P<type>{_CODE})[=>]P(?P<lag>-?\d+[DW])$",
        rf"(?:(?<=\d)|(?-i:(?=[A-Z]{{2}}))|[ :(\[-]+)(?P<type>{_CODE})[)\]]? ?"
        rf"(?P<lag>[-+]? ?(?:(?:{_AMOUNT} ?)+|\d*\.?\d+))?[)\]]?$",
        rf"(?P<type>)(?P<lag>[-+] ?(?:{_AMOUNT} ?)+)$",
    )
]
_LONGEST_ENDING = 40
#: Unless a task is called so, these say that there is no link.
_NO_LINK = {"0", "start", "begin", "end", "finish", "no", "_", "∅", "ø", "/"}
_NO_ROW = -1
Found = TypeVar("Found")


class _Mention(NamedTuple):
    """One entry of a cell, with its type and lag as they are written."""

    row: int
    type: str = ""
    lag: str = ""


def has_link_types(column: Column) -> bool:
    """Tell a column that holds only such as ``FS`` and ``SS``, whatever its title."""
    words = {word for text in set(column.texts()) for word in _entries(text)}
    is_type = (word.upper() in ("FS", "SS", "FF", "SF") or _is_spelled_out(word) for word in words)
    return bool(words) and all(is_type)


def _is_spelled_out(word: str) -> bool:
    return len(word) > 2 and key_of(word) in _TYPES


def with_ending(text: str, find: Callable[[str], Found | None]) -> tuple[Found, str, str] | None:
    """Return what ``find`` makes of the name in ``3FS+2d``, the link's type and its lag."""
    found = find(text)
    if found is not None:
        return found, "", ""
    plain = text.replace("−", "-").replace("–", "-")
    for pattern in _ENDINGS:
        ending = pattern.search(plain, max(1, len(plain) - _LONGEST_ENDING))
        found = find(text[: ending.start()].strip()) if ending else None
        if ending and found is not None:
            lag = ending["lag"] or ""
            if lag.isdecimal() and ":" not in text and find(lag) is not None:
                raise ValueError(f"{lag} in {text!r} may be a lag or a task; add + or a comma")
            return found, ending["type"], lag
    return None


def link_ends(link_type: str) -> tuple[bool, bool]:
    """Return ``from_end`` and ``to_end`` of a type such as ``SS``. Raise ``ValueError``."""
    ends = _TYPES.get(key_of(link_type) or "fs")
    if ends is None:
        raise ValueError(f"a link is FS, SS, FF or SF, not {link_type[:30]!r}")
    return ends


def read_links(
    table: Table, link_table: Table | None, references: References, times: TaskTimes
) -> list[Link]:
    """Return the links between the rows of a table of tasks, summaries included."""
    reader = _Reader(references, times)
    sources = [reader.of_table(link_table)] if link_table else []
    columns = [*table.all("predecessors"), *table.all("successors")]
    columns.sort(key=lambda column: not column.key.endswith("details"))
    sources += [reader.of_column(table, column) for column in columns]
    links = list(sources[0]) if sources else []
    for source in sources[1:]:
        # Exports state a link several times, and not each time with its type and lag.
        known = {*links, *(Link(link.before, link.after) for link in links)}
        links += [link for link in source if link not in known]
    return links


class _Reader:
    def __init__(self, references: References, times: TaskTimes) -> None:
        self._references = references
        self._times = times
        self._mention = cache(self._parse_mention)

    def of_column(self, table: Table, column: Column) -> Iterator[Link]:
        is_forward = column.role == "successors"
        has_details = is_forward == ("predecessors" not in table)
        types = table.get("link_type") if has_details else None
        lags = table.get("lag") if has_details else None
        if (types or lags) and len(table.all(column.role or "")) > 1:
            raise table.error("with several columns of links, write types and lags as in 3SS+2")
        noun = "successor" if is_forward else "predecessor"
        details = _details(table, types, lags)
        for row, cell in enumerate(_texts(column)):
            try:
                mentions = self._mentions(cell, noun)
                if types or lags:
                    mentions = _with_details(mentions, *details[row])
                for each in mentions:
                    before, after = (row, each.row) if is_forward else (each.row, row)
                    yield self._link(before, after, each, lags)
            except ValueError as error:
                raise column.error(str(error), row) from None

    def of_table(self, table: Table) -> Iterator[Link]:
        lags = table.get("lag")
        details = _details(table, table.get("link_type"), lags)
        pairs = zip(_texts(table["predecessor"]), _texts(table["successor"]), strict=True)
        for row, (first, second) in enumerate(pairs):
            try:
                befores = _with_details(self._mentions(first, "predecessor"), *details[row])
                afters = self._mentions(second, "successor")
                if min(len(befores), len(afters)) > 1 or any(a.type or a.lag for a in afters):
                    raise ValueError("give each link a row, with its type and lag in columns")
                for before in befores:
                    for after in afters:
                        yield self._link(before.row, after.row, before, lags)
            except ValueError as error:
                raise table.error(str(error), row) from None

    def _mentions(self, cell: str, noun: str) -> list[_Mention]:
        if self._references.table.sheet.separator == ";" and re.search(r"[-+]\d+,\d+(;|$)", cell):
            raise ValueError(f"the comma in {cell[:40]!r} is ambiguous; give the lag a unit")
        mentions = parse_list(cell, self._mention, f"the {noun} {{}} is no task")
        return [mention for mention in mentions if mention.row != _NO_ROW]

    def _parse_mention(self, text: str) -> _Mention | None:
        find = self._references.find
        if text.casefold().removesuffix(".0") in _NO_LINK and find(text) is None:
            return _Mention(_NO_ROW)
        found = with_ending(text, find)
        return _Mention(*found) if found else None

    def _link(self, before: int, after: int, mention: _Mention, lags: Column | None) -> Link:
        if before == after and self._references.uses_row_numbers:
            raise ValueError(
                "if links count the rows from 1, this task follows itself; add a column ID"
            )
        if not mention.type and not mention.lag:
            return Link(before, after)
        ends = link_ends(mention.type)
        stated = units.time_unit(lags.unit) if lags else None
        return Link(before, after, self._times.lag(mention.lag, before, stated), *ends)


def _texts(column: Column) -> list[str]:
    """Return the cells as text, with the line breaks that may divide a list."""
    pairs = zip(column.cells, column.texts(), strict=True)
    return [cell if isinstance(cell, str) and "\n" in cell else text for cell, text in pairs]


def _details(table: Table, types: Column | None, lags: Column | None) -> list[tuple[str, str]]:
    """Return each row's cells in the columns of types and of lags."""
    blank = [""] * len(table)
    return list(
        zip(types.texts() if types else blank, lags.texts() if lags else blank, strict=True)
    )


def _with_details(mentions: Sequence[_Mention], types: str, lags: str) -> list[_Mention]:
    """Give links the types and lags of other cells, which have one for all or one for each."""

    def spread(cell: str) -> list[str]:
        entries = _entries(cell)
        if len(entries) == len(mentions):
            return entries
        if len(entries) > 1 and len(mentions) > 1:
            raise ValueError(f"there are {len(mentions)} links, which {cell[:30]!r} does not fit")
        return [cell if entries else ""] * len(mentions)

    detailed = []
    for mention, link_type, lag in zip(mentions, spread(types), spread(lags), strict=True):
        if mention.lag and lag.strip("0"):
            raise ValueError("a lag is given both with the link and in a column")
        detailed.append(_Mention(mention.row, mention.type or link_type, mention.lag or lag))
    return detailed


def _entries(cell: str) -> list[str]:
    return [] if is_nothing(cell) else [entry.strip() for entry in re.split("[;,|]", cell)]
