"""All that learns, during a solve, what to run next."""

from typing import TYPE_CHECKING

import msgspec

from portfolio.allocators.protocol import ResumableAllocator
from portfolio.engine.state import State

if TYPE_CHECKING:
    from portfolio.allocators.parameter_search.search import ParameterSearch


class Policy(msgspec.Struct, frozen=True):
    """The allocator, which chooses an arm, and the searches that choose the arms' parameters."""

    allocator: ResumableAllocator
    searches: dict[int, "ParameterSearch"]  #: by the number of each arm that has a space

    def save_to(self, state: State) -> None:
        state.allocator = self.allocator.snapshot()
        for arm, search in self.searches.items():
            state.arms[arm].search = search.snapshot()

    def restore_from(self, state: State) -> None:
        if state.allocator:
            self.allocator.restore(state.allocator)
        for arm, search in self.searches.items():
            if state.arms[arm].search:
                search.restore(state.arms[arm].search)
