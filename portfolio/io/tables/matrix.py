"""Reads a square matrix, with names along either side or none. Empty cells become NaN."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np
from numpy.typing import NDArray

from portfolio.core.account import TableAccount, unused_rows
from portfolio.core.errors import InputError
from portfolio.io.cells import Cell, as_text
from portfolio.io.names import Name, Names, as_names, loosely
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables.doubts import joined, workbook_doubts
from portfolio.io.tables.matrix_cells import MatrixCells
from portfolio.io.tables.outline import Outline, is_value, outline, picked
from portfolio.io.tables.sheets import Record, Sheet, filled_length, is_footnote
from portfolio.io.tables.titles import is_total, listed, unit_among

MAX_SIZE = 10_000
_TO_FIRST = re.compile(r"(to|dest|destinations?|nach)([\W_]|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Matrix:
    """A square of values, and what stood around it."""

    sheet: Sheet
    names: Sequence[Name] | None
    values: NDArray[np.float64]  #: row = from; the diagonal is 0
    lines: Sequence[int]
    #: What the file has on its diagonal. It is NaN where that is no number.
    diagonal: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    is_mirrored: bool = False  #: whether the file gave only a triangle
    #: Whether its own names or its diagonal show that rows and columns are the same things.
    is_evident: bool = True
    unit: str | None = None  #: as its cells, its corner, a caption or its name state it
    #: Its corner, if that suggests that a row is "to", and if the direction matters.
    reversed_corner: str | None = None
    unused_columns: Sequence[str] = ()
    unused_lines: Mapping[int, str] = field(default_factory=dict)  #: with the reason
    notes: list[str] = field(default_factory=list)  #: how something was read, for the account

    def refuse(self, wrong: NDArray[np.bool_], message: str) -> None:
        """Raise for the first cell that is marked wrong. Its value takes the place of ``{}``."""
        if wrong.any():
            row, column = divmod(int(wrong.argmax()), len(wrong))
            value = f"{self.values[row, column]:g}"
            raise self.sheet.error(message.replace("{}", value), self.lines[row])

    def account(self, kind: str) -> TableAccount:
        """Say what was made of the matrix."""
        layout = "a triangle, which holds both ways" if self.is_mirrored else "a matrix, row = from"
        return TableAccount(
            self.sheet.path.name,
            self.sheet.name,
            kind,
            len(self.values),
            unused_columns=list(self.unused_columns),
            unused_rows=unused_rows(self.unused_lines),
            notes=[layout + (f", in {self.unit}" if self.unit else ""), *self.notes],
        )


class _Grid(msgspec.Struct, frozen=True):
    """All rows of a matrix, before it is known which of them hold names."""

    body: NDArray[np.float64]  #: NaN in the first column, and in a row that is plainly a header
    firsts: list[Cell]  #: the first column
    titles: list[str]  #: the first row
    lines: list[int]
    lengths: list[int]  #: of each row in the file
    unused_lines: dict[int, str]  #: of the rows that were left out, with the reason

    @property
    def labels(self) -> list[str]:
        return [" ".join(as_text(cell).split()) for cell in self.firsts]


def read_matrix(
    sheet: Sheet,
    sources: Collection[str] = (),
    allow_huge: bool = False,
    ignored: Sequence[str] = (),
) -> Matrix:
    """Read a matrix, with values above 1e15 only if ``allow_huge``.

    One row may lack its column if it has one of the lower-case names in ``sources``.
    The columns with the titles in ``ignored`` are left out, and so are totals.
    """
    shape = outline(sheet, ignored)
    if not shape.rows:
        raise sheet.error("expected a square matrix of numbers", sheet.text.first_line)
    cells = MatrixCells(shape)
    shape = _without_totals(shape)
    grid = _grid(shape, cells)
    unused = set(range(shape.width + len(shape.remarks))) - set(shape.picks) if shape.picks else ()
    places = {shape.margin + place for place in unused}
    if doubts := workbook_doubts(sheet, grid.lines[0], grid.unused_lines, places):
        raise sheet.error(f"this seems to be a matrix, but {joined(doubts)}")
    matrix = _framed(shape, grid, cells, sources)
    matrix = replace(matrix, unused_columns=shape.remarks, unused_lines=grid.unused_lines)
    matrix = _without_sums(matrix)
    matrix.refuse(matrix.values < -MAX_NUMBER, "{} is too low; the limit is -1e15")
    if not allow_huge:
        too_large = (matrix.values > MAX_NUMBER) & (matrix.values != np.inf)
        matrix.refuse(too_large, "{} is too large; the limit is 1e15")
    corner = [] if grid.titles[0] in (matrix.names or ()) else grid.titles[:1]
    unit = cells.unit or unit_among([*corner, *shape.captions, sheet.title])
    if corner and _TO_FIRST.match(corner[0]):
        is_symmetric = np.array_equal(matrix.values, matrix.values.T, equal_nan=True)
        matrix = replace(matrix, reversed_corner=None if is_symmetric else corner[0])
    return replace(matrix, unit=unit, is_evident=shape.is_named_alike or _is_regular(matrix))


def _is_regular(matrix: Matrix) -> bool:
    """Tell whether a matrix has one value all along its diagonal, or is symmetric."""
    is_even = len(np.unique(np.nan_to_num(matrix.diagonal))) == 1
    return is_even or np.array_equal(matrix.values, matrix.values.T, equal_nan=True)


def _records(shape: Outline) -> Iterator[Record]:
    """Yield the rows of the matrix, without the columns that are no part of it."""
    for line, cells in shape.sheet.records():
        if line >= shape.rows[0][0] and line != shape.units_line:
            if any(map(as_text, cells[: shape.margin])):
                raise shape.sheet.error("this row begins further left than those above", line)
            inside = cells[shape.margin :] if shape.margin else cells
            yield line, picked(inside, shape.picks) or [""]


def _without_totals(shape: Outline) -> Outline:
    """Leave out the columns that are titled as totals.

    One that has nothing on the diagonal may be a mere name, so ``_without_sums`` decides.
    """
    titles = shape.rows[0][1]
    totals = {titles[i]: i for i in range(1, len(titles)) if is_total(titles[i])}
    for _, row in _records(shape) if totals else ():
        label = as_text(row[0])
        if label in totals:
            corner = row[totals[label] : totals[label] + 1]
            if not "".join(map(as_text, corner)).strip("0.,-–—"):
                del totals[label]
    if not totals:
        return shape
    kept = [place for place in range(len(titles)) if place not in totals.values()]
    return replace(
        shape,
        picks=list(picked(shape.picks or range(len(titles)), kept)),
        remarks=[*shape.remarks, *totals],
        rows=[(line, list(picked(row, kept))) for line, row in shape.rows],
    )


def _is_total_row(shape: Outline, label: Cell) -> bool:
    """Where the rows alone have names, one that is named Total is taken at its word."""
    if not isinstance(label, str) or not is_total(label) or label.strip() in shape.rows[0][1]:
        return False
    return shape.has_header or is_value(shape.rows[min(1, len(shape.rows) - 1)][1][0])


def _without_sums(matrix: Matrix) -> Matrix:
    """Leave out a last row and column that sum up or average the others, whatever their name."""
    values = matrix.values
    name = str(matrix.names[-1]) if matrix.names else ""
    corner = np.nan_to_num(matrix.diagonal)
    has_own_corner = len(values) > 3 and corner[-1] != corner[0] == corner[-2]
    if len(values) < 3 or not (is_total(name) or has_own_corner):
        return matrix
    inner = np.nan_to_num(values[:-1, :-1], posinf=0)
    size = len(inner)
    sums = np.concatenate((inner.sum(axis=1), inner.sum(axis=0)))
    edge = np.concatenate((values[:-1, -1], values[-1, :-1]))
    if not any(np.allclose(edge, sums / count, rtol=0.01) for count in (1, size, size - 1)):
        return matrix
    return replace(
        matrix,
        names=matrix.names and as_names([str(name) for name in matrix.names[:-1]]),
        values=values[:-1, :-1].copy(),
        lines=matrix.lines[:-1],
        diagonal=matrix.diagonal[:-1],
        unused_columns=[*matrix.unused_columns, name or f"column {size + 1}"],
        unused_lines={**matrix.unused_lines, matrix.lines[-1]: "totals"},
    )


def _grid(shape: Outline, cells: MatrixCells) -> _Grid:
    rows: list[NDArray[np.float64]] = []
    lines: list[int] = []
    firsts = []
    lengths = []
    unused_lines = {}
    for line, row in _records(shape):
        if _is_total_row(shape, row[0]):
            unused_lines[line] = "totals"
            continue
        if len(lines) > 2 and is_footnote(row, line > lines[-1] + 1 or bool(unused_lines)):
            unused_lines[line] = "remark"
            continue
        length = filled_length(row)
        if max(len(rows), length) > MAX_SIZE + 1:
            raise shape.sheet.error(f"the matrix is larger than the limit of {MAX_SIZE}", line)
        is_header = shape.has_header and not rows
        rows.append(
            np.full(max(length - 1, 0), np.nan) if is_header else cells.row(line, row[1:length])
        )
        lines.append(line)
        firsts.append(row[0])
        lengths.append(len(row))
    body = np.full((len(rows), 1 + max(map(len, rows))), np.nan)
    for target, values in zip(body, rows, strict=True):
        target[1 : 1 + len(values)] = values
    first = shape.rows[0][1]
    titles = [" ".join(title.split()) for title in first[: filled_length(first)]]
    return _Grid(body, firsts, titles or [""], lines, lengths, unused_lines)


def _framed(shape: Outline, grid: _Grid, cells: MatrixCells, sources: Collection[str]) -> Matrix:
    """Tell the names from the values, and return the values as a square."""
    sheet = shape.sheet
    header = grid.lines[0]
    labels = grid.labels
    if not shape.has_header:
        labels = labels[:1] + [label for label in labels[1:] if label.lower() not in sources]
    top, left = _sides(sheet, shape.has_header, grid.titles, labels, grid.body, header)
    labels = grid.labels[top:]
    lines = grid.lines[top:]
    if not left:
        firsts = zip(lines, grid.firsts[top:], strict=True)
        grid.body[top:, 0] = [cells.row(line, [cell], 0)[0] for line, cell in firsts]
    cells.unify(grid.body[top:], lines)
    values = grid.body[top:, left:]
    titles = grid.titles if top else []
    lacks_corner = top and len(titles) == len(labels) == values.shape[1] and titles[0]
    if left and not lacks_corner:
        titles = titles[1:]
    titles = _without_word("to", titles)
    labels = _without_word("from", labels)
    size = max(values.shape[1], len(titles)) or len(values)
    lengths = enumerate(grid.lengths[top:])
    cut = [row for row, length in lengths if length - left < size - (row == size - 1)]
    if top and left and len(values) == size + 1:
        titles = titles + [name for name in labels if name.lower() in sources][:1]
        size = len(titles)
    if len(values) == size + 1 and not top and np.isnan(values[np.triu_indices(size)]).all():
        size += 1  # the last column of a lower triangle without its diagonal
    if top and len(titles) < size:
        raise sheet.error(f"there are {size} columns of values, but {len(titles)} names", header)
    if len(values) != size:
        raise _not_square(
            sheet, size, lines or [header], len(values), titles, labels if left else []
        )
    values = np.pad(values, ((0, 0), (0, size - values.shape[1])), constant_values=np.nan)
    names = labels if left else titles or None
    if top and left and _counts_up(labels) and not set(labels) & set(titles):
        names = titles  # as pandas and R write rows that have no names
    if top and not left and len(np.unique(values.diagonal())) > 1:
        raise sheet.error(
            "a matrix without names on the left needs one value all along its diagonal", header
        )
    if names is not None:
        values = _by_names(sheet, values, names, titles or names, lines, header)
    return _completed(Matrix(sheet, names and as_names(names), values, lines), cut)


def _without_word(word: str, names: list[str]) -> list[str]:
    """Return ``A, B`` for ``from A, from B``."""
    parts = [name.partition(" ") for name in names]
    if all(first.casefold() == word and rest for first, _, rest in parts):
        return [rest for _, _, rest in parts]
    return names


def _counts_up(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(i + base) for i in range(len(cells))] for base in (0, 1))


def _are_alike(titles: Sequence[str], labels: Sequence[str]) -> bool:
    """Tell the same names in any order. pandas reads ``007`` as 7 on the left, but not on top."""
    return sorted(map(loosely, titles)) == sorted(map(loosely, labels))


def _sides(
    sheet: Sheet,
    top: bool,
    titles: list[str],
    labels: list[str],
    body: NDArray[np.float64],
    line: int,
) -> tuple[int, int]:
    """Return whether the first row holds names, and the first column. Names may be numbers."""
    height, width = body.shape
    below = labels[1:]
    has_words = 2 * sum(not is_value(label) for label in below) > len(below)
    is_framed = len(below) > 0 and all(below) and _are_alike(titles[1:], below)
    if top:
        return 1, int(has_words or is_framed or not titles[0] or titles == below)
    if has_words or (not is_value(labels[0]) and (is_framed or height != width)):
        return int(is_framed), 1
    if is_framed and not titles[0] and len(set(below)) == len(below) > 1:
        # A symmetric matrix with an empty diagonal looks just like one with numbers for names.
        inner = body[1:, 1:]
        is_uneven = not np.array_equal(inner, inner.T, equal_nan=True)
        if is_uneven or _counts_up(below) or not np.isnan(inner.diagonal()).all():
            return 1, 1
        if height > 4 and all(map(str.isdecimal, below)) and (np.diff(body[0, 1:]) > 0).all():
            raise sheet.error(
                "these could be names or values; put a word in the corner, or 0 on the diagonal",
                line,
            )
    return (
        int(height == width + 1 and _counts_up(titles)),
        int(width == height + 1 and _counts_up(labels) and len(np.unique(body.diagonal(1))) == 1),
    )


def _not_square(
    sheet: Sheet,
    columns: int,
    lines: Sequence[int],
    rows: int,
    titles: Sequence[str],
    labels: Sequence[str],
) -> InputError:
    message = f"a matrix of {columns} columns needs {columns} rows, found {rows}"
    if titles and labels:
        for side, own, other in ("row", labels, titles), ("column", titles, labels):
            known = Names(own)
            if lacking := [name for name in other if known.find(name) is None]:
                message += f"; no {side} is named {listed(lacking, 'or')}"
    return sheet.error(message, lines[min(columns, len(lines) - 1)])


def _by_names(
    sheet: Sheet,
    values: NDArray[np.float64],
    names: list[str],
    titles: list[str],
    lines: Sequence[int],
    header: int,
) -> NDArray[np.float64]:
    """Return the values with their columns in the order of the rows."""
    columns = Names(titles)
    order: dict[int, None] = {}
    for name, line in zip(names, lines, strict=True):
        column = columns.find(name) if name else None
        if column is None:
            raise sheet.error(f"no column on line {header} is named {name!r}, as this row is", line)
        if column in order:
            raise sheet.error(f"the name {name!r} is used twice", line)
        order[column] = None
    return values if list(order) == sorted(order) else values[:, list(order)]


def _completed(matrix: Matrix, cut: list[int]) -> Matrix:
    """Mirror a triangle, clear the diagonal, and refuse what is left of the fillers."""
    values = matrix.values
    size = len(values)
    empty = ~(values > -np.inf)
    below = np.tri(size, k=-1, dtype=np.bool_)
    # A look at one edge settles it for a full matrix.
    upper_only = empty[1:, 0].all() and empty[below].all()
    lower_only = empty[0, 1:].all() and empty.T[below].all()
    if cut and not lower_only:
        raise matrix.sheet.error(f"this row has fewer than {size} values", matrix.lines[cut[0]])
    if (upper_only or lower_only) and size > 1:
        diagonal = values.diagonal()[~empty.diagonal()]
        # One large value all along it is a filler.
        is_filler = len(np.unique(diagonal)) < 2 and not ((diagonal != 0) & (diagonal < 999)).any()
        if not is_filler and (matrix.names is None or len(np.unique(diagonal)) > 1):
            if matrix.names is not None:
                raise matrix.sheet.error(
                    "a triangle needs 0 or nothing on its diagonal", matrix.lines[0]
                )
            # It was saved without its diagonal, so its one blank row and column are gone.
            widths = ((1, 0), (0, 1)) if lower_only else ((0, 1), (1, 0))
            padded = np.pad(values, widths, constant_values=np.nan)
            return _completed(
                Matrix(matrix.sheet, None, padded, [matrix.lines[0], *matrix.lines]), []
            )
        values[:] = np.where(below if lower_only else below.T, values, values.T)
    diagonal = np.where(empty.diagonal(), np.nan, values.diagonal())
    np.fill_diagonal(values, 0.0)
    matrix.refuse(values == -np.inf, "off the diagonal, write a number, inf or nothing")
    return replace(matrix, diagonal=diagonal, is_mirrored=bool(upper_only or lower_only))
