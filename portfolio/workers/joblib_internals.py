"""Every use of the parts of joblib that it does not declare public, each with its reason.

None is here for speed: joblib has no public way to do these things. Calls go to a cluster
through ``joblib.ParallelBackendBase``, which is public.
"""

import sys
from collections.abc import Callable, Mapping
from typing import Any, Literal

import msgspec
from joblib import parallel
from joblib.externals.loky import ProcessPoolExecutor

#: ``joblib`` stands for any other back end, which we use only through joblib's public interface.
BackendName = Literal["threading", "loky", "dask", "joblib"]


class Configured(msgspec.Struct, frozen=True):
    """What the caller has chosen with ``joblib.parallel_config``."""

    name: BackendName
    backend: Any  #: a ``joblib.ParallelBackendBase``
    jobs: int | None  #: its ``n_jobs``
    dask_client: Any = None


def configured_by_caller() -> Configured | None:
    """Return the back end of the caller's ``joblib.parallel_config``, if it names one.

    Joblib tells that only to its own ``Parallel``.
    """
    backend, jobs = parallel.get_active_backend()
    # Where none is configured, joblib makes a new default each time it is asked.
    is_default = backend is not parallel.get_active_backend()[0]
    # Inside its workers, joblib configures a nested back end by itself.
    is_nested = bool(backend.nesting_level)
    if is_default or is_nested:
        return None
    if isinstance(backend, parallel.SequentialBackend | parallel.ThreadingBackend):
        return Configured("threading", backend, jobs)
    if isinstance(backend, parallel.LokyBackend):
        return Configured("loky", backend, jobs)
    client = getattr(backend, "client", None)
    distributed = sys.modules.get("distributed")  # whoever has a client has imported it
    if distributed is not None and isinstance(client, distributed.Client):
        return Configured("dask", backend, jobs, client)
    return Configured("joblib", backend, jobs)


def dask_submit_options(backend: Any) -> dict[str, Any]:
    """Return what the caller's ``parallel_config`` passes on to dask, such as ``resources``."""
    return getattr(backend, "submit_kwargs", {})


def start_process_pool(
    workers: int,
    idle_seconds: float,
    set_up_worker: Callable[[], None],
    environment: Mapping[str, str],
) -> Any:
    """Return an executor of loky, the library inside joblib, that is ours alone.

    Joblib's public back end shares one pool among all callers. It deadlocks when two of them
    resize it, and stopping our hung call would kill the calls of the others. The standard
    library's pool runs a user's script again in each worker, and cannot send it a lambda.

    Args:
        workers: How many processes it has.
        idle_seconds: A worker that has had nothing to do for so long ends.
        set_up_worker: Runs in each worker before its first call.
        environment: Variables that are set in each worker before it imports anything.
    """
    return ProcessPoolExecutor(
        workers, timeout=idle_seconds, initializer=set_up_worker, env=dict(environment)
    )
