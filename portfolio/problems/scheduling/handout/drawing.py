"""Draws solutions on matplotlib axes: Gantt charts and the use of resources."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from portfolio.core.charts import BLUE, MOST_SHAPES, RED, Chart, height_for_lanes, plain
from portfolio.problems.scheduling.handout.pictures import Gantt, Profile

_NAMED_LANES = 70
_NAMED_BARS = 400
#: More lanes than this are too thin to leave room between them.
_SPACED_LANES = 150
_MOST_PROFILES = 20


def gantt_charts(gantt: Gantt) -> list[Chart]:
    """Return the chart of the schedule and, if there are resources, that of their use."""
    inches = height_for_lanes(len(gantt.lanes), 0.36 if gantt.labels else 0.15) + 0.4
    if len(gantt.lanes) > _NAMED_LANES:
        inches = min(inches, 8)
    charts = [Chart("solution", "The schedule", partial(draw_gantt, gantt), inches)]
    profiles = gantt.profiles[:_MOST_PROFILES]
    if profiles:
        title = "Resources in use"
        if len(gantt.profiles) > _MOST_PROFILES:
            title += f" (the first {_MOST_PROFILES})"
        height = height_for_lanes(len(profiles), 0.7)
        charts.append(Chart("resources", title, partial(draw_profiles, profiles), height))
    return charts


def draw_gantt(gantt: Gantt, axes: Axes) -> None:
    lanes = len(gantt.lanes)
    span = float(gantt.end.max()) or 1.0
    _draw_bars(gantt, axes)
    if gantt.labels and len(gantt.lane) <= _NAMED_BARS:
        _label_bars(gantt, span, axes)
    _draw_due_dates_and_legend(gantt, axes)
    most_names = _NAMED_LANES if lanes <= _NAMED_LANES else 30
    named = range(0, lanes, math.ceil(lanes / most_names))
    axes.set_yticks(named, [plain(gantt.lanes[lane]) for lane in named], fontsize=8)
    axes.set(
        xlim=(0, 1.01 * span), ylim=(lanes - 0.4, -0.6), xlabel="time", ylabel=gantt.lane_title
    )
    axes.grid(axis="x", alpha=0.25)
    axes.set_axisbelow(True)


def _draw_bars(gantt: Gantt, axes: Axes) -> None:
    count = len(gantt.lane)
    half_height = 0.4 if len(gantt.lanes) <= _SPACED_LANES else 0.5
    x = np.column_stack((gantt.start, gantt.end, gantt.end, gantt.start))
    y = gantt.lane[:, None] + np.array([-1, -1, 1, 1]) * half_height
    if gantt.labels:
        # Dark shades first, so that neighbouring numbers differ in hue.
        palette = colormaps["tab20"](np.r_[0:20:2, 1:20:2])
        colours = 0.25 + 0.75 * palette[gantt.colour % len(palette)]
    else:
        colours = np.array([BLUE, RED])[gantt.colour]
    bars = PolyCollection(
        list(np.stack((x, y), axis=2)),
        facecolors=colours,
        edgecolors="white" if gantt.labels else "face",
        linewidths=0.4 if count <= _NAMED_BARS or not gantt.labels else 0,
        rasterized=count > MOST_SHAPES,
    )
    axes.add_collection(bars, autolim=False)


def _label_bars(gantt: Gantt, span: float, axes: Axes) -> None:
    """Write its label on each bar that is wide enough."""
    for lane, start, end, colour in zip(
        gantt.lane, gantt.start, gantt.end, gantt.colour, strict=True
    ):
        label = plain(gantt.labels[colour])
        if (end - start) / span > 0.008 * len(label) + 0.002:
            text = axes.text((start + end) / 2, lane, label, ha="center", va="center", fontsize=8)
            text.set_in_layout(False)


def _draw_due_dates_and_legend(gantt: Gantt, axes: Axes) -> None:
    handles: list[object] = [
        Patch(color=colour, label=label)
        for colour, label in zip((BLUE, RED), gantt.legend, strict=False)
    ]
    if gantt.due is not None:
        handles += axes.plot(
            gantt.due,
            gantt.lane,
            "|",
            color="black",
            label="due",
            markersize=5 if len(gantt.lanes) <= _SPACED_LANES else 1,
            rasterized=len(gantt.lane) > MOST_SHAPES,
        )
    if handles:
        axes.legend(
            handles=handles, frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1)
        )


def draw_profiles(profiles: Sequence[Profile], axes: Axes) -> None:
    """Give each resource a lane, whose top is its capacity."""
    for lane, (_, times, used, capacity) in enumerate(profiles):
        tops = 0.8 * used / (capacity or 1.0) - lane
        axes.fill_between(times, -lane, tops, step="post", color=BLUE, alpha=0.7, lw=0)
        axes.hlines(0.8 - lane, 0, times[-1], color=RED, lw=0.8, ls="--")
    labels = [f"{plain(each.name)}\nof {each.capacity:g}" for each in profiles]
    axes.set_yticks(0.4 - np.arange(len(profiles)), labels, fontsize=8)
    axes.set(xlim=(0, 1.01 * profiles[0].times[-1] or 1.0), xlabel="time")
