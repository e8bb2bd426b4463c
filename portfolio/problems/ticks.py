"""Fractions as whole numbers of ticks, so that sums and comparisons are exact."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from portfolio.protocols import Cost
from portfolio.text import Text

Indices = NDArray[np.int64]
#: Raises for the first value that is marked, with a message in which ``{}`` stands for it.
Refuse = Callable[[NDArray[np.bool_], str], None]

#: The usual names of a column of durations.
DURATION = (
    "duration processing_time process_time proc_time processingtime run_time runtime time dur "
    "processing hours minutes days length"
)
#: All values together, in ticks. CP-SAT reports in floats, which are exact up to here.
_MAX_TOTAL = 2**53
_MAX_DECIMALS = 9


def in_ticks(values: NDArray[np.float64], refuse: Refuse, what: str) -> tuple[Indices, int]:
    """Return the values in ticks, and the ticks per unit. Only a tenth decimal is rounded away."""
    for decimals in range(_MAX_DECIMALS + 1):
        ticks = np.rint(np.clip(values, -_MAX_TOTAL, _MAX_TOTAL) * 10**decimals)
        refuse(np.abs(ticks).cumsum() >= _MAX_TOTAL, f"with {{}}, the {what} pass 15 digits")
        if (np.abs(ticks / 10**decimals - values) <= 0.5 / 10**_MAX_DECIMALS).all():
            break
    return ticks.astype(np.int64), 10**decimals


def in_units(ticks: int | np.integer, per_unit: int) -> Cost:
    whole, rest = divmod(int(ticks), per_unit)
    return int(ticks) / per_unit if rest else whole


def file_refusal(text: Text, values: NDArray[np.float64]) -> Refuse:
    """Refuse a value for what it does to a total, which no single line is to blame for."""

    def refuse(wrong: NDArray[np.bool_], message: str) -> None:
        if wrong.any():
            raise text.error(message.format(f"{values[wrong.argmax()]:.15g}"))

    return refuse
