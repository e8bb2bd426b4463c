"""An arm, which is one heuristic of a portfolio, with what a run of it takes and returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from portfolio.core.parameters import Parameter
from portfolio.core.spaces import Position, Space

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
    position: Position = ()  #: in the arm's ``space``
    #: How long a user's solver should take, if the solve has a time limit. Ours count their work.
    seconds: float | None = None


@dataclass(frozen=True)
class Shortfall:
    """How near something that is no solution comes to being one."""

    amount: Cost  #: lower is nearer
    words: str  #: for the user


@dataclass(frozen=True)
class ArmOutput:
    """What one run returns."""

    solution: Solution | None = None
    lower_bound: Cost | None = None  #: infinite when no solution exists
    #: Every solution leaves out at least so much; see ``Problem.unserved``. ``lower_bound`` holds
    #: for those that leave out exactly that, and is infinite if there are none.
    least_unserved: int = field(default=0, kw_only=True)
    tie_bound: int | None = None  #: no optimal solution has a lower ``Problem.tie_break``
    near_miss: Solution | None = None  #: for want of a solution; see ``Problem.shortfall``
    cause: str | None = None  #: why no solution exists, for the user


#: Makes one run. Its first argument is the plan's model.
Runner = Callable[[Any, RunContext], ArmOutput]


class OnProblem(msgspec.Struct, frozen=True):
    """A runner that is given the problem in place of the plan's model, as plug-ins are."""

    load: Callable[[], Runner]  #: imports the user's code; its time is not part of the run's

    def __call__(self, problem: Any, context: RunContext) -> ArmOutput:
        return self.load()(problem, context)


@dataclass(frozen=True)
class Arm:
    """A heuristic with its parameters.

    A fresh arm starts from nothing. A seeded arm starts from ``parents`` members of the pool.
    An exact arm runs in the background for longer and longer, from the best solution.
    """

    name: str
    summary: str
    run: Runner  #: must be picklable
    role: Role = "fresh"
    parents: int = 0
    #: The features of an instance that it respects, such as ``setups``. It is offered only
    #: instances that use no others, so a new feature is safe from every arm that ignores it.
    honours: frozenset[str] = frozenset()
    #: Whether it is worth running on a problem whose features it honours, say by its size.
    suits: Callable[[Any], bool] = lambda problem: True
    parameters: Mapping[str, Parameter] = field(default_factory=dict)  #: keywords of ``run``
    #: The parameters whose values the solve searches. Each run gets a position in it.
    space: Space = field(default_factory=Space)
    group: str | None = None  #: a name that selects several arms at once, such as ``ortools``
    uses_kernels: bool = True  #: False for OR-Tools, whose runs are far longer, and for plug-ins
    holds_gil: bool = False
    extra: str | None = None  #: the optional package that it needs, which names our extra too
    version: str | None = None  #: of a plug-in: a digest of its settings and its code
    timeout: float | None = None  #: in seconds; else it follows from the planned length of a run

    @property
    def is_plugin(self) -> bool:
        """Whether it is the user's own solver, whose runs take as long as they take."""
        return self.version is not None

    @property
    def is_installed(self) -> bool:
        """Whether the optional package that it needs, if any, is there."""
        return self.extra is None or find_spec(self.extra) is not None

    @property
    def is_library(self) -> bool:
        """Whether it is built in and runs in a library, such as OR-Tools."""
        return not self.uses_kernels and not self.is_plugin
