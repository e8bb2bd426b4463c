"""Where the work of a solve is done, and how the solve waits for it."""

import math
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from portfolio.engine.clock import Clock
from portfolio.engine.crew import Crew
from portfolio.engine.worker import Parcel, ParcelNeeded, Report, Runner, run_elsewhere, run_here
from portfolio.protocols import Job, Problem

_TICK = 0.02
#: How long halted work may take to hand in what it has.
GRACE = 0.25


class Executor:
    """Threads for planning and combining. Runs use them too, unless they are sent to processes."""

    def __init__(self, workers: int, clock: Clock, on_tick: Callable[[], None]) -> None:
        self.workers = workers
        self.threads = self._runners = Crew("threading", workers)
        self._clock, self._on_tick = clock, on_tick
        self._parcel: Parcel | None = None
        self._sent = 0

    def load(self, problem: Problem, model: Any, backend: str) -> None:
        self._problem, self._model = problem, model
        if backend != "threading":
            self._runners, self._parcel = Crew(backend, self.workers), Parcel(problem, model)

    def close(self) -> None:
        self._runners.close()
        self.threads.close()

    def start(self, runner: Runner, job: Job) -> Future[Report | None]:
        if self._parcel is None:
            return self.threads.submit(partial(run_here, self._problem, self._model, runner, job))
        self._sent += 1
        result: Future[Report | None] = Future()
        self._send(self._parcel, runner, job, result, self._sent <= 2 * self.workers)
        return result

    def _send(
        self, parcel: Parcel, runner: Runner, job: Job, result: Future[Any], whole: bool
    ) -> None:
        def deliver(sent: Future[Any]) -> None:
            if sent.cancelled() or result.cancelled():
                return
            if isinstance(sent.exception(), ParcelNeeded):
                self._send(parcel, runner, job, result, True)
            elif result.set_running_or_notify_cancel():
                lost = Report(0.0, error=f"its worker was lost ({type(sent.exception()).__name__})")
                result.set_result(lost if sent.exception() else sent.result())

        left = self._clock.left()
        deadline = None if left == math.inf else time.time() + left
        contents = parcel.contents if whole else None
        call = partial(run_elsewhere, parcel.key, contents, runner, job, deadline)
        self._runners.submit(call).add_done_callback(deliver)

    def wait(self, futures: Collection[Future[Any]], grace: float = 0.0) -> bool:
        """Wait for all of them. Return False if time is up, and the grace spent, before that."""
        while not self._clock.is_up():
            self._on_tick()
            if not wait(futures, min(_TICK, self._clock.left())).not_done:
                return True
        return not wait(futures, grace).not_done

    def spread(self, call: Callable[[], None]) -> None:
        """Run a call on every thread at once. Raise ``TimeoutError`` if they outlast the solve."""
        futures = [self.threads.submit(call) for _ in range(self.workers)]
        if not self.wait(futures, GRACE):
            raise TimeoutError
        for future in futures:
            future.result()
