"""The ask/tell seam that every allocator stands behind."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.allocators.tally import LAUNCHED, new_tally, record
from portfolio.errors import InputError
from portfolio.jit import Flags


class Parameter(NamedTuple):
    default: float
    lowest: float
    highest: float


class Allocator(ABC):
    """Decides which arm gets the next run.

    Results may be told late and in any order. The costs of ``drifting`` arms change as the
    search goes on, so only their latest ones are fitted.
    """

    PARAMETERS: ClassVar[Mapping[str, Parameter]] = {}

    def __init__(
        self,
        arms: int,
        budget: int,
        seed: int = 0,
        drifting: Sequence[int] = (),
        parameters: Mapping[str, float] | None = None,
    ) -> None:
        self.budget = budget
        self.tally = new_tally(arms, seed, drifting)
        self.parameters = {key: parameter.default for key, parameter in self.PARAMETERS.items()}
        for key, value in (parameters or {}).items():
            if key not in self.PARAMETERS:
                known = ", ".join(self.PARAMETERS) or "none"
                raise InputError(f"the allocator has no parameter {key!r}; it has {known}")
            _, lowest, highest = self.PARAMETERS[key]
            if not lowest <= value <= highest:
                raise InputError(f"{key} must be from {lowest:g} to {highest:g}, not {value:g}")
            self.parameters[key] = float(value)
        self._all = np.ones(arms, np.bool_)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return the arrays that hold all that it has learnt. Copy into them to restore it."""
        return self.tally._asdict()

    def ask(self, available: Flags | None = None, progress: float | None = None) -> int:
        """Return the arm to run next. ``progress`` defaults to the share of budget used."""
        available = self._all if available is None else np.array(available, np.bool_)
        if available.shape != self._all.shape or not available.any():
            raise ValueError(f"Expected {len(self._all)} flags with one set, got {available}.")
        launched = self.tally.arms[:, LAUNCHED]
        if progress is None:
            progress = launched.sum() / self.budget
        arm = self._choose(available, min(float(progress), 1.0))
        launched[arm] += 1
        return arm

    def tell(self, arm: int, cost: float | None, work: float = 1.0) -> None:
        """Record a finished run. Lower cost is better; None is a failed run."""
        if not 0 <= arm < len(self._all):
            raise ValueError(f"Expected an arm from 0 to {len(self._all) - 1}, got {arm}.")
        known = float(cost) if cost is not None and math.isfinite(cost) else math.inf
        record(self.tally, int(arm), known, float(work))

    @abstractmethod
    def _choose(self, available: Flags, progress: float) -> int: ...
