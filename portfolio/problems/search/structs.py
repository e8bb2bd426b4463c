"""Named numbers that a kernel can change, such as its counters.

A kernel cannot assign to a field of a named tuple, but it can to one of a numpy record.
"""

from functools import cache
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: An array of records. Kernels write ``array[i].field``, and Python ``array["field"]``.
Structs = NDArray[Any]
_Fields = TypeVar("_Fields")


def new_struct(fields: type[_Fields]) -> _Fields:
    """Return a record of zeros, with a field for each annotation of the class ``fields``.

    The annotations may be ``int``, ``float`` and ``bool``. Kernels and Python both use the fields
    as attributes, and see each other's changes.
    """
    records = np.zeros(1, _dtype(cast(type, fields)))
    return cast(_Fields, records[0])


def new_structs(fields: type, count: int, **columns: ArrayLike) -> Structs:
    """Return an array of such records, with the given columns and zeros in the others."""
    records = np.zeros(count, _dtype(fields))
    for name, column in columns.items():
        records[name] = column
    return records


@cache
def _dtype(fields: type) -> np.dtype[Any]:
    layout = np.dtype(list(fields.__annotations__.items()), align=True)
    return np.dtype((np.record, layout))
