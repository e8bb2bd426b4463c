"""Splits a text into rows of cells, and finds the row that names the columns."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from portfolio.io.tables.splitting import SEPARATORS, first_records, records
from portfolio.io.text import Text

_TITLE_LENGTH = 100_000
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


def key_of(title: str) -> str:
    """Return ``due_date`` for ``Due Date (days)``, ``dueDate`` or ``due-date_d``."""
    bare = re.sub(r"(?<=\S)\s*[(\[][^(\[]*$", "", title[:200])
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", bare)
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", words)).casefold()
    return re.sub(rf"(_in)?_({_UNITS})$", "", re.sub(r"[\W_]+", "_", plain).strip("_"))


def unit_of(title: str) -> str | None:
    """Return the first letter of the unit of time that a title ends with."""
    found = re.search(
        r"(?:^|[\W_])(h|hrs?|hours?|mins?|minutes?|s|secs?|seconds?|days?|weeks?)\W*$",
        title.lower(),
    )
    return found[1][0] if found else None


def is_among(title: str, names: Collection[str]) -> bool:
    return any(key_of(title).replace("_", "") == key_of(name).replace("_", "") for name in names)


def find_header(text: Text, layout: Layout, ignored: Collection[str] = ()) -> Header | None:
    """Return the first row that has the required columns."""
    for line, separator, titles, plain in _first_rows(text.content[:_TITLE_LENGTH]):
        keys = (
            [
                "" if is_among(title, ignored) else key
                for title, key in zip(titles, plain, strict=True)
            ]
            if ignored
            else plain
        )
        places = layout.places(keys)
        # A row of data may have a cell such as x, but then it has numbers too.
        if layout.is_met_by(places) and (
            len(places) > 2
            or not any(key[:1].isdigit() and not key.strip("0123456789.,") for key in keys)
        ):
            return Header(text.first_line + line, separator, titles, keys, places)
    return None


@lru_cache(maxsize=1)
def _first_rows(start: str) -> list[tuple[int, str, list[str], list[str]]]:
    """Return the rows that could be a header. Each format asks for them in turn."""
    found = []
    for separator in SEPARATORS:
        rows = first_records(Text(start, Path(), 0), separator)
        for (line, cells), (_, below) in pairwise([*rows, (0, [])]):
            titles = [cell.strip() for cell in cells]
            if separator == " " and titles[0] == "#":  # as numpy writes it
                del titles[0]
            elif (
                below[:1] == ["1"] and len(below) == len(cells) + 1 and f'\n"1"{separator}' in start
            ):
                titles.insert(0, "")  # R leaves its row numbers without a title
            keys = [key_of(title) if title.strip("0123456789.,+-e") else title for title in titles]
            if len(cells) > 1:
                found.append((line, separator, titles, keys))
    return found


def header_and_rows(
    text: Text, layout: Layout, ignored: Collection[str] = (), names: Collection[str] = ()
) -> tuple[Header, Iterator[tuple[int, list[str]]]]:
    """A row that begins like a comment is left out, unless it begins with one of ``names``."""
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
            is_comment = re.match(r"\s*#(\s+[^\d\s]|$)", cells[0]) and cells[0] not in names
            if line > header.line and not is_comment:
                if any(map(str.strip, cells[width:])):
                    raise text.error(f"expected {width} values, found {len(cells)}", line)
                yield line, [cell.strip() for cell in cells[:width]]

    return header, rows()
