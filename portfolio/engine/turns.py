"""In which order results are told, and how far decisions may run ahead of them."""

from collections.abc import Sequence
from typing import Protocol

import msgspec

from portfolio.core.plan import Plan
from portfolio.core.settings import Settings
from portfolio.engine.state import State
from portfolio.engine.tasks import PendingRun, Task

#: Handing a run to a worker takes about so many seconds, however quick the run is.
_SHORTEST_RUN = 1e-3


class Turns(Protocol):
    """The decisions that differ between judging arms per run and per second."""

    @property
    def window(self) -> int:
        """How many runs may be under way."""

    def must_wait(self, state: State) -> bool:
        """Tell whether a result must be told before the next decision."""

    def awaited(self, state: State) -> Sequence[Task]:
        """Return the tasks of which the first to finish is told next."""

    def offered(self, state: State, ready: list[int]) -> list[int] | None:
        """Return which of the ready arms may run now, or None to wait for a result first."""

    def work(self, seconds: float) -> float:
        """Return what the allocator is to count for a run of that length."""


class FixedWindow(msgspec.Struct, frozen=True):
    """Decision i sees the results of runs 0 to i - window and no others, however early they came.

    So workers stay busy, and the outcome depends neither on their number nor on their speed.
    """

    window: int

    def must_wait(self, state: State) -> bool:
        return bool(state.pending) and state.pending[0].due <= state.launched

    def awaited(self, state: State) -> Sequence[Task]:
        return state.pending[:1]

    def offered(self, state: State, ready: list[int]) -> list[int] | None:
        return ready

    def work(self, seconds: float) -> float:
        return 1.0


class AsFinished(msgspec.Struct, frozen=True):
    """Each result counts as soon as it is in, and per second. A slow run holds up no other."""

    window: int
    workers: int

    def must_wait(self, state: State) -> bool:
        return len(state.pending) >= min(self.window, self.workers + 1)

    def awaited(self, state: State) -> Sequence[Task]:
        return state.pending

    def offered(self, state: State, ready: list[int]) -> list[int] | None:
        """An arm may turn out to be slow, so it gets no second run while its first is under way."""
        running = {task.arm for task in state.pending if isinstance(task, PendingRun)}
        others = [arm for arm in ready if state.arms[arm].runs or arm not in running]
        if others:
            return others
        has_idle_worker = len(state.pending) < self.workers
        return ready if has_idle_worker else None

    def work(self, seconds: float) -> float:
        return max(seconds, _SHORTEST_RUN)


def turns_for(settings: Settings, plan: Plan, workers: int) -> Turns:
    """Users' own solvers may differ widely in length, which matters where time is the limit."""
    window = settings.window_for(workers)
    if settings.time_limit is not None and plan.has_plugins:
        return AsFinished(window, workers)
    return FixedWindow(window)
