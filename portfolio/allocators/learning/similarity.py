"""How much each earlier instance counts for a new one, by their features."""

import math

import numpy as np

from portfolio.kernels.jit import Floats

#: An instance counts this much, of at most 1, however unlike the new one it is.
_LEAST_WEIGHT = 0.01
#: A choice of features is tested on at most so many instances.
_MOST_TESTS = 40


def instance_weights(features: Floats, regrets: Floats, here: Floats) -> Floats:
    """Return a weight for each earlier instance, which is higher for those near ``here``.

    Features may have any scale, and may have no bearing on the arms. So nearness is measured by all
    of them, by one or by none: whichever best predicts each instance's regrets from the others'.

    Args:
        features: A row per earlier instance.
        regrets: A row per earlier instance and a column per arm. NaN where the arm did not run.
        here: The new instance's features.
    """
    varies = np.ptp(features, axis=0) > 0
    if not varies.any():
        return np.ones(len(features))
    deviations = features[:, varies].std(axis=0)
    features = features[:, varies] / deviations
    here = here[varies] / deviations
    columns = list(range(len(here)))
    choices = [columns, *([column] for column in columns), []]
    chosen = min(choices, key=lambda choice: _error_of_leaving_out(features[:, choice], regrets))
    return _nearness(features[:, chosen], here[chosen])


def _nearness(features: Floats, here: Floats) -> Floats:
    """Return Gaussian weights, so wide that the nearest √n of the n instances count."""
    squares = ((features - here) ** 2).sum(axis=1)
    width = np.sort(squares)[math.isqrt(len(squares) - 1)]
    return np.exp(-squares / max(width, 1e-12)).clip(_LEAST_WEIGHT)


def _error_of_leaving_out(features: Floats, regrets: Floats) -> float:
    """Return the squared error of predicting instances' regrets from those of the others."""
    has_run = ~np.isnan(regrets)
    regrets = np.nan_to_num(regrets)
    error = 0.0
    for left_out in range(0, len(features), math.ceil(len(features) / _MOST_TESTS)):
        nearness = _nearness(np.delete(features, left_out, axis=0), features[left_out])
        weights = np.insert(nearness, left_out, 0.0)[:, None] * has_run
        totals = weights.sum(axis=0)
        tested = has_run[left_out] & (totals > 0)
        predicted = (weights * regrets).sum(axis=0)[tested] / totals[tested]
        error += ((predicted - regrets[left_out, tested]) ** 2).sum()
    # Without its last digits, so that rounding errors do not break a tie.
    return round(error, 6)
