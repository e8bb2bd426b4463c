"""Solves many files with many seeds. Each solve has a folder, and a rerun does what is missing."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from portfolio.allocators import parsed
from portfolio.engine.backends import Backend, chosen_backend
from portfolio.engine.crew import CallFailed
from portfolio.engine.result import Interrupted
from portfolio.engine.settings import Settings
from portfolio.errors import InputError, WorkersLost
from portfolio.experiments.best_known import BestKnown
from portfolio.experiments.farm import default_backend, farm_out
from portfolio.experiments.inputs import instance_files
from portfolio.experiments.order import Order, begun_record, finished_result, solve_afar, solve_in
from portfolio.experiments.postbox import Postbox
from portfolio.experiments.reuse import digest, experiment_folder, stated_reading
from portfolio.plugins.line_up_file import plugins_of
from portfolio.problems.formats import ReadOptions
from portfolio.problems.registry import refuse_unknown_arms
from portfolio.protocols import Cost
from portfolio.records.record import EmptyRecord, Record
from portfolio.reports.files import make_folder, replacing, write_csv, write_text
from portfolio.reports.folder import RECORD, SUMMARY
from portfolio.reports.past_solves import read_experience
from portfolio.text import read_text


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


@dataclass(frozen=True)
class BatchResult:
    results: tuple[BatchRow, ...]
    folder: Path
    solved_now: int  #: the other rows were found in the folder, or failed
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        rows = [asdict(row) for row in self.results]
        return {"results": rows, "folder": str(self.folder), "solved_now": self.solved_now}


class Batch:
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
        experience: Sequence[Path] = (),
    ) -> None:
        if not isinstance(seeds, int) or not 1 <= seeds <= 10**6:
            raise InputError(f"--seeds must be a whole number from 1 to 1000000, not {seeds!r}")
        parsed(settings.allocator)
        files, self._best_known = instance_files(paths), BestKnown(best_known)
        if not any(file.suffix.lower() == ".toml" for file in files):
            refuse_unknown_arms(settings.arms or ())
        self._settings, self._reading, self._shard = settings, reading, shard
        self._initial = read_text(initial) if initial else None
        stated = settings.essentials() | stated_reading(reading)
        stated["initial"] = self._initial and digest(self._initial.content)
        self._experience = read_experience(experience, settings.allocator)
        stated["experience"] = self._experience and digest(self._experience)
        self._work = [(file, settings.seed + i) for file in files for i in range(seeds)]
        if shard:
            # Sorted, so that the shards agree whatever order each was given the files in.
            ordered = sorted(self._work, key=lambda item: (item[0].resolve(), item[1]))
            mine = set(ordered[shard[0] % shard[1] :: shard[1]])
            self._work = [item for item in self._work if item in mine]
        self._locate = partial(experiment_folder, "batch", out, files, stated)
        self._rows: dict[tuple[Path, int], BatchRow] = {}
        self._twins: dict[Path, list[tuple[Path, int]]] = {}

    def run(self, on_progress: Callable[[int, int], None] | None = None) -> BatchResult:
        settings = self._settings
        with chosen_backend(settings.backend, settings.scheduler, settings.workers) as backend:
            return self.run_on(backend or default_backend(settings.workers), on_progress)

    def run_on(
        self, backend: Backend, on_progress: Callable[[int, int], None] | None = None
    ) -> BatchResult:
        solved, notes = 0, []
        self._folder, self._on_progress = self._locate(), on_progress or (lambda done, total: None)
        self._on_progress(0, len(self._work))
        self._postbox = Postbox(backend.client, 2 * backend.workers) if backend.client else None
        try:
            tasks = self._tasks(backend)
            with closing(farm_out(backend, tasks, on_tick=self._take_post)) as finished:
                for folder, future in finished:
                    error = self._collect(folder, future.result)
                    solved += error is None
                    for item in self._twins.pop(folder):
                        self._add(item, folder, error)
        except WorkersLost as error:
            notes.append(f"The batch ended early: {error}. Run it again to go on.")
        else:
            if self._postbox:
                self._postbox.close()
        rows = (
            self._rows.get(item) or BatchRow(str(item[0]), item[1], error="not run")
            for item in self._work
        )
        if self._best_known.is_given and all(row.best_known is None for row in self._rows.values()):
            notes.append("No row of --best-known matches these files.")
        result = BatchResult(tuple(rows), self._folder, solved, tuple(notes))
        return result if self._shard else _with_summary(result)

    def _tasks(self, backend: Backend) -> Iterator[tuple[Path, Callable[[], Any]]]:
        # With fewer solves than cores, each solve takes its share of them.
        threads = max(1, backend.workers // max(len(self._work), 1)) if backend.shares_files else 1
        text = None
        for file, seed in self._work:
            try:
                if text is None or text.path != file:
                    text, read = None, read_text(file)
                    text, own = read, plugins_of(read, self._settings.arms)
                    key = digest(file.name, text.content, text.sheets, [x.version() for x in own])
                    name = f"{text.stem[:100]}-{key}"
                    # A function may seed a global generator, or need to be stopped.
                    kind = "loky" if any(plugin.function for plugin in own) else "threading"
            except InputError as error:
                self._add((file, seed), None, str(error))
                continue
            folder = self._folder / "solves" / f"{name}-seed{seed}"
            if folder in self._twins:
                self._twins[folder].append((file, seed))
            elif result := finished_result(folder):
                limits = result.get("budget"), result.get("time_limit")
                is_ours = limits == (self._settings.budget, self._settings.time_limit)
                self._add(
                    (file, seed), folder, None if is_ours else f"{folder} has been extended since"
                )
            else:
                settings = replace(
                    self._settings, seed=seed, workers=threads, backend=kind, scheduler=None
                )
                order = Order(text, self._reading, self._initial, settings, self._experience)
                self._twins[folder] = [(file, seed)]
                if backend.shares_files:
                    yield folder, partial(solve_in, order, folder.resolve())
                else:
                    yield (
                        folder,
                        partial(
                            solve_afar, order, begun_record(folder), self._postbox, folder.name
                        ),
                    )

    def _take_post(self) -> None:
        for name, record in self._postbox.arrivals() if self._postbox else ():
            if (folder := self._folder / "solves" / name) in self._twins:
                self._collect(folder, {RECORD: record}.copy)

    def _collect(self, folder: Path, fetch: Callable[[], dict[str, bytes] | None]) -> str | None:
        """Store the files that a distant worker sent back. Return why the solve failed, if so."""
        try:
            for name, data in (fetch() or {}).items():
                make_folder(folder)
                if name == RECORD and (folder / RECORD).exists():
                    # This refuses a record that is in use, and settles any journal beside it.
                    with suppress(EmptyRecord):
                        Record(folder / RECORD).close()
                with replacing(folder / name, "wb") as file:
                    file.write(data)
        except (InputError, CallFailed) as error:
            return str(error)
        except Interrupted:
            return "its worker was told to stop; run the batch again"
        except Exception as error:
            return f"{type(error).__name__}: {error}".splitlines()[0]
        return None

    def _add(self, item: tuple[Path, int], folder: Path | None, error: str | None) -> None:
        row = BatchRow(str(item[0]), item[1], error=error, best_known=self._best_known.of(item[0]))
        if folder and not error:
            result = finished_result(folder) or {}
            copied = "status", "cost", "problem", "lower_bound", "runs", "seconds", "maximises"
            row = replace(row, folder=str(folder), **{key: result[key] for key in copied if result})
            if row.cost is None and row.status != "infeasible":
                reasons = " ".join(result.get("notes", ["its result could not be saved"]))
                row = replace(row, error=reasons or "no solution was found")
            elif row.cost is not None and row.best_known:
                worse = row.best_known - row.cost if row.maximises else row.cost - row.best_known
                row = replace(row, gap=100 * worse / abs(row.best_known))
        self._rows[item] = row
        self._on_progress(len(self._rows), len(self._work))


def _with_summary(result: BatchResult) -> BatchResult:
    header = [column.name for column in fields(BatchRow)]
    try:
        rows = ([getattr(row, name) for name in header] for row in result.results)
        write_csv(result.folder / "summary.csv", header, rows)
        write_text(result.folder / SUMMARY, json.dumps(result.to_json()) + "\n")
    except OSError as error:
        return replace(
            result, notes=(*result.notes, f"The summary was not saved: {error.strerror}")
        )
    return result
