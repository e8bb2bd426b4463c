"""The p-values of a comparison's table, which tests each allocator against the leader."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portfolio.core.comparison import PairedTest


def holm_corrected(rising: Sequence[float]) -> NDArray[np.float64]:
    """Return Holm's correction of p-values that are in rising order. It may exceed 1."""
    tests_left = np.arange(len(rising), 0, -1)
    return np.maximum.accumulate(tests_left * np.array(rising))


def against_leader(tests: Sequence[PairedTest], leader: str) -> dict[str, float]:
    """Return each rival's p, with Holm's correction over the tests that involve the leader.

    The leader was picked from the same data, so Holm's correction alone would find too many
    differences. Each p is therefore also multiplied by half the number of allocators that could
    as well have led: half, since a two-sided test already allows for either of two.
    """
    uncorrected = {}
    for test in tests:
        if test.better == leader:
            uncorrected[test.worse] = test.p
        elif test.worse == leader:
            uncorrected[test.better] = test.p
    rivals = sorted(uncorrected, key=lambda name: uncorrected[name])
    holm = holm_corrected([uncorrected[name] for name in rivals])
    # While rival i is not ruled out, it could have led, as could those after it and the leader.
    could_have_led = np.arange(len(rivals), 0, -1) + 1
    corrected = {}
    for i, name in enumerate(rivals):
        # A rival's p is the lowest level that rules out enough others to leave it significant.
        levels = np.maximum(holm[i:], holm[i] * could_have_led[i:] / 2)
        corrected[name] = min(float(levels.min()), 1.0)
    return corrected
