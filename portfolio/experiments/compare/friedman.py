"""Friedman's test of rivals over instances, and Nemenyi's critical difference.

The formulas are those of Demšar, "Statistical comparisons of classifiers over multiple data sets",
JMLR 7 (2006), section 3.2.2.
"""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np
from scipy import stats

from portfolio.core.comparison import FriedmanTest
from portfolio.experiments.compare.intervals import finite_or_none
from portfolio.kernels.jit import Floats

_LEVEL = 0.05
#: The F distribution overstates the evidence of a small table, so up to this many ranks are
#: shuffled instead, so many times.
_MOST_SHUFFLED_RANKS = 300
_SHUFFLES = 19_999


def friedman_test(costs: Floats, names: Sequence[str]) -> FriedmanTest | None:
    """Test whether rivals differ, by their costs by instance and rival. It takes two of each."""
    instances, rivals = costs.shape
    if instances < 2 or rivals < 2:
        return None
    ranks = stats.rankdata(costs, axis=1)
    mean_ranks = ranks.mean(axis=0)
    chi_square = 12 * instances / (rivals * (rivals + 1)) * float(_spread(mean_ranks))
    unexplained = instances * (rivals - 1) - chi_square
    f = (instances - 1) * chi_square / unexplained if unexplained > 1e-9 else math.inf
    if ranks.size <= _MOST_SHUFFLED_RANKS:
        p = _shuffled_p(ranks)
    else:
        p = float(stats.f.sf(f, rivals - 1, (rivals - 1) * (instances - 1)))
    q = stats.studentized_range.ppf(1 - _LEVEL, rivals, np.inf) / math.sqrt(2)
    of_one_instance = float(q) * math.sqrt(rivals * (rivals + 1) / 6)
    difference = of_one_instance / math.sqrt(instances)
    ranked = dict(sorted(zip(names, mean_ranks.tolist(), strict=True), key=lambda pair: pair[1]))
    return FriedmanTest(
        instances=instances,
        instances_needed=_instances_needed(rivals, of_one_instance),
        chi_square=chi_square,
        f=finite_or_none(f),
        p=p,
        critical_difference=difference,
        mean_ranks=ranked,
        # Pairs are compared only once the test has found that some rivals differ.
        groups=_groups(ranked, difference) if p < _LEVEL else [list(ranked)],
    )


def _spread(mean_ranks: Floats) -> Floats:
    """Return the sum of squares about the middle rank, along the last axis."""
    middle = (mean_ranks.shape[-1] + 1) / 2
    return ((mean_ranks - middle) ** 2).sum(axis=-1)


def _shuffled_p(ranks: Floats) -> float:
    """Return how often the mean ranks spread as far when each instance's ranks are shuffled."""
    rng = np.random.default_rng(0)
    sums = np.zeros((_SHUFFLES, ranks.shape[1]))
    for row in ranks:
        sums += rng.permuted(np.tile(row, (_SHUFFLES, 1)), axis=1)
    reaches = _spread(sums / len(ranks)) >= _spread(ranks.mean(axis=0)) - 1e-9
    return (1 + int(reaches.sum())) / (1 + _SHUFFLES)


def _instances_needed(rivals: int, of_one_instance: float) -> int:
    """Return the fewest instances that could tell two rivals apart, if all ranked them alike."""

    def is_enough(instances: int) -> bool:
        log_chance_of_agreeing = -(instances - 1) * math.lgamma(rivals + 1)
        difference = of_one_instance / math.sqrt(instances)
        return log_chance_of_agreeing < math.log(_LEVEL) and difference <= rivals - 1

    return next(filter(is_enough, count(2)))


def _groups(ranked: dict[str, float], difference: float) -> list[list[str]]:
    """Return the longest stretches of rivals that span less than the critical difference."""
    groups: list[list[str]] = []
    for lowest in ranked.values():
        group = [name for name, rank in ranked.items() if 0 <= rank - lowest < difference]
        if not groups or group[-1] != groups[-1][-1]:
            groups.append(group)
    return groups
