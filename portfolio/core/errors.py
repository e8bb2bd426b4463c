"""The errors that users are meant to see, each as one line."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from portfolio.core.result import Result


class InputError(ValueError):
    """A file or an option that cannot be used. The message names the place and the cause."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = "" if path is None else f"{path}: " if line is None else f"{path}, line {line}: "
        super().__init__(place + message)


class InvalidSolution(ValueError):
    """A solution that breaks a rule of its problem."""


class WorkersLost(RuntimeError):
    """The workers can no longer be reached. From a solve, ``result`` holds the best so far."""

    result: "Result | None" = None


class Terminated(BaseException):
    """SIGTERM or SIGHUP ended a batch or a comparison. It is how a cluster pre-empts a job."""

    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal
