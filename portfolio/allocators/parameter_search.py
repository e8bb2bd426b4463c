"""Chooses the values of one arm's parameters, run by run."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from portfolio.core.spaces import Position, Space


class ParameterSearch:
    """Draws positions evenly. Results may be told late and in any order."""

    def __init__(self, space: Space) -> None:
        self._space = space

    def ask(self, seed: int, progress: float) -> Position:
        """Return the position for a run with this seed, when that share of the solve has passed."""
        return self._space.random_position(seed)

    def tell(self, position: Position, cost: float | None, work: float = 1.0) -> None:
        """Record a finished run. Lower cost is better; None is a failed run."""

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Return all that it has learnt, as arrays by name."""
        return {}

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Go on from a snapshot."""
