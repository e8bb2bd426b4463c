"""Makes the real solves of a live comparison, as a batch per rival."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from portfolio.allocators import parsed
from portfolio.core.errors import InputError
from portfolio.core.plain_data import digest
from portfolio.core.settings import Settings
from portfolio.experiments.batch.batch import Batch
from portfolio.experiments.batch.result import BatchRow
from portfolio.experiments.compare.rivals import Rival
from portfolio.experiments.compare.trial import OnProgress
from portfolio.experiments.reuse import code_digest
from portfolio.problems.family import ReadOptions
from portfolio.storage.folder import SUMMARY, finished_result
from portfolio.workers.backends import Backend
from portfolio.workers.janitor import scratch_folder

_WARM_UP_EFFORT = 0.02


class LiveSolves:
    """Solves files on the same seeds and workers for every rival. Solves are made only once.

    Args:
        files: By the names of their instances.
        kinds: The kind of problem of each instance.
        total: How many solves will be asked for, to report progress by.
    """

    def __init__(
        self,
        files: Mapping[str, Path],
        kinds: Mapping[str, str],
        reading: ReadOptions,
        repeats: int,
        folder: Path,
        backend: Backend,
        on_progress: OnProgress,
        total: int,
    ) -> None:
        self._files = files
        self._kinds = kinds
        self._reading = reading
        self._repeats = repeats
        self._folder = folder / f"live-{code_digest()}"
        self._backend = backend
        self._on_progress = on_progress
        self._total = total
        self._done = 0
        # By itself, a batch of fewer files would give each solve more threads.
        self._threads = max(1, backend.workers // (len(files) * repeats))

    def of_rival(self, rival: Rival) -> dict[str, list[BatchRow]]:
        """Return the repeats on each instance. Raise ``InputError`` if a solve broke off."""
        abilities = parsed(rival.settings.allocator)
        # Unless it is given experience, a contextual allocator meets the instances in turn, and
        # starts from its solves of earlier ones.
        learns_in_turn = abilities.link is not None and rival.experience is None
        experience = [] if rival.experience and not abilities.learns else rival.experience
        groups = [[name] for name in self._files] if learns_in_turn else [list(self._files)]
        self._warm_up(rival, list(self._files))
        solves: dict[str, list[BatchRow]] = {}
        earlier: list[Path] = []
        for group in groups:
            out = self._folder_of(rival) / digest(earlier)
            solves |= self._batch(rival, group, earlier if learns_in_turn else experience, out)
            for name in group:
                for row in solves[name]:
                    if row.error and not finished_result(Path(str(row.folder))):
                        raise _failure(rival, row)
            earlier.append(Path(str(solves[group[0]][0].folder)))
        return solves

    def of_arm(self, alone: Rival, instances: Sequence[str]) -> dict[str, list[BatchRow]]:
        """Return the repeats of a single arm. Where all its runs fail, they have no cost."""
        if alone.settings.time_limit is not None:
            self._warm_up(alone, instances)
        return self._batch(alone, instances, [], self._folder_of(alone) / digest([]))

    def _folder_of(self, rival: Rival) -> Path:
        name = re.sub(r"[^\w-]+", "_", rival.name, flags=re.ASCII)[:40].strip("-")
        threads = rival.settings.time_limit and self._threads
        return self._folder / f"{name}-{digest(rival.key(), threads)}"

    def _batch(
        self, rival: Rival, instances: Sequence[str], experience: Sequence[Path] | None, out: Path
    ) -> dict[str, list[BatchRow]]:
        names = {self._files[name]: name for name in instances}
        batch = self._new_batch(list(names), rival.settings, self._repeats, experience, out)
        rows = batch.run_on(self._backend, self._show).results
        self._done += len(rows)
        solves = defaultdict(list)
        for row in rows:
            if row.status in ("error", "infeasible"):
                raise _failure(rival, row)
            solves[names[Path(row.file)]].append(row)
        return solves

    def _warm_up(self, rival: Rival, instances: Sequence[str]) -> None:
        """Let each worker load the rival's code, which would add to its first solves' seconds.

        These solves are counted, since a time limit could stop a worker that is still starting.
        """
        if any(self._folder_of(rival).glob(f"*/{SUMMARY}")):
            return
        paths = list({self._kinds[name]: self._files[name] for name in instances}.values())
        effort = min(rival.settings.effort, _WARM_UP_EFFORT)
        brief = replace(rival.settings, budget=self._threads, time_limit=None, effort=effort)
        with scratch_folder() as out:
            self._new_batch(paths, brief, self._backend.workers, [], out).run_on(self._backend)

    def _new_batch(
        self,
        paths: Sequence[Path],
        settings: Settings,
        seeds: int,
        experience: Sequence[Path] | None,
        out: Path,
    ) -> Batch:
        return Batch(
            paths,
            settings,
            seeds,
            self._reading,
            initial=None,
            best_known=None,
            shard=None,
            out=out,
            experience=experience,
            leaves_out_itself=True,
            threads=self._threads,
        )

    def _show(self, done: int, in_batch: int) -> None:
        self._on_progress(self._done + done, self._total)


def _failure(rival: Rival, row: BatchRow) -> InputError:
    return InputError(f"{row.file} with {rival.name}: {row.error or row.status}")
