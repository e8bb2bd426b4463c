"""The folder in which a solve leaves its record and its result."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from portfolio.engine.result import Result
from portfolio.errors import InputError
from portfolio.plugins.plugin import as_json
from portfolio.reports.files import make_folder, unwritable, write_csv, write_text

RECORD, RESULT, RUNS = "record.sqlite", "result.json", "runs.csv"
SETTINGS, SUMMARY, COMPARISON = "settings.json", "summary.json", "comparison.json"
RECORDED = "recorded.csv"


@dataclass(frozen=True)
class NewFolderIn:
    """In place of a folder: a new one inside ``parent``, named after the instance and the time."""

    parent: Path


def claim(out: Path | NewFolderIn, name: str, files: Iterable[str]) -> Path:
    """Return a folder that can be written to and holds nothing that a solve would overwrite."""
    if isinstance(out, NewFolderIn):
        make_folder(out.parent)
        return _new_folder(out.parent, f"{name[:100]}-{time.strftime('%Y%m%d-%H%M%S')}")
    make_folder(out)
    for file in RESULT, RUNS, SETTINGS, *files:
        if (out / file).exists():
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
    """Write the solution, the runs, and last the result. If that fails, a note says so."""
    try:
        for name, text in files.items():
            write_text(folder / name, text)
            result = replace(result, saved=result.saved or folder / name)
        rows = (
            (result.instance, arm, cost, role, seed, seconds)
            for _, arm, role, seed, cost, seconds in runs
        )
        write_csv(folder / RUNS, ("instance", "arm", "cost", "role", "seed", "seconds"), rows)
        write_text(folder / RESULT, as_json(result.to_json()) + "\n")
    except (OSError, InputError) as error:
        reason = getattr(error, "strerror", None) or error
        return replace(
            result, notes=(*result.notes, f"Not all could be saved in {folder}: {reason}")
        )
    return result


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
