from typing import NamedTuple

import numpy as np
import pytest

from portfolio.kernels.jit import helper, kernel
from portfolio.kernels.references import by_reference


class Limits(NamedTuple):
    low: int
    scale: float


@by_reference
class Tally(NamedTuple):
    values: np.ndarray
    limits: Limits
    total: np.ndarray


@helper
def add(tally, value):
    if value >= tally.limits.low:
        tally.total[0] += value * tally.limits.scale


@kernel
def add_all(tally):
    for value in tally.values:
        add(tally, value)
    return tally.total[0]


@pytest.mark.parametrize(("dtype", "low", "expected"), [(np.int64, 2, 2.5), (np.float32, 3, 1.5)])
def test_kernels_read_fields_and_change_arrays_through_a_reference(dtype, low, expected):
    tally = Tally(np.array([1, 2, 3], dtype), Limits(low, 0.5), np.zeros(1))
    assert add_all(tally) == tally.total[0] == expected
    assert add_all(tally._replace(limits=Limits(0, 1.0))) == expected + 6
