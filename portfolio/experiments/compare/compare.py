"""Compares allocators on instances, recorded runs or synthetic problems."""

import copy
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from portfolio.allocators import parsed
from portfolio.allocators.experience import Experience
from portfolio.core.errors import InputError, WorkersLost
from portfolio.core.plain_data import digest
from portfolio.core.settings import Settings
from portfolio.experiments.compare.cases import Case, read_recording
from portfolio.experiments.compare.comparison import Comparison, sum_up
from portfolio.experiments.compare.live import solve_live
from portfolio.experiments.compare.recording import fresh_arms, record_cases
from portfolio.experiments.compare.replay import Trial, replay_case
from portfolio.experiments.compare.synthetic import SYNTHETIC
from portfolio.experiments.inputs import expanded, instance_files
from portfolio.experiments.reuse import code_digest, experiment_folder
from portfolio.io.tables.cells import SUFFIXES
from portfolio.io.text import Text, read_text
from portfolio.problems.family import ReadOptions
from portfolio.problems.read_options import stated_reading
from portfolio.problems.reading import is_instance, read_problem
from portfolio.storage.files import make_folder, stored, unwritable, write_csv, write_text
from portfolio.storage.folder import RECORDED
from portfolio.workers.backends import Backend, chosen_backend
from portfolio.workers.mapping import default_backend, map_unordered
from portfolio.workers.pool import CallFailed

DEFAULT_ALLOCATORS = (
    "double-exponential", "round-robin", "epsilon-greedy", "ucb1",
    "threshold-ascent", "max-ucb", "max-median", "qomax-sda",
)  # fmt: skip
#: A recording's best value caps every allocator, so it must be this many times the budget.
_RECORDED_PER_BUDGET = 4
_MAX_REPLAY_BUDGET = 1_000_000
OnProgress = Callable[[int, int], None]


def compare(
    sources: Sequence[Path],
    allocators: Sequence[str],
    settings: Settings,
    repeats: int | None,
    reading: ReadOptions,
    *,
    live: bool,
    force: bool,
    plots: bool,
    out: Path | None,
    on_progress: OnProgress,
) -> Comparison:
    _refuse_options_of_solve(settings)
    trial = _trial(allocators, settings, (10 if live else 200) if repeats is None else repeats)
    cases, files = _gather(sources)
    known = {arm for case in cases for arm in case.costs}
    if not files and (unknown := [arm for arm in settings.arms or () if arm not in known]):
        raise InputError(f"there is no arm {unknown[0]!r} in the recording")
    cases = [case.restricted_to(settings.arms) for case in cases]
    problems = {name: read_problem(path, reading) for name, path in files.items()}
    if live and cases:
        raise InputError(f"--live needs instance files, and {cases[0].name} is not one")
    for problem in () if live else problems.values():
        fresh_arms(problem, settings.arms)
    if not force:
        _require_enough_runs(cases, trial.budget)
    # Budget and allocators are left out, so that a later comparison finds the recordings.
    stated = {key: settings.essentials()[key] for key in ("arms", "effort", "seed", "combine")}
    stated |= stated_reading(reading)
    with chosen_backend(settings.backend, settings.scheduler, settings.workers) as chosen:
        folder = experiment_folder("compare", out, list(sources), stated)
        backend = chosen or default_backend(settings.workers)
        try:
            if live:
                home = folder / f"live-{digest(code_digest(), trial.budget, settings.window)}"
                rows, cases = solve_live(
                    files, reading, settings, trial, home, backend, on_progress
                )
            else:
                if problems:
                    runs = _RECORDED_PER_BUDGET * trial.budget
                    recorded = record_cases(
                        problems, settings, runs, folder / "pieces", backend, on_progress
                    )
                    if not any(path.resolve() == (folder / RECORDED).resolve() for path in sources):
                        _export(folder / RECORDED, recorded)
                    cases += recorded
                if barren := [case.name for case in cases if not case.has_solutions]:
                    raise InputError(f"no run found a solution on {barren[0]}; leave it out")
                rows = _replay(cases, trial, folder / "pieces", backend, on_progress)
            return sum_up(rows, cases, trial, live, plots, folder)
        except (CallFailed, WorkersLost) as error:
            raise InputError(
                f"the comparison ended early: {error}. Run it again to go on."
            ) from None
        except OSError as error:
            raise unwritable(folder, error) from None


