"""The tables of a batch and of a comparison, from what their JSON holds."""

from collections.abc import Mapping, Sequence
from typing import Any

from portfolio.reports.leader import against_leader
from portfolio.reports.summary import number

_COLUMNS = {
    "mean_rank": ("rank", ".2f"),
    "regret": ("regret", ".2f"),
    "regret_low": ("2.5%", ".2f"),
    "regret_high": ("97.5%", ".2f"),
    "share_on_best_arm": ("on best arm", ".0%"),
    "runs_to_target": ("runs to target", ".0f"),
    "mean_reward": ("mean reward", ".3f"),
    "cumulative_reward": ("sum", ".1f"),
}
_MODES = {"replay": "Replay of fresh runs, without pool-seeded ones", "live": "Live solves"}


def batch_table(rows: Sequence[Mapping[str, Any]]) -> list[Sequence[str]]:
    cells = (
        (
            row["file"],
            row["status"],
            str(row["seed"]),
            number(row["cost"]),
            "" if row["gap"] is None else f"{row['gap']:.3f}",
            number(row["seconds"], 3),
        )
        for row in rows
    )
    return [("file", "status", "seed", "cost", "gap %", "seconds"), *cells]


def batch_failures(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    failed = ((row["file"], row["error"]) for row in rows if row["error"])
    return list(dict.fromkeys(why if file in why else f"{file}: {why}" for file, why in failed))


def comparison_heading(comparison: Mapping[str, Any]) -> str:
    count = len(comparison["results"]) // len(comparison["overall"])
    return (
        f"{_MODES[comparison['mode']]}: {count} instance{'s' * (count > 1)}, "
        f"budget {comparison['budget']}, window {comparison['window']}, "
        f"{comparison['results'][0]['repeats']} repeats."
    )


def comparison_table(comparison: Mapping[str, Any]) -> tuple[list[Sequence[str]], dict[str, str]]:
    """Return the table, and what its columns mean."""
    overall, results = comparison["overall"], comparison["results"]
    several, leader = len(results) > len(overall), overall[0]["allocator"]
    shown = {k: v for k, v in _COLUMNS.items() if any(row[k] is not None for row in overall)}
    titles = (title for title, _ in shown.values())
    rows: list[Sequence[str]] = [["allocator", *titles, "p" if several else "mean best (95%)"]]
    chances = {name: f"{p:.2g}" for name, p in against_leader(comparison["tests"], leader).items()}
    for row in overall:
        name = row["allocator"]
        own = next(each for each in results if each["allocator"] == name)
        interval = number(own["mean_best"], 7)
        if own["low"] is not None:
            interval += f" ({number(own['low'], 7)} to {number(own['high'], 7)})"
        cells = (
            "-" if row[k] is None else format(row[k], style) for k, (_, style) in shown.items()
        )
        rows.append([name, *cells, chances.get(name, "") if several else interval])
    legend = {}
    if "regret" in shown:
        legend["regret"] = "against the best single arm, as a share of round robin's"
    if several:
        legend["p"] = (
            f"Wilcoxon's test against {leader} over instances, with Holm's correction for the "
            "tests shown and for picking the leader"
        )
    elif any(row["low"] is None for row in results):
        legend["no interval"] = "the results are too few, all alike, or too heavy-tailed for one"
    return rows, legend
