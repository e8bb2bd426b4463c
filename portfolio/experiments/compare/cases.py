"""What allocators are replayed on: recorded runs, or a synthetic problem."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from portfolio.core.errors import InputError
from portfolio.core.plain_data import digest
from portfolio.io.text import Text
from portfolio.kernels.jit import Floats
from portfolio.storage.recordings import recorded_costs

#: Takes a generator and a count, and returns that many costs of each arm.
Sampler = Callable[[np.random.Generator, int], Floats]


class CostRange(NamedTuple):
    """The lowest and the highest cost that were seen on an instance."""

    best: float
    worst: float

    @classmethod
    def of(cls, costs: Floats) -> "CostRange":
        """Return their range. A failed run counts as a little worse than any cost."""
        feasible = costs[np.isfinite(costs)]
        best = float(feasible.min())
        worst = float(feasible.max())
        if len(feasible) < len(costs):
            worst += 0.01 * (worst - best or abs(worst) or 1.0)
        return cls(best, worst)


@dataclass(frozen=True, eq=False)
class Case:
    """The costs that each arm gives on one instance."""

    name: str
    costs: Mapping[str, Floats]  #: by arm: the recording, or a sample; infinite for a failed run
    features: Sequence[float] = ()
    sampler: Sampler | None = None  #: for a synthetic problem
    best_arm: int | None = None  #: where it is known
    drifts: bool = False  #: whether a cost depends on the number of the run
    heavy_tailed: bool = False  #: whether rare, very good costs are known to decide the mean best
    kind: str = ""  #: of problem, where it is known; experience stays within a kind
    fingerprint: str = ""  #: of the instance's data, where that is known
    aliases: Sequence[str] = ()  #: other names by which experience may know the instance
    sense: int = 1  #: -1 if each cost is the negative of a score
    unserved: int = 0  #: how much the solutions with these costs leave out

    def draw(self, rng: np.random.Generator, budget: int) -> Floats:
        """Return ``budget`` costs of each arm: new ones, or recorded ones with replacement."""
        if self.sampler:
            return np.ascontiguousarray(self.sampler(rng, budget))
        return np.array(
            [costs[rng.integers(len(costs), size=budget)] for costs in self.costs.values()]
        )

    @property
    def cost_range(self) -> CostRange:
        """The best cost and the worst, of all arms."""
        return CostRange.of(np.concatenate(list(self.costs.values())))

    @property
    def has_solutions(self) -> bool:
        """Whether any run found a solution."""
        return any(np.isfinite(costs).any() for costs in self.costs.values())

    def digest(self) -> str:
        """Return a key that changes with the name, the costs or the features."""
        checksums = [
            (arm, hashlib.sha256(costs.tobytes()).hexdigest()) for arm, costs in self.costs.items()
        ]
        return digest(self.name, checksums, list(self.features), self.sense)

    def restricted_to(self, arms: Sequence[object] | None) -> "Case":
        """Return the case with only those of its arms that are named. None keeps them all."""
        if arms is None:
            return self
        if self.sampler:
            raise InputError(f"--arms does not apply to the synthetic problem {self.name}")
        kept = {arm: costs for arm, costs in self.costs.items() if arm in arms}
        if not kept:
            raise InputError(f"{self.name} has none of those arms; it has {', '.join(self.costs)}")
        return replace(self, costs=kept)

    def best_single_arm(self, budget: int) -> int:
        """Return the arm with the lowest expected best of ``budget`` runs. Means break ties."""
        if self.best_arm is not None:
            return self.best_arm
        means = [np.mean(costs) for costs in self.costs.values()]
        merits = list(zip(self.expected_bests(budget), means, strict=True))
        return merits.index(min(merits))

    def expected_bests(self, budget: int) -> list[float]:
        """Return each arm's expected best of ``budget`` draws from its recorded costs."""
        worst = self.cost_range.worst
        bests = [_expected_best(np.minimum(costs, worst), budget) for costs in self.costs.values()]
        # Without their last digits, so that rounding errors do not break a tie.
        return [float(f"{best:.13g}") for best in bests]


def _expected_best(costs: Floats, draws: int) -> float:
    """Return the expected lowest of so many draws from the costs, with replacement."""
    # Element i is the chance that every draw misses the i lowest costs.
    chance_of_missing = np.linspace(1, 0, len(costs) + 1) ** draws
    chance_of_being_best = -np.diff(chance_of_missing)
    return float(chance_of_being_best @ np.sort(costs))


def read_recording(texts: Sequence[Text]) -> list[Case]:
    """Read ``instance,arm,cost``. An empty cost is a failed run, and only fresh runs count."""
    runs = recorded_costs(texts)
    namesakes = Counter(instance for instance, _ in runs)
    cases = []
    for (instance, fingerprint), by_arm in runs.items():
        name = instance if namesakes[instance] == 1 else f"{instance} {fingerprint[:6]}".strip()
        cases.append(Case(name, by_arm, fingerprint=fingerprint, aliases=[instance]))
    return cases
