"""The progress of a solve on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from portfolio.core.errors import Terminated
from portfolio.core.result import Progress
from portfolio.reports.summary import arm_table, number
from portfolio.solving.long_solve import LongSolveNotice, rough_time

_COMPILING = "Compiling the search for this machine. This happens once, and is not timed."


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """Yield a function that shows progress on stderr.

    A terminal shows it live. A log gets only a line on compiling, and one if the solve is long.
    """
    announced = False
    tell_if_long = LongSolveNotice(lambda line: print(line, file=sys.stderr))

    def announce(progress: Progress) -> None:
        nonlocal announced
        if progress.stage == "compiling" and not announced:
            announced = True
            print(_COMPILING, file=sys.stderr)
        tell_if_long(progress)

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
        if progress.seconds_left and not progress.may_take_longer:
            status += f"  {rough_time(progress.seconds_left)} left"
        costs = f"best {number(progress.cost)}  lower bound {number(progress.lower_bound)}"
        if progress.unserved:
            costs += f"  unserved {progress.unserved}"
        arms = arm_table(progress.arms) if progress.runs else ""
        lines = Text(f"\n{status}  {costs}\n\n{arms}", no_wrap=True, overflow="ellipsis")
        live.update(Group(ProgressBar(1.0, progress.share, width=60), lines), refresh=True)

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:
        yield show


@contextmanager
def counter_display(what: str) -> Iterator[Callable[[int, int], None] | None]:
    """Yield a function that shows how many are done of how many, if stderr is a terminal."""
    try:
        with _bar(what) if sys.stderr.isatty() else nullcontext() as show:
            yield show
    except (KeyboardInterrupt, Terminated):
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise


@contextmanager
def _bar(what: str) -> Iterator[Callable[[int, int], None]]:
    from rich import progress
    from rich.console import Console

    columns = (
        what,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(what, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
