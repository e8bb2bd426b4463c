"""Tells which rows are summaries of which others."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from portfolio.core.errors import InputError
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.sheets import TypedSheet
from portfolio.io.tables.table import Table
from portfolio.problems.scheduling.formats.project_tables.references import References

#: Per row, the summary that it stands directly under.
Parents = list[int | None]
_MAX_DEPTH = 50
_START = r"(start|begin|anfang)(_date)?"
_FINISH = r"(finish|end|ende)(_date)?"


def read_outline(table: Table, references: References) -> Parents:
    """Read the outline from levels, parents, outline numbers, indentation or grouped rows."""
    parents: Parents = [None] * len(table)
    if "level" in table:
        parents = _by_levels(table["level"].numbers().tolist())
    elif "parent" in table:
        parents = _by_parents(table["parent"], references)
    elif "wbs" in table:
        parents = _by_codes(table, table["wbs"])
    if "level" not in table and _is_flat(parents):
        parents = _by_dotted_ids(table) or _by_indentation(table) or _by_groups(table) or parents
        if _is_flat(parents):
            _doubt_unmarked_summaries(table)
    for row, parent in enumerate(parents):
        if parent is not None and len(ancestors(parents, row)) > _MAX_DEPTH:
            raise table.error(f"summaries are nested in a circle, or over {_MAX_DEPTH} deep", row)
    return parents


def ancestors(parents: Parents, row: int) -> list[int]:
    """Return the summaries above a row, the nearest first."""
    found: list[int] = []
    parent = parents[row]
    while parent is not None and len(found) <= _MAX_DEPTH:
        found.append(parent)
        parent = parents[parent]
    return found


def _is_flat(parents: Parents) -> bool:
    return all(parent is None for parent in parents)


def _by_levels(levels: Sequence[float]) -> Parents:
    parents: Parents = []
    above: list[int] = []
    for row, level in enumerate(levels):
        while above and levels[above[-1]] >= level:
            above.pop()
        parents.append(above[-1] if above else None)
        above.append(row)
    return parents


def _by_parents(column: Column, references: References) -> Parents:
    def parent(text: str) -> int | None:
        if is_nothing(text):
            return None
        row = references.find(text)
        if row is None and text != "0":
            raise ValueError(
                f"{text[:40]!r} is no task; if this column names no summaries, "
                f'pass --ignore-columns "{column.title}"'
            )
        return row

    return column.parsed(parent, column.texts())


def _codes(column: Column) -> list[str]:
    """Return outline numbers in one form. A spreadsheet may have written ``2.0`` or ``2,1``."""
    codes = []
    for text in column.texts():
        code = unicodedata.normalize("NFKC", text).replace(",", ".").rstrip(".")
        if re.fullmatch(r"\d(\.\d+)?[eE][-+]\d\d?", code):
            code = f"{float(code):.15g}"
        codes.append(re.sub(r"(\.0+){1,9}$", "", code))
    return codes


def _prefixed(codes: Sequence[str]) -> Parents:
    """Put ``2.1.3`` under ``2.1``, or else under ``2``. Of equal codes, the last above counts."""
    rows = {code: row for row, code in reversed(list(enumerate(codes))) if code}
    parents: Parents = []
    for row, code in enumerate(codes):
        prefix = code[:200].rpartition(".")[0]
        while prefix and prefix not in rows:
            prefix = prefix.rpartition(".")[0]
        parents.append(rows[prefix] if prefix else None)
        rows[code] = row
    return parents


def _by_codes(table: Table, column: Column) -> Parents:
    codes = _codes(column)
    parents = _prefixed(codes)
    for row, (code, below) in enumerate(pairwise(codes)):
        lacks_summary = parents[row + 1] is None and re.fullmatch(r"[\d.]+\.1", below)
        if lacks_summary and not re.fullmatch(r"[\d.]+", code):
            raise column.error(
                f"this row may be the summary of {below}, but its {column.label} is {code[:30]!r}",
                row,
            )
    counts = Counter(codes)
    # As a number, 2.10 is 2.1 again. Other codes that repeat name a group, and not a row.
    repeated = [
        code
        for code, count in counts.items()
        if code and count > 1 and not (count == 2 and _may_have_lost_a_zero(code, counts))
    ]
    if repeated and not _is_flat(parents):
        table.doubt(
            f"{column.title!r} has {repeated[0]!r} more than once, so it does not tell which rows "
            f'are summaries; if none is, pass --ignore-columns "{column.title}"'
        )
    return parents


def _may_have_lost_a_zero(code: str, codes: Counter[str]) -> bool:
    number = re.fullmatch(r"(\d+)\.(\d{1,3})", code)
    return number is not None and f"{number[1]}.{int(number[2]) * 10 - 1}" in codes


def _by_dotted_ids(table: Table) -> Parents | None:
    """Take ids such as ``2`` and ``2.1`` for an outline, if ``2`` has no duration of its own."""
    column = table.get("id") or table.get("task")
    if column is None or table.is_named(column.role or "") or "." not in "".join(column.texts()):
        return None
    parents = _prefixed(
        [code if re.fullmatch(r"\w[\d.]*", code) else "" for code in _codes(column)]
    )
    durations = _durations(table)
    timed = [row for row in parents if row is not None and durations[row]]
    if timed:
        table.doubt(
            f"{column.texts()[timed[0]]!r} may be a summary of the rows that are numbered after "
            f'it; if so, pass --column "wbs={column.title}", and if it is a task of its own, '
            f'--column "{column.role}={column.title}"'
        )
    return None if _is_flat(parents) else parents


def _by_indentation(table: Table) -> Parents | None:
    for column in [*table.all("task"), *table.all("id")]:
        cells = [cell.expandtabs(4) if isinstance(cell, str) else "" for cell in column.cells]
        indents = [len(cell) - len(cell.lstrip()) if cell.strip() else 0 for cell in cells]
        is_right_aligned = len({len(cell.rstrip()) for cell in cells}) == 1
        # A single space is a slip of the hand.
        if max(indents) - min(indents) < 2 or is_right_aligned:
            continue
        parents = _by_levels([(indent - min(indents)) // 2 for indent in indents])
        durations = _durations(table)
        for row, parent in enumerate(parents):
            if parent is not None and 0 < durations[parent] < durations[row]:
                raise column.error(
                    f"{cells[row].strip()[:40]!r} is indented, but the row above it is too short "
                    "to be its summary; remove the spaces, or add a column Outline Level",
                    row,
                )
        if not _is_flat(parents):
            table.notes.append(f"the indentation of {column.label} tells the summaries")
            return parents
    return None


def _by_groups(table: Table) -> Parents | None:
    """Read a workbook's groups of rows, as Smartsheet saves them under their summaries."""
    if not isinstance(table.sheet, TypedSheet) or not table.sheet.levels:
        return None
    parents = _by_levels([table.sheet.levels.get(line, 0) for line in table.lines])
    durations = _durations(table)
    pairs = [(row, parent) for row, parent in enumerate(parents) if parent is not None]
    if not pairs or any(0 < durations[parent] < durations[row] for row, parent in pairs):
        return None  # people also group rows only to fold them away
    starts = _dates(table, _START)
    confirmed = {
        parent
        for row, parent in pairs
        if not durations[parent] or (starts and starts.cells[row] == starts.cells[parent])
    }
    for _, parent in pairs:
        if parent not in confirmed:
            raise table.error(
                "this row may be a summary of the group of rows under it; "
                "say so in a column Outline Level, or ungroup them",
                parent,
            )
    table.notes.append("the groups of rows tell the summaries")
    return parents


