"""Draws on matplotlib axes: Gantt charts, the load, and the use of resources over time.

Nothing rests on hue alone, so that a grey print says the same: late bars are the only dark ones,
setups are low, and downtime is hatched.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from portfolio.core.charts import GREY, MOST_SHAPES, RED, plain
from portfolio.problems.scheduling.handout.pictures import Profile
from portfolio.problems.scheduling.handout.usage import Usage
from portfolio.problems.scheduling.handout.views import (
    BAR_HEIGHT,
    LABEL_POINTS,
    LONGEST_LABEL,
    LONGEST_LANE_NAME,
    NAMED_LANES,
    View,
)
from portfolio.problems.scheduling.ticks import Indices
from portfolio.problems.time_charts import Spans, TimeAxis, draw_boxes, draw_legend, draw_time_axis

#: Light enough for black labels, and neither red nor grey. A prime number of them, so that jobs
#: at regular intervals differ.
_JOB_COLOURS = np.array(
    [
        *("#9ecae9", "#ffc98b", "#a5dba0", "#cdb9e6", "#f3e784", "#8fdcd6", "#d9bfa5"),
        *("#b3bdf7", "#cfe58f", "#f5c4e6", "#c6e8f7"),
    ]
)
_ON_TIME = "#8fbce6"
_LATE = "#a31515"
_INK = "#2d3748"
_SETUP = "#66717f"
_TIME_OFF = "#e9ebee"
_DOWNTIME: dict[str, Any] = {"facecolor": _TIME_OFF, "edgecolor": GREY, "hatch": "////"}
_SETUP_HEIGHT = 0.3
#: With more bars than this in view, outlines would hide them.
_OUTLINED_BARS = 1500


def draw_gantt(view: View, axes: Axes) -> None:
    gantt = view.gantt
    legend = [*_draw_tasks(view, axes), *_draw_time_off(view, axes), *_draw_dates(view, axes)]
    end = view.end
    if gantt.by_machine:
        _label_bars(view, axes)
    elif len(view.lanes) <= NAMED_LANES:
        end = _write_beside_bars(view, axes)
    step = 1 if len(view.lanes) <= NAMED_LANES else math.ceil(len(view.lanes) / 30)
    named = view.lanes[::step]
    names = [plain(gantt.lanes[lane], LONGEST_LANE_NAME) for lane in named]
    axes.set_yticks(named, names, fontsize=8)
    axes.set(ylim=(view.lanes.stop - 0.4, view.lanes.start - 0.6), ylabel=gantt.lane_title)
    draw_time_axis(gantt.axis._replace(start=view.start, end=end), axes)
    if not gantt.by_machine:
        axes.grid(axis="y", alpha=0.2, lw=0.5)
    draw_legend(legend, axes)


def draw_profiles(profiles: Sequence[Profile], axis: TimeAxis, axes: Axes) -> None:
    """Give each resource a lane, whose top is its capacity."""
    for lane, (_, times, used, capacity, time_off) in enumerate(profiles):
        tops = 0.8 * used / (capacity or 1.0) - lane
        as_pixels = len(times) * len(profiles) > 2 * MOST_SHAPES
        axes.fill_between(times, -lane, tops, step="post", fc=_ON_TIME, rasterized=as_pixels)
        middle = np.full(len(time_off.owner), 0.4 - lane)
        draw_boxes(time_off, middle, 0.8, axes, facecolor=_TIME_OFF, lw=0)
        axes.hlines([-lane], axis.start, axis.end, color=GREY, lw=0.5)
        axes.hlines([0.8 - lane], axis.start, axis.end, color=RED, lw=0.8, ls="--")
    labels = [f"{plain(each.name)}\nup to {each.capacity:g}" for each in profiles]
    axes.set_yticks(0.4 - np.arange(len(profiles)), labels, fontsize=8)
    axes.set_ylim(0.9 - len(profiles), 0.9)
    draw_time_axis(axis, axes)


def draw_load(usages: Sequence[Usage], axes: Axes) -> None:
    """Draw the share of its working time for which each machine or crew is busy."""
    lanes = np.arange(len(usages))
    busy = np.array([100 * each.share for each in usages])
    setups = busy * [each.setups and each.setups / (each.work + each.setups) for each in usages]
    axes.barh(lanes, busy - setups, 0.7, color=_ON_TIME)
    ends = axes.barh(lanes, setups, 0.7, left=busy - setups, color=_SETUP)
    axes.bar_label(ends, [f"{each:.0f}%" for each in busy], padding=3, fontsize=8)
    axes.set_yticks(lanes, [plain(each.name) for each in usages], fontsize=8)
    axes.set(xlim=(0, 106), ylim=(len(usages) - 0.4, -0.6), xlabel="% of its working time")
    if setups.any():
        draw_legend([Patch(color=_ON_TIME, label="work"), Patch(color=_SETUP, label="setup")], axes)


def _draw_tasks(view: View, axes: Axes) -> list[Artist]:
    """Draw the work, the pauses and the setups. Return their entries in the legend."""
    gantt = view.gantt
    bars = view.bars
    work = view.of_tasks(gantt.work)
    setups = view.of_tasks(gantt.setups)
    colours = np.full(len(work.owner), _ON_TIME)
    by_job = gantt.by_machine and len(work.owner) <= MOST_SHAPES
    if by_job:
        colours = _JOB_COLOURS[gantt.job[work.owner] % len(_JOB_COLOURS)]
    is_late = gantt.is_late[work.owner]
    is_outlined = len(work.owner) <= _OUTLINED_BARS and len(view.lanes) <= 2 * NAMED_LANES
    draw_boxes(
        work,
        gantt.lane[work.owner],
        BAR_HEIGHT if is_outlined or gantt.by_machine else 1,
        axes,
        facecolors=np.where(is_late, _LATE, colours),
        edgecolors=np.where(is_late, "white", _INK) if is_outlined else "face",
        linewidths=0.3 if is_outlined or not gantt.by_machine else 0,
        zorder=3,
    )
    paused = bars.only(_has_pause(view, work))
    if is_outlined:
        axes.hlines(gantt.lane[paused.owner], paused.start, paused.end, color=GREY, lw=0.5)
    draw_boxes(setups, gantt.lane[setups.owner], _SETUP_HEIGHT, axes, fc=_SETUP, lw=0, zorder=3)
    legend: list[Artist] = []
    if is_late.any():
        on_time = "other colours: on time" if by_job else "on time"
        legend += [Patch(color=_LATE, label="late"), Patch(color=_ON_TIME, label=on_time)]
    if len(setups.owner):
        legend.append(Line2D([], [], color=_SETUP, lw=3, solid_capstyle="butt", label="setup"))
    instants = bars.only((gantt.bars.start == gantt.bars.end)[bars.owner])
    if len(instants.owner) and not gantt.by_machine:
        lanes = gantt.lane[instants.owner]
        legend += _draw_marks(instants, lanes, axes, marker="D", ms=4, label="milestone")
    return legend


def _has_pause(view: View, work: Spans) -> np.ndarray:
    """Tell for each bar in view whether a part of it is not work."""
    bars = view.bars
    worked = np.bincount(work.owner, work.end - work.start, len(view.gantt.lane))[bars.owner]
    return ~np.isclose(worked, bars.end - bars.start)


def _draw_time_off(view: View, axes: Axes) -> list[Artist]:
    legend: list[Artist] = []
    time_off = view.of_lanes(view.gantt.time_off)
    downtime = view.of_lanes(view.gantt.downtime)
    if (time_off.end - time_off.start).sum() > (downtime.end - downtime.start).sum() * 1.000001:
        _draw_across_lanes(time_off, axes, facecolor=_TIME_OFF)
        legend.append(Patch(color=_TIME_OFF, label="time off"))
    if len(downtime.owner):
        _draw_across_lanes(downtime, axes, **_DOWNTIME)
        legend.append(Patch(label="downtime", lw=0, **_DOWNTIME))
    return legend


def _draw_across_lanes(spans: Spans, axes: Axes, **style: Any) -> None:
    """Fill the lanes' whole height, with one box where neighbouring lanes have the same span."""
    goes_on = (np.diff(spans.owner) == 1) & (np.diff(spans.start) == 0) & (np.diff(spans.end) == 0)
    first = spans.only(np.append(True, ~goes_on))
    last = spans.only(np.append(~goes_on, True))
    middle = (first.owner + last.owner) / 2
    draw_boxes(first, middle, last.owner - first.owner + 1, axes, lw=0, zorder=0, **style)


