"""What a batch returns: a row per solve, and the summary files."""

import json
from dataclasses import asdict, astuple, dataclass, fields, replace
from pathlib import Path
from typing import Any

from portfolio.core.arm import Cost
from portfolio.core.settings import Settings
from portfolio.storage.files import csv_text, write_keeping_edits, write_text
from portfolio.storage.folder import SUMMARY

_FROM_RESULT = ("status", "cost", "problem", "lower_bound", "runs", "seconds", "maximises")


@dataclass(frozen=True, slots=True)
class BatchRow:
    file: str
    seed: int
    status: str = "error"  #: a solve's status, or ``error``
    cost: Cost | None = None
    error: str | None = None
    problem: str | None = None
    lower_bound: Cost | None = None
    best_known: Cost | None = None
    gap: float | None = None  #: percent worse than the best known cost
    runs: int | None = None
    seconds: float | None = None
    folder: str | None = None
    maximises: bool = False
    unserved: int = 0  #: how many stops a partial plan leaves out. Such a plan has no gap.


@dataclass(frozen=True)
class BatchResult:
    results: tuple[BatchRow, ...]
    folder: Path
    solved_now: int  #: the other rows were found in the folder, or failed
    notes: tuple[str, ...] = ()
    save_error: str | None = None  #: why the summary could not be saved

    def to_json(self) -> dict[str, Any]:
        rows = [asdict(row) for row in self.results]
        return {"results": rows, "folder": str(self.folder), "solved_now": self.solved_now}


def row_of(
    blank: BatchRow, folder: Path, result: dict[str, Any] | None, settings: Settings
) -> BatchRow:
    """Fill a row in from the JSON of its solve."""
    if result is None:
        return replace(blank, error="its result could not be saved")
    if (result["budget"], result["time_limit"]) != (settings.budget, settings.time_limit):
        return replace(blank, error=f"{folder} has been extended since")
    row = replace(blank, folder=str(folder), **{key: result[key] for key in _FROM_RESULT})
    row = replace(row, unserved=result.get("unserved", 0))
    is_unsolved = row.cost is None and row.status != "infeasible"
    if is_unsolved or result["stopped_by"] == "error":
        return replace(row, error=" ".join(result["notes"]) or "no solution was found")
    if row.cost is None or row.unserved or not row.best_known:
        return row
    worse = row.best_known - row.cost if row.maximises else row.cost - row.best_known
    return replace(row, gap=100 * worse / abs(row.best_known))


def with_summary(result: BatchResult) -> BatchResult:
    """Write the summary files, and return the result with any note on that."""
    header = [column.name for column in fields(BatchRow)]
    try:
        table = csv_text(header, map(astuple, result.results))
        note = write_keeping_edits(result.folder / "summary.csv", table)
        write_text(result.folder / SUMMARY, json.dumps(result.to_json()) + "\n")
    except OSError as error:
        note = f"The summary was not saved: {error.strerror}"
        result = replace(result, save_error=note)
    return result if note is None else replace(result, notes=(*result.notes, note))
