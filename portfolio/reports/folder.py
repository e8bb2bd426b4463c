"""The folder in which a solve leaves its result."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from portfolio.engine.result import Result
from portfolio.errors import InputError

_RESULT = "result.json"


class OutputFolder:
    """A given folder, or with ``is_parent`` a new one inside it. Nothing is ever overwritten."""

    def __init__(self, path: Path, is_parent: bool = False) -> None:
        self.path, self._is_parent = path, is_parent

    @contextmanager
    def claimed(self, name: str) -> Iterator[None]:
        """Make sure, before the search, that its result can be saved."""
        try:
            is_new = self._is_parent or not self.path.exists()
            self.path.mkdir(parents=True, exist_ok=True)
            if self._is_parent:
                self.path = _new_folder(self.path, f"{name[:100]}-{time.strftime('%Y%m%d-%H%M%S')}")
            if any(
                file.name == _RESULT or file.stem == name
                for file in self.path.iterdir()
                if file.suffix in (".json", ".tour", ".csv")
            ):
                raise InputError("already holds a result; choose another --out", self.path)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(
                f"cannot be written to ({reason}); choose another --out", self.path
            ) from None
        try:
            yield
        finally:
            if is_new:
                with suppress(OSError):
                    self.path.rmdir()  # only if nothing was saved

    def save(self, result: Result, solution_file: tuple[str, str] | None) -> Result:
        if solution_file:
            result = replace(result, saved=self._write(*solution_file))
        self._write(_RESULT, json.dumps(result.to_json()) + "\n")
        return result

    def _write(self, name: str, text: str) -> Path:
        with (self.path / name).open("x", encoding="utf-8", newline="") as file:
            file.write(text)
        return self.path / name


def _new_folder(parent: Path, name: str) -> Path:
    path, copy = parent / name, 1
    while True:
        try:
            path.mkdir()
        except FileExistsError:
            copy += 1
            path = parent / f"{name}-{copy}"
        else:
            return path
