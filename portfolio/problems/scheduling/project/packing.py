"""Packs the amounts of several resources into one 64-bit word, so that kernels test all at once.

Each resource is a field of bits under a guard bit. Taking more than is free borrows from the guard
and clears it, so one subtraction shows whether any resource of a word is short.
"""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Ints, ints

#: The sign bit is left alone.
_WORD_BITS = 63


class Packed(NamedTuple):
    need: Ints  #: (activities * words) the demands
    full: Ints  #: per word: the capacities, and the guards
    guards: Ints  #: per word


def pack(demand: Ints, capacity: Ints) -> Packed:
    """Pack demands of shape (activities, resources), none above its capacity, into a word or more.

    A resource that is enough for all activities at once is left out.
    """
    needs = [ints(len(demand))]
    full = [0]
    guards = [0]
    shift = 0
    for resource in np.flatnonzero(demand.sum(axis=0) > capacity):
        amount = int(capacity[resource])
        bits = amount.bit_length() + 1
        if shift + bits > _WORD_BITS:
            needs.append(ints(len(demand)))
            full.append(0)
            guards.append(0)
            shift = 0
        guard = 1 << (shift + bits - 1)
        needs[-1] += demand[:, resource] << shift
        full[-1] |= guard | (amount << shift)
        guards[-1] |= guard
        shift += bits
    need = np.column_stack(needs).ravel()
    return Packed(need, np.array(full, np.int64), np.array(guards, np.int64))
