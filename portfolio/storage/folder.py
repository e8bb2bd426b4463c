"""The folder in which a solve leaves its record and its result."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.plain_data import as_json
from portfolio.core.result import Result
from portfolio.storage.files import (
    csv_text,
    make_folder,
    shortened,
    stored,
    unwritable,
    write_keeping_edits,
    write_text,
)

RECORD, RESULT, RUNS = "record.sqlite", "result.json", "runs.csv"
SETTINGS, SUMMARY, COMPARISON = "settings.json", "summary.json", "comparison.json"
RECORDED = "recorded.csv"
#: This leaves room for endings, of the 255 bytes that file systems allow.
_STEM_BYTES = 230


@dataclass(frozen=True)
class NewFolderIn:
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
    files: Mapping[str, str],
    runs: Iterable[tuple[Any, ...]],
) -> Result:
    """Write the solution's files, the runs, and last the result, which says if that failed."""
    try:
        for name, text in files.items():
            path = solution_path(folder, name)
            result = _noting(result, write_keeping_edits(path, text))
            result = replace(result, saved=result.saved or path)
        rows = (
            (result.instance, arm, cost, role, seed, seconds)
            for _, arm, role, seed, cost, seconds in runs
        )
        text = csv_text(("instance", "arm", "cost", "role", "seed", "seconds"), rows)
        result = _noting(result, write_keeping_edits(folder / RUNS, text))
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


def _noting(result: Result, note: str | None) -> Result:
    return result if note is None else replace(result, notes=(*result.notes, note))


def _new_folder(parent: Path, name: str) -> Path:
    path, copy = parent / name, 1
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
