"""Draws a tour."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from portfolio.core.charts import BLUE, MOST_SHAPES, RED, Chart, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMED_STOPS = 60
_DOTTED_STOPS = 2000


@dataclass(frozen=True)
class Route:
    points: NDArray[np.float64]  #: x and y of each stop, in the order of travel
    names: Sequence[object]
    is_closed: bool
    axes: tuple[str, str] | None  #: None where the points are only estimated from a matrix
    aspect: float = 1.0


def route_chart(route: Route) -> Chart:
    width, height = np.ptp(route.points, axis=0).tolist()
    inches = float(np.clip(1 + 9 * route.aspect * height / (width or 1e-300), 4, 10))
    if len(route.points) < 200:
        inches = min(inches, 6.5)
    return Chart("solution", "The tour", partial(draw_route, route), inches)


def draw_route(route: Route, axes: "Axes") -> None:
    size = len(route.points)
    x, y = (np.vstack((route.points, route.points[:1])) if route.is_closed else route.points).T
    width = float(np.clip(40 / np.sqrt(size), 0.5, 1.5))
    axes.plot(x, y, color=BLUE, lw=width, rasterized=size > 40 * MOST_SHAPES)
    if size <= _DOTTED_STOPS:
        axes.plot(x, y, "o", color=BLUE, ms=float(np.clip(60 / np.sqrt(size), 1.5, 5)))
    axes.plot(x[:1], y[:1], "s", color=RED, ms=8, label="start")
    if not route.is_closed:
        axes.plot(x[-1:], y[-1:], "D", color="#2f855a", ms=7, label="end")
    if size <= _NAMED_STOPS:
        spots: dict[tuple[float, float], list[str]] = {}
        for name, spot in zip(route.names, zip(x.tolist(), y.tolist(), strict=True), strict=False):
            spots.setdefault(spot, []).append(plain(name))
        for spot, names in spots.items():
            axes.annotate(
                "\n".join(names[:4]), spot, (5, 5), textcoords="offset points", fontsize=9
            )
    if size > 1 and size <= _DOTTED_STOPS:
        ahead = (x[0] + x[1]) / 2, (y[0] + y[1]) / 2
        axes.annotate("", ahead, (x[0], y[0]), arrowprops={"arrowstyle": "-|>", "color": RED})
    axes.set_aspect(route.aspect, adjustable="datalim")
    axes.margins(0.08 if size <= _NAMED_STOPS else 0.02)
    axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    if route.axes:
        axes.set(xlabel=plain(route.axes[0]), ylabel=plain(route.axes[1]))
        axes.ticklabel_format(useOffset=False)
    else:
        axes.set(xticks=[], yticks=[], xlabel="positions are estimated from the matrix")
