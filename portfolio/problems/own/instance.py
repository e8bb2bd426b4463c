"""The instance of a user's own problem, as their functions are given it."""

import pickle
import weakref
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import cloudpickle

from portfolio.problems.own.code import UserCode
from portfolio.workers.janitor import scratch_folder


class Instance(ABC):
    """Gives each call its own copy, so that no solver can change what another one sees."""

    @property
    @abstractmethod
    def original(self) -> Any:
        """The user's object."""

    def copy(self) -> Any:
        """Return a copy. An object that cannot be pickled is shared instead."""
        return self.original if self._pickle is None else pickle.loads(self._pickle)

    @cached_property
    def _pickle(self) -> bytes | None:
        original = self.original
        try:
            return cloudpickle.dumps(original)
        except Exception:
            return None


class GivenInstance(Instance):
    """An object that was passed in Python."""

    def __init__(self, value: Any) -> None:
        self._value = value

    @property
    def original(self) -> Any:
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return GivenInstance, (self._value,)


class FileInstance(Instance):
    """A file, which each process reads once with the user's function. Without one, it is a path."""

    def __init__(self, path: Path, content: bytes, read: UserCode | None) -> None:
        self._path = path
        self._content = content
        self._read = read

    @cached_property
    def original(self) -> Any:
        path = self._readable_path()
        return path if self._read is None else self._read.load()(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return FileInstance, (self._path, self._content, self._read)

    def _readable_path(self) -> Path:
        """Return the user's own file if it is here and unchanged, and otherwise a copy."""
        with suppress(OSError):
            if self._path.is_absolute() and self._path.read_bytes() == self._content:
                return self._path
        scratch = ExitStack()
        copy = scratch.enter_context(scratch_folder()) / self._path.name
        weakref.finalize(self, scratch.close)
        copy.write_bytes(self._content)
        return copy
