import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import pytest

from portfolio.workers.backends import chosen_backend
from portfolio.workers.executors import open_executor
from portfolio.workers.signals import on_stop_signal, raise_for


class LokyBackend(joblib.ParallelBackendBase):
    """A third party's back end, with a class name and an attribute that could mislead."""

    supports_retrieve_callback = True
    client = "not dask's"

    def effective_n_jobs(self, n_jobs):
        return 5

    def submit(self, func, callback=None):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(func).add_done_callback(callback)

    def retrieve_result_callback(self, out):
        return "remote", out.result()


def test_no_back_end_is_chosen_unless_the_caller_names_one():
    with chosen_backend(None, None, None) as backend:
        assert backend is None
    with joblib.parallel_config(n_jobs=3), chosen_backend(None, None, None) as backend:
        assert backend is None


@pytest.mark.parametrize(
    ("configured", "name", "workers"),
    [("loky", "loky", 3), ("threading", "threading", 3), ("sequential", "threading", 1)],
)
def test_joblibs_local_back_ends_stand_for_ours(configured, name, workers):
    with joblib.parallel_config(configured, n_jobs=3), chosen_backend(None, None, None) as backend:
        assert (backend.name, backend.workers) == (name, workers)


def test_any_other_back_end_gets_the_calls():
    with joblib.parallel_config(LokyBackend()), chosen_backend(None, None, None) as backend:
        assert (backend.name, backend.workers, backend.shares_files) == ("joblib", 5, False)
        executor = open_executor(backend)
        assert executor.submit(lambda: 6 * 7).result(30) == ("remote", 42)
        executor.close(abort=False)


def test_forked_workers_do_not_inherit_our_handler_for_sigterm():
    with (
        joblib.parallel_config("multiprocessing", n_jobs=2),
        chosen_backend(None, None, None) as backend,
        on_stop_signal(raise_for),
    ):
        ours = signal.getsignal(signal.SIGTERM)
        executor = open_executor(backend)
        theirs = executor.submit(partial(signal.getsignal, signal.SIGTERM)).result(30)
        executor.close(abort=False)
        assert theirs == signal.SIG_DFL
        assert signal.getsignal(signal.SIGTERM) is ours
