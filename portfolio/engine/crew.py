"""A joblib back end as a queue of calls that outlives its workers.

``Parallel`` wants all its input ahead, or draws it from a callback that must not wait. An adaptive
loop can give it neither, so we submit to its back end directly.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky.process_executor import ShutdownExecutorError
from joblib.parallel import BatchedCalls, SequentialBackend

from portfolio.engine.backends import WORKER_SECONDS, Backend

_Result = TypeVar("_Result")
#: A call that was under way at so many deaths of a worker is tried alone, and one more blames it.
_STRIKES = 2
_COUNT_INTERVAL = 1.0


class CallFailed(Exception):
    """A call took its worker down, or did not return in time."""


class WorkersLost(Exception):
    """No call can be made any more."""


def explain(error: Exception, backend: Backend | None) -> str:
    """A scheduler's death first shows as odd errors in the calls under way."""
    if backend and backend.client:
        time.sleep(0.5)
        if backend.is_lost():
            return "the dask scheduler is gone"
    return str(error)


@dataclass(eq=False)
class _Task:
    call: Callable[[], Any]
    patience: float
    future: Future[Any] = field(default_factory=Future)
    waited: float = 0.0
    strikes: int = 0


class Crew:
    """Runs calls in the order given. Whoever waits for them must call ``tend`` now and then."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        # With one job, joblib would run calls inline, where nothing could interrupt them. So
        # there are always two workers or more, and this limit keeps a lone one alone.
        self.limit = 1 if backend.workers == 1 else 2 * backend.workers
        self._serving, self._unserved = backend.workers, 0.0
        self._backlog: deque[_Task] = deque()
        self._flying: list[_Task] = []
        #: Calls that may be what kills the workers.
        self._suspects: deque[_Task] = deque()
        self._alone = self._broken = False
        self._lock = threading.RLock()
        self._tended_at = self._counted_at = time.monotonic()
        self._open()

    def submit(self, call: Callable[[], _Result], patience: float = math.inf) -> Future[_Result]:
        """Queue a call. Its future can be cancelled until a worker is given it."""
        task = _Task(call, patience)
        with self._lock:
            self._backlog.append(task)
            self._dispatch()
        return task.future

    def tend(self, paused: bool = False) -> None:
        """Replace dead workers, and give up on a call that has hung."""
        if self.backend.is_lost():
            raise WorkersLost("the dask scheduler is gone")
        now = time.monotonic()
        # A long gap means that this process was suspended, and its workers probably too.
        passed, self._tended_at = (0.0 if paused else min(now - self._tended_at, 1.0)), now
        if self.backend.client:
            self._follow_cluster(now, passed)
        with self._lock:
            for task in self._flying[: self._serving]:
                task.waited += passed
            hung = [task for task in self._flying if task.waited > task.patience]
            if not hung and not self._broken:
                return
            others = [task for task in self._flying if task not in hung]
            was_broken, self._broken, self._flying = self._broken, True, []
        self._shut(kill=True)
        self._open()
        with self._lock:
            for task in hung:
                task.future.set_exception(CallFailed(f"it hung for {task.patience:.0f} s"))
            for task in reversed(others):
                task.strikes += was_broken
                if task.strikes > _STRIKES and len(others) == 1:
                    task.future.set_exception(CallFailed("it crashed its worker process"))
                else:
                    (self._suspects if task.strikes >= _STRIKES else self._backlog).appendleft(task)
            self._broken = False
            self._dispatch()

    def close(self) -> None:
        """Drop what waits, and kill any process that is still at work."""
        with self._lock:
            busy, self._broken, self._flying = bool(self._flying), True, []
        self._shut(kill=busy)

    def _follow_cluster(self, now: float, passed: float) -> None:
        """Workers join and leave a cluster while we run."""
        self._unserved = 0.0 if self._serving else self._unserved + passed
        if self._unserved > WORKER_SECONDS:
            raise WorkersLost(f"the dask scheduler has had no worker for {WORKER_SECONDS} s")
        if now - self._counted_at > _COUNT_INTERVAL:
            try:
                threads = sum(self.backend.client.nthreads().values())
            except Exception as error:
                raise WorkersLost("the dask scheduler is gone") from error
            self._counted_at, self._serving = now, min(threads, self.backend.most or threads)
            # Spare calls hide the scheduler's delay, unless we are to leave some workers alone.
            self.limit = max(1, self._serving * (3 if self._serving == threads else 1))
            with self._lock:
                self._dispatch()

    def _open(self) -> None:
        self._stack = ExitStack()
        with parallel_config(**self.backend.config):
            parallel = self._stack.enter_context(Parallel(n_jobs=max(self.backend.workers, 2)))
        self._workers = parallel._backend
        self._workers.start_call()
        self._stack.callback(self._workers.stop_call)

    def _shut(self, kill: bool) -> None:
        if kill and not self.backend.shares_memory:
            with suppress(Exception):  # they may be dead already, or out of reach
                self._workers.abort_everything(ensure_ready=False)
        self._stack.close()

    def _dispatch(self) -> None:
        while not self._broken:
            self._alone = bool(self._suspects) or (self._alone and bool(self._flying))
            queue = self._suspects or self._backlog
            if not queue or len(self._flying) >= (1 if self._alone else self.limit):
                return
            task = queue.popleft()
            if task.future.running() or task.future.set_running_or_notify_cancel():
                self._start(task)

    def _start(self, task: _Task) -> None:
        workers, task.waited = self._workers, 0.0
        self._flying.append(task)

        def finish(fetch: Callable[[], Any]) -> None:
            with self._lock:
                if workers is self._workers and task in self._flying:
                    self._finish(task, fetch)

        def on_result(out: Any) -> None:
            finish(lambda: workers.retrieve_result_callback(out)[0])

        def on_done(handle: Future[Any]) -> None:
            if handle.exception():
                finish(handle.result)

        batch = BatchedCalls([delayed(task.call)()], (SequentialBackend(nesting_level=1), 1))
        try:
            handle = workers.submit(batch, on_result)
        except RuntimeError:
            self._broken = True
            return
        if self.backend.client:
            # When dask gives up on a task, joblib does not call back.
            handle.add_done_callback(on_done)

    def _finish(self, task: _Task, fetch: Callable[[], Any]) -> None:
        try:
            result = fetch()
        except BaseException as error:
            # All crews of a process share one loky pool, so another may have shut it.
            if isinstance(error, BrokenExecutor) or isinstance(
                error.__context__, ShutdownExecutorError
            ):
                self._broken = True
                return
            self._flying.remove(task)
            killed = type(error).__name__ == "KilledWorker"
            task.future.set_exception(CallFailed("it crashed its workers") if killed else error)
        else:
            self._flying.remove(task)
            task.future.set_result(result)
        self._dispatch()
