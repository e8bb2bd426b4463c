"""The ``portfolio`` command: it parses and prints."""

import gc
import io
import os
import signal
import sys
import warnings
from typing import NoReturn

import typer

from portfolio.cli import batch, check, compare, compile, generate, listing, report, solve
from portfolio.cli.terminal import (
    PrintFailed,
    ignore_failures_of_stderr,
    open_closed_streams,
    reserve_stdout,
    tell,
)
from portfolio.core.errors import InputError, Terminated
from portfolio.workers.signals import on_stop_signal, raise_for

app = typer.Typer(
    help="Solve routing and scheduling problems with a portfolio of heuristics.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("solve")(solve.solve)
app.command("resume")(solve.resume)
app.command("batch")(batch.batch)
app.command("compare")(compare.compare)
app.command("check")(check.check)
app.command("report")(report.report)
app.command("list")(listing.show)
app.command("generate")(generate.generate)
app.command("compile")(compile.compile_ahead)


def run(arguments: list[str]) -> int:
    """Run the command and return its exit status. A user's mistake gets one line."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(str(message))
            return app(arguments or ["--help"], prog_name="portfolio", standalone_mode=False) or 0
    except InputError as error:
        message = error.with_flags
    except MemoryError:
        message = "there is not enough memory for this input"
    except typer.TyperException as error:
        message = error.format_message()
    except PrintFailed as error:
        tell(f"portfolio: {error}")
        return 1
    except Terminated as stop:
        return 128 + stop.signal
    except (KeyboardInterrupt, typer.Abort):
        return 128 + signal.SIGINT
    tell(f"portfolio: {message}")
    return 2


def main() -> NoReturn:
    # Importing numba and scipy makes so many objects that collecting among them, then and at
    # exit, would be a tenth of a short solve.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our workers are the only thread pool
    # Stopping a worker leaves semaphores, which joblib frees, but with a warning.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker:UserWarning")
    open_closed_streams()
    ignore_failures_of_stderr()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if "--json" in sys.argv and not {"-h", "--help"} & set(sys.argv):
        reserve_stdout()
    with on_stop_signal(raise_for):
        status = run(sys.argv[1:])
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing is left to save
    gc.freeze()
    sys.exit(status)
