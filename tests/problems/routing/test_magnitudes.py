"""The quick scans of a matrix, against plain arithmetic."""

import math

import numpy as np
import pytest

from portfolio.problems.routing.tour.magnitudes import largest_magnitude, octaves
from portfolio.problems.routing.tour.stand_ins import _cheapest_exits

WEIGHTS = [0.0, -0.0, 5e-324, 3e-310, 2.0**-1022, 0.5, 1.0, 3.0, -7.0, 1e15, 1.7e308, math.inf]


@pytest.mark.parametrize("seed", range(20))
def test_scans_agree_with_plain_arithmetic(seed):
    rng = np.random.default_rng(seed)
    weights = rng.choice(rng.choice(WEIGHTS, 5), (4, 4))
    cells = weights.ravel().tolist()

    exponents = {math.frexp(cell)[1] for cell in cells if 0 < cell < math.inf}
    assert octaves(weights).tolist() == sorted(exponents)
    for limit in 1.0, 1e15, math.inf:
        magnitudes = [abs(cell) for cell in cells if cell < limit]
        assert largest_magnitude(weights, limit) == max(magnitudes, default=0.0)
    exits = [np.delete(row, stop).min() for stop, row in enumerate(weights)]
    assert _cheapest_exits(weights).tolist() == exits
