"""Turns what any reader of projects has found into an instance."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from portfolio.io.names import Name
from portfolio.io.text import Text
from portfolio.problems.scheduling.amounts import in_parts
from portfolio.problems.scheduling.project.instance import ProjectInstance
from portfolio.problems.scheduling.ticks import file_refusal, in_ticks


@dataclass
class Draft:
    text: Text
    names: Sequence[Name]
    durations: list[float] = field(default_factory=list)
    demands: list[list[float]] = field(default_factory=list)
    capacities: list[float] = field(default_factory=list)
    pairs: list[tuple[int, int]] = field(default_factory=list)
    lags: list[float] | None = (
        None  #: per pair; without them, the second waits for the first to end
    )
    release: float = 0

    def finish(self, resources: Sequence[str] = (), **more: Any) -> ProjectInstance:
        size = len(self.names)
        times = np.array([*self.durations, *(self.lags or ()), self.release], np.float64)
        scaled, ticks = in_ticks(times, file_refusal(self.text, times), "times")
        amounts = np.array([*self.demands, self.capacities], np.float64)
        amounts = amounts.reshape(size + 1, len(self.capacities))
        needs = np.empty(amounts.shape, np.int64)
        parts = []
        for resource, column in enumerate(amounts.T):
            needs[:, resource], per_unit = in_parts(column, file_refusal(self.text, column))
            parts.append(per_unit)
        pairs = np.array(self.pairs, np.int64).reshape(-1, 2)
        lags = scaled[pairs[:, 0]] if self.lags is None else scaled[size:-1]
        return ProjectInstance(
            self.text.stem,
            "rcpsp" if self.lags is None else "rcpspmax",
            self.names,
            scaled[:size],
            np.column_stack((pairs, lags)),
            needs[:-1],
            needs[-1],
            resources or [f"resource {i + 1}" for i in range(len(self.capacities))],
            ticks,
            parts,
            int(scaled[-1]),
            **more,
        )
