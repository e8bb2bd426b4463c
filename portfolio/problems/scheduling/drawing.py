"""Draws solutions on matplotlib axes: Gantt charts and the use of resources."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from portfolio.core.charts import BLUE, MOST_SHAPES, RED, Chart, height_for_lanes, plain
from portfolio.problems.scheduling.pictures import Gantt, Profile

_NAMED_LANES = 70
_NAMED_BARS = 400
_MOST_PROFILES = 20


def gantt_charts(gantt: Gantt) -> list[Chart]:
    inches = height_for_lanes(len(gantt.lanes), 0.36 if gantt.labels else 0.15) + 0.4
    if len(gantt.lanes) > _NAMED_LANES:
        inches = min(inches, 8)
    charts = [Chart("solution", "The schedule", partial(draw_gantt, gantt), inches)]
    if profiles := gantt.profiles[:_MOST_PROFILES]:
        title = "Resources in use"
        if len(gantt.profiles) > _MOST_PROFILES:
            title += f" (the first {_MOST_PROFILES})"
        height = height_for_lanes(len(profiles), 0.7)
        charts.append(Chart("resources", title, partial(draw_profiles, profiles), height))
    return charts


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
