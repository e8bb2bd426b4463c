"""The durations of a table of tasks, and lags in the same unit."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables import units
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.decimals import Decimals
from portfolio.io.tables.table import Table
from portfolio.problems.scheduling.formats.project_tables.kinds import ESTIMATES

_ELAPSED = re.compile(
    r"\d ?(e(%|[mhdw]\b|min|hr|hour|day|wk|week|mo)|elapsed|f(t|tage?|std)\b)", re.I
)


@dataclass(frozen=True)
class TaskTimes:
    """The duration of each row. A summary's is 0."""

    values: NDArray[np.float64]
    unit: str | None
    summaries: Collection[int]
    bare_unit: str | None  #: what a number without a unit means
    #: Times are multiples of one over this. Means of three estimates are exact in sixths.
    denominator: int = 1

    def lag(self, text: str, before: int, stated: str | None) -> float:
        """Return a lag such as ``-2 days``, or ``50%`` of the row ``before``.

        ``stated`` is the unit of a column of lags. Raise ``ValueError`` with the reason.
        """
        if is_nothing(text):
            return 0.0
        _refuse_elapsed(text)
        amount = text.lstrip("+-− ").removesuffix("?")
        number = Decimals([amount.partition(" ")[0]], ",").one
        if amount.endswith("%"):
            if before in self.summaries:
                raise ValueError(f"the lag {text!r} is a share of a summary; write it as a time")
            lag = number(amount[:-1]) / 100 * float(self.values[before])
        else:
            lag, unit = units.parse_duration(amount, number, stated or self.bare_unit)
            if lag and unit is None and self.unit is not None:
                raise ValueError(f"the lag {text!r} has no unit, and the durations have several")
            # Planning programs leave out the unit of durations only if it is days.
            if lag and self.unit is None and unit not in (None, "day"):
                raise ValueError(
                    f"the lag {text!r} has a unit, but the durations have none; "
                    "put theirs in their title, as in 'Duration (days)'"
                )
            lag *= units.factor(unit, self.unit) if lag else 1
        if not 0 <= lag <= MAX_NUMBER:
            raise ValueError(f"the lag {text[:30]!r} is out of range")
        return -lag if text[0] in "-−" else lag


def read_times(table: Table, summaries: Collection[int], milestones: Collection[int]) -> TaskTimes:
    """Read the column of durations, or else the means of three estimates."""
    columns = [table["duration"]] if "duration" in table else [table[role] for role in ESTIMATES]
    has_one_unit = "unit" not in table or len(set(table["unit"].time_units()) - {None}) == 1
    stated = units.time_unit(columns[0].unit)
    durations = []
    for column in columns:
        cells = list(column.cells)
        texts = column.texts()
        untimed = [row for row in milestones if is_nothing(texts[row])]
        untimed += [row for row, text in enumerate(texts) if text == "~0"]  # Smartsheet's milestone
        for row in [*summaries, *untimed]:
            cells[row] = texts[row] = "0"
        column.cells = cells
        if _ELAPSED.search("\n".join(texts)):
            column.parsed(_refuse_elapsed, texts)
        has_one_unit &= len({_unit_of(text) for text in set(texts)} - {None}) <= 1
        durations.append(column.durations(unit_column=table.get("unit"), beside=columns))
    unit = units.smallest(each.unit for each in durations)
    bare_unit = stated or (unit if has_one_unit else None)
    if len(columns) == 1:
        return TaskTimes(durations[0].values, unit, summaries, bare_unit)
    try:
        low, likely, high = (each.to(unit) for each in durations)
    except ValueError as error:
        raise table.error(str(error)) from None
    _refuse_disorder(columns, (low > likely) | (likely > high))
    return TaskTimes((low + 4 * likely + high) / 6, unit, summaries, bare_unit, denominator=6)


def _unit_of(text: str) -> str | None:
    return units.time_unit(text.lstrip("0123456789., ").removesuffix("?"))


def _refuse_elapsed(text: str) -> None:
    if _ELAPSED.search(text):
        raise ValueError(
            f"{text[:30]!r} is elapsed time, which needs a calendar; write it as working time"
        )


def _refuse_disorder(columns: list[Column], wrong: NDArray[np.bool_]) -> None:
    low, likely, high = (column.title for column in columns)
    columns[1].refuse(wrong, f"{likely} must lie between {low} and {high}, unlike {{}}")
