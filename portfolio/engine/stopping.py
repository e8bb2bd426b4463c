"""When a solve stops, and why."""

import math
from collections.abc import Sequence
from typing import Protocol

import msgspec

from portfolio.core.result import StopReason
from portfolio.core.settings import Settings
from portfolio.engine.clock import Clock
from portfolio.engine.state import State

#: Once the cost is optimal, the solve ends after so many runs in a row that win no tie.
_TIE_PATIENCE = 60


class StoppingRule(Protocol):
    """One cause to stop."""

    def __call__(self, state: State) -> StopReason | None:
        """Return the reason if it is time to stop."""


class Interrupt(msgspec.Struct, frozen=True):
    """The user has had enough, or the workers are gone."""

    clock: Clock

    def __call__(self, state: State) -> StopReason | None:
        return "interrupt" if self.clock.interrupted else None


class Target(msgspec.Struct, frozen=True):
    """A solution costs no more than this, and no other can leave out less."""

    cost: float

    def __call__(self, state: State) -> StopReason | None:
        best = state.incumbent
        if best.cost is None or best.unserved > best.least_unserved:
            return None
        return "target" if best.cost <= self.cost else None


class Proof:
    """The solution is optimal, or there is none. If ties remain, the runs have a try at them."""

    def __call__(self, state: State) -> StopReason | None:
        best = state.incumbent
        is_breaking_ties = best.may_lose_a_tie and state.stalled < _TIE_PATIENCE
        return "proof" if best.is_proved and not is_breaking_ties else None


class TimeLimit(msgspec.Struct, frozen=True):
    """Time is up. Asking halts the work that is still running."""

    clock: Clock

    def __call__(self, state: State) -> StopReason | None:
        return "time-limit" if self.clock.is_up() else None


class Stall(msgspec.Struct, frozen=True):
    """So many runs in a row have found nothing better."""

    runs: int

    def __call__(self, state: State) -> StopReason | None:
        return "stall" if state.stalled >= self.runs else None


class Stopping:
    """The rules of one solve. Some end all of it; others end the runs, and combining follows."""

    def __init__(self, settings: Settings, state: State, clock: Clock, sense: int) -> None:
        self._state = state
        self._budget = settings.budget or math.inf
        self._solve_rules: list[StoppingRule] = [Interrupt(clock)]
        if settings.target is not None:
            self._solve_rules.append(Target(sense * settings.target))
        self._solve_rules += [Proof(), TimeLimit(clock)]
        self._run_rules = list(self._solve_rules)
        if settings.stall is not None:
            self._run_rules.append(Stall(settings.stall))

    def of_the_solve(self) -> StopReason | None:
        """Return why the whole solve is over, if it is."""
        return self._first_reason(self._solve_rules)

    def of_the_runs(self) -> StopReason | None:
        """Return why no further result is wanted, if none is."""
        return self._first_reason(self._run_rules)

    def is_budget_spent(self) -> bool:
        """Tell whether no further run may begin. Those under way are still awaited."""
        return self._state.made >= self._budget

    def when_nothing_runs(self, is_in_time: bool) -> StopReason:
        """Return the reason to give when no run can begin and none is awaited."""
        state = self._state
        if self.is_budget_spent():
            has_failed = state.has_only_failed
        else:
            has_failed = bool(state.arms) and all(arm.error for arm in state.arms)
        if has_failed:
            return "error"
        return "budget" if is_in_time else "time-limit"

    def _first_reason(self, rules: Sequence[StoppingRule]) -> StopReason | None:
        for rule in rules:
            reason = rule(self._state)
            if reason is not None:
                return reason
        return None
