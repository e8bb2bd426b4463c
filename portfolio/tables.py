"""CSV as people save it: any usual separator, columns in any order and case, a title on top."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from portfolio.errors import InputError
from portfolio.text import Text

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50


@dataclass(frozen=True, slots=True)
class Row:
    text: Text
    line: int
    cells: Mapping[str, str]

    def get(self, column: str) -> str | None:
        return self.cells.get(column) or None

    def error(self, message: str) -> InputError:
        return self.text.error(message, self.line)

    def number(self, column: str) -> float | None:
        cell = self.get(column)
        if cell is None:
            return None
        if "," in cell and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell):
            raise self.error(f"the comma in {cell!r} is ambiguous; write numbers as in 1234.5")
        try:
            return float(cell.replace(",", "."))
        except ValueError:
            raise self.error(f"expected a number for {column}, found {cell[:30]!r}") from None

    def finite(self, column: str, limit: float = 2**53) -> float | None:
        value = self.number(column)
        if value is not None and not (math.isfinite(value) and abs(value) <= limit):
            raise self.error(f"{column} cannot be {value:g}")
        return value


def read_rows(
    text: Text, columns: Mapping[str, Sequence[str]], required: Sequence[Sequence[str]]
) -> Iterator[Row]:
    """Yield the rows that are not blank.

    ``columns`` gives the usual names of each column, the likeliest first. The header is the first
    line that has one column of each group in ``required``.
    """
    stream = io.StringIO(text.content)
    line = text.first_line
    try:
        for first in range(text.first_line, text.first_line + _TITLE_LINES):  # noqa: B007
            header = stream.readline()
            separator = max(_SEPARATORS, key=header.count)
            cells = next(csv.reader([header], delimiter=separator, skipinitialspace=True), [])
            names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
            places = {
                column: next(names.index(name) for name in usual if name in names)
                for column, usual in columns.items()
                if any(name in names for name in usual)
            }
            if all(any(column in places for column in group) for group in required):
                break
        else:
            wanted = ", ".join(" or ".join(group) for group in required)
            raise text.error(f"expected a header with the columns {wanted}", text.first_line)
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        for cells in reader:
            line, cells = first + reader.line_num, [cell.strip() for cell in cells]
            if not any(cells) or re.match(r"#(\s|$)", cells[0]):
                continue
            if any(cells[len(names) :]):
                raise text.error(f"expected {len(names)} values, found {len(cells)}", line)
            yield Row(text, line, {key: cells[i] for key, i in places.items() if i < len(cells)})
    except csv.Error as error:
        raise text.error(str(error), line) from None
