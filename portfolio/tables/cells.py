"""Splits a text into rows of cells, and finds the row that names the columns."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from portfolio.errors import InputError
from portfolio.text import Text

#: Spaces divide cells only where none of the others does.
SEPARATORS = "\t;|, "
SUFFIXES = (".csv", ".tsv", ".xlsx")
#: A header is looked for in so many rows, and characters.
TITLE_ROWS, _TITLE_LENGTH = 50, 100_000
_UNITS = "h|hrs?|hours?|mins?|minutes?|s|secs?|seconds?|d|days?|weeks?|m|mm|km|deg|degrees|dd|wgs84"


@dataclass(frozen=True)
class Layout:
    """``columns`` gives each column's usual names, the likeliest first, divided by spaces."""

    columns: Mapping[str, str]
    required: Sequence[str]  #: each names a column, or several of which any will do

    def places(self, keys: Sequence[str]) -> dict[str, int]:
        places: dict[str, int] = {}
        for column, usual in self.columns.items():
            found = (keys.index(name) for name in usual.split() if name in keys)
            place = next((i for i in found if i not in places.values()), None)
            if place is not None:
                places[column] = place
        return places

    def is_met_by(self, places: Collection[str]) -> bool:
        return all(any(column in places for column in group.split()) for group in self.required)


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    titles: Sequence[str]  #: as the file has them
    keys: Sequence[str]  #: in a plain form; empty for a column that is to be ignored
    places: Mapping[str, int]


@lru_cache(maxsize=4096)
def key_of(title: str) -> str:
    """Return ``due_date`` for ``Due Date (days)``, ``dueDate`` or ``due-date_d``."""
    bare = re.sub(r"(?<=\S)\s*[(\[][^(\[]*$", "", title[:200])
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", bare)
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", words)).casefold()
    return re.sub(rf"(_in)?_({_UNITS})$", "", re.sub(r"[\W_]+", "_", plain).strip("_"))


def is_among(title: str, names: Collection[str]) -> bool:
    return any(key_of(title).replace("_", "") == key_of(name).replace("_", "") for name in names)


def records(
    text: Text, separator: str, length: int | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are neither blank nor comments, each with the number of its line."""
    content = text.content[:length]
    if '" ' in content and separator != " ":
        content = re.sub(rf'" +(?=[{separator}\n]|\Z)', '"', content)
    lines = (match[0] for match in re.finditer(r".*\n|.+", content))
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = text.first_line
    try:
        for cells in reader:
            is_comment = cells and re.match(r"#(\s|$)", cells[0]) and not any(cells[1:])
            if any(map(str.strip, cells)) and not is_comment:
                yield line, cells
            line = text.first_line + reader.line_num
    except csv.Error:
        raise text.error("a cell is too long, or its quotes do not match", line) from None


def first_records(
    text: Text, separator: str, length: int = _TITLE_LENGTH
) -> list[tuple[int, list[str]]]:
    found = []
    with suppress(InputError):
        for record in islice(records(text, separator, length), TITLE_ROWS):
            found.append(record)
    return found


def find_header(text: Text, layout: Layout, ignored: Collection[str] = ()) -> Header | None:
    """Return the first row that has the required columns."""
    for separator in SEPARATORS:
        for line, cells in first_records(text, separator):
            if len(cells) > 1 and re.search(r"[^\W\d]", "".join(cells)):
                titles = [cell.strip() for cell in cells]
                keys = ["" if is_among(title, ignored) else key_of(title) for title in titles]
                if layout.is_met_by(places := layout.places(keys)):
                    return Header(line, separator, titles, keys, places)
    return None


def header_and_rows(
    text: Text, layout: Layout, ignored: Collection[str] = ()
) -> tuple[Header, Iterator[tuple[int, list[str]]]]:
    header = find_header(text, layout, ignored)
    if header is None:
        wanted = ", ".join(" or ".join(group.split()) for group in layout.required)
        raise text.error(f"expected a header with the columns {wanted}", text.first_line)
    for place in header.places.values():
        if header.keys.count(header.keys[place]) > 1:
            raise text.error(f"two columns are named {header.keys[place]}", header.line)

    def rows() -> Iterator[tuple[int, list[str]]]:
        width = len(header.titles)
        for line, cells in records(text, header.separator):
            if line > header.line:
                if any(map(str.strip, cells[width:])):
                    raise text.error(f"expected {width} values, found {len(cells)}", line)
                yield line, [cell.strip() for cell in cells[:width]]

    return header, rows()
