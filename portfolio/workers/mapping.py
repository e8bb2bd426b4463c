"""Hands independent tasks to workers, a few at a time, so that memory stays flat."""

import math
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from itertools import islice
from typing import Any, TypeVar

from portfolio.workers.backends import Backend, local_backend, usable_cores
from portfolio.workers.pool import WorkerPool
from portfolio.workers.signals import on_stop_signal, raise_for

_Key = TypeVar("_Key")


def default_backend(workers: int | None) -> Backend:
    """Processes: small tasks spend much of their time in Python, and a process can be stopped."""
    return local_backend("loky", workers or usable_cores())


def map_unordered(
    backend: Backend,
    tasks: Iterable[tuple[_Key, Callable[[], Any]]],
    patience: float = math.inf,
    on_tick: Callable[[], None] = lambda: None,
) -> Generator[tuple[_Key, Future[Any]], None, None]:
    """Yield each task's key and future as it finishes. Raise ``WorkersLost``."""
    tasks = iter(tasks)
    if (first := next(tasks, None)) is None:
        return
    with on_stop_signal(raise_for), closing(WorkerPool(backend)) as pool:
        flying = {pool.submit(first[1], patience): first[0]}
        while flying:
            for key, call in islice(tasks, max(2 * pool.capacity - len(flying), 0)):
                flying[pool.submit(call, patience)] = key
            pool.poll()
            on_tick()
            for future in wait(flying, 0.05, FIRST_COMPLETED).done:
                if following := next(tasks, None):
                    flying[pool.submit(following[1], patience)] = following[0]
                yield flying.pop(future), future
