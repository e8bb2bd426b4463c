"""Writes a comparison's tables and figures, and the runs that it recorded."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from portfolio.core.comparison import ArmsOnInstance, Comparison, Row
from portfolio.experiments.compare.cases import Case
from portfolio.storage.files import make_folder, write_csv, write_text
from portfolio.storage.folder import COMPARISON


def save_comparison(comparison: Comparison, plots: bool) -> None:
    """Write the comparison into its folder, as CSV and JSON, and with ``plots`` as figures."""
    folder = comparison.folder
    make_folder(folder)
    _write_rows(folder / "results.csv", comparison.results)
    _write_rows(folder / "overall.csv", comparison.overall)
    _write_rows(folder / "tests.csv", comparison.tests)
    _write_rows(folder / "fits.csv", comparison.fits)
    if comparison.by_arm:
        _write_arms(folder / "arms.csv", comparison.by_arm)
    if comparison.solves:
        _write_rows(folder / "solves.csv", comparison.solves)
    write_text(folder / COMPARISON, json.dumps(comparison.to_json()) + "\n")
    if plots:
        # matplotlib is slow to import.
        from portfolio.experiments.reporting import save_figures
        from portfolio.reports.figures import comparison_figures

        save_figures(comparison_figures(comparison), folder, "svg")


def _write_rows(path: Path, rows: Sequence[Row]) -> None:
    """Write rows as CSV, without the lists that only figures need."""
    header = [key for key, value in rows[0].items() if not isinstance(value, list)] if rows else []
    write_csv(path, header, ([row[key] for key in header] for row in rows))


def _write_arms(path: Path, rows: Sequence[ArmsOnInstance]) -> None:
    """Write the table of instances by arms."""
    keys = ["instance", "virtual_best_arm", "virtual_best", "single_best_arm", "single_best"]
    arms = list(dict.fromkeys(arm for row in rows for arm in row.costs))
    lines = ([*(row[key] for key in keys), *map(row.costs.get, arms)] for row in rows)
    write_csv(path, [*keys, *arms], lines)


def save_recording(path: Path, cases: Sequence[Case]) -> None:
    """Write the runs of the cases in the form that ``read_recording`` reads."""
    rows = (
        (case.name, arm, _cost_cell(cost))
        for case in cases
        for arm, costs in case.costs.items()
        for cost in costs.tolist()
    )
    write_csv(path, ("instance", "arm", "cost"), rows)


def _cost_cell(cost: float) -> float | None:
    if cost == math.inf:
        return None
    return int(cost) if cost.is_integer() else cost
