"""What an arm's best costs say about better ones that no run has found yet."""

import numpy as np

from portfolio.experiments.compare.cases import Case
from portfolio.kernels.jit import Floats

#: The scale of an arm's tail is estimated from this many of its best costs.
_TAIL_RUNS = 8
#: From this generalised Pareto shape on, a tail has no variance, and no sample shows its reach.
_HEAVY_SHAPE = 0.5
#: A tail that seems to end abruptly is still taken to go on a little.
_LIGHTEST_SHAPE = -0.3


def is_heavy(costs: Floats) -> bool:
    """Tell whether an arm's good costs have a tail without a variance."""
    return _shape(_ranked(costs)) > _HEAVY_SHAPE


def best_arm_is_heavy(case: Case) -> bool:
    """Tell whether the lowest cost of a case came from an arm with a heavy tail."""
    return bool(case.costs) and is_heavy(min(case.costs.values(), key=np.min))


def unseen_gain(costs: Floats, bests: Floats) -> Floats:
    """Return by how much a run that beats all of ``costs`` would improve each column of ``bests``.

    That is a mean over the rows, and over an exponential tail below the lowest cost.
    """
    ranked = _ranked(costs)
    if not len(ranked):
        return np.zeros(bests.shape[1])
    lead = bests - ranked[0]
    gain = np.maximum(lead, 0)
    scale = _scale(ranked)
    if scale:
        gain += scale * np.exp(np.minimum(lead, 0) / scale)
    return gain.mean(axis=0)


def _ranked(costs: Floats) -> Floats:
    """Return the costs of the feasible runs, best first."""
    return np.sort(costs[np.isfinite(costs)])


def _scale(ranked: Floats) -> float:
    """Return how far below the lowest cost a still lower one would be, on average."""
    ties = int(np.count_nonzero(ranked == ranked[0]))
    if ties == len(ranked):
        return 0.0
    best = ranked[: _TAIL_RUNS + 1]
    mean_excess = (best[-1] - best[:-1]).mean()
    # The more often the lowest cost has come up, the likelier it is the lowest that there is.
    gap_per_tie = (ranked[ties] - ranked[0]) / ties
    excess = max(mean_excess, gap_per_tie)
    shape = min(max(_shape(ranked), _LIGHTEST_SHAPE), _HEAVY_SHAPE)
    return float(excess * _TAIL_RUNS**shape / (1 - shape))


def _shape(ranked: Floats) -> float:
    """Fit the generalised Pareto shape of the best quarter by L-moments; 0 if too few differ."""
    count = len(ranked) // 4
    if len(np.unique(ranked[:count])) < _TAIL_RUNS:
        return 0.0
    excess = ranked[count] - ranked[:count]
    l_scale = (np.linspace(1, -1, count) * excess).mean()
    return float(2 - excess.mean() / l_scale)
