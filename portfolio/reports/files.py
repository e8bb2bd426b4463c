"""Writing result files."""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from portfolio.errors import InputError
from portfolio.tables.writing import write_rows


def make_folder(path: Path, remedy: str = "choose another --out") -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(path, error, remedy) from None
    if not os.access(path, os.W_OK | os.X_OK):
        raise unwritable(path, PermissionError("permission denied"), remedy)


def unwritable(path: Path, error: OSError, remedy: str = "choose another --out") -> InputError:
    reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror or error
    return InputError(f"cannot be written to ({reason}); {remedy}", path)


@contextmanager
def replacing(path: Path, mode: str = "w") -> Iterator[Any]:
    """Write a file so that readers see the old one or the new one, never a part."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    options: dict[str, Any] = (
        {} if "b" in mode else {"encoding": "utf-8", "newline": "", "errors": "replace"}
    )
    try:
        with draft.open(mode, **options) as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with replacing(path) as file:
        write_rows(file, header, rows)
