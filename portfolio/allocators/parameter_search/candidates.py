"""Draws positions in a space, among which the search then chooses. Each is a row."""

import numpy as np

from portfolio.core.spaces import Between, OneOf, Space
from portfolio.kernels.jit import Floats

#: A range of up to so many whole numbers has one coordinate for each.
_FEW_VALUES = 100
#: Near another position, each coordinate is moved or drawn afresh with these chances.
_CHANCE_TO_MOVE = 0.7
_CHANCE_TO_REDRAW = 0.15
#: A position that is to be far from others is the best of so many. It keeps off the ends of ranges.
_TRIES_TO_SPREAD = 12
_MARGIN = 0.1


class Candidates:
    """Knows the shape of a space."""

    def __init__(self, space: Space) -> None:
        dimensions = list(space.dimensions.values())
        self.is_choice = np.array([isinstance(each, OneOf) for each in dimensions])
        self._sizes = np.array([len(x.choices) if isinstance(x, OneOf) else 1 for x in dimensions])
        self._grids = {
            parameter: np.array([each.coordinate(value) for value in _whole_values(each)])
            for parameter, each in enumerate(dimensions)
            if isinstance(each, Between) and each.is_whole and each.high - each.low < _FEW_VALUES
        }

    def anywhere(self, count: int, rng: np.random.Generator) -> Floats:
        return self._on_grids(self._uniform(count, rng))

    def near(
        self, centres: Floats, count: int, steps: tuple[float, float], rng: np.random.Generator
    ) -> Floats:
        """Return positions around some centres, at distances between the two ``steps``."""
        starts = centres[rng.integers(len(centres), size=count)]
        shortest, longest = steps
        lengths = shortest * (longest / shortest) ** rng.random((count, 1))
        moves = (rng.random(starts.shape) < _CHANCE_TO_MOVE) & ~self.is_choice
        moved = (starts + lengths * rng.standard_normal(starts.shape)).clip(0.0, 1.0)
        is_redrawn = rng.random(starts.shape) < _CHANCE_TO_REDRAW
        nearby = np.where(moves, moved, starts)
        return self._on_grids(np.where(is_redrawn, self._uniform(count, rng), nearby))

    def far_from(self, others: Floats, rng: np.random.Generator) -> Floats:
        """Return one position that is unlike the others. Without any, it is the middle."""
        drawn = self._uniform(_TRIES_TO_SPREAD, rng)
        inside = _MARGIN + (1 - 2 * _MARGIN) * drawn if len(others) else 0.5
        tries = self._on_grids(np.where(self.is_choice, drawn, inside))
        # Two choices are as far apart as half of a range.
        squares = np.minimum((tries[:, None] - others) ** 2, np.where(self.is_choice, 0.25, 1.0))
        return tries[squares.sum(axis=2).min(axis=1, initial=np.inf).argmax()]

    def _uniform(self, count: int, rng: np.random.Generator) -> Floats:
        shares = rng.random((count, len(self.is_choice)))
        return np.where(self.is_choice, np.floor(shares * self._sizes), shares)

    def _on_grids(self, positions: Floats) -> Floats:
        """Give equal whole numbers equal coordinates, so that none seems new when it is not."""
        for parameter, grid in self._grids.items():
            borders = (grid[:-1] + grid[1:]) / 2
            positions[:, parameter] = grid[borders.searchsorted(positions[:, parameter])]
        return positions


def _whole_values(dimension: Between) -> range:
    return range(int(dimension.low), int(dimension.high) + 1)
