"""Shows a comparison as users see it. All its sums are made on costs, which are minimised."""

from collections.abc import Collection
from dataclasses import replace

from portfolio.core.comparison import ArmsOnInstance, Comparison, Curve, InstanceResult, Series
from portfolio.core.result import signed


def with_scores(comparison: Comparison, maximised: Collection[str]) -> Comparison:
    """Turn the costs of the named instances into scores. Regrets and gaps stay as they are."""
    curves = comparison.curves
    # Curves over several instances show how far a rival is behind, whichever way is better.
    if maximised and comparison.instance_count == 1:
        curves = {
            name: Curve(_scores(curve.mean), low=_scores(curve.high), high=_scores(curve.low))
            for name, curve in curves.items()
        }
    return replace(
        comparison,
        results=[_result(x) if x.instance in maximised else x for x in comparison.results],
        by_arm=[_arms(x) if x.instance in maximised else x for x in comparison.by_arm],
        fits=[x.mirrored() if x.instance in maximised else x for x in comparison.fits],
        curves=curves,
    )


def _scores(costs: Series) -> Series:
    return [signed(cost, -1) for cost in costs]


def _result(row: InstanceResult) -> InstanceResult:
    return replace(
        row,
        maximises=True,
        mean_best=signed(row.mean_best, -1),
        low=signed(row.high, -1),
        high=signed(row.low, -1),
        curve=_scores(row.curve),
        curve_low=_scores(row.curve_high),
        curve_high=_scores(row.curve_low),
        target=signed(row.target, -1),
    )


def _arms(row: ArmsOnInstance) -> ArmsOnInstance:
    return replace(
        row,
        virtual_best=signed(row.virtual_best, -1),
        single_best=signed(row.single_best, -1),
        costs={arm: signed(cost, -1) for arm, cost in row.costs.items()},
    )
