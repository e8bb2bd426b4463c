"""Allocators decide which arm gets the next run. Arm numbers and costs in, arm numbers out."""

from collections.abc import Sequence

from portfolio.allocators.base import Allocator
from portfolio.allocators.double_exponential import DoubleExponential
from portfolio.allocators.expected_best import ExpectedBest
from portfolio.allocators.round_robin import RoundRobin
from portfolio.errors import InputError

__all__ = ["ALLOCATORS", "Allocator", "make_allocator"]

ALLOCATORS: dict[str, type[Allocator]] = {
    "double-exponential": DoubleExponential,
    "expected-best": ExpectedBest,
    "round-robin": RoundRobin,
}


def make_allocator(
    spec: str, arms: int, budget: int, seed: int = 0, drifting: Sequence[int] = ()
) -> Allocator:
    """Build an allocator from ``NAME[:key=value...]``."""
    name, *settings = spec.strip().lower().split(":")
    if name not in ALLOCATORS:
        raise InputError(f"there is no allocator {name!r}; choose from {', '.join(ALLOCATORS)}")
    parameters = {}
    for setting in ",".join(settings).split(",") if settings else ():
        key, _, value = setting.partition("=")
        try:
            parameters[key.strip()] = float(value)
        except ValueError:
            raise InputError(f"write {name}:key=number, not {name}:{setting}") from None
    return ALLOCATORS[name](arms, budget, seed, drifting, parameters)
