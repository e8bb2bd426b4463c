"""An allocator that follows a compiled rule. It can also replay recorded costs at full speed."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.allocators.base import Definition
from portfolio.allocators.experience import Experience
from portfolio.allocators.learning.chances import least_budgets, with_benefit_of_doubt
from portfolio.allocators.per_second import worth_their_time
from portfolio.allocators.tally import (
    BUDGET,
    GROUP,
    LEAST_BUDGET,
    LOG_CHANCE,
    PLACE,
    PRIOR_MEAN,
    PRIOR_VARIANCE,
    RUNS,
    TOLD,
    VARIANCE_RATIO,
    WORK,
    Tally,
    new_tally,
)
from portfolio.allocators.tuning import owed_tuning
from portfolio.core.specs import Spec
from portfolio.kernels.jit import Flags, Floats, Ints, ints

#: A rule may write so many places beyond an arm's results in its history.
_SPARE_ROOM = 8


class CompiledAllocator:
    """A ``ResumableAllocator`` whose memory is a ``Tally`` of arrays.

    The costs of ``drifting`` arms change as the search goes on, so only their latest are fitted.
    """

    def __init__(
        self,
        definition: Definition,
        values: Mapping[str, float],
        arms: int,
        budget: int,
        seed: int,
        drifting: Sequence[int],
    ) -> None:
        self.definition = definition
        self.budget = budget
        self.tally = new_tally(arms, seed, drifting)._replace(
            settings=np.array([*values.values(), *definition.constants], np.float64),
            history=np.zeros((definition.layers, arms, 2 * _SPARE_ROOM)),
            scratch=np.zeros(definition.scratch(arms, values)),
        )
        self.tally.overall[BUDGET] = budget
        self._all_arms = np.ones(arms, np.bool_)
        self._judges_per_second = False
        self._searched_parameters: Ints | None = None

    def ask(self, available: Flags | None = None, progress: float | None = None) -> int:
        """Return the arm to run next. ``progress`` defaults to the share of the budget used."""
        available = self._checked(available)
        if self._judges_per_second and not self.definition.weighs_work:
            available = worth_their_time(self.tally, available)
        runs = self.tally.overall[RUNS]
        if progress is None:
            progress = runs / self.budget
        if self._searched_parameters is not None:
            available = owed_tuning(self.tally, available, self._searched_parameters, progress)
        self._make_room(runs)
        return self.definition.rule.ask(self.tally, available, min(float(progress), 1.0))

    def tell(self, arm: int, cost: float | None, work: float = 1.0) -> None:
        """Record a finished run. Lower cost is better; None is a failed run."""
        if not 0 <= arm < len(self._all_arms):
            raise ValueError(f"Expected an arm from 0 to {len(self._all_arms) - 1}, got {arm}.")
        self._make_room(self.tally.arms[arm, TOLD])
        if work != 1:
            self._judges_per_second = True
        if cost is None or not math.isfinite(cost):
            cost = math.inf
        self.definition.rule.tell(self.tally, int(arm), float(cost), float(work))

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Return its arrays by name. They are not copies."""
        return self.tally._asdict()

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Go on from a snapshot, to this allocator's own budget."""
        self.tally = Tally(**snapshot)
        self.tally.overall[BUDGET] = self.budget
        arms = self.tally.arms
        self._judges_per_second = bool((arms[:, WORK] != arms[:, TOLD]).any())

    def replay(
        self, draws: Floats, seed: int, window: int = 1, by_time: bool = False
    ) -> tuple[Ints, Floats]:
        """Spend the budget on given costs, and return each run's arm and cost. Nothing is learnt.

        ``draws`` has a row per arm: its costs in turn, or with ``by_time`` its cost at each run.
        """
        if draws.shape != (len(self._all_arms), self.budget) or window < 1:
            raise ValueError(f"Expected a window, and {self.budget} costs for each arm.")
        self._make_room(self.budget)
        tally = Tally._make(array.copy() for array in self.tally)
        tally.rng[0] = seed
        arms = ints(self.budget)
        costs = np.empty(self.budget)
        self.definition.rule.replay(tally, self._all_arms, draws, by_time, window, arms, costs)
        return arms, costs

    def learn_from(
        self,
        experience: Experience,
        names: Sequence[str],
        features: Sequence[float],
        knows_budget: bool = True,
    ) -> None:
        """Start from what other instances say of the named arms, if the rule can use it.

        Without ``knows_budget``, as under a time limit, the rule judges by the pace of the results
        how many arms it can afford to try.
        """
        if not names:
            return
        context = self.tally.context
        if self.definition.link:
            priors = experience.priors(self.definition.link, names, features)
            context[:, [PRIOR_MEAN, PRIOR_VARIANCE]] = priors
        elif self.definition.uses_chances:
            logs, variance_ratios = experience.outlook(names, features, self.budget)
            needed = least_budgets(logs)
            if knows_budget:
                needed[needed <= self.budget] = 0
            context[:, LOG_CHANCE] = with_benefit_of_doubt(logs)
            context[:, LEAST_BUDGET] = needed
            self.tally.arms[:, VARIANCE_RATIO] = variance_ratios

    def allow_for_tuning(self, parameters: Sequence[int]) -> None:
        """Note how many parameters of each arm are searched, if the rule waits for that."""
        if self.definition.waits_for_tuning and any(parameters):
            self._searched_parameters = np.array(parameters, np.int64)

    def relate_arms(self, names: Sequence[str]) -> None:
        """Note which arms differ in one parameter only, and where each is in its range.

        It goes by names such as ``tabu:tenure=4``, since recorded runs have nothing else.
        """
        groups: dict[tuple[str, ...], dict[int, list[float]]] = defaultdict(dict)
        for arm, name in enumerate(names):
            spec = Spec.parse(name)
            numbers = [value for value in spec.values.values() if isinstance(value, float)]
            if numbers and len(numbers) == len(spec.values) and np.isfinite(numbers).all():
                groups[spec.name, *spec.values][arm] = numbers
        for group in groups.values():
            arms = list(group)
            values = np.array(list(group.values()))
            varied = values[:, np.ptp(values, axis=0) > 0]
            if varied.shape[1] == 1:
                self.tally.context[arms, GROUP] = arms[0]
                self.tally.context[arms, PLACE] = (varied[:, 0] - varied.min()) / np.ptp(varied)

    def _checked(self, available: Flags | None) -> Flags:
        if available is None:
            return self._all_arms
        flags = np.array(available, np.bool_)
        if flags.shape != self._all_arms.shape or not flags.any():
            raise ValueError(f"Expected {len(self._all_arms)} flags with one set, got {flags}.")
        return flags

    def _make_room(self, results: float) -> None:
        """Let the history, for a rule that keeps one, hold so many results of each arm."""
        history = self.tally.history
        needed = int(results) + _SPARE_ROOM
        if len(history) and needed > history.shape[2]:
            grown = np.pad(history, ((0, 0), (0, 0), (0, needed)))
            self.tally = self.tally._replace(history=grown)
