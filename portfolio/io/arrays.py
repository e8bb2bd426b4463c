"""Turns the arrays, lists, data frames and series that users pass into checked numbers and names.

None of the rules for files applies here: a name is exactly what was given. An error names the
parameter and the place, as in ``durations[2] is -1; expected at least 0``.

pandas is never imported. A user who passes a frame has imported it already.
"""

import datetime
import math
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.core.errors import InputError
from portfolio.io.cells import imported_pandas
from portfolio.io.names import Name
from portfolio.io.numerals import MAX_NUMBER

Named = Sequence[Name] | None
#: The length of each axis, or None where any will do.
Shape = tuple[int | None, ...]


def as_numbers(
    parameter: str,
    given: ArrayLike,
    shape: Shape,
    *,
    lowest: float = -MAX_NUMBER,
    highest: float = MAX_NUMBER,
) -> NDArray[np.float64]:
    """Return a new array of that shape, with every value from ``lowest`` to ``highest``."""
    values = as_floats(parameter, given, shape)
    refuse_outside(parameter, values, lowest, highest)
    return values


def as_floats(parameter: str, given: ArrayLike, shape: Shape) -> NDArray[np.float64]:
    """Return a new array of that shape, in which a missing or masked value is NaN.

    An axis may be empty only where ``shape`` says 0. Dates and timedeltas are refused, since their
    unit is for the user to choose.
    """
    try:
        cells = np.asarray(given)
    except (TypeError, ValueError):
        raise InputError(f"{parameter} must be an array whose rows are equally long") from None
    _check_shape(parameter, cells.shape, shape)
    if cells.dtype.kind in "biuf":
        values = np.array(cells, np.float64, order="C")
    else:
        values = np.empty(cells.shape)
        for index, cell in np.ndenumerate(cells):
            values[index] = as_float(_place(parameter, index), cell)
    if isinstance(given, np.ma.MaskedArray):
        values[np.ma.getmaskarray(given)] = np.nan
    return values


def as_float(place: str, value: Any) -> float:
    """Return one value as a float, or NaN if it is missing. ``place`` is such as ``jobs[2][0]``."""
    if isinstance(value, datetime.timedelta | np.timedelta64):
        raise InputError(
            f"{place} is a timedelta; divide by a unit to get numbers, such as by "
            "numpy.timedelta64(1, 'm') for minutes"
        )
    if isinstance(value, datetime.date | datetime.time | np.datetime64):
        raise InputError(
            f"{place} is a date or a time of day; subtract the start and divide by a unit to get "
            "numbers, such as by numpy.timedelta64(1, 'm') for minutes"
        )
    if _is_missing(value):
        return math.nan
    if isinstance(value, np.generic):
        value = value.item()
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{place} is {value!r:.40}; expected a number") from None


def refuse_outside(
    parameter: str, values: NDArray[np.float64], lowest: ArrayLike, highest: ArrayLike
) -> None:
    """Refuse NaN, and values beyond the limits. A limit may be a list with one for each column."""
    refuse_first(parameter, values, np.isnan(values), "a number")
    for limits, wrong, wording in (
        (lowest, np.less(values, lowest), "at least"),
        (highest, np.greater(values, highest), "at most"),
    ):
        index = first_marked(wrong)
        if index is not None:
            limit = np.broadcast_to(limits, values.shape)[index]
            refuse_first(parameter, values, wrong, f"{wording} {limit:g}")


def refuse_first(
    parameter: str, values: NDArray[Any], wrong: NDArray[np.bool_], expected: str
) -> None:
    """Raise for the first value that is marked wrong. ``expected`` is such as ``at least 0``."""
    index = first_marked(wrong)
    if index is not None:
        raise InputError(f"{_place(parameter, index)} is {values[index]:.15g}; expected {expected}")


def first_marked(marks: NDArray[np.bool_]) -> tuple[int, ...] | None:
    """Return the index of the first true value, row by row, or None if there is none."""
    if not marks.any():
        return None
    return tuple(int(each) for each in np.unravel_index(marks.argmax(), marks.shape))


