"""What the benchmark layouts for vehicles share: rows of numbers, and the fleet."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.numerals import MAX_NUMBER, Numbers
from portfolio.io.text import Text
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.building import with_fleet
from portfolio.problems.routing.fleet.data import NO_DEPOT, Timing, Vehicles

#: What these layouts call their one kind of load.
LOAD = "demand"
#: And their vehicles, if all are alike.
VEHICLE = "vehicle"


class Rows:
    """Lines that each hold the same columns of numbers."""

    def __init__(self, numbers: Numbers, titles: Sequence[str]) -> None:
        self._numbers = numbers
        self._titles = list(titles)
        lines, counts = numbers.rows()
        is_uneven = counts != len(titles)
        if is_uneven.any():
            row = int(is_uneven.argmax())
            message = f"expected {len(titles)} values ({', '.join(titles)}), found {counts[row]}"
            raise numbers.text.error(message, int(lines[row]))
        self._table = numbers.values.reshape(-1, len(titles))

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, title: str) -> NDArray[np.float64]:
        return self._table[:, self._titles.index(title)].copy()

    def refuse(self, title: str, is_wrong: NDArray[np.bool_], message: str) -> None:
        """Raise for the first row that is marked wrong. Its value takes the place of ``{}``."""
        marks = np.zeros(self._table.shape, np.bool_)
        marks[:, self._titles.index(title)] = is_wrong
        self._numbers.refuse(marks.ravel(), message)

    def amounts(self, title: str) -> NDArray[np.float64]:
        """Return a column whose values must be from 0 to 1e15."""
        values = self[title]
        is_wrong = (values < 0) | (values > MAX_NUMBER)
        self.refuse(title, is_wrong, f"the {title} must be from 0 to 1e15, not {{}}")
        return values

    def ids(self, title: str) -> list[int]:
        """Return a column of whole numbers, of which no two are the same."""
        values = self.amounts(title)
        self.refuse(title, values % 1 != 0, f"the {title} must be a whole number, not {{}}")
        is_repeated = np.ones(len(self), np.bool_)
        is_repeated[np.unique(values, return_index=True)[1]] = False
        self.refuse(title, is_repeated, f"{title} {{}} is listed twice")
        return list(map(int, values))

    def windows(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the columns ``ready time`` and ``due time``. The latter may be infinite."""
        opens = self.amounts("ready time")
        closes = self["due time"]
        self.refuse("due time", closes < opens, "the due time {} is before the ready time")
        closes[closes > MAX_NUMBER] = np.inf
        return opens, closes


def with_vehicles(
    text: Text,
    data: RoutingData,
    vehicles: Vehicles,
    *,
    demand: NDArray[np.float64] | None = None,
    timing: Timing | None = None,
    depots: Sequence[int] = (),
    is_open: bool = False,
) -> RoutingData:
    """Return a file's stops and legs with a fleet, which carries one kind of load or none."""
    if is_open:
        vehicles = replace(vehicles, end=np.full(len(vehicles), NO_DEPOT))
    loads = [] if demand is None else [LOAD]
    try:
        return with_fleet(data, vehicles, loads=loads, demand=demand, timing=timing, depots=depots)
    except InputError as error:
        raise text.error(str(error)) from None