def _refuse_options_of_solve(settings: Settings) -> None:
    for option in "time_limit", "stall":
        if getattr(settings, option) is not None:
            raise InputError(
                f"a comparison takes no {option}, since it gives every allocator the same "
                "number of runs; set budget"
            )
    if settings.allocator != Settings.allocator:
        raise InputError("a comparison takes no allocator; name those to compare in allocators")


def _trial(allocators: Sequence[str], settings: Settings, repeats: int) -> Trial:
    specs = list(dict.fromkeys(spec.strip().lower() for spec in allocators))
    for spec in specs or [""]:
        parsed(spec)
    if not isinstance(repeats, int) or not 1 <= repeats <= 10**6:
        raise InputError(f"--repeats must be a whole number from 1 to 1000000, not {repeats!r}")
    if settings.planned_runs > _MAX_REPLAY_BUDGET:
        raise InputError(f"--budget must be at most {_MAX_REPLAY_BUDGET} in a comparison")
    return Trial(
        specs,
        settings.planned_runs,
        repeats,
        settings.window_for(1),
        settings.seed,
        settings.target,
    )


def _gather(sources: Sequence[Path]) -> tuple[list[Case], dict[str, Path]]:
    """Return the cases that need no recording, and the instance files by name."""
    cases, paths, tables = [], [], []
    for source in dict.fromkeys(match for path in sources for match in expanded(path)):
        if str(source).lower() in SYNTHETIC and not source.exists():
            cases += SYNTHETIC[str(source).lower()]()
        elif Text("", source).is_named(*SUFFIXES) and not is_instance(source):
            tables.append(read_text(source))
        else:
            paths.append(source)
    cases += read_recording(tables) if tables else []
    files = instance_files(paths) if paths else []
    short = [path.name.partition(".")[0] for path in files]
    taken = [*short, *(case.name for case in cases)]
    return cases, {
        name if taken.count(name) == 1 else str(path): path
        for name, path in zip(short, files, strict=True)
    }


def _require_enough_runs(cases: Sequence[Case], budget: int) -> None:
    for case in cases:
        for arm, costs in case.costs.items():
            if not case.sampler and len(costs) < _RECORDED_PER_BUDGET * budget:
                raise InputError(
                    f"{arm} has {len(costs)} runs on {case.name}, and a budget of {budget} needs "
                    f"{_RECORDED_PER_BUDGET * budget}, since the best recorded cost caps every "
                    "allocator; lower --budget, or pass --force"
                )


def _replay(
    cases: Sequence[Case], trial: Trial, folder: Path, backend: Backend, on_progress: OnProgress
) -> list[dict[str, Any]]:
    make_folder(folder)
    learns = any(parsed(spec).link for spec in trial.allocators)
    by_kind: dict[str, Experience] = defaultdict(Experience)
    past, tasks = "", {}
    for case in cases:
        content = [
            (arm, hashlib.sha256(costs.tobytes()).hexdigest()) for arm, costs in case.costs.items()
        ]
        key = digest(code_digest(), case.name, content, list(case.features), vars(trial), past)
        tasks[folder / f"replay-{key}.json"] = partial(replay_case, case, trial, by_kind[case.kind])
        if learns:
            # Each case is met with what the ones before it have taught, and nothing of its own.
            past = key
            by_kind[case.kind] = copy.deepcopy(by_kind[case.kind])
            by_kind[case.kind].add(case.features, case.costs)
    missing = [task for task in tasks.items() if stored(task[0]) is None]
    with closing(map_unordered(backend, missing)) as finished:
        for done, (path, future) in enumerate(finished, len(tasks) - len(missing) + 1):
            write_text(path, json.dumps(future.result()))
            on_progress(done, len(tasks))
    return [row for path in tasks for row in stored(path)]


def _export(path: Path, cases: Sequence[Case]) -> None:
    rows = (
        (case.name, arm, None if cost == float("inf") else int(cost) if cost.is_integer() else cost)
        for case in cases
        for arm, costs in case.costs.items()
        for cost in costs.tolist()
    )
    write_csv(path, ("instance", "arm", "cost"), rows)
