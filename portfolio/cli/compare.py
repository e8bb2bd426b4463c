import json
import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

import portfolio
from portfolio.cli import options as o
from portfolio.cli import terminal
from portfolio.cli.options import flag, option
from portfolio.cli.shared import own_options, reading_options, takes, worker_options
from portfolio.core.errors import InputError


@takes(own_options, reading_options, worker_options)
def compare(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILES...", help="Instances, folders, RECORDED.csv or synthetic problems."
        ),
    ],
    allocators: Annotated[
        str | None, option("--allocators", "A,B", "Names or FILE.py:Class. Default: eight.")
    ] = None,
    rivals: Annotated[
        list[str] | None,
        option("--rival", "NAME[=OPTIONS]", "Settings to compare live: 'quick=--effort 0.2'."),
    ] = None,
    budget: o.Budget = None,
    time_limit: Annotated[
        float | None, option("--time-limit", "S", "Compare live, with S seconds for each solve.")
    ] = None,
    repeats: Annotated[int | None, option("--repeats", "N", "Default: 200, or 10 if live.")] = None,
    seed: o.Seed = 0,
    arms: o.Arms = None,
    effort: o.Effort = 1.0,
    window: o.Window = None,
    target: Annotated[
        float | None, option("--target", "COST", "Count the runs needed to reach this.")
    ] = None,
    live: Annotated[bool, flag("--live", "Run real solves instead of replaying.")] = False,
    arm_table: Annotated[
        bool | None,
        flag("--arm-table/--no-arm-table", "Try each arm alone. Default: unless --rival."),
    ] = None,
    no_combine: o.NoCombine = False,
    force: Annotated[bool, flag("--force", "Replay a recording that is too small.")] = False,
    no_plots: Annotated[bool, flag("--no-plots", "Write the tables only.")] = False,
    experience: o.Experience = None,
    out: o.Out = None,
    as_json: o.Json = False,
    **options: Any,
) -> int:
    """Find which allocator, arm or settings get the best result in equal runs or time."""
    from portfolio.cli.progress import counter_display

    with counter_display("comparing") as show:
        comparison = portfolio.compare(
            sources,
            allocators,
            budget,
            time_limit=time_limit,
            rivals=_rivals(rivals or []),
            repeats=repeats,
            arm_table=arm_table,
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


def _rival_options(
    allocator: Annotated[str | None, option("--allocator", "NAME", "")] = None,
    arms: o.Arms = None,
    effort: Annotated[float | None, option("--effort", "X", "")] = None,
    combine: Annotated[bool | None, flag("--combine/--no-combine", "")] = None,
    window: o.Window = None,
    experience: o.Experience = None,
) -> dict[str, Any]:
    return {name: value for name, value in locals().items() if value is not None}


def _rivals(texts: list[str]) -> dict[str, dict[str, Any]]:
    """Read each ``NAME[=OPTIONS]``. Options without a name are their own name."""
    parser = typer.Typer(add_completion=False, context_settings={"help_option_names": []})
    parser.command()(_rival_options)
    rivals = {}
    for text in map(str.strip, texts):
        name, _, options = text.partition("=")
        if text.startswith("-"):
            name = options = text
        elif not name or " --" in name:
            raise InputError(f"write a rival as NAME=OPTIONS, like 'a=--effort 2', not {text!r}")
        name = name.strip()
        if name in rivals:
            raise InputError(f"two rivals are named {name}")
        try:
            words = shlex.split(options.replace(os.sep, "/"))
            rivals[name] = parser(words, standalone_mode=False)
        except (typer.TyperException, ValueError) as error:
            reason = error if isinstance(error, ValueError) else error.format_message()
            raise InputError(
                f"the rival {name!r}: {str(reason).rstrip('.')}. A rival can set --allocator, "
                "--arms, --effort, --no-combine, --window and --experience"
            ) from None
    return rivals


def _summary(comparison: "portfolio.Comparison") -> str:
    from portfolio.reports.arm_tables import printed_arms
    from portfolio.reports.experiment_tables import (
        comparison_heading,
        comparison_legend,
        comparison_table,
    )
    from portfolio.reports.summary import table

    lines = [comparison_heading(comparison), "", table(comparison_table(comparison)), ""]
    lines += printed_arms(comparison)
    lines += [f"{term}: {meaning}" for term, meaning in comparison_legend(comparison).items()]
    lines.append(f"saved: {comparison.folder}")
    return "\n".join(lines)
