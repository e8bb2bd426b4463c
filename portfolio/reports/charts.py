"""Draws how searches went, on matplotlib axes."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from portfolio.core.charts import BLUE, GREY, MOST_SHAPES, RED, plain
from portfolio.core.comparison import ArmFit
from portfolio.core.result import Result

#: The highest density of a Gumbel distribution of scale 1, which is about 1 / e.
_GUMBEL_PEAK = 0.37
#: The share of its lane that a histogram may fill.
_LANE_FILL = 0.85
_MOST_FILE_LABELS = 60


def _cost_or_score(maximises: bool) -> str:
    return "score" if maximises else "cost"


def draw_progress(result: Result, axes: Axes) -> None:
    """Draw the best cost over time, and the lower bound if it is near."""
    # Solutions that left out more cost less, and would look better.
    improvements = [x for x in result.history.improvements if x.unserved == result.unserved]
    seconds = np.array([each.seconds for each in improvements])
    costs = np.array([each.cost for each in improvements], np.float64)
    if result.maximises:
        costs = -costs
    end = max(result.seconds, seconds[-1])
    axes.step([*seconds, end], [*costs, costs[-1]], where="post", color=BLUE)
    axes.plot(seconds, costs, ".", color=BLUE, ms=5)
    bound = result.lower_bound
    # A distant bound would flatten the curve.
    if bound is not None and costs[-1] - bound <= 2 * np.ptp(costs):
        axes.axhline(bound, color=GREY, ls="--", label="lower bound")
        axes.legend(frameon=False)
    axes.set(xlabel="seconds", ylabel=f"best {_cost_or_score(result.maximises)}", xlim=(0, None))
    axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 10))


def draw_runs(result: Result, axes: Axes) -> None:
    """Draw a mark per run, in the lane of its arm."""
    lane_of_arm = {arm.name: lane for lane, arm in enumerate(result.arms)}
    lanes = np.array([lane_of_arm.get(name) for name in result.history.arms])
    numbers = np.arange(1, len(lanes) + 1)
    costs = np.nan_to_num(result.history.comparable_costs(result.unserved), nan=np.inf)
    failed = np.isinf(costs)
    has_partial = max(result.history.unserved, default=0) > result.unserved
    best_before = np.append(np.inf, np.minimum.accumulate(costs)[:-1])
    for chosen, marker, size, colour, label in (
        (~failed, "|", 11, BLUE, "run"),
        (failed, "x", 4, GREY, "served fewer" if has_partial else "found nothing"),
        (costs < best_before, "o", 4, RED, "best run so far"),
    ):
        if chosen.any():
            axes.plot(
                numbers[chosen],
                lanes[chosen],
                marker,
                color=colour,
                label=label,
                ms=size,
                rasterized=bool(chosen.sum() > MOST_SHAPES),
            )
    labels = [f"{plain(arm.name)} ({arm.runs})" for arm in result.arms]
    axes.set_yticks(range(len(labels)), labels)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="run", xlim=(0, 1.01 * len(lanes) + 1), ylim=(len(labels) - 0.5, -0.5))
    axes.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1))


def draw_fits(fits: Sequence[ArmFit], maximises: bool, axes: Axes) -> None:
    """Draw each arm's histogram and fit in a lane of its own, on one axis of cost."""
    labels = []
    for lane, fit in enumerate(fits):
        _draw_fit(fit, -1 if maximises else 1, floor=-lane, axes=axes)
        label = f"{plain(fit.arm)} ({fit.feasible})"
        if fit.ks_distance:
            label += f"  KS {fit.ks_distance:.2f}"
        labels.append(label)
    axes.set_yticks(0.3 - np.arange(len(fits)), labels)
    axes.set(xlabel=_cost_or_score(maximises), ylim=(0.9 - len(fits), 1))
    axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-5, 10))


def _draw_fit(fit: ArmFit, sign: int, floor: int, axes: Axes) -> None:
    """Draw one arm above ``floor``, scaled to fill its lane. A ``sign`` of -1 shows scores."""
    densities, edges = map(np.array, fit.histogram)
    if fit.location is None or not fit.scale:
        axes.vlines(sign * edges, floor, floor + 0.8, lw=3, color=BLUE)
        return
    costs = np.linspace(edges[0] - fit.scale, edges[-1] + fit.scale, 80)
    reduced = np.minimum((costs - fit.location) / fit.scale, 30)  # or exp could overflow
    fitted = np.exp(reduced - np.exp(reduced)) / fit.scale
    lane_height = max(densities.max(), _GUMBEL_PEAK / fit.scale) / _LANE_FILL
    tops = floor + np.append(densities, densities[-1]) / lane_height
    axes.fill_between(sign * edges, floor, tops, step="post", color=BLUE, alpha=0.6, lw=0)
    axes.plot(sign * costs, floor + fitted / lane_height, color=RED, lw=1)


def draw_by_file(points: Sequence[tuple[str, float]], unit: str, axes: Axes) -> None:
    """Draw a dot for each pair of a file and a value, in a lane per file."""
    files = list(dict.fromkeys(file for file, _ in points))
    lane_of_file = {file: lane for lane, file in enumerate(files)}
    values = [value for _, value in points]
    lanes = [lane_of_file[file] for file, _ in points]
    as_pixels = len(points) > MOST_SHAPES
    axes.plot(values, lanes, "o", color=BLUE, alpha=0.6, ms=5, rasterized=as_pixels, clip_on=False)
    step = math.ceil(len(files) / _MOST_FILE_LABELS)
    axes.set_yticks(range(0, len(files), step), [plain(file) for file in files[::step]], fontsize=8)
    axes.set(xlabel=unit, ylim=(len(files) - 0.5, -0.5))
    axes.set_xlim(left=min(0, *values))
    axes.grid(alpha=0.25)
