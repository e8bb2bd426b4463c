"""``portfolio batch``."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

import portfolio
from portfolio.cli import terminal
from portfolio.cli.options import Json, Out, option
from portfolio.cli.shared import own_options, reading_options, solve_options, takes, worker_options
from portfolio.core.errors import InputError


@takes(solve_options, own_options, reading_options, worker_options)
def batch(
    files: Annotated[list[Path], typer.Argument(metavar="FILES...", help="Files and folders.")],
    seeds: Annotated[
        int, option("--seeds", "N", "Solves per file, from --seed on. Default: 1.")
    ] = 1,
    best_known: Annotated[
        Path | None, option("--best-known", "CSV", "Costs to report gaps to.")
    ] = None,
    shard: Annotated[str | None, option("--shard", "I/N", "Do only the Ith of N parts.")] = None,
    out: Out = None,
    as_json: Json = False,
    **options: Any,
) -> int:
    """Solve many files. Run it again to do what is missing."""
    from portfolio.cli.progress import counter_display

    parts = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", shard or "")
    if shard is not None and not parts:
        raise InputError(f"--shard must be written as in 3/10, not {shard!r}")
    with counter_display("solves") as show:
        result = portfolio.batch(
            files,
            seeds=seeds,
            best_known=best_known,
            shard=(int(parts[1]), int(parts[2])) if parts else None,
            out=out,
            on_progress=show,
            **options,
        )
    terminal.show(json.dumps(result.to_json()) if as_json else _summary(result))
    for note in result.notes:
        terminal.tell(note)
    falls_short = any(row.error or row.unserved for row in result.results)
    return int(result.save_error is not None or falls_short)


def _summary(result: "portfolio.BatchResult") -> str:
    from portfolio.reports.experiment_tables import batch_failures, batch_table
    from portfolio.reports.summary import table

    rows = result.to_json()["results"]
    failures = [row for row in result.results if row.error]
    lines = [table(batch_table(rows), text_columns=2), ""]
    lines += [f"failed: {why}" for why in batch_failures(rows)]
    partial = sum(row.unserved > 0 for row in result.results)
    if partial:
        lines.append(f"partial: {partial} of the plans leave stops out, and so have no gap")
    gaps = [row.gap for row in result.results if row.gap is not None]
    if gaps:
        lines.append(f"mean gap: {sum(gaps) / len(gaps):.3f}%")
    lines.append(
        f"solves: {len(rows)}, of which {result.solved_now} new and {len(failures)} failed"
    )
    return "\n".join([*lines, f"saved: {result.folder}"])
