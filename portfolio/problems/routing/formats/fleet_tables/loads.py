"""Reads what the stops need and what the vehicles carry, and pairs the two."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from portfolio.io.cells import Cell, as_text
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of, listed, words_of
from portfolio.problems.routing.fleet.data import STOPS, Numbers
from portfolio.problems.routing.formats.choices import Limit, is_of_stops
from portfolio.problems.routing.formats.load_titles import (
    Measure,
    factor,
    load_unit,
    measure_of,
    names_a_limit,
    paired,
)

_WITH_UNIT = re.compile(r"(.*\d) *([^\W\d]+[3³]?)\.?")
_AMOUNT = re.compile(r"[-−]?[.,]?\d[\d.,'’ \u202f]*([eE][-+]?\d+)?([^\W\d]+3?\.?)?|unlimited|inf")
_NO_LIMIT = {"unlimited", "no_limit", "any", "inf"}
#: Columns of numbers that nobody would take for a load.
_LABELS = re.compile(
    r"(.*_)?(id|no|nr|number|code|zip|postcode|plz|phone|tel|mobile|contact|index|ref|priority|zone"
    r"|floor|year|address|street|date)|"
)
_PER_PIECE = re.compile(r"^(unit|item|piece)_(weight|volume)|_each$|_per_(?!stop|drop|order|deliv)")
#: No road vehicle carries so many tonnes or cubic metres.
_MOST_TONNES = 150
#: Between two capacities, of which the smaller is a fraction.
_MOST_RATIO = 200


@dataclass(frozen=True)
class Loads:
    """The kinds of load that limit the vehicles."""

    names: list[str]
    demand: Numbers  #: (stops, loads)
    capacity: Numbers  #: (rows of vehicles, loads); infinite where ``--capacity`` will give it


@dataclass(frozen=True)
class _Capacity:
    measure: Measure
    column: Column | None  #: None if ``--capacity`` gives it
    amount: float = math.inf  #: that of ``--capacity``

    @property
    def label(self) -> str:
        return repr(self.column.title) if self.column else "--capacity"


class LoadColumns:
    """Gives the columns of demands and capacities their roles, and doubts what has no partner."""

    def __init__(self, stops: Table | None, vehicles: Table | None, limits: Sequence[Limit]):
        self._stops = stops
        self._vehicles = vehicles
        capacities = _capacities(vehicles, limits)
        self._of_stops = [each for each in capacities if is_of_stops(each.measure)]
        capacities = [each for each in capacities if each not in self._of_stops]
        self._pairs: dict[Column, list[_Capacity]] = {}
        unpaired = self._pair(stops, capacities) if stops else capacities
        self._pairs = dict(sorted(self._pairs.items(), key=lambda pair: pair[0].place))
        for capacity in unpaired:
            self._do_without_demand(capacity, is_alone=len(capacities) == 1)
        if stops and vehicles:
            _doubt_shared_titles(stops, vehicles)

    def read(self, size: int) -> Loads:
        """Return the amounts for ``size`` stops, with each capacity in the unit of its demand."""
        kinds = len(self._vehicles) if self._vehicles else 1
        count = len(self._pairs) + bool(self._of_stops)
        names = []
        demand = np.ones((size, count))
        capacity = np.full((kinds, count), np.inf)
        for place, (column, limits) in enumerate(self._pairs.items()):
            demand[:, place] = _demands(column)
            names.append(_name_of(column))
            for limit in limits:
                amounts = self._in_unit_of(column, demand[:, place], limit)
                if limit.column:
                    capacity[:, place] = np.minimum(capacity[:, place], amounts)
        if self._of_stops:
            names.append(STOPS)
        for limit in self._of_stops:
            if limit.column:
                capacity[:, -1] = np.minimum(capacity[:, -1], _amounts(limit.column, math.inf))
        return Loads(names, demand, capacity)

    def _pair(self, stops: Table, capacities: list[_Capacity]) -> list[_Capacity]:
        """Find each capacity's demand, and return those that have none."""
        is_named = stops.is_named("demand")
        columns = stops.all("demand")
        for column in stops.others():
            measure = _measure(column)
            is_limited = not measure.is_bare and any(measure.is_like(c.measure) for c in capacities)
            is_wanted = is_limited or (measure.sounds_like_a_load and not is_named)
            if is_wanted and _has_amounts(column):
                columns.append(column)
        measures = [_measure(column) for column in columns]
        places = paired([each.measure for each in capacities], measures, are_chosen=is_named)
        unpaired = []
        for capacity, place in zip(capacities, places, strict=True):
            # Beside a weight, a mere Quantity may not be what a mere Capacity means.
            is_guess = place is not None and measures[place].is_bare and len(columns) > 1
            if place is None or (is_guess and not columns[place].role):
                unpaired.append(capacity)
            else:
                self._pairs.setdefault(columns[place], []).append(capacity)
        for column in columns:
            if column in self._pairs:
                column.role = "demand"
            elif not unpaired:
                self._do_without_capacity(stops, column)
        return unpaired

    def _do_without_capacity(self, stops: Table, column: Column) -> None:
        quantity = _measure(column).quantity
        rivals = [each for each in self._pairs if quantity and _measure(each).quantity == quantity]
        aside = ignoring("--ignore-columns", [column.title])
        unknown = [] if self._pairs or self._vehicles is None else _amount_columns(self._vehicles)
        if column.role and not any(text.strip("0.,") for text in column.texts()):
            column.role = None
            column.is_ignored = True
        elif unknown:
            column.role = "demand"
            stops.doubt(
                f"no vehicle has a capacity for {column.title!r}; if it is "
                f"{listed(unknown, 'or')}, pass --column capacity=TITLE, "
                f"or if it limits nothing, {aside}"
            )
        elif column.role or stops.constrains(column):
            column.role = "demand"
            remedy = "give the vehicles one" if self._vehicles else "pass --capacity"
            stops.doubt(
                f"no vehicle has a capacity for {column.title!r}; {remedy}, "
                f"or if it limits nothing, {aside}"
            )
        elif rivals:
            stops.doubt(
                f"{column.title!r} may take up room beside {rivals[0].title!r}; add them up in one "
                f"column, or if it does not, {aside}"
            )
        else:
            stops.notes.append(f"{column.title!r} limits nothing, as it has no capacity")

    def _do_without_demand(self, capacity: _Capacity, is_alone: bool) -> None:
        """Ask which column a capacity limits. If none can be meant, count stops or pass it over."""
        stops = self._stops
        spare = [
            column.title
            for column in ([*stops.all("demand"), *stops.others()] if stops else [])
            if column not in self._pairs and _has_amounts(column)
            if capacity.measure.may_be(_measure(column))
            if column.role or not _LABELS.fullmatch(column.key)
        ]
        per_piece = list(filter(_is_per_piece, spare))
        if stops and per_piece and len(spare) > 1:
            stops.doubt(
                f"{per_piece[0]!r} seems to be of one piece; add a column with each stop's total, "
                f"and pass --column demand=TITLE"
            )
        elif stops and spare:
            aside = ignoring("--ignore-columns", spare)
            stops.doubt(
                f"it is unclear what {capacity.label} limits; if it is {listed(spare, 'or')}, "
                f"pass --column demand=TITLE, and else {aside}"
            )
        elif capacity.column and self._vehicles and self._pairs:
            capacity.column.role = None
            capacity.column.is_ignored = True
            self._vehicles.notes.append(f"{capacity.label} limits nothing, as it has no demand")
        elif capacity.column and self._vehicles:
            self._vehicles.doubt(
                f"no stop has a demand for {capacity.label}; give the stops such a column, or "
                "title it 'Max stops' if it counts them, or if it limits nothing, "
                + ignoring("--ignore-columns", [capacity.column.title])
            )
        elif is_alone and capacity.measure.is_bare:
            self._of_stops.append(capacity)
        elif stops:
            stops.doubt(f"no column gives the {capacity.measure.title} for --capacity")
        if stops and not spare:
            for column in stops.all("demand"):
                if column not in self._pairs:
                    self._do_without_capacity(stops, column)

    def _in_unit_of(self, column: Column, demands: Numbers, capacity: _Capacity) -> Numbers:
        """Return a capacity in its demand's unit. Refuse an unstated unit that cannot be that."""
        assert self._stops is not None
        amounts = np.array([capacity.amount])
        unit = capacity.measure.unit
        if capacity.column:
            _refuse_gaps(capacity.column)
            amounts = _amounts(capacity.column, math.inf)
            _refuse_slips(capacity.column, amounts)
            unit = load_unit(capacity.column.unit)
        own = load_unit(column.unit)
        if (unit is None) != (own is None):
            stated = str(unit or own)
            if _seem_in_other_units(demands, amounts, stated):
                raise self._stops.error(
                    f"{column.title!r} and {capacity.label} do not seem both to be in {stated}; "
                    f"state the unit of each, as in 'Weight (kg)' or 1.2t"
                )
            unstated = capacity.label if own else repr(column.title)
            self._stops.notes.append(f"{unstated} states no unit, so it is in {stated} too")
        try:
            return amounts * factor(unit, own)
        except ValueError as error:
            raise self._stops.error(f"{column.title!r} and {capacity.label}: {error}") from None


