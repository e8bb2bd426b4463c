"""95% intervals for means and ratios of few, skewed values. NaN stands for no interval."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats

#: A small sample often hides its skew, so at least this much is assumed.
_LEAST_SKEW = 2.0
#: The first term of Cornish and Fisher's expansion at 95%, as a share of the normal quantile z:
#: (2 z² + 1) / (6 z), for each unit of skew / sqrt(n).
_WIDENING_PER_SKEW = 0.74


class Band(NamedTuple):
    """The interval of the mean best cost at each checkpoint."""

    low: Floats
    high: Floats
    bias: Floats  #: by how much a recording is likely to overstate that mean

    @classmethod
    def unknown(cls, checkpoint_count: int) -> "Band":
        """Return a band that has no interval anywhere."""
        nothing = np.full(checkpoint_count, np.nan)
        return cls(nothing, nothing, nothing)


def finite_or_none(value: float) -> float | None:
    """Return a value in a form that JSON can hold."""
    return float(value) if math.isfinite(value) else None


def listed(values: Floats) -> list[float | None]:
    """Return values in a form that JSON can hold."""
    return [finite_or_none(value) for value in values.tolist()]


def deviation(values: Floats) -> Floats:
    """Return the standard deviation down the first axis, or NaN where all values are alike.

    Equal results do not show that the next would be equal too, nor how far off it could be.
    """
    varies = np.ptp(values, axis=0) > 1e-14 * np.abs(values).max(axis=0)
    return np.where(varies, values.std(axis=0, ddof=min(len(values) - 1, 1)), np.nan)


def errors_to_allow(values: Floats, degrees: Floats | float) -> Floats:
    """Return how many standard errors a 95% interval reaches to each side of the values' mean.

    That is Student's t, widened by the first term of Cornish and Fisher's expansion for skew.
    """
    from scipy.special import stdtrit

    standardised = (values - values.mean(axis=0)) / deviation(values)
    skew = (standardised**3).mean(axis=0)
    widening = _WIDENING_PER_SKEW * np.fmax(np.abs(skew), _LEAST_SKEW) / math.sqrt(len(values))
    return stdtrit(degrees, 0.975) * (1 + widening)


def mean_interval(values: Floats) -> tuple[Floats, Floats]:
    """Return the limits of the mean down the first axis."""
    count = len(values)
    mean = values.mean(axis=0)
    margin = errors_to_allow(values, count - 1) * deviation(values) / math.sqrt(count)
    return mean - margin, mean + margin


def ratio_interval(
    numerators: Floats, denominators: Floats, bias: float = 0.0
) -> tuple[float, float]:
    """Return the limits of one mean over another, of paired values, by Fieller's method.

    Both means may be off by the same amount, of at most ``bias``. There are no limits if that
    is NaN, or unless the mean of the denominators is clearly positive.
    """
    no_interval = math.nan, math.nan
    count = len(numerators)
    if count < 2 or not denominators.mean() > 0:
        return no_interval
    residuals = numerators - numerators.mean() / denominators.mean() * denominators
    if np.isnan(deviation(residuals)) or math.isnan(bias):
        return no_interval
    # The covariances of the two means, times the square of the critical value.
    noise = np.cov(numerators, denominators) / count * errors_to_allow(residuals, count - 1) ** 2
    limits = []
    for shift in -bias, bias:
        top = numerators.mean() + shift
        bottom = denominators.mean() + shift
        # The limits are the ratios r at which top - r * bottom is just significant. They are the
        # roots of a quadratic in r.
        leading = bottom**2 - noise[1, 1]
        if bottom <= 0 or leading <= 0:
            return no_interval
        centre = (top * bottom - noise[0, 1]) / leading
        reach = math.sqrt(max(centre**2 - (top**2 - noise[0, 0]) / leading, 0.0))
        limits += [centre - reach, centre + reach]
    return min(limits), max(limits)
