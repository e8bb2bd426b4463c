"""Cicirello and Smith's experiments, with their line-ups and budgets, on our instances."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

import portfolio
from benchmarks.harness import ROOT, instances, publish, scratch_folder, suites
from portfolio.allocators import make_allocator
from portfolio.experiments.compare.cases import read_recording
from portfolio.io.text import read_text
from portfolio.problems.generating import generate_text

ALLOCATORS = ("double-exponential", "qd-beacon-kde", "round-robin")
REPLAYS = 10


def _reaching_best(files: list[Path], arms: str, budgets: Sequence[int], name: str) -> None:
    """Publish how many instances each policy solves to the best value that any run found.

    Runs are recorded once by ``compare``, and each policy is replayed on them ten times.
    """
    folder = scratch_folder()
    options = {"repeats": 10, "plots": False, "window": 1, "force": True}
    # A comparison records four times its budget.
    portfolio.compare(
        files, "round-robin", budgets[-1] // 2, arms=ROOT / "solvers" / arms, out=folder, **options
    )
    cases = read_recording([read_text(folder / "recorded.csv")])
    rng = np.random.default_rng(0)
    hits = defaultdict(Counter)  # by policy, which is an arm or an allocator, and by budget
    for budget, case, seed in product(budgets, cases, range(REPLAYS)):
        draws = case.draw(rng, budget)
        found = dict(zip(case.costs, draws.min(axis=1), strict=True))
        for allocator in ALLOCATORS:
            _, costs = make_allocator(allocator, len(draws), budget).replay(draws, seed)
            found[allocator] = costs.min()
        best = case.cost_range.best
        for policy, cost in found.items():
            hits[policy][budget] += int(cost == best)
    rows = []
    for policy in sorted(hits, key=lambda policy: hits[policy].total(), reverse=True):
        solved = [f"{hits[policy][budget] / REPLAYS:.1f}" for budget in budgets]
        rows.append([f"`{policy.partition(':')[0]}`", *solved])
    publish(name, [f"of {len(cases)} instances, at budget", *map(str, budgets)], rows)


def tardiness() -> None:
    """One instance of 100 jobs for each of the 25 pairs of tightness and spread."""
    folder = scratch_folder()
    files = []
    for seed, (tightness, spread) in enumerate(product(range(2, 11, 2), repeat=2)):
        files.append(folder / f"tf{tightness}-rdd{spread}.txt")
        shape = {"tightness": tightness / 10, "spread": spread / 10}
        files[-1].write_text(generate_text("tardiness", 100, seed, **shape))
    _reaching_best(files, "paper-tardiness.toml", (400, 800, 1600), "paper-tardiness")


def projects() -> None:
    """The feasible RCPSP/max instances of 100 activities or more."""
    files = [x.path for x in instances("rcpspmax").values() if x.best and int(x.size) >= 100]
    _reaching_best(files, "paper-rcpspmax.toml", (100, 500, 2000), "paper-projects")


SUITES = suites("paper", tardiness, projects)
