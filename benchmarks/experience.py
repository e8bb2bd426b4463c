"""What experience of other instances gains, by replay and in real solves."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

import portfolio
from benchmarks.allocators import DEFAULT, POOLS, regret
from benchmarks.harness import Instance, instances, publish, suites
from portfolio.allocators import make_allocator
from portfolio.allocators.experience import Experience
from portfolio.core.settings import Settings
from portfolio.experiments.compare.cases import Case, read_recording
from portfolio.io.text import read_text
from portfolio.kernels.jit import Floats
from portfolio.storage.past_solves import family_of

REPEATS = {50: 1000, 100: 1000, 500: 400}  #: by budget
SOLVES = ((12, 1.0), (40, 1.0), (500, 0.1))  #: budget and effort
SEEDS = 2
PUBLISHED = {
    "tsp": ("a280", "pcb442", "att532", "gr666", "p654", "fl1400"),
    "atsp": ("ftv70", "ftv170", "p43", "ry48p", "rbg323", "rbg403"),
    "rcpsp": ("j1207_6", "j12011_1", "j12032_3", "j12052_10", "j9041_1", "j6013_9"),
    "rcpspmax": ("ubo50_psp10", "ubo100_psp12", "ubo100_psp26", "ubo100_psp30", "ubo100_psp78"),
    "wtsds": ("wt_sds_1", "wt_sds_18", "wt_sds_44", "wt_sds_85", "wt_sds_113"),
}
Costs = Mapping[str, Floats]


def _recorded(case: Case) -> Costs:
    return case.costs


@cache
def _of_one_solve(case: Case) -> Costs:
    """Return the runs that a solve of 500 would leave, most of which are of one arm."""
    draws = case.draw(np.random.default_rng(1), 500)
    allocator = make_allocator(DEFAULT, len(case.costs), 500)
    arms, costs = allocator.replay(draws, 0, Settings(500).window_for(1))
    return {name: costs[arms == arm] for arm, name in enumerate(case.costs)}


def _reversed(case: Case) -> Costs:
    """Give the best arm the worst one's runs, the second best the second worst's, and so on."""
    ranked = sorted(case.costs, key=lambda arm: np.quantile(case.costs[arm], 0.01))
    return {arm: case.costs[other] for arm, other in zip(ranked, ranked[::-1], strict=True)}


def _of_others(
    case: Case, cases: Sequence[Case], seen: Callable[[Case], Costs] | None
) -> Experience:
    experience = Experience()
    for other in cases:
        if seen and other is not case and family_of(other.name) == family_of(case.name):
            experience.add((), seen(other), fresh=other.costs)
    return experience


def pools() -> None:
    """Each instance is met with experience of the five others of its family."""
    cases = read_recording([read_text(POOLS)])
    families = np.array([family_of(case.name) for case in cases])
    units = np.array([regret("round-robin", case, 50, 2000) for case in cases])

    @cache
    def in_units(name: str, budget: int, seen: Callable[[Case], Costs] | None = None) -> Floats:
        repeats = REPEATS[budget]
        regrets = [regret(name, x, budget, repeats, _of_others(x, cases, seen)) for x in cases]
        return np.array(regrets) / units

    def shares(seen: Callable[[Case], Costs] | None, family: str | None = None) -> list[str]:
        counts = families == family if family else np.ones(len(cases), np.bool_)
        cells = []
        for budget in REPEATS:
            ours = in_units(DEFAULT, budget, seen)[counts].sum()
            by_turns = in_units("round-robin", budget)[counts].sum()
            cells.append(f"{ours / by_turns:.2f}")
        return cells

    sources = {
        "none": None,
        "their recordings": _recorded,
        "one solve of each, of 500 runs": _of_one_solve,
        "misleading: the arms' order reversed": _reversed,
    }
    rows = [[label, *shares(seen)] for label, seen in sources.items()]
    publish("experience-pools", ["experience, and budget", *map(str, REPEATS)], rows)
    rows = []
    for family in dict.fromkeys(families.tolist()):
        pairs = zip(shares(None, family), shares(_recorded, family), strict=True)
        rows.append([family, *(f"{cold} → {informed}" for cold, informed in pairs)])
    publish("experience-families", ["none → recordings", *map(str, REPEATS)], rows)


def _gaps(instance: Instance, budget: int, effort: float, experience: str | None) -> list[float]:
    """Return the percentage above the best known cost for each seed."""
    assert instance.best is not None
    problem = portfolio.read(instance.path)
    gaps = []
    for seed in range(SEEDS):
        result = portfolio.solve(
            problem, budget, effort=effort, seed=seed, experience=experience, workers=1
        )
        gaps.append(math.inf if result.cost is None else 100 * (result.cost / instance.best - 1))
    return gaps


def shipped() -> None:
    """Real solves with counted budgets, on published instances, which it was not made from."""
    rows = []
    for folder, names in PUBLISHED.items():
        chosen = [instances(folder)[name] for name in names]
        cells = []
        for budget, effort in SOLVES:
            cold = np.ravel([_gaps(each, budget, effort, "none") for each in chosen])
            informed = np.ravel([_gaps(each, budget, effort, None) for each in chosen])
            counts = f"{np.sum(informed < cold)}:{np.sum(informed > cold)}"
            cells.append(f"{cold.mean():.3f} → {informed.mean():.3f} ({counts})")
            print(folder, budget, cells[-1], file=sys.stderr)
        rows.append([folder, *cells])
    titles = [f"budget {budget}, effort {effort:g}" for budget, effort in SOLVES]
    publish("experience-shipped", ["none → shipped", *titles], rows)


SUITES = suites("experience", pools, shipped)
