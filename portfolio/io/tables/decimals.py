"""Numbers in cells, whose decimal mark may be a point or a comma."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from portfolio.io.numerals import quick_floats

#: With such a number, nothing tells whether its mark divides thousands.
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?|nan", re.IGNORECASE)


def is_number(cell: str) -> bool:
    cell = cell.strip().replace("−", "-")
    return bool(_PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell))


class Decimals:
    """Reads numbers as the other cells of their table suggest."""

    def __init__(self, sample: Sequence[str], separator: str, small: bool = False) -> None:
        """``small`` numbers are known to be below a thousand."""
        self._marks = {".", ","} if small else set[str]()
        joined = "".join(sample)
        self._is_sure = True
        if small or ("," not in joined and separator != ";"):
            self._marks.add(".")
            self._is_sure = False
            return
        has_whole = False
        for cell in filter(is_number, map(str.strip, sample)):
            grouped = _GROUPED.fullmatch(cell)
            marks = re.findall(r"[.,]", cell)
            has_whole |= not marks and cell != "0"
            if marks and not _EITHER.fullmatch(cell):
                divides = grouped is not None and grouped[1] == marks[-1]
                other = "," if marks[-1] == "." else "."
                self._marks.add(other if divides else marks[-1])
        if len(self._marks) != 1:
            # Semicolons go with decimal commas. But 1.250 beside 980 may well be thousands.
            self._marks = {"."} if separator != ";" else set() if has_whole else {".", ","}
            self._is_sure = False

    def one(self, cell: str) -> float:
        """Return NaN for an empty cell. Raise ``ValueError`` with the reason."""
        cell = cell.strip().replace("−", "-")
        if cell.isdecimal():
            return float(cell)
        either = _EITHER.fullmatch(cell)
        grouped = _GROUPED.fullmatch(cell)
        if either and either[1] not in self._marks and not self._is_sure:
            mark = "comma" if either[1] == "," else "point"
            raise ValueError(f"the {mark} in {cell!r} is ambiguous; write numbers as in 1234.5")
        if grouped and not (either and either[1] in self._marks):
            cell = cell.replace(grouped[1], "")
        if cell and not _PLAIN.fullmatch(cell):
            raise ValueError(f"expected a number, found {cell[:30]!r}")
        return float(cell.replace(",", ".") or "nan")

    def many(self, cells: Sequence[str]) -> NDArray[np.float64] | None:
        """Return the numbers if all are in a plain form. Else each needs ``one``."""
        joined = "\0".join(cells)
        if "." in joined and "." not in self._marks:
            return None
        if "," in joined:
            if "," not in self._marks:
                return None
            joined = joined.replace(",", ".")
        listed = f",{joined},".replace("\0", ",")
        if ",," in listed:
            listed = listed.replace(",,", ",null,").replace(",,", ",null,")
        values = quick_floats(listed[1:-1])
        if values is None and "_" not in joined:
            with suppress(ValueError):
                return np.array([cell or "nan" for cell in joined.split("\0")], np.float64)
        return values if values is not None and len(values) == len(cells) else None


def any_number(text: str) -> float:
    """Stand in for a parser where only the form matters: return 1, or raise ``ValueError``."""
    if not is_number(text):
        raise ValueError(text)
    return 1.0
