import json
import sys
from pathlib import Path
from typing import Annotated

import portfolio
from portfolio.cli.options import End, File, Format, Instance, Json, Open, Seed, Start, flag, option


def solve(
    file: File,
    budget: Annotated[
        int | None, option("--budget", "N", "Runs to spend. Default: 500, if nothing else limits.")
    ] = None,
    time_limit: Annotated[
        float | None, option("--time-limit", "S", "Seconds for the whole command.")
    ] = None,
    target: Annotated[float | None, option("--target", "COST", "Stop at this cost.")] = None,
    stall: Annotated[
        int | None, option("--stall", "N", "End the runs after N without a better cost.")
    ] = None,
    seed: Seed = 0,
    allocator: Annotated[
        str, option("--allocator", "NAME[:key=value]", "Default: double-exponential.")
    ] = "double-exponential",
    arms: Annotated[
        str | None, option("--arms", "NAMES", "From 'portfolio list arms', divided by commas.")
    ] = None,
    effort: Annotated[
        float, option("--effort", "X", "Scales the work of a run. Default: 1.")
    ] = 1.0,
    no_combine: Annotated[bool, flag("--no-combine", "Use fresh runs only.")] = False,
    window: Annotated[
        int | None, option("--window", "N", "Runs under way at once. Default: budget/30, or 8.")
    ] = None,
    initial: Annotated[Path | None, option("--initial", "FILE", "A solution to improve.")] = None,
    format: Format = None,
    instance: Instance = None,
    open: Open = False,
    start: Start = None,
    end: End = None,
    workers: Annotated[int | None, option("--workers", "N", "Default: all cores.")] = None,
    backend: Annotated[
        str | None, option("--backend", "threading|loky", "Default: what the arms need.")
    ] = None,
    out: Annotated[
        Path | None, option("--out", "DIR", "The result's folder. Default: a new one in runs/.")
    ] = None,
    as_json: Json = False,
) -> int:
    """Find the best solution that a budget of runs or a time limit allows."""
    from portfolio.reports.folder import OutputFolder
    from portfolio.reports.live import progress_display
    from portfolio.reports.summary import summary

    with progress_display() as show:
        try:
            result = portfolio.solve(
                file,
                budget,
                time_limit=time_limit,
                target=target,
                stall=stall,
                seed=seed,
                allocator=allocator,
                arms=arms,
                effort=effort,
                combine=not no_combine,
                window=window,
                workers=workers,
                backend=backend,
                initial=initial,
                format=format,
                instance=instance,
                open=open,
                start=start,
                end=end,
                out=out or OutputFolder(Path("runs"), is_parent=True),
                on_progress=show,
                started=portfolio._IMPORTED_AT,
            )
        except portfolio.Interrupted as interrupt:
            result = interrupt.result
    print(json.dumps(result.to_json()) if as_json else summary(result))
    for note in result.notes:
        print(note, file=sys.stderr)
    return 130 if result.stopped_by == "interrupt" else int(result.solution is None)