def _draw_dates(view: View, axes: Axes) -> list[Artist]:
    """Mark due dates, deadlines and the moment of replanning."""
    gantt = view.gantt
    size = 6 if len(view.lanes) <= 2 * NAMED_LANES else 1
    legend: list[Artist] = []
    for spans, marker, label in (gantt.due, "|", "due"), (gantt.deadlines, "x", "deadline"):
        shown = view.of_lanes(spans)
        if len(shown.owner):
            legend += _draw_marks(shown, shown.owner, axes, marker=marker, ms=size, label=label)
    if gantt.now is not None and view.start <= gantt.now <= view.end:
        legend.append(axes.axvline(gantt.now, c="black", ls="--", lw=0.8, label="now", zorder=4))
    return legend


def _draw_marks(spans: Spans, lanes: Indices, axes: Axes, **style: Any) -> Sequence[Artist]:
    as_pixels = len(lanes) > MOST_SHAPES
    return axes.plot(spans.start, lanes, ls="", c="black", zorder=4, rasterized=as_pixels, **style)


def _label_bars(view: View, axes: Axes) -> None:
    gantt = view.gantt
    for task, place, is_upright in view.labels:
        axes.text(
            place,
            gantt.lane[task],
            plain(gantt.labels[task], LONGEST_LABEL),
            color="white" if gantt.is_late[task] else "black",
            rotation=90 if is_upright else 0,
            ha="center",
            va="center_baseline",
            rotation_mode="anchor",
            fontsize=LABEL_POINTS,
            in_layout=False,
            zorder=5,
        )


def _write_beside_bars(view: View, axes: Axes) -> float:
    """Write each remark after its bar. Return where the axis must end to hold them all."""
    gantt = view.gantt
    axis_end = view.end
    for task, _, end in zip(*view.bars, strict=True):
        remark = plain(gantt.labels[task], LONGEST_LANE_NAME)
        if remark:
            axes.annotate(
                remark,
                (end, gantt.lane[task]),
                xytext=(4, 0),
                textcoords="offset points",
                va="center_baseline",
                fontsize=LABEL_POINTS,
                in_layout=False,
            )
            share = (len(remark) + 2) * 0.6 * LABEL_POINTS / view.width_points
            axis_end = max(axis_end, view.start + (end - view.start) / (1 - share))
    return axis_end
