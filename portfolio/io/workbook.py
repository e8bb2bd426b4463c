"""The sheets of an xlsx file, with their cells' types."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

import msgspec

from portfolio.core.errors import InputError
from portfolio.io.cells import Cell, as_text

#: Stands in a cell whose formula has no stored result, which would else look empty.
NO_RESULT = "=?"

_MAX_UNPACKED = 2**28
_MAX_CELLS = 10_000_000
#: The years 1 to 9999, as days from 1900.
_FIRST_DAY = -693_593
_LAST_DAY = 2_958_465

#: The place of a cell that holds a value. One that has only a style closes itself.
_FILLED = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)[^<>]*[^/<>]>""")
#: Places beyond column Z or row 99,999, and beyond column ZZ or row 9,999. A sheet that lacks
#: either is within the limit, which spares it a slower look.
_FAR_PLACES = [
    re.compile(rb"""r=["'][A-Za-z](?:[A-Za-z]|\d{6})"""),
    re.compile(rb"""r=["'][A-Za-z](?:[A-Za-z]{2}|[A-Za-z]?\d{5})"""),
]
#: A cell's style, and its value if that is so long that it may be too large for a date.
_STYLED_LARGE = re.compile(
    rb"""(?P<opening><(?:\w+:)?c(?:\s[^<>]*?)?)\ss=["']\d+["']"""
    rb"""(?P<rest>[^<>]*(?<!/)>\s*(?:<(?:\w+:)?f\b[^<>]*>(?:[^<]*</(?:\w+:)?f>)?\s*)?<(?:\w+:)?v>"""
    rb"""(?P<value>[-+]?(?:\d{6,}+\.?\d*+|\d++\.?\d*+e\+?\d+|inf|infinity|nan))<)""",
    re.IGNORECASE,
)
#: A quick test for what ``_STYLED_LARGE`` may find.
_LARGE = re.compile(rb"v>[-+]?(?:\d{6}|[\d.]++[eE]\+?\d|[iInN])")
_GROUPED = re.compile(rb"""outlineLevel=["']([1-9])""")
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)""")
_ROW = re.compile(rb"""<(?:\w+:)?row\s[^<>]*?\br=["'](\d{1,9})[^<>]*>""")
_FORMULA = re.compile(
    rb"""<(?:\w+:)?c(?P<attributes>\s[^<>]*+)>\s*"""
    rb"""<(?:\w+:)?f\b[^<>]*+>(?:[^<]*+</(?:\w+:)?f>)?\s*"""
    rb"""(?:<(?:\w+:)?(?:v|is)\b[^<>]*+>(?P<result>[^<]*+))?"""
)
_PLACE = re.compile(rb"""\br=["']([A-Za-z]{1,3})(\d{1,7})""")


class Worksheet(msgspec.Struct, frozen=True):
    """A sheet. Its rows are equally long, and count from A1. A hidden sheet has none."""

    rows: list[list[Cell]]
    hidden: Sequence[int] = ()  #: the numbers of the rows that hold something but are not shown
    unevaluated: Sequence[tuple[int, int]] = ()  #: row number and column index of each NO_RESULT
    levels: Mapping[int, int] = msgspec.field(
        default_factory=dict
    )  #: by row number, if it is in a group


