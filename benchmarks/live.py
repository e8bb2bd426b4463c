"""The default allocator in real solves, against round robin and each arm of the line-up alone."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

from joblib import Parallel, delayed

import portfolio
from benchmarks.harness import Instance, instances, publish

BUDGET = 200
SEEDS = 5
SEEDS_PER_ARM = 2
#: The folder, two instances, and options. Runs take about 5 ms.
CASES = {
    "tsp, `--no-combine`": ("tsp", "u724 gr666", {"combine": False}),
    "tsp": ("tsp", "pr1002 rl1304", {"effort": 0.5}),
    "atsp": ("atsp", "ftv170 rbg323", {"effort": 0.2}),
    "jobshop": ("jobshop", "ta23 dmu43", {"effort": 0.15}),
    "fjsp": ("fjsp", "dpp11a edata-abz7", {"effort": 0.2}),
    "flowshop": ("flowshop", "ta055 ta085", {"effort": 0.15}),
    "rcpsp": ("rcpsp", "j12012_5 j12057_1", {"effort": 0.3}),
    "rcpspmax": ("rcpspmax", "ubo50_psp10 ubo200_psp39", {"effort": 0.3}),
    "tardiness": ("wtsds", "wt_sds_6 wt_sds_77", {"effort": 0.3}),
}


def _gap(instance: Instance, seed: int, options: dict[str, Any]) -> float:
    cost = portfolio.solve(instance.path, seed=seed, workers=1, **options).cost
    return 100 * (cost / instance.best - 1)


def _mean_gaps(group: Sequence[Instance], seeds: int, **options: Any) -> list[float]:
    """Return each seed's mean gap over the instances."""
    calls = (delayed(_gap)(each, seed, options) for seed in range(seeds) for each in group)
    gaps = Parallel(2)(calls)
    return [fmean(gaps[first : first + len(group)]) for first in range(0, len(gaps), len(group))]


def _with_standard_error(gaps: Sequence[float]) -> str:
    return f"{fmean(gaps):.2f} ± {stdev(gaps) / len(gaps) ** 0.5:.2f}"


def _single_arms(group: Sequence[Instance], options: dict[str, Any]) -> str:
    """Return the gap of each arm of the default line-up when it is alone, best first."""
    gaps = {}
    for arm in portfolio.solve(group[0].path, 1, **options).arms:
        if arm.name != "cp-sat":
            alone = _mean_gaps(group, SEEDS_PER_ARM, budget=BUDGET, arms=arm.name, **options)
            gaps[arm.name] = fmean(alone)
    return ", ".join(f"`{name}` {gaps[name]:.2f}" for name in sorted(gaps, key=gaps.get))


def live() -> None:
    rows = []
    for label, (folder, names, options) in CASES.items():
        group = [instances(folder)[name] for name in names.split()]
        default = _mean_gaps(group, SEEDS, budget=BUDGET, **options)
        halved = _mean_gaps(group, SEEDS, budget=BUDGET // 2, **options)
        round_robin = _mean_gaps(group, SEEDS, budget=BUDGET, allocator="round-robin", **options)
        cells = map(_with_standard_error, (default, halved, round_robin))
        rows.append([label, *cells, _single_arms(group, options)])
    header = [
        "problem",
        "`double-exponential`",
        "at half the budget",
        "`round-robin`",
        "single arms",
    ]
    publish("allocators-live", header, rows)


SUITES = {"allocators-live": live}
