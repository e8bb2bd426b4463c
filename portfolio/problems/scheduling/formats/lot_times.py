"""How long a job takes: in which unit, and whether for a piece or for the whole lot."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables import units
from portfolio.io.tables.column import Column
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import listed
from portfolio.io.tables.units import Durations
from portfolio.problems.scheduling.formats.shop_kinds import OPERATIONS

_PER = re.compile(r"(?:/|\b(?:per|je|pro)\b) *(.+)|\b(each)\b")
_PIECE = re.compile(r"(1 )?(pieces?|pcs?|units?|parts?|items?|ea|each|st|stk|st(ü|ue)ck)\.?")
_LOT = re.compile(r"lot|batch|job|order|op|operation|los|auftrag")
#: A time under such a title is that of the whole lot, whatever the quantity.
_WHOLE = re.compile(r"(^|_)(total|duration|dauer|lot|batch)(_|$)")
_COUNTS = re.compile(
    r"(^|_)(qty|quantity|pieces|pcs|count|anzahl|menge)(_|$)|(number|no|num)_(of_)?(parts|units|items)"
)
_RATE = re.compile(
    r"(?:pieces|pcs|units|parts)[ _]*(?:/|per)[ _]*(?P<unit>h|min)", flags=re.IGNORECASE
)
#: A time under such a title may have the setup in it.
_ALL_IN = re.compile(r"total(_(time|hours|hrs|minutes|mins|duration))?")
_MARKED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def naming(role: str, column: Column) -> str:
    """Return the option that gives a column a role."""
    title = column.title if re.fullmatch(r"[\w.-]+", column.title) else f'"{column.title}"'
    return f"--column {role}={title}"


def sort_out_times(table: Table) -> None:
    """Tell the times per piece from those per lot, and note a doubt where nothing shows which."""
    _drop_other_units(table)
    _sort_out_rates(table)
    _ask_about_setup(table)
    unsettled = [] if table.is_named("duration") else table.all("duration")
    for column in unsettled + table.all("time_per_piece"):
        per = _per(column)
        if _PIECE.fullmatch(per):
            column.role = "time_per_piece"
        elif per and not _LOT.fullmatch(per):
            table.doubt(f"{column.title!r} is per {per}; give the time per piece, or per job")
    if "duration" in table and "time_per_piece" in table:
        _keep_what_fills_gaps(table)
    elif "time_per_piece" in table and "quantity" not in table:
        column = table["time_per_piece"]
        table.doubt(
            f"{column.title!r} is a time per piece, and no column gives the quantity; pass "
            f"--column quantity=TITLE, or {naming('duration', column)} if each job is one piece"
        )
    elif "duration" in table:
        quantity = table.get("quantity") or _likely_quantity(table)
        if quantity is None or not _takes_total(table, quantity):
            _ask_about_other_times(table)
            if quantity is not None:
                _ask_if_per_piece(table, quantity)


def lot_times(table: Table, blank: float | None = None) -> Durations:
    """Return each row's time, with its own setup if it has one."""
    run = _run_times(table, blank)
    column = table.get("setup")
    if column is None:
        return run
    setup = column.durations(blank=0, unit_column=table.get("unit"))
    if setup.unit and not run.unit:
        raise table.error(f"{column.label!r} has a unit, so the other times need one too")
    if run.unit and not setup.unit:
        table.notes.append(f"{column.title!r} is in the durations' unit, {run.unit}")
        setup = Durations(setup.values, run.unit)
    table.notes.append(f"each operation begins with its {column.title!r}, as a part of its time")
    unit = units.smallest([run.unit, setup.unit])
    return Durations(in_unit(run, unit, column) + in_unit(setup, unit, column), unit)


def _run_times(table: Table, blank: float | None) -> Durations:
    """Return each row's duration, or else its time per piece times its quantity."""
    columns = table.all("duration") + table.all("time_per_piece")
    if len(columns) == 1:
        times = times_of(table, columns, blank)
        return Durations(times.values[:, 0], times.unit)
    times = times_of(table, columns, math.nan)
    whole, by_pieces = times.values.T
    values = np.where(np.isnan(whole), by_pieces, whole)
    return Durations(columns[0].checked(values, 0, MAX_NUMBER, blank), times.unit)


def times_of(table: Table, columns: Sequence[Column], blank: float | None) -> Durations:
    """Return the times of whole lots in one unit, with a row per row and a column per column."""
    beside = columns[:20]
    read = [
        _times_by_rate(column, blank)
        if _RATE.search(column.title)
        else column.durations(blank=blank, unit_column=table.get("unit"), beside=beside)
        for column in columns
    ]
    unit = units.smallest(each.unit for each in read)
    stated = {each.unit for each in read}
    values = np.empty((len(table), len(columns)))
    for place, (column, times) in enumerate(zip(columns, read, strict=True)):
        is_unclear = len(stated) > 2 or any(not each.is_numeric for each in beside[:2])
        if unit and times.unit is None and is_unclear and np.nansum(times.values):
            raise table.error(f"{column.label!r} has no unit, though other times have one")
        values[:, place] = in_unit(times, unit, column)
        if column.role == "time_per_piece":
            values[:, place] *= quantities(table) / _base_quantities(table)
            column.refuse(values[:, place] > MAX_NUMBER, "{} times the quantity is above 1e15")
    return Durations(values, unit)


def quantities(table: Table) -> NDArray[np.float64]:
    """Return each row's number of pieces."""
    column = table["quantity"]
    values = column.numbers()
    is_marked = [isinstance(c, str) and bool(_MARKED_THOUSANDS.fullmatch(c)) for c in column.cells]
    column.refuse(
        np.array(is_marked) & (values < 1000),
        f"{column.label}: the point in '{{}}' is ambiguous; write numbers as in 1234.5",
    )
    return values