def _doubt_unmarked_summaries(table: Table) -> None:
    """Doubt a row whose dates span those under it, in an export that has lost its outline."""
    start = _dates(table, _START)
    finish = _dates(table, _FINISH)
    if not start or not finish or "predecessors" not in table:
        return
    starts = start.texts()
    finishes = finish.texts()
    last_to_finish = {date: row for row, date in enumerate(finishes)}
    is_free = [is_nothing(text) for text in table["predecessors"].texts()]
    names = table.get("resource")
    is_staffed = [not is_nothing(text) for text in names.texts()] if names else None
    durations = _durations(table)
    for row in range(len(table) - 1):
        below = row + 1
        spans = starts[row] == starts[below] and last_to_finish[finishes[row]] > row
        if not (starts[row] and spans and durations[row] >= durations[below] > 0):
            continue
        # Only a summary's link explains the late start of a task that has none.
        holds_back = is_free[below] and not is_free[row] and starts[row] != starts[0]
        if holds_back or (is_staffed and is_staffed[below] and not is_staffed[row]):
            table.doubt(
                f"by its dates, line {table.lines[row]} may be a summary of the rows under it; "
                "add a column Outline Level, or if it is a task, "
                f'pass --ignore-columns "{start.title}"'
            )
            return


def _dates(table: Table, titles: str) -> Column | None:
    return next((column for column in table.others() if re.fullmatch(titles, column.key)), None)


def _durations(table: Table) -> list[float]:
    """Return the stated durations, with 0 for none. Bad cells are refused later."""
    column = table.get("duration") or table["most_likely"]
    with suppress(InputError):
        values = replace(column).durations(blank=0, unit_column=table.get("unit")).values
        return [float(value) for value in values]
    return [float(not is_nothing(text)) for text in column.texts()]
