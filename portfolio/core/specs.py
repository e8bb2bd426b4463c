"""What a user asks for as an arm or an allocator, as data. Its text is parsed here, once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from portfolio.core.arm import Arm
from portfolio.core.errors import InputError
from portfolio.core.spaces import Between, OneOf

if TYPE_CHECKING:
    from portfolio.core.problem import Problem


class Range(NamedTuple):
    """The values of a parameter from one end to the other, written as ``2..12``."""

    first: float
    last: float


#: What is given for a parameter: a number, an arm for each of some numbers, or values to search.
Value = float | Range | Between | OneOf


@dataclass(frozen=True)
class Spec:
    """An arm or an allocator by name, with values for some of its parameters."""

    text: str  #: as the user wrote it; results and records show this
    name: str = field(compare=False)
    values: Mapping[str, Value] = field(default_factory=dict, compare=False)
    #: A part of the text that is no ``key=number``. It is a fault only in a name of ours: users'
    #: own solvers and recorded arms may be called anything.
    unreadable: str | None = field(default=None, compare=False)

    @classmethod
    def parse(cls, text: str) -> "Spec":
        """Read ``NAME[:key=value...]``. A value is ``4``, ``2..12``, ``2~12[~log]``, ``2/4``."""
        name, *settings = text.strip().lower().replace(",", ":").split(":")
        values = {}
        for setting in settings:
            key, _, value = setting.partition("=")
            try:
                values[key.strip()] = _value(value)
            except InputError:
                raise
            except ValueError:
                return cls(text, name.strip(), unreadable=setting)
        return cls(text, name.strip(), values)

    @classmethod
    def of(cls, name: str, values: Mapping[str, object]) -> "Spec":
        """Return the spec of one of our arms with these values. Raise ``InputError``."""
        settings = [f"{key}={_text(name, key, value)}" for key, value in values.items()]
        return cls.parse(":".join([name, *settings]))

    def __str__(self) -> str:
        return self.text

    def checked_values(self) -> Mapping[str, Value]:
        """Return the values. Raise ``InputError`` if one could not be read."""
        if self.unreadable is not None:
            raise InputError(f"write {self.name}:key=number, not {self.name}:{self.unreadable}")
        return self.values

    def numbers(self) -> dict[str, float]:
        """Return the values. Raise ``InputError`` unless each is one number."""
        numbers = {}
        for key, value in self.checked_values().items():
            if not isinstance(value, float):
                raise InputError(f"{key} of {self.name} must be one number, not a range")
            numbers[key] = value
        return numbers


class OwnSolver(Hashable, Protocol):
    """A user's function or command, which is to run as an arm."""

    @property
    def name(self) -> str:
        """What results call it."""

    def arm(self, problem: "Problem") -> Arm:
        """Return it as an arm. Raise ``InputError`` if it cannot run on the problem."""

    def to_data(self) -> dict[str, str]:
        """Return what may be saved of it: its name, and a digest of its settings."""


class OwnAllocator(Protocol):
    """A user's class with ``ask`` and ``tell``."""

    @property
    def text(self) -> str:
        """What results call it."""

    @property
    def version(self) -> str:
        """A digest of its code, so that results of other code are not reused."""

    def make(self, arms: int, budget: int, seed: int) -> Any:
        """Return a new instance."""


ArmSpec = Spec | OwnSolver
AllocatorSpec = Spec | OwnAllocator


def _value(text: str) -> Value:
    if "~" in text:
        low, high = text.removesuffix("~log").split("~")
        return Between(float(low), float(high), log=text.endswith("~log"))
    if "/" in text:
        return OneOf(tuple(float(choice) for choice in text.split("/")))
    if ".." in text:
        first, _, last = text.rpartition("..")
        return Range(float(first), float(last))
    return float(text)


def _text(name: str, key: str, value: object) -> str:
    """Write a value as ``_value`` reads it."""
    if isinstance(value, Between):
        return f"{value.low:g}~{value.high:g}" + ("~log" if value.log else "")
    if isinstance(value, Range):
        return f"{value.first:g}..{value.last:g}"
    numbers = value.choices if isinstance(value, OneOf) else [value]
    if not all(isinstance(number, Real) and not isinstance(number, bool) for number in numbers):
        raise InputError(f"{key} of {name} must be a number, or a range or a choice of numbers")
    return "/".join(f"{number:g}" for number in numbers)
