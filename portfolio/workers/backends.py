"""Chooses the back end for a solve or a batch, and how many workers it has."""

import logging
import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import joblib

from portfolio.core.errors import InputError

_DASK_LOGGERS = ("distributed", "distributed.client", "tornado.application")
_CONNECT_SECONDS, WORKER_SECONDS = 10, 60


@dataclass(frozen=True)
class Backend:
    """``name`` is ``threading``, ``loky``, ``dask``, or the class of one that a caller set up."""

    name: str
    workers: int
    configured: Any = None  #: the joblib back end that the caller set up
    client: Any = None  #: dask's
    most: int | None = None  #: workers to use of a cluster that may grow

    @property
    def shares_memory(self) -> bool:
        return self.name == "threading"

    @property
    def shares_files(self) -> bool:
        return self.name in ("threading", "loky")

    def is_lost(self) -> bool:
        return self.client is not None and self.client.status != "running"


def usable_cores() -> int:
    """Return the cores that affinity, the container and Slurm allow."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    cores: int = joblib.cpu_count()
    return max(1, min(cores, int(granted))) if granted.isdecimal() else cores


def local_backend(name: str, workers: int) -> Backend:
    """Return threads or processes on this machine."""
    if name == "loky" and multiprocessing.current_process().daemon:
        # A daemon may have no children. On one thread, calls still share no random generator.
        return Backend("threading", 1)
    return Backend(name, workers)


def dask_worker() -> Any:
    """Return the dask worker whose task this thread is running, or None."""
    distributed = sys.modules.get("distributed")
    try:
        return distributed and distributed.get_worker()
    except ValueError:
        return None


@contextmanager
def chosen_backend(
    name: str | None, scheduler: str | None, workers: int | None
) -> Iterator[Backend | None]:
    """Yield the back end that was named or that the caller has configured, else None."""
    if name == "dask" or scheduler:
        with _dask_client(scheduler, workers or usable_cores()) as client:
            yield _dask_backend(client, workers)
    elif name:
        yield local_backend(name, workers or usable_cores())
    else:
        yield _configured_backend(workers)


def _configured_backend(workers: int | None) -> Backend | None:
    """Return the back end of the caller's ``joblib.parallel_config``, if it names one."""
    backend, jobs = joblib.parallel.get_active_backend()
    # Where none is configured, joblib makes a new default each time it is asked.
    is_default = backend is not joblib.parallel.get_active_backend()[0]
    # Inside its workers, joblib configures a nested back end by itself.
    is_nested = bool(backend.nesting_level) or dask_worker() is not None
    if is_default or is_nested:
        return None
    if hasattr(backend, "client"):
        return _dask_backend(backend.client, workers, backend)
    workers = workers or max(backend.effective_n_jobs(jobs or -1), 1)
    if isinstance(backend, joblib.parallel.SequentialBackend | joblib.parallel.ThreadingBackend):
        return local_backend("threading", workers)
    if isinstance(backend, joblib.parallel.LokyBackend):
        return local_backend("loky", workers)
    return Backend(type(backend).__name__, workers, backend)


def _dask_backend(client: Any, workers: int | None, configured: Any = None) -> Backend:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(f"the dask scheduler had no worker for {WORKER_SECONDS} s") from None
    threads = sum(client.nthreads().values())
    return Backend("dask", min(workers or threads, threads), configured, client, workers)


@contextmanager
def _dask_client(scheduler: str | None, workers: int) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise InputError("--backend dask needs the extra 'cluster' of this package") from None
    with ExitStack() as stack:
        # Dask logs a traceback for each fault that we go on to report in one line.
        for logger in map(logging.getLogger, _DASK_LOGGERS):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        address = scheduler or stack.enter_context(
            distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                silence_logs=logging.CRITICAL,
                memory_limit=0,
            )
        )
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, ImportError):
            raise InputError(f"no dask scheduler answers at {scheduler}") from None
        try:
            yield client
        finally:
            with suppress(OSError):
                client.close(timeout=2)
