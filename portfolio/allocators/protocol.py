"""What an allocator is. The compiled rules in ``rules`` are one implementation."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray


class Allocator(Protocol):
    """Decides which arm gets the next run. Results may be told late and in any order."""

    def ask(self, available: NDArray[np.bool_] | None = None) -> int:
        """Return the number of the arm to run next.

        Args:
            available: A flag per arm, set for those that may be chosen. By default all may.
        """

    def tell(self, arm: int, cost: float | None, work: float = 1.0) -> None:
        """Record a finished run.

        Args:
            arm: The number of the arm that ran.
            cost: Lower is better. None is a failed run.
            work: How long the run took. Given seconds, arms are judged per second.
        """


class ResumableAllocator(Allocator, Protocol):
    """An allocator that can steer a solve, which may be paced by the clock, saved and resumed."""

    def ask(self, available: NDArray[np.bool_] | None = None, progress: float | None = None) -> int:
        """Return the arm to run next. ``progress`` is the share of the solve that has passed."""

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Return all that it has learnt, as arrays by name."""

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Go on from a snapshot."""
