"""Coordinates as people write them: ``50°55'21"N``, or both in one cell."""

import re

from portfolio.io.tables.sheets import Sheet

_ANGLE = re.compile(
    r"""([NSEW-]?) *([\d.,]+) *(?:[°º](?: *([\d.,]+) *['′’](?: *([\d.,]+) *(?:"|″|”|''))?)?)?"""
    r" *([NSEW]?)"
)
_WRAPPED = re.compile(r"(?:(?:SRID=\d+;)?POINT *)?[(\[] *(.*?) *[)\]]", re.IGNORECASE)
#: What may divide two coordinates, the surest first. A bare comma may be a decimal mark.
_DIVIDERS = [r" *[;|/] *", r" *, +", r"(?<=[\d°'\"″ ][NS]),? *(?=[-\dEW])", r",", r" +"]
_DECIMAL = re.compile(r"""[NSEW-]? *\d+(?:[.,]\d+°?|°[\d.,'′"″ ]*) *[NSEW]?""")


def degrees(text: str, sides: str) -> str:
    """Turn 50°55'21"N or 11.6 W into a plain number. Leave any other text to be refused."""
    found = _ANGLE.fullmatch(text)
    if not found or (found[1] and found[5]) or (found[1] + found[5]) not in (*sides, "", "-"):
        return text
    try:
        parts = [float((part or "0").replace(",", ".")) for part in found.group(2, 3, 4)]
    except ValueError:
        return text
    sign = -1 if found[1] + found[5] in ("-", sides[1]) else 1
    return repr(sign * (parts[0] + parts[1] / 60 + parts[2] / 3600))


def split_pair(text: str) -> tuple[str, str]:
    """Return the two parts of ``46.4, 14.3``, ``(3; 4)`` or ``POINT (14.3 46.4)``."""
    wrapped = _WRAPPED.fullmatch(text[:200])
    inner = wrapped[1] if wrapped else text[:200]
    for divider in _DIVIDERS:
        parts = re.split(divider, inner)
        if len(parts) == 2 and all(parts):
            return parts[0], parts[1]
    raise ValueError(f"expected two coordinates, found {text[:40]!r}")


def pair_places(sheet: Sheet) -> list[int]:
    """Return the places of the columns that plainly hold pairs, whatever their titles."""
    rows = [cells for _, cells in sheet.top[1:8]]
    places = []
    for place in range(min(len(sheet.top[0][1]), 200) if rows else 0):
        cells = [row[place] for row in rows if place < len(row) and row[place]]
        if cells and 2 * sum(map(is_pair, cells)) > len(cells):
            places.append(place)
    return places


def has_pairs(sheet: Sheet) -> bool:
    return bool(pair_places(sheet))


def is_pair(text: str) -> bool:
    """Tell whether a cell plainly holds two coordinates."""
    try:
        parts = split_pair(text)
    except ValueError:
        return False
    return all(map(_DECIMAL.fullmatch, parts)) or text.upper().startswith("POINT (")
