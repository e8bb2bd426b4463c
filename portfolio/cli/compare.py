import json
from pathlib import Path
from typing import Annotated, Any

import typer

import portfolio
from portfolio.cli import options as o
from portfolio.cli.options import flag, option
from portfolio.cli.shared import takes, worker_options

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
_MODES = {
    "replay": "Replay of fresh runs, without pool-seeded ones",
    "live": "Live solves",
}


@takes(worker_options)
def compare(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILES...", help="Instances, folders, RECORDED.csv or synthetic problems."
        ),
    ],
    allocators: Annotated[
        str | None, option("--allocators", "A,B", "Default: eight well-known ones.")
    ] = None,
    budget: o.Budget = None,
    repeats: Annotated[int | None, option("--repeats", "N", "Default: 200, or 10 if live.")] = None,
    seed: o.Seed = 0,
    arms: o.Arms = None,
    effort: o.Effort = 1.0,
    window: o.Window = None,
    target: Annotated[
        float | None, option("--target", "COST", "Count the runs needed to reach this.")
    ] = None,
    live: Annotated[bool, flag("--live", "Run real solves instead of replaying.")] = False,
    no_combine: o.NoCombine = False,
    force: Annotated[bool, flag("--force", "Replay a recording that is too small.")] = False,
    no_plots: Annotated[bool, flag("--no-plots", "Write the tables only.")] = False,
    format: o.Format = None,
    instance: o.Instance = None,
    out: o.Out = None,
    as_json: o.Json = False,
    **options: Any,
) -> int:
    """Find which allocator gets the best result for a budget."""
    from portfolio.reports.live import counter_display

    with counter_display("comparing") as show:
        comparison = portfolio.compare(
            sources,
            allocators,
            budget,
            repeats=repeats,
            seed=seed,
            arms=arms,
            effort=effort,
            window=window,
            target=target,
            live=live,
            combine=not no_combine,
            force=force,
            plots=not no_plots,
            format=format,
            instance=instance,
            out=out,
            on_progress=show,
            **options,
        )
    print(json.dumps(comparison.to_json()) if as_json else _summary(comparison))
    return 0


def _summary(comparison: "portfolio.Comparison") -> str:
    from portfolio.reports.summary import number, table

    overall, results = comparison.overall, comparison.results
    count, leader = len(results) // len(overall), overall[0]["allocator"]
    shown = {
        key: column
        for key, column in _COLUMNS.items()
        if any(row[key] is not None for row in overall)
    }
    rows = [
        [
            "allocator",
            *(title for title, _ in shown.values()),
            "p" if count > 1 else "mean best (95%)",
        ]
    ]
    for row in overall:
        name = row["allocator"]
        if count > 1:
            tests = (
                test
                for test in comparison.tests
                if {test["better"], test["worse"]} == {leader, name}
            )
            last = next((f"{test['p_holm']:.2g}" for test in tests), "")
        else:
            own = next(each for each in results if each["allocator"] == name)
            last = "{} ({} to {})".format(
                *(number(own[key], 7) for key in ("mean_best", "low", "high"))
            )
        cells = (
            "-" if row[key] is None else format(row[key], style)
            for key, (_, style) in shown.items()
        )
        rows.append([name, *cells, last])
    lines = [
        f"{_MODES[comparison.mode]}: {count} instance{'s' * (count > 1)}, "
        f"budget {comparison.budget}, window {comparison.window}, "
        f"{results[0]['repeats']} repeats.\n",
        table(rows) + "\n",
    ]
    if "regret" in shown:
        lines.append("regret: against the best single arm, as a share of round robin's")
    if count > 1:
        lines.append(f"p: Wilcoxon's test against {leader} over instances, with Holm's correction")
    return "\n".join([*lines, f"saved: {comparison.folder}"])
