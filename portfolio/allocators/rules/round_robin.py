"""Round robin: the arm that has had the fewest runs, and so every arm in turn."""

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import least_launched
from portfolio.allocators.tally import Tally
from portfolio.kernels.jit import Flags, helper


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    return least_launched(tally, available)


ALLOCATORS = {"round-robin": Definition("every arm in turn", compiled(_choose))}
