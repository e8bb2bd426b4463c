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
    squares = ((features[:, chosen] - here[chosen]) ** 2).sum(axis=1)
    return _nearness(squares[None], len(features))[0]


def _nearness(squares: Floats, instances: int) -> Floats:
    """Turn each row of squared distances into Gaussian weights, in which the nearest √n count."""
    widths = np.sort(squares, axis=1)[:, [math.isqrt(instances - 1)]]
    return np.exp(-squares / widths.clip(1e-12)).clip(_LEAST_WEIGHT)


def _error_of_leaving_out(features: Floats, regrets: Floats) -> float:
    """Return the squared error of predicting instances' regrets from those of the others."""
    count = len(features)
    tested = np.arange(0, count, math.ceil(count / _MOST_TESTS))
    # A row for each instance that is left out, and a column for each that it is predicted from.
    is_itself = tested[:, None] == np.arange(count)
    squares = ((features[tested, None] - features) ** 2).sum(axis=2)
    squares[is_itself] = np.inf
    weights = _nearness(squares, count - 1)
    weights[is_itself] = 0.0

    has_run = ~np.isnan(regrets)
    totals = weights @ has_run
    sums = weights @ np.where(has_run, regrets, 0.0)
    counts = has_run[tested] & (totals > 0)
    errors = sums[counts] / totals[counts] - regrets[tested][counts]
    # Without its last digits, so that rounding errors do not break a tie.
    return round(float((errors**2).sum()), 6)
