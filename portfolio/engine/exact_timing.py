"""When an exact arm makes its next attempt, and for how long.

An attempt runs in the background, beside the window. Its span is its length in runs of the other
arms, and doubles from one attempt to the next.
"""

from portfolio.core.plan import ExactSchedule
from portfolio.engine.arm_record import ArmRecord
from portfolio.engine.state import State

_MOST_DOUBLINGS = 20
_LONGEST_SPAN = 2**20
#: While its attempts improve the solution or the bound, an arm's share is so many times larger.
_REWARD = 3


def next_span(schedule: ExactSchedule, arm: ArmRecord) -> int:
    """Return the span that the arm's next attempt would like."""
    doublings = min(arm.attempts, _MOST_DOUBLINGS)
    return min(schedule.span * 2**doublings, _LONGEST_SPAN)


def may_attempt(
    schedule: ExactSchedule, arm: ArmRecord, span: int, state: State, budget: float
) -> bool:
    """Tell whether an attempt of that span may begin now, beside the runs of other arms."""
    if not arm.attempts:
        is_last_chance = 0 < state.made == budget - 1
        return state.told > schedule.first or is_last_chance
    runs_by_its_end = state.made + span
    if runs_by_its_end > budget:
        return False
    return arm.total_span + span <= _share(schedule, arm, state) * runs_by_its_end


def may_attempt_alone(arm: ArmRecord, budget: float) -> bool:
    """Tell whether an attempt may begin when there are only exact arms."""
    return arm.total_span < budget


def _share(schedule: ExactSchedule, arm: ArmRecord, state: State) -> float:
    """Return how much the arm may work, as a share of the work of all runs."""
    if state.incumbent.solution is None:
        # There may be no solution, and only an exact arm can show that.
        return 1.0
    return schedule.share * _REWARD if arm.last_attempt_improved else schedule.share
