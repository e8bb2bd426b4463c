"""Draws a comparison. Colour only helps: marks, dashes and shades carry the meaning in grey."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, SymLogNorm
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, PercentFormatter

from portfolio.core.charts import MOST_SHAPES, plain
from portfolio.core.comparison import ArmsOnInstance, Comparison, FriedmanTest
from portfolio.reports.experiment_tables import p_text

#: In points. A figure is ten inches wide, so on a page of six and a half this is still 8.
_FONT = 12.5
#: Curves start at this run. The first few are far worse than the rest, and would flatten them.
_FIRST_RUN_DRAWN = 10
#: Curves that start so many units behind get a logarithmic scale above one unit.
_FAR_BEHIND = 20
#: All are dark enough to print. The three lengths have no common factor, so no style repeats soon.
_COLOURS = ("#000000", "#0072b2", "#d55e00", "#007a59", "#a8457f", "#6b6b6b", "#9c6d00")
_MARKERS = "osD^vPX<>"
_DASHES = ("-", "--", "-.", ":")
#: Black text can be read on the darkest.
_GREYS = LinearSegmentedColormap.from_list("gaps", ["white", "0.52"])
_MOST_LABELS = 40
_MOST_NUMBERED_COLUMNS = 16


def draw_curves(comparison: Comparison, axes: Axes) -> None:
    """Draw each rival's best cost over the runs or the seconds, with its band. Best rank first."""
    is_timed = comparison.time_limit is not None
    steps = np.array(comparison.checkpoints)
    shown = steps >= (0 if is_timed else min(_FIRST_RUN_DRAWN, steps[-1] // 2))
    opacity = min(0.12, 0.3 / len(comparison.overall))  # bands add up where they overlap
    for i, row in enumerate(comparison.overall):
        curve = comparison.curves[row.allocator]
        mean, low, high = np.array([curve.mean, curve.low, curve.high], np.float64)[:, shown]
        colour = _COLOURS[i % len(_COLOURS)]
        axes.plot(
            steps[shown],
            mean,
            color=colour,
            linestyle=_DASHES[i % len(_DASHES)],
            marker=_MARKERS[i % len(_MARKERS)],
            markerfacecolor="white" if i % 2 else colour,
            label=plain(row.allocator, 36),
        )
        axes.fill_between(steps[shown], low, high, color=colour, alpha=opacity, lw=0)
        if np.isnan(low[:-1]).all():  # a band at one checkpoint would have no width
            axes.vlines(steps[-1], low[-1], high[-1], color=colour, lw=1)
    if comparison.instance_count > 1:
        label = "behind the leader's final result,\nin each instance's unit"
        if axes.dataLim.y1 > _FAR_BEHIND:
            axes.set_yscale("symlog", linthresh=1)
            axes.yaxis.set_major_formatter("{x:g}")
    else:
        label = "mean best score" if comparison.results[0].maximises else "mean best cost"
        axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 10))
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.set_xlabel("seconds" if is_timed else "runs", size=_FONT)
    axes.set_ylabel(label, size=_FONT)
    axes.tick_params(labelsize=_FONT)
    # Given its lines, a legend keeps a name that starts with an underscore.
    axes.legend(
        axes.lines,
        [str(line.get_label()) for line in axes.lines],
        frameon=False,
        fontsize=_FONT if len(axes.lines) <= 16 else 8,
        handlelength=3,
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )


def rank_lanes(test: FriedmanTest) -> int:
    """Return how many lines of text the critical-difference diagram is high."""
    return 2 + math.ceil(len(_bars(test)) / 2) + math.ceil(len(test.mean_ranks) / 2)