def _capacities(vehicles: Table | None, limits: Sequence[Limit]) -> list[_Capacity]:
    given = [_Capacity(limit.measure, None, limit.amount) for limit in limits]
    if vehicles is None:
        return given
    others = [column for column in vehicles.others() if _has_amounts(column)]
    columns = vehicles.all("capacity") + [each for each in others if names_a_limit(each.title)]
    stated = [_measure(column) for column in columns]
    for column in others:
        measure = _measure(column)
        # Beside a payload, any other weight is that of the vehicle.
        is_own = measure.quantity and any(measure.quantity == each.quantity for each in stated)
        if column not in columns and measure.sounds_like_a_load and not is_own:
            columns.append(column)
    for column in columns:
        column.role = "capacity"
    if columns and given:
        vehicles.doubt("--capacity does not apply, as it has the capacities; leave that out")
        given = []
    return given + [_Capacity(_measure(column), column) for column in columns]


def _doubt_shared_titles(stops: Table, vehicles: Table) -> None:
    """Amounts under one title in both tables, such as ``Churns``, may be a load and its limit."""
    of_stops = set(map(key_of, _amount_columns(stops)))
    for title in _amount_columns(vehicles):
        if key_of(title) in of_stops:
            vehicles.doubt(
                f"the stops have {title!r} too; if it is a capacity, title it 'Max {title}', "
                f"and else {ignoring('--ignore-columns', [title])}"
            )


