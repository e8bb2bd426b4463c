"""Sums a comparison up, and saves it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from portfolio.core.plain_data import digest
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.replay import Trial, checkpoints
from portfolio.storage.files import make_folder, write_csv, write_text
from portfolio.storage.folder import COMPARISON


@dataclass(frozen=True)
class Comparison:
    mode: str  #: ``replay`` or ``live``
    budget: int
    window: int
    results: list[dict[str, Any]]  #: per instance and allocator
    overall: list[dict[str, Any]]  #: per allocator
    tests: list[dict[str, Any]]  #: per pair of allocators
    fits: list[dict[str, Any]]  #: per instance and arm
    checkpoints: list[int]  #: the runs at which each result's ``curve`` gives the best cost
    curves: dict[str, Any]  #: each allocator's mean over instances, with an interval
    folder: Path

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"folder": str(self.folder)}


def sum_up(
    rows: list[dict[str, Any]],
    cases: Sequence[Case],
    trial: Trial,
    live: bool,
    plots: bool,
    folder: Path,
) -> Comparison:
    from portfolio.experiments.compare import statistics

    if live:
        rows = statistics.without_heavy_tails(rows, cases)
    arms = max(len(case.costs) for case in cases)
    overall = statistics.overall(rows, trial.allocators)
    comparison = Comparison(
        "live" if live else "replay",
        trial.budget,
        trial.window,
        rows,
        overall,
        statistics.paired_tests(rows, trial.allocators),
        [fit for case in cases for fit in statistics.arm_fits(case)],
        checkpoints(trial.budget),
        statistics.curves(rows, trial.allocators, overall[0]["allocator"], arms),
        folder,
    )
    content = comparison.to_json()
    key = digest(vars(trial), [case.name for case in cases])
    # Each set of allocators, budget and repeats has its own report, so that none replaces another.
    report = folder / f"{comparison.mode}-{trial.budget}-{key[:6]}"
    make_folder(report)
    comparison = replace(comparison, folder=report)
    for name in "results", "overall", "tests", "fits":
        header = [
            key for key in (content[name] or [{}])[0] if not key.startswith(("curve", "histogram"))
        ]
        write_csv(
            report / f"{name}.csv", header, ([row[key] for key in header] for row in content[name])
        )
    write_text(report / COMPARISON, json.dumps(comparison.to_json()) + "\n")
    if plots:
        from portfolio.experiments.reporting import save_figures
        from portfolio.reports.figures import comparison_figures

        save_figures(comparison_figures(content), report, "svg")
    return comparison
