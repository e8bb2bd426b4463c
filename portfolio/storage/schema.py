"""The documents in a record of format 2.

==============  ==========================================================
``instance``    ``StoredInstance``, whose data has its family's ``data_type``
``settings``    ``StoredSettings``
``state``       ``engine.state.State``, or null before the first checkpoint
``versions``    of Python and the libraries, by name
``experience``  ``Experience.to_data()``, or null
==============  ==========================================================

Every field of these types is stored under its name, and checked against its type on reading. A new
field with a default leaves old records readable. Any other change needs a new format and a
migration; ``tests/storage/test_schema.py`` notices.
"""

from typing import Any, TypeVar

import msgspec
import numpy as np

from portfolio.core.arm import Solution

Document = TypeVar("Document")


class StoredFile(msgspec.Struct):
    """The text that an instance was read from."""

    name: str
    content: str


class StoredInstance(msgspec.Struct):
    """The problem, as validated data. Opening it reads no file, so no rule of reading applies."""

    family: str
    data: Any
    read: dict[str, Any] | None = None  #: what reading made of the user's tables
    initial: Solution | None = None
    file: StoredFile | None = None  #: only if a user's command is to be given it


class StoredSettings(msgspec.Struct):
    """The options that decide the result. A user's solver is only a name and a digest."""

    budget: int | None
    time_limit: float | None
    target: float | None
    stall: int | None
    seed: int
    allocator: str
    arms: list[str | dict[str, str]] | None
    effort: float
    combine: bool
    window: int | None
    own_allocator: bool = False  #: whether ``allocator`` names a user's class


def converted(document: Any, kind: type[Document]) -> Document:
    """Return a document as its type. Raise ``ValueError`` if it does not fit."""
    return msgspec.convert(document, kind, dec_hook=_array, str_keys=True)


def _array(kind: Any, value: Any) -> np.ndarray:
    """Let an array through. The record has unpacked it already."""
    if not isinstance(value, np.ndarray):
        raise TypeError("Expected an array")
    return value
