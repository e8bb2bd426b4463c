"""Reads the legs between stops, from a matrix or from a row per leg."""

import math
import re
from collections.abc import Callable, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.cells import as_text
from portfolio.io.names import Name, as_names, loosely
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.matrix import Matrix
from portfolio.io.tables.outline import INFINITE, outline
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import words_of
from portfolio.io.tables.units import common_measure, length_unit, parse_measure, time_unit
from portfolio.problems.routing.building import LOWEST_COST, MAX_MATRIX_SIZE

#: Two stops are apart if their legs to a third differ by more than this share of a usual leg.
_APART = 0.15
_MEASURES = {
    "distance": r"(^|_)(dist|distances?|length|kms?|miles|mileage|metres|meters)(_|$)"
    r"|entfernung|distanz|strecke",
    "time": r"(^|_)((travel|drive)?times?|durations?|mins?|minutes|hours|seconds)(_|$)|zeit|dauer",
}
_UNIT_TITLES = re.compile(r"(\w+_)?(units?|uom|einheit)|unit_of_\w+")


class Legs(msgspec.Struct, frozen=True):
    """The cost of going from each stop to each other. NaN or infinity forbids that."""

    sheet: Sheet
    names: Sequence[Name] | None
    costs: NDArray[np.float64]
    line_of: Callable[[int, int], int]  #: the line that states the leg between two stops
    notes: list[str]  #: those of the sheet's account
    measure: str | None = None  #: ``distance`` or ``time``, if a unit or a title says which
    unit: str | None = None

    def error(self, message: str, origin: int, end: int) -> InputError:
        """Return an error on the line of a leg, whose stops take the place of ``{}``."""
        names = self.names or range(1, len(self.costs) + 1)
        leg = f"the leg from {names[origin]!r} to {names[end]!r}"
        return self.sheet.error(message.replace("{}", leg, 1), self.line_of(origin, end))


def legs_of_matrix(matrix: Matrix, no_road: str | None) -> Legs:
    """Return a matrix's legs. ``no_road`` is the value of ``--no-road``."""
    costs = matrix.values
    if no_road != "none" and len(costs) > 2 and _has_zero_triangle(costs):
        costs += costs.T.copy()
        matrix.notes.append("one triangle is all 0, so the other holds both ways")
    measure = measure_of_matrix(matrix.sheet, matrix.unit)
    legs = Legs(
        matrix.sheet,
        matrix.names,
        costs,
        lambda row, _: matrix.lines[row],
        matrix.notes,
        measure,
        _unit_of(measure, matrix.unit),
    )
    _forbid_marked(legs, no_road)
    return legs


def measure_of_matrix(sheet: Sheet, unit: str | None = None) -> str | None:
    """Return ``distance`` or ``time``, as a matrix's unit says, or its corner, caption or name."""
    shape = outline(sheet)
    corner = [cells[0] for _, cells in shape.rows[:1] if shape.has_header]
    return _measure_of([*corner, *shape.captions, sheet.title], unit)


def _measure_of(titles: Sequence[str], unit: str | None) -> str | None:
    if unit != "m" and (length_unit(unit) or time_unit(unit)):
        return "distance" if length_unit(unit) else "time"
    for title in titles:
        words = "_".join(words_of(title[:200]))
        found = [measure for measure, pattern in _MEASURES.items() if re.search(pattern, words)]
        if len(found) == 1:
            return found[0]
    # An m could be a minute too, but not unless a title speaks of time.
    return "distance" if unit == "m" else None


def _has_zero_triangle(costs: NDArray[np.float64]) -> bool:
    if costs[0, 1:].any() and costs[1:, 0].any():
        return False
    return bool(np.tril(costs).any() != np.triu(costs).any())


def cost_column(table: Table) -> Column:
    """Return the column of a list of legs that gives the cost: the distance, or else the time."""
    column = table.get("distance") or table["time"]
    if table.is_named("time") and not table.is_named("distance"):
        column = table["time"]
    for other in table.all("distance") + table.all("time"):
        if other.role != column.role:
            other.role = None
    table.settle()
    return column


