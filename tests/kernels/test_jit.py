"""What we rely on in numba. Run these on a new version of it before allowing that."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core import event

from portfolio.kernels.compiling_events import watch_compiling
from portfolio.kernels.jit import halted, helper, ints, kernel, new_rng, next_ticket, random_bits


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("portfolio.kernels.cache.cache_folder", lambda: tmp_path)


def test_a_kernel_cannot_allocate():
    @kernel
    def allocating():
        return np.empty(3).size

    with pytest.raises(numba.TypingError, match="empty"):
        allocating()


def test_a_helper_is_compiled_once_and_stays_a_plain_function():
    @helper
    def doubled(x):
        return 2 * x

    @kernel
    def total(x):
        return doubled(1) + doubled(2) + doubled(x)

    with event.install_recorder("numba:compile") as recorder:
        assert total(10) == 26
    compiled = [each.data["dispatcher"].py_func for _, each in recorder.buffer if each.is_start]
    assert compiled.count(doubled) == 1
    assert doubled("ab") == "abab"


def test_shared_cells_and_random_numbers():
    @kernel
    def draw(halt, counter, rng):
        return halted(halt), next_ticket(counter), random_bits(rng)

    counter = ints(1, 5)
    # From seed 0, splitmix64 first gives 0xE220A8397B1DCDAF. Its last step, which we leave out,
    # has flipped the lowest bit of the upper half.
    assert draw(ints(1, 1), counter, new_rng(0)) == (1, 5, 0xE220A839 ^ 1)
    assert counter[0] == 6


def test_compiling_is_reported_in_pairs_that_do_not_nest():
    inner = numba.njit(lambda x: x + 1)
    outer = numba.njit(lambda x: inner(x))
    heard = []
    with watch_compiling(lambda: heard.append("begin"), lambda: heard.append("end")):
        outer(1)
        outer(2)
    outer(0.5)
    assert heard == ["begin", "end"]


@pytest.mark.slow
def test_own_problems_are_solved_while_numba_is_switched_off():
    code = "import portfolio; print(portfolio.optimise([lambda seed: 5], budget=3).cost)"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"5"
