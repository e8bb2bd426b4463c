"""The seam between the engine and the problems."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from portfolio.core.parameters import Parameter
from portfolio.core.pictures import Gantt, Route
from portfolio.io.text import Text

Cost = int | float
#: What the numbers mean is the problem's business. Equal solutions must have equal arrays.
Solution = NDArray[np.int64]
#: One cell, which turns 1 when running work should return what it has.
Halt = NDArray[np.int64]
Role = Literal["fresh", "seeded", "exact"]


@dataclass(frozen=True)
class RunContext:
    """What one run is given."""

    seed: int
    effort: float  #: the work to do, as a multiple of a standard run
    halt: Halt
    parents: tuple[Solution, ...] = ()  #: fewer than the arm asks for if the pool is short


@dataclass(frozen=True)
class ArmOutput:
    """What one run returns."""

    solution: Solution | None = None
    lower_bound: Cost | None = None  #: infinite when no solution exists


@dataclass(frozen=True)
class OnProblem:
    """In place of an arm's ``run``, for one that is given the problem and not its model."""

    load: Callable[[], Callable[["Problem", RunContext], ArmOutput]]  #: is not timed

    def __call__(self, problem: "Problem", context: RunContext) -> ArmOutput:
        return self.load()(problem, context)


@dataclass(frozen=True)
class Arm:
    """A heuristic with its parameters.

    A fresh arm starts from nothing. A seeded arm starts from ``parents`` members of the pool.
    An exact arm runs beside the window for longer and longer, from the best solution.
    """

    name: str
    summary: str
    run: Callable[[Any, RunContext], ArmOutput]  #: takes ``Plan.model``; must be picklable
    role: Role = "fresh"
    parents: int = 0
    holds_gil: bool = False
    family: str | None = None  #: a name that selects several arms at once
    suits: Callable[[Any], bool] = lambda problem: True
    parameters: Mapping[str, Parameter] = field(default_factory=dict)  #: keywords of ``run``
    slow: bool = False  #: needs far longer runs than ours, and none of our kernels
    #: For the user's own solver, whose runs take as long as they take: a digest of its code.
    external: str | None = None
    timeout: float | None = None  #: in seconds; else it follows from the planned length of a run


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
    arms: tuple[Arm, ...] | None = None  #: the user's choice
    initial: Solution | None = None
    seed: int = 0
    halt: Halt = field(default_factory=lambda: np.zeros(1, np.int64))


class Combiner(Protocol):
    """A second stage that improves the pool as a whole, in steps."""

    cut_short: bool  #: whether the time limit has changed its course

    def snapshot(self) -> dict[str, Any]:
        """Return a copy of all that it needs to go on, as numbers and arrays."""

    def step(self, spread: Callable[[Callable[[], None]], None], time_used: float) -> bool:
        """Do one step, and return whether to go on.

        ``spread`` runs a function on every local thread at once. ``time_used`` is the share of
        the stage's time that has passed, or 0 when time does not matter.
        """

    def take_improvement(self) -> Solution | None:
        """Return the best solution if it has improved since the last call."""


@dataclass(frozen=True)
class ExactSchedule:
    """When an exact arm runs, counted in runs of the other arms."""

    first: int = 0  #: its first attempt waits for so many results
    span: int = 32  #: the length of that attempt; each later one is twice as long
    share: float = 0.1  #: of all work; three times as much while attempts bring progress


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
    #: A slow lower bound, and the number of runs that it takes as long as.
    bound: tuple[Callable[[Any, RunContext], ArmOutput], int] | None = None
    #: Makes the second stage from the pool, best first, and its last snapshot if there is one.
    combiner: Callable[[Sequence[Solution], Mapping[str, Any]], Combiner] | None = None
    wrap_up_seconds: float = 0.0  #: kept back from a time limit, to write a large solution out
    runs_share: float = 1.0  #: of a time limit; the rest is for the combiner
    fallback: Callable[[], ArmOutput] = ArmOutput  #: for a solve that ends before any run does

    @property
    def is_settled(self) -> bool:
        """Whether planning has found the answer, so that there is nothing to search."""
        return self.model is None and bool(self.known)

    @property
    def has_external_arms(self) -> bool:
        return any(arm.external for arm in self.arms)

    @classmethod
    def infeasible(cls, cause: str) -> "Plan":
        return cls(None, (), known={"reading": ArmOutput(None, math.inf)}, notes=[cause])


@dataclass(frozen=True)
class Source:
    """A file's name and text, and how it was read."""

    file_name: str
    content: str
    options: dict[str, Any]


class Problem(Protocol):
    """An instance, with everything that is particular to its kind."""

    @property
    def kind(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str:
        """A few words, such as ``round trip of 52 stops``."""

    @property
    def sense(self) -> int:
        """1, or -1 if users see a score to maximise, of which ``cost`` is the negative."""

    @property
    def files(self) -> Sequence[str]:
        """The names of the files that ``render`` returns."""

    @property
    def source(self) -> Source:
        """What it was read from, so that a record can stand alone."""

    def cost(self, solution: Solution) -> Cost:
        """Check and recount a solution, apart from the search. Raise ``InvalidSolution``."""

    def describe(self, solution: Solution) -> dict[str, Any]:
        """Return the solution in the user's names and units, fit for JSON."""

    def render(self, solution: Solution) -> dict[str, str]:
        """Return the text of the solution's files, by name. ``read_solution`` reads the first."""

    def picture(self, solution: Solution) -> Route | Gantt | None: ...

    def read_solution(self, text: Text) -> Solution: ...

    def features(self) -> Sequence[float]:
        """Return a few cheap numbers near 1, for allocators that learn across instances."""

    def arms(self) -> Sequence[Arm]:
        """Return every arm of this kind of problem, whether it suits the instance or not."""

    def plan(self, request: PlanRequest) -> Plan: ...


@runtime_checkable
class Polishable(Protocol):
    """A problem whose solutions can be tidier than the search leaves them."""

    def polished(self, solution: Solution) -> Solution:
        """Return a solution that is no worse, such as one in which no task waits needlessly."""
