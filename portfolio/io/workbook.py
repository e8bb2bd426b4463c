"""The sheets of an xlsx file, as CSV."""

import csv
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError

_MAX_UNPACKED, _MAX_CELLS = 2**28, 10_000_000
#: The place of a cell that holds a value. One that has only a style closes itself.
_FILLED = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)[^<>]*[^/<>]>""")
#: A cell's style, and its value if that is so long that it may be too large for a date.
_STYLED_LARGE = re.compile(
    rb"""(?P<opening><(?:\w+:)?c(?:\s[^<>]*?)?)\ss=["']\d+["']"""
    rb"""(?P<rest>[^<>]*(?<!/)>\s*(?:<(?:\w+:)?f\b[^<>]*>(?:[^<]*</(?:\w+:)?f>)?\s*)?<(?:\w+:)?v>"""
    rb"""(?P<value>[-+]?(?:\d{6,}+\.?\d*+|\d++\.?\d*+e\+?\d+|inf|infinity|nan))<)""",
    re.IGNORECASE,
)
#: The years 1 to 9999, as days from 1900.
_FIRST_DAY, _LAST_DAY = -693_593, 2_958_465


def read_sheets(data: bytes, path: Path) -> dict[str, str]:
    """Return the visible sheets that hold anything. A row's number is that of its line."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        data = _vetted(data, path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = {
            name: _as_csv(book.get_sheet_by_name(name, load_merged_cells=True)) for name in shown
        }
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        RuntimeError,
        OverflowError,
    ) as error:
        raise InputError(f"is not a workbook that can be read: {error}", path) from None
    return {name: content for name, content in sheets.items() if content.strip(",\n")}


def _vetted(data: bytes, path: Path) -> bytes:
    """Return the workbook with its errors as text, which would else be read as empty cells.

    Refuse a huge one: a sheet is read into one rectangle, however few of its cells are filled.
    """
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy, "w") as vetted:
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED:
            raise InputError(
                "unpacks to more than 256 MiB, which is the limit; save it as CSV", path
            )
        cells = 0
        for part in archive.infolist():
            content = archive.read(part)
            content = _STYLED_LARGE.sub(_unstyled_if_no_date, content)
            vetted.writestr(part.filename, content.replace(b' t="e"', b' t="str"'))
            places = {place for match in _FILLED.finditer(content) for place in match.groups()}
            width = max((_column_number(place) for place in places if place.isalpha()), default=0)
            cells += width * max(
                (int(place[:12]) for place in places if place.isdigit()), default=0
            )
    if cells > _MAX_CELLS:
        raise InputError(f"spans more cells than the limit of {_MAX_CELLS}; save it as CSV", path)
    return copy.getvalue()


def _unstyled_if_no_date(cell: re.Match[bytes]) -> bytes:
    """Make a plain number of one that no date or duration can hold, on which calamine panics."""
    if _FIRST_DAY <= float(cell["value"]) < _LAST_DAY + 1:
        return cell[0]
    return cell["opening"] + cell["rest"]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters[:8].upper())))


def _as_csv(sheet: Any) -> str:
    rows = sheet.to_python(skip_empty_area=False)
    # A cell that is merged down a column shows its value beside each of those rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in (
            rows[top + 1 : bottom + 1] if left == right < len(rows[0] if rows else ()) else ()
        ):
            row[left] = rows[top][left]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    """Spreadsheets show 15 digits, and leave noise in those beyond."""
    return f"{value:.15g}" if isinstance(value, float) else " ".join(str(value).split())
