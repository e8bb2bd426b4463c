"""What experience of other instances gains, by replay and in real solves."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from benchmarks.allocators import DEFAULT, POOLS, regret
from benchmarks.harness import publish, suites
from portfolio.allocators import make_allocator
from portfolio.allocators.experience import Experience
from portfolio.core.settings import Settings
from portfolio.experiments.compare.cases import Case, read_recording
from portfolio.io.text import read_text
from portfolio.kernels.jit import Floats
from portfolio.storage.past_solves import family_of

REPEATS = {50: 1000, 100: 1000, 500: 400}  #: by budget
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


SUITES = suites("experience", pools)
