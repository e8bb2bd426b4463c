"""One solve of a batch, as a worker does it."""

import json
import time
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from portfolio.allocators.experience import Experience
from portfolio.core.errors import InputError
from portfolio.core.plain_data import data_digest
from portfolio.core.problem import InstanceFile, Problem
from portfolio.core.settings import Settings
from portfolio.experiments.batch.checkpoints import CheckpointQueue
from portfolio.io.tables.sources import Folder
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.own.definition import OwnDefinition, stated_definition
from portfolio.problems.reading import read_problem
from portfolio.solving.arguments import initial_of
from portfolio.storage.files import stored
from portfolio.storage.folder import RECORD, RESULT
from portfolio.storage.past_solves import experience_of_kind
from portfolio.storage.record import Record
from portfolio.workers.executors import cancellation_check
from portfolio.workers.janitor import scratch_folder


@dataclass(frozen=True)
class SolveTask:
    """All that a worker needs for one solve, so that it needs none of our files."""

    source: Text | Folder | InstanceFile
    options: ReadOptions
    initial: Text | None
    settings: Settings
    experience: Mapping[str, Experience] | None  #: by kind of problem; empty to have none
    leaves_out_itself: bool = False  #: whether the instance must not learn from its own past


def solve_in(
    task: SolveTask, folder: Path, on_progress: Callable[[Any], None] | None = None
) -> None:
    """Begin the solve in a folder, or go on with it. Raise ``InputError`` if it is not saved."""
    from portfolio.solving import resuming, starting

    started = time.perf_counter()
    settings = task.settings
    if resuming.can_resume(folder):
        own = task.options.own or stated_in(task.source)
        result = resuming.resume(
            folder, None, None, settings, on_progress, started, own, allocator=settings.allocator
        )
    else:
        problem = read_problem(task.source, task.options)
        initial = initial_of(problem, task.initial) if task.initial else None
        experience = _experience_of(task, problem)
        result = starting.start(
            problem, settings, initial, folder, on_progress, started, experience
        )
    if result.save_error:
        raise InputError(result.save_error)


def _experience_of(task: SolveTask, problem: Problem) -> Experience | None:
    from portfolio.solving.allocation import default_experience

    if task.experience is None:
        return default_experience(problem, task.settings)
    if not task.experience:
        return None
    experience = experience_of_kind(task.experience, problem.kind)
    if task.leaves_out_itself:
        file_name = task.source.path.name.removesuffix(".gz")
        return experience.without([problem.name, Path(file_name).stem], data_digest(problem.data))
    return experience


def stated_in(source: Text | Folder | InstanceFile) -> OwnDefinition | None:
    """Return the user's own problem, if the instance is the line-up that states it."""
    if isinstance(source, Text) and source.is_named(".toml"):
        return stated_definition(source)
    return None


def begun_record(folder: Path) -> bytes | None:
    """Return the record of a solve that was cut off, if it is whole and not in use."""
    with suppress(InputError, OSError):
        if (folder / RECORD).is_file():
            Record(folder / RECORD).close()  # this settles any journal beside it
            return (folder / RECORD).read_bytes()
    return None


def solve_remotely(
    task: SolveTask, begun: bytes | None, checkpoints: CheckpointQueue | None, key: str
) -> dict[str, bytes]:
    """Solve on a worker that lacks our files, going on from the record ``begun`` if there is one.

    Return the solve's files, with the result last: it marks the solve as done.
    """
    is_cancelled = cancellation_check()
    started = time.monotonic()
    with scratch_folder() as folder:
        record = folder / RECORD
        if begun:
            record.write_bytes(begun)

        def send(progress: Any) -> None:
            if is_cancelled and is_cancelled():
                raise CancelledError
            if checkpoints and progress.runs and time.monotonic() > started + 1:
                checkpoints.send(key, record)

        solve_in(task, folder, send)
        result = stored(folder / RESULT)
        files = {path.name: path.read_bytes() for path in folder.iterdir() if path.name != RESULT}
        saved = result.get("saved")
        return files | {RESULT: json.dumps(result | {"saved": saved and Path(saved).name}).encode()}
