"""A lower bound that holds only where all machines keep one order of jobs."""

import numpy as np

from portfolio.kernels.jit import Ints


def two_machine_bound(times: Ints) -> int:
    """Return the most that two machines need, if those between them only delay a job.

    One of the two is the first machine or the last. ``times`` has a row for each job.
    """
    return max(_from_first_machine(times), _from_first_machine(times[:, ::-1]))


def _from_first_machine(times: Ints) -> int:
    """Pair the first machine with each other one. Johnson's rule, with lags, solves such a pair."""
    first = times[:, :1]
    second = times[:, 1:]
    through = times.cumsum(axis=1)[:, 1:]
    before = through - second
    after = through - first
    # Jobs that are quicker on the first machine lead, quickest first. The rest end with theirs.
    keys = np.where(before < after, before, 2 * through.max(initial=0) + 1 - after)
    order = np.argsort(keys, axis=0)

    def in_order(values: Ints) -> Ints:
        return np.take_along_axis(values, order, axis=0)

    # The longest path runs along the first machine, down through one job, and along the second.
    gained = in_order(first - second)
    paths = gained.cumsum(axis=0) - gained + in_order(before) + second.sum(axis=0)
    least_rest = (times.sum(axis=1, keepdims=True) - through).min(axis=0)
    return int((paths.max(axis=0) + least_rest).max(initial=0))