def legs_of_list(table: Table, column: Column, no_road: str | None) -> Legs:
    """Return the legs of a table with a row for each, by the values in one of its columns."""
    names, origins, ends = _stops_of(table)
    values = _measures(column, _units_by_row(table, column))
    size = len(names)
    # The first row that states each leg, or else -1.
    rows = np.full((size, size), len(table), np.int32)
    np.minimum.at(rows, (origins, ends), np.arange(len(table), dtype=np.int32))
    rows[rows == len(table)] = -1
    is_other = (values != values[rows[origins, ends]]) & (origins != ends)
    column.refuse(is_other, "this leg is listed above with another value than {}")
    np.fill_diagonal(rows, -1)
    rows = _both_ways(table, rows)
    costs = np.where(rows < 0, np.inf, values[rows])
    np.fill_diagonal(costs, 0)
    if unlisted := int((rows < 0).sum()) - size:
        table.notes.append(f"{unlisted} of {size * (size - 1)} legs are not listed, so forbidden")
    measure = column.role
    if measure == "distance" and not table.is_named("distance"):
        # A Cost or a Value may be either.
        measure = _measure_of([column.title, table.sheet.title], column.unit)
    legs = Legs(
        table.sheet,
        names,
        costs,
        lambda origin, end: table.lines[rows[origin, end]],
        table.notes,
        measure,
        _unit_of(measure, column.unit),
    )
    _forbid_marked(legs, no_road)
    return legs


def _stops_of(table: Table) -> tuple[Sequence[Name], NDArray[np.int64], NDArray[np.int64]]:
    """Return the names as they first appear, and the two stops of each row."""
    origins = table["from"]
    ends = table["to"]
    are_unlike = len(table) > 2 and origins.is_numeric != ends.is_numeric
    if are_unlike and set(origins.words()).isdisjoint(ends.words()):
        raise table.error(
            f"{origins.title!r} and {ends.title!r} do not name the stops in the same way; "
            "choose two columns that do with --column from=TITLE --column to=TITLE"
        )
    pairs = zip(origins.words(), ends.words(), strict=True)
    words = [word for pair in pairs for word in pair]
    firsts: dict[str, tuple[int, str]] = {}
    numbers = {
        word: firsts.setdefault(loosely(word), (len(firsts), word))[0]
        for word in dict.fromkeys(words)
    }
    if len(firsts) > MAX_MATRIX_SIZE:
        raise table.error(f"there are more stops than the limit of {MAX_MATRIX_SIZE}")
    stops = np.array([numbers[word] for word in words], np.int64)
    return as_names([name for _, name in firsts.values()]), stops[::2], stops[1::2]


def _unit_of(measure: str | None, text: str | None) -> str | None:
    return time_unit(text) if measure == "time" else length_unit(text)


def _units_by_row(table: Table, column: Column) -> list[str | None] | None:
    """Return each leg's unit, if another column states units that suit this one."""
    for other in table.others():
        if not _UNIT_TITLES.fullmatch(other.key):
            continue
        is_of_length = "distance" in table.header.places and any(map(length_unit, other.texts()))
        if is_of_length and column.role == "time":
            continue  # its m is a metre, and no minute
        units = [_unit_of(column.role, text) for text in other.texts()]
        if any(units):
            pairs = zip(units, other.texts(), strict=True)
            is_unknown = np.array([not unit and not is_nothing(text) for unit, text in pairs])
            other.refuse(is_unknown, f"{{}} is no unit of {column.role} that we know")
            other.role = "unit"
            return units
    return None