def as_csv(rows: Iterable[Sequence[Cell]]) -> str:
    """Print rows for the readers of text. A row's number is that of its line."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([" ".join(as_text(cell).split()) for cell in row] for row in rows)
    return text.getvalue()


def read_workbook(data: bytes, path: Path) -> dict[str, Worksheet]:
    """Return the sheets by name, but for those that are visible and empty."""
    from python_calamine import CalamineError

    try:
        sheets = dict(_worksheets(_vetted_parts(data, path), path))
    except (
        CalamineError,
        ElementTree.ParseError,
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        RuntimeError,
        OverflowError,
    ) as error:
        raise InputError(f"is not a workbook that can be read: {error}", path) from None
    if not any(sheet.rows for sheet in sheets.values()):
        raise InputError("is empty", path)
    return sheets


def _worksheets(parts: Mapping[str, bytes], path: Path) -> Iterator[tuple[str, Worksheet]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    packed.seek(0)
    book = CalamineWorkbook.from_filelike(packed)
    markups = _markup_by_sheet(parts)
    # XlsxWriter stores 0 as every result, and asks the spreadsheet to work them out on opening.
    distrust_zero = b'fullCalcOnLoad="1"' in parts.get("xl/workbook.xml", b"")
    cells = 0
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible:
            yield about.name, Worksheet([])
            continue
        rows = _rows(book.get_sheet_by_name(about.name, load_merged_cells=True))
        markup = markups.get(about.name, b"")
        unevaluated = list(_unevaluated(markup, distrust_zero))
        _mark(rows, unevaluated)
        cells += sum(map(len, rows))
        _refuse_too_many(cells, path)
        if any(map(_is_filled, rows)):
            hidden = [n for n in _hidden(markup) if 0 < n <= len(rows) and _is_filled(rows[n - 1])]
            yield about.name, Worksheet(rows, hidden, unevaluated, _levels(markup))


def _is_filled(row: Sequence[Cell]) -> bool:
    return any(map(as_text, row))


def _rows(sheet: Any) -> list[list[Cell]]:
    rows = sheet.to_python(skip_empty_area=False)
    width = len(rows[0]) if rows else 0
    # A cell that is merged down a column shows its value beside each of those rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right < width:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _mark(rows: list[list[Cell]], places: Sequence[tuple[int, int]]) -> None:
    """Put ``NO_RESULT`` in these places, which may lie beyond the last cell that has a value."""
    if not places:
        return
    rows.extend([] for _ in range(len(rows), max(number for number, _ in places)))
    width = max(len(rows[0]), 1 + max(column for _, column in places))
    for row in rows:
        row.extend([""] * (width - len(row)))
    for number, column in places:
        rows[number - 1][column] = NO_RESULT


def _markup_by_sheet(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return each sheet's XML, for what calamine does not tell."""
    index = parts.get("xl/workbook.xml")
    links = parts.get("xl/_rels/workbook.xml.rels")
    if not index or not links:
        return {}
    targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(links)}
    markups = {}
    for sheet in ElementTree.fromstring(index).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        part = PurePosixPath("/xl", targets.get(link, ""))
        markups[sheet.get("name", "")] = parts.get(str(part).lstrip("/"), b"")
    return markups


def _hidden(markup: bytes) -> Iterator[int]:
    """Yield the numbers of the hidden rows. Those of a folded group are not meant to be gone."""
    if not _HIDDEN.search(markup):
        return
    is_filtered = b"filterColumn" in markup
    for row in _ROW.finditer(markup):
        is_folded = not is_filtered and _GROUPED.search(row[0])
        if _HIDDEN.search(row[0]) and not is_folded:
            yield int(row[1])


def _levels(markup: bytes) -> dict[int, int]:
    """Return how deep each grouped row lies in the sheet's outline."""
    if not _GROUPED.search(markup):
        return {}
    found = ((row[1], _GROUPED.search(row[0])) for row in _ROW.finditer(markup))
    return {int(number): int(level[1]) for number, level in found if level}


def _unevaluated(markup: bytes, distrust_zero: bool) -> Iterator[tuple[int, int]]:
    if b"<f" not in markup and b":f" not in markup:
        return
    for cell in _FORMULA.finditer(markup):
        result = cell["result"]
        is_empty_text = result == b"" and re.search(rb"""t=["']\w*[sS]tr""", cell["attributes"])
        is_missing = (not result and not is_empty_text) or (distrust_zero and result == b"0")
        place = _PLACE.search(cell["attributes"])
        if is_missing and place and int(place[2]):
            yield int(place[2]), _column_number(place[1]) - 1


def _vetted_parts(data: bytes, path: Path) -> dict[str, bytes]:
    """Unpack a workbook, with its errors as text, which would else be read as empty cells.

    Refuse a huge one: a sheet is read into one rectangle, however few of its cells are filled.
    """
    parts = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            raise InputError("is an OpenDocument file; save it as xlsx or CSV", path)
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED:
            raise InputError(
                "unpacks to more than 256 MiB, which is the limit; save it as CSV", path
            )
        for part in archive.infolist():
            content = archive.read(part)
            if all(far.search(content) for far in _FAR_PLACES):
                _refuse_too_many(_span(content), path)
            if _LARGE.search(content):
                content = _STYLED_LARGE.sub(_unstyled_if_no_date, content)
            parts[part.filename] = content.replace(b' t="e"', b' t="str"')
    return parts


def _span(markup: bytes) -> int:
    """Return how many cells lie between A1 and the last filled row and column."""
    places = {place for match in _FILLED.finditer(markup) for place in match.groups()}
    width = max((_column_number(place) for place in places if place.isalpha()), default=0)
    height = max((int(place[:12]) for place in places if place.isdigit()), default=0)
    return width * height


def _refuse_too_many(cells: int, path: Path) -> None:
    if cells > _MAX_CELLS:
        raise InputError(f"spans more cells than the limit of {_MAX_CELLS}; save it as CSV", path)


def _unstyled_if_no_date(cell: re.Match[bytes]) -> bytes:
    """Make a plain number of one that no date or duration can hold, on which calamine panics."""
    if _FIRST_DAY <= float(cell["value"]) < _LAST_DAY + 1:
        return cell[0]
    return cell["opening"] + cell["rest"]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters[:8].upper())))
