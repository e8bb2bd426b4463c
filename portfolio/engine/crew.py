"""A joblib back end as a plain queue of calls.

``Parallel`` wants all its input ahead, or draws it from a callback that must not wait. An adaptive
loop can give it neither, so we submit to its back end directly.
"""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any, TypeVar

from joblib import Parallel, parallel_config

_Result = TypeVar("_Result")


class Crew:
    """Runs calls in the order given, on ``size`` threads or processes."""

    def __init__(self, backend: str, size: int) -> None:
        self.size = size
        self.shares_memory = backend == "threading"
        self._backlog: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        # With one job, joblib would run calls inline, where nothing could interrupt them. So
        # there are always two workers or more, and this count keeps a lone one alone.
        self._room = 2 * size if size > 1 else 1
        self._capacity = self._room
        self._lock = threading.RLock()
        self._stack = ExitStack()
        options = {} if self.shares_memory else {"initializer": _serve, "initargs": (os.getpid(),)}
        with parallel_config(backend=backend, **options):
            self._backend = self._stack.enter_context(Parallel(n_jobs=max(size, 2)))._backend

    def submit(self, call: Callable[[], _Result]) -> Future[_Result]:
        """Queue a call. Its future can be cancelled while it waits here."""
        future: Future[_Result] = Future()
        self._backlog.append((call, future))
        self._dispatch(0)
        return future

    def close(self) -> None:
        """Drop what waits, and kill any process that is still at work."""
        with self._lock:
            self._backlog.clear()
            busy = self._room < self._capacity
        if busy and not self.shares_memory:
            self._backend.abort_everything(ensure_ready=False)
        self._stack.close()

    def _dispatch(self, freed: int) -> None:
        with self._lock:
            self._room += freed
            while self._room and self._backlog:
                call, future = self._backlog.popleft()
                if future.set_running_or_notify_cancel():
                    self._room -= 1
                    self._start(call, future)

    def _start(self, call: Callable[[], Any], future: Future[Any]) -> None:
        def finish(out: Any) -> None:
            try:
                result = self._backend.retrieve_result_callback(out)
            except BaseException as error:
                future.set_exception(error)
            else:
                future.set_result(result)
            self._dispatch(1)

        try:
            self._backend.submit(call, callback=finish)
        except RuntimeError as error:  # a worker has died and taken the pool with it
            self._room += 1
            future.set_exception(error)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
