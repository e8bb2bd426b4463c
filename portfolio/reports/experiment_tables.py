"""The tables of a batch, from the rows of its JSON, and those of a comparison."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from portfolio.core.comparison import Comparison, FriedmanTest, InstanceResult
from portfolio.core.topics import TextRows
from portfolio.core.words import counted
from portfolio.reports.leader import against_leader
from portfolio.reports.summary import number


class _Column(NamedTuple):
    field: str  #: of ``OverallResult``
    title: str
    style: str  #: for ``format``

    def cell(self, value: float | None) -> str:
        return "-" if value is None else format(value, self.style)


_OVERALL_COLUMNS = (
    _Column("mean_rank", "rank", ".2f"),
    _Column("regret", "regret", ".2f"),
    _Column("regret_low", "2.5%", ".2f"),
    _Column("regret_high", "97.5%", ".2f"),
    _Column("gap", "gap %", ".3g"),
    _Column("closed", "closed", ".0%"),
    _Column("closed_low", "2.5%", ".0%"),
    _Column("closed_high", "97.5%", ".0%"),
    _Column("share_on_best_arm", "on best arm", ".0%"),
    _Column("runs_to_target", "runs to target", ".0f"),
    _Column("seconds_to_target", "s to target", ".3g"),
    _Column("seconds", "seconds", ".3g"),
    _Column("mean_reward", "mean reward", ".3f"),
    _Column("cumulative_reward", "sum", ".1f"),
)
_MODES = {"replay": "Replay of fresh runs, without pool-seeded ones", "live": "Live solves"}
_COST_DIGITS = 7


def batch_table(rows: Sequence[Mapping[str, Any]]) -> list[Sequence[str]]:
    """Return a header, and a line per solve."""
    lines: list[Sequence[str]] = [("file", "status", "seed", "cost", "gap %", "seconds")]
    for row in rows:
        gap = "" if row["gap"] is None else f"{row['gap']:.3f}"
        seconds = number(row["seconds"], digits=3)
        status = row["status"]
        if row.get("unserved"):
            status += f" ({row['unserved']} unserved)"
        lines.append((row["file"], status, str(row["seed"]), number(row["cost"]), gap, seconds))
    return lines


def batch_failures(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return why solves failed. Each message names its file, and is given once for all seeds."""
    messages = []
    for row in rows:
        error = row["error"]
        if error:
            messages.append(error if row["file"] in error else f"{row['file']}: {error}")
    return list(dict.fromkeys(messages))


def comparison_heading(comparison: Comparison) -> str:
    """Return a sentence on how the rivals were compared."""
    terms = [counted(comparison.instance_count, "instance")]
    if comparison.time_limit is not None:
        terms.append(f"{comparison.time_limit:g} s each")
    if comparison.budget is not None:
        terms += [f"budget {comparison.budget}", f"window {comparison.window}"]
    terms.append(counted(comparison.results[0].repeats, "repeat"))
    return f"{_MODES[comparison.mode]}: {', '.join(terms)}."


def rival_noun(comparison: Comparison) -> str:
    """Return what the things that were compared are called."""
    return "rival" if comparison.rivals else "allocator"


def comparison_table(comparison: Comparison) -> TextRows:
    """Return a header, and a line per allocator. Columns without any value are left out."""
    overall = comparison.overall
    columns = [
        column
        for column in _OVERALL_COLUMNS
        if any(row[column.field] is not None for row in overall)
    ]
    if comparison.instance_count > 1:
        last_title = "p"
        p_values = against_leader(comparison.tests, overall[0].allocator)
        last_cells = {name: f"{p:.2g}" for name, p in p_values.items()}
    else:
        last_title = "mean best (95%)"
        last_cells = {row.allocator: _mean_with_interval(row) for row in comparison.results}
    lines = [[rival_noun(comparison), *(column.title for column in columns), last_title]]
    for row in overall:
        cells = [column.cell(row[column.field]) for column in columns]
        lines.append([row.allocator, *cells, last_cells.get(row.allocator, "")])
    return lines


def _mean_with_interval(result: InstanceResult) -> str:
    mean = number(result.mean_best, _COST_DIGITS)
    if result.low is None:
        return mean
    return f"{mean} ({number(result.low, _COST_DIGITS)} to {number(result.high, _COST_DIGITS)})"


def comparison_legend(comparison: Comparison) -> dict[str, str]:
    """Return what the terms of ``comparison_table`` mean."""
    legend = {}
    if any(row.regret is not None for row in comparison.overall):
        legend["regret"] = "against each instance's best arm, as a share of round robin's"
    if any(row.maximises for row in comparison.results):
        legend["scores"] = "the problem is maximised, so higher results are better"
    if comparison.unserved:
        counts = ", ".join(f"{count} on {name}" for name, count in comparison.unserved.items())
        legend["partial"] = (
            f"even the best plans leave stops out ({counts}); "
            "one that leaves out more counts as no solution"
        )
    if comparison.single_best_gap is not None:
        legend["gap"] = "behind the virtual best, which runs only the best arm (*) of each instance"
        if comparison.overall[0].closed is None:
            legend["closed"] = "there is no distance to close, since one arm is best everywhere"
        else:
            legend["closed"] = (
                f"of the single best arm's gap of {comparison.single_best_gap:.3g}%; "
                "below 0% is worse than that arm, and above 100% better than the virtual best"
            )
            if all(row.closed_low is None for row in comparison.overall):
                legend["closed"] += ". These instances are too few to give it an interval"
    if len(comparison.overall) > 1:
        legend["Friedman"] = _friedman_verdict(comparison.friedman)
    if comparison.instance_count > 1:
        legend["p"] = (
            f"Wilcoxon's test against {comparison.overall[0].allocator} over instances, with "
            "Holm's correction for the tests shown and for picking the leader"
        )
    elif any(row.low is None for row in comparison.results):
        legend["no interval"] = "the results are too few, all alike, or too heavy-tailed for one"
    return legend


def p_text(p: float) -> str:
    """Write Friedman's p, no more finely than shuffling can measure it."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def _friedman_verdict(test: FriedmanTest | None) -> str:
    if test is None:
        return "one instance is too few for a test"
    if test.instances < test.instances_needed:
        return (
            f"{test.instances} instances are too few; "
            f"it takes at least {test.instances_needed} to tell any two apart"
        )
    if test.p >= 0.05:
        return (
            f"{p_text(test.p)}, so no difference shows; on {test.instances} instances, "
            f"mean ranks must be {test.critical_difference:.2f} apart to differ"
        )
    return (
        f"{p_text(test.p)}; mean ranks that are {test.critical_difference:.2f} apart "
        "differ at the 5% level, by Nemenyi's test"
    )


def instance_table(comparison: Comparison) -> TextRows:
    """Return a header, and a line per instance and allocator."""
    lines = [["instance", rival_noun(comparison), "mean_best", "low", "high"]]
    for row in comparison.results:
        costs = [number(cost, _COST_DIGITS) for cost in (row.mean_best, row.low, row.high)]
        lines.append([row.instance, row.allocator, *costs])
    return lines
