"""A result as plain text."""

from collections.abc import Sequence

from portfolio.core.account import account_lines
from portfolio.core.arm import Cost
from portfolio.core.plain_data import as_json
from portfolio.core.result import ArmResult, Result
from portfolio.core.words import counted

_WEAK_BOUND = 3
_STOPPED_BY = {
    "budget": "the budget was spent",
    "time-limit": "the time limit was reached",
    "target": "the target was reached",
    "stall": "the runs stopped improving",
    "proof": "there was nothing left to find",
    "interrupt": "it was interrupted",
    "error": "every arm had failed",
}


def summary(result: Result) -> str:
    """Return what ``portfolio solve`` prints at its end."""
    blocks = []
    if result.read:
        blocks.append("read: " + "\n".join(account_lines(result.read)))
    if result.runs:
        blocks.append(arm_table(result.arms))
    if result.save_error and result.solution and not result.saved:
        blocks.append(f"The solution could not be saved. It is:\n{as_json(result.solution)}")
    if result.unserved and (reasons := result.history.overview().reasons):
        blocks.append("\n  ".join(["left out:", *reasons]))
    facts = solution_facts(result) | search_facts(result)
    blocks.append("\n".join(f"{label}: {text}" for label, text in facts.items()))
    return "\n\n".join(blocks)


def solution_facts(result: Result) -> dict[str, str]:
    """Return what a solve has found, by label, for the summary and the page."""
    overview = result.history.overview()
    lines = {"instance": f"{result.instance} ({result.description})", **overview.facts}
    lines["status"] = _partial_status(result) if result.unserved else result.status
    if result.status == "unknown" and result.stopped_by != "error":
        lines["solution"] = "none yet, but there may be one; allow more runs or more time"
    if result.cost is not None:
        meaning = f" ({overview.cost_meaning})" if overview.cost_meaning else ""
        lines["score" if result.maximises else "cost"] = number(result.cost) + meaning
        if result.status != "optimal" and result.lower_bound is not None:
            if result.maximises:
                lines["upper bound"] = number(result.lower_bound)
            elif result.unserved:
                lines["lower bound"] = (
                    f"{number(result.lower_bound)} (for plans that serve as many)"
                )
            else:
                lines["lower bound"] = _bound_with_gap(result.lower_bound, result.cost)
    return lines


def search_facts(result: Result) -> dict[str, str]:
    """Return how it was found, likewise."""
    lines = {}
    if result.cost is not None:
        if result.objectives and "tardiness" in result.objectives:
            measures = result.objectives.items()
            lines["objectives"] = ", ".join(f"{name} {number(value)}" for name, value in measures)
        lines["found by"] = str(result.winner)
        if result.parameters:
            lines["with"] = ", ".join(f"{key}={value}" for key, value in result.parameters.items())
        rivals = [arm for arm in result.arms if arm.unserved == result.unserved]
        arm_bests = [(arm.best, arm.name) for arm in rivals if arm.best is not None]
        if arm_bests and result.winner == "combining":
            best, name = min(arm_bests)
            lines["best arm"] = f"{name}, with {number(best)}"
    runs = counted(result.runs, "run")
    lines["spent"] = f"{runs} in {result.seconds:.1f} s, until {_STOPPED_BY[result.stopped_by]}"
    if result.saved:
        lines["saved"] = str(result.saved)
    return lines


def _partial_status(result: Result) -> str:
    if result.unserved > result.least_unserved:
        return f"partial ({result.unserved} unserved)"
    return f"partial ({result.unserved} unserved; no plan serves more)"


def _bound_with_gap(bound: Cost, cost: Cost) -> str:
    # So far off, a percentage tells of a weak bound, and nothing of the cost.
    if bound <= 0 or cost > _WEAK_BOUND * bound:
        return number(bound)
    gap = 100 * (cost / bound - 1)
    # Half of the last digit rounds the gap up, so that "at most" stays true.
    return f"{number(bound)} (the cost is at most {gap + 0.005:.2f}% above optimal)"


def arm_table(arms: Sequence[ArmResult]) -> str:
    """Return ``arm_rows`` as aligned text."""
    return table(arm_rows(arms))


def arm_rows(arms: Sequence[ArmResult]) -> list[Sequence[str]]:
    """Return a header, and a row on each arm's runs."""
    rows: list[Sequence[str]] = [("arm", "runs", "best", "mean", "Gumbel location", "scale")]
    for arm in arms:
        estimates = map(_estimate, (arm.mean, arm.gumbel_location, arm.gumbel_scale))
        rows.append((arm.name, str(arm.runs), number(arm.best), *estimates))
    if any(arm.unserved for arm in arms):
        counts = [number(None if arm.best is None else arm.unserved) for arm in arms]
        cells = ["unserved", *counts]
        rows = [(*row[:2], cell, *row[2:]) for row, cell in zip(rows, cells, strict=True)]
    return rows


def _estimate(value: float | None) -> str:
    """Write five digits, or the whole part of a larger value, which reads better than 1.2e+06."""
    if value is not None and 1e4 <= abs(value) < 1e15:
        return f"{value:.0f}"
    return number(value, digits=5)


def number(value: Cost | None, digits: int = 12) -> str:
    """Write an integer in full, a float to so many significant digits, and None as a dash."""
    if value is None:
        return "-"
    if isinstance(value, int):
        return str(value)
    return f"{value:.{digits}g}"


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Return rows as lines of text: the first columns aligned left, and the rest right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [
            cell.ljust(widths[column]) if column < text_columns else cell.rjust(widths[column])
            for column, cell in enumerate(row)
        ]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
