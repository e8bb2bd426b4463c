"""Which arm is best where, and how much an allocator gains over always running one of them.

The single best is the arm that does best over all instances. The virtual best is a chooser that
knows each instance's best arm beforehand.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from portfolio.core.comparison import ArmsOnInstance, InstanceResult, OverallResult
from portfolio.experiments.compare.cases import Case
from portfolio.experiments.compare.intervals import finite_or_none, ratio_interval
from portfolio.storage.past_solves import family_of

#: With fewer instances, the share that is closed has no interval.
_FEWEST_FOR_INTERVAL = 10
#: Gaps below so many percent are rounding errors.
_ROUNDING = 1e-10


class ArmMeans(NamedTuple):
    """What each arm gets on one instance with all the runs or seconds to itself."""

    costs: dict[str, float]  #: its mean best; finding nothing counts as the worst cost
    unsolved: list[str]  #: the arms that never found a solution


def expected_means(case: Case, budget: int, repeats: int, seed: int) -> ArmMeans:
    """Return each arm's expected best: exactly for a recording, and otherwise by sampling."""
    if case.sampler:
        rng = np.random.default_rng((seed % 2**64, zlib.crc32(case.name.encode()), 1))
        bests = [case.draw(rng, budget).min(axis=1) for _ in range(repeats)]
        return ArmMeans(dict(zip(case.costs, np.mean(bests, axis=0).tolist(), strict=True)), [])
    unsolved = [arm for arm, costs in case.costs.items() if not np.isfinite(costs).any()]
    return ArmMeans(dict(zip(case.costs, case.expected_bests(budget), strict=True)), unsolved)


def arm_table(cases: Sequence[Case], means: Mapping[str, ArmMeans]) -> list[ArmsOnInstance]:
    """Return a row per instance. There is none unless every instance has arms."""
    if any(case.name not in means for case in cases):
        return []
    rows = {}
    for group in _sharing_arms(cases, means):
        gaps = [_gaps(means[case.name].costs) for case in group]
        shared = [arm for arm in gaps[0] if all(arm in each for each in gaps)]
        single_best = min(shared, key=lambda arm: sum(each[arm] for each in gaps))
        for case, own_gaps in zip(group, gaps, strict=True):
            costs, unsolved = means[case.name]
            # Where it ties for the lead, the single best is the one to name.
            best = min([single_best, *costs], key=lambda arm: costs[arm])
            rows[case.name] = ArmsOnInstance(
                instance=case.name,
                virtual_best_arm=best,
                virtual_best=costs[best],
                single_best_arm=single_best,
                single_best=costs[single_best],
                costs={arm: None if arm in unsolved else cost for arm, cost in costs.items()},
                gaps=own_gaps,
                scale=_scale(costs),
            )
    return [rows[case.name] for case in cases]


def with_distance_closed(
    overall: Sequence[OverallResult],
    results: Sequence[InstanceResult],
    table: Sequence[ArmsOnInstance],
) -> list[OverallResult]:
    """Add each rival's gap to the virtual best, and how much of the single best's it closes."""
    if not table:
        return list(overall)
    costs = {(row.instance, row.allocator): row.mean_best for row in results}
    distances = np.array([row.gaps[row.single_best_arm] for row in table])
    rows = []
    for rival in overall:
        above = [costs[row.instance, rival.allocator] - row.virtual_best for row in table]
        gaps = 100 * np.array(above) / [row.scale for row in table]
        rival = replace(rival, gap=float(gaps.mean()))
        if distances.mean() > _ROUNDING:
            rival = replace(rival, closed=float(1 - gaps.mean() / distances.mean()))
        if rival.closed is not None and len(table) >= _FEWEST_FOR_INTERVAL:
            low, high = map(finite_or_none, ratio_interval(distances - gaps, distances))
            rival = replace(rival, closed_low=low, closed_high=high)
        rows.append(rival)
    return rows


def _sharing_arms(cases: Sequence[Case], means: Mapping[str, ArmMeans]) -> list[list[Case]]:
    """Return the groups of instances that get a single best each.

    That is all of them if they have the same arms, and otherwise each kind of problem. A kind whose
    instances have no arm in common is split further.
    """

    def arms_of(case: Case) -> frozenset[str]:
        return frozenset(means[case.name].costs)

    if len(set(map(arms_of, cases))) == 1:
        return [list(cases)]
    groups = []
    for kind in _grouped(cases, lambda case: case.kind or family_of(case.name)):
        has_shared_arm = frozenset.intersection(*map(arms_of, kind))
        groups += [kind] if has_shared_arm else _grouped(kind, arms_of)
    return groups


def _grouped(cases: Sequence[Case], key: Callable[[Case], Hashable]) -> list[list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return list(groups.values())


def _gaps(costs: Mapping[str, float]) -> dict[str, float]:
    """Return by how many percent each arm is behind the best."""
    best = min(costs.values())
    scale = _scale(costs)
    return {arm: 100 * (cost - best) / scale for arm, cost in costs.items()}


def _scale(costs: Mapping[str, float]) -> float:
    """Return the size of the best cost or, where the costs reach across 0, their range."""
    best = min(costs.values())
    worst = max(costs.values())
    return (worst - best or 1.0) if best <= 0 <= worst else abs(best)
