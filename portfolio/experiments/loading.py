"""Reads the runs, the progress and the settings of saved solves, as rows for analysis."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.result import Result, RunRecord, signed, without_unused
from portfolio.solving.resuming import recall_with_runs
from portfolio.storage.files import stored
from portfolio.storage.folder import COMPARISON, RECORD, UNSERVED, parameter_column

Row = dict[str, Any]


@dataclass(frozen=True)
class Loaded:
    """The solves in a folder. ``pandas.DataFrame`` takes each list of rows as it is.

    Costs are as in a ``Result``: scores, for a problem that is maximised. Every row has the keys
    ``solve``, which is the solve's folder within the loaded one, and ``instance``. Those of a live
    comparison have ``rival`` too. Different instances of one name have their fingerprints added.
    Where a solution was partial, runs and progress have ``unserved`` too.
    """

    #: A row per run: its number, arm, role, seed, cost, seconds, and any searched parameters.
    runs: list[Row] = field(default_factory=list, repr=False)
    #: A row per new best cost: its seconds, cost and source, and how many runs had ended.
    progress: list[Row] = field(default_factory=list, repr=False)
    #: A row per solve: the options that decided its result.
    settings: list[Row] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)


def load(folder: Path) -> Loaded:
    """Read every solve in or below a folder, as far as it came."""
    solves = _solves_of_rivals(folder) or [(x.parent, {}) for x in sorted(folder.rglob(RECORD))]
    if not solves:
        raise InputError("holds no solve", folder)
    recalled = [(solve, labels, recall_with_runs(solve)) for solve, labels in solves]
    instances = {(found[0].instance, found[0].fingerprint) for *_, found in recalled if found}
    namesakes = Counter(name for name, _ in instances)
    loaded = Loaded()
    for solve, more_labels, found in recalled:
        if found is None:
            continue
        result, settings, runs = found
        name = result.instance
        if namesakes[name] > 1:
            name += f" ({result.fingerprint})"
        labels = {"solve": solve.relative_to(folder).as_posix(), "instance": name, **more_labels}
        loaded.runs.extend(labels | _run_row(run, result) for run in runs)
        loaded.progress.extend(labels | row for row in result.progress())
        loaded.settings.append(labels | settings)
        loaded.results.append(result)
    without_unused(loaded.runs, UNSERVED)
    return loaded


def _solves_of_rivals(folder: Path) -> list[tuple[Path, Row]]:
    """Return the solves of a live comparison. They lie beside it, for others to reuse."""
    try:
        rows = (stored(folder / COMPARISON) or {}).get("solves", ())
        return [(folder / row["folder"], {"rival": row["allocator"]}) for row in rows]
    except (AttributeError, KeyError, TypeError):
        raise InputError("is damaged; run its command again", folder) from None


def _run_row(run: RunRecord, result: Result) -> Row:
    row = run._asdict()
    row["cost"] = signed(run.cost, -1 if result.maximises else 1)
    parameters = row.pop("parameters")
    return row | {parameter_column(name): value for name, value in parameters.items()}
