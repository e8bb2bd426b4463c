"""Tells the user early that a solve will be long, and how to shorten it."""

import logging
from collections.abc import Callable

from portfolio.core.errors import with_keywords
from portfolio.core.result import Progress

#: A solve is long if so many seconds of it are still to come.
_LONG = 15.0
#: The pace is judged after so many seconds of runs.
_TRIAL = 2.0
#: While the estimate is only a floor, it is worth waiting a little longer for a better one.
_LONGEST_TRIAL = 5.0
#: A time is given in the largest unit of which it has at least two.
_UNITS = (("days", 86_400), ("hours", 3600), ("minutes", 60))


class LongSolveNotice:
    """An ``on_progress`` that passes one line to ``tell`` if a solve without a limit is long."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._runs_began: float | None = None
        self._has_told = False

    def __call__(self, progress: Progress) -> None:
        if self._has_told or progress.time_limit is not None or progress.seconds_left is None:
            return
        if self._runs_began is None:
            self._runs_began = progress.seconds
        trial = _LONGEST_TRIAL if progress.may_take_longer else _TRIAL
        if progress.seconds - self._runs_began < trial or progress.seconds_left < _LONG:
            return
        self._has_told = True
        time_left = rough_time(progress.seconds_left)
        amount = f"at least {time_left}" if progress.may_take_longer else f"about {time_left}"
        self._tell(
            f"At this pace, the solve will take {amount} more. Ctrl-C ends it with the best so "
            "far. To choose how long it takes, pass --time-limit 60, or any other seconds."
        )


def logged_notice() -> LongSolveNotice:
    """Return the notice for Python: a warning of the logger ``portfolio``, by default on stderr."""
    logger = logging.getLogger("portfolio")
    return LongSolveNotice(lambda line: logger.warning(with_keywords(line)))


def rough_time(seconds: float) -> str:
    """Return a time in words, with no more digits than an estimate deserves."""
    for unit, length in _UNITS:
        if seconds >= 2 * length:
            return f"{_rounded(seconds / length)} {unit}"
    return f"{_rounded(seconds)} s"


def _rounded(amount: float) -> int:
    return round(amount) if amount < 20 else 5 * round(amount / 5)
