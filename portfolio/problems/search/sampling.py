"""Draws solutions until the work is spent, and keeps the best."""

import math
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from portfolio.core.arm import Halt

_Found = TypeVar("_Found")


class Sample(NamedTuple, Generic[_Found]):
    """One draw."""

    found: _Found
    cost: float
    work: int  #: that it took
    reserve: int = 1  #: the work that must be left for another draw to begin


def best_sample(
    samples: Iterator[Sample[_Found]],
    work: int,
    halt: Halt,
    *,
    count: int = 0,
    bound: float = -math.inf,
) -> _Found:
    """Return what the cheapest sample found; of equal ones, the first. It draws at least one.

    It draws from the endless ``samples`` until ``work`` is spent or, given a ``count``, until it
    has so many. It stops early when halted, or at a cost of ``bound``.
    """
    best = sample = next(samples)
    drawn = 1
    work_left = work - sample.work
    while not halt[0] and best.cost > bound:
        is_done = drawn >= count if count else work_left < sample.reserve
        if is_done:
            break
        sample = next(samples)
        drawn += 1
        work_left -= sample.work
        if sample.cost < best.cost:
            best = sample
    return best.found
