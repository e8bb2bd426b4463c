"""An arm's costs as a histogram, with their Gumbel fit by moments."""

from typing import Any

import numpy as np

from portfolio.allocators.tally import SCALE_PER_DEVIATION
from portfolio.kernels.jit import Floats

_BINS = 30


def fitted(arm: str, costs: Floats) -> dict[str, Any]:
    feasible = costs[np.isfinite(costs)]
    fit: dict[str, Any] = {"arm": arm, "runs": len(costs), "feasible": len(feasible)}
    fit |= {"location": None, "scale": None, "histogram": [[], feasible[:1].tolist()]}
    span = float(np.ptp(feasible)) if len(feasible) else 0.0
    if span > 1e-12 * np.abs(feasible).max(initial=0):
        scale = SCALE_PER_DEVIATION * float(feasible.std(ddof=1))
        edges = np.linspace(feasible.min(), feasible.max(), min(_BINS, len(feasible)) + 1)
        if not (feasible % 1).any():
            # Bins of whole width hold equally many of the costs that can occur.
            step = np.ceil(edges[1] - edges[0])
            edges = edges[0] - 0.5 + step * np.arange(span // step + 2)
        heights = np.histogram(feasible, edges, density=True)[0]
        fit["histogram"] = [heights.tolist(), edges.tolist()]
        fit |= {"location": float(feasible.mean() + np.euler_gamma * scale), "scale": scale}
    return fit
