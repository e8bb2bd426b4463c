"""Bayesian optimisation of an arm's parameters, for the best of all its runs and not their mean."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.allocators.parameter_search.candidates import Candidates
from portfolio.allocators.parameter_search.gaussian_process import Points
from portfolio.allocators.parameter_search.guide import Guide
from portfolio.allocators.parameter_search.history import History
from portfolio.allocators.parameter_search.scores import scores_by_rank, scores_by_size
from portfolio.allocators.parameter_search.surrogate import Forecast, Surrogate
from portfolio.core.spaces import Position, Space
from portfolio.kernels.jit import Floats

#: So many first runs are spread over the space. Later ones too, until some results are in.
_OPENING_RUNS = 8
_FEWEST_RESULTS = 3
#: With a guide, only these of the first runs are spread, so that it can be found wrong.
_UNGUIDED_RUNS = (3, 5, 7)
#: At first, a position's mean is taken to be so many deviations above its estimate. At the end, 0.
_OPTIMISM = 2.5
_OPTIMISM_WITH_GUIDE = 1.25
#: A seeded arm's gains add up, so one lucky run is worth less than with a fresh arm.
_SEEDED_LUCK = 0.45
#: What a sure failure takes off a position's promise. A seeded arm's scores count failures already.
_FAILURE_PENALTY = 3.0
_MOST_RUNS = 500
#: What suits a seeded arm changes as the pool gets better, so it remembers only its latest runs.
_MOST_SEEDED_RUNS = 100
_MOST_PENDING = 12


class ParameterSearch:
    """Chooses the position whose runs promise the best single result.

    The same calls give the same positions. Results may be told late and in any order. Time and
    memory have limits that do not depend on the number of runs.

    Args:
        space: The arm's.
        is_seeded: Whether the arm starts from parents. It must then be told ``cost_from_parent``.
        guide: What earlier instances say.
    """

    def __init__(self, space: Space, is_seeded: bool = False, guide: Guide | None = None) -> None:
        self._is_seeded = is_seeded
        self._guide = guide
        self._points_at: Callable[[Floats], Points] = guide.points_at if guide else Points
        self._candidates = Candidates(space)
        self._surrogate = Surrogate(self._candidates.is_choice, self._points_at)
        self._pending = np.zeros((0, len(space)))
        self._asked = 0
        self._total_work = 0.0

    def ask(self, seed: int, progress: float) -> Position:
        """Return the position for a run with this seed, when that share of the solve has passed."""
        rng = np.random.default_rng(seed)
        history = self._surrogate.history
        if self._should_spread():
            tried = np.concatenate([history.positions, self._pending])
            position = self._candidates.far_from(tried, rng)
        else:
            position = self._most_promising(progress, rng)
        self._asked += 1
        self._pending = np.concatenate([self._pending, position[None]])[-_MOST_PENDING:]
        return tuple(position.tolist())

    def tell(self, position: Position, cost: float | None, work: float = 1.0) -> None:
        """Record a finished run. Lower cost is better; None is a failed run.

        ``work`` is how long it took. Given seconds, positions are judged per second.
        """
        matches = np.flatnonzero((self._pending == position).all(axis=1))
        self._pending = np.delete(self._pending, matches[:1], axis=0)
        self._total_work += work
        if cost is None or not math.isfinite(cost):
            cost = math.inf
        self._surrogate.add(np.array(position, np.float64), float(cost), work)
        history = self._surrogate.history
        if self._is_seeded and len(history) > _MOST_SEEDED_RUNS:
            history.forget(0)
        elif len(history) > _MOST_RUNS:
            history.forget(history.oldest_of_largest_group())

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Return all that it has learnt, as arrays by name. It never changes them afterwards."""
        return {
            **self._surrogate.history.arrays(),
            "hyperparameters": self._surrogate.hyperparameters,
            "pending": self._pending,
            "totals": np.array([self._asked, self._total_work]),
        }

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Go on from a snapshot."""
        arrays = {name: array.copy() for name, array in snapshot.items()}
        self._surrogate.hyperparameters = arrays.pop("hyperparameters")
        self._pending = arrays.pop("pending")
        asked, self._total_work = arrays.pop("totals").tolist()
        self._asked = int(asked)
        self._surrogate.history = History(**arrays)

    def _should_spread(self) -> bool:
        if self._guide is not None:
            return self._asked in _UNGUIDED_RUNS
        return self._asked < _OPENING_RUNS or len(self._surrogate.history) < _FEWEST_RESULTS

    def _most_promising(self, progress: float, rng: np.random.Generator) -> Floats:
        """Try positions around the best so far and anywhere, and then around the best of those."""
        costs = self._surrogate.history.costs
        scores = scores_by_rank(costs) if self._is_seeded else scores_by_size(costs)
        forecast = self._surrogate.fit(scores, self._pending, rng)
        promise = self._promise(forecast, progress)
        candidates = self._candidates

        leaders = _best(forecast.centres, forecast.fitted_means + 2 * forecast.fitted_spreads, 6)
        if self._guide is not None:
            leaders = np.concatenate([leaders, self._guide.starts])
        around = candidates.near(leaders, 48, (0.02, 0.4), rng)
        wide = np.concatenate([leaders, around, candidates.anywhere(24, rng)])
        leaders = _best(wide, promise(wide), 3)
        close = np.concatenate([leaders, candidates.near(leaders, 40, (0.005, 0.2), rng)])
        return close[promise(close).argmax()]

    def _promise(self, forecast: Forecast, progress: float) -> Callable[[Floats], Floats]:
        """Return a function from positions to the best score that each might give.

        That is the best of as many runs as the arm's whole share of the solve would buy there.
        """
        optimism = (_OPTIMISM_WITH_GUIDE if self._guide else _OPTIMISM) * (1 - progress)
        luck = _SEEDED_LUCK if self._is_seeded else 1.0
        work_at = self._surrogate.fit_work()
        risk_at = None if self._is_seeded else self._surrogate.fit_failures()
        history = self._surrogate.history
        usual_work = history.work.mean() if len(history) else 1.0
        all_work = max(self._total_work / max(progress, 1e-3), _OPENING_RUNS * usual_work)

        def promise(positions: Floats) -> Floats:
            means, doubts = forecast.scores.means_and_deviations(self._points_at(positions))
            work = work_at(positions)
            # Finding out about a slow position costs more.
            curiosity = optimism * np.sqrt(np.minimum(usual_work / work, 1.0))
            lead = luck * _best_of_normal(all_work / work)
            penalty = _FAILURE_PENALTY * risk_at(positions) if risk_at else 0.0
            return means + curiosity * doubts + lead * forecast.spreads(positions) - penalty

        return promise


def _best(positions: Floats, merits: Floats, count: int) -> Floats:
    return positions[np.argsort(-merits, kind="stable")[:count]]


def _best_of_normal(runs: Floats) -> Floats:
    """Return about the highest of so many standard normal draws, by Tukey's lambda quantiles."""
    tail = 1 / (runs + 1)
    return 4.91 * ((1 - tail) ** 0.14 - tail**0.14)
