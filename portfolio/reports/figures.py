"""Which figures a solve, a batch or a comparison has, and how they become files."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from portfolio.core.pictures import Gantt, Route
from portfolio.core.result import Result
from portfolio.reports import charts, drawing
from portfolio.reports.fits import fitted
from portfolio.reports.fonts import USUAL_FONT, fonts_for
from portfolio.storage.files import shortened, write_beside_edits

_STYLE: Any = {
    "svg.fonttype": "none",
    "font.sans-serif": [USUAL_FONT, "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "agg.path.chunksize": 20_000,
}
_WIDTH, _MOST_PROFILES = 10, 20
#: The squares of larger costs overflow, so a search that met one is not drawn.
_LARGEST_DRAWN = 1e150


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    draw: Callable[[Axes], None]
    height: float  #: in inches

    def rendered(self, kind: str) -> bytes:
        """Return the figure as ``svg`` or ``png``, whatever the user's matplotlibrc says."""
        fonts = []
        # In an SVG, the browser supplies the letters that our font lacks.
        if kind != "svg":
            with _styled():
                texts = self._figure().findobj(Text)
                letters = "".join(text.get_text() for text in texts)
            with style.context("default"):
                fonts = fonts_for(letters)
        data = io.BytesIO()
        with _styled(fonts):
            figure = self._figure()
            unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type")) if kind == "svg" else {}
            figure.savefig(data, format=kind, dpi=170, metadata=unsigned)
        return data.getvalue()

    def _figure(self) -> Figure:
        figure = Figure((_WIDTH, self.height), layout="constrained")
        self.draw(figure.subplots())
        return figure


@contextmanager
def _styled(more_fonts: Sequence[str] = ()) -> Iterator[None]:
    fonts = {"font.family": ["sans-serif", *more_fonts]}
    with style.context(["default", _STYLE | fonts]), warnings.catch_warnings():
        # matplotlib would warn of each missing letter.
        warnings.simplefilter("ignore", UserWarning)
        yield


def _height(lanes: int, each: float) -> float:
    return min(1.1 + each * lanes, 11.5)


def solve_figures(result: Result) -> list[Chart]:
    history, figures = result.history, []
    picture = history.picture and history.picture()
    if isinstance(picture, Route):
        width, height = np.ptp(picture.points, axis=0).tolist()
        inches = float(np.clip(1 + 9 * picture.aspect * height / (width or 1e-300), 4, 10))
        inches = min(inches, 6.5) if len(picture.points) < 200 else inches
        figures.append(Chart("solution", "The tour", partial(drawing.draw_route, picture), inches))
    elif isinstance(picture, Gantt):
        inches = _height(len(picture.lanes), 0.36 if picture.labels else 0.15) + 0.4
        draw = partial(drawing.draw_gantt, picture)
        figures.append(
            Chart(
                "solution",
                "The schedule",
                draw,
                min(inches, 8) if len(picture.lanes) > 70 else inches,
            )
        )
        if profiles := picture.profiles[:_MOST_PROFILES]:
            title = "Resources in use" + f" (the first {_MOST_PROFILES})" * (
                len(picture.profiles) > _MOST_PROFILES
            )
            draw = partial(drawing.draw_profiles, profiles)
            figures.append(Chart("resources", title, draw, _height(len(profiles), 0.7)))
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
                _height(len(result.arms), 0.3) + 0.2,
            ),
            _fits("arms", "Each arm's results, with their Gumbel fit", fits, result.maximises),
        ]
    return figures


def _fits(name: str, title: str, fits: Sequence[Mapping[str, Any]], maximises: bool) -> Chart:
    return Chart(name, title, partial(charts.draw_fits, fits, maximises), _height(len(fits), 0.45))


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
            figures.append(Chart(name, title, draw, _height(len(dict(points)), 0.2)))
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


def save_figures(figures: Sequence[Chart], folder: Path, kind: str) -> None:
    for figure in figures:
        write_beside_edits(folder / f"{figure.name}.{kind}", figure.rendered(kind))
