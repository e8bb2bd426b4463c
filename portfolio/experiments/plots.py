"""The figures of a comparison, as SVG."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from portfolio.experiments.cases import Case
from portfolio.experiments.replay import Trial, checkpoints
from portfolio.experiments.statistics import Rows, grid, resampled_means

_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def draw_comparison(
    rows: Rows, trial: Trial, cases: Sequence[Case], fits: Rows, folder: Path, mode: str
) -> None:
    with rc_context(_STYLE):
        _curves(rows, trial, mode).savefig(folder / "best-cost.svg")
        for number, case in enumerate(cases, 1):
            own = [fit for fit in fits if fit["instance"] == case.name]
            name = re.sub(r"[^\w-]", "_", case.name)[:100]
            _histograms(case, own).savefig(folder / f"arms-{number}-{name}.svg")


def _curves(rows: Rows, trial: Trial, mode: str) -> Figure:
    curves, runs = grid(rows, trial.allocators, "curve"), checkpoints(trial.budget)
    label = "mean best cost"
    if len(curves) > 1:
        units = grid(rows, trial.allocators, "unit")[..., None]
        curves = (curves - curves[..., -1:].min(axis=1, keepdims=True)) / units
        label = "best cost above the best allocator's, in each instance's unit"
    # The first few runs are far worse than the rest, and would flatten the picture.
    shown = np.array(runs) >= min(10, trial.budget // 2)
    figure = Figure((8, 5), layout="constrained")
    axes, x = figure.subplots(), np.array(runs)[shown]
    low, high = np.percentile(resampled_means(curves), (2.5, 97.5), axis=0)
    if len(curves) == 1:
        margin = 1.96 * grid(rows, trial.allocators, "curve_error")[0]
        low, high = low - margin, high + margin
    for i, name in enumerate(trial.allocators):
        (line,) = axes.plot(
            x, curves[:, i].mean(axis=0)[shown], ("-", "--", ":", "-.")[i // 10 % 4], label=name
        )
        axes.fill_between(
            x, low[i, shown], high[i, shown], color=line.get_color(), alpha=0.12, lw=0
        )
    title = (
        f"{mode}: {len(curves)} instances with 95% bootstrap intervals"
        if len(curves) > 1
        else f"{mode}, with 95% intervals"
    )
    axes.set(xscale="log", xlabel="runs", ylabel=label, title=title)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.legend(frameon=False)
    return figure


def _histograms(case: Case, fits: Sequence[dict[str, Any]]) -> Figure:
    """One row per arm, on a shared axis of cost, each scaled to its own height."""
    figure = Figure((8, 1.2 + 0.45 * len(fits)))
    axes = figure.add_axes(
        (0.3, 0.55 / figure.get_figheight(), 0.66, 1 - 0.95 / figure.get_figheight())
    )
    labels = []
    for row, fit in enumerate(fits):
        costs = case.costs[fit["arm"]]
        feasible, scale = costs[np.isfinite(costs)], fit["scale"]
        labels.append(fit["arm"] + (f"  (KS {fit['ks_distance']:.2f})" if scale else ""))
        if not scale:
            axes.vlines(feasible[:1], -row, 0.8 - row, lw=3)
            continue
        heights, edges = np.histogram(feasible, min(30, len(np.unique(feasible))), density=True)
        x = np.linspace(edges[0] - scale, edges[-1] + scale, 80)
        z = np.minimum((x - fit["location"]) / scale, 30)
        density, top = np.exp(z - np.exp(z)) / scale, max(heights.max(), 0.37 / scale) / 0.85
        axes.stairs(heights / top - row, edges, baseline=-row, fill=True, color="C0", alpha=0.6)
        axes.plot(x, density / top - row, color="C1")
    axes.set_yticks(0.3 - np.arange(len(fits)), labels)
    axes.set(xlabel="cost", title=f"{case.name}: runs, and the Gumbel fit by moments")
    return figure
