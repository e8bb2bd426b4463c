"""The folder in which a solve leaves its record and its result."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from portfolio.core.errors import InputError
from portfolio.core.plain_data import as_json
from portfolio.core.result import Improvement, Result, RunRecord
from portfolio.storage.files import (
    csv_text,
    make_folder,
    shortened,
    stored,
    unwritable,
    write_keeping_edits,
    write_text,
)

# The files of a solve.
RECORD = "record.sqlite"
RESULT = "result.json"
RUNS = "runs.csv"
PROGRESS = "progress.csv"
# The files of a batch or a comparison.
SETTINGS = "settings.json"
SUMMARY = "summary.json"
COMPARISON = "comparison.json"
RECORDED = "recorded.csv"

RUN_COLUMNS = ("instance", "arm", "cost", "role", "seed", "seconds")
#: Follows them, and the columns of progress, if any solution was partial.
UNSERVED = "unserved"
#: This leaves room for endings, of the 255 bytes that file systems allow.
_STEM_BYTES = 230


class NewFolderIn(msgspec.Struct, frozen=True):
    """In place of a folder: a new one inside ``parent``, named after the instance and the time."""

    parent: Path


def claim(out: Path | NewFolderIn, name: str, files: Iterable[str]) -> Path:
    """Return a folder that can be written to and holds nothing that a solve would overwrite."""
    if isinstance(out, NewFolderIn):
        make_folder(out.parent)
        return _new_folder(out.parent, f"{shortened(name)}-{time.strftime('%Y%m%d-%H%M%S')}")
    make_folder(out)
    for file in RESULT, RUNS, SETTINGS, *files:
        if solution_path(out, file).exists():
            raise InputError(
                f"already holds a result ({file}); resume it, or choose another --out", out
            )
    return out


def save_result(
    folder: Path,
    result: Result,
    files: Mapping[str, str | bytes],
    runs: Iterable[RunRecord],
) -> Result:
    """Write the solution's files, the runs, and last the result, which says if that failed."""
    try:
        for name, content in files.items():
            path = solution_path(folder, name)
            result = _noting(result, write_keeping_edits(path, content))
            result = replace(result, saved=result.saved or path)
        for name, text in (RUNS, _runs_csv(result, runs)), (PROGRESS, _progress_csv(result)):
            result = _noting(result, write_keeping_edits(folder / name, text))
        write_text(folder / RESULT, as_json(result.to_json()) + "\n")
    except (OSError, InputError) as error:
        reason = getattr(error, "strerror", None) or error
        return result.unsaved(f"Not all could be saved in {folder}: {reason}")
    return result


def solution_path(folder: Path, name: str) -> Path:
    """Return where a solution's file goes. Its name may stem from a long name of the user's."""
    path = folder / name
    return path.with_stem(shortened(path.stem, _STEM_BYTES))


def finished_result(folder: Path) -> dict[str, Any] | None:
    """Return the JSON of a solve that came to its end and was saved whole, else None."""
    result = stored(folder / RESULT)
    if not isinstance(result, dict) or result.get("save_error"):
        return None
    return None if result.get("stopped_by") in (None, "interrupt", "error") else result


def parameter_column(name: str) -> str:
    """Return the title of a parameter's column beside those that every run has."""
    is_taken = name.lower() in (*RUN_COLUMNS, UNSERVED, "number", "solve")
    return f"parameter_{name}" if is_taken else name


def _runs_csv(result: Result, runs: Iterable[RunRecord]) -> str:
    """Return a row per run, with a column for each parameter that was searched."""
    runs = list(runs)
    names = list(dict.fromkeys(name for run in runs for name in run.parameters))
    has_partial = any(run.unserved for run in runs)
    rows = []
    for run in runs:
        row = [result.instance, run.arm, run.cost, run.role, run.seed, run.seconds]
        if has_partial:
            row.append(run.unserved)
        rows.append([*row, *(run.parameters.get(name) for name in names)])
    titles = [*RUN_COLUMNS, UNSERVED] if has_partial else RUN_COLUMNS
    return csv_text([*titles, *map(parameter_column, names)], rows)


def _progress_csv(result: Result) -> str:
    rows = result.progress()
    titles = list(rows[0]) if rows else [x for x in Improvement._fields if x != UNSERVED]
    return csv_text(titles, (list(row.values()) for row in rows))


def _noting(result: Result, note: str | None) -> Result:
    return result if note is None else replace(result, notes=(*result.notes, note))


def _new_folder(parent: Path, name: str) -> Path:
    path = parent / name
    copy = 1
    while True:
        try:
            path.mkdir()
        except FileExistsError:
            copy += 1
            path = parent / f"{name}-{copy}"
        except OSError as error:
            raise unwritable(parent, error) from None
        else:
            return path
