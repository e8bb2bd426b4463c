"""Chooses the joblib back end for a solve or a batch, and how many workers it has."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import joblib

from portfolio.errors import InputError
from portfolio.plugins.command import end_commands

_DASK_LOGGERS = ("distributed", "distributed.client", "tornado.application")
_CONNECT_SECONDS, WORKER_SECONDS = 10, 60


@dataclass(frozen=True)
class Backend:
    """``name`` is ``threading``, ``loky``, ``dask``, or the class of one that a caller set up."""

    name: str
    workers: int
    config: dict[str, Any] = field(default_factory=dict)  #: for ``joblib.parallel_config``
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
    if multiprocessing.current_process().daemon:
        name = "threading"  # it may have no children
    watched = {"initializer": _serve, "initargs": (os.getpid(),)} if name == "loky" else {}
    return Backend(name, workers, {"backend": name, **watched})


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
    config = getattr(joblib.parallel._backend, "config", {})
    backend = config.get("backend")
    if not isinstance(backend, joblib.ParallelBackendBase):
        return None
    if hasattr(backend, "client"):
        return _dask_backend(backend.client, workers)
    jobs = config["n_jobs"] if isinstance(config["n_jobs"], int) else -1
    workers = workers or max(backend.effective_n_jobs(jobs), 1)
    kind = type(backend).__name__
    known = {
        "SequentialBackend": "threading",
        "ThreadingBackend": "threading",
        "LokyBackend": "loky",
    }
    if kind in known:
        return local_backend(known[kind], workers)
    return Backend(kind, workers, {"backend": backend})


def _dask_backend(client: Any, workers: int | None) -> Backend:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(f"the dask scheduler had no worker for {WORKER_SECONDS} s") from None
    threads = sum(client.nthreads().values())
    config = {"backend": "dask", "client": client}
    return Backend("dask", min(workers or threads, threads), config, client, workers)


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


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        import psutil

        # On Windows, an orphan keeps the id of its parent.
        while os.getppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.2)
        end_commands()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
