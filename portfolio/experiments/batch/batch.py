"""Solves many files with many seeds. Each solve has a folder, and a rerun does what is missing."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from portfolio.allocators import parsed
from portfolio.allocators.experience import Experience
from portfolio.core.errors import InputError, WorkersLost, one_line
from portfolio.core.plain_data import digest
from portfolio.core.problem import InstanceFile
from portfolio.core.result import Interrupted
from portfolio.core.settings import Settings
from portfolio.core.specs import ArmSpec, Spec
from portfolio.experiments.batch.best_known import BestKnown
from portfolio.experiments.batch.checkpoints import CheckpointQueue
from portfolio.experiments.batch.result import BatchResult, BatchRow, row_of, with_summary
from portfolio.experiments.batch.solve_task import (
    SolveTask,
    begun_record,
    solve_in,
    solve_remotely,
    stated_in,
)
from portfolio.experiments.inputs import instance_files
from portfolio.experiments.reuse import code_digest, experiment_folder
from portfolio.io.tables.sources import Folder, read_folder
from portfolio.io.text import Text, read_text
from portfolio.problems.family import ReadOptions
from portfolio.problems.own.line_up_file import own_problem_arms
from portfolio.problems.own.plugin import Plugin
from portfolio.problems.read_options import stated_reading
from portfolio.problems.registry import families
from portfolio.solving.allocation import NO_EXPERIENCE
from portfolio.storage.files import (
    make_folder,
    shortened,
    stored,
    unwritable,
    write_bytes,
    write_text,
)
from portfolio.storage.folder import RECORD, RESULT, finished_result
from portfolio.storage.past_solves import read_experience, require_learner
from portfolio.storage.record import EmptyRecord, Record
from portfolio.workers.backends import Backend, chosen_backend
from portfolio.workers.mapping import default_backend, map_unordered
from portfolio.workers.pool import CallFailed
from portfolio.workers.signals import on_stop_signal, raise_for

#: A file and a seed.
_Item = tuple[Path, int]
_EXPERIENCE = "experience.json"
#: How often to look whether another process has finished the solves that it holds.
_RETRY_SECONDS = 0.5


@dataclass
class _Claim:
    """A solve that this process has taken on."""

    lock: BaseFileLock
    items: list[_Item] = field(default_factory=list)  #: several, if files have the same content


class Batch:
    """One run of the command. Any number may share a folder: each solve is locked by one.

    Args:
        leaves_out_itself: Whether an instance must not learn from its own earlier solves.
        threads: How many each solve gets. By default, its share of the workers.

    The other arguments are described with ``portfolio.batch``.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        settings: Settings,
        seeds: int,
        reading: ReadOptions,
        initial: Path | None,
        best_known: Path | None,
        shard: tuple[int, int] | None,
        out: Path | None,
        experience: Sequence[Path] | None = None,
        leaves_out_itself: bool = False,
        threads: int | None = None,
    ) -> None:
        if not isinstance(seeds, int) or not 1 <= seeds <= 10**6:
            raise InputError(f"--seeds must be a whole number from 1 to 1000000, not {seeds!r}")
        parsed(settings.allocator)
        files = instance_files(paths, are_own=reading.own is not None)
        self._best_known = BestKnown(best_known)
        if reading.own is None and not any(file.suffix.lower() == ".toml" for file in files):
            _refuse_unknown_arms(settings.arms or ())
        self._settings = settings
        self._reading = reading
        self._shard = shard
        self._threads = threads
        self._initial = read_text(initial) if initial else None
        self._leaves_out_itself = leaves_out_itself
        self._experience: dict[str, Experience] | None = None if experience is None else {}
        if experience:
            require_learner(settings.allocator)
            self._experience = read_experience(experience)
        stated = settings.essentials() | stated_reading(reading)
        stated["initial"] = self._initial and digest(self._initial.content)
        stated["experience"] = experience and [digest(path.resolve()) for path in experience]
        self._locate = partial(experiment_folder, "batch", out, files, stated)
        self._work = [(file, settings.seed + i) for file in files for i in range(seeds)]
        if shard:
            # Sorted, so that the shards agree whatever order each was given the files in.
            ordered = sorted(self._work, key=lambda item: (item[0].resolve(), item[1]))
            part, parts = shard
            mine = set(ordered[part % parts :: parts])
            self._work = [item for item in self._work if item in mine]
        self._rows: dict[_Item, BatchRow] = {}
        self._claims: dict[Path, _Claim] = {}
        self._stopped_once: set[Path] = set()
        self._without_experience: set[str] = set()
        self._solved = 0

    def run(self, on_progress: Callable[[int, int], None] | None = None) -> BatchResult:
        """Do what is missing, on the workers that the settings ask for."""
        settings = self._settings
        with chosen_backend(settings.backend, settings.scheduler, settings.workers) as backend:
            return self.run_on(backend or default_backend(settings.workers), on_progress)

    def run_on(
        self, backend: Backend, on_progress: Callable[[int, int], None] | None = None
    ) -> BatchResult:
        """Do what is missing, on a back end that is open already."""
        self._folder = self._locate()
        self._on_progress = on_progress or (lambda done, total: None)
        self._on_progress(0, len(self._work))
        self._checkpoints = (
            CheckpointQueue(backend.client, 2 * backend.workers) if backend.client else None
        )
        notes = []
        try:
            self._pin_experience()
            with on_stop_signal(raise_for):
                self._solve_all(backend)
        except WorkersLost as error:
            notes.append(f"The batch ended early: {error}. Run it again to go on.")
        else:
            if self._checkpoints:
                self._checkpoints.close()
        finally:
            for claim in self._claims.values():
                claim.lock.release()
        rows = (
            self._rows.get(item) or BatchRow(str(item[0]), item[1], error="not run")
            for item in self._work
        )
        if self._best_known.is_given and all(row.best_known is None for row in self._rows.values()):
            notes.append("No row of --best-known matches these files.")
        if self._without_experience:
            kinds = ", ".join(sorted(self._without_experience))
            notes.append(f"The experience knows none of the arms for {kinds}, so it went unused.")
        result = BatchResult(tuple(rows), self._folder, self._solved, tuple(notes))
        return result if self._shard else with_summary(result)

    def _pin_experience(self) -> None:
        """Keep to the experience that the batch began with, to which its own solves may add."""
        if not self._experience:
            return
        path = self._folder / _EXPERIENCE
        try:
            with self._lock(_EXPERIENCE):
                if stored(path) is None:
                    data = {kind: each.to_data() for kind, each in self._experience.items()}
                    write_text(path, json.dumps(data))
        except OSError as error:
            raise unwritable(self._folder, error) from None
        self._experience = {kind: Experience.from_data(data) for kind, data in stored(path).items()}

    def _solve_all(self, backend: Backend) -> None:
        """Solve what no other process holds, and come back to the rest until all have a row."""
        waiting = self._work
        while True:
            tasks = self._tasks(waiting, backend)
            with closing(
                map_unordered(backend, tasks, on_tick=self._store_checkpoints)
            ) as finished:
                for folder, future in finished:
                    self._finish(folder, future.result)
            waiting = [item for item in waiting if item not in self._rows]
            if not waiting:
                return
            time.sleep(_RETRY_SECONDS)

    def _tasks(
        self, items: Iterable[_Item], backend: Backend
    ) -> Iterator[tuple[Path, Callable[[], Any]]]:
        """Yield the folder and the call of each solve that is ours to do."""
        # With fewer solves than cores, each solve takes its share of them.
        share = self._threads or max(1, backend.workers // max(len(self._work), 1))
        threads = share if backend.shares_files else 1

        # The seeds of a file follow one another, so it is read only once.
        @lru_cache(maxsize=1)
        def task_and_name(file: Path) -> tuple[SolveTask, str]:
            task = self._task(file, threads)
            return task, _folder_name(task)

        for item in items:
            file, seed = item
            try:
                task, name = task_and_name(file)
                folder = self._folder / "solves" / f"{name}-seed{seed}"
                if not self._claim(item, folder):
                    continue
            except InputError as error:
                self._add(item, None, str(error))
                continue
            seeded = replace(task, settings=replace(task.settings, seed=seed))
            if backend.shares_files:
                yield folder, partial(solve_in, seeded, folder.resolve())
            else:
                begun = begun_record(folder)
                yield folder, partial(solve_remotely, seeded, begun, self._checkpoints, folder.name)

    def _task(self, file: Path, threads: int) -> SolveTask:
        own = self._reading.own
        source: Text | Folder | InstanceFile
        if own is None and file.is_dir():
            source = read_folder(file)
            line_up = None
        elif own is None:
            source = read_text(file)
            line_up = source if source.is_named(".toml") else None
        else:
            source = own.open(file)
            line_up = own.line_up
        arms = own_problem_arms(line_up, self._settings.arms)
        # A function may seed a global generator, or need to be stopped.
        has_function = any(isinstance(arm, Plugin) and arm.function for arm in arms or ())
        settings = replace(
            self._settings,
            arms=arms,
            workers=threads,
            backend="loky" if has_function else "threading",
            scheduler=None,
        )
        return SolveTask(
            source,
            self._reading,
            self._initial,
            settings,
            self._experience,
            self._leaves_out_itself,
        )

    def _claim(self, item: _Item, folder: Path) -> bool:
        """Return whether to start this solve: not if it is finished, or already under way."""
        if folder in self._claims:
            self._claims[folder].items.append(item)
            return False
        if not finished_result(folder):
            lock = self._lock(folder.name)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return False
            except OSError as error:
                raise unwritable(self._folder, error) from None
            if not finished_result(folder):  # another process may just have finished it
                self._claims[folder] = _Claim(lock, [item])
                return True
            lock.release()
        self._add(item, folder, None)
        return False

    def _lock(self, name: str) -> BaseFileLock:
        return FileLock(self._folder / ".locks" / name)

    def _finish(self, folder: Path, fetch: Callable[[], dict[str, bytes] | None]) -> None:
        """Give a solve that has come back its rows. One whose worker was stopped goes on, once."""
        error = None
        is_retried = False
        try:
            _store(folder, fetch() or {})
        except Interrupted:
            error = "its worker was told to stop; run the batch again"
            is_retried = folder not in self._stopped_once
            self._stopped_once.add(folder)
        except (InputError, CallFailed) as failure:
            error = str(failure)
        except Exception as failure:
            error = one_line(failure)
        claim = self._claims.pop(folder)
        if not is_retried:
            if error is None:
                self._solved += 1
            for item in claim.items:
                self._add(item, folder, error)
        claim.lock.release()

    def _store_checkpoints(self) -> None:
        """Save the records that remote workers have sent of their unfinished solves."""
        if self._checkpoints is None:
            return
        for name, record in self._checkpoints.arrivals():
            folder = self._folder / "solves" / name
            if folder in self._claims:
                with suppress(InputError, OSError):  # saving the finished solve will say why
                    _store(folder, {RECORD: record})

    def _add(self, item: _Item, folder: Path | None, error: str | None) -> None:
        file, seed = item
        row = BatchRow(str(file), seed, error=error, best_known=self._best_known.of(file))
        if folder and not error:
            result = stored(folder / RESULT)
            row = row_of(row, folder, result, self._settings)
            if result and NO_EXPERIENCE in result["notes"]:
                self._without_experience.add(result["problem"])
        self._rows[item] = row
        self._on_progress(len(self._rows), len(self._work))


def _refuse_unknown_arms(specs: Sequence[ArmSpec]) -> None:
    """Raise ``InputError`` for a name that no problem's arm has."""
    names = {spec.name for spec in specs if isinstance(spec, Spec)}
    line_ups = [arms for family in families().values() for arms in family.line_ups.values()]
    for arms in line_ups:
        if names:
            names -= {name for arm in arms() for name in (arm.name, arm.group)}
    if names:
        raise InputError(f"there is no arm {min(names)!r}; see 'portfolio list arms'")


def _folder_name(task: SolveTask) -> str:
    """Name a file's solves after all that could change their result, but for the settings."""
    source = task.source
    own = task.options.own or stated_in(source)
    solvers = [arm.version for arm in task.settings.arms or () if isinstance(arm, Plugin)]
    if not isinstance(task.settings.allocator, Spec):
        solvers.append(task.settings.allocator.version)
    if isinstance(source, Text):
        stem = source.stem
        content = digest(source.content, source.sheets)
    elif isinstance(source, Folder):
        stem = source.path.resolve().name
        content = digest(*((text.path.name, text.content, text.sheets) for text in source.texts))
    else:
        stem = source.path.stem
        content = hashlib.sha256(source.as_bytes()).hexdigest()
    key = digest(source.path.name, content, solvers, own and own.version, code_digest())
    return f"{shortened(stem)}-{key}"


def _store(folder: Path, files: dict[str, bytes]) -> None:
    """Write the files that a distant worker has sent back."""
    for name, data in files.items():
        make_folder(folder)
        if name == RECORD and (folder / RECORD).exists():
            # This refuses a record that is in use, and settles any journal beside it.
            with suppress(EmptyRecord):
                Record(folder / RECORD).close()
        write_bytes(folder / name, data)
