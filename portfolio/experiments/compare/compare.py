"""Compares allocators, or any settings, on instances, recorded runs or synthetic problems."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from portfolio.allocators.experience import Experience
from portfolio.core.comparison import Comparison, InstanceResult, Mode
from portfolio.core.errors import InputError, WorkersLost
from portfolio.core.plain_data import digest
from portfolio.core.settings import Settings
from portfolio.core.specs import Spec
from portfolio.experiments.compare import selection
from portfolio.experiments.compare.cases import Case, read_recording
from portfolio.experiments.compare.learning import experience_by_case, require_use
from portfolio.experiments.compare.live import arms_alone, compare_live
from portfolio.experiments.compare.live_solves import LiveSolves
from portfolio.experiments.compare.pieces import Pieces, complete_pieces
from portfolio.experiments.compare.recording import fresh_arms, record_cases
from portfolio.experiments.compare.replay import replay_case
from portfolio.experiments.compare.rivals import GivenAllocators, GivenRivals, Rival, rivals_of
from portfolio.experiments.compare.saving import save_comparison, save_recording
from portfolio.experiments.compare.scores import with_scores
from portfolio.experiments.compare.selection import ArmMeans, expected_means
from portfolio.experiments.compare.synthetic import SYNTHETIC
from portfolio.experiments.compare.trial import Findings, OnProgress, Trial
from portfolio.experiments.inputs import expanded, instance_files
from portfolio.experiments.reuse import code_digest, experiment_folder
from portfolio.io.tables.splitting import SUFFIXES
from portfolio.io.text import Text, read_text, stem_of
from portfolio.problems.family import ReadOptions
from portfolio.problems.read_options import stated_reading
from portfolio.problems.reading import is_instance, read_problem
from portfolio.storage.files import make_folder, stored, unwritable
from portfolio.storage.folder import RECORDED
from portfolio.storage.past_solves import read_experience
from portfolio.workers.backends import Backend, chosen_backend
from portfolio.workers.mapping import default_backend
from portfolio.workers.pool import CallFailed

#: A recording's best value caps every allocator, so it must be this many times the budget.
_RECORDED_PER_BUDGET = 4
_MAX_BUDGET = 1_000_000
_MAX_REPEATS = 1_000_000
_DEFAULT_REPEATS = {"replay": 200, "live": 10}


def compare(
    sources: Sequence[Path],
    allocators: GivenAllocators | None,
    named: GivenRivals | None,
    settings: Settings,
    repeats: int | None,
    reading: ReadOptions,
    *,
    live: bool,
    arm_table: bool | None,
    force: bool,
    plots: bool,
    experience: Sequence[Path] | None,
    out: Path | None,
    on_progress: OnProgress,
) -> Comparison:
    """Compare rivals, and save the comparison. ``portfolio.compare`` describes the options."""
    live = live or bool(named) or settings.time_limit is not None
    mode: Mode = "live" if live else "replay"
    _refuse_options_of_solve(settings)
    rivals = rivals_of(allocators, named, settings, experience)
    trial = _checked_trial(rivals, settings, _DEFAULT_REPEATS[mode] if repeats is None else repeats)
    cases, files = _gather(sources, are_own=reading.own is not None)
    if live and cases:
        cause = "--rival" if named else "--live" if settings.time_limit is None else "--time-limit"
        raise InputError(f"{cause} needs instance files, and {cases[0].name} is not one")
    if not files:
        _require_known_arms(cases, settings)
    names = None if settings.arms is None else [str(arm) for arm in settings.arms]
    cases = [case.restricted_to(names) for case in cases]
    problems = {name: read_problem(path, reading) for name, path in files.items()}
    for problem in problems.values():  # bad arms are refused before a folder is made
        if live:
            for rival in rivals if named else rivals[:1]:
                rival.require_suits(problem)
        else:
            fresh_arms(problem, settings.arms)
    if not force:
        _require_enough_runs(cases, trial.budget)
    if arm_table is None:
        arm_table = not named

    with chosen_backend(settings.backend, settings.scheduler, settings.workers) as chosen:
        folder = experiment_folder("compare", out, sources, _folder_settings(settings, reading))
        backend = chosen or default_backend(settings.workers)
        pieces = folder / "pieces"
        with _failures_in_one_line(folder):
            if live:
                alone = arms_alone(problems, rivals) if arm_table else {}
                total = trial.repeats * (len(rivals) * len(files) + sum(map(len, alone.values())))
                kinds = {name: problem.kind for name, problem in problems.items()}
                solver = LiveSolves(
                    files, kinds, reading, trial.repeats, folder, backend, on_progress, total
                )
                findings = compare_live(problems, rivals, alone, trial, solver)
            else:
                if problems:
                    runs = _RECORDED_PER_BUDGET * trial.budget
                    recorded = record_cases(problems, settings, runs, pieces, backend, on_progress)
                    _save_unless_a_source(folder / RECORDED, recorded, sources)
                    cases += recorded
                findings = _replay(cases, trial, experience, pieces, backend, on_progress)
            if not arm_table:
                findings.arms.clear()
            key = digest(trial.key(), [case.name for case in findings.cases], arm_table)
            if live:
                key = digest(key, [rival.version() for rival in rivals])
            limit = trial.budget if trial.time_limit is None else f"{trial.time_limit:g}s"
            # Each trial has a folder of its own, so that none replaces another's results.
            comparison = _sum_up(mode, findings, trial, folder / f"{mode}-{limit}-{key[:6]}")
            if named:
                comparison = replace(comparison, rivals={x.name: x.stated() for x in rivals})
            if settings.is_timed:
                results = [replace(row, budget=None) for row in comparison.results]
                comparison = replace(comparison, budget=None, results=results)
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
    if settings.stall is not None:
        raise InputError(
            "a comparison takes no stall, since it gives every rival the same runs or seconds; "
            "set budget or time_limit"
        )
    if settings.allocator != Settings.allocator:
        raise InputError("a comparison takes no allocator; name those to compare in allocators")


def _checked_trial(rivals: Sequence[Rival], settings: Settings, repeats: int) -> Trial:
    if not isinstance(repeats, int) or not 1 <= repeats <= _MAX_REPEATS:
        raise InputError(
            f"--repeats must be a whole number from 1 to {_MAX_REPEATS}, not {repeats!r}"
        )
    if settings.planned_runs > _MAX_BUDGET:
        raise InputError(f"--budget must be at most {_MAX_BUDGET} in a comparison")
    specs = {rival.name: rival.settings.allocator for rival in rivals}
    return Trial(
        allocators=list(specs),
        budget=settings.planned_runs,
        repeats=repeats,
        window=settings.window_for(1),
        seed=settings.seed,
        target=settings.target,
        experience=rivals[0].learnt,
        time_limit=settings.time_limit,
        own={name: spec for name, spec in specs.items() if not isinstance(spec, Spec)},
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
    stems = {path: stem_of(path) for path in files}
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
    experience: Sequence[Path] | None,
    folder: Path,
    backend: Backend,
    on_progress: OnProgress,
) -> Findings:
    """Replay every case whose results are not yet in the folder, and return the results of all."""
    for case in cases:
        if not case.has_solutions:
            raise InputError(f"no run found a solution on {case.name}; leave it out")
    given = None if experience is None else read_experience(experience)
    experiences = experience_by_case(cases, [trial.spec(x) for x in trial.allocators], given)
    if given:
        require_use(cases, experiences)
    pieces: Pieces = {}
    for case, known in zip(cases, experiences, strict=True):
        key = digest(code_digest(), case.digest(), trial.key(), known.to_data())
        pieces[folder / f"replay-{key}.json"] = partial(_replay_piece, case, trial, known)
    make_folder(folder)
    complete_pieces(pieces, backend, on_progress)
    findings = Findings(list(cases))
    for case, path in zip(cases, pieces, strict=True):
        results, means = msgspec.convert(stored(path), tuple[list[InstanceResult], ArmMeans])
        findings.results += results
        findings.arms[case.name] = means
    return findings


def _replay_piece(
    case: Case, trial: Trial, experience: Experience
) -> tuple[list[InstanceResult], ArmMeans]:
    means = expected_means(case, trial.budget, trial.repeats, trial.seed)
    return replay_case(case, trial, experience), means


def _sum_up(mode: Mode, findings: Findings, trial: Trial, folder: Path) -> Comparison:
    # scipy.stats is slow to import, and the workers that replay do not need it.
    from portfolio.experiments.compare import friedman, statistics

    cases = findings.cases
    grid = statistics.ResultGrid(findings.results, trial.allocators)
    by_arm = selection.arm_table(cases, findings.arms)
    overall = selection.with_distance_closed(statistics.overall(grid), findings.results, by_arm)
    most_arms = max(len(case.costs) for case in cases)
    comparison = Comparison(
        mode=mode,
        budget=trial.budget,
        window=trial.window,
        results=findings.results,
        overall=overall,
        tests=statistics.paired_tests(grid.in_units("mean_best"), trial.allocators),
        fits=[fit for case in cases for fit in statistics.arm_fits(case)],
        checkpoints=trial.checkpoints.tolist(),
        curves=statistics.curves(grid, overall[0].allocator, most_arms, trial),
        folder=folder,
        time_limit=trial.time_limit,
        by_arm=by_arm,
        unserved={case.name: case.unserved for case in cases if case.unserved},
        single_best_gap=fmean(x.gaps[x.single_best_arm] for x in by_arm) if by_arm else None,
        friedman=friedman.friedman_test(grid.values("mean_best"), trial.allocators),
        solves=[replace(x, folder=os.path.relpath(x.folder, folder)) for x in findings.solves],
    )
    return with_scores(comparison, {case.name for case in cases if case.sense < 0})