def _base_quantities(table: Table) -> NDArray[np.float64]:
    """Return for how many pieces each row's time is."""
    column = table.get("base_quantity")
    return np.ones(len(table)) if column is None else _above_zero(column, blank=1)


def _times_by_rate(column: Column, blank: float | None) -> Durations:
    """Return the time per piece, from a column of pieces per hour or per minute."""
    rate = _RATE.search(column.title)
    assert rate is not None
    minutes = 60 if rate["unit"].lower() == "h" else 1
    times = minutes / _above_zero(column, blank=math.nan)
    return Durations(column.checked(times, 0, MAX_NUMBER, blank), "min")


def _above_zero(column: Column, blank: float) -> NDArray[np.float64]:
    values = column.numbers(blank=blank)
    column.refuse(values < 1 / MAX_NUMBER, f"{column.label} must be above 0, unlike {{}}")
    return values


def _sort_out_rates(table: Table) -> None:
    """A rate, and a time for a base quantity, are both a time per piece."""
    for column in table.all("duration"):
        if _RATE.search(column.title):
            column.role = "time_per_piece"
    for column in table.all("time_per_piece"):
        if _RATE.search(column.title):
            column.unit = None
    base = table.get("base_quantity")
    if base is None or "time_per_piece" in table:
        return
    if "quantity" in table and not _WHOLE.search(table["duration"].key):
        table["duration"].role = "time_per_piece"
    else:
        base.role = None


def _ask_about_setup(table: Table) -> None:
    """Note a doubt about a setup beside a total, which may include it."""
    setup = table.get("setup")
    total = next((each for each in table.columns if _ALL_IN.fullmatch(each.key)), None)
    is_open = table.kind is OPERATIONS and not table.is_named("setup")
    if is_open and setup and total and not total.is_ignored:
        table.doubt(
            f"{total.title!r} may include {setup.title!r}; if it does, "
            f"{ignoring('--ignore-columns', [setup.title])}, and to add the setup, pass "
            + naming("setup", setup)
        )


def in_unit(times: Durations, unit: str | None, column: Column) -> NDArray[np.float64]:
    """Return a column's times in another unit."""
    try:
        return times.to(unit)
    except ValueError as error:
        raise column.error(f"{column.label}: {error}", 0) from None


def _per(column: Column) -> str:
    """Return ``pc`` for a column in ``min/pc``, and nothing for one in ``min``."""
    match = _PER.search((column.unit or "").casefold())
    return (match[1] or match[2]).strip() if match else ""


def _drop_other_units(table: Table) -> None:
    """A column of units may be that of the quantity, and ``Units`` may be no quantity at all."""
    quantity = table.get("quantity")
    if quantity and quantity.key == "units" and not quantity.is_numeric:
        quantity.role = None if "unit" in table else "unit"
    column = table.get("unit")
    if column is None:
        return
    stated = set(column.texts()) - {""}
    if not any(map(units.time_unit, stated)) and not table.is_named("unit"):
        column.role = None
    elif any(map(_PER.search, stated)):
        if len(stated) > 1:
            table.doubt(f"{column.title!r} mixes {listed(sorted(stated))}; use one of them")
        for times in table.all("duration"):
            times.unit = min(stated)


def _keep_what_fills_gaps(table: Table) -> None:
    """A total beats a time per piece, which counts only where the total is left empty."""
    has_gaps = "" in table["duration"].texts()
    if not has_gaps or "quantity" not in table:
        for role in "time_per_piece", "quantity", "base_quantity":
            for column in table.all(role):
                column.role = None


def _likely_quantity(table: Table) -> Column | None:
    counts = (column for column in table.others() if _COUNTS.search(column.key))
    return next((column for column in counts if column.is_numeric), None)


def _takes_total(table: Table, quantity: Column) -> bool:
    """Take a total for the duration if it is the other time multiplied by the quantity."""
    columns = table.all("duration")
    if len(columns) > 1 or table.is_named("duration"):
        return False
    for total in table.rivals("duration"):
        if total.key.startswith("total") and _is_product(total, columns[0], quantity):
            columns[0].role = None
            quantity.role = None
            total.role = "duration"
            return True
    return False


def _ask_about_other_times(table: Table) -> None:
    """Note a doubt about a second column of times. A length is seldom one."""
    columns = table.all("duration")
    rivals = [each for each in table.rivals("duration") if each.key != "length" and each.is_numeric]
    if len(columns) == 1 and rivals and not table.is_named("duration"):
        titles = [column.title for column in columns + rivals]
        table.doubt(
            f"{listed(titles)} could each be the duration; choose with --column duration=TITLE"
        )


def _ask_if_per_piece(table: Table, quantity: Column) -> None:
    columns = table.all("duration")
    if table.is_named("quantity"):
        for column in columns:
            column.role = "time_per_piece"
        return
    quantity.role = None
    is_whole = all(_WHOLE.search(each.key) or _LOT.fullmatch(_per(each)) for each in columns)
    if not is_whole and set(quantity.texts()) != {"1"}:
        table.doubt(
            f"beside {quantity.title!r}, the times may be per piece or for the whole lot; "
            f"to multiply them, pass {naming('quantity', quantity)}, "
            f"and else {ignoring('--ignore-columns', [quantity.title])}"
        )


def _is_product(total: Column, *factors: Column) -> bool:
    if not all(column.is_numeric for column in (total, *factors)):
        return False
    product = np.prod([column.numbers() for column in factors], axis=0)
    return np.allclose(total.numbers(), product, rtol=0.01)
