"""The values that an arm's parameters may take, among which a solve searches."""

import math
import random
import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import msgspec

from portfolio.core.errors import InputError

#: A point of a space, with a coordinate per parameter. That of a range is from 0 to 1, and that of
#: a choice is its index. Unlike the values, it can always be stored and sent.
Position = tuple[float, ...]
#: A value as results and records hold it.
PlainValue = str | int | float | bool | None
_MOST_CHOICES = 1000
_LARGEST_END = 1e100
#: Values are rounded to so many digits, so that what results show is what was run.
_DIGITS = 12


@dataclass(frozen=True)
class Between:
    """The numbers from ``low`` to ``high``. They are whole if both ends are."""

    low: float
    high: float
    log: bool = False  #: whether equal ratios count as equally far apart

    def __post_init__(self) -> None:
        for end in self.low, self.high:
            is_number = isinstance(end, Real) and not isinstance(end, bool)
            if not is_number or not abs(end) <= _LARGEST_END:
                raise InputError(f"the ends of a range must be finite numbers, not {end!r}")
        if self.low > self.high:
            raise InputError(f"a range's low end {self.low} is above its high end {self.high}")
        if self.log and self.low <= 0:
            raise InputError(f"a range on a log scale must start above 0, not at {self.low}")

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, Integral) and isinstance(self.high, Integral)

    def value(self, coordinate: float) -> float:
        """Return the number at a coordinate from 0 to 1."""
        first, last = self._scaled_ends()
        scaled = first + coordinate * (last - first)
        number = math.exp(scaled) if self.log else scaled
        if self.is_whole:
            return int(min(max(round(number), self.low), self.high))
        return float(min(max(float(f"{number:.{_DIGITS}g}"), self.low), self.high))

    def coordinate(self, value: Any) -> float | None:
        """Return where a value lies, or None if it is not in the range."""
        if not isinstance(value, int | float) or not self.low <= value <= self.high:
            return None
        first, last = self._scaled_ends()
        scaled = math.log(value) if self.log else value
        return (scaled - first) / (last - first) if last > first else 0.5

    def random_coordinate(self, rng: random.Random) -> float:
        return rng.random()

    def _scaled_ends(self) -> tuple[float, float]:
        """Whole numbers reach half a step beyond each end, so that the ends get a full share."""
        margin = 0.5 if self.is_whole else 0.0
        first = self.low - margin
        last = self.high + margin
        return (math.log(first), math.log(last)) if self.log else (first, last)


@dataclass(frozen=True)
class OneOf:
    """Some values, in no order."""

    choices: tuple[Any, ...]

    def __post_init__(self) -> None:
        if not 1 <= len(self.choices) <= _MOST_CHOICES:
            raise InputError(f"expected from 1 to {_MOST_CHOICES} choices, not {len(self.choices)}")

    def value(self, coordinate: float) -> Any:
        """Return the choice with that index."""
        return self.choices[int(coordinate)]

    def coordinate(self, value: Any) -> float | None:
        """Return the index of the choice that results show as this value, or None."""
        for index, choice in enumerate(self.choices):
            if plain_value(choice) == value:
                return float(index)
        return None

    def random_coordinate(self, rng: random.Random) -> float:
        return float(rng.randrange(len(self.choices)))


Dimension = Between | OneOf


class Space(msgspec.Struct, frozen=True):
    """An arm's searched parameters, by name. Without any, it is false."""

    dimensions: Mapping[str, Dimension] = msgspec.field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.dimensions)

    def values(self, position: Position) -> dict[str, Any]:
        """Return the values at a position, as the arm is given them."""
        pairs = zip(self.dimensions.items(), position, strict=True)
        return {name: dimension.value(coordinate) for (name, dimension), coordinate in pairs}

    def plain_values(self, position: Position) -> dict[str, PlainValue]:
        """Return the values at a position, as results show them."""
        return {name: plain_value(value) for name, value in self.values(position).items()}

    def position(self, values: Mapping[str, PlainValue]) -> Position | None:
        """Return the position of values that a result shows, or None if they lie outside."""
        coordinates = []
        for name, dimension in self.dimensions.items():
            coordinate = dimension.coordinate(values[name]) if name in values else None
            if coordinate is None:
                return None
            coordinates.append(coordinate)
        return tuple(coordinates)

    def random_position(self, seed: int) -> Position:
        """Return a position drawn evenly from the whole space."""
        rng = random.Random(seed)
        return tuple(dimension.random_coordinate(rng) for dimension in self.dimensions.values())


def between(low: float, high: float, *, log: bool = False) -> Between:
    """Return a range of values for a parameter of ``portfolio.arm``.

    Args:
        low: The lowest value. If both ends are ``int``, so is every value.
        high: The highest value.
        log: Whether to search on a log scale, as suits a range of several powers of ten.
    """
    return Between(low, high, log)


def one_of(*choices: Any) -> OneOf:
    """Return the choices for a parameter of ``portfolio.arm``.

    Args:
        choices: Any values, or one list of them. Results show a function or a class by its name.
    """
    if len(choices) == 1 and isinstance(choices[0], list | range):
        return OneOf(tuple(choices[0]))
    return OneOf(choices)


def plain_value(value: Any) -> PlainValue:
    """Return a value as text, a number, a truth value or None."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    # An object's address would differ from one process to the next.
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(getattr(value, "__name__", value)))
