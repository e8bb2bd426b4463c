import json
from pathlib import Path
from typing import Annotated, Any

import typer

import portfolio
from portfolio.cli import options as o
from portfolio.cli import terminal
from portfolio.cli.options import flag, option
from portfolio.cli.shared import own_options, reading_options, takes, worker_options


@takes(own_options, reading_options, worker_options)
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
    experience: o.Experience = None,
    out: o.Out = None,
    as_json: o.Json = False,
    **options: Any,
) -> int:
    """Find which allocator gets the best result for a budget."""
    from portfolio.cli.progress import counter_display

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
            experience=experience,
            out=out,
            on_progress=show,
            **options,
        )
    terminal.show(json.dumps(comparison.to_json()) if as_json else _summary(comparison))
    return 0


def _summary(comparison: "portfolio.Comparison") -> str:
    from portfolio.reports.experiment_tables import (
        comparison_heading,
        comparison_legend,
        comparison_table,
    )
    from portfolio.reports.summary import table

    lines = [comparison_heading(comparison), "", table(comparison_table(comparison)), ""]
    lines += [f"{term}: {meaning}" for term, meaning in comparison_legend(comparison).items()]
    lines.append(f"saved: {comparison.folder}")
    return "\n".join(lines)
