"""Round robin for a share of the budget, then the best mean for good."""

from portfolio.allocators.base import Definition, compiled
from portfolio.allocators.choosing import is_warm, least_launched, top_scorer
from portfolio.allocators.tally import OWN, SCORE, Tally, mean_reward
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, helper


@helper
def _choose(tally: Tally, available: Flags, progress: float) -> int:
    if progress < tally.settings[0] or not is_warm(tally, available):
        return least_launched(tally, available)
    for arm in range(len(available)):
        # The arm committed to keeps a lead that no mean reward can make up.
        tally.arms[arm, SCORE] = mean_reward(tally, arm) + tally.arms[arm, OWN]
    arm = top_scorer(tally, available)
    tally.arms[arm, OWN] = 2.0
    return arm


ALLOCATORS = {
    "explore-commit": Definition(
        "round robin at first, then the best mean for good",
        compiled(_choose),
        {"explore": Parameter(0.2, 0, 1)},
    )
}
