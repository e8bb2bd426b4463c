"""What a user asks for as an arm or an allocator, as data. Its text is parsed here, once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from portfolio.core.arm import Arm
from portfolio.core.errors import InputError


class Range(NamedTuple):
    """The values of a parameter from one end to the other, written as ``2..12``."""

    first: float
    last: float


@dataclass(frozen=True)
class Spec:
    """An arm or an allocator by name, with values for some of its parameters."""

    text: str  #: as the user wrote it; results and records show this
    name: str = field(compare=False)
    values: Mapping[str, float | Range] = field(default_factory=dict, compare=False)
    #: A part of the text that is no ``key=number``. It is a fault only in a name of ours: users'
    #: own solvers and recorded arms may be called anything.
    unreadable: str | None = field(default=None, compare=False)

    @classmethod
    def parse(cls, text: str) -> "Spec":
        """Read ``NAME[:key=value...]``."""
        name, *settings = text.strip().lower().replace(",", ":").split(":")
        values = {}
        for setting in settings:
            key, _, value = setting.partition("=")
            try:
                values[key.strip()] = _number_or_range(value)
            except ValueError:
                return cls(text, name.strip(), unreadable=setting)
        return cls(text, name.strip(), values)

    def __str__(self) -> str:
        return self.text

    def checked_values(self) -> Mapping[str, float | Range]:
        """Return the values. Raise ``InputError`` if one could not be read."""
        if self.unreadable is not None:
            raise InputError(f"write {self.name}:key=number, not {self.name}:{self.unreadable}")
        return self.values

    def numbers(self) -> dict[str, float]:
        """Return the values. Raise ``InputError`` unless each is one number."""
        numbers = {}
        for key, value in self.checked_values().items():
            if isinstance(value, Range):
                raise InputError(f"{key} of {self.name} must be one number, not a range")
            numbers[key] = value
        return numbers


class OwnSolver(Hashable, Protocol):
    """A user's function or command, which is to run as an arm."""

    @property
    def name(self) -> str:
        """What results call it."""

    def arm(self) -> Arm:
        """Return it as an arm."""

    def to_data(self) -> dict[str, str]:
        """Return what may be saved of it: its name, and a digest of its settings."""


ArmSpec = Spec | OwnSolver


def _number_or_range(text: str) -> float | Range:
    first, dots, last = text.rpartition("..")
    return Range(float(first), float(last)) if dots else float(text)
