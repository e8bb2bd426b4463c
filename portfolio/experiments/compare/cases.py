"""What allocators are replayed on: recorded runs, or a synthetic problem."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.tables.cells import Layout
from portfolio.io.tables.rows import read_rows
from portfolio.io.text import Text
from portfolio.kernels.jit import Floats
from portfolio.storage.folder import RUNS, finished_result

RECORDING = Layout(
    {name: name for name in ("instance", "arm", "cost", "role")}, ["instance", "arm", "cost"]
)
#: Takes a generator and a count, and returns that many costs of each arm.
Sampler = Callable[[np.random.Generator, int], Floats]


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    costs: Mapping[str, Floats]  #: by arm: the recording, or a sample; infinite for a failed run
    features: Sequence[float] = ()
    sampler: Sampler | None = None  #: for a synthetic problem
    best_arm: int | None = None  #: where it is known
    drifts: bool = False  #: whether a cost depends on the number of the run
    heavy_tailed: bool = False  #: whether rare, very good costs are known to decide the mean best
    kind: str = ""  #: of problem, where it is known; experience stays within a kind

    def draw(self, rng: np.random.Generator, budget: int) -> Floats:
        if self.sampler:
            return np.ascontiguousarray(self.sampler(rng, budget))
        return np.array([own[rng.integers(len(own), size=budget)] for own in self.costs.values()])

    @property
    def cost_range(self) -> tuple[float, float]:
        """Return the best cost, and the worst. Failure counts as a little worse than any cost."""
        everything = np.concatenate(list(self.costs.values()))
        feasible = everything[np.isfinite(everything)]
        lowest, highest = float(feasible.min()), float(feasible.max())
        margin = 0.01 * (highest - lowest or abs(highest) or 1.0)
        return lowest, highest + margin * (len(feasible) < len(everything))

    @property
    def has_solutions(self) -> bool:
        return any(np.isfinite(costs).any() for costs in self.costs.values())

    def restricted_to(self, arms: Sequence[object] | None) -> "Case":
        if arms is None:
            return self
        if self.sampler:
            raise InputError(f"--arms does not apply to the synthetic problem {self.name}")
        if not (kept := {arm: costs for arm, costs in self.costs.items() if arm in arms}):
            raise InputError(f"{self.name} has none of those arms; it has {', '.join(self.costs)}")
        return replace(self, costs=kept)

    def best_single_arm(self, budget: int) -> int:
        """Return the arm with the lowest expected best of so many runs."""
        if self.best_arm is not None:
            return self.best_arm
        worst, expected = self.cost_range[1], []
        for own in self.costs.values():
            all_later = np.linspace(1, 0, len(own) + 1) ** budget
            expected.append((-np.diff(all_later) @ np.minimum(np.sort(own), worst), np.mean(own)))
        return min(
            range(len(expected)),
            key=lambda arm: (float(f"{expected[arm][0]:.13g}"), expected[arm][1]),
        )


def read_recording(texts: Sequence[Text]) -> list[Case]:
    """Read ``instance,arm,cost``. An empty cost is a failed run, and only fresh runs count."""
    runs: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for text in texts:
        fingerprint = _fingerprint_beside(text)
        for row in read_rows(text, RECORDING):
            instance, arm, cost = row.get("instance"), row.get("arm"), row.number("cost")
            if instance is None or arm is None or "cost" not in row.cells:
                raise row.error("every row needs an instance, an arm, and a cost or an empty cell")
            if cost is not None and (cost < -1e100 or 1e100 < cost < np.inf):
                raise row.error(f"the cost cannot be {cost:g}")
            if (row.get("role") or "fresh").lower() == "fresh":
                costs = runs[instance, fingerprint][arm]
                costs.append(np.inf if cost is None or np.isnan(cost) else cost)
    if not runs:
        raise texts[0].error("holds no fresh runs")
    namesakes = Counter(instance for instance, _ in runs)
    return [
        Case(
            instance if namesakes[instance] == 1 else f"{instance} {fingerprint[:6]}".strip(),
            {arm: np.array(costs) for arm, costs in by_arm.items()},
        )
        for (instance, fingerprint), by_arm in runs.items()
    ]


def _fingerprint_beside(text: Text) -> str:
    """Return which instance a solve's own runs are of, since two may share a name."""
    result = finished_result(text.path.parent) if text.path.name == RUNS else None
    return (result or {}).get("fingerprint") or ""
