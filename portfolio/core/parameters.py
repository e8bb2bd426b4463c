"""The numeric parameters of arms and allocators."""

from collections.abc import Mapping
from typing import NamedTuple

from portfolio.core.errors import InputError

DEFAULT_ALLOCATOR = "double-exponential"


class Parameter(NamedTuple):
    default: float
    lowest: float
    highest: float
    whole: bool = False


def bounded(
    owner: str, limits: Mapping[str, Parameter], given: Mapping[str, float]
) -> dict[str, float]:
    """Return every parameter's value: the given one, checked, or its default."""
    for key, value in given.items():
        if key not in limits:
            raise InputError(
                f"{owner} has no parameter {key!r}; it has {', '.join(limits) or 'none'}"
            )
        _, lowest, highest, whole = limits[key]
        if whole and value % 1:
            raise InputError(f"{key} must be a whole number, not {value:g}")
        if not lowest <= value <= highest:
            raise InputError(f"{key} must be from {lowest:g} to {highest:g}, not {value:g}")
    values = {key: given.get(key, limit.default) for key, limit in limits.items()}
    return {key: int(x) if limits[key].whole else float(x) for key, x in values.items()}


def name_of(spec: str) -> str:
    return spec.partition(":")[0].strip().lower()


def named_with_parameters(spec: str) -> tuple[str, dict[str, float]]:
    """Split ``NAME[:key=value...]``."""
    name, *settings = spec.strip().lower().replace(",", ":").split(":")
    parameters = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        try:
            parameters[key.strip()] = float(value)
        except ValueError:
            raise InputError(f"write {name}:key=number, not {name}:{setting}") from None
    return name, parameters
