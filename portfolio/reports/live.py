"""The progress of a solve on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from portfolio.engine.result import Progress
from portfolio.reports.summary import arm_table, number

_COMPILING = "Compiling the search for this machine. This happens once, and is not timed."


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """Yield a function that shows progress on stderr: live on a terminal, else only compiling."""
    announced = False

    def announce(progress: Progress) -> None:
        nonlocal announced
        if progress.stage == "compiling" and not announced:
            announced = True
            print(_COMPILING, file=sys.stderr)

    if not sys.stderr.isatty():
        yield announce
        return

    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.text import Text

    def show(progress: Progress) -> None:
        announce(progress)
        status = f"{progress.stage}  {progress.seconds:.1f} s  {progress.runs} runs"
        costs = f"best {number(progress.cost)}  lower bound {number(progress.lower_bound)}"
        arms = arm_table(progress.arms) if progress.runs else ""
        lines = Text(f"\n{status}  {costs}\n\n{arms}", no_wrap=True, overflow="crop")
        live.update(Group(ProgressBar(1.0, progress.share, width=60), lines), refresh=True)

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:
        yield show
