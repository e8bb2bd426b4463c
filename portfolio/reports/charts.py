"""Draws how searches went, on matplotlib axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator

from portfolio.core.charts import BLUE, GREY, MOST_SHAPES, RED, plain
from portfolio.core.result import Result


def _word(maximises: bool) -> str:
    return "score" if maximises else "cost"


def draw_progress(result: Result, axes: Axes) -> None:
    seconds, costs = np.array(result.history.improvements, np.float64).T
    costs *= -1 if result.maximises else 1
    end = max(result.seconds, seconds[-1])
    axes.step([*seconds, end], [*costs, costs[-1]], where="post", color=BLUE)
    axes.plot(seconds, costs, ".", color=BLUE, ms=5)
    bound, span = result.lower_bound, np.ptp(costs)
    # A distant bound would flatten the curve.
    if bound is not None and costs[-1] - bound <= 2 * span:
        axes.axhline(bound, color=GREY, ls="--", label="lower bound")
        axes.legend(frameon=False)
    axes.set(xlabel="seconds", ylabel=f"best {_word(result.maximises)}", xlim=(0, None))
    axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 10))


def draw_runs(result: Result, axes: Axes) -> None:
    names = [arm.name for arm in result.arms]
    lane = np.array(list(map({name: i for i, name in enumerate(names)}.get, result.history.arms)))
    costs = np.nan_to_num(result.history.costs, nan=np.inf)
    number, failed = np.arange(1, len(lane) + 1), np.isinf(costs)
    is_best = costs < np.append(np.inf, np.minimum.accumulate(costs)[:-1])
    for chosen, style, colour, label in (
        (~failed, "|", BLUE, "run"),
        (failed, "x", GREY, "found nothing"),
        (is_best, "o", RED, "best run so far"),
    ):
        if chosen.any():
            pixels = bool(chosen.sum() > MOST_SHAPES)
            size = 11 if style == "|" else 4
            axes.plot(
                number[chosen],
                lane[chosen],
                style,
                color=colour,
                label=label,
                ms=size,
                rasterized=pixels,
            )
    axes.set_yticks(range(len(names)), [f"{plain(a.name)} ({a.runs})" for a in result.arms])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="run", xlim=(0, 1.01 * len(lane) + 1), ylim=(len(names) - 0.5, -0.5))
    axes.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1))


def draw_fits(fits: Sequence[Mapping[str, Any]], maximises: bool, axes: Axes) -> None:
    """Give each arm a lane, on one axis of cost, each scaled to its own height."""
    sign, labels = -1 if maximises else 1, []
    for lane, fit in enumerate(fits):
        (heights, edges), scale = map(np.array, fit["histogram"]), fit["scale"]
        distance = f"  KS {fit['ks_distance']:.2f}" if fit.get("ks_distance") else ""
        labels.append(f"{plain(fit['arm'])} ({fit['feasible']}){distance}")
        if not scale:
            axes.vlines(sign * edges, -lane, 0.8 - lane, lw=3, color=BLUE)
            continue
        x = np.linspace(edges[0] - scale, edges[-1] + scale, 80)
        z = np.minimum((x - fit["location"]) / scale, 30)
        density, top = np.exp(z - np.exp(z)) / scale, max(heights.max(), 0.37 / scale) / 0.85
        tops = np.append(heights, heights[-1]) / top - lane
        axes.fill_between(sign * edges, -lane, tops, step="post", color=BLUE, alpha=0.6, lw=0)
        axes.plot(sign * x, density / top - lane, color=RED, lw=1)
    axes.set_yticks(0.3 - np.arange(len(fits)), labels)
    axes.set(xlabel=_word(maximises), ylim=(0.9 - len(fits), 1))
    axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-5, 10))


def draw_curves(comparison: Mapping[str, Any], axes: Axes) -> None:
    runs = np.array(comparison["checkpoints"])
    # The first few runs are far worse than the rest, and would flatten the picture.
    shown = runs >= min(10, comparison["budget"] // 2)
    for i, (name, curve) in enumerate(comparison["curves"].items()):
        mean, low, high = (np.array(curve[key], float)[shown] for key in ("mean", "low", "high"))
        style = ("-", "--", ":", "-.")[i // 10 % 4]
        (line,) = axes.plot(runs[shown], mean, style, label=plain(name, 60))
        axes.fill_between(runs[shown], low, high, color=line.get_color(), alpha=0.12, lw=0)
    several = len(comparison["results"]) > len(comparison["curves"])
    label = "above the best allocator, in each instance's unit" if several else "mean best cost"
    axes.set(xscale="log", xlabel="runs", ylabel=label)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.legend(frameon=False)


def draw_by_file(points: Sequence[tuple[str, float]], label: str, axes: Axes) -> None:
    """Draw a dot per solve, in a lane per file."""
    lanes = {file: i for i, file in enumerate(dict(points))}
    x, y = [value for _, value in points], [lanes[file] for file, _ in points]
    axes.plot(
        x, y, "o", color=BLUE, alpha=0.6, ms=5, rasterized=len(x) > MOST_SHAPES, clip_on=False
    )
    shown = list(lanes)[:: -(-len(lanes) // 60)]
    axes.set_yticks([lanes[file] for file in shown], [plain(file) for file in shown], fontsize=8)
    axes.set(xlabel=label, ylim=(len(lanes) - 0.5, -0.5))
    axes.set_xlim(left=min(0, *x))
    axes.grid(alpha=0.25)
