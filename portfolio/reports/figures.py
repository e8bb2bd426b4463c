"""Which figures a solve, a batch or a comparison has, and how they become files."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.text import Text

from portfolio.core.charts import Chart, height_for_lanes
from portfolio.core.result import Result
from portfolio.reports import charts
from portfolio.reports.fits import fitted
from portfolio.reports.fonts import USUAL_FONT, fonts_for
from portfolio.storage.files import shortened

_STYLE: Any = {
    "svg.fonttype": "none",
    "font.sans-serif": [USUAL_FONT, "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "agg.path.chunksize": 20_000,
}
WIDTH_INCHES = 10
#: The squares of larger costs overflow, so a search that met one is not drawn.
_LARGEST_DRAWN = 1e150


def rendered(chart: Chart, kind: str) -> bytes:
    """Return a chart as ``svg`` or ``png``, whatever the user's matplotlibrc says."""
    fonts = []
    # In an SVG, the browser supplies the letters that our font lacks.
    if kind != "svg":
        with _styled():
            texts = _figure(chart).findobj(Text)
            letters = "".join(text.get_text() for text in texts)
        with style.context("default"):
            fonts = fonts_for(letters)
    data = io.BytesIO()
    with _styled(fonts):
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type")) if kind == "svg" else {}
        _figure(chart).savefig(data, format=kind, dpi=170, metadata=unsigned)
    return data.getvalue()


def _figure(chart: Chart) -> Figure:
    figure = Figure((WIDTH_INCHES, chart.height), layout="constrained")
    chart.draw(figure.subplots())
    return figure


@contextmanager
def _styled(more_fonts: Sequence[str] = ()) -> Iterator[None]:
    fonts = {"font.family": ["sans-serif", *more_fonts]}
    with style.context(["default", _STYLE | fonts]), warnings.catch_warnings():
        # matplotlib would warn of each missing letter.
        warnings.simplefilter("ignore", UserWarning)
        yield


def solve_figures(result: Result) -> list[Chart]:
    history = result.history
    figures = history.charts()
    if any(abs(cost) > _LARGEST_DRAWN for cost in (result.cost or 0, *history.costs)):
        return figures
    if history.improvements:
        figures.append(
            Chart(
                "progress", "The best result over time", partial(charts.draw_progress, result), 3.2
            )
        )
    if history.arms:
        arms, costs = np.array(history.arms), np.array(history.costs)
        fits = [fitted(arm.name, costs[arms == arm.name]) for arm in result.arms if arm.runs]
        figures += [
            Chart(
                "runs",
                "Which arm got which run",
                partial(charts.draw_runs, result),
                height_for_lanes(len(result.arms), 0.3) + 0.2,
            ),
            _fits("arms", "Each arm's results, with their Gumbel fit", fits, result.maximises),
        ]
    return figures


def _fits(name: str, title: str, fits: Sequence[Mapping[str, Any]], maximises: bool) -> Chart:
    return Chart(
        name, title, partial(charts.draw_fits, fits, maximises), height_for_lanes(len(fits), 0.45)
    )


def batch_figures(rows: Sequence[Mapping[str, Any]]) -> list[Chart]:
    def above_bound(row: Mapping[str, Any]) -> float | None:
        bound = row["lower_bound"]
        return 100 * (row["cost"] / bound - 1) if bound and bound > 0 else None

    solved, figures = [row for row in rows if row["cost"] is not None], []
    names = [Path(file).name for file in {row["file"] for row in solved}]
    short = len(set(names)) == len(names)
    for name, title, label, values in (
        ("gaps", "Gap to the best known cost", "%", [row["gap"] for row in solved]),
        ("bounds", "Gap to the lower bound", "%", list(map(above_bound, solved))),
        ("seconds", "Time per solve", "seconds", [row["seconds"] for row in solved]),
    ):
        points = [
            (Path(row["file"]).name if short else row["file"], value)
            for row, value in zip(solved, values, strict=True)
            if value is not None
        ]
        if points:
            draw = partial(charts.draw_by_file, points, label)
            figures.append(Chart(name, title, draw, height_for_lanes(len(dict(points)), 0.2)))
    return figures


def comparison_figures(comparison: Mapping[str, Any]) -> list[Chart]:
    by_instance: dict[str, list[Mapping[str, Any]]] = {}
    for fit in comparison["fits"]:
        by_instance.setdefault(fit["instance"], []).append(fit)
    title = "The best cost over the runs, with 95% intervals"
    figures = [Chart("best-cost", title, partial(charts.draw_curves, comparison), 5)]
    for number, (instance, fits) in enumerate(by_instance.items(), 1):
        name = f"arms-{number}-" + shortened(re.sub(r"[^\w-]", "_", instance)[:60])
        figures.append(
            _fits(name, f"{instance}: each arm's runs, with their Gumbel fit", fits, False)
        )
    return figures
