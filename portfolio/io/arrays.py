"""Checks the arrays and names that users pass in Python."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.core.errors import InputError
from portfolio.io.names import Name

Named = Sequence[Name] | None


def checked_array(
    what: str, given: ArrayLike, shape: tuple[int | None, ...], finite: bool = True
) -> NDArray[np.float64]:
    try:
        values = np.array(given, np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{what} must be an array of numbers") from None
    fits = values.ndim == len(shape) and all(
        n in (None, m) for n, m in zip(shape, values.shape, strict=True)
    )
    if not fits or not values.size:
        wanted = ", ".join(str(n or "any") for n in shape)
        raise InputError(f"{what} must have the shape ({wanted}), not {values.shape}")
    for index in np.argwhere(~np.isfinite(values))[:1].tolist() if finite else ():
        raise InputError(f"{what} cannot have {values[tuple(index)]} at {index}")
    return values


def checked_names(names: Named, count: int) -> list[str]:
    cells = [str(name).strip() for name in (range(count) if names is None else names)]
    if len(cells) != count or len(set(filter(None, cells))) != count:
        raise InputError(f"expected {count} different names")
    return cells
