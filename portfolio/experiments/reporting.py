"""Opens the folder of a solve, a batch or a comparison, and shows it: as a page or on an axis."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from matplotlib.axes import Axes

from portfolio.core.charts import Chart
from portfolio.core.comparison import Comparison
from portfolio.core.errors import InputError
from portfolio.core.result import Result
from portfolio.reports.figures import (
    WIDTH_INCHES,
    batch_figures,
    comparison_figures,
    rendered,
    solve_figures,
)
from portfolio.reports.page import MARK, Section, render_page
from portfolio.reports.sections import (
    batch_section,
    comparison_section,
    solve_section,
    solves_to_show,
)
from portfolio.solving.resuming import recall
from portfolio.storage.files import stored, unwritable, write_beside_edits, write_text
from portfolio.storage.folder import COMPARISON, RECORD, RESULT, SETTINGS, SUMMARY

_PAGE = "report.html"
#: A page of ours has its mark within so many bytes of its start.
_MARKED_BYTES = 500


def report(
    folder: str | PathLike[str],
    *,
    figures: str | None = None,
    out: str | PathLike[str] | None = None,
) -> Path:
    """Write one HTML page of results, and return its path.

    Args:
        folder: The folder of a solve, a batch or a comparison.
        figures: ``svg``, ``png`` or ``pdf``, to save each figure as a file beside the page too.
        out: The page's file or folder. By default it is ``report.html`` in ``folder``.
    """
    if figures is not None and figures.lower() not in ("svg", "png", "pdf"):
        raise InputError(f"--figures must be svg, png or pdf, not {figures!r}")
    page = Path(folder, _PAGE) if out is None else Path(out)
    if page.is_dir():
        page /= _PAGE
    sections = _read_sections(Path(folder))
    try:
        if page.exists() and not _is_our_page(page):
            raise InputError("is not a report of ours; choose another --out", page)
        page.parent.mkdir(parents=True, exist_ok=True)
        write_text(page, render_page(sections))
        if figures:
            save_figures(sections[0].all_figures, page.parent, figures.lower())
    except OSError as error:
        raise unwritable(page, error) from None
    return page


def plot(result: Any, figure: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw one figure, and return the axes that it is on.

    Args:
        result: What ``solve``, ``batch`` or ``compare`` returned, or the folder of one of them.
        figure: The figure's name, or how that starts. By default it is the first. A solve has
            ``solution``, ``progress``, ``runs`` and ``arms``. A schedule may also have ``load``,
            ``resources``, and close-ups from ``detail-1`` on. Routes of vehicles have
            ``timeline`` if there is a clock, and a map each from ``route-1`` on. A comparison has
            ``best-cost``, ``ranks``, ``closed``, ``best-where`` and ``arms``.
        ax: The matplotlib axes to draw on. By default they are those of a new pyplot figure.
    """
    chosen = _figure_named(figure or "", _figures_of(result))
    if ax is None:
        # Importing pyplot chooses a back end, which a caller with axes may not want.
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(WIDTH_INCHES, chosen.height), layout="constrained")
    chosen.draw(ax)
    return ax


def save_figures(figures: Sequence[Chart], folder: Path, kind: str) -> None:
    """Save each figure as a file of that kind, but replace none that the user has edited."""
    for figure in figures:
        write_beside_edits(folder / f"{figure.name}.{kind}", rendered(figure, kind))


def _is_our_page(path: Path) -> bool:
    with path.open("rb") as file:
        return MARK.encode() in file.read(_MARKED_BYTES)


def _figures_of(result: Any) -> Sequence[Chart]:
    if isinstance(result, Result):
        return solve_figures(result)
    if isinstance(result, str | PathLike):
        return _read_sections(Path(result))[0].all_figures
    if isinstance(result, Comparison):
        return comparison_figures(result)
    return batch_figures(result.to_json()["results"])


def _figure_named(start: str, figures: Sequence[Chart]) -> Chart:
    for figure in figures:
        if figure.name.startswith(start):
            return figure
    names = ", ".join(figure.name for figure in figures) or "none"
    raise InputError(f"there is no figure {start or None!r} here; it has {names}")


def _read_sections(folder: Path) -> list[Section]:
    """Return the sections of a folder's page. The first is about the folder as a whole."""
    if (folder / RECORD).is_file():
        return [_read_solve(folder)]
    comparisons = [*folder.glob(COMPARISON), *folder.glob(f"*/{COMPARISON}")]
    try:
        if comparisons:
            latest = max(comparisons, key=lambda path: path.stat().st_mtime)
            return [_read_comparison(latest)]
        if (folder / SUMMARY).is_file():
            return _read_batch(folder)
    except (KeyError, TypeError, IndexError, ZeroDivisionError, msgspec.ValidationError):
        raise InputError("is damaged; run its command again", folder) from None
    if (folder / SETTINGS).is_file():
        raise InputError("is not finished; run its command again, without --shard", folder)
    raise InputError("is not the folder of a solve, a batch or a comparison", folder)


def _read_solve(folder: Path) -> Section:
    result = recall(folder)
    # Notes from the end of a solve, such as on saving, are in its result but not in its record.
    saved = stored(folder / RESULT) or {}
    return solve_section(result, saved.get("notes", result.notes))


def _read_comparison(path: Path) -> Section:
    data = stored(path) | {"folder": path.parent}
    return comparison_section(msgspec.convert(data, Comparison))


def _read_batch(folder: Path) -> list[Section]:
    rows = stored(folder / SUMMARY)["results"]
    sections = [batch_section(rows)]
    for row in solves_to_show(rows):
        # The batch's folder may have been moved since the row was written.
        sections.append(_read_solve(folder / "solves" / Path(row["folder"]).name))
    return sections
