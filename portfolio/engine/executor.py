"""Where the work of a solve is done, and how the solve waits for it."""

import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ALL_COMPLETED, Future, wait
from functools import partial
from typing import Any

from portfolio.core.arm import RunContext, Runner
from portfolio.core.plan import Plan
from portfolio.core.problem import Problem
from portfolio.engine.clock import Clock
from portfolio.engine.worker import (
    CheckedRun,
    Deadline,
    ModelPayload,
    PayloadNeeded,
    run_elsewhere,
    run_here,
)
from portfolio.workers.backends import Backend, local_backend
from portfolio.workers.pool import CallFailed, WorkerPool
from portfolio.workers.signals import leave_second_ctrl_c_to_the_system

#: While the solve waits, it looks at the workers and the clock every so many seconds.
_TICK = 0.02
#: How long halted work may take to hand in what it has.
GRACE = 0.25
#: A run has hung after PATIENCE + _PATIENCE_FACTOR * (its planned seconds).
PATIENCE = 60.0
_PATIENCE_FACTOR = 100
#: The first runs of a worker process get so many seconds more, for its start-up.
_START_UP = 5.0


class Executor:
    """Threads for planning and combining. Runs use them too, unless they are sent elsewhere."""

    def __init__(self, threads: int, clock: Clock, on_tick: Callable[[], None]) -> None:
        self.threads = WorkerPool(local_backend("threading", threads))
        self._run_pool = self.threads
        self._clock = clock
        self._on_tick = on_tick
        self._ticked_at = 0.0
        self._payload: ModelPayload | None = None
        self._sent = 0

    @property
    def workers(self) -> int:
        return self._run_pool.backend.workers

    def load(
        self, problem: Problem, plan: Plan, runners: Mapping[str, Runner], backend: Backend
    ) -> None:
        """Get ready to start the named runners. Raise ``InputError`` if one cannot be sent."""
        self._problem = problem
        self._model = plan.model
        self._runners = runners
        if not backend.shares_memory:
            self._payload = ModelPayload(problem, plan.model, runners)
            self._run_pool = WorkerPool(backend)
            return
        if backend.workers != self.threads.backend.workers:
            self._run_pool = WorkerPool(backend)
        if any(arm.holds_gil for arm in plan.arms):
            leave_second_ctrl_c_to_the_system()

    def close(self) -> None:
        if self._run_pool is not self.threads:
            self._run_pool.close()
        self.threads.close()

    def start(
        self, runner: str, context: RunContext, seconds: float, timeout: float | None = None
    ) -> "RunFuture":
        """Start a run that should take about so many seconds, or has a timeout of its own."""
        patience = timeout or PATIENCE + _PATIENCE_FACTOR * seconds
        if self._payload is None:
            call = partial(run_here, self._problem, self._model, self._runners[runner], context)
            return RunFuture(lambda _: self._run_pool.submit(call, patience), with_model=False)
        self._sent += 1
        # The first runs carry the model along, as their workers are unlikely to have it.
        is_early = self._sent <= 2 * self.workers
        if is_early:
            patience += _START_UP
        send = partial(self._send, self._payload, runner, context, patience)
        return RunFuture(send, with_model=is_early)

    def _send(
        self,
        payload: ModelPayload,
        runner: str,
        context: RunContext,
        patience: float,
        with_model: bool,
    ) -> Future[CheckedRun | None]:
        contents = payload.contents if with_model else None
        deadline = Deadline(self._clock.left())
        call = partial(run_elsewhere, payload.key, contents, runner, context, deadline)
        return self._run_pool.submit(call, patience)

    def wait(
        self, futures: Collection[Future[Any]], grace: float = 0.0, need: str = ALL_COMPLETED
    ) -> bool:
        """Wait for them. Return False if time is up, and the grace spent, before that."""
        while not self._clock.is_up():
            if time.perf_counter() - self._ticked_at >= _TICK / 2:
                self._ticked_at = time.perf_counter()
                self._run_pool.poll(paused=self._clock.is_paused)
                self._on_tick()
            done, others = wait(futures, min(_TICK, self._clock.left()), need)
            if not others or (done and need != ALL_COMPLETED):
                return True
        return not wait(futures, grace).not_done

    def on_every_thread(self, call: Callable[[], None]) -> None:
        """Run a call on every thread at once. Raise ``TimeoutError`` if they outlast the solve."""
        futures = [self.threads.submit(call) for _ in range(self.threads.backend.workers)]
        if not self.wait(futures, GRACE):
            raise TimeoutError
        for future in futures:
            future.result()


class RunFuture(Future[CheckedRun | None]):
    """A run's result. A worker that lacks the model is sent it. A crash or a hang fails the run."""

    def __init__(self, send: Callable[[bool], Future[CheckedRun | None]], with_model: bool) -> None:
        super().__init__()
        self._send = send
        self.set_running_or_notify_cancel()
        self._try(with_model)

    def cancel(self) -> bool:
        """Take the run back if no worker has begun it, and return whether that was so."""
        return self._sent.cancel()

    def _try(self, with_model: bool) -> None:
        self._sent = self._send(with_model)
        self._sent.add_done_callback(self._deliver)

    def _deliver(self, sent: Future[CheckedRun | None]) -> None:
        error = None if sent.cancelled() else sent.exception()
        if isinstance(error, PayloadNeeded):
            self._try(with_model=True)
            return
        del self._send  # it holds the model, which should not wait for the garbage collector
        if error is None:
            self.set_result(None if sent.cancelled() else sent.result())
        elif isinstance(error, CallFailed):
            self.set_result(CheckedRun(0.0, error=str(error)))
        else:
            self.set_exception(error)
