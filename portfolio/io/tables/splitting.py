"""Splits a text into rows of cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from portfolio.core.errors import InputError
from portfolio.io.text import Text

#: Spaces divide cells only where none of the others does.
SEPARATORS = "\t;|, "
SUFFIXES = (".csv", ".tsv", ".xlsx")
#: A header is looked for in so many rows, and characters.
TITLE_ROWS = 50
_TITLE_LENGTH = 100_000
_COMMENT = re.compile(r" *#(\s|$)")
#: "# 12" may well be a name.
_COMMENTED_OUT = re.compile(r"\s*#(\s+[^\d\s]|$)")


def is_commented_out(first_cell: object) -> bool:
    """Tell whether a row of several cells begins as a comment does."""
    return (
        isinstance(first_cell, str) and "#" in first_cell and bool(_COMMENTED_OUT.match(first_cell))
    )


def records(
    text: Text, separator: str, length: int | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are neither blank nor comments, each with the number of its line."""
    content = text.content[:length]
    if '" ' in content and separator != " ":
        content = re.sub(rf'" +(?=[{separator}\n]|\Z)', '"', content)
    lines = _lines(content)
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    number = text.first_line
    for line in lines:
        cells = line.removesuffix("\n").split(separator)
        count = 1
        if '"' in line or separator == " ":
            rest = chain([line], lines)
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                cells = next(reader)
                count = reader.line_num
            except csv.Error:
                raise text.error("a cell is too long, or its quotes do not match", number) from None
        is_comment = "#" in line and _COMMENT.match(line) and not any(cells[1:])
        if not is_comment and any(map(str.strip, cells)):
            yield number, cells
        number += count


def _lines(content: str) -> Iterator[str]:
    start = 0
    while start < len(content):
        end = content.find("\n", start) + 1 or len(content)
        yield content[start:end]
        start = end


def first_records(
    text: Text, separator: str, length: int = _TITLE_LENGTH
) -> list[tuple[int, list[str]]]:
    """Return the rows among the first characters, up to any that cannot be split."""
    found = []
    with suppress(InputError):
        for record in islice(records(text, separator, length), TITLE_ROWS):
            found.append(record)
    return found
