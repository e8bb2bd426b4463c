"""Packs a solution of a user's own problem, with its cost, into the array that the engine keeps.

The array holds three lines: the cost, the payload as plain JSON, and the payload as it really is.
That last is JSON with tags, for Python's containers and NumPy's arrays. Any other object is
pickled. A pickle can run code, so it is opened only with the key that it was packed with, which is
new for each solve: one in a record is never opened.
"""

import json
import pickle
from typing import Any

import cloudpickle
import numpy as np

from portfolio.core.arm import Cost, Solution
from portfolio.core.plain_data import as_json

_TAGGED = b"J"
_PICKLED = b"P"
#: Marks the end, since the bytes are padded with zeros to fill the array.
_END = b"$"
_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset}
#: NumPy's kinds of truth values, integers and floats.
_NUMBER_KINDS = "biuf"


class Sealed(Exception):
    """The payload is a pickle from another solve."""


def packed(cost: Cost, payload: Any, key: bytes) -> Solution:
    """Return the array for a cost and a payload."""
    try:
        exact = _TAGGED + json.dumps(_tagged(payload)).encode()
    except TypeError:
        exact = _PICKLED + key + cloudpickle.dumps(payload)
    data = f"{as_json(cost)}\n{as_json(payload)}\n".encode() + exact + _END
    padding = bytes(-len(data) % 8)
    return np.frombuffer(data + padding, "<i8").astype(np.int64)


def cost_in(solution: Solution) -> Cost:
    """Return the cost as the user's code gave it."""
    return json.loads(_lines(solution)[0])


def json_in(solution: Solution) -> str:
    """Return the payload as plain JSON."""
    return _lines(solution)[1].decode()


def payload_in(solution: Solution, key: bytes) -> Any:
    """Return the payload as it was given. Raise ``Sealed`` if that would open another's pickle."""
    exact = _lines(solution)[2].removesuffix(_END)
    if exact.startswith(_TAGGED):
        return json.loads(exact.removeprefix(_TAGGED), object_hook=_untagged)
    if exact.startswith(_PICKLED + key):
        return pickle.loads(exact.removeprefix(_PICKLED + key))
    if exact.startswith(_PICKLED):
        raise Sealed
    # Records of format 1 have only the plain JSON.
    return json.loads(json_in(solution))


def _lines(solution: Solution) -> list[bytes]:
    return solution.astype("<i8").tobytes().rstrip(b"\0").split(b"\n", 2)


def _tagged(item: Any) -> Any:
    """Return an item as lists, numbers, text and tagged objects. Raise ``TypeError``."""
    kind = type(item)
    if item is None or kind in (bool, int, float, str):
        return item
    if kind is list:
        return [_tagged(each) for each in item]
    if kind is tuple:
        return {"tuple": [_tagged(each) for each in item]}
    if kind in (set, frozenset):
        # Sorted, since the order of a set of texts differs between processes.
        return {kind.__name__: sorted((_tagged(each) for each in item), key=repr)}
    if kind is dict:
        return {"dict": [[_tagged(key), _tagged(value)] for key, value in item.items()]}
    if isinstance(item, np.generic) and item.dtype.kind in _NUMBER_KINDS:
        return item.item()
    if kind is np.ndarray and item.dtype.kind in _NUMBER_KINDS:
        return {"array": [item.dtype.name, item.shape, item.ravel().tolist()]}
    raise TypeError(kind)


def _untagged(item: dict[str, Any]) -> Any:
    [(tag, content)] = item.items()
    if tag == "dict":
        return dict(content)
    if tag == "array":
        dtype, shape, values = content
        return np.array(values, dtype).reshape(shape)
    return _CONTAINERS[tag](content)
