"""Hands independent tasks to workers, a few at a time, so that memory stays flat."""

import math
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from itertools import chain, islice
from typing import Any, TypeVar

from portfolio.workers.backends import Backend, local_backend, usable_cores
from portfolio.workers.pool import WorkerPool
from portfolio.workers.signals import on_stop_signal, raise_for

_Key = TypeVar("_Key")
_TICK_SECONDS = 0.05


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
    first = next(tasks, None)
    if first is None:
        return  # without starting any worker
    tasks = chain([first], tasks)
    with on_stop_signal(raise_for), closing(WorkerPool(backend)) as pool:
        in_flight: dict[Future[Any], _Key] = {}

        def top_up() -> None:
            room = max(2 * pool.capacity - len(in_flight), 0)
            for key, call in islice(tasks, room):
                in_flight[pool.submit(call, patience)] = key

        top_up()
        while in_flight:
            pool.poll()
            on_tick()
            for future in wait(in_flight, _TICK_SECONDS, FIRST_COMPLETED).done:
                key = in_flight.pop(future)
                top_up()
                yield key, future
            top_up()
