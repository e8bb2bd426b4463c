"""Turns what any reader of jobs with due dates has found into an instance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Name
from portfolio.io.text import Text
from portfolio.problems.scheduling.one_machine.instance import TardinessInstance
from portfolio.problems.scheduling.ticks import file_refusal, in_ticks

Values = NDArray[np.float64]


def build(
    text: Text,
    name: str,
    names: Sequence[Name],
    columns: Sequence[Values],
    setup: Values | None = None,
    **more: Any,
) -> TardinessInstance:
    """``columns`` are the durations, weights and due dates."""
    (duration, weight, due), size = columns, len(names)
    times = np.concatenate((duration, due, () if setup is None else setup.ravel()))
    scaled, ticks = in_ticks(times, file_refusal(text, times), "times")
    weights, parts = in_ticks(weight, file_refusal(text, weight), "weights")
    setups = scaled[2 * size :].reshape(-1, size) if scaled[2 * size :].any() else None
    return TardinessInstance(
        name, names, scaled[:size], weights, scaled[size : 2 * size], setups, ticks, parts, **more
    )