def _measures(column: Column, units: Sequence[str | None] | None) -> NDArray[np.float64]:
    """Return lengths or times in the smallest unit that they use. No value is infinity."""
    decimals = column.decimals()
    stated = _unit_of(column.role, column.unit)

    def measure(row: int) -> tuple[float, str | None]:
        cell = column.cells[row]
        text = as_text(cell)
        if is_nothing(text) or text.casefold() in INFINITE:
            return math.inf, None
        unit = units[row] if units else None
        return parse_measure(cell, decimals.one, unit or stated)

    values = None if units else column.plain_numbers(decimals)
    if values is None:
        measures = column.parsed(measure, range(len(column.cells)))
        used = {unit for amount, unit in measures if 0 < amount < math.inf}
        try:
            unit, factors = common_measure(used)
        except ValueError as error:
            row = next(i for i, (_, own) in enumerate(measures) if own != measures[0][1])
            raise column.error(f"{column.label}: {error}", row) from None
        column.unit = unit or column.unit
        values = np.array([amount * factors.get(own, 1) for amount, own in measures])
    return column.checked(values, LOWEST_COST, math.inf, blank=math.inf)


def _both_ways(table: Table, rows: NDArray[np.int32]) -> NDArray[np.int32]:
    """Give the way back to each leg, if the table lists each pair only once."""
    is_listed = rows >= 0
    is_lone = is_listed & ~is_listed.T
    lone = int(is_lone.sum())
    twice = int((is_listed & is_listed.T).sum()) // 2
    if not twice:
        table.notes.append("each pair is listed once, so it holds both ways")
        return np.maximum(rows, rows.T)
    if lone > twice:
        raise table.error(
            "this leg has no way back, though some others have; if it holds both ways, list "
            "each pair once, and else add the way back, with inf if there is none",
            int(rows[is_lone].min()),
        )
    return rows


def _forbid_marked(legs: Legs, no_road: str | None) -> None:
    """Forbid the legs whose value says that there is no road. Refuse one that only may."""
    if no_road == "none":
        return
    costs = legs.costs
    negative = np.unique(costs[costs < 0])
    marks = [-1.0] if negative.tolist() == [-1] else []
    if no_road is not None:
        marks.append(_mark(no_road))
    elif len(negative) == 1 and not marks:
        origin, end = np.argwhere(costs < 0)[0].tolist()
        raise legs.error(_question(f"{negative[0]:.15g}", "the only negative value"), origin, end)
    for mark in dict.fromkeys(marks):
        costs[costs == mark] = np.inf
        np.fill_diagonal(costs, 0)
        legs.notes.append(f"{mark:.15g} means that there is no road")
    if no_road is None and len(negative) < 2 and (leg := _zero_between_stops_apart(costs)):
        raise legs.error(_question("0", "though their other legs show that they lie apart"), *leg)


def _mark(no_road: str) -> float:
    try:
        return float(no_road)
    except ValueError:
        raise InputError(f"--no-road takes a number or none, not {no_road!r}") from None


def _question(value: str, reason: str) -> str:
    return (
        f"{{}} is {value}, {reason}; pass --no-road {value} if that means that there is no road, "
        "or --no-road none if it is the cost"
    )


def _zero_between_stops_apart(costs: NDArray[np.float64]) -> tuple[int, int] | None:
    """Return the first leg of cost 0 whose stops are not one spot."""
    is_zero = costs == 0
    np.fill_diagonal(is_zero, False)
    if not is_zero.any():
        return None
    sample = costs[:: max(1, len(costs) // 100)]
    usual = sample[(sample > 0) & (sample < np.inf)]
    if not len(usual):
        return None
    tolerance = _APART * float(np.median(usual))
    if (usual == usual.round()).all() and usual.max() > 1:
        tolerance = max(tolerance, 1)  # rounding alone can make that much
    sums = costs.sum(axis=1, where=costs < np.inf, dtype=np.longdouble)
    for origin in np.flatnonzero(is_zero.any(axis=1)).tolist():
        # Comparing all pairs could take cubic time, so try the likeliest.
        ends = np.flatnonzero(is_zero[origin])
        for end in ends[0], ends[np.abs(sums[ends] - sums[origin]).argmax()]:
            are_roads = np.isfinite(costs[origin]) & np.isfinite(costs[end])
            if np.abs(costs[origin, are_roads] - costs[end, are_roads]).max() > tolerance:
                return origin, int(end)
    return None
