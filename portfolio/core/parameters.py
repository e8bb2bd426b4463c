"""The numeric parameters of arms and allocators."""

from collections.abc import Mapping
from typing import NamedTuple

from portfolio.core.errors import InputError

DEFAULT_ALLOCATOR = "double-exponential"


class Parameter(NamedTuple):
    """A number that users may set, from ``lowest`` to ``highest``."""

    default: float
    lowest: float
    highest: float
    whole: bool = False


def bounded(
    owner: str, parameters: Mapping[str, Parameter], given: Mapping[str, float]
) -> dict[str, float]:
    """Return every parameter's value: the given one, checked, or its default."""
    for key, value in given.items():
        if key not in parameters:
            known = ", ".join(parameters) or "none"
            raise InputError(f"{owner} has no parameter {key!r}; it has {known}")
        _, lowest, highest, whole = parameters[key]
        if whole and value % 1:
            raise InputError(f"{key} must be a whole number, not {value:g}")
        if not lowest <= value <= highest:
            raise InputError(f"{key} must be from {lowest:g} to {highest:g}, not {value:g}")
    values: dict[str, float] = {}
    for key, parameter in parameters.items():
        value = given.get(key, parameter.default)
        values[key] = int(value) if parameter.whole else float(value)
    return values
