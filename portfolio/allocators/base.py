"""The ask/tell seam that every allocator stands behind, for a solve and for replay alike."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.allocators.per_second import worth_their_time
from portfolio.allocators.tally import (
    BUDGET,
    LAUNCHED,
    RUNS,
    TOLD,
    WORK,
    Tally,
    new_tally,
    record,
)
from portfolio.core.parameters import Parameter, bounded
from portfolio.kernels.jit import Flags, Floats, Ints, helper, ints, kernel

Choose = Callable[[Tally, Flags, float], int]
Learn = Callable[[Tally, int, float], None]


class Rule(NamedTuple):
    ask: Choose
    tell: Callable[[Tally, int, float, float], None]
    replay: Callable[[Tally, Flags, Floats, bool, int, Ints, Floats], None]


@dataclass(frozen=True)
class Definition:
    summary: str
    rule: Rule
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    constants: Sequence[float] = ()  #: follow the parameters in ``Tally.settings``
    layers: int = 0  #: of ``Tally.history``, which has room for every result of every arm
    scratch: Callable[[int, Mapping[str, float]], int] = lambda arms, parameters: 0
    link: str | None = None  #: for one that learns from experience: ``linear`` or ``logistic``
    weighs_work: bool = False  #: whether the rule itself judges per second


@helper
def _nothing_more(tally: Tally, arm: int, cost: float) -> None:
    pass


def compiled(choose: Choose, learn: Learn = _nothing_more) -> Rule:
    """Make kernels of two helpers. ``learn`` sees each cost after the tally, as it is stored."""

    def ask(tally: Tally, available: Flags, progress: float) -> int:
        return _launch(tally, choose(tally, available, progress))

    def tell(tally: Tally, arm: int, cost: float, work: float) -> None:
        learn(tally, arm, record(tally, arm, cost, work))

    def replay(
        tally: Tally,
        available: Flags,
        draws: Floats,
        by_time: bool,
        window: int,
        arms: Ints,
        costs: Floats,
    ) -> None:
        for run in range(len(arms)):
            if run >= window:
                arm = arms[run - window]
                learn(tally, arm, record(tally, arm, costs[run - window], 1.0))
            arm = arms[run] = _launch(tally, choose(tally, available, run / len(arms)))
            costs[run] = draws[arm, run if by_time else int(tally.arms[arm, LAUNCHED]) - 1]

    home = choose.__module__
    return Rule(kernel(ask, home), kernel(tell, home), kernel(replay, home))


@helper
def _launch(tally: Tally, arm: int) -> int:
    tally.arms[arm, LAUNCHED] += 1
    tally.overall[RUNS] += 1
    return arm


class Allocator:
    """Decides which arm gets the next run. All that it has learnt is in ``tally``.

    Results may be told late and in any order. The costs of ``drifting`` arms change as the
    search goes on, so only their latest ones are fitted.
    """

    def __init__(
        self,
        definition: Definition,
        arms: int,
        budget: int,
        seed: int = 0,
        drifting: Sequence[int] = (),
        parameters: Mapping[str, float] | None = None,
    ) -> None:
        self.definition, self.budget = definition, budget
        values = bounded("the allocator", definition.parameters, parameters or {})
        self.tally = new_tally(arms, seed, drifting)._replace(
            settings=np.array([*values.values(), *definition.constants], np.float64),
            history=np.zeros((definition.layers, arms, 16)),
            scratch=np.zeros(definition.scratch(arms, values)),
        )
        self.tally.overall[BUDGET] = budget
        self._all = np.ones(arms, np.bool_)
        self._is_timed = False

    def ask(self, available: Flags | None = None, progress: float | None = None) -> int:
        """Return the arm to run next. ``progress`` defaults to the share of budget used."""
        if available is None:
            available = self._all
        else:
            available = np.array(available, np.bool_)
            if available.shape != self._all.shape or not available.any():
                raise ValueError(f"Expected {len(self._all)} flags with one set, got {available}.")
        if self._is_timed and not self.definition.weighs_work:
            available = worth_their_time(self.tally, available)
        if progress is None:
            progress = self.tally.overall[RUNS] / self.budget
        self._make_room(self.tally.overall[RUNS])
        return self.definition.rule.ask(self.tally, available, min(float(progress), 1.0))

    def tell(self, arm: int, cost: float | None, work: float = 1.0) -> None:
        """Record a finished run. Lower cost is better; None is a failed run.

        Given the seconds of each run as ``work``, every allocator judges arms per second.
        """
        if not 0 <= arm < len(self._all):
            raise ValueError(f"Expected an arm from 0 to {len(self._all) - 1}, got {arm}.")
        self._make_room(self.tally.arms[arm, TOLD])
        self._is_timed = self._is_timed or work != 1
        known = float(cost) if cost is not None and math.isfinite(cost) else math.inf
        self.definition.rule.tell(self.tally, int(arm), known, float(work))

    def replay(
        self, draws: Floats, seed: int, window: int = 1, by_time: bool = False
    ) -> tuple[Ints, Floats]:
        """Spend the budget on given costs, and return each run's arm and cost. Nothing is learnt.

        ``draws`` has a row per arm: its costs in turn, or with ``by_time`` its cost at each run.
        """
        if draws.shape != (len(self._all), self.budget) or window < 1:
            raise ValueError(f"Expected a window, and {self.budget} costs for each arm.")
        self._make_room(self.budget)
        tally = Tally._make(array.copy() for array in self.tally)
        tally.rng[0] = seed
        arms, costs = ints(self.budget), np.empty(self.budget)
        self.definition.rule.replay(tally, self._all, draws, by_time, window, arms, costs)
        return arms, costs

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self.tally._asdict()

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.tally = Tally(**arrays)
        self.tally.overall[BUDGET] = self.budget
        self._is_timed = bool((self.tally.arms[:, WORK] != self.tally.arms[:, TOLD]).any())

    def _make_room(self, results: float) -> None:
        history = self.tally.history
        if len(history) and results + 8 > history.shape[2]:
            grown = np.pad(history, ((0, 0), (0, 0), (0, int(results) + 8)))
            self.tally = self.tally._replace(history=grown)
