from portfolio.allocators.base import Allocator
from portfolio.allocators.tally import Tally, least_launched
from portfolio.jit import Flags, kernel


class RoundRobin(Allocator):
    """Gives every arm the same number of runs."""

    def _choose(self, available: Flags, progress: float) -> int:
        return _choose(self.tally, available)


@kernel
def _choose(tally: Tally, available: Flags) -> int:
    return least_launched(tally, available)
