"""Chooses the back end for a solve or a batch, and how many workers it has."""

import logging
import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import joblib
import msgspec

from portfolio.core.errors import InputError
from portfolio.workers.joblib_internals import configured_by_caller

_DASK_LOGGERS = ("distributed", "distributed.client", "tornado.application")
#: How long a dask scheduler may take to answer.
_CONNECT_SECONDS = 10
#: How long a dask scheduler may be without a worker before we give up.
WORKER_SECONDS = 60


class Backend(msgspec.Struct, frozen=True):
    """Where calls are to run. ``executors.open_executor`` puts it to work."""

    name: str  #: ``threading``, ``loky``, ``dask``, or ``joblib`` for any other that joblib knows
    workers: int
    configured: Any = None  #: the joblib back end, if the caller set one up
    client: Any = None  #: dask's client
    most: int | None = None  #: the most workers to use of a cluster, which may grow

    @property
    def shares_memory(self) -> bool:
        """Whether workers see this process's objects, so that nothing need be sent."""
        return self.name == "threading"

    @property
    def shares_files(self) -> bool:
        """Whether workers are sure to be on this machine."""
        return self.name in ("threading", "loky")

    def is_lost(self) -> bool:
        """Tell whether the connection to the dask scheduler has ended."""
        return self.client is not None and self.client.status != "running"


def usable_cores() -> int:
    """Return the cores that affinity, the container and Slurm allow."""
    cores: int = joblib.cpu_count()
    granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    if granted.isdecimal():
        return max(1, min(cores, int(granted)))
    return cores


def local_backend(name: str, workers: int) -> Backend:
    """Return threads (``threading``) or processes (``loky``) on this machine."""
    if name == "loky" and multiprocessing.current_process().daemon:
        # A daemon process may not start others. One thread is the nearest thing: as on
        # processes, no two calls use a global random generator at once.
        return Backend("threading", 1)
    return Backend(name, workers)


def dask_worker() -> Any:
    """Return the dask worker whose task this thread is running, or None."""
    distributed = sys.modules.get("distributed")  # optional, and imported in every dask worker
    if distributed is None:
        return None
    try:
        return distributed.get_worker()
    except ValueError:
        return None


@contextmanager
def chosen_backend(
    name: str | None, scheduler: str | None, workers: int | None
) -> Iterator[Backend | None]:
    """Yield the back end that was named or that the caller has configured, else None.

    Args:
        name: ``threading``, ``loky`` or ``dask``, if the user named one.
        scheduler: The address of a dask scheduler. Without one, ``dask`` starts a local cluster.
        workers: How many to use. By default, all that there are.
    """
    if name == "dask" or scheduler:
        with _dask_client(scheduler, workers or usable_cores()) as client:
            yield _dask_backend(client, workers)
    elif name:
        yield local_backend(name, workers or usable_cores())
    else:
        yield _configured_backend(workers)


def _configured_backend(workers: int | None) -> Backend | None:
    """Return the back end of the caller's ``joblib.parallel_config``, if it names one."""
    configured = configured_by_caller()
    # Within a dask task, joblib configures a back end by itself, which nobody has chosen.
    if configured is None or dask_worker() is not None:
        return None
    if configured.name == "dask":
        return _dask_backend(configured.dask_client, workers, configured.backend)
    if not workers:
        every_core = -1
        workers = max(configured.backend.effective_n_jobs(configured.jobs or every_core), 1)
    if configured.name == "joblib":
        return Backend("joblib", workers, configured.backend)
    return local_backend(configured.name, workers)


def _dask_backend(client: Any, workers: int | None, configured: Any = None) -> Backend:
    """Wait for the cluster's first worker, and count the threads that it has by then."""
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(f"the dask scheduler had no worker for {WORKER_SECONDS} s") from None
    threads = sum(client.nthreads().values())
    used = min(workers or threads, threads)
    return Backend("dask", used, configured=configured, client=client, most=workers)


@contextmanager
def _dask_client(scheduler: str | None, workers: int) -> Iterator[Any]:
    """Connect to a scheduler, or else to a new cluster of so many processes on this machine."""
    try:
        import distributed
    except ImportError:
        raise InputError("--backend dask needs the extra 'cluster' of this package") from None
    with ExitStack() as stack:
        # Dask logs a traceback for each fault that we go on to report in one line.
        log_levels = stack.enter_context(ExitStack())
        for logger in map(logging.getLogger, _DASK_LOGGERS):
            log_levels.callback(logger.setLevel, logger.level)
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
            if client.status != "running":
                # Dask goes on logging a lost connection from its own thread, so it stays quiet.
                log_levels.pop_all()
            with suppress(OSError):
                client.close(timeout=2)