def as_name(place: str, given: Any) -> Name:
    """Return text as it is, a whole number as an ``int``, and anything else as it prints."""
    if _is_missing(given) or not str(given).strip():
        raise InputError(f"{place} is {given!r}; expected a name")
    if isinstance(given, str | bool | np.timedelta64):
        return str(given)
    if isinstance(given, Integral):
        return int(given)
    if isinstance(given, Real) and float(given).is_integer():
        return int(float(given))
    return str(given)


def distinct_names(parameter: str, given: Iterable[Any] | None, count: int) -> Sequence[Name]:
    """Return ``count`` names that can be told apart in print. Without any, number from 0."""
    if given is None:
        return range(count)
    if isinstance(given, Set | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"{parameter} must be a list of {count} names")
    names = [as_name(f"{parameter}[{index}]", name) for index, name in enumerate(given)]
    if len(names) != count:
        raise InputError(f"{parameter} must have {count} names, not {len(names)}")
    first_use: dict[str, int] = {}
    for index, name in enumerate(names):
        first = first_use.setdefault(str(name).strip(), index)
        if first != index:
            raise InputError(
                f"{parameter}[{index}] is {name!r}, like {parameter}[{first}]; names must differ"
            )
    return names


def row_labels(parameter: str, given: Any) -> Sequence[Name] | None:
    """Return the index of a frame or a series. None if it has only 0, 1, 2..., or is neither."""
    return _labels(parameter, given, "index")


def column_labels(parameter: str, given: Any) -> Sequence[Name] | None:
    """Return the titles of a frame's columns. None if it has only 0, 1, 2..., or is no frame."""
    return _labels(parameter, given, "columns")


def aligned(
    parameter: str,
    given: Any,
    rows: Sequence[Name] | None = None,
    columns: Sequence[Name] | None = None,
) -> Any:
    """Return a frame or a series with its rows and columns in the order of these names.

    Labels that are not those names are refused, unless they only count from 0. Whatever has no
    labels is returned as it is.
    """
    if rows is not None and _has_axis(given, "index"):
        given = given.iloc[_order(parameter, given, "index", rows)]
    if columns is not None and _has_axis(given, "columns"):
        given = given.iloc[:, _order(parameter, given, "columns", columns)]
    return given


def _order(parameter: str, given: Any, axis: str, names: Sequence[Name]) -> list[int]:
    """Return the position of each name along an axis of a frame."""
    count = len(getattr(given, axis))
    labels = _labels(parameter, given, axis)
    # By their text, since a frame from a CSV file has the index 1, 2 but the columns "1", "2".
    positions = {str(label): index for index, label in enumerate(labels or range(count))}
    wanted = [str(name) for name in names]
    if positions.keys() == set(wanted):
        return [positions[name] for name in wanted]
    if labels is None:
        return list(range(count))
    for name in names:
        if str(name) not in positions:
            raise InputError(f"{parameter}.{axis} lacks the label {name!r}")
    raise InputError(f"{parameter}.{axis} must have {len(names)} labels, not {count}")


def _labels(parameter: str, given: Any, axis: str) -> Sequence[Name] | None:
    if not _has_axis(given, axis):
        return None
    labels = getattr(given, axis).tolist()
    if labels == list(range(len(labels))):
        return None
    return distinct_names(f"{parameter}.{axis}", labels, len(labels))


def _has_axis(given: Any, axis: str) -> bool:
    pandas = imported_pandas()
    if pandas is None:
        return False
    is_series = isinstance(given, pandas.Series)
    return isinstance(given, pandas.DataFrame) or (is_series and axis == "index")


def _is_missing(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    pandas = imported_pandas()
    return value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT))


def _check_shape(parameter: str, found: tuple[int, ...], wanted: Shape) -> None:
    fits = len(found) == len(wanted) and all(
        length > 0 if required is None else length == required
        for length, required in zip(found, wanted, strict=True)
    )
    if not fits:
        lengths = ", ".join("any" if length is None else str(length) for length in wanted)
        raise InputError(f"{parameter} must have the shape ({lengths}), not {found}")


def _place(parameter: str, index: tuple[int, ...]) -> str:
    return f"{parameter}{list(index)}" if index else parameter
