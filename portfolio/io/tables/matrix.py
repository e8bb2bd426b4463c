"""Reads a square matrix, with names along either side or none. Empty cells become NaN."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.names import Name, Names, as_names
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables.cells import SEPARATORS, first_records, records
from portfolio.io.tables.decimals import Decimals, is_number
from portfolio.io.text import Text

MAX_SIZE = 10_000
#: What people write on the diagonal. Elsewhere it could mean "none" or "zero".
_FILLERS = dict.fromkeys(["-", "–", "—", "x", "X", "--"], "-inf")
_STAND_INS = _FILLERS | {"∞": "inf", "NA": ""}
_SAMPLE_LENGTH = 400_000
Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Matrix:
    text: Text
    names: Sequence[Name] | None
    values: NDArray[np.float64]  #: row = from; the diagonal is 0
    lines: Sequence[int]

    def refuse(self, wrong: NDArray[np.bool_], message: str) -> None:
        if wrong.any():
            row, column = divmod(int(wrong.argmax()), len(wrong))
            raise self.text.error(message.format(f"{self.values[row, column]:g}"), self.lines[row])


@dataclass(frozen=True)
class Outline:
    """What the first rows of a file show."""

    separator: str
    margin: int  #: columns on the left that are empty throughout
    picks: list[int] | None  #: the columns that count, where others hold remarks
    rows: list[Record]  #: from the header, or else the first row of values, on

    @cached_property
    def has_header(self) -> bool:
        return bool(self.rows) and _is_wordy(self.rows[0][1])

    @property
    def width(self) -> int:
        return max((_length(cells) for _, cells in self.rows), default=0)


def outline(text: Text) -> Outline:
    last = text.content[-_SAMPLE_LENGTH:].rstrip().rsplit("\n", 3)[-3:]
    bare = re.sub(r'"[^"]*"|#.*', "", "\n".join(last[1:] or last))
    separator = next((each for each in SEPARATORS if each in bare), ",")
    rows = first_records(text, separator, _SAMPLE_LENGTH)
    filled = [sum(map(bool, cells)) for _, cells in rows]
    least = max(2, max(filled, default=0) - 1)
    while rows and filled.pop(0) < least and _is_wordy(rows[0][1]):
        del rows[0]
    margin = min((next(i for i, cell in enumerate(c) if cell.strip()) for _, c in rows), default=0)
    rows = [(line, cells[margin:]) for line, cells in rows]
    picks = _picks([cells for _, cells in rows]) if rows and _is_wordy(rows[0][1]) else None
    return Outline(separator, margin, picks, [(line, _picked(c, picks)) for line, c in rows])


def _picks(rows: list[list[str]]) -> list[int] | None:
    """Put the column whose words are the titles first, and leave out other columns of words."""
    titles, body = Names([cell.strip() for cell in rows[0]]), rows[1:6]
    words = {
        i: cells
        for i in range(len(rows[0]))
        if (cells := [row[i].strip() for row in body if i < len(row) and row[i].strip()])
        and not any(_is_value(cell) or re.match(r"\d+:", cell) for cell in cells)
    }
    named = [i for i, cells in words.items() if None not in map(titles.find, cells)]
    if not named or list(words) == [0]:
        return None
    return [named[0], *(i for i in range(len(rows[0])) if i not in words)]


def _picked(cells: list[str], picks: list[int] | None) -> list[str]:
    return cells if picks is None else [cells[i] for i in picks if i < len(cells)] or [""]


def _is_value(cell: str) -> bool:
    return not cell.strip() or cell.strip() in _STAND_INS or is_number(cell)


def _is_wordy(cells: list[str]) -> bool:
    """Tell a title or a header from a row of values, whose first cell may be its name."""
    filled = list(filter(str.strip, cells))
    if len(filled) > 1 and cells[0].strip():
        filled = filled[1:]
    return not all(map(_is_value, filled))


def _length(cells: list[str]) -> int:
    return len(cells) - next((i for i, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def read_matrix(text: Text, sources: Collection[str] = (), allow_huge: bool = False) -> Matrix:
    """Read a matrix, with values above 1e15 only if ``allow_huge``.

    One row may lack its column if it has one of the lower-case names in ``sources``.
    """
    shape = outline(text)
    if not shape.rows:
        raise text.error("expected a square matrix of numbers", text.first_line)
    sample = [cell for _, cells in shape.rows for cell in cells[1:200]]
    decimals, first = Decimals(sample, shape.separator), shape.rows[0]
    rows: list[NDArray[np.float64]] = []
    lines, labels, lengths = [], [], []
    for line, cells in dropwhile(lambda row: row[0] < first[0], records(text, shape.separator)):
        if any(cells[: shape.margin]):
            raise text.error("this row begins further left than those above", line)
        cells = _picked(cells[shape.margin :], shape.picks)
        if max(len(rows), _length(cells)) > MAX_SIZE + 1:
            raise text.error(f"the matrix is larger than the limit of {MAX_SIZE}", line)
        is_header = shape.has_header and not rows
        rows.append(
            np.full(_length(cells) - 1, 0.0)
            if is_header
            else _parsed(text, line, cells[1 : _length(cells)], decimals)
        )
        lines.append(line)
        labels.append(cells[0].strip())
        lengths.append(len(cells))
    body = np.full((len(rows), 1 + max(map(len, rows))), np.nan)
    for target, row in zip(body, rows, strict=True):
        target[1 : 1 + len(row)] = row
    del rows
    titles = [cell.strip() for cell in first[1][: _length(first[1])]]
    framing = labels[:1] + [label for label in labels[1:] if label.lower() not in sources]
    top, left = _sides(
        text, shape.has_header, titles, labels if shape.has_header else framing, body, lines[0]
    )
    if not left:
        body[top:, 0] = [
            _parsed(text, *pair, decimals)[0]
            for pair in zip(lines[top:], ([label] for label in labels[top:]), strict=True)
        ]
    names = labels[top:] if left else titles if top else None
    values, lines = body[top:, left:], lines[top:]
    if top and left:
        titles = (
            titles
            if len(titles) == len(names or ()) == values.shape[1] and titles[0]
            else titles[1:]
        )
    size = max(values.shape[1], len(titles) * top) or len(values)
    cut = [i for i, length in enumerate(lengths[top:]) if length - left < size - (i == size - 1)]
    if top and left and len(values) == size + 1:
        titles += [name for name in labels[top:] if name.lower() in sources][:1]
        size = len(titles)
    if len(values) == size + 1 and not top and np.isnan(values[np.triu_indices(size)]).all():
        size += 1  # the last column of a lower triangle without its diagonal
    if len(values) != size:
        raise _not_square(text, size, len(values), lines or [first[0]])
    values = np.pad(values, ((0, 0), (0, size - values.shape[1])), constant_values=np.nan)
    if top and left and _counts_up(labels[top:]) and not set(labels[top:]) & set(titles):
        names = titles  # as pandas and R write rows that have no names
    if top and not left and len(np.unique(values.diagonal())) > 1:
        raise text.error(
            "a matrix without names on the left needs one value all along its diagonal", first[0]
        )
    if names is not None:
        values = _by_names(text, values, names, titles if top else names, lines, first[0])
    matrix = _completed(Matrix(text, names and as_names(names), values, lines), cut)
    matrix.refuse(matrix.values < -MAX_NUMBER, "{} is too low; the limit is -1e15")
    if not allow_huge:
        too_large = (matrix.values > MAX_NUMBER) & (matrix.values != np.inf)
        matrix.refuse(too_large, "{} is too large; the limit is 1e15")
    return matrix


def _parsed(text: Text, line: int, cells: list[str], decimals: Decimals) -> NDArray[np.float64]:
    values = decimals.many(cells)
    if values is None:
        cells = [_STAND_INS.get(cell, cell) for cell in map(str.strip, cells)]
        values = decimals.many(cells)
    try:
        return np.array(list(map(decimals.one, cells))) if values is None else values
    except ValueError as error:
        raise text.error(str(error), line) from None


def _counts_up(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(i + base) for i in range(len(cells))] for base in (0, 1))


def _sides(
    text: Text,
    top: bool,
    titles: list[str],
    labels: list[str],
    body: NDArray[np.float64],
    line: int,
) -> tuple[int, int]:
    """Return whether the first row holds names, and the first column. Names may be numbers."""
    (height, width), below = body.shape, labels[1:]
    has_words = 2 * sum(not _is_value(label) for label in below) > len(below)
    is_framed = len(below) > 0 and all(below) and sorted(titles[1:]) == sorted(below)
    if top:
        return 1, int(has_words or is_framed or not titles[0] or titles == below)
    if has_words or not _is_value(labels[0]):
        return int(is_framed), 1
    if is_framed and not titles[0] and len(set(below)) == len(below) > 1:
        # A symmetric matrix with an empty diagonal looks just like one with numbers for names.
        inner = body[1:, 1:]
        is_uneven = not np.array_equal(inner, inner.T, equal_nan=True)
        if is_uneven or _counts_up(below) or not np.isnan(inner.diagonal()).all():
            return 1, 1
        if height > 4 and all(map(str.isdecimal, below)) and (np.diff(body[0, 1:]) > 0).all():
            raise text.error(
                "these could be names or values; put a word in the corner, or 0 on the diagonal",
                line,
            )
    return (
        int(height == width + 1 and _counts_up(titles)),
        int(width == height + 1 and _counts_up(labels) and len(np.unique(body.diagonal(1))) == 1),
    )


def _not_square(text: Text, columns: int, rows: int, lines: Sequence[int]) -> InputError:
    message = f"a matrix of {columns} columns needs {columns} rows, found {rows}"
    if columns <= 3 < rows:
        message += "; for points, add a header with x,y or lat,lon"
    return text.error(message, lines[min(columns, len(lines) - 1)])


def _by_names(
    text: Text,
    values: NDArray[np.float64],
    names: list[str],
    titles: list[str],
    lines: Sequence[int],
    header: int,
) -> NDArray[np.float64]:
    """Return the values with their columns in the order of the rows."""
    columns, order = Names(titles), dict[int, None]()
    for name, line in zip(names, lines, strict=True):
        column = columns.find(name) if name else None
        if column is None:
            raise text.error(f"no column on line {header} is named {name!r}, as this row is", line)
        if column in order:
            raise text.error(f"the name {name!r} is used twice", line)
        order[column] = None
    return values if list(order) == sorted(order) else values[:, list(order)]


def _completed(matrix: Matrix, cut: list[int]) -> Matrix:
    """Mirror a triangle, clear the diagonal, and refuse what is left of the fillers."""
    values, size = matrix.values, len(matrix.values)
    empty, below = np.isnan(values) | np.isneginf(values), np.tri(size, k=-1, dtype=np.bool_)
    upper_only, lower_only = empty[below].all(), empty.T[below].all()
    if cut and not lower_only:
        raise matrix.text.error(f"this row has fewer than {size} values", matrix.lines[cut[0]])
    if (upper_only or lower_only) and size > 1:
        diagonal = values.diagonal()[~empty.diagonal()]
        # One large value all along it is a filler.
        is_filler = len(np.unique(diagonal)) < 2 and not ((diagonal != 0) & (diagonal < 999)).any()
        if not is_filler and (matrix.names is None or len(np.unique(diagonal)) > 1):
            if matrix.names is not None:
                raise matrix.text.error(
                    "a triangle needs 0 or nothing on its diagonal", matrix.lines[0]
                )
            # It was saved without its diagonal, so its one blank row and column are gone.
            widths = ((1, 0), (0, 1)) if lower_only else ((0, 1), (1, 0))
            padded = np.pad(values, widths, constant_values=np.nan)
            return _completed(
                Matrix(matrix.text, None, padded, [matrix.lines[0], *matrix.lines]), []
            )
        values[:] = np.where(below if lower_only else below.T, values, values.T)
    np.fill_diagonal(values, 0.0)
    matrix.refuse(np.isneginf(values), "off the diagonal, write a number, inf or nothing")
    return matrix
