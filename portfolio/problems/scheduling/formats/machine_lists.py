"""Tells a cell that lists several machines from one that names a single one."""

import re
from collections.abc import Collection, Sequence

from portfolio.io.names import loosely
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.table import Table
from portfolio.problems.scheduling.formats.lot_times import naming

_BRACKETED = re.compile(r"\[([^\[\]]*)\]|\{([^{}]*)\}|\(([^()]*)\)")
_MARKS = re.compile(r"[,;|\n]| (?:or|oder) ", re.IGNORECASE)
_SLASHES_TOO = re.compile(rf"/|{_MARKS.pattern}", re.IGNORECASE)
#: These could mean both at once, one after the other, or a range.
_OTHER_MARKS = re.compile(r"[+&→>–-]+| (?:and|und|then) ", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*)\d+")
_ANY = {"any", "all", "either", "*"}


def machine_lists(table: Table, columns: Sequence[Column]) -> dict[str, list[str]]:
    """Return the machines of each cell that lists some. Note a doubt about one that may."""
    cells = {column: dict.fromkeys(column.texts()) for column in columns}
    alone = {loosely(cell) for own in cells.values() for cell in own}
    lists = {}
    for column, own in cells.items():
        if column.role == "machine_name":
            continue
        has_lists = column.role == "machine_list" or column.key.endswith(("machines", "options"))
        unclear = []
        for cell in own:
            if len(columns) > 1 and is_nothing(cell):
                continue  # a job may have fewer steps than others
            if machines := _listed(cell, alone, has_lists):
                lists[cell] = machines
            elif _may_be_several(cell, alone):
                unclear.append(cell)
        if unclear:
            table.doubt(_doubt(column, unclear[0]))
    return lists


def _listed(cell: str, alone: Collection[str], has_lists: bool) -> list[str]:
    """Return the machines that a cell plainly lists, or none."""
    if is_nothing(cell) or re.fullmatch(r"\d+,0+", cell):
        return []
    if bracketed := _BRACKETED.fullmatch(cell):
        inner = "".join(bracketed.groups(""))
        names = _parts(_MARKS, inner.replace("' '", "','"))
        words = inner.split()
        return words if len(names) == 1 and _are_machines(words, alone) else names
    names = _parts(_SLASHES_TOO, cell)
    if len(names) > 1 and has_lists:
        return names
    for parts in _parts(_MARKS, cell), names, cell.split():
        # 1,200 may be a number with a mark for thousands.
        is_plain = all(loosely(part) in alone for part in parts) or not is_number(cell)
        if len(parts) > 1 and is_plain and _are_machines(parts, alone):
            return parts
    return []


def _parts(marks: re.Pattern[str], cell: str) -> list[str]:
    return list(filter(None, (part.strip(" '\"") for part in marks.split(cell))))


def _are_machines(parts: Sequence[str], alone: Collection[str]) -> bool:
    """Tell whether the table names each alone too, or all differ only in their numbers."""
    if all(loosely(part) in alone for part in parts):
        return True
    stems = {match and match[1] for match in map(_NUMBERED.fullmatch, parts)}
    return len(stems) == 1 and None not in stems


def _may_be_several(cell: str, alone: Collection[str]) -> bool:
    if cell.casefold() in _ANY or (cell and is_nothing(cell)):
        return True
    if len(_parts(_MARKS, cell)) > 1:
        return not re.fullmatch(r"\d+,0+", cell)
    if "/" in cell and any(loosely(part) in alone for part in cell.split("/")):
        return True
    parts = _parts(_OTHER_MARKS, cell)
    is_code = bool(re.fullmatch(r"[\d-]+", cell)) and any(loosely(p) not in alone for p in parts)
    return len(parts) > 1 and not is_code and _are_machines(parts, alone)


def _doubt(column: Column, cell: str) -> str:
    line = column.lines[column.texts().index(cell)]
    remedy = "write the machines that will do, with commas between"
    if len(_parts(_SLASHES_TOO, cell)) > 1 and not is_nothing(cell):
        remedy = f"if it lists machines of which any will do, pass {naming('machine_list', column)}"
    return (
        f"{cell[:40]!r} on {getattr(column.sheet, 'line_word', 'line')} {line} may not be one "
        f"machine; {remedy}, or if it is a name, pass {naming('machine_name', column)}"
    )
