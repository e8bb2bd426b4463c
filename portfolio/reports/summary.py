"""A result as plain text."""

from collections.abc import Sequence

from portfolio.core.arm import Cost
from portfolio.core.plain_data import as_json
from portfolio.core.result import ArmResult, Result

_STOPPED_BY = {
    "budget": "the budget was spent",
    "time-limit": "the time limit was reached",
    "target": "the target was reached",
    "stall": "the runs stopped improving",
    "proof": "there was nothing left to find",
    "interrupt": "it was interrupted",
    "error": "every arm had failed",
}


def number(value: Cost | None, digits: int = 12) -> str:
    return "-" if value is None else str(value) if isinstance(value, int) else f"{value:.{digits}g}"


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Align the first columns to the left, and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if i < text_columns else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def arm_table(arms: Sequence[ArmResult]) -> str:
    return table(arm_rows(arms))


def arm_rows(arms: Sequence[ArmResult]) -> list[Sequence[str]]:
    def rounded(value: float | None) -> str:
        return f"{value:.0f}" if value and 1e4 <= abs(value) < 1e15 else number(value, 5)

    rows = [
        (
            arm.name,
            str(arm.runs),
            number(arm.best),
            *map(rounded, (arm.mean, arm.gumbel_location, arm.gumbel_scale)),
        )
        for arm in arms
    ]
    return [("arm", "runs", "best", "mean", "Gumbel location", "scale"), *rows]


def summary(result: Result) -> str:
    blocks = [arm_table(result.arms)] if result.runs else []
    if result.save_error and result.solution and not result.saved:
        blocks.append(f"The solution could not be saved. It is:\n{as_json(result.solution)}")
    return "\n\n".join([*blocks, "\n".join(f"{key}: {x}" for key, x in facts(result).items())])


def facts(result: Result) -> dict[str, str]:
    lines = {"instance": f"{result.instance} ({result.description})", "status": result.status}
    if result.cost is not None:
        lines["score" if result.maximises else "cost"] = number(result.cost)
        if result.status != "optimal" and result.lower_bound is not None:
            lines["lower bound"] = number(result.lower_bound)
            if result.lower_bound > 0:
                gap = 100 * (result.cost / result.lower_bound - 1)
                lines["lower bound"] += f" (the cost is at most {gap + 0.005:.2f}% above optimal)"
        lines["found by"] = str(result.winner)
        scored = [(arm.best, arm.name) for arm in result.arms if arm.best is not None]
        if scored and result.winner == "combining":
            best, name = min(scored)
            lines["best arm"] = f"{name}, with {number(best)}"
    runs = f"{result.runs} run{'s' * (result.runs != 1)}"
    lines["spent"] = f"{runs} in {result.seconds:.1f} s, until {_STOPPED_BY[result.stopped_by]}"
    if result.saved:
        lines["saved"] = str(result.saved)
    return lines
