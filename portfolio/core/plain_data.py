"""Any value as JSON, and digests of such values."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from inspect import getattr_static
from typing import Any

import msgspec


def as_json(value: Any) -> str:
    """Return JSON in which arrays are lists, and other objects their fields or their ``repr``."""
    try:
        return _dumped(value, _with_fields)
    except (ValueError, RecursionError):
        # The fields of some object lead back to it.
        return _dumped(value, _plain)


def digest(*parts: Any) -> str:
    """Return twelve hexadecimal digits that change whenever any part does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:12]


def data_digest(data: Any) -> str:
    """Return a digest of a problem's data, which is a dataclass of numbers, text and arrays."""
    return digest(msgspec.to_builtins(data, enc_hook=_array_digest))


def _array_digest(item: Any) -> Any:
    if isinstance(item, range):
        return list(item)
    if not item.shape:
        return item.item()
    return item.shape, hashlib.sha1(item.tobytes(), usedforsecurity=False).hexdigest()


def _dumped(value: Any, convert: Callable[[Any], Any]) -> str:
    try:
        return json.dumps(value, default=convert)
    except TypeError:
        return json.dumps(_with_text_keys(value), default=convert)


def _with_fields(item: Any) -> Any:
    """Return what an object holds. Its ``repr`` may be cut short, or be only its address."""
    if is_dataclass(item) and not isinstance(item, type):
        return _with_text_keys({each.name: getattr(item, each.name, None) for each in fields(item)})
    if hasattr(type(item), "to_dict") and hasattr(item, "columns"):
        return _with_text_keys(item.to_dict())
    if getattr_static(item, "__repr__") is object.__repr__ and hasattr(item, "__dict__"):
        return _with_text_keys(vars(item))
    return _plain(item)


def _plain(item: Any) -> Any:
    if isinstance(item, set | frozenset):
        return sorted(
            item, key=lambda each: (0, each) if isinstance(each, int) else (1, repr(each))
        )
    return item.tolist() if hasattr(item, "tolist") else repr(item)


def _with_text_keys(item: Any) -> Any:
    if isinstance(item, dict):
        return {str(key): _with_text_keys(value) for key, value in item.items()}
    if isinstance(item, list | tuple):
        return [_with_text_keys(value) for value in item]
    return item
