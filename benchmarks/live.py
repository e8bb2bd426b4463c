"""The default allocator in real solves, against round robin and each arm of the line-up alone."""

from statistics import fmean, stdev

from joblib import Parallel, delayed

import portfolio
from benchmarks.harness import instances, publish

BUDGET, SEEDS = 200, 5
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


def _gap(instance, seed: int, **options) -> float:
    cost = portfolio.solve(instance.path, seed=seed, workers=1, **options).cost
    return 100 * (cost / instance.best - 1)


def live() -> None:
    rows = []
    for label, (folder, names, options) in CASES.items():
        group = [instances(folder)[name] for name in names.split()]

        def gaps(seeds, budget=BUDGET, group=group, options=options, **policy):
            calls = (
                delayed(_gap)(each, seed, budget=budget, **options, **policy)
                for seed in range(seeds)
                for each in group
            )
            found = Parallel(2)(calls)
            return [fmean(pair) for pair in zip(found[::2], found[1::2], strict=True)]

        policies = gaps(SEEDS), gaps(SEEDS, BUDGET // 2), gaps(SEEDS, allocator="round-robin")
        cells = [f"{fmean(x):.2f} ± {stdev(x) / SEEDS**0.5:.2f}" for x in policies]
        line_up = portfolio.solve(group[0].path, 1, **options).arms
        alone = {x.name: fmean(gaps(2, arms=x.name)) for x in line_up if x.name != "cp-sat"}
        ranked = sorted(alone.items(), key=lambda item: item[1])
        rows.append([label, *cells, ", ".join(f"`{arm}` {gap:.2f}" for arm, gap in ranked)])
    header = [
        "problem",
        "`double-exponential`",
        "at half the budget",
        "`round-robin`",
        "single arms",
    ]
    publish("allocators-live", header, rows)


SUITES = {"allocators-live": live}
