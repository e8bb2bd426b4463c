"""Fractions as whole numbers of ticks, so that sums and comparisons are exact."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from portfolio.core.arm import Cost

Indices = NDArray[np.int64]
#: Raises for the first value that is marked, with a message in which ``{}`` stands for it.
Refuse = Callable[[NDArray[np.bool_], str], None]

#: The usual names of a column of durations.
DURATION = (
    "duration processing_time process_time proc_time processingtime run_time runtime time dur "
    "processing hours minutes days length"
)
#: All values together, in ticks. CP-SAT reports in floats, which are exact up to here.
MAX_TOTAL = 2**53
#: Later than any time: the due date or the deadline of a job that has none.
NEVER = 2**60
_MIN_DECIMALS = 4
_MAX_DECIMALS = 9


def in_ticks(values: NDArray[np.float64], refuse: Refuse, what: str) -> tuple[Indices, int]:
    """Return the values in ticks, and the ticks per unit.

    They are rounded to nine decimals, or to as few as four if their sum needs the digits.
    """
    for decimals in range(_MAX_DECIMALS + 1):
        finer = np.rint(np.clip(values, -MAX_TOTAL, MAX_TOTAL) * 10**decimals)
        too_long = np.abs(finer).cumsum() >= MAX_TOTAL
        if too_long.any() and decimals > _MIN_DECIMALS:
            break
        refuse(too_long, f"with {{}}, the {what} pass 15 digits")
        ticks = finer
        per_unit = 10**decimals
        if (np.abs(ticks / per_unit - values) <= 0.5 / 10**_MAX_DECIMALS).all():
            break
    return ticks.astype(np.int64), per_unit


def in_units(ticks: int | np.integer, per_unit: int) -> Cost:
    """Return ticks in the user's unit, as a whole number if it is one."""
    whole, rest = divmod(int(ticks), per_unit)
    return int(ticks) / per_unit if rest else whole
