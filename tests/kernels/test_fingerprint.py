from types import ModuleType

import numba
import pytest

from portfolio.kernels.fingerprint import fingerprint

LIBRARY = """
from typing import NamedTuple
import numpy as np
from portfolio.kernels.jit import helper, inline, kernel

STEP = 1
TABLE = np.array([10, 20])
UNUSED = 100

class Pair(NamedTuple):
    low: int
    high: int

@helper
def shifted(x, by=2):
    return x + STEP + by + TABLE[0]

@kernel
def squared(x):
    return x * x

def scaling(factor):
    @inline
    def scaled(x):
        return x * factor
    return scaled

tripled = scaling(3)
"""
MAIN = """
def main(pair):
    def inner():
        return library.squared(pair.high)
    return library.shifted(pair.low) + library.tripled(4) + inner()
"""


def fingerprint_with(library_source):
    library = ModuleType("library")
    exec(library_source, vars(library))
    namespace = {"__name__": "main", "library": library}
    exec(MAIN, namespace)
    return fingerprint(namespace["main"], (numba.typeof(library.Pair(1, 2)),))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("STEP = 1", "STEP = 2"),
        ("STEP = 1", "STEP = 1.0"),
        ("[10, 20]", "[11, 20]"),
        ("by=2", "by=3"),
        ("x + STEP", "x - STEP"),
        ("x * x", "x * 2"),
        ("scaling(3)", "scaling(4)"),
        ("@helper", "@inline"),
        ("low: int\n    high: int", "high: int\n    low: int"),
    ],
)
def test_a_change_that_the_kernel_can_reach_changes_its_fingerprint(old, new):
    assert fingerprint_with(LIBRARY.replace(old, new)) != fingerprint_with(LIBRARY)


@pytest.mark.parametrize(
    ("old", "new"), [("UNUSED = 100", "UNUSED = 101"), ("@helper", "# A comment.\n@helper")]
)
def test_other_changes_do_not(old, new):
    assert old in LIBRARY
    assert fingerprint_with(LIBRARY.replace(old, new)) == fingerprint_with(LIBRARY)
