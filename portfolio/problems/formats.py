"""What a file format and a family of problems must offer to be registered."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields

from portfolio.errors import InputError
from portfolio.protocols import Arm, Problem, Source
from portfolio.text import Text

#: How sure a format can be of a file: a guess, a layout that fits, or a telltale name or keyword.
UNLIKE, GUESSED, FITTING, CERTAIN = range(4)


@dataclass(frozen=True)
class ReadOptions:
    """The options that change what a file means."""

    open: bool = False
    start: str | int | None = None
    end: str | int | None = None
    instance: str | None = None

    def __post_init__(self) -> None:
        for name in "start", "end", "instance":
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        object.__setattr__(self, "open", bool(self.open))

    def allow_only(self, *names: str, kind: str) -> None:
        for option in fields(self):
            if option.name not in names and getattr(self, option.name) is not option.default:
                raise InputError(f"--{option.name} does not apply to {kind}")


@dataclass(frozen=True)
class Format:
    name: str
    summary: str
    #: How sure it is that the file is in this format. The surest one reads it.
    recognises: Callable[[Text], int]
    read: Callable[[Text, ReadOptions, Source], Problem]


@dataclass(frozen=True)
class Family:
    """The problems that share a model and its arms."""

    name: str
    formats: Sequence[Format]
    arms: Callable[[], Sequence[Arm]]
    #: By kind of problem. Each takes the size, ``rng`` and its own options, and returns a file.
    generators: Mapping[str, Callable[..., str]]
