"""The best distinct solutions so far, from which seeded arms and combining start."""

import hashlib
import random
from bisect import insort
from collections.abc import Callable
from itertools import pairwise
from statistics import fmean

import msgspec

from portfolio.core.arm import Cost, Solution
from portfolio.core.plan import Plan


class Member(msgspec.Struct, frozen=True, eq=False):
    """A solution in the pool."""

    cost: Cost
    solution: Solution
    key: str  #: a digest of the solution
    tie_break: int = 0
    unserved: int = 0

    @property
    def rank(self) -> tuple[int, Cost, int]:
        return self.unserved, self.cost, self.tie_break


class Pool(msgspec.Struct):
    """Solutions, best first."""

    members: list[Member] = []
    #: The mean distance between neighbouring members when the pool was first full.
    first_distance: float = 0.0

    def __len__(self) -> int:
        return len(self.members)

    def solutions(self) -> list[Solution]:
        """Return the solutions, best first."""
        return [member.solution for member in self.members]

    def sample(self, count: int, seed: int) -> list[Member]:
        """Return so many different members at random, or all if there are fewer."""
        if not count or not self.members:
            return []
        return random.Random(seed).sample(self.members, min(count, len(self.members)))

    def offer(
        self,
        plan: Plan,
        cost: Cost,
        solution: Solution,
        progress: float,
        tie_break: int | None = None,
        unserved: int = 0,
    ) -> None:
        """Offer a run's solution. The radius within which it competes shrinks with progress."""
        is_full = len(self.members) >= max(plan.pool_size, 2)
        if plan.distance and is_full and not self.first_distance:
            neighbours = pairwise(self.solutions())
            self.first_distance = fmean(plan.distance(one, other) for one, other in neighbours)
        radius = plan.radius * self.first_distance * (1.0 - progress)
        self.admit(plan.pool_size, cost, solution, plan.distance, radius, tie_break, unserved)

    def admit(
        self,
        size: int,
        cost: Cost,
        solution: Solution,
        distance: Callable[[Solution, Solution], float] | None = None,
        radius: float = 0.0,
        tie_break: int | None = None,
        unserved: int = 0,
    ) -> None:
        """Take a solution in if it is new and good enough, and keep at most ``size``.

        A newcomer within ``radius`` of some members must be at least as good as they all are, and
        then takes their place. So one good region cannot fill the pool.
        """
        rank = (unserved, cost, tie_break or 0)
        if len(self.members) >= size and rank > self.members[-1].rank:
            return
        key = solution_key(solution)
        if any(member.key == key for member in self.members):
            return
        if distance is not None and radius > 0:
            close = [each for each in self.members if distance(each.solution, solution) < radius]
            if close and close[0].rank < rank:
                return
            self.members = [member for member in self.members if member not in close]
        if len(self.members) >= size:
            self.members.pop()
        insort(
            self.members,
            Member(cost, solution, key, tie_break or 0, unserved),
            key=lambda member: member.rank,
        )


def solution_key(solution: Solution) -> str:
    """Return a digest by which equal solutions are known."""
    return hashlib.sha1(solution.tobytes(), usedforsecurity=False).hexdigest()
