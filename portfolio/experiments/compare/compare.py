"""Compares allocators on instances, recorded runs or synthetic problems."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from portfolio.allocators import parsed
from portfolio.allocators.experience import Experience
from portfolio.core.comparison import Comparison, InstanceResult, Mode
from portfolio.core.errors import InputError, WorkersLost
from portfolio.core.plain_data import digest
from portfolio.core.settings import Settings
from portfolio.experiments.compare.cases import Case, read_recording
from portfolio.experiments.compare.learning import experience_by_case, require_use
from portfolio.experiments.compare.live import solve_live
from portfolio.experiments.compare.pieces import Pieces, complete_pieces
from portfolio.experiments.compare.recording import fresh_arms, record_cases
from portfolio.experiments.compare.replay import replay_case
from portfolio.experiments.compare.saving import save_comparison, save_recording
from portfolio.experiments.compare.synthetic import SYNTHETIC
from portfolio.experiments.compare.trial import OnProgress, Trial, checkpoints
from portfolio.experiments.inputs import expanded, instance_files
from portfolio.experiments.reuse import code_digest, experiment_folder
from portfolio.io.tables.splitting import SUFFIXES
from portfolio.io.text import Text, read_text
from portfolio.problems.family import ReadOptions
from portfolio.problems.read_options import stated_reading
from portfolio.problems.reading import is_instance, read_problem
from portfolio.storage.files import make_folder, stored, unwritable
from portfolio.storage.folder import RECORDED
from portfolio.storage.past_solves import read_experience, require_learner
from portfolio.workers.backends import Backend, chosen_backend
from portfolio.workers.mapping import default_backend
from portfolio.workers.pool import CallFailed

DEFAULT_ALLOCATORS = (
    "double-exponential", "round-robin", "epsilon-greedy", "ucb1",
    "threshold-ascent", "max-ucb", "max-median", "qomax-sda",
)  # fmt: skip
#: A recording's best value caps every allocator, so it must be this many times the budget.
_RECORDED_PER_BUDGET = 4
_MAX_BUDGET = 1_000_000
_MAX_REPEATS = 1_000_000
_DEFAULT_REPEATS = {"replay": 200, "live": 10}


def compare_allocators(
    sources: Sequence[Path],
    allocators: Sequence[str],
    settings: Settings,
    repeats: int | None,
    reading: ReadOptions,
    *,
    live: bool,
    force: bool,
    plots: bool,
    experience: Sequence[Path] | None,
    out: Path | None,
    on_progress: OnProgress,
) -> Comparison:
    """Compare allocators, and save the comparison. ``portfolio.compare`` describes the options."""
    mode: Mode = "live" if live else "replay"
    _refuse_options_of_solve(settings)
    trial = _checked_trial(
        allocators, settings, _DEFAULT_REPEATS[mode] if repeats is None else repeats
    )
    cases, files = _gather(sources, are_own=reading.own is not None)
    if not files:
        _require_known_arms(cases, settings)
    names = None if settings.arms is None else [str(arm) for arm in settings.arms]
    cases = [case.restricted_to(names) for case in cases]
    problems = {name: read_problem(path, reading) for name, path in files.items()}
    if live and cases:
        raise InputError(f"--live needs instance files, and {cases[0].name} is not one")
    if not live:
        for problem in problems.values():
            fresh_arms(problem, settings.arms)  # refuses bad arms before a folder is made
    if not force:
        _require_enough_runs(cases, trial.budget)
    if experience:
        require_learner(*trial.allocators)
    given = None if experience is None else read_experience(experience)
    if given is not None:
        trial = replace(trial, experience=digest({kind: x.to_data() for kind, x in given.items()}))

    with chosen_backend(settings.backend, settings.scheduler, settings.workers) as chosen:
        folder = experiment_folder("compare", out, sources, _folder_settings(settings, reading))
        backend = chosen or default_backend(settings.workers)
        pieces = folder / "pieces"
        with _failures_in_one_line(folder):
            if live:
                key = digest(code_digest(), trial.budget, settings.window, trial.experience)
                solves = folder / f"live-{key}"
                results, cases = solve_live(
                    files, reading, settings, trial, experience, solves, backend, on_progress
                )
            else:
                if problems:
                    runs = _RECORDED_PER_BUDGET * trial.budget
                    recorded = record_cases(problems, settings, runs, pieces, backend, on_progress)
                    _save_unless_a_source(folder / RECORDED, recorded, sources)
                    cases += recorded
                results = _replay(cases, trial, given, pieces, backend, on_progress)
            comparison = _sum_up(mode, results, cases, trial, folder)
            save_comparison(comparison, plots)
    return comparison


def _folder_settings(settings: Settings, reading: ReadOptions) -> dict[str, Any]:
    """Return the settings that comparisons must share to use one folder.

    Budget and allocators are not among them, so that a later comparison finds the recordings.
    """
    essentials = settings.essentials()
    shared = {key: essentials[key] for key in ("arms", "effort", "seed", "combine")}
    return shared | stated_reading(reading)


@contextmanager
def _failures_in_one_line(folder: Path) -> Iterator[None]:
    """Turn the loss of workers, or a failure to write in the folder, into an ``InputError``."""
    try:
        yield
    except (CallFailed, WorkersLost) as error:
        raise InputError(f"the comparison ended early: {error}. Run it again to go on.") from None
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


def _checked_trial(allocators: Sequence[str], settings: Settings, repeats: int) -> Trial:
    specs = list(dict.fromkeys(spec.strip().lower() for spec in allocators))
    if not specs:
        raise InputError("name at least one allocator to compare")
    for spec in specs:
        parsed(spec)  # refuses an unknown name or parameter
    if not isinstance(repeats, int) or not 1 <= repeats <= _MAX_REPEATS:
        raise InputError(
            f"--repeats must be a whole number from 1 to {_MAX_REPEATS}, not {repeats!r}"
        )
    if settings.planned_runs > _MAX_BUDGET:
        raise InputError(f"--budget must be at most {_MAX_BUDGET} in a comparison")
    return Trial(
        allocators=specs,
        budget=settings.planned_runs,
        repeats=repeats,
        window=settings.window_for(1),
        seed=settings.seed,
        target=settings.target,
    )


def _gather(sources: Sequence[Path], are_own: bool) -> tuple[list[Case], dict[str, Path]]:
    """Return the cases that need no recording, and the instance files by name."""
    cases: list[Case] = []
    recordings = []
    instance_paths = []
    for source in dict.fromkeys(match for path in sources for match in expanded(path)):
        name = str(source).lower()
        if name in SYNTHETIC and not source.exists():
            cases += SYNTHETIC[name]()
        elif not are_own and Text("", source).is_named(*SUFFIXES) and not is_instance(source):
            recordings.append(read_text(source))
        else:
            instance_paths.append(source)
    if recordings:
        cases += read_recording(recordings)
    files = instance_files(instance_paths, are_own) if instance_paths else []
    return cases, _by_name(files, taken=[case.name for case in cases])


def _by_name(files: Sequence[Path], taken: Sequence[str]) -> dict[str, Path]:
    """Name each file by its stem, or by its whole path where the stem would be ambiguous."""
    stems = {path: path.name.partition(".")[0] for path in files}
    uses = Counter([*stems.values(), *taken])
    return {stem if uses[stem] == 1 else str(path): path for path, stem in stems.items()}


def _require_known_arms(cases: Sequence[Case], settings: Settings) -> None:
    known = {arm for case in cases for arm in case.costs}
    for arm in map(str, settings.arms or ()):
        if arm not in known:
            raise InputError(f"there is no arm {arm!r} in the recording")


def _require_enough_runs(cases: Sequence[Case], budget: int) -> None:
    needed = _RECORDED_PER_BUDGET * budget
    for case in cases:
        for arm, costs in case.costs.items():
            if not case.sampler and len(costs) < needed:
                raise InputError(
                    f"{arm} has {len(costs)} runs on {case.name}, and a budget of {budget} needs "
                    f"{needed}, since the best recorded cost caps every allocator; "
                    "lower --budget, or pass --force"
                )


def _save_unless_a_source(path: Path, cases: Sequence[Case], sources: Sequence[Path]) -> None:
    """Save recorded runs, but never over a file that the user gave as input."""
    if path.resolve() not in {source.resolve() for source in sources}:
        save_recording(path, cases)


def _replay(
    cases: Sequence[Case],
    trial: Trial,
    given: Mapping[str, Experience] | None,
    folder: Path,
    backend: Backend,
    on_progress: OnProgress,
) -> list[InstanceResult]:
    """Replay every case whose results are not yet in the folder, and return the results of all."""
    for case in cases:
        if not case.has_solutions:
            raise InputError(f"no run found a solution on {case.name}; leave it out")
    experiences = experience_by_case(cases, trial.allocators, given)
    if given:
        require_use(cases, experiences)
    pieces: Pieces = {}
    for case, experience in zip(cases, experiences, strict=True):
        key = digest(code_digest(), case.digest(), vars(trial), experience.to_data())
        pieces[folder / f"replay-{key}.json"] = partial(replay_case, case, trial, experience)
    make_folder(folder)
    complete_pieces(pieces, backend, on_progress)
    return [row for path in pieces for row in msgspec.convert(stored(path), list[InstanceResult])]


def _sum_up(
    mode: Mode, results: list[InstanceResult], cases: Sequence[Case], trial: Trial, folder: Path
) -> Comparison:
    # scipy.stats is slow to import, and the workers that replay do not need it.
    from portfolio.experiments.compare import statistics

    grid = statistics.ResultGrid(results, trial.allocators)
    overall = statistics.overall(grid)
    most_arms = max(len(case.costs) for case in cases)
    key = digest(vars(trial), [case.name for case in cases])
    return Comparison(
        mode=mode,
        budget=trial.budget,
        window=trial.window,
        results=results,
        overall=overall,
        tests=statistics.paired_tests(grid.in_units("mean_best"), trial.allocators),
        fits=[fit for case in cases for fit in statistics.arm_fits(case)],
        checkpoints=checkpoints(trial.budget).tolist(),
        curves=statistics.curves(grid, overall[0].allocator, most_arms),
        # Each trial has a folder of its own, so that none replaces another's results.
        folder=folder / f"{mode}-{trial.budget}-{key[:6]}",
    )
