"""Cicirello and Smith's experiments, with their line-ups and budgets, on our instances."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

import portfolio
from benchmarks.harness import ROOT, instances, publish, scratch_folder
from portfolio.allocators import make_allocator
from portfolio.experiments.compare.cases import read_recording
from portfolio.io.text import read_text
from portfolio.problems.generating import generate_text


def _reaching_best(files: list[Path], arms: str, budgets: Sequence[int], name: str) -> None:
    """Publish how many instances each policy solves to the best value that any run found.

    Runs are recorded once by ``compare``, and each policy is replayed on them ten times.
    """
    folder, rows = scratch_folder(), {}
    options = {"repeats": 10, "plots": False, "window": 1, "force": True}
    # A comparison records four times its budget.
    portfolio.compare(
        files, "round-robin", budgets[-1] // 2, arms=ROOT / "solvers" / arms, out=folder, **options
    )
    cases, rng = read_recording([read_text(folder / "recorded.csv")]), np.random.default_rng(0)
    for budget, case in product(budgets, cases):
        best, names = case.cost_range[0], list(case.costs)
        for seed in range(10):
            draws = case.draw(rng, budget)
            found = dict(zip(names, draws.min(axis=1), strict=True))
            for policy in "double-exponential", "qd-beacon-kde", "round-robin":
                allocator = make_allocator(policy, len(names), budget)
                found[policy] = allocator.replay(draws, seed)[1].min()
            for policy, cost in found.items():
                rows.setdefault(policy, dict.fromkeys(budgets, 0))[budget] += (cost == best) / 10
    ranked = sorted(rows.items(), key=lambda row: -sum(row[1].values()))
    cells = (
        [f"`{policy.partition(':')[0]}`", *(f"{x:.1f}" for x in row.values())]
        for policy, row in ranked
    )
    publish(name, [f"of {len(cases)} instances, at budget", *map(str, budgets)], cells)


def tardiness() -> None:
    """One instance of 100 jobs for each of the 25 pairs of tightness and spread."""
    folder, files = scratch_folder(), []
    for seed, (tightness, spread) in enumerate(product(range(2, 11, 2), repeat=2)):
        files.append(folder / f"tf{tightness}-rdd{spread}.txt")
        shape = {"tightness": tightness / 10, "spread": spread / 10}
        files[-1].write_text(generate_text("tardiness", 100, seed, **shape))
    _reaching_best(files, "paper-tardiness.toml", (400, 800, 1600), "paper-tardiness")


def projects() -> None:
    """The feasible RCPSP/max instances of 100 activities or more."""
    files = [x.path for x in instances("rcpspmax").values() if x.best and int(x.size) >= 100]
    _reaching_best(files, "paper-rcpspmax.toml", (100, 500, 2000), "paper-projects")


SUITES = {f"paper-{suite.__name__}": suite for suite in (tardiness, projects)}
