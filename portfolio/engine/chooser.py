"""Decides the next run: an attempt of an exact arm if one is due, or the allocator's choice."""

import math
from collections.abc import Collection

import numpy as np

from portfolio.allocators.parameter_search.scores import cost_from_parent
from portfolio.core.plan import ExactSchedule, Plan
from portfolio.core.settings import Settings
from portfolio.core.spaces import Position
from portfolio.engine.exact_timing import may_attempt, may_attempt_alone, next_span
from portfolio.engine.pacing import Pacing
from portfolio.engine.policy import Policy
from portfolio.engine.seeds import parameter_seed, run_seed
from portfolio.engine.state import State
from portfolio.engine.tasks import PendingRun
from portfolio.engine.turns import Turns
from portfolio.engine.worker import CheckedRun

#: The allocator hears of an arm's errors only after so many in a row.
_RETRIES = 2


class Chooser:
    """Asks the allocator and tells it, and keeps from it what it need not know."""

    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        state: State,
        policy: Policy,
        pacing: Pacing,
        turns: Turns,
    ) -> None:
        self._plan = plan
        self._state = state
        self._allocator = policy.allocator
        self._searches = policy.searches
        self._pacing = pacing
        self._turns = turns
        self._seed = settings.seed
        self._budget = settings.budget or math.inf

    def ask(self, until: float, attempting: Collection[int]) -> PendingRun | None:
        """Return the next run, or None if there can be none just now.

        Runs should end when the clock shows ``until``. The exact arms in ``attempting`` are busy.
        """
        alive = [arm for arm, record in enumerate(self._state.arms) if record.error is None]
        exact = [arm for arm in alive if self._plan.arms[arm].role == "exact"]
        heuristics = [arm for arm in alive if arm not in exact]
        idle = [arm for arm in exact if arm not in attempting]
        for arm in sorted(idle, key=lambda arm: self._state.arms[arm].total_span):
            attempt = self._attempt(arm, until, is_alone=not heuristics)
            if attempt is not None:
                return attempt
        return self._heuristic_run(heuristics) if heuristics else None

    def tell(self, run: PendingRun, result: CheckedRun, has_improved: bool) -> None:
        """Take in the result of a run, which the state has counted already."""
        record = self._state.arms[run.arm]
        work = self._turns.work(result.seconds)
        cost = self._state.scale.add(result.unserved, result.cost)
        if self._plan.arms[run.arm].is_plugin and run.parent_cost is not None:
            record.repeats = record.repeats + 1 if cost == run.parent_cost else 0
        if run.arm in self._searches:
            is_fresh = self._plan.arms[run.arm].role == "fresh"
            judged_by = cost if is_fresh else cost_from_parent(cost, run.parent_cost)
            self._searches[run.arm].tell(run.position, judged_by, work)
        if self._plan.arms[run.arm].role == "exact":
            record.last_attempt_improved = has_improved
        elif result.error and record.failures_in_a_row <= _RETRIES:
            # A stray error says nothing of the arm's costs, so another run takes this one's turn.
            record.retries += 1
        else:
            self._allocator.tell(run.arm, cost, work)

    def _attempt(self, arm: int, until: float, is_alone: bool) -> PendingRun | None:
        """Return an attempt of an exact arm, if it is time for one. It starts from the best."""
        state = self._state
        record = state.arms[arm]
        schedule = self._plan.exact.get(record.name, ExactSchedule())
        span = self._pacing.fitted_span(next_span(schedule, record), until)
        if is_alone:
            may_begin = may_attempt_alone(record, self._budget)
        else:
            may_begin = may_attempt(schedule, record, span, state, self._budget)
        if not may_begin:
            return None
        record.attempts += 1
        record.total_span += span
        best = state.incumbent
        return PendingRun(
            due=self._pacing.due(state.launched + max(span, self._turns.window)),
            number=state.launched,
            arm=arm,
            effort=self._plan.effort * span,
            progress=self._pacing.progress(state),
            parents=() if best.solution is None else (best.solution,),
            parent_cost=None if best.cost is None else state.scale.of(best.unserved, best.cost),
            position=self._position(arm, self._pacing.progress(state)),
        )

    def _heuristic_run(self, heuristics: list[int]) -> PendingRun | None:
        state = self._state
        ready = self._without_stuck(self._with_enough_parents(heuristics))
        offered = self._turns.offered(state, ready)
        if offered is None:
            return None
        progress = self._pacing.progress(state)
        arm = self._retried(offered)
        if arm is None:
            available = np.zeros(len(state.arms), np.bool_)
            # If all arms are seeded, they must make do with the parents that there are.
            available[offered or heuristics] = True
            arm = self._allocator.ask(available, progress)
        seed = run_seed(self._seed, state.launched)
        parents = state.pool.sample(self._plan.arms[arm].parents, seed)
        best = min(parents, key=lambda parent: parent.rank, default=None)
        return PendingRun(
            due=state.launched + self._turns.window,
            number=state.launched,
            arm=arm,
            effort=self._plan.effort,
            progress=progress,
            parents=tuple(parent.solution for parent in parents),
            parent_cost=None if best is None else state.scale.of(best.unserved, best.cost),
            position=self._position(arm, progress),
        )

    def _position(self, arm: int, progress: float) -> Position:
        """Return the values of the arm's parameters for the next run."""
        if arm not in self._searches:
            return ()
        return self._searches[arm].ask(parameter_seed(self._seed, self._state.launched), progress)

    def _with_enough_parents(self, arms: list[int]) -> list[int]:
        """Seeded arms wait for enough fresh runs to fill the pool, which keeps it diverse."""
        has_been_filled = self._state.launched >= self._plan.pool_size
        members = len(self._state.pool) if has_been_filled else 0
        return [arm for arm in arms if self._plan.arms[arm].parents <= members]

    def _without_stuck(self, arms: list[int]) -> list[int]:
        """Hold stuck arms to an equal share of the runs, by offering them only now and then.

        An arm that hands back the best cost looks better to an allocator than any that explores.
        """
        moving = [arm for arm in arms if not self._state.arms[arm].is_stuck]
        if not moving or self._state.launched % len(arms) == 0:
            return arms
        return moving

    def _retried(self, arms: list[int]) -> int | None:
        """Return an arm that is owed a run, if there is one, and count that run."""
        for arm in arms:
            if self._state.arms[arm].retries:
                self._state.arms[arm].retries -= 1
                return arm
        return None
