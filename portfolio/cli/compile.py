"""``portfolio compile``."""

import portfolio
from portfolio.cli import terminal
from portfolio.cli.options import Workers


def compile_ahead(workers: Workers = None) -> None:
    """Compile everything now, for a container or a cluster node."""
    from portfolio.cli.progress import counter_display

    with counter_display("compiling") as show:
        folder = portfolio.compile(workers=workers, on_progress=show)
    terminal.show(f"saved: {folder}")
