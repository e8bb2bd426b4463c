"""What earlier instances say about the arms on a new one."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from portfolio.allocators.learning.chances import log_chances
from portfolio.allocators.learning.regression import predicted_score
from portfolio.allocators.learning.regrets import HORIZONS, regrets_by_horizon
from portfolio.allocators.learning.similarity import instance_weights
from portfolio.allocators.learning.widths import log_widths, variance_ratios
from portfolio.allocators.parameter_search.guide import Guide
from portfolio.allocators.parameter_search.past_runs import PastRun, in_space, thinned
from portfolio.core.spaces import Space
from portfolio.kernels.jit import Floats

#: An earlier instance guides the search of a space only if so many of its runs lie in it.
_FEWEST_PAST_RUNS = 5


class PastArm(msgspec.Struct, array_like=True):
    """How an arm did on an earlier instance."""

    runs: int
    mean_reward: float
    #: At each of ``HORIZONS``. Only fresh arms have them, since others' costs depend on the pool.
    regrets: list[float] = []
    log_width: float | None = None  #: of a fresh arm that had enough runs


class PastInstance(msgspec.Struct, omit_defaults=True):
    """An earlier instance, with all that is kept of its runs."""

    features: list[float]
    arms: dict[str, PastArm]
    name: str = ""
    fingerprint: str = ""  #: of its data, if it is known from solves
    searched: dict[str, list[PastRun]] = {}  #: by each arm whose parameters were searched


class Outlook(NamedTuple):
    """What experience expects of each arm on a new instance."""

    log_chances: Floats  #: of being best: 0 for the likeliest arm, and for one that is not known
    variance_ratios: Floats  #: of its costs to a typical arm's: 0 if it is not known


class Experience(msgspec.Struct):
    """Earlier instances of one kind of problem. Arms are matched by name.

    Records store it field by field, so a new field needs a default.
    """

    instances: list[PastInstance] = []
    is_shipped: bool = False  #: whether it came with the package, and not from the user

    def to_data(self) -> dict[str, Any]:
        """Return what ``from_data`` takes, fit for JSON."""
        return msgspec.to_builtins(self)

    @classmethod
    def from_data(cls, data: Any) -> "Experience":
        """Read stored experience. Raise ``ValueError`` if it is damaged."""
        if isinstance(data, dict) and isinstance(data.get("is_shipped"), bool):
            return msgspec.convert(data, cls)
        # Record format 1 had rows by arm: an instance's runs, the mean reward, 1 and the features.
        instances = []
        for arm, rows in msgspec.convert(data, dict[str, list[list[float]]]).items():
            for runs, reward, _, *features in rows:
                instances.append(PastInstance(features, {arm: PastArm(int(runs), reward)}))
        return cls(instances)

    def knows_any(self, arms: Iterable[str]) -> bool:
        return any(arm in past.arms for arm in arms for past in self.instances)

    def add(
        self,
        features: Sequence[float],
        costs: Mapping[str, Floats],
        fresh: Collection[str] = (),
        name: str = "",
        fingerprint: str = "",
        searched: Mapping[str, Sequence[PastRun]] | None = None,
    ) -> None:
        """Learn from one instance, unless no two of its runs differ.

        Args:
            features: The instance's.
            costs: By arm. An infinite cost is a failed run.
            fresh: The arms whose runs are independent. The default allocator learns only of these.
            name: The instance's, to know it again by.
            fingerprint: Likewise.
            searched: By arm, the runs that had values of parameters.
        """
        of_all_arms = np.concatenate([np.zeros(0), *costs.values()])
        if len(np.unique(of_all_arms)) < 2:
            return
        feasible = of_all_arms[np.isfinite(of_all_arms)]
        width = np.ptp(feasible)
        of_fresh_arms = {arm: costs[arm] for arm in costs if arm in fresh}
        regrets = regrets_by_horizon(of_fresh_arms)
        widths = log_widths(of_fresh_arms)
        arms = {}
        for arm, own in costs.items():
            rewards = np.maximum((feasible.max() - own) / width, 0) if width else np.isfinite(own)
            arms[arm] = PastArm(
                len(own), float(rewards.mean()), regrets.get(arm, []), widths.get(arm)
            )
        kept = {arm: thinned(runs) for arm, runs in (searched or {}).items() if runs}
        past = PastInstance(list(map(float, features)), arms, name, fingerprint, kept)
        self.instances.append(past)

    def guide(self, arm: str, space: Space, features: Sequence[float]) -> Guide | None:
        """Return what is known of where in its space an arm does well, if anything is."""
        found = [
            in_space(space, past.searched[arm], past.features)
            for past in self.instances
            if arm in past.searched
        ]
        useful = [each for each in found if len(each.scores) >= _FEWEST_PAST_RUNS]
        return Guide(space, useful, features) if useful else None

    def without(self, names: Collection[str], fingerprint: str = "") -> "Experience":
        """Return the experience of all instances but one.

        That one is known by its fingerprint, or where one is lacking by any of its names. The
        family in ``family/name`` and a file's endings are left aside.
        """
        stems = {_stem(name) for name in names}

        def is_that_one(past: PastInstance) -> bool:
            if fingerprint and past.fingerprint:
                return past.fingerprint == fingerprint
            return _stem(past.name) in stems

        others = [past for past in self.instances if not is_that_one(past)]
        return msgspec.structs.replace(self, instances=others)

    def weights(self, arms: Sequence[str], features: Sequence[float], budget: int) -> Floats:
        """Return how much each of ``instances`` counts for a new one with these features."""
        regrets, _ = self._regrets(arms, budget)
        return self._weights(regrets, features)

    def outlook(self, arms: Sequence[str], features: Sequence[float], budget: int) -> Outlook:
        """Return what to expect of the arms on a new instance with these features."""
        regrets, runs = self._regrets(arms, budget)
        weights = self._weights(regrets, features)
        widths = np.full(runs.shape, np.nan)
        for row, past in enumerate(self.instances):
            for column, name in enumerate(arms):
                if name in past.arms and past.arms[name].log_width is not None:
                    widths[row, column] = past.arms[name].log_width
        return Outlook(log_chances(regrets, runs, weights), variance_ratios(widths, weights))

    def priors(
        self, link: str, arms: Sequence[str], features: Sequence[float]
    ) -> list[tuple[float, float]]:
        """Return the mean and the variance of each arm's score, for a contextual allocator."""
        here = np.array(features, np.float64)
        alike = [past for past in self.instances if len(past.features) == len(here)]
        if self.instances and not alike:
            # One side has no features, as a CSV has none. That leaves the arms' mean rewards.
            here = np.zeros(0)
            alike = self.instances
        priors = []
        for arm in arms:
            ran_on = [past for past in alike if arm in past.arms]
            runs = np.array([past.arms[arm].runs for past in ran_on], np.float64)
            rewards = np.array([past.arms[arm].mean_reward for past in ran_on])
            rows = np.array([past.features[: len(here)] for past in ran_on])
            rows = rows.reshape(len(ran_on), len(here))
            priors.append(predicted_score(link, runs, rewards, rows, here))
        return priors

    def _weights(self, regrets: Floats, features: Sequence[float]) -> Floats:
        """Weigh the instances by nearness. One without features counts as much as the average."""
        weights = np.ones(len(self.instances))
        rows = np.full((len(self.instances), len(features)), np.nan)
        for row, past in zip(rows, self.instances, strict=True):
            if len(past.features) == len(features):
                row[:] = past.features
        here = np.array(features, np.float64)
        is_placed = np.isfinite(rows - here).all(axis=1)
        if is_placed.any():
            weights[is_placed] = instance_weights(rows[is_placed], regrets[is_placed], here)
            weights[~is_placed] = weights[is_placed].mean()
        return weights

    def _regrets(self, arms: Sequence[str], budget: int) -> tuple[Floats, Floats]:
        """Return the regrets at a budget, and the runs behind them, by instance and arm."""
        regrets = np.full((len(self.instances), len(arms), len(HORIZONS)), np.nan)
        runs = np.zeros((len(self.instances), len(arms)))
        for row, past in enumerate(self.instances):
            for column, name in enumerate(arms):
                arm = past.arms.get(name)
                if arm is not None and arm.regrets:
                    regrets[row, column] = arm.regrets
                    runs[row, column] = arm.runs
        # The best arm will not get the whole budget.
        horizon = budget / 2
        # Interpolate between the two nearest horizons, on a logarithmic scale.
        places = np.log(HORIZONS)
        shares = [np.interp(np.log(horizon), places, only) for only in np.eye(len(HORIZONS))]
        return (regrets * shares).sum(axis=2), runs


def _stem(name: str) -> str:
    """Return an instance's name without its family or folder, and without a file's endings."""
    return re.sub(r"^.*[/\\]|(\.[a-z]+)+$", "", name.lower())
