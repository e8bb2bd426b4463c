"""The best distinct solutions so far."""

import hashlib
from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass

from portfolio.core.arm import Cost, Solution


@dataclass(frozen=True, eq=False)
class Member:
    cost: Cost
    solution: Solution
    key: str


def key_of(solution: Solution) -> str:
    return hashlib.sha1(solution.tobytes(), usedforsecurity=False).hexdigest()


def admit(
    pool: list[Member],
    size: int,
    cost: Cost,
    solution: Solution,
    distance: Callable[[Solution, Solution], float] | None = None,
    radius: float = 0.0,
) -> None:
    """Offer a solution to a pool that is sorted by cost.

    A newcomer within ``radius`` of some members must be at least as good as they all are, and
    then takes their place. So one good region cannot fill the pool.
    """
    if len(pool) >= size and cost > pool[-1].cost:
        return
    key = key_of(solution)
    if any(member.key == key for member in pool):
        return
    if distance is not None and radius > 0:
        close = [member for member in pool if distance(member.solution, solution) < radius]
        if close and close[0].cost < cost:
            return
        pool[:] = [member for member in pool if member not in close]
    if len(pool) >= size:
        pool.pop()
    insort(pool, Member(cost, solution, key), key=lambda member: member.cost)