def _is_per_piece(title: str) -> bool:
    """Tell ``Unit weight`` or ``Weight (kg/pallet)`` from a stop's whole load."""
    return bool(_PER_PIECE.search("_".join(words_of(title.replace("/", " per ")))))


def _amount_columns(table: Table) -> list[str]:
    """Return the titles of the unused columns that could hold amounts."""
    columns = filter(_has_amounts, table.others())
    return [column.title for column in columns if not _LABELS.fullmatch(column.key)]


def _measure(column: Column) -> Measure:
    in_cells = (_split(cell)[1] for cell in column.cells[:100])
    return measure_of(column.title, load_unit(column.unit) or next(filter(None, in_cells), None))


def _name_of(column: Column) -> str:
    """Return the title, with the unit that only the cells state."""
    unit = load_unit(column.unit)
    return column.title if measure_of(column.title).unit == unit else f"{column.title} ({unit})"


def _split(cell: Cell) -> tuple[Cell, str | None]:
    """Return the number and the unit of ``12 kg``."""
    found = _WITH_UNIT.fullmatch(cell.strip()[:60]) if isinstance(cell, str) else None
    unit = load_unit(found[2]) if found else None
    return (found[1], unit) if found and unit else (cell, None)


def _has_amounts(column: Column) -> bool:
    """Tell a column of amounts, some of which may be faulty and are then reported as such."""
    texts = [text for text in column.texts() if not is_nothing(text)]
    amounts = sum(bool(_AMOUNT.fullmatch(text[:60])) for text in texts)
    # A Unit may be a part of an address.
    is_titled = measure_of(column.title).sounds_like_a_load and column.key != "unit"
    return 2 * amounts > len(texts) or (amounts > 0 and is_titled)


def _amounts(column: Column, blank: float, lowest: float = 0) -> Numbers:
    """Return weights, volumes or counts in the smallest unit that they use, and set that unit."""
    cells = ["" if key_of(as_text(cell)) in _NO_LIMIT else cell for cell in column.cells]
    numbers, units = zip(*map(_split, cells if blank else column.cells), strict=True)
    values = replace(column, cells=numbers).numbers(lowest, blank=blank)
    stated = measure_of(column.title, column.unit).unit
    units = tuple(own or stated for own in units)
    unit = stated or next(filter(None, units), None)
    if unit is not None:
        is_bare = np.array([own is None for own in units]) & (values != 0) & (values < np.inf)
        column.refuse(is_bare, f"{column.label}: {{}} has no unit, though other cells have one")
        factors = column.parsed(lambda own: factor(own, unit), units)
        values = values * factors
        column.unit = unit
    return values


def _refuse_gaps(column: Column) -> None:
    """An empty capacity could be 0, no limit, or forgotten."""
    is_gap = np.array([is_nothing(text) for text in column.texts()])
    column.refuse(is_gap, f"{column.label} is missing; write a number, or 'unlimited'")


def _refuse_slips(column: Column, capacities: Numbers) -> None:
    """Beside 900, a capacity of 1.2 is in tonnes, or its point divides thousands."""
    capacities = np.where(np.isfinite(capacities), capacities, 0)
    largest = capacities.max()
    column.refuse(
        (capacities % 1 > 0) & (capacities * _MOST_RATIO < largest),
        f"{column.label} is {{}}, beside {largest:g}; write 1200 for 1.200, or give it a unit",
    )


def _demands(column: Column) -> Numbers:
    demands = _amounts(column, 0, lowest=-MAX_NUMBER)
    column.refuse(
        demands < 0,
        f"{column.label} is {{}}, but we do not honour negative demands, such as pickups",
    )
    return demands


def _seem_in_other_units(demands: Numbers, capacities: Numbers, unit: str) -> bool:
    demands = demands[demands > 0]
    capacities = capacities[np.isfinite(capacities)]
    if not len(demands) or not len(capacities):
        return False
    largest = capacities.max()
    if unit in ("t", "tons", "m3") and largest > _MOST_TONNES:
        return True
    # Tonnes against kilograms look like a van that a thousand of the largest orders do not fill.
    return bool(
        np.median(demands) > largest or (demands.max() < 30 and largest > 1000 * demands.max())
    )
