"""A queue of calls that outlives its workers, and gives up on calls that hang."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from portfolio.core.errors import WorkersLost
from portfolio.workers.backends import WORKER_SECONDS, Backend
from portfolio.workers.executors import CallExecutor, killed_dask_workers, open_executor

_Result = TypeVar("_Result")
#: A call that was under way at so many deaths of a worker is tried alone, and one more blames it.
_CRASHES_TO_SUSPECT = 2
#: How often the workers of a cluster are counted, in seconds.
_COUNT_INTERVAL = 1.0
_SCHEDULER_GONE = "the dask scheduler is gone"


class CallFailed(Exception):
    """A call took its worker down, or did not return in time."""


@dataclass(eq=False)
class _Task:
    call: Callable[[], Any]
    timeout: float
    future: Future[Any] = field(default_factory=Future)
    waited: float = 0.0  #: the seconds for which a worker has had it
    crashes: int = 0  #: the deaths of a worker while it was under way


class WorkerPool:
    """Runs calls in the order given. Whoever waits for them must call ``poll`` now and then."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        #: How many calls the executor has at once. Spare ones keep workers from waiting for us.
        self.capacity = 1 if backend.workers == 1 else 2 * backend.workers
        self._live_workers = backend.workers
        self._seconds_without_workers = 0.0
        self._backlog: deque[_Task] = deque()
        self._in_flight: list[_Task] = []
        #: Calls that may be what kills the workers. They run one at a time.
        self._suspects: deque[_Task] = deque()
        self._is_trying_suspect = False
        self._is_broken = False
        self._is_lost = False
        self._lock = threading.RLock()
        self._polled_at = self._counted_at = time.monotonic()
        self._executor = open_executor(backend)

    def submit(self, call: Callable[[], _Result], timeout: float = math.inf) -> Future[_Result]:
        """Queue a call. Its future can be cancelled until a worker is given it."""
        task = _Task(call, timeout)
        with self._lock:
            self._backlog.append(task)
            self._dispatch()
        return task.future

    def poll(self, paused: bool = False) -> None:
        """Replace dead workers, and give up on a call that has hung. Raise ``WorkersLost``.

        While ``paused``, no time counts against the calls.
        """
        if self._is_lost or self.backend.is_lost():
            raise WorkersLost(_SCHEDULER_GONE)
        now = time.monotonic()
        # A long gap means that this process was suspended, and its workers probably too.
        passed = 0.0 if paused else min(now - self._polled_at, 1.0)
        self._polled_at = now
        if self.backend.client:
            self._follow_cluster(now, passed)
        with self._lock:
            for task in self._in_flight[: self._live_workers]:
                task.waited += passed
            has_hung = any(task.waited > task.timeout for task in self._in_flight)
        if has_hung or self._is_broken:
            self._restart()

    def close(self) -> None:
        """Drop the calls that wait, and abort those under way."""
        with self._lock:
            abort = bool(self._in_flight) or self._is_broken
            self._is_broken = True
            self._in_flight = []
        self._executor.close(abort)

    def _restart(self) -> None:
        """Replace the executor. Fail the calls that are to blame, and queue the others again."""
        with self._lock:
            has_crashed = self._is_broken
            hung = [task for task in self._in_flight if task.waited > task.timeout]
            others = [task for task in self._in_flight if task not in hung]
            self._is_broken = True
            self._in_flight = []
        self._executor.close(abort=True)
        self._executor = open_executor(self.backend)
        with self._lock:
            for task in hung:
                task.future.set_exception(CallFailed(f"it hung for {task.timeout:.0f} s"))
            for task in reversed(others):
                task.crashes += has_crashed
                if task.crashes > _CRASHES_TO_SUSPECT and len(others) == 1:
                    task.future.set_exception(CallFailed("it crashed its worker process"))
                elif task.crashes >= _CRASHES_TO_SUSPECT:
                    self._suspects.appendleft(task)
                else:
                    self._backlog.appendleft(task)
            self._is_broken = False
            self._dispatch()

    def _follow_cluster(self, now: float, passed: float) -> None:
        """Count the workers of a cluster, which join and leave while we run."""
        if self._live_workers:
            self._seconds_without_workers = 0.0
        else:
            self._seconds_without_workers += passed
        if self._seconds_without_workers > WORKER_SECONDS:
            raise WorkersLost(f"the dask scheduler has had no worker for {WORKER_SECONDS} s")
        if now - self._counted_at <= _COUNT_INTERVAL:
            return
        try:
            threads = sum(self.backend.client.nthreads().values())
        except Exception as error:
            raise WorkersLost(_SCHEDULER_GONE) from error
        self._counted_at = now
        self._live_workers = min(threads, self.backend.most or threads)
        # Spare calls hide the scheduler's delay, unless we are to leave some workers alone.
        calls_per_worker = 3 if self._live_workers == threads else 1
        self.capacity = max(1, self._live_workers * calls_per_worker)
        with self._lock:
            self._dispatch()

    def _dispatch(self) -> None:
        """Hand calls to the executor while it has room. The caller holds the lock."""
        while not self._is_broken:
            if self._suspects or not self._in_flight:
                self._is_trying_suspect = bool(self._suspects)
            queue = self._suspects or self._backlog
            room = 1 if self._is_trying_suspect else self.capacity
            if not queue or len(self._in_flight) >= room:
                return
            task = queue.popleft()
            if task.future.running() or task.future.set_running_or_notify_cancel():
                self._start(task)

    def _start(self, task: _Task) -> None:
        task.waited = 0.0
        self._in_flight.append(task)
        try:
            submitted = self._executor.submit(task.call)
        except Exception as error:
            if not isinstance(error, BrokenExecutor) and self.backend.shares_files:
                raise
            self._is_broken = True
            return
        submitted.add_done_callback(partial(self._finish, self._executor, task))

    def _finish(self, executor: CallExecutor, task: _Task, submitted: Future[Any]) -> None:
        with self._lock:
            if executor is not self._executor or task not in self._in_flight:
                return
            error = CancelledError() if submitted.cancelled() else submitted.exception()
            if isinstance(error, BrokenExecutor):
                self._is_broken = True
                return
            if self.backend.client and (submitted.cancelled() or self.backend.is_lost()):
                self._is_lost = True
                return
            self._in_flight.remove(task)
            if error is None:
                task.future.set_result(submitted.result())
            elif killed_dask_workers(error):
                task.future.set_exception(CallFailed("it crashed its workers"))
            else:
                task.future.set_exception(error)
            self._dispatch()
