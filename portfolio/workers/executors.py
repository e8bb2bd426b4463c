"""Threads, processes, dask and other joblib back ends, behind one interface."""

import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import joblib

from portfolio.workers.backends import Backend, dask_worker, usable_cores
from portfolio.workers.joblib_internals import dask_submit_options, start_process_pool

#: Worker processes that have had nothing to do for so many seconds end.
_IDLE_SECONDS = 300
#: How often a worker process looks whether its parent is still there.
_PARENT_POLL_SECONDS = 0.2
#: The variables that limit the thread pools of numerical libraries.
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)


class CallExecutor(Protocol):
    """Runs calls on workers."""

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        """Start a call. If a local worker dies, this or the future raises ``BrokenExecutor``."""

    def close(self, abort: bool) -> None:
        """Give the workers up. With ``abort``, also stop their calls as far as that can be done."""


def open_executor(backend: Backend) -> CallExecutor:
    """Return an executor for the back end, which nobody else uses until it is closed."""
    if backend.name == "threading":
        return _Threads(backend.workers)
    if backend.name == "loky":
        return _Processes(backend.workers)
    if backend.name == "dask":
        return _Dask(backend)
    return _Joblib(backend)


def cancellation_check() -> Callable[[], bool] | None:
    """Return a function that tells whether the caller has given up on the running call.

    Only a call on dask needs one, since nothing can stop it from outside. Elsewhere it is None.
    """
    worker = dask_worker()
    if worker is None:
        return None
    task = worker.state.tasks[worker.get_current_task()]
    return lambda: task.state == "cancelled"


def killed_dask_workers(error: BaseException) -> bool:
    """Tell whether dask has given up on a call because each worker that tried it died."""
    distributed = sys.modules.get("distributed")  # optional, and imported wherever dask is used
    return distributed is not None and isinstance(error, distributed.KilledWorker)


class _Threads:
    """Daemon threads. Those of the standard library would keep Python from exiting in a hang."""

    def __init__(self, count: int) -> None:
        self._count = count
        #: Calls with their futures. None tells one thread to end.
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._calls = queue.SimpleQueue()
        self._is_closed = False
        for _ in range(count):
            threading.Thread(target=self._work, daemon=True).start()

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._calls.put((call, future))
        return future

    def close(self, abort: bool) -> None:
        self._is_closed = True
        for _ in range(self._count):
            self._calls.put(None)

    def _work(self) -> None:
        while True:
            item = self._calls.get()
            if item is None or self._is_closed:
                return
            call, future = item
            _settle(future, call)


class _SparePool(NamedTuple):
    """A pool of processes that a finished solve has left for the next."""

    pool: Any
    conditions: object  #: what its workers took from this process when they started


class _Processes:
    """Processes on this machine.

    Starting workers takes a second or two, so the last pool is kept for the next solve.
    """

    _spare: _SparePool | None = None
    _spare_lock = threading.Lock()

    def __init__(self, count: int) -> None:
        # A spare pool will do only if new workers would start just as its workers did.
        self._conditions = (count, os.getpid(), Path.cwd(), list(sys.path), dict(os.environ))
        self._pool = self._take_spare() or self._start(count)

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        return self._pool.submit(call)

    def close(self, abort: bool) -> None:
        if abort:
            self._pool.shutdown(kill_workers=True)
            return
        with self._spare_lock:
            replaced = _Processes._spare
            _Processes._spare = _SparePool(self._pool, self._conditions)
        if replaced is not None:
            replaced.pool.shutdown(wait=False)

    def _take_spare(self) -> Any:
        """Return the spare pool if it will do, or else None."""
        with self._spare_lock:
            spare = _Processes._spare
            if spare is None or spare.conditions != self._conditions:
                return None
            _Processes._spare = None
        return spare.pool

    @staticmethod
    def _start(count: int) -> Any:
        # Left alone, the libraries in each worker would start a thread for every core.
        cores_each = str(max(usable_cores() // count, 1))
        limits = {name: os.environ.get(name, cores_each) for name in _THREAD_LIMITS}
        set_up = partial(_set_up_worker, os.getpid())
        return start_process_pool(count, _IDLE_SECONDS, set_up, limits)


class _Dask:
    """A dask client. Joblib's back end for it cannot cancel a task, or report one that was lost."""

    def __init__(self, backend: Backend) -> None:
        self._executor = backend.client.get_executor(pure=False)
        self._options = dask_submit_options(backend.configured)

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        return self._executor.submit(call, **self._options)

    def close(self, abort: bool) -> None:
        if abort:
            with suppress(Exception):  # the scheduler may be out of reach
                self._executor.shutdown(wait=False)


class _Joblib:
    """Any other back end that the caller has configured.

    ``Parallel`` wants all its input ahead, or draws it from a callback that must not wait. An
    adaptive loop can give it neither, so ``Parallel`` only sets the back end up. Calls then go
    through the methods of ``joblib.ParallelBackendBase``, which every back end has.
    """

    def __init__(self, backend: Backend) -> None:
        self._backend = backend.configured
        self._stack = ExitStack()
        with _default_sigterm(), joblib.parallel_config(backend=self._backend):
            # With one job, joblib would run calls inline, where nothing could interrupt them.
            self._stack.enter_context(joblib.Parallel(n_jobs=max(backend.workers, 2)))
        self._backend.start_call()
        self._stack.callback(self._backend.stop_call)

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()

        def deliver(output: Any) -> None:
            _settle(future, lambda: self._backend.retrieve_result_callback(output))

        self._backend.submit(call, deliver)
        return future

    def close(self, abort: bool) -> None:
        if abort:
            with suppress(Exception):  # the workers may be dead already, or out of reach
                self._backend.abort_everything(ensure_ready=False)
        self._stack.close()


@contextmanager
def _default_sigterm() -> Iterator[None]:
    """Keep workers that are forked meanwhile from inheriting a Python handler for SIGTERM.

    Such a worker can miss the signal that is to end it, and its pool then waits for it for ever.
    """
    handler = signal.getsignal(signal.SIGTERM)
    with ExitStack() as stack:
        if callable(handler) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            stack.callback(signal.signal, signal.SIGTERM, handler)
        yield


def _settle(future: Future[Any], call: Callable[[], Any]) -> None:
    """Give the future what the call returns or raises."""
    try:
        result = call()
    except BaseException as error:
        future.set_exception(error)
    else:
        future.set_result(result)


def _set_up_worker(parent: int) -> None:
    """Make a worker process leave Ctrl-C to its parent, and end when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        import psutil

        # On Windows, an orphan keeps the id of its parent.
        while os.getppid() == parent and psutil.pid_exists(parent):
            time.sleep(_PARENT_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
