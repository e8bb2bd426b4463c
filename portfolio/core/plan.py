"""How a problem tells the engine to search it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import msgspec
import numpy as np

from portfolio.core.arm import Arm, ArmOutput, Halt, Runner, Solution


@dataclass(frozen=True)
class PlanRequest:
    """What a problem is told so that it can plan a solve.

    ``time_left`` and ``workers`` may shape the plan only when ``budget`` is None, or when the time
    is too short for it. Otherwise results would depend on the machine.
    """

    budget: int | None = 1
    time_left: Callable[[], float] = lambda: math.inf  #: in seconds
    workers: int = 1
    effort: float = 1.0
    combine: bool = True
    arms: tuple[Arm, ...] | None = None  #: the user's choice, or the line-up of a resumed solve
    initial: Solution | None = None
    seed: int = 0
    halt: Halt = field(default_factory=lambda: np.zeros(1, np.int64))
    resumes_defaults: bool = False  #: whether ``arms`` is the default line-up of a resumed solve

    @property
    def has_chosen_arms(self) -> bool:
        """Whether the user named the arms. The answer is the same when the solve is resumed."""
        return self.arms is not None and not self.resumes_defaults


class Combiner(Protocol):
    """A second stage that improves the pool as a whole, in steps."""

    cut_short: bool  #: whether the time limit has changed its course

    def snapshot(self) -> dict[str, Any]:
        """Return a copy of all that it needs to go on, as numbers and arrays."""

    def step(self, on_every_thread: Callable[[Callable[[], None]], None], time_used: float) -> bool:
        """Do one step, and return whether to go on.

        ``on_every_thread`` runs a function on every local thread at once. ``time_used`` is the
        share of the stage's time that has passed, or 0 when time does not matter.
        """

    def take_improvement(self) -> Solution | None:
        """Return the best solution if it has improved since the last call."""


class ExactSchedule(msgspec.Struct, frozen=True):
    """When an exact arm runs, counted in runs of the other arms."""

    first: int = 0  #: its first attempt waits for so many results
    span: int = 32  #: the length of that attempt; each later one is twice as long
    share: float = 0.1  #: of all work; three times as much while attempts bring progress


class SlowBound(NamedTuple):
    """A lower bound that takes so long that it is worked out in the background."""

    run: Runner
    span: int  #: the number of runs that take as long


@dataclass(frozen=True)
class Plan:
    """How a problem wants to be searched."""

    model: Any  #: picklable; passed to every run
    arms: Sequence[Arm]
    effort: float = 1.0
    run_seconds: float = 1.0  #: about how long a run of that effort takes, to tell when one hangs
    compiles: bool = False  #: whether the arms use kernels; then a halted run returns at once
    pool_size: int = 1
    #: With a distance, a newcomer to the pool competes with any member that is within the
    #: radius, a share of the distance between the first members. It shrinks to nothing.
    distance: Callable[[Solution, Solution], float] | None = None
    radius: float = 0.0
    exact: Mapping[str, ExactSchedule] = field(default_factory=dict)  #: by the arm's name
    known: Mapping[str, ArmOutput] = field(default_factory=dict)  #: found while planning, by source
    notes: Sequence[str] = ()  #: for the user, such as why no solution exists
    bound: SlowBound | None = None
    #: Makes the second stage from the pool, best first, and its last snapshot if there is one.
    combiner: Callable[[Sequence[Solution], Mapping[str, Any]], Combiner] | None = None
    wrap_up_seconds: float = 0.0  #: kept back from a time limit, to write a large solution out
    runs_share: float = 1.0  #: of a time limit; the rest is for the combiner
    #: Under a budget, about how many runs take as long as the combiner, to tell users how long a
    #: solve will take. By default the two stages are taken to share the time as under a limit.
    combining_runs: float | None = None
    fallback: Callable[[], ArmOutput] = ArmOutput  #: for a solve that ends before any run does
    cut_short: bool = False  #: whether the time limit has made planning stop sooner

    @property
    def is_settled(self) -> bool:
        """Whether planning has found the answer, so that there is nothing to search."""
        return self.model is None and bool(self.known)

    @property
    def has_plugins(self) -> bool:
        return any(arm.is_plugin for arm in self.arms)

    @classmethod
    def infeasible(cls, cause: str) -> "Plan":
        """Return the plan for an instance that plainly has no solution."""
        return cls(None, (), known={"reading": ArmOutput(None, math.inf)}, notes=[cause])
