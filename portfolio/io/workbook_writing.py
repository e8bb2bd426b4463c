"""Writes tables as a workbook that is ready to print, and in which the user's text stays text."""

import io
import re
import textwrap
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from itertools import count
from typing import Any

from portfolio.io.listings import Cell, Listing

#: The workbook's date of creation. With the true one, no two would have the same bytes.
_CREATED = datetime(2000, 1, 1)
_NAME_LENGTH = 31
_ILLEGAL_IN_NAMES = re.compile(r"[\[\]:*?/\\\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_RESERVED_NAME = "history"
_HEADING_LENGTH = 100
#: In characters. Longer text is wrapped.
_WIDEST_COLUMN = 42
#: In characters: the indent, and room for wide letters.
_PADDING = 3
#: In points.
_LINE_HEIGHT = 15
_TALLEST_ROW = 409
_A4 = 9
_SECONDS_PER_CELL = 1.1e-5
_SECONDS_PER_SHEET = 2e-3
_STYLES: dict[type, dict[str, Any]] = {
    str: {"num_format": "@", "text_wrap": True, "align": "left", "indent": 1},
    float: {},
    datetime: {"num_format": "ddd yyyy-mm-dd hh:mm", "align": "left", "indent": 1},
    date: {"num_format": "ddd yyyy-mm-dd", "align": "left", "indent": 1},
    timedelta: {"num_format": "[hh]:mm"},
}
_DATE_WIDTHS: dict[type, int] = {datetime: 19, date: 14, timedelta: 5}
_CAPTION = {"bold": True, "font_size": 12}
_RULED = {"bottom": 1, "bottom_color": "#D0D0D0", "valign": "top"}
#: Bold, so that it stands out on a grey print too.
_MARKED = {"bold": True, "font_color": "#9C0006", "bg_color": "#FFE0E0"}
_HEADER = {"bold": True, "bg_color": "#E2E8F0", "bottom": 1, "valign": "top"}

#: XlsxWriter's formats, by the type of a cell and whether its row is marked.
_Formats = Mapping[tuple[type, bool], Any]


def workbook_bytes(title: str, listings: Sequence[Listing]) -> bytes:
    """Return an ``.xlsx`` file with a sheet per listing. The same listings give the same bytes."""
    # Imported late, since most solves write no workbook.
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        header = book.add_format(_STYLES[str] | _HEADER)
        header_of_numbers = book.add_format(
            _STYLES[str] | _HEADER | {"align": "right", "indent": 0}
        )
        caption = book.add_format(_CAPTION)
        formats = {
            (kind, is_marked): book.add_format(style | _RULED | (_MARKED if is_marked else {}))
            for kind, style in _STYLES.items()
            for is_marked in (False, True)
        }
        names = sheet_names([listing.name for listing in listings])
        for name, listing in zip(names, listings, strict=True):
            sheet = book.add_worksheet(name)
            if listing.caption:
                sheet.write_string(0, 0, _encodable(listing.caption), caption)
            widths = [_width(label, cells) for label, cells in listing.columns.items()]
            for column, (label, cells) in enumerate(listing.columns.items()):
                sheet.set_column(column, column, widths[column] + _PADDING)
                style = header_of_numbers if _has_numbers(cells) else header
                sheet.write_string(_header_row(listing), column, _encodable(label), style)
                _write_column(sheet, column, cells, listing, formats)
            _fit_rows(sheet, listing, widths)
            _set_up(sheet, listing, title)
    return file.getvalue()


def seconds_for_workbook(cells: int, sheets: int) -> float:
    """Return about how long ``workbook_bytes`` takes."""
    return cells * _SECONDS_PER_CELL + sheets * _SECONDS_PER_SHEET


def sheet_names(wanted: Sequence[str]) -> list[str]:
    """Return the nearest names that Excel allows, no two of them alike."""
    taken = {_RESERVED_NAME}
    names = []
    for name in wanted:
        legal = _ILLEGAL_IN_NAMES.sub("_", name).strip("' ") or "_"
        for copy in count(1):
            ending = f" ({copy})" if copy > 1 else ""
            candidate = _cut(legal, _NAME_LENGTH - len(ending)).rstrip("' ") + ending
            if candidate.casefold() not in taken:
                break
        taken.add(candidate.casefold())
        names.append(candidate)
    return names


def _cut(text: str, length: int) -> str:
    """Cut a text to a length as Excel counts it, in which an emoji is two characters."""
    return text.encode("utf-16-le")[: 2 * length].decode("utf-16-le", errors="ignore")


def _encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def _header_row(listing: Listing) -> int:
    return 1 if listing.caption else 0


def _write_column(
    sheet: Any, column: int, cells: Sequence[Cell], listing: Listing, formats: _Formats
) -> None:
    first_row = _header_row(listing) + 1
    for row, (cell, is_marked) in enumerate(zip(cells, listing.marked, strict=True), first_row):
        if cell is None or cell == "":
            sheet.write_blank(row, column, None, formats[float, is_marked])
        elif isinstance(cell, str):
            sheet.write_string(row, column, _encodable(cell), formats[str, is_marked])
        elif isinstance(cell, date | timedelta):
            sheet.write_datetime(row, column, cell, formats[type(cell), is_marked])
        else:
            sheet.write_number(row, column, cell, formats[float, is_marked])


def _width(title: str, cells: Sequence[Cell]) -> int:
    widths = (_DATE_WIDTHS.get(type(cell)) or len(str(cell)) for cell in cells if cell is not None)
    # A title is wrapped, so that a narrow column stays narrow.
    longest_word = max(map(len, title.split()), default=0)
    return min(max(longest_word, max(widths, default=0), 1), _WIDEST_COLUMN)


def _has_numbers(cells: Sequence[Cell]) -> bool:
    """Tell a column whose cells stand on the right, as its title then must."""
    return any(isinstance(cell, int | float | timedelta) for cell in cells)


def _fit_rows(sheet: Any, listing: Listing, widths: Sequence[int]) -> None:
    """Give wrapped text its height. LibreOffice would print it over the next row."""
    header_row = _header_row(listing)
    # The header's last line is left to the buttons of the filter.
    titles = zip(listing.columns, widths, strict=True)
    lines = {header_row: 1 + max(_lines(title, width + _PADDING) for title, width in titles)}
    for cells, width in zip(listing.columns.values(), widths, strict=True):
        for row, cell in enumerate(cells if width == _WIDEST_COLUMN else (), header_row + 1):
            if isinstance(cell, str) and len(cell) > width:
                lines[row] = max(lines.get(row, 1), _lines(cell, width))
    for row, number in lines.items():
        sheet.set_row(row, min(number * _LINE_HEIGHT, _TALLEST_ROW))


def _lines(text: str, width: int) -> int:
    return len(textwrap.wrap(text[:2000], width))


def _set_up(sheet: Any, listing: Listing, title: str) -> None:
    """Keep the header in sight, on the screen and on every printed page."""
    header_row = _header_row(listing)
    sheet.freeze_panes(header_row + 1, 1)
    sheet.autofilter(header_row, 0, header_row + len(listing.marked), len(listing.columns) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    sheet.set_landscape()
    sheet.set_paper(_A4)
    sheet.set_margins(left=0.4, right=0.4)
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0, header_row)
    heading = _ILLEGAL_IN_NAMES.sub(" ", f"{title} - {listing.name}")[-_HEADING_LENGTH:]
    # In a page's header, & begins a code.
    sheet.set_header("&L&B " + heading.replace("&", "&&"))
    sheet.set_footer("&RPage &P of &N")
