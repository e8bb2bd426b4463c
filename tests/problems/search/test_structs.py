from typing import NamedTuple

from portfolio.kernels.jit import Ints, ints, kernel
from portfolio.problems.search.copying import copy
from portfolio.problems.search.structs import new_struct


class Totals:
    count: int
    share: float
    is_done: bool


class Workspace(NamedTuple):
    values: Ints
    totals: Totals


@kernel
def _take_in(values, workspace):
    copy(values, workspace.values)
    workspace.totals.count += len(values)
    workspace.totals.share += 0.25
    workspace.totals.is_done = True


def test_each_struct_begins_with_zeros_of_its_own():
    new_struct(Totals).count = 5

    totals = new_struct(Totals)

    assert (totals.count, totals.share, totals.is_done) == (0, 0.0, False)


def test_python_and_a_kernel_see_each_others_changes():
    workspace = Workspace(ints(3), new_struct(Totals))
    workspace.totals.count = 2**60

    _take_in(ints(2, 7), workspace)

    totals = workspace.totals
    assert (totals.count, totals.share, totals.is_done) == (2**60 + 2, 0.25, True)
    assert workspace.values.tolist() == [7, 7, 0]
