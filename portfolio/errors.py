"""The errors that users are meant to see, each as one line."""

from os import PathLike


class InputError(ValueError):
    """A file or an option that cannot be used. The message names the place and the cause."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = "" if path is None else f"{path}: " if line is None else f"{path}, line {line}: "
        super().__init__(place + message)


class InvalidSolution(ValueError):
    """A solution that breaks a rule of its problem."""


class Terminated(BaseException):
    """SIGTERM ended a batch or a comparison. It is how a cluster pre-empts a job."""
