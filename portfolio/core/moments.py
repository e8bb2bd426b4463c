"""The mean and spread of costs, and the Gumbel distribution that matches them."""

import math
from typing import NamedTuple

import msgspec
import numpy as np

#: The Gumbel scale per standard deviation.
SCALE_PER_DEVIATION = math.sqrt(6) / math.pi


class Gumbel(NamedTuple):
    """A distribution of minima: P(cost <= c) = 1 - exp(-exp((c - location) / scale))."""

    location: float
    scale: float

    @classmethod
    def by_moments(cls, mean: float, deviation: float) -> "Gumbel":
        """Return the one with this mean and standard deviation."""
        scale = SCALE_PER_DEVIATION * deviation
        return cls(mean + np.euler_gamma * scale, scale)


class Moments(msgspec.Struct):
    """The count, mean and squared deviations of numbers that come one by one (Welford, 1962)."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        step = value - self.mean
        self.mean += step / self.count
        self.squares += step * (value - self.mean)

    @property
    def deviation(self) -> float:
        """The sample standard deviation. It needs two numbers."""
        return math.sqrt(self.squares / (self.count - 1))
