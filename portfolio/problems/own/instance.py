"""The instance of a user's own problem, as their functions are given it."""

import hashlib
import pickle
import weakref
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from portfolio.core.plain_data import digest
from portfolio.io.tables.sources import is_frame
from portfolio.problems.own.code import UserCode
from portfolio.workers.janitor import scratch_folder

_SCALARS = frozenset({bool, int, float, str})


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


def content_digest(value: Any) -> str | None:
    """Return a digest of an object's plain data, which unlike its pickle is alike in any process.

    Objects of other classes are left out, since they may hold caches or addresses.
    """
    try:
        return digest(_content(value))
    except RecursionError:
        return None


def _content(item: Any) -> Any:
    if type(item) in _SCALARS:
        return item
    if isinstance(item, list | tuple):
        return item if _SCALARS.issuperset(map(type, item)) else list(map(_content, item))
    if isinstance(item, set | frozenset):
        return sorted(map(_content, item), key=repr)
    if isinstance(item, dict):
        return sorted(map(_content, item.items()), key=repr)
    if isinstance(item, np.ndarray | np.generic) and item.dtype.kind in "biufU":
        return item.shape, hashlib.sha1(item.tobytes(), usedforsecurity=False).hexdigest()
    if is_dataclass(item) and not isinstance(item, type):
        return [_content(getattr(item, each.name)) for each in fields(item) if each.init]
    if is_frame(item):
        return item.to_csv()
    return None
