"""Explore, then commit: round robin for a share of the budget, then the best mean for good."""

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import is_warm, least_launched, top_scorer
from portfolio.allocators.tally import OWN, SCORE, Tally, mean_reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper

#: A column of the tally: what is added to the arm's mean reward.
_LEAD = OWN
#: The lead of an arm that has been committed to. Rewards are at most 1, so none can make it up.
_COMMITTED = 2.0


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    share_to_explore = tally.settings[0]
    if progress < share_to_explore or not is_warm(tally, available):
        return least_launched(tally, available)
    for arm in range(len(available)):
        tally.arms[arm, SCORE] = mean_reward(tally, arm) + tally.arms[arm, _LEAD]
    chosen = top_scorer(tally, available)
    tally.arms[chosen, _LEAD] = _COMMITTED
    return chosen


ALLOCATORS = {
    "explore-commit": Definition(
        "round robin at first, then the best mean for good",
        compiled(_choose),
        {"explore": Parameter(0.2, 0, 1)},
    )
}
