"""Which figures a solve, a batch or a comparison has, and how they are rendered."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.text import Text

from portfolio.core.charts import Chart, height_for_lanes
from portfolio.core.comparison import ArmFit, Comparison
from portfolio.core.result import Result
from portfolio.reports import charts
from portfolio.reports import comparison_charts as drawn
from portfolio.reports.arm_tables import arm_groups, arms_by_merit, arms_title
from portfolio.reports.fits import fit_arm
from portfolio.reports.fonts import USUAL_FONT, fonts_for
from portfolio.reports.hints import with_hints
from portfolio.storage.files import shortened

_STYLE: Any = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "font.sans-serif": [USUAL_FONT, "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "agg.path.chunksize": 20_000,
}
WIDTH_INCHES = 10
#: The squares of larger costs overflow, so a search that met one is not drawn.
_LARGEST_DRAWN = 1e150


def rendered(chart: Chart, kind: str) -> bytes:
    """Return a chart as ``svg``, ``png`` or ``pdf``, whatever the user's matplotlibrc says."""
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
        # An SVG's metadata would name web addresses, and change with the date.
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type")) if kind == "svg" else {}
        figure = _figure(chart)
        figure.savefig(data, format=kind, dpi=170, metadata=metadata)
    if kind == "svg":
        return with_hints(data.getvalue(), chart.hints(), figure.axes[0])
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
    """Return the pictures of the solution, and then those of the search."""
    of_solution = [chart for topic in result.history.topics() for chart in topic.charts]
    return of_solution + search_figures(result)


def search_figures(result: Result) -> list[Chart]:
    """Return the pictures of how a solve went."""
    history = result.history
    figures: list[Chart] = []
    if any(abs(cost) > _LARGEST_DRAWN for cost in (result.cost or 0, *history.costs)):
        return figures
    if history.improvements:
        draw = partial(charts.draw_progress, result)
        figures.append(Chart("progress", "The best result over time", draw, height=3.2))
    if history.arms:
        figures.append(_runs_chart(result))
        figures.append(_arms_chart(result))
    return figures


def _runs_chart(result: Result) -> Chart:
    legend_inches = 0.2
    height = height_for_lanes(len(result.arms), 0.3) + legend_inches
    return Chart("runs", "Which arm got which run", partial(charts.draw_runs, result), height)


def _arms_chart(result: Result) -> Chart:
    arm_of_run = np.array(result.history.arms)
    costs = np.array(result.history.comparable_costs(result.unserved))
    fits = [
        fit_arm(result.instance, arm.name, costs[arm_of_run == arm.name])
        for arm in result.arms
        if arm.runs
    ]
    return _fits_chart("arms", "Each arm's results, with their Gumbel fit", fits, result.maximises)


def _fits_chart(name: str, title: str, fits: Sequence[ArmFit], maximises: bool) -> Chart:
    draw = partial(charts.draw_fits, fits, maximises)
    return Chart(name, title, draw, height_for_lanes(len(fits), 0.45))


def batch_figures(rows: Sequence[Mapping[str, Any]]) -> list[Chart]:
    """Return a figure, with a dot per solve, for each measure that some solve has."""
    solved = [row for row in rows if row["cost"] is not None]
    labels = _labels_of_files({row["file"] for row in solved})
    figures = []
    for name, title, unit, measure in (
        ("gaps", "Gap to the best known cost", "%", itemgetter("gap")),
        ("bounds", "Gap to the lower bound", "%", _percent_above_bound),
        ("seconds", "Time per solve", "seconds", itemgetter("seconds")),
    ):
        values = [(labels[row["file"]], measure(row)) for row in solved]
        points = [(file, value) for file, value in values if value is not None]
        if points:
            lanes = len({file for file, _ in points})
            draw = partial(charts.draw_by_file, points, unit)
            figures.append(Chart(name, title, draw, height_for_lanes(lanes, 0.2)))
    return figures


def _labels_of_files(files: set[str]) -> dict[str, str]:
    """Label files by their names if those tell them apart, and otherwise by their paths."""
    names = {file: Path(file).name for file in files}
    are_distinct = len(set(names.values())) == len(files)
    return names if are_distinct else {file: file for file in files}


def _percent_above_bound(row: Mapping[str, Any]) -> float | None:
    bound = row["lower_bound"]
    if bound is None or bound <= 0:
        return None
    return 100 * (row["cost"] / bound - 1)


def comparison_figures(comparison: Comparison) -> list[Chart]:
    """Return the figures over all instances, and then one of the arms on each."""
    return [*overall_figures(comparison), *instance_figures(comparison)]


def overall_figures(comparison: Comparison) -> list[Chart]:
    """Return the rivals' curves and ranks, and which arm is best where."""
    axis = "the runs" if comparison.time_limit is None else "time"
    title = f"The best result over {axis}, with 95% intervals"
    figures = [Chart("best-cost", title, partial(drawn.draw_curves, comparison), height=5)]
    if comparison.friedman is not None:
        title = "Mean ranks: a bar joins those that cannot be told apart"
        height = height_for_lanes(drawn.rank_lanes(comparison.friedman), 0.28)
        figures.append(
            Chart("ranks", title, partial(drawn.draw_ranks, comparison.friedman), height)
        )
    if comparison.overall[0].closed is not None:
        title = "From the single best to the virtual best, with any 95% intervals"
        height = height_for_lanes(len(comparison.overall) + 1, 0.33)
        figures.append(Chart("closed", title, partial(drawn.draw_closed, comparison), height))
    for number, rows in enumerate(arm_groups(comparison), 1):
        draw = partial(drawn.draw_gaps, rows, arms_by_merit(rows))
        height = height_for_lanes(len(rows) + 3, 0.26)
        figures.append(Chart(f"best-where-{number}", arms_title(comparison, rows), draw, height))
    return figures


def instance_figures(comparison: Comparison) -> list[Chart]:
    """Return a figure of the arms' runs on each instance."""
    maximised = {row.instance for row in comparison.results if row.maximises}
    figures = []
    fits_by_instance = defaultdict(list)
    for fit in comparison.fits:
        # Fits are drawn from costs.
        fits_by_instance[fit.instance].append(fit.mirrored() if fit.instance in maximised else fit)
    for number, (instance, fits) in enumerate(fits_by_instance.items(), 1):
        # A figure's name is that of its file too.
        safe_name = shortened(re.sub(r"[^\w-]", "_", instance)[:60])
        title = f"{instance}: each arm's runs, with their Gumbel fit"
        figures.append(
            _fits_chart(f"arms-{number}-{safe_name}", title, fits, instance in maximised)
        )
    return figures
