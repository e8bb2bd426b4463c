"""Shows the results of a solve, a batch or a comparison: as a page, as files, or on an axis."""

from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from portfolio.core.errors import InputError
from portfolio.core.problem import TextRows
from portfolio.core.result import Result
from portfolio.reports.experiment_tables import (
    batch_failures,
    batch_table,
    comparison_heading,
    comparison_table,
)
from portfolio.reports.figures import batch_figures, comparison_figures, save_figures, solve_figures
from portfolio.reports.page import MARK, Section, render_page
from portfolio.reports.summary import arm_rows, facts, number
from portfolio.solving.solves import recall
from portfolio.storage.files import stored, unwritable, write_text
from portfolio.storage.folder import COMPARISON, RECORD, RESULT, SETTINGS, SUMMARY

#: Each figure takes a tenth of a second or so, so a page shows only so many in full.
_SOLVES_SHOWN, _INSTANCES_SHOWN = 3, 10


def report(
    folder: str | PathLike[str],
    *,
    figures: str | None = None,
    out: str | PathLike[str] | None = None,
) -> Path:
    """Write a page, and return its path. ``figures``, ``svg`` or ``png``, saves those beside it."""
    if figures is not None and figures.lower() not in ("svg", "png"):
        raise InputError(f"--figures must be svg or png, not {figures!r}")
    page = Path(folder, "report.html") if out is None else Path(out)
    page = page / "report.html" if page.is_dir() else page
    sections = _sections(Path(folder))
    try:
        if page.exists():
            with page.open("rb") as file:
                if MARK.encode() not in file.read(500):
                    raise InputError("is not a report of ours; choose another --out", page)
        page.parent.mkdir(parents=True, exist_ok=True)
        write_text(page, render_page(sections))
        if figures:
            save_figures(sections[0].figures, page.parent, figures.lower())
    except OSError as error:
        raise unwritable(page, error) from None
    return page


def plot(result: Any, figure: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw one figure of a result, a batch, a comparison or a folder; by default the first.

    A solve has ``solution``, ``resources``, ``progress``, ``runs`` and ``arms``.
    """
    if isinstance(result, Result):
        figures = solve_figures(result)
    elif isinstance(result, str | PathLike):
        figures = list(_sections(Path(result))[0].figures)
    else:
        data = result.to_json()
        figures = comparison_figures(data) if "fits" in data else batch_figures(data["results"])
    chosen = next((each for each in figures if each.name.startswith(figure or "")), None)
    if chosen is None:
        names = ", ".join(each.name for each in figures) or "none"
        raise InputError(f"there is no figure {figure!r} here; it has {names}")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(10, chosen.height), layout="constrained")[1]
    chosen.draw(ax)
    return ax


def _sections(folder: Path) -> list[Section]:
    if (folder / RECORD).is_file():
        return [_solve(folder)]
    comparisons = [*folder.glob(COMPARISON), *folder.glob(f"*/{COMPARISON}")]
    try:
        if comparisons:
            return [_comparison(stored(max(comparisons, key=lambda path: path.stat().st_mtime)))]
        if (folder / SUMMARY).is_file():
            return _batch(folder, stored(folder / SUMMARY)["results"])
    except (KeyError, TypeError, IndexError):
        raise InputError("is damaged; run its command again", folder) from None
    if (folder / SETTINGS).is_file():
        raise InputError("is not finished; run its command again, without --shard", folder)
    raise InputError("is not the folder of a solve, a batch or a comparison", folder)


def _solve(folder: Path) -> Section:
    result = recall(folder)
    tables: dict[str, TextRows] = {"Arms": arm_rows(result.arms)} if result.runs else {}
    tables |= result.history.tables()
    about = facts(result) | {"instance": result.description, "allocator": result.allocator}
    notes = (stored(folder / RESULT) or {}).get("notes", result.notes)
    return Section(result.instance, about, notes, solve_figures(result), tables)


def _batch(folder: Path, rows: list[dict[str, Any]]) -> list[Section]:
    about = {"solves": str(len(rows)), "failed": str(sum(bool(row["error"]) for row in rows))}
    if gaps := [row["gap"] for row in rows if row["gap"] is not None]:
        about["mean gap"] = f"{number(sum(gaps) / len(gaps), 4)}%"
    best: dict[str, dict[str, Any]] = {}
    for row in rows:
        if row["cost"] is not None:
            pick = max if row["maximises"] else min
            best[row["file"]] = pick(best.get(row["file"], row), row, key=lambda each: each["cost"])
    shown = list(best.values())[:_SOLVES_SHOWN]
    about["below"] = (
        f"the best solve of {len(shown)} of the {len(best)} files; "
        "any folder under solves makes a report of its own"
    )
    tables = {"Solves": batch_table(rows)}
    first = Section("Batch", about, batch_failures(rows)[:20], batch_figures(rows), tables, True)
    return [first, *(_solve(folder / "solves" / Path(row["folder"]).name) for row in shown)]


def _comparison(comparison: dict[str, Any]) -> Section:
    (rows, legend), figures = comparison_table(comparison), comparison_figures(comparison)
    about = {"method": comparison_heading(comparison), **legend}
    if len(figures) > _INSTANCES_SHOWN + 1:
        about["below"] = f"the arms on the first {_INSTANCES_SHOWN} instances"
    keys = "instance", "allocator", "mean_best", "low", "high"
    each = [
        [x if isinstance(x, str) else number(x, 7) for x in map(row.get, keys)]
        for row in comparison["results"]
    ]
    tables = {"Allocators": rows, "By instance": [keys, *each]}
    return Section(
        "Comparison of allocators", about, (), figures[: _INSTANCES_SHOWN + 1], tables, True
    )
