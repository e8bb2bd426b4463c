"""Derives every seed of a solve from the user's seed, so that no run depends on another."""

import hashlib

from portfolio.core.arm import Arm

#: In place of a run's number, for the other users of random numbers.
SLOW_BOUND = -1
ALLOCATOR = -2
PLANNING = -3
_PARAMETERS = -4
#: Many solvers take no seed of 0, and none above 31 bits.
_PLUGIN_SEEDS = 2**31 - 2


def run_seed(seed: int, number: int) -> int:
    """Return the seed of the run with that number. It has 63 bits."""
    digest = hashlib.blake2b(f"{seed}:{number}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def parameter_seed(seed: int, number: int) -> int:
    """Return the seed from which the values of a run's parameters are chosen."""
    return run_seed(run_seed(seed, _PARAMETERS), number)


def seed_for(arm: Arm, seed: int) -> int:
    """Return a run's seed as the arm is given it: for a user's solver, from 1 to 2**31 - 2."""
    return 1 + seed % _PLUGIN_SEEDS if arm.is_plugin else seed
