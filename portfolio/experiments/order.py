"""One solve of a batch, as a worker does it."""

import json
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from portfolio.allocators.experience import Experience
from portfolio.engine.executors import cancellation_check
from portfolio.engine.settings import Settings
from portfolio.errors import InputError
from portfolio.experiments.postbox import Postbox
from portfolio.experiments.reuse import stored
from portfolio.janitor import scratch_folder
from portfolio.problems.formats import ReadOptions
from portfolio.problems.reading import parse_initial, parse_problem
from portfolio.records.record import Record
from portfolio.reports.folder import RECORD, RESULT
from portfolio.text import Text


@dataclass(frozen=True)
class Order:
    """All that a worker needs for one solve, so that it needs none of our files."""

    text: Text
    options: ReadOptions
    initial: Text | None
    settings: Settings
    experience: Experience | None


def finished_result(folder: Path) -> dict[str, Any] | None:
    result = stored(folder / RESULT)
    is_whole = isinstance(result, dict) and result.get("stopped_by") not in (None, "interrupt")
    return result if is_whole else None


def solve_in(order: Order, folder: Path, on_progress: Callable[[Any], None] | None = None) -> None:
    from portfolio import solving

    started, record = time.perf_counter(), folder / RECORD
    if record.is_file() and solving.can_resume(folder):
        where = {"workers": order.settings.workers, "backend": order.settings.backend}
        solving.resume(folder, None, None, where, on_progress, started, order.settings.arms)
        return
    problem = parse_problem(order.text, order.options)
    initial = parse_initial(problem, order.initial) if order.initial else None
    solving.start(problem, order.settings, initial, folder, on_progress, started, order.experience)


def begun_record(folder: Path) -> bytes | None:
    """Return the record of a solve that was cut off, if it is whole and not in use."""
    with suppress(InputError, OSError):
        if (folder / RECORD).is_file():
            Record(folder / RECORD).close()  # this settles any journal beside it
            return (folder / RECORD).read_bytes()
    return None


def solve_afar(
    order: Order, begun: bytes | None, postbox: Postbox | None, key: str
) -> dict[str, bytes]:
    """Return the solve's files, with the result last: it marks the solve as done."""
    is_cancelled = cancellation_check()
    with scratch_folder() as name:
        record = Path(name, RECORD)
        if begun:
            record.write_bytes(begun)

        def send(progress: Any) -> None:
            if is_cancelled and is_cancelled():
                raise CancelledError
            if postbox and progress.runs and time.monotonic() > started + 1:
                postbox.send(key, record)

        started = time.monotonic()
        solve_in(order, Path(name), send)
        result = finished_result(Path(name)) or {}
        files = {
            path.name: path.read_bytes() for path in Path(name).iterdir() if path.name != RESULT
        }
        saved = result.get("saved")
        return files | {RESULT: json.dumps(result | {"saved": saved and Path(saved).name}).encode()}