def draw_ranks(test: FriedmanTest, axes: Axes) -> None:
    """Draw the critical-difference diagram. A bar joins rivals that cannot be told apart."""
    ranks = test.mean_ranks
    count = len(ranks)
    line: dict[str, Any] = {"color": "black", "lw": 1, "clip_on": False}
    axes.plot([1, count], [0, 0], **line)
    for tick in range(1, count + 1, math.ceil(count / 15)):
        axes.plot([tick, tick], [0, -0.2], **line)
        axes.text(tick, -0.3, str(tick), ha="center", va="bottom", size=_FONT)
    # With too few instances the difference is longer than the axis, and the caption says so.
    reach = min(1 + test.critical_difference, count)
    axes.plot([1, reach], [-1.3, -1.3], marker="|", ms=8, **line)
    caption = f"critical difference {test.critical_difference:.2f}; Friedman {p_text(test.p)}"
    if test.instances < test.instances_needed:
        caption += "; too few instances"
    axes.text(1, -1.55, caption, va="bottom", size=_FONT)

    bars = _bars(test)
    margin = 0.012 * (count - 1)
    for i, group in enumerate(bars, 1):
        ends = ranks[group[0]] - margin, ranks[group[-1]] + margin
        axes.plot(ends, [0.4 * i] * 2, color="black", lw=4, solid_capstyle="butt", clip_on=False)
    for i, (name, rank) in enumerate(ranks.items()):
        is_left = i < count / 2
        level = 0.4 * len(bars) + 0.8 + (i if is_left else count - 1 - i)
        edge = 1 - 2 * margin if is_left else count + 2 * margin
        axes.plot([rank, rank, edge], [0, level, level], **line)
        label = f" {plain(name)} ({rank:.2f}) "
        axes.text(edge, level, label, ha="right" if is_left else "left", va="center", size=_FONT)
    lowest = 0.4 * len(bars) + math.ceil(count / 2) + 0.3
    axes.set(xlim=(1 - 2 * margin, count + 2 * margin), ylim=(lowest, -2.3))
    axes.set_axis_off()


def _bars(test: FriedmanTest) -> list[list[str]]:
    return [group for group in test.groups if len(group) > 1]


def draw_closed(comparison: Comparison, axes: Axes) -> None:
    """Draw how far each rival gets from the single best toward the virtual best."""
    rows = sorted(comparison.overall, key=lambda row: row.gap or 0)
    for lane, row in enumerate(rows):
        if row.closed_low is not None and row.closed_high is not None:
            axes.plot([row.closed_low, row.closed_high], [lane, lane], "|-", color="black", lw=1)
        axes.plot(row.closed or 0.0, lane, "o", color="black")
    for share, style, label in (0, "--", "single best"), (1, ":", "virtual best"):
        axes.axvline(share, color="0.3", ls=style, label=label)
    axes.set_yticks(range(len(rows)), [plain(row.allocator, 36) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("share of the distance that is closed", size=_FONT)
    axes.tick_params(labelsize=_FONT)
    axes.grid(axis="y", color="0.9")
    axes.legend(frameon=False, fontsize=_FONT, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))


def draw_gaps(rows: Sequence[ArmsOnInstance], arms: Sequence[str], axes: Axes) -> None:
    """Draw each arm's gap on each instance as a shade of grey. A frame marks the virtual best."""
    gaps = np.array(
        [[math.nan if row.costs.get(x) is None else row.gaps[x] for x in arms] for row in rows]
    )
    behind = gaps[gaps > 0]
    usual, largest = np.percentile(behind, (50, 100)) if len(behind) else (1.0, 1.0)
    # Small gaps decide which arm to run, and would all be white beside a dreadful arm's.
    shades = SymLogNorm(linthresh=10 ** math.floor(math.log10(usual)), vmin=0, vmax=largest)
    axes.patch.set(hatch="//", edgecolor="0.6")  # it shows where an arm has no result
    edges = np.arange(len(arms) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    mesh = axes.pcolormesh(
        *edges, gaps, cmap=_GREYS, norm=shades, rasterized=gaps.size > MOST_SHAPES
    )
    is_numbered = len(rows) <= _MOST_LABELS and len(arms) <= _MOST_NUMBERED_COLUMNS
    for lane, row in enumerate(rows):
        corner = arms.index(row.virtual_best_arm) - 0.5, lane - 0.5
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, lw=1.5, clip_on=False))
    if is_numbered:
        for lane, column in np.argwhere(~np.isnan(gaps)):
            axes.text(column, lane, _short(gaps[lane, column]), ha="center", va="center", size=11)
    else:
        bar = axes.figure.colorbar(mesh, ax=axes, format="{x:g}")
        bar.ax.tick_params(labelsize=_FONT)
    step = math.ceil(len(rows) / _MOST_LABELS)
    axes.set_yticks(range(0, len(rows), step), [plain(row.instance) for row in rows[::step]])
    labels = [plain(arm) for arm in arms]
    axes.set_xticks(range(len(arms)), labels, rotation=35, ha="right", rotation_mode="anchor")
    axes.get_xticklabels()[0].set_fontweight("bold")
    axes.set_xlabel("% behind the virtual best (framed); the single best is in bold", size=_FONT)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(labelsize=_FONT - 1, length=0)


def _short(gap: float) -> str:
    if gap == 0:
        return "0"
    return f"{gap:.{2 if gap < 1 else 1 if gap < 10 else 0}f}"
