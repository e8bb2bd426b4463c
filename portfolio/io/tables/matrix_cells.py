"""The cells of a matrix as numbers."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portfolio.io.cells import Cell, as_text
from portfolio.io.tables.decimals import Decimals
from portfolio.io.tables.outline import FILLERS, GAPS, INFINITE, Outline
from portfolio.io.tables.units import common_measure, parse_measure
from portfolio.io.workbook import NO_RESULT

_WORDS = (
    dict.fromkeys(FILLERS, "-inf")
    | dict.fromkeys([*GAPS, NO_RESULT], "")
    | dict.fromkeys([*INFINITE, "m"], "inf")  # textbooks write a big M
)
#: The same in the usual letter cases, so that most rows need no closer look.
_STAND_INS = {
    form(word): number
    for word, number in _WORDS.items()
    for form in (str.lower, str.upper, str.capitalize)
}


class MatrixCells:
    """Reads the rows of one matrix. A gap is NaN, and a filler such as ``-`` is minus infinity."""

    def __init__(self, shape: Outline) -> None:
        self._sheet = shape.sheet
        rows = [cells[shape.margin + 1 : 200] for _, cells in shape.sheet.first_records]
        sample = [cell for cells in rows for cell in cells if isinstance(cell, str)]
        self._decimals = Decimals(sample, shape.sheet.separator)
        #: By line and then by unit, the places of the cells that state that unit.
        self._units: dict[int, dict[str, list[int]]] = {}
        self.unit: str | None = None  #: that of the cells, once they are unified

    def row(self, line: int, cells: Sequence[Cell], first_place: int = 1) -> NDArray[np.float64]:
        """Return the numbers in some cells of a row, each still in its own unit."""
        values = self._plain(cells)
        if values is not None:
            return values
        values = np.empty(len(cells))
        for place, cell in enumerate(cells):
            if isinstance(cell, str):
                cell = _WORDS.get(as_text(cell).casefold(), cell)
            try:
                values[place], unit = parse_measure(cell, self._decimals.one)
            except (ValueError, OverflowError) as error:
                raise self._sheet.error(str(error), line) from None
            if unit:
                self._units.setdefault(line, {}).setdefault(unit, []).append(first_place + place)
        return values

    def unify(self, body: NDArray[np.float64], lines: Sequence[int]) -> None:
        """Convert the rows of these lines, in place, to the smallest unit that their cells use."""
        if not self._units:
            return
        used: set[str | None] = set()
        for values, line in zip(body, lines, strict=True):
            counts = np.isfinite(values) & (values > 0)
            for unit, places in self._units.get(line, {}).items():
                if counts[places].any():
                    used.add(unit)
                counts[places] = False
            if counts.any():
                used.add(None)
            try:
                self.unit, factors = common_measure(used)
            except ValueError as error:
                raise self._sheet.error(str(error), line) from None
        for values, line in zip(body, lines, strict=True):
            for unit, places in self._units.get(line, {}).items():
                values[list(set(places))] *= factors.get(unit, 1)

    def _plain(self, cells: Sequence[Cell]) -> NDArray[np.float64] | None:
        if not self._sheet.separator:
            numbers = [math.nan if cell == "" else cell for cell in cells]
            return np.array(numbers, float) if set(map(type, numbers)) <= {int, float} else None
        texts: Sequence[str] = cells  # type: ignore[assignment]
        values = self._decimals.many(texts)
        if values is None:
            values = self._decimals.many([_STAND_INS.get(x, x) for x in map(str.strip, texts)])
        return values
