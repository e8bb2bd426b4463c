"""Any value as JSON, and digests of such values."""

import hashlib
import json
from typing import Any

import msgspec


def as_json(value: Any) -> str:
    """Return JSON in which arrays are lists, and other objects that it lacks their ``repr``."""
    try:
        return json.dumps(value, default=_plain)
    except TypeError:
        return json.dumps(_with_text_keys(value), default=_plain)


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
