"""The tasks that the workers have in hand, in the order in which their results are told."""

import heapq
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future

from portfolio.core.arm import RunContext, Runner
from portfolio.core.plan import Plan
from portfolio.core.settings import Settings
from portfolio.engine.clock import Clock
from portfolio.engine.executor import GRACE, Executor
from portfolio.engine.seeds import run_seed, seed_for
from portfolio.engine.state import State
from portfolio.engine.tasks import PendingBound, PendingRun, Task
from portfolio.engine.worker import CheckedRun

_BOUND_RUNNER = "(bound)"
#: A task with its result, or with None if the solve was over before it began.
Finished = tuple[Task, CheckedRun | None]


def runners_of(plan: Plan) -> dict[str, Runner]:
    """Return all that a worker may be asked to run, by name."""
    runners = {arm.name: arm.run for arm in plan.arms}
    if plan.bound:
        runners[_BOUND_RUNNER] = plan.bound.run
    return runners


class InFlight:
    """Starts tasks and hands their results over. It keeps ``state.pending`` up to date."""

    def __init__(
        self, plan: Plan, state: State, executor: Executor, clock: Clock, settings: Settings
    ) -> None:
        self._plan = plan
        self._state = state
        self._executor = executor
        self._clock = clock
        self._seed = settings.seed
        self._plugin_seconds = settings.seconds_per_run(executor.workers)
        self._futures: dict[int, Future[CheckedRun | None]] = {}
        #: The long tasks, by number: attempts of exact arms, and the slow bound.
        self._background: dict[int, Task] = {}

    @property
    def workers(self) -> int:
        return self._executor.workers

    @property
    def attempting(self) -> list[int]:
        """The exact arms that have an attempt under way."""
        return [task.arm for task in self._background.values() if isinstance(task, PendingRun)]

    def start(self, task: Task) -> None:
        """Hand a task to the workers, unless its result was saved before the solve was cut off."""
        saved = self._state.finished.pop(task.number, None)
        if saved is not None:
            future: Future[CheckedRun | None] = Future()
            future.set_result(saved)
        elif isinstance(task, PendingBound):
            future = self._start_bound(task)
        else:
            future = self._start_run(task)
        self._futures[task.number] = future
        heapq.heappush(self._state.pending, task)
        if isinstance(task, PendingBound) or self._plan.arms[task.arm].role == "exact":
            self._background[task.number] = task

    def seed_of(self, run: PendingRun) -> int:
        """Return the seed that a run's arm is given."""
        return seed_for(self._plan.arms[run.arm], run_seed(self._seed, run.number))

    def wait_for_one(self, tasks: Sequence[Task]) -> Finished | None:
        """Take the first of the tasks to finish. Return None if the solve is halted before that."""
        awaited = {self._futures[task.number]: task for task in tasks}
        has_finished = self._executor.wait(awaited, need=FIRST_COMPLETED)
        if not has_finished or self._clock.is_halted:
            return None
        return self._take(next(task for future, task in awaited.items() if future.done()))

    def take_finished_background(self) -> list[Finished]:
        """Take the long tasks that have no fixed turn and are done."""
        unscheduled = [task for task in self._background.values() if task.due == math.inf]
        return [self._take(task) for task in unscheduled if self._has_succeeded(task)]

    def take_halted(self) -> Iterator[Finished]:
        """Take what halted tasks hand in within a moment, and give up the rest."""
        self.drop_waiting()
        self._executor.wait(self._futures.values(), GRACE)
        for task in sorted(self._state.pending):
            if self._has_succeeded(task):
                yield self._take(task)
        self.drop_all()

    def results_in_waiting(self) -> dict[int, CheckedRun]:
        """Return, by number, the results of tasks that ran in full and wait for their turn."""
        results = {}
        for task in self._state.pending:
            result = self._futures[task.number].result() if self._has_succeeded(task) else None
            if result is not None:
                results[task.number] = result
        # Looked at last: a halt at any moment before may have cut one of them short.
        return {} if self._clock.is_halted else results

    def drop_waiting(self) -> None:
        """Give up the tasks that no worker has begun."""
        begun = []
        for task in self._state.pending:
            if not self._futures[task.number].cancel():
                begun.append(task)
                continue
            self._forget(task)
            if isinstance(task, PendingRun):
                self._state.dropped += 1
        self._state.pending = sorted(begun)

    def drop_all(self) -> None:
        """Give up every task, begun or not."""
        for future in self._futures.values():
            future.cancel()
        self._futures.clear()
        self._background.clear()
        self._state.give_up_pending()

    def _start_run(self, run: PendingRun) -> Future[CheckedRun | None]:
        arm = self._plan.arms[run.arm]
        context = RunContext(
            seed=self.seed_of(run),
            effort=run.effort,
            halt=self._clock.halt,
            parents=run.parents,
            position=run.position,
            seconds=self._plugin_seconds,
        )
        seconds = run.effort / self._plan.effort * self._plan.run_seconds
        return self._executor.start(arm.name, context, seconds, arm.timeout)

    def _start_bound(self, task: PendingBound) -> Future[CheckedRun | None]:
        assert self._plan.bound is not None
        context = RunContext(run_seed(self._seed, task.number), 1.0, self._clock.halt)
        seconds = self._plan.bound.span * self._plan.run_seconds
        return self._executor.start(_BOUND_RUNNER, context, seconds)

    def _has_succeeded(self, task: Task) -> bool:
        future = self._futures[task.number]
        return future.done() and future.exception() is None

    def _take(self, task: Task) -> Finished:
        # If the workers are lost, this raises, and the task stays pending for a resumed solve.
        result = self._futures[task.number].result()
        self._forget(task)
        pending = self._state.pending
        if task is pending[0]:
            heapq.heappop(pending)
        else:
            pending.remove(task)
            heapq.heapify(pending)
        return task, result

    def _forget(self, task: Task) -> None:
        del self._futures[task.number]
        self._background.pop(task.number, None)
