"""The p-values of a comparison's table, which tests each allocator against the leader."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def against_leader(tests: Sequence[Mapping[str, Any]], leader: str) -> dict[str, float]:
    """Return each rival's p, with Holm's correction over the tests that involve the leader.

    The leader was picked from the same data, so Holm's correction alone would find too many
    differences. Each p is therefore also multiplied by half the number of allocators that could
    as well have led: half, since a two-sided test already allows for either of two.
    """
    raw = {
        test["worse"] if test["better"] == leader else test["better"]: test["p"]
        for test in tests
        if leader in (test["better"], test["worse"])
    }
    rivals = sorted(raw, key=lambda name: raw[name])
    # When Holm's method comes to rival i, so many rivals are left.
    left = np.arange(len(rivals), 0, -1)
    holm = np.maximum.accumulate(left * np.array([raw[name] for name in rivals]))
    picking = (left + 1) / 2
    # A rival's p is the lowest level that rules out enough others to leave it significant.
    return {
        name: min(float(np.maximum(holm[i:], holm[i] * picking[i:]).min()), 1.0)
        for i, name in enumerate(rivals)
    }
