"""``portfolio solve`` and ``portfolio resume``."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import portfolio
from portfolio.cli import terminal
from portfolio.cli.options import Files, Json, Out, option
from portfolio.cli.shared import own_options, reading_options, solve_options, takes, worker_options


@takes(solve_options, own_options, reading_options, worker_options)
def solve(files: Files, out: Out = None, as_json: Json = False, **options: Any) -> int:
    """Find the best solution that the budget or time allows."""
    from portfolio.storage.folder import NewFolderIn

    folder = out or NewFolderIn(Path("runs"))
    return _report(partial(portfolio.solve, files, out=folder, **options), as_json)


@takes(own_options, worker_options)
def resume(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a solve.")],
    budget: Annotated[
        int | None, option("--budget", "TOTAL", "Runs, earlier ones included.")
    ] = None,
    time_limit: Annotated[float | None, option("--time-limit", "S", "Seconds from now.")] = None,
    arms: Annotated[
        Path | None, option("--arms", "FILE.toml", "The line-up, if it ran solvers of your own.")
    ] = None,
    allocator: Annotated[
        str | None, option("--allocator", "FILE.py:Class", "The allocator, if it was your own.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> int:
    """Finish an interrupted solve, or extend a finished one."""
    return _report(
        partial(
            portfolio.resume,
            folder,
            budget,
            time_limit=time_limit,
            arms=arms,
            allocator=allocator,
            **options,
        ),
        as_json,
    )


def _report(run: Callable[..., "portfolio.Result"], as_json: bool) -> int:
    from portfolio.cli.progress import progress_display
    from portfolio.reports.summary import summary

    signal = None
    with progress_display() as show:
        try:
            result = run(on_progress=show, started=portfolio._IMPORTED_AT)
        except portfolio.Interrupted as interrupt:
            result = interrupt.result
            signal = interrupt.signal
        except portfolio.WorkersLost as error:
            assert error.result is not None
            result = error.result
    try:
        terminal.show(json.dumps(result.to_json()) if as_json else summary(result))
    except terminal.PrintFailed:
        if signal is None:  # else the terminal may be what has hung up
            raise
    finally:
        for note in result.notes:
            terminal.tell(note)
    if signal is not None:
        return 128 + signal
    has_failed = result.stopped_by in ("interrupt", "error") or result.save_error is not None
    return int(has_failed or result.solution is None or result.unserved > 0)
