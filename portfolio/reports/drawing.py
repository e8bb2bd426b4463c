"""Draws solutions on matplotlib axes: routes, Gantt charts and the use of resources."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from portfolio.core.pictures import Gantt, Profile, Route

BLUE, RED, GREY = "#2b6cb0", "#c53030", "#718096"
_NAMED_STOPS, _DOTTED_STOPS, _NAMED_LANES, _NAMED_BARS = 60, 2000, 70, 400
#: More shapes than this are drawn as pixels, to keep an SVG small.
MOST_SHAPES = 5000


def plain(name: object, longest: int = 28) -> str:
    """Return a name that is short, is valid in XML, and will not be set as mathematics."""
    text = re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", str(name))
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def draw_route(route: Route, axes: Axes) -> None:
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


def draw_gantt(gantt: Gantt, axes: Axes) -> None:
    count, lanes, span = len(gantt.lane), len(gantt.lanes), float(gantt.end.max()) or 1.0
    x = np.column_stack((gantt.start, gantt.end, gantt.end, gantt.start))
    y = gantt.lane[:, None] + np.array([-1, -1, 1, 1]) * (0.4 if lanes <= 150 else 0.5)
    if gantt.labels:
        # Dark shades first, so that neighbouring numbers differ in hue.
        palette = colormaps["tab20"](np.r_[0:20:2, 1:20:2])
        colours = 0.25 + 0.75 * palette[gantt.colour % len(palette)]
    else:
        colours = np.array([BLUE, RED])[gantt.colour]
    edges = "white" if gantt.labels else "face"
    bars = PolyCollection(
        list(np.stack((x, y), axis=2)),
        facecolors=colours,
        edgecolors=edges,
        linewidths=0.4 if count <= _NAMED_BARS or not gantt.labels else 0,
        rasterized=count > MOST_SHAPES,
    )
    axes.add_collection(bars, autolim=False)
    for bar in range(count if gantt.labels and count <= _NAMED_BARS else 0):
        label, middle = plain(gantt.labels[gantt.colour[bar]]), x[bar].mean()
        if (gantt.end[bar] - gantt.start[bar]) / span > 0.008 * len(label) + 0.002:
            axes.text(
                middle, gantt.lane[bar], label, ha="center", va="center", fontsize=8
            ).set_in_layout(False)
    handles: list[object] = [
        Patch(color=c, label=t) for c, t in zip((BLUE, RED), gantt.legend, strict=False)
    ]
    if gantt.due is not None:
        marks: Any = {"ms": 5 if lanes <= 150 else 1, "rasterized": count > MOST_SHAPES}
        handles += axes.plot(gantt.due, gantt.lane, "|", color="black", label="due", **marks)
    if handles:
        axes.legend(
            handles=handles, frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1)
        )
    shown = range(0, lanes, -(-lanes // (_NAMED_LANES if lanes <= _NAMED_LANES else 30)))
    axes.set_yticks(shown, [plain(gantt.lanes[lane]) for lane in shown], fontsize=8)
    axes.set(
        xlim=(0, 1.01 * span), ylim=(lanes - 0.4, -0.6), xlabel="time", ylabel=gantt.lane_title
    )
    axes.grid(axis="x", alpha=0.25)
    axes.set_axisbelow(True)


def draw_profiles(profiles: Sequence[Profile], axes: Axes) -> None:
    """Give each resource a lane, whose top is its capacity."""
    for lane, (_, times, used, capacity) in enumerate(profiles):
        tops = 0.8 * used / (capacity or 1.0) - lane
        axes.fill_between(times, -lane, tops, step="post", color=BLUE, alpha=0.7, lw=0)
        axes.hlines(0.8 - lane, 0, times[-1], color=RED, lw=0.8, ls="--")
    labels = [f"{plain(each.name)}\nof {each.capacity:g}" for each in profiles]
    axes.set_yticks(0.4 - np.arange(len(profiles)), labels, fontsize=8)
    axes.set(xlim=(0, 1.01 * profiles[0].times[-1] or 1.0), xlabel="time")
